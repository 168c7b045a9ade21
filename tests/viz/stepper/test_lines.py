"""by="named": a step for each line of the user's maths, and back to each name in it."""

import numpy as np
import pytest
from awkward_labels import LABELS
from overlaps import faults
from printed_steps import DIGITS, both_kinds, check, program, shown, sides
from random_graphs import random_graph

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.autograd.node import ancestors


def network(**options):
    x1, x2, t = map(Value, (0.05, 0.1, 0.01))
    w1, w2, w3, w4, w5, w6, b1, b2 = map(Value, (0.15, 0.2, 0.25, 0.3, 0.4, 0.45, 0.35, 0.6))
    h1 = cg.sigmoid(w1 * x1 + w2 * x2 + b1)
    h2 = cg.sigmoid(w3 * x1 + w4 * x2 + b1)
    y = cg.sigmoid(w5 * h1 + w6 * h2 + b2)
    L = 0.5 * (y - t) ** 2
    return cg.Stepper(L, [w1, w2, w3, w4, w5, w6], by="named", **options)


def equations(stepper, phase="forward"):
    return [" = ".join(sides(s.lines()[0])[:2]) for s in stepper if s.phase == phase]


def test_a_small_network_takes_a_step_for_each_line_and_each_name():
    stepper = network()
    assert len(stepper) == 4 + 9
    assert stepper[2].lines() == [
        "y = σ(w₅h₁ + w₆h₂ + b₂) = σ(0.4 · 0.593 + 0.45 · 0.597 + 0.6) = 0.751"
    ]
    assert stepper[4].lines()[0] == "∂L/∂y = y − t = 0.751 − 0.01 = 0.741"
    assert stepper[5].lines()[0] == "∂L/∂w₅ = ∂L/∂y · ∂y/∂w₅ = 0.741 · 0.111 = 0.0822"
    assert "∂y/∂w₅ = h₁y·(1 − y) = 0.593 · 0.751(1 − 0.751)" in stepper[5].lines()[1]
    assert stepper[5].local == pytest.approx(0.082167 / 0.741365, rel=1e-5)
    assert not any("v₁" in str(step) for step in stepper)


def test_a_name_used_twice_has_one_step_and_nothing_is_multiplied_by_one():
    x, b = Value(3.0), Value(1.0)
    y = x * x + b
    f = cg.sin(y)
    *_, to_x, to_b = stepper = cg.Stepper(f, by="named")
    assert len(stepper) == 5 and "∂y/∂x = 2x = 2 · 3 = 6" in str(to_x)
    assert to_b.lines()[0] == "∂f/∂b = ∂f/∂y = −0.839"


def test_numbers_stand_in_the_order_of_their_names():
    a, b, c = Value(9.0), Value(2.0), Value(5.0)
    assert "a·b = 9 · 2 = 18" in str(cg.Stepper(a * b * c, c, by="named")[-1])


def test_the_turns_of_a_loop_are_numbered():
    w, h = Value(0.5), Value(0.1)
    for x in (2.0, 3.0, 4.0):
        z = w * h + x
        h = cg.tanh(z)
    assert equations(cg.Stepper(h**2, by="named")) == [
        *("z₁ = wh₀ + 2", "h₁ = tanh(z₁)", "z₂ = wh₁ + 3", "h₂ = tanh(z₂)"),
        *("z = wh₂ + 4", "h = tanh(z)", "f = h²"),
    ]


def test_a_long_sum_and_a_function_stay_in_one_line():
    def neuron(v):
        z = 2 * v + 1
        return cg.tanh(z)

    a, b, c, d, e = map(Value, range(5))
    s = a + b - c + d - e
    y = neuron(s)
    assert equations(cg.Stepper(y, by="named")) == ["s = a + b − c + d − e", "y = tanh(2s + 1)"]


def test_a_sum_over_a_list_does_not_begin_with_zero():
    w = Value(0.5)
    ys = [w * x for x in (2, 3)]
    assert str(cg.Stepper(sum(y**2 for y in ys), by="named")[2]).endswith(
        "f = y₀² + y₁² = 1² + 1.5² = 3.25"
    )


def test_a_module_has_a_line_for_each_layer():
    model, X = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1)), cg.ones(5, 2)
    stepper = cg.Stepper(model(X).mean(), by="named")
    assert [line.split(" = ")[0] for line in equations(stepper)] == ["Z⁽¹⁾", "A⁽¹⁾", "Z⁽²⁾", "L"]


def test_a_very_long_line_is_broken():
    x = Value(0.5)
    stepper = cg.Stepper(sum(cg.sin(x * k) for k in range(2, 700)), by="named")
    assert max(len(line) for line in equations(stepper)) < 120
    stepper.goto(-1)
    assert stepper.gradient(x) == pytest.approx(sum(k * np.cos(k / 2) for k in range(2, 700)))


@pytest.mark.parametrize("tensors", [False, True])
@pytest.mark.parametrize("seed", range(30))
def test_gradients_end_as_those_of_backward(seed, tensors):
    root = random_graph(seed, 14, tensors)[-1].sum() if tensors else random_graph(seed, 14)[-1]
    leaves = [x for x in ancestors(root) if x.op is None and x.requires_grad]
    stepper = cg.Stepper(root, by="named")
    assert all(str(step) for step in stepper)
    stepper.goto(-1)
    for leaf, expected in zip(
        leaves, cg.autograd.grad(root, leaves) if leaves else (), strict=True
    ):
        np.testing.assert_allclose(stepper.gradient(leaf), expected.data, 1e-9, 1e-12)


def named_program(seed, matrices):
    root, first = program(seed, matrices)
    for i, node in enumerate([x for x in ancestors(root) if x.op][2:-1:3]):
        node.label = f"q{i}"
    return root, first


@both_kinds
@pytest.mark.parametrize("seed", range(20))
def test_each_side_of_a_step_comes_to_its_number(seed, matrices):
    stepper = cg.Stepper(named_program(seed, matrices)[0], by="named", digits=DIGITS)
    names = stepper._names
    known = {names[x].text: names.graph.value(x) for x in names.shown}
    for step in stepper:
        said = step.explanation
        if step.local is not None and said.slope:
            known[sides(said.slope.text)[0]] = step.local
            for side in sides(said.slope.text)[1:]:
                check(side, known, step.local)
        left, *rest = sides(said.equation.text)
        for side in rest:
            if step.via is None or f"∂{names[step.via]}/" not in side or said.slope:
                check(side, known, step.value if step.via is None else step.contribution)
        known |= {} if step.via is None else {left: step.total}


@both_kinds
@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_a_table_of_lines_has_the_numbers_of_the_full_table(mode, seed, matrices):
    root, first = named_program(seed, matrices)
    along = {"wrt": first, "direction": first.data * 0.5 + 1} if mode == "forward" else {}
    rows, full = (
        cg.trace_table(root, mode=mode, by=by, digits=DIGITS, **along).rows
        for by in ("named", "op")
    )
    assert len(rows) < len(full)
    for ours, theirs in ((rows[-1], full[-1]), (rows[0], full[0])):
        np.testing.assert_allclose(shown(ours[4]), shown(theirs[4]), 1e-9, 1e-12)
    known = {sides(row[0].term.text)[0]: shown(row[1]) for row in rows}
    known |= {row[2].term.text: shown(row[4]) for row in rows if row[2].term}
    for _, _, _, rule, result in rows:
        is_written_out = rule.term and all(x in known for x in derivatives_in(rule.term.text))
        if is_written_out:
            check(rule.term.text, known, shown(result))


def derivatives_in(text):
    return [word.strip("()ᵀ−,") for word in text.split() if "∂" in word]


@pytest.mark.parametrize("header", [True, False])
def test_the_picture_has_a_card_for_each_line(header):
    stepper = network(lr=0.5, header=header)
    drawings = [stepper.draw(i) for i in (0, 5, 12, -1)]
    for drawing in drawings:
        assert drawing.min_font_px >= 24 and not list(faults(drawing.scene))
    outlines = [
        [(s.id, s.x, s.y) for s in d.scene.shapes if s.id.endswith("/outline")] for d in drawings
    ]
    assert len(outlines[0]) == 11 + 4 and all(each == outlines[0] for each in outlines)


def test_a_long_equation_is_broken_into_legible_lines():
    xs = [Value(-0.123 * k) for k in range(1, 8)]
    y = sum(cg.tanh(x * 1.234) for x in xs)
    drawing = cg.Stepper(y, by="named", digits=5).draw(0)
    assert min(text.size for text in drawing.scene.texts if "equation" in text.id) >= 24


def test_a_small_scalar_module_keeps_a_card_for_each_line():
    cg.manual_seed(0)
    y = nn.MLP(2, [2, 1])([1.0, 2.0])
    drawing = cg.Stepper((y - 1) ** 2, by="named", lr=0.1).draw(-1)
    assert sum(s.id.endswith("/outline") for s in drawing.scene.shapes) == 9 + 6
    assert drawing.min_font_px >= 24 and not list(faults(drawing.scene))


@pytest.mark.parametrize("by", ["op", "named"])
def test_the_last_backward_frame_has_the_final_gradients(by):
    a, b = Value(2.0), Value(1.0)
    scene = cg.Stepper((a + b) * (b + 1), by=by).draw(-1).scene
    texts = [text.text for text in scene.texts if "finals" in text.id]
    assert [text.split("=")[-1].strip(" $") for text in texts[1:]] == ["2", "5"]


@pytest.mark.parametrize("label", LABELS[:6])
def test_labels_stay_text(label):
    y = cg.tanh(Value(0.5, label=label) * Value(2.0))
    y.label = label
    stepper = cg.Stepper(y**2, by="named", lr=0.1)
    assert all(frame.svg for frame in stepper.frames(slice(3, 5)))


@pytest.mark.parametrize("by", ["op", "named"])
def test_a_result_with_several_entries_steps_forward_only(by):
    W, x = cg.ones(2, 2, requires_grad=True), cg.ones(2)
    z = W @ x
    stepper = cg.Stepper(cg.tanh(z), by=by)
    assert [step.phase for step in stepper] == ["forward"] * 2
    assert "[0.964, 0.964]" in stepper.summary() and stepper.draw(-1).min_font_px >= 24


def test_a_circuit_is_refused():
    with pytest.raises(ValueError, match="gate for each op"):
        network(view="circuit")


def test_the_loss_of_one_example_is_written_without_its_reshapes():
    z = cg.tensor([1.0, 2.0], requires_grad=True)
    J = nn.functional.cross_entropy(z, 1)
    assert cg.Stepper(J, by="named")[0].lines() == ["J = ℓ(z, y) = 0.313"]
    row = z.reshape(1, 2)
    assert "row = reshape(z, 1×2)" in str(
        cg.Stepper(nn.functional.cross_entropy(row, [1]), by="named")[0]
    )
