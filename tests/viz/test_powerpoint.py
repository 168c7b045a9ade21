"""Figures as PowerPoint slides, read back with python-pptx."""

import base64
import io
import re
import subprocess
import sys
import time
import zipfile

import numpy as np
import PIL.Image
import pytest
from awkward_labels import LABELS
from presentations import picture, read_slides, svg, words

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.themes import get_theme


@pytest.fixture
def path(tmp_path):
    return tmp_path / "figure.pptx"


@pytest.fixture
def e():
    a, b = Value(2.0, label="a"), Value(1.0, label="b")
    return (a + b) * (b + 1)


def view_of(slide):
    shape = picture(slide)
    return (
        shape.left,
        shape.top,
        shape.width,
        shape.height,
        re.search('viewBox=".*?"', svg(slide))[0],
    )


def test_a_drawing_is_a_described_vector_picture_under_a_real_title(e, path):
    drawing = cg.draw(e, title=r"Rate $\eta^2$")
    (slide,) = read_slides(drawing.save(path))
    shape, title = picture(slide), slide.shapes.title
    assert title.text == "Rate η²"
    assert 'aria-label="Rate' in drawing.svg and 'aria-label="Rate' not in svg(slide)
    assert shape.element.nvPicPr.cNvPr.get("descr") == drawing.scene.description
    assert shape.image.content_type == "image/png"
    assert shape.width / shape.height == pytest.approx(np.divide(*shape.image.size), rel=0.01)
    assert shape.top >= title.top + title.height
    assert not re.search("<(use|style|text|clipPath|mask|filter|foreignObject)", svg(slide))


def test_a_figure_without_a_title_is_named_only_in_the_outline(e, path):
    drawing = cg.draw(e)
    (slide,) = read_slides(drawing.save(path))
    assert slide.shapes.title.text == drawing.scene.title
    assert slide.shapes.title.top + slide.shapes.title.height < 0


def test_a_caption_is_real_text(path):
    drawing = cg.draw(nn.Linear(3, 4), view="blocks", x=np.ones((2, 3)))
    (slide,) = read_slides(drawing.save(path))
    assert words(slide, "Caption") == "16 parameters"
    assert 'data-id="caption"' in drawing.svg and 'data-id="caption"' not in svg(slide)


def test_panels_keep_their_own_titles(path):
    panels = [cg.plot.curves(cg.sin, title="sine"), cg.plot.curves(cg.cos, title="cosine")]
    (slide,) = read_slides(cg.plot.panels(*panels, title="Waves").save(path))
    assert slide.shapes.title.text == "Waves"
    assert 'aria-label="Waves"' not in svg(slide) and 'aria-label="cosine"' in svg(slide)


def test_a_stepper_gives_a_steady_slide_for_each_step(e, path):
    assert cg.Stepper(e, title="Two paths").save(path, range(2, 5)) == [path]
    slides = read_slides(path)
    assert [slide.shapes.title.text for slide in slides] == [
        "Two paths · Forward pass, step 3 of 9",
        "Two paths · Backward pass, step 4 of 9",
        "Two paths · Backward pass, step 5 of 9",
    ]
    assert len(set(map(view_of, slides))) == 1
    assert not any(re.search('aria-label="(Two paths|step|Backward)', svg(s)) for s in slides)


def test_nothing_shifts_when_the_titles_of_an_animation_differ(path):
    titles = ["one", "two\nlines", ""]
    cg.animate(cg.plot.curves(cg.sin, title=title) for title in titles).save(path)
    slides = read_slides(path)
    assert [slide.shapes.title.text for slide in slides] == ["one", "two lines", "Plot"]
    assert len(set(map(view_of, slides))) == 1


@pytest.mark.parametrize("theme", ["light", "dark", "print"])
def test_the_design_has_the_colours_of_the_theme(e, theme, path):
    drawing = cg.draw(e, theme=theme)
    design = zipfile.ZipFile(drawing.save(path)).read("ppt/theme/theme1.xml").decode()
    assert f'<a:lt1><a:srgbClr val="{drawing.theme.paper[1:].upper()}"/>' in design
    assert f'<a:dk1><a:srgbClr val="{drawing.theme.ink[1:].upper()}"/>' in design


def test_the_cells_of_a_heat_map_stay_sharp_where_images_are_smoothed(path):
    cells = np.random.default_rng(0).normal(size=(40, 40))
    (slide,) = read_slides(cg.plot.matrix(cells).save(path))
    images = re.findall('xlink:href="data:image/png;base64,(.*?)"', svg(slide))
    assert max(PIL.Image.open(io.BytesIO(base64.b64decode(x))).width for x in images) > 800


@pytest.mark.filterwarnings("ignore:no installed font")
def test_labels_stay_text(path):
    labels = [*LABELS, "_x0041_", "bell\a null\0 \ufffe"]
    drawings = [cg.draw(Value(1.0, label=label) * 2, title=label) for label in labels]
    cg.animate(drawings).save(path)
    for label, slide in zip(labels, read_slides(path), strict=True):
        shown = re.sub("[\a\0\ufffe]", "\ufffd", label)
        assert slide.shapes.title.text == shown.replace("\n", "\v")
        assert shown.split()[0] in picture(slide).element.nvPicPr.cNvPr.get("descr")
        assert not any(
            "_x0041_" in r.text for r in slide.shapes.title.text_frame.paragraphs[0].runs
        )


@pytest.mark.parametrize(
    ("maths", "unicode"),
    [
        (r"\frac{a+b}{2n}", "(a+b)/(2n)"),
        (r"\frac{1}{2}x^2", "(1/2)x²"),
        (r"\frac{\partial L}{\partial w} = 0", "∂L/∂w = 0"),
        (r"\sqrt{a+b}", "√(a+b)"),
        (r"\log x \rightarrow 0", "log x →0"),
    ],
)
def test_maths_means_the_same_in_unicode(maths, unicode):
    assert plain(f"${maths}$") == unicode


def test_the_bytes_tell_nothing_of_when_or_by_whom(e, path, monkeypatch):
    first = cg.draw(e).save(path).read_bytes()
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert cg.draw(e).save(path.with_name("other.pptx")).read_bytes() == first
    with zipfile.ZipFile(path) as archive:
        assert not re.search(b"creator|odified|created", archive.read("docProps/core.xml"))
        assert not re.search("thumbnail|printer", " ".join(archive.namelist()))


def test_a_failed_export_leaves_the_older_file(e, path, monkeypatch):
    path.write_text("older")
    with pytest.raises(ValueError, match="takes no seconds"):
        cg.Stepper(e).save(path, seconds=1)
    monkeypatch.setitem(sys.modules, "pptx", None)
    for figure in (cg.draw(e), cg.Stepper(e)):
        with pytest.raises(ImportError, match=r'pip install "\.\[pptx\]"'):
            figure.save(path)
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "older"


@pytest.mark.browser
def test_libreoffice_shows_the_title_and_what_the_svg_shows(e, path, tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)

    cg.Stepper(e, theme="dark", title="a<b & _x0041_").save(path, range(4, 6))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    run("soffice", profile, "--headless", "--convert-to", "pdf", path.name)
    text = run("pdftotext", "figure.pdf", "-").stdout
    assert "a<b & _x0041_ · Backward pass, step 6 of 9" in text
    run("pdftoppm", "-png", "-scale-to", "960", "figure.pdf", "page")
    # LibreOffice 7 shows the PNG, so the SVG is rendered apart.
    slide = read_slides(path)[1]
    (tmp_path / "vector.svg").write_text(svg(slide), encoding="utf-8")
    run("rsvg-convert", "-b", get_theme("dark").paper, "-o", "vector.png", "vector.svg")
    page, vector = (
        np.asarray(PIL.Image.open(tmp_path / name).convert("RGB").resize((240, 135)), dtype=int)
        for name in ("page-2.png", "vector.png")
    )
    assert (np.abs(page - vector)[12:] > 48).mean() < 0.002  # below the title
