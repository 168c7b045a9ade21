"""Arrays on the cards of graphs and steps: all their numbers, or a heat map."""

import numpy as np
import pytest
from overlaps import faults

import chalkgrad as cg
from chalkgrad.viz.layout.thumbnails import Thumbnail
from chalkgrad.viz.scene.shapes import Image


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def maps_of(drawing, node):
    (card,) = drawing.ids_of(node)
    shapes = drawing.scene.groups[card].shapes
    return {shape.id.split("/")[1]: shape for shape in shapes if isinstance(shape, Image)}


@pytest.mark.parametrize("shape", [(5, 5), (1, 1, 5, 5)])
def test_a_five_by_five_image_shows_all_its_numbers(shape):
    X = cg.tensor(np.arange(101.0, 126).reshape(shape), requires_grad=True)
    L = X.sum()
    numbers = {str(n) for n in range(101, 126)}
    assert numbers <= {text.text for text in cg.draw(L, values=True).scene.texts}
    assert all(n in repr(cg.Stepper(L).next()) for n in numbers)


@pytest.mark.parametrize("view", ["flow", "circuit"])
def test_a_map_has_the_signs_of_its_array(view):
    W = cg.tensor(normal(12, 9), requires_grad=True)
    L = (-(W**2)).sum()
    L.backward()
    drawing = cg.draw(L, view, values=True, grads=True)
    for name, array in (("value", W.data), ("gradient", W.grad)):
        pixels = maps_of(drawing, W)[name].pixels.astype(int)
        blueness = np.sign(pixels[..., 2] - pixels[..., 0])
        assert (blueness * np.asarray(array) >= 0).all() and blueness.any()
    assert drawing.min_font_px >= 24 and faults(drawing.scene) == []
    assert "legend" in drawing.scene.groups and "heat map" in drawing.scene.description
    assert "heat map" in drawing.to_mermaid() and "heat map" in drawing.to_graphviz().source


@pytest.mark.parametrize(
    ("shape", "part", "index"),
    [
        ((30,), "", np.s_[:]),
        ((2000,), "[:1024]", np.s_[:1024]),
        ((3, 1500), "[:, :1024]", np.s_[:, :1024]),
        ((1, 4, 9, 9), "", np.s_[:]),
        ((9, 1, 9, 9), "[:6]", np.s_[:6]),
        ((2, 3, 9, 9), "[0]", np.s_[0]),
        ((2, 8, 9, 9), "[0, :6]", np.s_[0, :6]),
    ],
)
def test_a_map_says_which_part_it_shows(shape, part, index):
    array = normal(*shape)
    thumbnail = Thumbnail.of(array)
    assert thumbnail.part == part
    assert thumbnail.cells == Thumbnail.of(array[index]).cells
    assert np.abs(np.frombuffer(thumbnail.cells)).max() == np.abs(array[index]).max()


def test_maps_appear_in_their_step_and_stay_put():
    X, W = cg.tensor(normal(20, 10)), cg.tensor(normal(10, 12), requires_grad=True)
    H = X @ W
    frames = cg.Stepper(H.tanh().mean()).frames()
    assert set(maps_of(frames[1], H)) == {"value"}
    assert set(maps_of(frames[-1], H)) == {"value", "gradient"}
    assert len({maps_of(frame, W)["value"].bounds for frame in frames}) == 1
    assert all(frame.min_font_px >= 24 and not faults(frame.scene) for frame in frames)
