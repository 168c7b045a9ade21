"""Scenes have groups with stable ids, and images, and every format paints both."""

import base64
import io
import subprocess
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest
from matplotlib.figure import Figure

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.scene.shapes import Bounds, Box, Image, Scene, Text, grouped
from chalkgrad.viz.scene.styling import moved

PIXELS = np.array([[[255, 0, 0, 255], [0, 255, 0, 255]], [[0, 0, 255, 255], [0, 0, 0, 0]]], "uint8")


def svg_ids(drawing):
    return [g.get("data-id") for g in ElementTree.fromstring(drawing.svg).findall(".//*[@data-id]")]


def said(drawing, name):
    shapes = drawing.scene.groups[name].shapes
    return [plain(shape.text) for shape in shapes if isinstance(shape, Text)]


def test_groups_nest_and_survive_a_move():
    inner = grouped("a", [Box(0, 0, 2, 2, id="box"), Box(4, 0, 2, 2)])
    scene = Scene([*moved(grouped("outer", inner), 10, 0, 2), Box(0, 0, 1, 1, id="ab")])
    assert list(scene.groups) == ["outer", "outer/a", "outer/a/box", "ab"]
    assert svg_ids(Drawing(scene)) == list(scene.groups)
    assert scene.groups["outer"].bounds == Bounds(8, -2, 20, 2)


def result():
    model = nn.MLP(2, [2, 1], activation="tanh", weights=[[[1, 2], [3, 4]], [[5, 6]]])
    loss = model([Value(0.5), Value(0.25)])
    loss.backward()
    return loss


@pytest.mark.parametrize("view", ["flow", "circuit", "neuron", "network"])
def test_each_card_and_wire_is_one_group_with_the_same_id_for_any_run(view):
    first, second = (cg.draw(root, view, grads=True) for root in [result(), result()])
    ids = svg_ids(first)
    assert ids == svg_ids(second) == list(first.scene.groups)
    assert set(first.schematic.card_ids().values()) <= set(ids)
    assert set(first.schematic.wire_ids()) <= set(ids)


def test_ids_are_the_same_in_every_frame():
    a, b = Value(2.0), Value(1.0)
    c = a + b
    stepper = cg.Stepper(c * c * b)
    frames = [stepper.draw(i) for i in range(len(stepper))]
    for node, name in [(a, "a"), (b, "b"), (c, "c")]:
        [(only,)] = {tuple(frame.ids_of(node)) for frame in frames}
        assert all(said(frame, f"{only}/name")[0].startswith(name) for frame in frames)
    assert len({tuple(frame.schematic.wire_ids()) for frame in frames}) == 1
    assert all(set(frame.schematic.wire_ids()) <= set(svg_ids(frame)) for frame in frames)


@pytest.mark.parametrize("view", ["flow", "circuit"])
def test_a_drawing_knows_where_a_node_is(view):
    a, b = Value(2.0), Value(7.0)
    e = a * b
    drawing = cg.draw(e, view)
    assert said(drawing, f"{drawing.ids_of(b)[0]}/value") == ["7"]
    assert drawing.bounds_of(a).right < drawing.bounds_of(e).left
    assert not drawing.bounds_of(a).overlaps(drawing.bounds_of(b))
    with pytest.raises(ValueError, match="not in this picture"):
        drawing.bounds_of(Value(2.0))
    with pytest.raises(TypeError, match="Value or a Tensor"):
        drawing.ids_of("a")


def test_a_folded_node_is_on_the_card_that_hides_it():
    neuron = nn.Neuron(3)
    drawing = cg.draw(neuron([1, 2, 3]) * 2, fold="neuron")
    assert drawing.ids_of(neuron.z) == drawing.ids_of(neuron.a)


def test_a_chain_knows_its_weights():
    model = nn.Sequential(nn.Linear(2, 3), nn.ReLU(), nn.Linear(3, 1))
    drawing = cg.draw(model)
    assert said(drawing, f"{drawing.ids_of(model[2].weight)[0]}/name") == ["W²"]


def image_drawing():
    shapes = [Box(50, 25, 100, 50, "#ffff00", radius=0), Image(25, 12.5, 50, 25, PIXELS)]
    return Drawing(Scene([shapes[0], *moved(shapes[1:], 0, 0, 2)], frame=Bounds(-100, 0, 100, 100)))


def assert_shows_the_image(png):
    picture = PIL.Image.open(io.BytesIO(png)).convert("RGB").resize((8, 4), 0)
    corners = [picture.getpixel(at) for at in [(4, 0), (7, 0), (4, 1), (7, 1), (1, 1), (6, 3)]]
    red, green, blue, yellow, white = (
        (255, 0, 0),
        (0, 255, 0),
        (0, 0, 255),
        (255, 255, 0),
        (255,) * 3,
    )
    assert corners == [red, green, blue, yellow, white, white]


def test_an_image_in_png_and_in_axes():
    assert_shows_the_image(image_drawing().png)
    figure, file = Figure((4, 2)), io.BytesIO()
    image_drawing().paint(figure.add_axes((0, 0, 1, 1)))
    figure.savefig(file, format="png")
    assert_shows_the_image(file.getvalue())


def test_an_image_in_svg():
    element = ElementTree.fromstring(image_drawing().svg).find("{*}image")
    assert [element.get(name) for name in ("x", "y", "width", "height")] == ["0", "0", "100", "50"]
    png = base64.b64decode(element.get("href").removeprefix("data:image/png;base64,"))
    stored = np.asarray(PIL.Image.open(io.BytesIO(png)))
    down, across = np.floor_divide(stored.shape[:2], PIXELS.shape[:2])
    assert min(down, across) > 16  # so that it stays sharp in a program that smooths images
    np.testing.assert_array_equal(stored, PIXELS.repeat(down, 0).repeat(across, 1))


@pytest.mark.browser
def test_an_image_in_pdf(tmp_path):
    command = ["pdftoppm", "-png", "-r", "36", image_drawing().save(tmp_path / "figure.pdf")]
    assert_shows_the_image(subprocess.run(command, check=True, capture_output=True).stdout)


@pytest.mark.parametrize("pixels", [np.zeros((2, 2, 3)), np.zeros((2, 2), "uint8"), PIXELS[:0]])
def test_bad_pixels_are_refused(pixels):
    with pytest.raises(ValueError, match="uint8 pixels of shape"):
        Image(0, 0, 1, 1, pixels)
