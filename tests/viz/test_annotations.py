"""Notes and braces cover nothing, point at their own nodes, and say nothing false."""

import random
import warnings
from dataclasses import replace
from functools import cache
from itertools import permutations
from xml.etree import ElementTree

import numpy as np
import pytest
from awkward_labels import LABELS
from overlaps import faults
from random_graphs import random_graph

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F
from chalkgrad.viz.scene.shapes import Bounds, Box, Image, Line

TEXTS = [
    "start here",
    r"$\frac{\partial L}{\partial w}$ is small",
    "two\nlines",
    "a remark that is long enough to be wrapped, with $x^2 + y^2$ in it",
]


def fan_out(**options):
    a, b = Value(2.0), Value(1.0)
    c, d = a + b, b + 1
    e = c * d
    e.backward()
    return cg.draw(e, **options), a, b, c, d, e


def network(seed):
    cg.manual_seed(seed)
    rng = random.Random(seed)
    inputs, hidden = rng.randint(1, 3), rng.randint(2, 3)
    model = nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, 2))
    return F.mse_loss(model(cg.randn(inputs)), cg.randn(2))


def window(seed):
    X, K = cg.ones(3 + seed, 4, requires_grad=True), cg.ones(2, 2, requires_grad=True)
    return (F.conv2d(X, K) ** 2).sum()


def blocks(seed):
    layers = [part for k in range(2 + 2 * seed) for part in (nn.Linear(k + 1, k + 2), nn.ReLU())]
    return cg.draw(nn.Sequential(*layers), view="blocks", x=cg.zeros(1, 1), title="A model")


FIGURES = {
    "flow": lambda seed: cg.draw(random_graph(seed, 5, tensors=True), title="A title"),
    "circuit": lambda seed: cg.draw(random_graph(seed, 7), view="circuit"),
    "down": lambda seed: cg.draw(random_graph(seed, 4), view="flow", direction="down"),
    "chain": lambda seed: cg.draw(network(seed), notation="chain"),
    "neuron": lambda seed: cg.draw(network(seed), view="neuron"),
    "network": lambda seed: cg.draw(network(seed), view="network"),
    "blocks": blocks,
    "worksheet": lambda seed: cg.draw(network(seed), view="network", blanks=True),
    "by edge": lambda seed: cg.Stepper(random_graph(seed, 3)[-1]).draw(-1),
    "by line": lambda seed: cg.Stepper(network(seed), by="named").draw(1),
    "by entry": lambda seed: cg.Stepper(window(seed), by="entry").draw(2),
    "on the network": lambda seed: cg.Stepper(network(seed), view="network").draw(3),
}


@cache
def drawn(figure, seed):
    """No method changes a drawing, so tests can share one."""
    return FIGURES[figure](seed)


def is_annotation(shape):
    return shape.id.startswith(("note-", "brace-"))


def covered(scene):
    """The faults that annotations add. A leader or an outline may cross a wire, but no card."""
    dots = [shape for shape in scene.shapes if shape.id.endswith("/dot")]
    rest = [shape for shape in scene.shapes if not any(shape is dot for dot in dots)]
    bare = [shape for shape in rest if not is_annotation(shape)]
    before = faults(replace(scene, shapes=bare))
    found = [fault for fault in faults(replace(scene, shapes=rest)) if fault not in before]
    solids = [shape for shape in bare if isinstance(shape, Box | Image)]
    for text in filter(is_annotation, scene.texts):
        found += [f"{text.text!r} lies on {x.id}" for x in solids if x.bounds.overlaps(text.bounds)]
    for dot in dots:
        found += [f"a dot lies on {x.text!r}" for x in scene.texts if x.bounds.overlaps(dot.bounds)]
    for brace in (shape for shape in scene.shapes if shape.id.endswith("/brace")):
        strip = Box(*brace.bounds.centre, brace.bounds.width, brace.bounds.height, radius=0)
        wires = [shape for shape in bare if isinstance(shape, Line)]
        found += faults(replace(scene, shapes=[strip, *wires]))
    return found


def check_covers_nothing(figure, seed):
    rng, plain = random.Random(seed), drawn(figure, seed)
    nodes, drawing = list(plain._ids), plain
    for text in rng.sample(TEXTS, 2):
        drawing = drawing.note(rng.choice(nodes), text)
    start = rng.randrange(len(nodes))
    drawing = drawing.brace(nodes[start : start + 2], "these")
    assert {"note-1", "note-2", "brace-3"} <= drawing.scene.groups.keys()
    assert covered(drawing.scene) == []
    if drawing.key is not drawing:
        assert covered(drawing.key.scene) == []
    if plain.scene.frame == (0, 0, 1920, 1080):
        assert drawing.scene.frame == plain.scene.frame
        assert all(a is b for a, b in zip(plain.scene.shapes, drawing.scene.shapes, strict=False))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("figure", FIGURES)
def test_annotations_cover_nothing(figure, seed):
    check_covers_nothing(figure, seed)


@pytest.mark.parametrize("seed", range(8))
def test_a_brace_spans_its_nodes_and_has_no_other_before_them(seed):
    drawing = cg.draw(random_graph(seed, 5), view="flow", fold=False)
    nodes = list(drawing._ids)
    chosen = nodes[seed % 3 :][:2]
    groups = drawing.brace(chosen, "these").scene.groups
    own = {name for node in chosen for name in drawing.ids_of(node)}
    marks = [group for name, group in groups.items() if name.endswith(("/brace", "/outline"))]
    marked = set()
    for mark in (mark for mark in marks if mark.id.startswith("brace-")):
        at = mark.bounds
        if mark.id.endswith("/brace"):
            axis = 0 if at.width > at.height else 1
            low, high = at[axis] - 0.01, at[axis + 2] + 0.01
            cards = (groups[name].bounds for name in own)
            span = Bounds.around(x for x in cards if low <= x[axis] and x[axis + 2] <= high)
            assert (span[axis], span[axis + 2]) == pytest.approx((at[axis], at[axis + 2]))
            at = Bounds.around([at, span])
        for name in drawing.schematic.card_ids().values():
            if at.overlaps(Bounds.centred(*groups[name].bounds.centre, 1, 1)):
                marked.add(name)
    assert marked == own


def test_a_brace_does_not_reach_over_a_node_between():
    x = Value(1.0)
    y = x.tanh()
    z = y.exp()
    scene = cg.draw(z, view="flow").brace([x, z], "ends").scene
    assert [text.text for text in scene.texts if is_annotation(text)] == [
        "ends\n(1 of 2)",
        "ends\n(2 of 2)",
    ]


def test_a_hidden_layer_gets_an_outline_since_edges_leave_no_room_for_a_brace():
    model = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 2))
    h = model[:2](cg.ones(3))
    groups = cg.draw(model[2](h), view="network").note(h, "hidden").scene.groups
    assert "note-1/outline" in groups


def test_only_the_edges_of_the_weights_are_tinted_and_not_those_of_the_bias():
    layer = nn.Linear(3, 2)
    drawing = cg.draw(layer(cg.ones(3)), view="network")
    for parameter, count in ((layer.weight, 6), (layer.bias, 2)):
        assert len(drawing.note(parameter, "these").scene.groups["note-1/halo"].shapes) == count


def test_no_brace_stands_beyond_the_equation_of_a_step():
    frame = cg.Stepper(network(3), view="network").draw(3)
    for node in frame._ids:
        scene = frame.brace(node, "one").brace(node, "two\nlines").scene
        braces = [shape for shape in scene.shapes if shape.id.endswith("/brace")]
        assert all(x.bounds.top < scene.groups["equation"].bounds.top for x in braces)


@pytest.mark.parametrize("side", ["above", "below", "left", "right"])
@pytest.mark.parametrize("kind", ["note", "brace"])
def test_side_and_color_are_obeyed(kind, side):
    drawing, _, _, c, _, _ = fan_out(view="flow")
    annotated = getattr(drawing, kind)(c, "here", side=side, color="red")
    (text,) = filter(is_annotation, annotated.scene.texts)
    card, at = drawing.bounds_of(c), text.bounds
    gaps = {
        "above": card.top - at.bottom,
        "below": at.top - card.bottom,
        "left": card.left - at.right,
        "right": at.left - card.right,
    }
    assert gaps[side] > 0
    assert text.color == "#ff0000"
    assert covered(annotated.scene) == []


def test_a_leader_joins_the_text_to_its_node():
    drawing, a, *_ = fan_out(view="flow")
    groups = drawing.note(a, "here").scene.groups
    dot, leader, text = (groups[f"note-1/{part}"].bounds for part in ("dot", "leader", "text"))
    assert dot.grown(6).overlaps(drawing.bounds_of(a))
    assert leader.grown(1).overlaps(dot)
    assert leader.grown(8).overlaps(text)


def test_the_old_drawing_is_unchanged_and_the_new_one_is_described():
    drawing, _, b, c, d, _ = fan_out()
    before = list(drawing.scene.shapes)
    first, second = (drawing.note(b, r"$\alpha$ twice").brace([c, d], "sums") for _ in range(2))
    assert drawing.scene.shapes == before
    assert first.svg == second.svg
    assert first.min_font_px >= 24
    assert first.scene.description.endswith("Note on b: α twice. Brace on c, d: sums.")
    assert repr(first).startswith("Note on b: α twice.\nBrace on c, d: sums.\n")


def test_long_text_wraps_between_words_and_keeps_formulas_whole():
    drawing, a, *_ = fan_out()
    words = "the sum $a + b + c + d$ costs $5 and is passed on to the next gate " * 3
    (text,) = filter(is_annotation, drawing.note(a, words).scene.texts)
    assert text.text.count("\n") >= 2
    assert text.text.count("$a + b + c + d$") == 3
    assert text.text.replace("\\$", "$").split() == words.split()


def test_a_worksheet_and_its_key_have_a_note_in_the_same_place():
    drawing, _, _, c, _, _ = fan_out(blanks=True)
    sheet = drawing.note(c, "a hint")
    assert sheet.sheet is drawing.sheet
    assert sheet.scene.frame == sheet.key.scene.frame
    assert sheet.scene.groups["note-1"] == sheet.key.scene.groups["note-1"]
    assert len(sheet.key.scene.texts) == len(drawing.key.scene.texts) + 1


def annotation_ids(drawing):
    return {shape.id.partition("/")[0] for shape in drawing.scene.shapes if is_annotation(shape)}


@pytest.mark.parametrize("order", ["".join(each) for each in permutations("nbm")])
@pytest.mark.parametrize("blanks", [False, True])
def test_notes_braces_and_moves_go_together_in_any_order(order, blanks):
    plain, a, b, c, d, e = fan_out(blanks=blanks)
    calls = {
        "n": lambda drawing: drawing.note(a, "moved"),
        "b": lambda drawing: drawing.brace([c, d], "sums"),
        "m": lambda drawing: drawing.move(a, -30, -70),
    }
    drawing, expected = plain, calls["m"](plain)
    for letter in order:
        drawing = calls[letter](drawing)
        expected = expected if letter == "m" else calls[letter](expected)
    assert drawing.svg == expected.svg
    assert drawing.key.svg == expected.key.svg
    assert covered(drawing.scene) == []

    note, brace = (
        ("note-1", "brace-2") if order.find("n") < order.find("b") else ("note-2", "brace-1")
    )
    frames = drawing.reveal([b, c, d, e])
    assert list(map(annotation_ids, frames)) == [set(), {note}, {note, brace}, {note, brace}]
    for frame in frames:
        assert frame.scene.bounds == drawing.scene.bounds
        assert frame.scene.description.count("Note on a: moved.") == (note in annotation_ids(frame))
        assert annotation_ids(frame.key) == annotation_ids(frame)
        for name in annotation_ids(frame):
            assert frame.scene.groups[name] == drawing.scene.groups[name]


def test_a_frame_of_a_build_up_can_be_annotated_and_moved():
    drawing, a, b, c, _, e = fan_out()
    frame = drawing.note(e, "last").note(a, "first").reveal([c, e])[0]
    changed = frame.note(b, "added").move(a, 0, -40)
    assert annotation_ids(changed) == {"note-2", "note-3"}
    with pytest.raises(ValueError, match="not in this picture"):
        changed.note(e, "too early")


@pytest.mark.thorough
@pytest.mark.parametrize("figure", FIGURES)
def test_in_every_view_a_note_comes_with_its_node_and_follows_it(figure):
    plain = drawn(figure, 0)
    first, *_, last = plain._ids
    drawing = plain.note(first, "here")
    assert annotation_ids(drawing.reveal([first, last])[0]) == {"note-1"}
    assert drawing.move(first, 0, -10).svg == plain.move(first, 0, -10).note(first, "here").svg


def test_a_hidden_node_takes_no_note_and_does_not_split_a_brace():
    x = Value(1.0)
    y = x.tanh()
    z = y.exp()
    drawing = cg.draw(z, view="flow", hide=[y])
    assert "brace-1/brace" in drawing.brace([x, z], "ends").scene.groups
    with pytest.raises(ValueError, match="not in this picture"):
        drawing.note(y, "gone")


def test_awkward_labels_stay_text():
    drawing, a, *_ = fan_out()
    for label in LABELS:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "no installed font")
            noted = drawing.note(a, label)
        description = ElementTree.fromstring(noted.svg).find("{*}desc").text
        assert " ".join(label.split()) in description


def test_a_full_slide_refuses_a_note():
    _, a, *_, e = fan_out()
    with pytest.raises(ValueError, match=r"no room .* shorten it"):
        cg.Stepper(e).draw(0).note(a, "line\n" * 60)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda d, x: d.note(Value(1.0), "a"), ValueError, "not in this picture"),
        (lambda d, x: d.note("x", "a"), TypeError, "expected a Value"),
        (lambda d, x: d.note([x], "a"), TypeError, "use .brace"),
        (lambda d, x: d.note(x, 3), TypeError, "is a string"),
        (lambda d, x: d.note(x, " "), ValueError, "needs some text"),
        (lambda d, x: d.note(x, "a " * 300), ValueError, "up to 400"),
        (lambda d, x: d.note(x, r"$\frac$"), ValueError, "can't typeset"),
        (lambda d, x: d.note(x, "a", side="top"), ValueError, "unknown side 'top'"),
        (lambda d, x: d.note(x, "a", color="blurple"), ValueError, "color must be"),
        (lambda d, x: d.brace([], "a"), ValueError, "at least one node"),
        (lambda d, x: d.brace(np.ones(2), "a"), TypeError, "brace takes Values"),
    ],
)
def test_bad_input_is_named(call, error, message):
    drawing, a, *_ = fan_out()
    with pytest.raises(error, match=message):
        call(drawing, a)
