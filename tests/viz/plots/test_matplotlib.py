"""Plots go into matplotlib's axes, and matplotlib's figures go into panels."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import chalkgrad as cg
from chalkgrad import nn, plot

X, y = cg.datasets.moons(30, seed=0)


@pytest.mark.parametrize("log", [False, True])
def test_axes_get_real_lines_labels_and_handles(log):
    ax = Figure().add_subplot()
    plot.curves({"exp": cg.exp}, xlim=(-1, 2), ylim=(0.5, 8), log=log, title="Growth", ax=ax)
    ax.plot([5], [100])  # outside the limits, which must stay as they are
    ax.figure.draw_without_rendering()
    (line,), labels = ax.get_legend_handles_labels()
    np.testing.assert_allclose(line.get_ydata(), np.exp(line.get_xdata()))
    assert (labels, ax.get_xlabel(), ax.get_title()) == (["exp"], "$x$", "Growth")
    assert (ax.get_xlim(), ax.get_ylim()) == ((-1, 2), (0.5, 8))


def test_ticks_follow_new_limits():
    ax = Figure().add_subplot()
    plot.points(X, y, ax=ax)
    np.testing.assert_array_equal(ax.collections[1].get_offsets(), X.data[y.data == 1])
    ax.set_xlim(100, 200)
    assert {"100", "200"} <= {label.get_text() for label in ax.get_xticklabels()}


def test_only_maths_is_maths_in_the_user_s_axes():
    ax = Figure().add_subplot()
    plot.curves({"_a": [1, 2]}, xlabel="$5 to $10", ylabel="$x^2$ costs $5", ax=ax)
    ax.figure.draw_without_rendering()
    assert (ax.get_xlabel(), ax.xaxis.label.get_parse_math()) == ("$5 to $10", False)
    assert ax.get_ylabel() == r"$x^2$ costs \$5"
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_a"]


def test_several_panels_become_insets_and_a_surface_takes_3d_axes():
    flat, solid = Figure().add_subplot(), Figure().add_subplot(projection="3d")
    plot.hidden_neurons(nn.MLP(2, [3, 1]), xlim=(0, 4), ax=flat)
    assert [inset.get_xlim() for inset in flat.child_axes] == [(0, 4)] * 3
    plot.surface(lambda a, b: a * b, zlim=(-2, 2), zlabel="z", ax=solid)
    assert (solid.get_zlim(), solid.get_zlabel(), len(solid.collections)) == ((-2, 2), "z", 1)
    with pytest.raises(ValueError, match="projection '3d'"):
        plot.curves(cg.sin, ax=solid)
    with pytest.raises(TypeError, match="one pair of matplotlib axes"):
        plot.curves(cg.sin, ax=Figure().subplots(2))


def test_changes_to_the_figure_are_saved_and_never_lost():
    wave = plot.curves(cg.sin)
    before = wave.svg
    assert type(wave.figure) is Figure
    wave.figure.savefig(io.BytesIO())
    assert wave.svg == before
    assert len((wave + wave).figure.axes) == 1
    wave.figure.axes[0].annotate("peak", (1.57, 1))
    assert 'aria-label="peak"' in wave.svg
    assert 'aria-label="peak"' in plot.panels(wave, plot.curves(cg.cos)).svg
    with pytest.raises(ValueError, match="add first"):
        wave + wave


def lines_and_areas(figure):
    ax, x = figure.add_subplot(title="Mine", ylabel="up", ylim=(-1, 0.7)), np.linspace(0, 9, 200)
    ax.plot(x, np.sin(x), "--", linewidth=3, label="$x^2$")
    ax.fill_between(x, -2, np.cos(x), alpha=0.4)
    ax.scatter([1, 4], [0, 0.7], [300, 900], ["red", "green"])
    ax.legend(loc="lower left")


def image(figure):
    figure.colorbar(figure.add_subplot().imshow(np.arange(12).reshape(3, 4)))


def polar(figure):
    figure.add_subplot(projection="polar", ylim=(0, 3)).fill_between([0, 1, 2], 0, 9)


def hatched(figure):
    figure.add_subplot().bar([0, 1], [1, 2], hatch="///")


def fine_mesh(figure):
    figure.add_subplot().pcolormesh(np.arange(64 * 64).reshape(64, 64))


def solid(figure):
    figure.add_subplot(projection="3d").plot_surface(*np.indices((5, 5)), np.eye(5))


@pytest.mark.parametrize("fill", [lines_and_areas, image, polar, hatched, fine_mesh, solid])
def test_any_figure_is_a_panel_that_looks_as_matplotlib_draws_it(fill):
    fill(figure := Figure((7, 5.6)))
    figure.savefig(file := io.BytesIO(), dpi=100)
    slide = plot.panels(figure)
    assert slide.min_font_px >= 24
    assert slide.svg == plot.panels(figure).svg
    assert ("<image" in slide.svg) == (fill not in (lines_and_areas, solid))
    ours = Image.open(io.BytesIO(slide.png))
    margin = round(20 * slide.scene.bounds.slide_scale)
    ours = ours.crop((margin, margin, ours.width - margin, ours.height - margin))
    a, b = (np.array(x.convert("RGB").resize((50, 40)), float) for x in (ours, Image.open(file)))
    assert np.abs(a - b).max() < 40
