"""Every format is portable and repeatable, and users' text stays text in it."""

import io
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from awkward_labels import LABELS
from matplotlib.figure import Figure
from PIL import Image

import chalkgrad as cg
from chalkgrad import Value
from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.layout.schematic import Card, Schematic, Wire
from chalkgrad.viz.scene import shapes, typeset
from chalkgrad.viz.scene.shapes import Scene

FORMATS = ["svg", "png", "pdf", "dot", "mmd"]


def example(**options):
    a, b = Value(2.0), Value(1.0)
    e = (a + b) * (b + 1)
    e.backward()
    return cg.draw(e, **options)


def test_svg_is_plain_paths_with_a_title_and_a_description():
    root = ElementTree.fromstring(example().svg)
    tags = {element.tag.split("}")[1] for element in root.iter()}
    attributes = {name for element in root.iter() for name in element.attrib}
    assert tags == {"svg", "title", "desc", "g", "path"}
    assert not any(
        name.endswith(("id", "href", "style", "class")) for name in attributes - {"data-id"}
    )
    assert root[0].text == "Computational graph of e"
    assert "b (1, ∇ 5)" in root[1].text
    assert 1920 in (int(root.get("width")), int(root.get("height")) * 16 // 9)


def test_min_font_px_is_the_smallest_text_in_the_svg_on_a_slide():
    drawing = example()
    root = ElementTree.fromstring(drawing.svg)
    *_, width, height = map(float, root.get("viewBox").split())
    transforms = [path.get("transform") for path in root.findall(".//*[@aria-label]/*")]
    smallest = min(1000 * float(t.split("scale(")[1][:-1]) for t in transforms)
    fitted = smallest * min(1920 / width, 1080 / height)
    assert drawing.min_font_px == pytest.approx(fitted, rel=1e-3)


@pytest.mark.parametrize(("theme", "paper"), [("light", 255), ("dark", 22), ("print", 255)])
def test_png_lies_on_the_themes_paper(theme, paper):
    pixels = np.asarray(Image.open(io.BytesIO(example(theme=theme).png))).astype(int)
    assert pixels[0, 0, 0] == paper
    assert pixels.shape[0] == 1080 or pixels.shape[1] == 1920
    assert (np.ptp(pixels, axis=2).max() == 0) == (theme == "print")


@pytest.mark.thorough
def test_the_same_program_gives_the_same_bytes(tmp_path):
    script = f"""if True:
        import sys, chalkgrad as cg
        X, w = cg.ones(5, 2), cg.ones(2, requires_grad=True)
        L = ((X @ w - X.sum(1)) ** 2).mean() + w @ w
        drawing = cg.draw(L, path=w)
        for extension in {FORMATS}:
            drawing.save(f"{{sys.argv[1]}}.{{extension}}")
    """
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", script, tmp_path / seed],
            env=os.environ | {"PYTHONHASHSEED": seed, "SOURCE_DATE_EPOCH": seed * 6},
        )
        for seed in "12"
    ]
    assert [run.wait() for run in runs] == [0, 0]
    for extension in FORMATS:
        first, second = ((tmp_path / f"{seed}.{extension}").read_bytes() for seed in "12")
        assert first == second, extension


@pytest.fixture
def forget_typesetting(monkeypatch):
    """Swaps in empty caches. The real ones come back afterwards, as they are slow to fill."""

    def forget():
        for module, name in ((shapes, "outline"), (typeset, "_term")):
            monkeypatch.setattr(module, name, cache(getattr(module, name).__wrapped__))

    return forget


def test_matplotlibs_settings_neither_matter_nor_change(forget_typesetting):
    plain = example()
    expected = plain.svg, plain.png, plain.pdf
    forget_typesetting()
    settings = {"font.family": "monospace", "mathtext.fontset": "stix", "savefig.bbox": "tight"}
    with matplotlib.rc_context(settings | {"figure.facecolor": "red", "text.usetex": True}):
        styled = example()
        assert (styled.svg, styled.png, styled.pdf) == expected
        assert matplotlib.rcParams["mathtext.fontset"] == "stix"


def test_settings_made_before_the_import_have_no_effect(tmp_path):
    # A fresh process has typeset nothing yet, and the user's own plot comes first.
    script = r"""if True:
        import sys, matplotlib, matplotlib.style
        from matplotlib.textpath import TextPath
        matplotlib.style.use(["classic", "dark_background"])
        matplotlib.rcParams.update({
            "mathtext.default": "regular", "mathtext.fallback": None, "font.weight": "bold",
            "font.style": "italic", "path.sketch": (5, 50, 2), "pdf.compression": 0,
            "pdf.inheritcolor": True, "figure.autolayout": True, "savefig.dpi": 17,
        })
        TextPath((0, 0), "$x$", size=100)
        before = matplotlib.rcParams.copy()
        import chalkgrad as cg
        x = cg.Value(2.0)
        drawing = cg.draw(x * x, title=sys.argv[2])
        for extension in ("svg", "png", "pdf"):
            drawing.save(f"{sys.argv[1]}/styled.{extension}")
        assert all(matplotlib.rcParams[key] == before[key] for key in before if key != "backend")
    """
    x, title = Value(2.0), r"AVö $\frac{x}{2} \in ℝ$"
    subprocess.run([sys.executable, "-c", script, tmp_path, title], check=True)
    drawing = cg.draw(x * x, title=title)
    for extension in ("svg", "png", "pdf"):
        plain = drawing.save(tmp_path / f"plain.{extension}")
        assert plain.read_bytes() == plain.with_stem("styled").read_bytes(), extension


def test_threads_draw_what_one_thread_would(forget_typesetting):
    def files(i):
        drawing = cg.draw((Value(i, "a") * i).tanh(), title=rf"$\sqrt{{x_{i}}}$")
        return drawing.svg, drawing.png, drawing.pdf, drawing.to_mermaid()

    interval = sys.getswitchinterval()
    forget_typesetting()
    with matplotlib.rc_context({"mathtext.default": "regular"}):
        sys.setswitchinterval(1e-4)
        try:
            with ThreadPoolExecutor(4) as pool:
                together = list(pool.map(files, range(8)))
        finally:
            sys.setswitchinterval(interval)
        assert matplotlib.rcParams["mathtext.default"] == "regular"
    forget_typesetting()
    assert together == list(map(files, range(8)))


@pytest.mark.parametrize("text", ["direction TB", "a direction\u2003LR b", "direction  RL"])
def test_no_label_reads_as_a_mermaid_command(text):
    chart = cg.draw(Value(1.0, label=text) + 1, title=text).to_mermaid()
    assert [line.strip() for line in chart.split("\n") if re.search(r"direction\s", line)] == [
        "direction LR"
    ]


def test_a_chart_that_mermaid_would_refuse_is_refused(tmp_path):
    def chart(cards, edges):
        schematic = Schematic(dict.fromkeys(range(cards), Card("x" * 60)), (Wire(0, 1),) * edges)
        return Drawing(Scene(), schematic=schematic)

    assert chart(2, 500).to_mermaid().count("-->") == 500
    with pytest.raises(ValueError, match="at most 500 edges, and this chart has 501"):
        chart(2, 501).save(tmp_path / "figure.mmd")
    with pytest.raises(ValueError, match="at most 50,000 characters"):
        chart(900, 1).save(tmp_path / "figure.mmd")
    assert not list(tmp_path.iterdir())


def test_drawing_into_axes():
    figure = Figure((4, 2))
    left, right = figure.subplots(1, 2)
    right.set_axis_off()
    example(ax=left)
    file = io.BytesIO()
    figure.savefig(file, format="png")
    ink = np.asarray(Image.open(file).convert("L")) < 200
    assert ink[:, :200].any()
    assert not ink[:, 200:].any()


def test_a_notebook_shows_it_on_its_own_paper():
    root = ElementTree.fromstring(example(theme="dark")._repr_svg_())
    assert root[2].tag.endswith("rect")
    assert int(root.get("width")) <= 960


@pytest.mark.parametrize("name", ["figure.jpg", "figure"])
def test_an_unknown_extension_is_refused(tmp_path, name):
    with pytest.raises(ValueError, match=r"use \.svg, \.png"):
        example().save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_an_unwritable_path_is_refused(tmp_path):
    with pytest.raises(OSError, match="does not exist"):
        example().save(tmp_path / "missing" / "figure.svg")
    assert not list(tmp_path.iterdir())


def test_extensions_may_be_capitals(tmp_path):
    assert example().save(tmp_path / "FIGURE.PDF").read_bytes().startswith(b"%PDF")


@pytest.mark.filterwarnings("ignore:no installed font")
@pytest.mark.parametrize("label", LABELS)
def test_labels_stay_text(label):
    import pygraphviz

    drawing = cg.draw(Value(1.0, label=label) + 1, view="flow", title=label)
    root = ElementTree.fromstring(drawing.svg)
    assert root[0].text == label
    one_line = label.replace("\n", " ")
    written = [group.get("aria-label") for group in root.iter() if group.get("aria-label")]
    assert {one_line, f"{one_line} + 1"} <= set(written)

    graph = pygraphviz.AGraph(string=drawing.to_graphviz().source)
    picture = ElementTree.fromstring(graph.draw(format="svg", prog="dot"))
    lines = [text.text for text in picture.findall(".//{*}g[@id='node1']/{*}text")]
    assert lines[:-1] == label.split("\n")


def test_two_nodes_with_one_label_stay_two():
    total = Value(1.0, label="x") + Value(2.0, label="x")
    drawing = cg.draw(total)
    assert len(cg.to_networkx(total)) == len(drawing.schematic.cards) == 3
    assert drawing.to_graphviz().source.count("->") == drawing.to_mermaid().count("-->") == 2


def test_bad_maths_names_the_label():
    with pytest.raises(ValueError, match=r"label '\$\\nosuch\{x\}\$'"):
        cg.draw(Value(1.0, label=r"$\nosuch{x}$") + 1, view="flow")


@pytest.mark.parametrize("label", ["\U0010fffd", "$x_{\U0010fffd}$"])
def test_a_glyph_that_no_font_has_is_named(label):
    with pytest.warns(UserWarning, match=r"U\+10FFFD"):
        cg.draw(Value(1.0, label=label))


def test_missing_system_libraries_are_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)  # makes importing it fail
    with pytest.raises(ImportError, match=r"apt-get install libglib2\.0-0"):
        example()
