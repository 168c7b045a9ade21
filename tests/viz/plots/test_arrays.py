"""Plots of matrices, images and histograms say what is true, and can be read."""

from xml.etree import ElementTree

import numpy as np
import pytest
from awkward_labels import LABELS
from matplotlib.figure import Figure
from overlaps import faults

import chalkgrad as cg
from chalkgrad import nn, plot
from chalkgrad.viz.scene import heat
from chalkgrad.viz.scene.shapes import Bounds, Image
from chalkgrad.viz.themes import LIGHT, PRINT, THEMES

WORDS = ["the", "cat", "saw", "the"]


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def numbers_in(picture):
    return {t.id: t for t in picture.scene.texts if t.id.startswith("entry")}


def tiles_in(picture):
    shapes = picture.scene.shapes
    return [s.pixels for s in shapes if isinstance(s, Image) and s.id.startswith("image")]


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_zero_is_the_paper_and_text_can_be_read_on_every_colour(theme):
    assert heat.Scale.of([0, 3]).fill(0, theme) == theme.paper
    scale = heat.Scale.of([-1, 3, np.inf, np.nan])
    assert (scale.low, scale.high) == (-3, 3)
    for x in np.linspace(-3, 3, 41):
        fill = scale.fill(x, theme)
        assert heat.contrast(heat.ink_on(fill, theme), fill) >= 4
        assert heat.contrast(theme.ink, scale.fill(x, theme, heat.BEHIND_TEXT)) >= 4.5


@pytest.mark.parametrize("ends", [(-2, 2), (0, 2), (-2, 0)])
def test_in_print_darker_is_greater(ends):
    pixels = heat.Scale(*ends).pixels(np.linspace(*ends, 9), PRINT).astype(int)
    assert (pixels == pixels[:, :1]).all() and (np.diff(pixels[:, 0]) < 0).all()


def test_hatching_crosses_just_the_cells_that_are_not_finite():
    values = np.random.default_rng(1).choice([1.0, np.inf, -np.inf, np.nan], (7, 9))
    rising, falling = np.zeros((2, 7, 9), dtype=bool)
    for line in heat.hatching(values, Bounds(0, 0, 90, 70), LIGHT):
        start, end = np.array(line.points) / 10
        count = round(end[0] - start[0])
        for k in range(count):
            x, y = start + (end - start) * (k + 0.5) / count
            (rising if end[1] < start[1] else falling)[int(y), int(x)] = True
    assert (rising == (np.isnan(values) | (values == -np.inf))).all()
    assert (falling == (np.isnan(values) | (values == np.inf))).all()


@pytest.mark.parametrize("seed", range(24))
def test_a_matrix_has_its_true_numbers_or_a_colour_bar(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([1, 2, 3, 5, 9, 14, 40, 300], 2)
    A = rng.normal(size=(rows, columns)) * 10.0 ** rng.choice([-7, -2, 0, 0, 1, 3, 9])
    names = [[f"name {i}" for i in range(n)] if seed % 3 else None for n in A.shape]
    picture = plot.matrix(A, *names, title="A", xlabel="key", theme=list(THEMES)[seed % 3])
    assert picture.min_font_px >= 24 and faults(picture.scene) == []
    written = numbers_in(picture)
    assert len(written) == (0 if "color-bar" in picture.scene.groups else A.size)
    for name, text in written.items():
        entry = A[tuple(map(int, name.split("-")[1:]))]
        if "$" not in text.text:
            number = float(text.text.replace("−", "-").replace(",", ""))
            assert abs(number - entry) <= 0.051 * np.abs(A).max()


def test_numbers_give_way_on_a_crowded_slide():
    one = plot.matrix(normal(9, 9))
    six = plot.panels([one] * 6)
    assert numbers_in(one) and not numbers_in(six) and six.min_font_px >= 24


@pytest.mark.parametrize(
    ("highlight", "places"),
    [
        ((1, 2), [6]),
        (np.s_[0:2, 1:3], [1, 2, 5, 6]),
        ("cat", [4, 5, 6, 7]),
        (("the", "the"), [0, 3, 12, 15]),
        ((slice(None), "saw"), [2, 6, 10, 14]),
        (cg.tensor(np.eye(4)) > 0, [0, 5, 10, 15]),
        (np.eye(4, dtype=bool).tolist(), [0, 5, 10, 15]),
        ([(0, 0), (-1, -1)], [0, 15]),
    ],
)
def test_highlights(highlight, places):
    picture = plot.matrix(np.arange(16).reshape(4, 4), WORDS, WORDS, highlight=highlight)
    assert [i for i in range(16) if f"[{i}]" in repr(picture)] == places
    groups = picture.scene.groups
    around = Bounds.around(g.bounds for name, g in groups.items() if name.startswith("highlight"))
    lit = Bounds.around(groups[f"entry-{i // 4}-{i % 4}"].bounds for i in places)
    assert np.allclose(around.centre, lit.centre, atol=6)


def test_a_data_frame_brings_its_names():
    class Frame:
        index, columns, to_numpy = ["a", "b"], ["c"], None

        def __array__(self, dtype=None, copy=None):
            return np.array([[1.0], [-np.inf]])

    assert "    c\na   1\nb  −∞" in repr(plot.matrix(Frame()))


@pytest.mark.parametrize(
    ("shape", "options", "count", "tile"),
    [
        ((9, 7), {}, 1, (9, 7)),
        ((64,), {}, 1, (8, 8)),
        ((5, 64), {}, 5, (8, 8)),
        ((5, 64), {"shape": (5, 64)}, 1, (5, 64)),
        ((2, 3 * 48), {"shape": (3, 6, 8)}, 2, (6, 8)),
        ((3, 8, 9), {}, 1, (8, 9)),
        ((8, 9, 3), {}, 1, (8, 9)),
        ((3, 8, 9), {"rgb": False}, 3, (8, 9)),
        ((3, 8, 9), {"titles": cg.tensor([1, 2, 3])}, 3, (8, 9)),
        ((8, 3, 3), {}, 8, (3, 3)),
        ((6, 8, 9, 1), {}, 6, (8, 9)),
        ((6, 8, 9, 3), {"share": False}, 6, (8, 9)),
        ((16, 6, 3, 3), {}, 96, (3, 3)),
        ((256, 5, 5), {}, 256, (5, 5)),
    ],
)
def test_layouts_of_images(shape, options, count, tile):
    picture = plot.images(cg.tensor(normal(*shape), requires_grad=True), **options)
    assert [pixels.shape[:2] for pixels in tiles_in(picture)] == [tile] * count
    assert picture.min_font_px >= 24 and faults(picture.scene) == []


def test_images_keep_their_pixels_and_share_a_scale():
    photo = np.random.default_rng(0).integers(0, 200, (6, 7, 3))
    for given in (photo, photo / 255, np.moveaxis(photo, 2, 0)):
        assert (tiles_in(plot.images(given))[0] == photo).all()
    pair = np.array([np.eye(2), 5 * np.eye(2)])
    assert [tile.max() for tile in tiles_in(plot.images(pair))] == [51, 255]
    assert [tile.max() for tile in tiles_in(plot.images(pair, share=False))] == [255, 255]


def test_filters_are_signed():
    conv = nn.Conv2d(1, 4, 3)
    tiles = np.array(tiles_in(plot.images(conv))).astype(int)
    assert (np.sign(tiles[..., 2] - tiles[..., 0]) * conv.weight.data[:, 0] >= 0).all()


def test_histograms_count_every_finite_entry():
    arrays = {"wide": normal(500), "narrow": np.r_[np.nan, normal(99) / 9]}
    picture = plot.histogram(arrays, bins=7)
    for part, values in zip(picture.parts, arrays.values(), strict=True):
        (layer,) = part.layers
        assert np.allclose(layer.y * len(values) / 100, np.histogram(values, layer.x)[0])
    assert [part.layers[0].y.sum().round() for part in picture.parts] == [100, 99]
    assert "1 nan or ∞ left out" in picture.parts[1].title


@pytest.mark.parametrize("entries", [[0.0], [np.nan], [1e308, -1e308], [1e-300, 0], [7, 7], [1e17]])
@pytest.mark.parametrize("make", [plot.matrix, plot.histogram, lambda x: plot.images([x, x])])
def test_extreme_entries(make, entries):
    assert make(entries).min_font_px >= 24


@pytest.mark.filterwarnings("ignore:no installed font")
def test_labels_stay_text():
    count = len(LABELS)
    for picture in (
        plot.matrix(np.eye(count), LABELS, LABELS),
        plot.images(np.ones((count, 5, 5)), LABELS),
        plot.histogram(dict.fromkeys(LABELS[:12], (1, 2)), overlay=True),
    ):
        ElementTree.fromstring(picture.svg)
        assert "</script>" in repr(picture) and picture.min_font_px >= 24


@pytest.mark.parametrize("make", [plot.matrix, plot.images, plot.histogram])
def test_drawing_into_axes_and_the_same_bytes(make):
    ax = Figure().subplots()
    assert make(normal(6, 6), ax=ax).svg == make(normal(6, 6)).svg
    assert ax.child_axes or ax.lines


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.matrix(normal(2, 3, 4)), "plot.images"),
        (lambda: plot.matrix(np.eye(2), ["a"]), "rows has 1 entries"),
        (lambda: plot.matrix(np.eye(2), highlight=(2, 0)), r"shape \(2, 2\)"),
        (lambda: plot.matrix(np.eye(4), WORDS, highlight="dog"), "'dog'"),
        (lambda: plot.matrix(np.eye(2), digits=0), "digits"),
        (lambda: plot.images(np.ones((257, 2, 2))), "up to 256"),
        (lambda: plot.images(np.ones(10)), "shape="),
        (lambda: plot.images(np.ones((4, 8, 8)), rgb=True), "3 channels"),
        (lambda: plot.images(np.ones((200, 8, 8)), ["a long title " * 3] * 200), "show fewer"),
        (lambda: plot.histogram({"W": None}), "backward"),
        (lambda: plot.histogram([1.0], bins=0), "bins"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
