"""Plots are legible, tidy and portable."""

import math
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import matplotlib.style
import numpy as np
import pytest
from awkward_labels import LABELS
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

import chalkgrad as cg
from chalkgrad import nn, plot
from chalkgrad.viz.scene.shapes import Bounds

X, y = cg.datasets.moons(30, seed=0)
MODEL = nn.MLP(2, [3, 1], activation="tanh", weights=[[[1, 2], [-1, 1], [2, 0]], [[1, -1, 1]]])

PLOTS = {
    "points": lambda **o: plot.points(X, y, **o),
    "boundary": lambda **o: plot.decision_boundary(MODEL, X, y, **o),
    "features": lambda **o: plot.feature_space(lambda x: x**2, X, y, MODEL, **o),
    "fit": lambda **o: plot.fit(cg.exp, [0, 1, 2], [1, 3, 7], truth=cg.exp, residuals=True, **o),
    "losses": lambda **o: plot.losses([3, 2, math.inf, math.nan], [1e-9, 1, 2], log=True, **o),
    "activation": lambda **o: plot.activation("relu", **o),
    "surface": lambda **o: plot.surface(MODEL, zlabel="score", **o),
    "hidden": lambda **o: plot.hidden_neurons(MODEL, X, y, **o),
    "gradcheck": lambda **o: plot.gradcheck_error(cg.exp, 1.0, **o),
    "curves": lambda **o: plot.curves({"log": cg.log, "1/x": lambda x: 1 / x}, ylim=(-4, 4), **o),
    "bars": lambda **o: plot.bars({f"a long name {i}": i - 4 for i in range(14)}, **o),
    "descent": lambda **o: plot.descent(MODEL, (1, 0), {"Adam": cg.optim.Adam}, steps=3, **o),
    "descent 1": lambda **o: plot.descent(lambda x: x**2, 1, lambda p: cg.optim.SGD(p, lr=3), **o),
    "flow": lambda **o: plot.gradient_flow({k: k * MODEL([1, 2]) for k in (0, 1, math.inf)}, **o),
    "table": lambda **o: plot.table([[1, "$x^2$"], [2.5, ["a", "b"]]], ["n", "text"], **o),
}


def check_tidy(figure):
    assert figure.min_font_px >= 24
    for a, b in combinations(figure.scene.texts, 2):
        assert not a.bounds.grown(-0.5).overlaps(b.bounds), (a.text, b.text)
    ink = Bounds.around(shape.bounds for shape in figure.scene.shapes)
    assert Bounds.around([ink, figure.scene.bounds]) == figure.scene.bounds


@pytest.mark.parametrize(
    ("name", "theme"), list(zip(PLOTS, ["light", "dark", "print"] * 5, strict=True))
)
def test_each_plot_in_a_theme_and_in_axes(name, theme):
    ax = Figure().add_subplot()
    figure = PLOTS[name](theme=theme, title="A title", ax=ax)
    check_tidy(figure)
    assert figure.theme.name == theme
    ax.figure.draw_without_rendering()
    assert ax.has_data() or ax.child_axes
    svg = ElementTree.fromstring(figure.svg)
    assert {element.tag.split("}")[1] for element in svg.iter()} == {
        "svg",
        "title",
        "desc",
        "g",
        "path",
    }
    assert svg[0].text.startswith("A title")
    assert not re.search(r'\bd="[^"]*(nan|inf)', figure.svg)


@pytest.mark.parametrize("seed", range(10))
def test_random_ranges_and_counts_of_panels(seed):
    rng = np.random.default_rng(seed)

    def curve():
        scale, offset = 10.0 ** rng.integers(-9, 9), rng.choice([0, 1000])
        x, y = scale * (offset + rng.normal(size=(2, 9)))
        return plot.curves(
            {"a curve": (np.sort(x), y)}, title="A rather long title", ylabel="height"
        )

    check_tidy(plot.panels([curve() for _ in range(1 + seed % 6)]))


@pytest.mark.parametrize("azimuth", [-150, -90, -45, 0, 30, 135])
def test_a_surface_from_any_side(azimuth):
    check_tidy(plot.surface(lambda a, b: a * b, azimuth=azimuth))


def test_tables_drawings_signs_and_grids_share_a_slide():
    wave = plot.curves(cg.sin)
    check_tidy(plot.panels(cg.draw(nn.Neuron(2)), "→", wave))
    check_tidy(plot.panels(PLOTS["table"](), wave + plot.points([[0, 0]], names=["origin"])))
    nested = plot.panels(plot.panels([wave] * 4), "→", wave)
    check_tidy(nested)
    assert len(nested.parts) == 3


def test_shared_axes():
    low, high = plot.panels(plot.curves(cg.sin), plot.curves(cg.exp), share=True).parts
    assert low.limits[1] == high.limits[1]
    here, near, far = (plot.decision_boundary(MODEL, X + shift, y) for shift in (0, 0.2, 50))
    first, second = plot.panels(here, near, share=True).parts
    assert first.limits == second.limits
    with pytest.raises(ValueError, match="xlim"):
        plot.panels(here, far, share=True)


def busy_slide():
    marked = plot.curves({"a": [1, 2, 300]}, dashed="a", markers=True, log=True)
    parts = (PLOTS[name]() for name in ("boundary", "bars", "surface"))
    hidden = plot.hidden_neurons(MODEL, neurons=[1])
    return plot.panels(*parts, hidden, marked, plot.points([[0, 1]], names=["$a$"]), title="All")


@pytest.fixture(scope="module")
def busy_files():
    slide = busy_slide()
    return slide.svg, slide.pdf


def unusual_settings():
    """Every switch flipped, every size changed, and every colour red."""
    settings = {
        **{"mathtext.default": "regular", "font.family": "monospace", "font.weight": "bold"},
        **{"font.style": "italic", "lines.marker": "x", "lines.linestyle": ":"},
        **{"xtick.direction": "in", "xtick.alignment": "left", "ytick.alignment": "top"},
        **{"axes.titlelocation": "left", "markers.fillstyle": "left", "path.sketch": (1, 9, 2)},
        **{"xaxis.labellocation": "left", "yaxis.labellocation": "top"},
        "path.effects": [withStroke(linewidth=4)],
    }
    for key, value in matplotlib.rcParamsDefault.items():
        if isinstance(value, bool) and not key.startswith(("_", "backend", "interactive")):
            settings[key] = not value
        elif isinstance(value, float):
            settings[key] = value * 0.7
        elif key.endswith("color"):
            settings[key] = "red"
    return settings


@pytest.mark.parametrize(
    "settings", [unusual_settings(), *(matplotlib.style.library[n] for n in ("classic", "ggplot"))]
)
def test_matplotlib_settings_change_nothing(settings, busy_files):
    had_pyplot = "matplotlib.pyplot" in sys.modules
    with matplotlib.rc_context(settings):
        before, again = matplotlib.rcParams.copy(), busy_slide()
        assert (again.svg, again.pdf) == busy_files
        assert dict.__eq__(matplotlib.rcParams, before)
    assert ("matplotlib.pyplot" in sys.modules) == had_pyplot


def test_threads_make_the_same_files():
    def files(i):
        figure = plot.curves(
            {f"${i}x$ for $5": cg.sin}, xlim=(0, 1.5 + i), title=rf"$\sqrt{{{i}}}$"
        )
        return figure.svg, figure.pdf

    with matplotlib.rc_context({"font.size": 3}), ThreadPoolExecutor(4) as pool:
        together = list(pool.map(files, range(8)))
        assert matplotlib.rcParams["font.size"] == 3
    assert together == [files(i) for i in range(8)]


def test_an_svg_has_nothing_that_could_clash_in_a_page(busy_files):
    assert not re.search(r"\s(id|class|style|href)=|<style|url\(", busy_files[0])


@pytest.mark.filterwarnings("ignore:no installed font")
def test_labels_stay_text():
    for label in (*LABELS, "_x", "$5 to $10"):
        figure = plot.curves({label: [1, 2]}, title=label, xlabel=label, ylabel=label)
        shown = [group.get("aria-label") for group in ElementTree.fromstring(figure.svg).iter()]
        assert all(shown.count(line) == 4 for line in label.split("\n"))
