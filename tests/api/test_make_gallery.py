"""docs/make_gallery.py draws each picture from the example above it."""

import io
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import chalkgrad as cg

DOCS = Path(__file__).parents[2] / "docs"
gallery = SimpleNamespace(**runpy.run_path(str(DOCS / "make_gallery.py")))

PAGE = """
```pycon
>>> a = 2
```

```python
a + 1
```

![A picture of gallery.md](gallery/flow.png)

```python
b = 10 * a
```

![Not after an expression](gallery/other.png)

```python
c = b + 1
c * 2
```

![This page's own](gallery/own.png)

```python
raise AssertionError("nothing after the last picture needs to run")
```
"""


def test_each_picture_is_drawn_by_exactly_one_page():
    drawn = [picture for page in DOCS.glob("*.md") for picture in gallery.pictures(page)]
    assert sorted(drawn) == sorted(f"gallery/{path.name}" for path in (DOCS / "gallery").iterdir())


def test_a_page_draws_only_its_own_pictures(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(PAGE, encoding="utf-8")
    assert list(gallery.drawings(page)) == [("gallery/own.png", 42)]
    with pytest.raises(SystemExit, match="must end in a figure"):
        gallery.redraw(page)


def test_an_unknown_page_is_refused(capsys):
    with pytest.raises(SystemExit):
        gallery.main(["docs/drawing.md", "drawnig"])
    assert "there is no page 'drawnig'" in capsys.readouterr().err


def test_the_palette_keeps_rare_colours():
    rates = {f"{lr}": lambda p, lr=lr: cg.optim.SGD(p, lr=lr) for lr in (0.1, 0.8, 1.1)}
    figure = cg.plot.descent(lambda x: x**2, 2, rates, steps=10)
    small = gallery.reduced(figure).convert("RGB")
    exact = Image.open(io.BytesIO(figure.png)).resize(small.size, Image.Resampling.LANCZOS)
    assert np.abs(np.asarray(small, int) - np.asarray(exact)).max() <= 16
