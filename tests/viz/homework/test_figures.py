"""Figures with blanks, and their keys."""

import re

import numpy as np
import pytest
from awkward_labels import LABELS
from overlaps import faults
from students import Exercise

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F
from chalkgrad.viz.scene.shapes import Box, Text


def scalars(target=1.0):
    w, x = Value(0.5), Value(2.0)
    a = cg.sigmoid(w * x)
    L = (a - Value(target, label="y")) ** 2
    return L


def layers(target=0.3, sizes=(2, 2, 2)):
    cg.manual_seed(0)
    model = nn.Sequential(nn.Linear(*sizes[:2]), nn.Tanh(), nn.Linear(*sizes[1:]))
    return F.mse_loss(model(cg.tensor([0.5, -1.0])), cg.full((sizes[2],), target))


def neurons(target=0.3):
    cg.manual_seed(1)
    return (nn.MLP(2, [2, 1])([1.0, -2.0]) - target) ** 2


def by_hand(target=0.3):
    U = cg.tensor([[0.1, 0.2], [0.3, -0.4]], requires_grad=True)
    v = cg.tensor([0.7, -0.6], requires_grad=True)
    return ((cg.tanh(cg.tensor([[0.5, -1.5]]) @ U) @ v - target) ** 2).sum()


CASES = [
    (scalars, "circuit"),
    (scalars, "flow"),
    (layers, "flow"),
    (layers, "network"),
    (neurons, "network"),
    (neurons, "neuron"),
    (by_hand, "network"),
]


def in_boxes(scene):
    """The overlaps, apart from those of an answer's box with the card or circle that holds it."""
    boxes = [x for x in scene.shapes if isinstance(x, Box)]
    holders = [x for x in boxes if x.id.endswith("outline")]
    inner = [x for x in boxes if re.search("(value|gradient)$", x.id)]
    held = [(a, b) for a in holders for b in inner if a.bounds.overlaps(b.bounds)]
    for a, b in held:
        assert a.bounds == type(a.bounds).around([a.bounds, b.bounds])
    allowed = {f"{a} overlaps {b}" for a, b in held}
    return [fault for fault in faults(scene) if fault not in allowed]


@pytest.mark.parametrize(("make", "view"), CASES)
def test_the_key_has_the_same_layout_and_the_true_numbers(make, view):
    L = make()
    sheet = cg.draw(L, view, blanks=True)
    assert not any(node.has_grad for node in cg.autograd.node.ancestors(L))
    assert min(sheet.min_font_px, sheet.key.min_font_px) >= 24
    assert not in_boxes(sheet.key.scene)
    places = {(x.id, x.bounds) for x in sheet.scene.shapes}
    answers = [x for x in sheet.key.scene.shapes if (x.id, x.bounds) not in places]
    assert len(sheet.key.scene.shapes) == len(sheet.scene.shapes) + len(answers)
    assert (
        all(isinstance(x, Text) for x in answers) and sheet.scene.bounds == sheet.key.scene.bounds
    )

    expected = [mark.expected for mark in sheet.grade([]).marks]
    written = sorted(float(x.text.replace("−", "-")) for x in answers)
    np.testing.assert_allclose(written, np.sort(np.hstack(list(map(np.ravel, expected)))), 5e-3)
    assert sheet.grade(expected) and sheet.grade(dict(zip(sheet.blanks, expected, strict=True)))
    L.backward()
    assert cg.draw(L, view, blanks=True).key.svg == sheet.key.svg


@pytest.mark.parametrize("make", [layers, neurons, by_hand])
def test_each_box_of_a_network_holds_what_the_plain_diagram_says_there(make):
    L = make()
    key = cg.draw(L, "network", blanks=True).key
    L.backward()
    plain = cg.draw(L, "network", values=True, grads=True)

    def numbers(drawing):
        texts = (x for x in drawing.scene.texts if re.search("/(value|gradient)$", x.id))
        return {
            x.id: float(x.text.replace("−", "-").strip("∇ ")) for x in texts if "legend" not in x.id
        }

    assert numbers(key) == numbers(plain)


@pytest.mark.parametrize("make", [layers, neurons, by_hand])
def test_other_answers_give_the_same_worksheet(make):
    a, b = (cg.draw(make(target), "network", blanks=True) for target in (0.3, -12345.678))
    assert a.key.svg != b.key.svg
    assert (a.svg, a.to_mermaid()) == (b.svg, b.to_mermaid())


@pytest.mark.parametrize("view", ["circuit", "flow"])
def test_no_answer_is_in_any_export(view):
    def drawn(slope):
        op = cg.elementwise("f", lambda x: slope * x, lambda x, out: slope)
        x = Value(2.0)
        y = op(op(x))
        return cg.draw(y, view, blanks=True)

    a, b = drawn(3.0), drawn(-1.2345e-7)
    assert a.key.svg != b.key.svg and not in_boxes(b.key.scene)
    for export in (lambda x: x.svg, lambda x: x.to_mermaid(), lambda x: x.to_graphviz().source):
        assert export(a) == export(b)


def test_only_the_chosen_nodes_are_blank():
    a, b = Value(2.0), Value(1.0)
    c = a + b
    e = c * (b + 1)
    sheet = cg.draw(e, blanks=[b, c], theme="print")
    assert sheet.blanks == ["∂e/∂b", "c", "∂e/∂c"] and sheet.grade({b: 5, c: (3, 2)})
    assert "through c" in sheet.grade({b: 3, c: (3, 2)}).first_mistake.comment
    assert cg.draw(e, blanks=c, grads=False).blanks == ["c"]


def test_a_slip_on_a_network_is_followed_entry_by_entry():
    sheet = cg.draw(layers(), "network", blanks=True)
    key = {mark.name: mark.expected for mark in sheet.grade({}).marks}
    flipped = {name: -key[name] for name in ("∂L/∂a¹₁", "∂L/∂w¹₁₁")}
    grade = sheet.grade(key | flipped)
    assert grade.first_mistake.name == "∂L/∂a¹₁" and grade.first_mistake.slips[0] == "sign"
    assert grade["∂L/∂w¹₁₁"].comment == "It follows correctly from your ∂L/∂a¹₁."
    assert sheet.grade({"dL/dw1_11": key["∂L/∂w¹₁₁"]})["∂L/∂w¹₁₁"]


@pytest.mark.parametrize("seed", range(4))
def test_random_graphs_folded_or_not(seed):
    exercise = Exercise(seed, 5 + 5 * seed, named=0.4)
    sheet = cg.draw(exercise.root, blanks=True, theme=["light", "dark", "print"][seed % 3])
    assert sheet.min_font_px >= 24 and not in_boxes(sheet.key.scene)
    grade = sheet.grade(exercise.worked(lambda x: x))
    assert grade.score > 0 and grade.first_mistake is None


@pytest.mark.filterwarnings("ignore:no installed font")
def test_labels_stay_text():
    for label in LABELS:
        y = Value(3.0, label=label) ** 2
        assert cg.draw(y, blanks=True).grade({"y": 9, f"dy/d{label}": 6})


def test_what_cannot_be_left_blank_is_refused():
    x = cg.randn(9, 9, requires_grad=True)
    for root, options, words in [
        (x.sum(), {"blanks": True}, "up to 4 × 4"),
        (scalars(), {"blanks": [x]}, "not computed from"),
        (scalars(), {"blanks": "w"}, "nodes themselves"),
        (scalars(), {"blanks": True, "values": False, "grads": False}, "no value or gradient"),
        (x[0, :2] * 2, {"blanks": True, "grads": True}, "one number"),
        (L := layers(), {"blanks": [L], "view": "network"}, "no value or gradient"),
        (L, {"blanks": True, "view": "blocks"}, "can't obey this blanks="),
        (L, {"blanks": True, "notation": "chain"}, "has no blanks"),
        (layers(sizes=(2, 6, 6)), {"blanks": True, "view": "network", "max_neurons": 6}, "no room"),
        (nn.MLP(2, [2, 1]), {"blanks": True}, "no value or gradient"),
    ]:
        with pytest.raises((TypeError, ValueError), match=words):
            cg.draw(root, **options)
    with pytest.raises(ValueError, match="no blanks"):
        cg.draw(scalars()).grade({})


def test_a_network_written_by_hand_also_takes_the_lecturers_names():
    x1, x2, w1, w2, v, b = map(Value, (0.5, -1.0, 0.1, 0.2, 0.5, 0.1))
    h = cg.tanh(w1 * x1 + w2 * x2)
    J = (cg.sigmoid(v * h + b) - 1) ** 2
    sheet = cg.draw(J, "network", blanks=True)
    J.backward()
    grade = sheet.grade({"h": h.data, "dJ/dw2": w2.grad, v: v.grad})
    assert sum(map(bool, grade.marks)) == 3 and not grade.notes
