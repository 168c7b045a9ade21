"""TikZ export: what the file says, and what pdfLaTeX makes of it."""

import random
import re
import subprocess

import numpy as np
import PIL.Image
import PIL.ImageFilter
import pytest
from awkward_labels import LABELS

import chalkgrad as cg
from chalkgrad import Value, nn, plot
from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.files.paint import to_image
from chalkgrad.viz.files.tikz import labels
from chalkgrad.viz.files.tikz.labels import to_latex
from chalkgrad.viz.files.tikz.overlays import Overlays
from chalkgrad.viz.scene.shapes import Box, Image, Line, Scene, Text

TEX_LABELS = [
    *(r"\input{x}", "^^5cinput{x}", "~", "#1", "a\n\nb", "}", "a--b", "é ï ç", "x\x00y", "a;b"),
    *(r"$\text{\input x}$", r"$\mathbb{R}^2$", "$x'_1$", r"$50\%$", r"$\sqrt[3]{x}$", "$x²^3$"),
    *(r"$\left(\frac{a}{b}\right)$", "$权$", "$a$$b$", "⁻¹ θ̂", r"$\hat{y}_\mathrm{a}$"),
]


def neuron():
    w1, x, eta = Value(0.5), Value(2.0), Value(-0.3)
    z = w1 * x + eta
    h = cg.tanh(z)
    return h


def names_in(tikz):
    return re.findall(r"\] \((\S+)\) at ", tikz)


def without_comments(tikz):
    return re.sub(r"(?<!\\)%.*", "", tikz)


def test_nodes_have_the_lecturers_names(tmp_path):
    h, x = cg.tanh(Value(1.0, label="x")), Value(2.0, label="x")
    assert {"x", "x-2"} <= set(names_in(cg.draw(h * x).tikz))
    w1, eta = Value(0.5), Value(-0.3)
    z = w1 * eta
    y_hat = cg.tanh(z)
    for view in ("circuit", "flow"):
        drawing = cg.draw(y_hat, view=view)
        assert sorted(names_in(drawing.tikz)) == ["eta", "w1", "yhat", "z"]
        assert drawing.save(tmp_path / "a.tex").read_text("utf-8") == drawing.tikz


def test_a_straight_wire_is_one_line_with_a_tip():
    points = [(x, 0.0) for x in (0, 0, 30, 30, 60, 60, 100)]
    tikz = Drawing(Scene([Line(points, "#596273", head=True, curved=True)])).tikz
    assert re.search(r"\\draw\[wire pen, ->\] \(0.2,(\S+)\) -- \(1.2,\1\);", tikz)


@pytest.mark.parametrize(
    ("label", "latex"),
    [
        ("50% a_b #1", r"50\% a\_b \#1"),
        (r"\input{x}", r"$\backslash$input$\{$x$\}$"),
        ("größe", r"gr\"{o}\ss{}e"),
        ("∂L/∂w", r"${\partial}$L/${\partial}$w"),
        ("a--b  c", r"a{-}-b \ c"),
        (r"$\frac a{b_1}'$", r"$\frac{a}{b_{1}}^{\prime}$"),
        ("$x²^3$", "$x{}^{2}{}^{3}$"),
        ("权重", None),
        (r"$\input{x}$", None),
        (r"$\mathbb{R}$", None),
        (r"$\mathcal{l}$", None),
        ("$^^5cinput$", None),
        ("$a}$", None),
        ("${a$", None),
    ],
)
def test_a_label_as_latex(label, latex):
    assert to_latex(label) == latex


def test_no_mix_of_pieces_gets_a_command_through():
    rng = random.Random(0)
    pieces = [*"$$${}^_%#\\ a", "^^5c", "input", r"\input", r"\write", r"\text{", r"\hspace{"]
    for _ in range(5000):
        latex = to_latex("".join(rng.choices(pieces, k=rng.randint(1, 8)))) or ""
        tokens = re.findall(r"\\[a-zA-Z]+|\\.|\^\^|.", latex)
        assert not {r"\input", r"\write", "^^", "%", "#"} & set(tokens)
        assert tokens.count("{") == tokens.count("}")


def test_overlays_give_back_each_frame_in_its_order():
    rng = random.Random(0)
    for _ in range(200):
        frames = [rng.choices("abcdef", k=rng.randint(0, 9)) for _ in range(rng.randint(1, 6))]
        overlays = Overlays()
        for frame in frames:
            overlays.add(frame)
        for i, frame in enumerate(frames, 1):
            assert [item for item, shown in overlays.items if i in shown] == frame


def test_overlay_ranges():
    overlays = Overlays()
    for frame in ("ab", "ab", "a", "ab", "ac", "abc"):
        overlays.add(frame)
    assert [overlays.specification(shown) for _, shown in overlays.items] == ["", "1-2,4,6-", "5-"]


def test_a_stepper_writes_shared_shapes_once(tmp_path):
    steps = cg.Stepper(neuron())
    (path,) = steps.save(tmp_path / "steps.tex")
    assert path.read_text("utf-8") == steps.tikz
    assert steps.tikz.count(r"\begin{tikzpicture}") == 1
    assert len(steps.tikz) < sum(len(frame.tikz) for frame in steps.frames()) / 2


def test_a_large_image_has_a_bounded_size():
    noise = np.random.default_rng(0).integers(0, 256, (640, 640, 3), dtype=np.uint8)
    assert len(Drawing(Scene([Image(0, 0, 500, 500, noise)])).tikz) < 450_000


@pytest.mark.parametrize(
    "shapes",
    [
        [Box(0, 0, 9, 9)] * 8001,
        [Text(0, 0, "$x_1 = 0.5$", 9, "#000000")] * 2500,
        [Line([(i, i % 2) for i in range(10_001)], "#000000")],
    ],
)
def test_too_much_for_tex_is_refused_and_leaves_no_file(shapes, tmp_path):
    drawing = Drawing(Scene(shapes[:1]))
    drawing.scene.shapes = shapes
    with pytest.raises(ValueError, match=r"too large for TeX.*\.pdf"):
        drawing.save(tmp_path / "big.tex")
    assert not list(tmp_path.iterdir())


def compiled(folder, document_class, body):
    """The pages as arrays of RGB. Any error, lost character or overfull box fails."""
    source = rf"\documentclass{document_class}\usepackage{{tikz,amsmath}}"
    (folder / "main.tex").write_text(source + rf"\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "main.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    log = (folder / "main.log").read_text("latin-1")
    assert not result.returncode, log[-2000:]
    assert not re.search("Missing character|Overfull", log)
    for old in folder.glob("page*.png"):
        old.unlink()
    subprocess.run(["pdftoppm", "-r", "100", "-png", "main.pdf", "page"], cwd=folder, check=True)
    return [np.array(PIL.Image.open(page)) for page in sorted(folder.glob("page*.png"))]


@pytest.mark.browser
@pytest.mark.filterwarnings("ignore:no installed font")
@pytest.mark.parametrize("kind", ["article", "beamer"])
def test_labels_compile_twice_and_nothing_leaks(kind, tmp_path):
    texts = [
        Text(300 * (i % 6), 120 * (i // 6), label, 26, "#161b26")
        for i, label in enumerate(LABELS + TEX_LABELS)
    ]
    card = Box(0, -120, 90, 50, id="node-0/outline")
    tikz = Drawing(Scene([card, *texts])).tikz
    tikz = tikz.replace("% Add your own drawing here.", r"\draw[highlight] (node-0) -- ++(1,0);")
    assert without_comments(tikz).isascii()
    (tmp_path / "labels.tex").write_text(tikz, "utf-8")
    leaks = r"\ifdefined\figurewidth\leak\fi\ifcsname\string\color@ink\endcsname\leak\fi"
    leaks += r"\pgfkeysifdefined{/tikz/sans/.@cmd}{\leak}{}"
    page = r"\input{labels}" + leaks
    page = rf"\begin{{frame}}{page}\end{{frame}}" if kind == "beamer" else page + r"\newpage"
    first, second = compiled(tmp_path, f"{{{kind}}}", 2 * page)
    assert first.min() < 100 and second.min() < 100


@pytest.mark.browser
def test_pdflatex_knows_every_sign_and_command_that_we_let_through(tmp_path):
    lines = [f"a{sign}b" for sign in [*labels._IN_TEXT, *labels._IN_MATHS]]
    lines += [f"$x_1{sign} y^2$" for sign in sorted([*labels._SYMBOLS, *labels._IN_MATHS])]
    lines += [
        f"${name}{{a}}{{b}}$" for name in sorted(labels._ONE_ARGUMENT | labels._TWO_ARGUMENTS)
    ]
    lines += [rf"$\left{sign} x\right{sign}$" for sign in sorted(labels._DELIMITERS)]
    lines += [f"c{mark}" for mark in labels._ACCENTS]
    latex = list(map(to_latex, lines))
    assert None not in latex
    assert compiled(tmp_path, "{article}", "\n\n".join(latex))


@pytest.mark.browser
def test_each_slide_is_its_frame_and_a_handout_is_the_last(tmp_path):
    steps = cg.Stepper(neuron())
    steps.save(tmp_path / "steps.tex", steps=slice(-3, None))
    for i in (1, 2, 3):
        steps.draw(-i).save(tmp_path / f"back{i}.tex")

    def frames(*names):
        return "".join(rf"\begin{{frame}}{{Title}}\input{{{name}}}\end{{frame}}" for name in names)

    pages = compiled(tmp_path, "{beamer}", frames("steps", "back3", "back2", "back1"))
    assert np.array_equal(pages[:3], pages[3:])
    assert not np.array_equal(pages[0], pages[1])
    assert np.array_equal(*compiled(tmp_path, "[handout]{beamer}", frames("steps", "back1")))
    body = r"\pagestyle{empty}\input{steps}\newpage\input{back1}"
    assert np.array_equal(*compiled(tmp_path, "{article}", body))


@pytest.mark.browser
def test_pages_look_like_our_own_pictures(tmp_path):
    cg.manual_seed(0)
    figures = [
        cg.draw(neuron(), blanks=True).key,
        cg.draw(nn.MLP(2, [3, 1])),
        plot.curves(cg.sin, ylabel="height $y$"),
        plot.panels(plot.matrix(cg.randn(3, 4)), plot.matrix(np.tri(30) * np.arange(30))),
    ]
    body = r"\hoffset=-1in\voffset=-1in"
    for i, figure in enumerate(figures):
        figure.save(tmp_path / f"f{i}.tex")
        body += rf"\setbox4=\hbox{{\linewidth=9in\textheight=99in\input{{f{i}}}}}"
        body += r"\pdfpagewidth=\wd4\pdfpageheight=\ht4\shipout\box4 "
    for figure, page in zip(figures, compiled(tmp_path, "{article}", body), strict=True):
        ours = to_image(figure.scene, 900 / figure.scene.bounds.width, "#ffffff")
        theirs = PIL.Image.fromarray(page).crop((0, 0, *ours.size))
        a, b = (np.array(x.filter(PIL.ImageFilter.BoxBlur(5)), float) for x in (ours, theirs))
        assert np.abs(a - b)[8:-8, 8:-8].max() < 60
