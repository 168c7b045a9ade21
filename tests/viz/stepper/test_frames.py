"""The pictures of the steps, and the files that they become."""

import html
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from awkward_labels import LABELS
from overlaps import faults
from PIL import Image
from random_graphs import random_graph

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.viz.layout.schematic import Note
from chalkgrad.viz.scene.shapes import Box, Line
from chalkgrad.viz.stepper import frames


def olah(**options):
    a, b = Value(2.0), Value(1.0)
    c = a + b
    d = b + 1
    e = c * d
    return cg.Stepper(e, **options)


def sigmoid_neuron():
    w0, w1, w2, x0, x1 = map(Value, (2.0, -3.0, -3.0, -1.0, -2.0))
    return cg.Stepper(1 / (1 + cg.exp(-(w0 * x0 + w1 * x1 + w2))), title="A neuron")


def hidden_layer():
    cg.manual_seed(0)
    X, y = cg.randn(100, 2), cg.rand(100)
    U, w = cg.randn(2, 8, requires_grad=True), cg.randn(8, requires_grad=True)
    return cg.Stepper(nn.functional.binary_cross_entropy_with_logits(cg.relu(X @ U) @ w, y))


def small_matrices():
    W, x = cg.tensor([[1.0, -2.0], [0.5, 3.0]], requires_grad=True), cg.tensor([1.0, 2.0])
    return cg.Stepper((cg.relu(W @ x) ** 2).sum() + (W * W).sum())


def scalar_network():
    cg.manual_seed(0)
    model = nn.MLP(2, [6, 6, 1])
    return cg.Stepper((model([Value(1.0), Value(-2.0)]) - 1) ** 2)


def words(drawing):
    return [text.text for text in drawing.scene.texts]


def outlines(drawing):
    return [shape.bounds for shape in drawing.scene.shapes if isinstance(shape, Box)]


def test_going_forward_what_is_not_computed_is_dim_and_unknown():
    schematic = olah().draw(0).schematic
    a, b, c, d, e = schematic.cards.values()
    assert [card.dimmed for card in (a, b, c, d, e)] == [False, False, False, True, True]
    assert [card.value.text for card in (a, b, c, d, e)] == ["2", "1", "3", "?", "?"]
    assert c.lit == "value" and {card.gradient.text for card in schematic.cards.values()} == {"∇ ?"}
    assert [wire.lit for wire in schematic.wires] == ["value", "value", None, None, None]


def test_going_back_one_edge_is_lit_with_its_local_derivative():
    stepper = olah()
    stepper.goto(-1)
    drawing = stepper.draw()
    (lit,) = (wire for wire in drawing.schematic.wires if wire.lit)
    assert lit.backward and lit.label.text == r"$\dfrac{\partial c}{\partial b} = 1$"
    assert drawing.schematic.cards[lit.source].gradient.text == "∇ 3 + 2 = 5"
    assert any(text.endswith(r"= 2 \cdot 1 = 2$") for text in words(drawing))
    assert "∂e/∂b += ∂e/∂c · ∂c/∂b" in drawing.scene.description
    assert drawing.scene.title == "Backward pass, step 9 of 9"


@pytest.mark.parametrize("make", [olah, sigmoid_neuron, hidden_layer, small_matrices])
def test_every_frame_is_legible_and_clean_and_nothing_moves(make):
    stepper = make()
    drawings = [stepper.draw(), *stepper.frames()]
    for drawing in drawings:
        assert drawing.scene.bounds == (0, 0, 1920, 1080) and drawing.min_font_px >= 24
        assert outlines(drawing) == outlines(drawings[0])
    for drawing in drawings[::3]:
        assert not faults(drawing.scene)
    assert len({drawing.svg for drawing in drawings}) == len(drawings)


@pytest.mark.parametrize(("seed", "view"), [(0, "flow"), (1, "circuit"), (2, None)])
def test_random_graphs_have_no_overlaps(seed, view):
    stepper = cg.Stepper(sum(random_graph(seed, 5)), view=view)
    for index in (0, len(stepper) // 2, -1):
        assert not faults(stepper.draw(index).scene)


def test_the_layout_is_computed_once(monkeypatch):
    stepper = olah()
    stepper.draw()
    monkeypatch.delattr(frames, "arrange")
    assert len(stepper.frames()) == 9


def test_a_large_graph_is_folded_and_the_fold_that_is_at_work_is_lit():
    stepper = scalar_network()
    drawing = stepper.draw(len(stepper) // 2)
    assert len(drawing.schematic.cards) < 30 and drawing.min_font_px >= 24
    assert any(card.lit and card.role == "folded" for card in drawing.schematic.cards.values())
    assert any(card.stacked and card.gradient.text for card in drawing.schematic.cards.values())
    # A fold is drawn as a stack of boxes, which overlap on purpose.
    assert not [fault for fault in faults(drawing.scene) if not fault.startswith("Box(")]


def test_numbered_files(tmp_path):
    paths = sigmoid_neuron().save(tmp_path / "step.svg", range(8, 10))
    assert [path.name for path in paths] == ["step-09.svg", "step-10.svg"]
    assert sorted(tmp_path.iterdir()) == paths
    assert "step 9 of 21" in paths[0].read_text("utf-8")
    (png,) = olah(theme="dark").save(tmp_path / "step.PNG", slice(-1, None))
    with Image.open(png) as image:
        assert image.size == (1920, 1080) and image.getpixel((0, 0)) == (0x16, 0x1A, 0x22)


def test_a_pdf_has_a_page_for_each_step_and_a_gif_a_frame(tmp_path):
    stepper = olah()
    stepper.goto(4)
    (pdf,) = stepper.save(tmp_path / "steps.pdf")
    assert len(re.findall(rb"/Type /Page\b", pdf.read_bytes())) == 9
    (gif,) = stepper.save(tmp_path / "steps.gif", "forward", seconds=0.5)
    with Image.open(gif) as image:
        assert (image.n_frames, image.info["duration"]) == (3, 500)
        assert image.convert("RGB").getpixel((0, 0)) == (255, 255, 255)
    assert stepper.position == 4


def test_the_player_is_self_contained_and_the_same_every_time(tmp_path):
    page = olah().save(tmp_path / "steps.html")[0].read_text("utf-8")
    assert page == olah().html()
    assert not re.findall(r"https?:|src=|href=|url\(", page)
    inline = olah()._repr_html_()
    assert html.unescape(re.search(r'srcdoc="([^"]*)"', inline)[1]) == page


@pytest.mark.filterwarnings("ignore:no installed font")
def test_labels_stay_text():
    for labels in (LABELS[i : i + 5] for i in range(0, len(LABELS), 5)):
        result = cg.sum([Value(1.0, label=label) for label in labels])
        stepper = cg.Stepper(result, title="</title><b>$first")
        page = stepper.html("backward")
        assert page.count("</script>") == 2 and "<b>" not in page
        for label, drawing in zip(labels, stepper.frames(slice(2, None)), strict=True):
            description = ElementTree.fromstring(drawing.svg).find("{*}desc").text
            assert label.replace("\n", " ") in description


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("steps.mp4", {}, ValueError, r"unknown extension \.mp4.*\.gif"),
        ("missing/steps.svg", {}, OSError, "does not exist"),
        ("steps.pdf", {"steps": range(5, 20)}, ValueError, "from 0 to 8"),
        ("steps.pdf", {"steps": slice(20, 30)}, ValueError, "from 0 to 8"),
        ("steps.pdf", {"steps": "sideways"}, ValueError, "a range or a slice"),
        ("steps.gif", {"seconds": 0}, ValueError, "seconds"),
    ],
)
def test_a_refused_export_leaves_nothing(tmp_path, name, options, error, message):
    with pytest.raises(error, match=message):
        olah().save(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_bad_maths_names_its_label_and_spares_the_old_file(tmp_path):
    old = tmp_path / "steps.html"
    old.write_text("old")
    with pytest.raises(ValueError, match="nosuchsign"):
        cg.Stepper(Value(1.0, label=r"$\nosuchsign$") * 2).save(old)
    assert old.read_text() == "old" and list(tmp_path.iterdir()) == [old]


def recurrent(**options):
    w, u, h = Value(0.5), Value(-0.8), [Value(0.1)]
    for x in (1.0, 0.5, -1.0):
        h.append(cg.tanh(w * h[-1] + u * x))
    return cg.Stepper((h[-1] - 1) ** 2, **options), h


def test_a_recurrent_net_is_folded_into_lines_that_show_their_gradients():
    stepper, h = recurrent()
    last = stepper.draw(-1)
    assert last.min_font_px >= 24 and not faults(last.scene)
    stepper.root.backward()
    shown = {card.gradient.text for card in last.schematic.cards.values()}
    assert {f"∇ {state.grad:.3g}".replace("-", "−") for state in h} <= shown
    assert "$v_{1} = wh_{0}$" in words(stepper.draw(2))
    assert len(recurrent(fold=False)[0].draw(0).schematic.cards) == 17


def test_a_wire_is_unbroken_while_it_has_no_label():
    stepper = hidden_layer()
    arrangement, schematic = stepper._walk.frames._arrangement, stepper.draw(-1).schematic
    bare = replace(schematic, wires=tuple(replace(wire, label=Note()) for wire in schematic.wires))
    assert any(len(strokes) > 1 for strokes in arrangement.layout.wires.values())
    shapes = frames.compose(bare, arrangement, stepper.theme).shapes
    lines = [shape for shape in shapes if isinstance(shape, Line) and "/tile-" not in shape.id]
    assert len(lines) == len(schematic.wires)


def test_a_small_network_keeps_its_weights_in_sight():
    cg.manual_seed(0)
    drawing = cg.Stepper((nn.MLP(2, [2, 1])([1.0, 2.0]) - 1) ** 2).draw(-1)
    roles = [card.role for card in drawing.schematic.cards.values()]
    assert roles.count("parameter") == 9 and drawing.min_font_px >= 24


def test_a_caption_of_many_matrices_stays_legible():
    cg.manual_seed(0)
    W = cg.randn(4, 4, requires_grad=True)
    assert cg.Stepper(((W @ W) * W).sum()).draw(-1).min_font_px >= 24


def test_the_legend_tells_a_length_from_a_value():
    w = cg.randn(8, requires_grad=True)
    assert "shape" in [text.text for text in cg.Stepper((w**2).sum()).draw(0).scene.texts]


def test_the_parts_of_a_long_progress_bar_stand_apart():
    y = cg.Value(0.5)
    for _ in range(40):
        y = cg.sin(y)
    boxes = [x.bounds for x in cg.Stepper(y, lr=0.1).draw(50).scene.groups["progress"].shapes]
    assert len(boxes) == 4
    assert all(boxes[i].right + 1 < boxes[i + 1].left for i in range(3))
