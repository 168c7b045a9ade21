"""Redraw the images of gallery.md by running the code on that page.

A block that is followed by an image must end in an expression, whose value is that image.
"""

import ast
import io
import re
import sys
from pathlib import Path

from PIL import Image

DOCS = Path(__file__).parent
BLOCK = re.compile(r"```python\n(.*?)```\n(?:\s*!\[[^\n]*\]\((gallery/[\w-]+\.png)\))?", re.DOTALL)
LARGEST = (960, 540)


def drawings():
    """Each image's path, with its drawing."""
    page, namespace = DOCS / "gallery.md", {}
    for code, image in BLOCK.findall(page.read_text(encoding="utf-8")):
        block = ast.parse(code)
        last = block.body.pop() if image else None
        exec(compile(block, str(page), "exec"), namespace)
        if last:
            yield image, eval(compile(ast.Expression(last.value), str(page), "eval"), namespace)


def reduced(drawing):
    """A small image with a palette. The default method, median cut, would lose rare colours."""
    image = Image.open(io.BytesIO(drawing.png))
    image.thumbnail(LARGEST, Image.Resampling.LANCZOS)
    return image.quantize(method=Image.Quantize.MAXCOVERAGE)


def main(folder=DOCS):
    (folder / "gallery").mkdir(parents=True, exist_ok=True)
    for name, drawing in drawings():
        reduced(drawing).save(folder / name, optimize=True)
        print(name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
