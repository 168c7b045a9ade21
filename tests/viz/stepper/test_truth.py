"""Over random programs: what is printed comes to the number beside it, and has no unknown names."""

import re

import pytest
from overlaps import faults
from printed_steps import DIGITS, both_kinds, check, program, shown, sides

import chalkgrad as cg
from chalkgrad import Value, nn


@both_kinds
@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_each_row_of_a_table_comes_to_its_numbers(mode, seed, matrices):
    root, first = program(seed, matrices)
    along = {"wrt": first, "direction": first.data * 0.5 + 1} if mode == "forward" else {}
    rows = cg.trace_table(root, mode=mode, digits=DIGITS, **along).rows
    known = {sides(row[0].term.text)[0]: shown(row[1]) for row in rows}
    known |= {row[2].term.text: shown(row[4]) for row in rows if row[2].term}
    for node, value, _, rule, result in rows:
        check(sides(node.term.text)[-1], known, shown(value))
        if rule.term and "⋯" not in rule.term.text:
            check(rule.term.text, known, shown(result))


@both_kinds
@pytest.mark.parametrize("seed", range(25))
def test_each_side_of_a_step_comes_to_its_number(seed, matrices):
    root, _ = program(seed, matrices)
    stepper = cg.Stepper(root, digits=DIGITS)
    names = stepper._names
    known = {names[x].text: names.graph.value(x) for x in names.graph.nodes if x.op is None}
    for step in stepper:
        said, name = step.explanation, names[step.node].text
        left, *rest = sides(said.equation.text)
        if step.phase == "forward":
            for side in [left] if names.is_formula(step.node) else rest:
                check(side, known, step.value)
            known |= {} if names.is_formula(step.node) else {name: step.value}
            continue
        here = dict(known)
        if said.slope:
            local, *ways = sides(said.slope.text)
            for side in ways:
                check(side, known, step.local)
            here[local] = step.local
            if local == left:  # ∂L/∂x is then both the sum and, on the right, one edge's slope.
                rest = rest[1:]
        for side in rest:
            check(side, here, step.contribution)
        for side in sides(said.now.text) if said.now else []:
            check(side, {}, step.total)
        known[left] = step.total


@both_kinds
@pytest.mark.parametrize("seed", range(25))
def test_a_formula_comes_to_the_value_and_the_gradient(seed, matrices):
    root, first = program(seed, matrices, steps=4)
    rows = cg.trace_table(root, digits=DIGITS).rows
    known = {row[0].term.text: shown(row[1]) for row in rows if " = " not in row[0].term.text}
    root.backward()
    check(str(cg.formula(root)), known, root.data)
    check(str(cg.formula(root, first)), known, first.grad)


def layers():
    cg.manual_seed(0)
    model = nn.Sequential(*[each for _ in range(9) for each in (nn.Linear(8, 8), nn.ReLU())])
    return (model(cg.randn(10, 8)) ** 2).mean()


def neurons():
    cg.manual_seed(0)
    return (nn.MLP(2, [6, 3, 1])([Value(1.0), Value(-2.0)]) - 1) ** 2


MORE_CASES = [pytest.param(case, marks=pytest.mark.thorough) for case in (0, 1, 6, 7)]


@pytest.mark.parametrize("case", [*range(2, 6), layers, neurons, *MORE_CASES])
def test_each_name_in_a_step_is_in_its_picture_or_defined_in_its_caption(case):
    stepper = cg.Stepper(case() if callable(case) else program(case, case % 2, steps=14)[0])
    names = stepper._names
    terms = {names[x].text: names[x] for x in names.graph.nodes if not names.is_formula(x)}
    for step in stepper[:: len(stepper) // 6 + 1]:
        drawing = stepper.draw(step.index)
        texts = [text.text for text in drawing.scene.texts]
        for symbol in step.explanation.equation.symbols & terms.keys():
            name = re.escape(terms[symbol].latex)
            introduces = rf"^\${name}\$$|(^|as |with |, |and )\${name}( = |\\text\{{ of shape)"
            assert any(re.search(introduces, text) for text in texts), (symbol, step)
        assert not [fault for fault in faults(drawing.scene) if not fault.startswith("Box(")]


def test_a_step_inside_a_folded_card_has_a_close_up_of_its_nodes():
    x1, x2, w11, w21, b1, w12, w22, b2, v1, v2, c = (Value(i / 4) for i in range(1, 12))
    z1, z2 = w11 * x1 + w21 * x2 + b1, w12 * x1 + w22 * x2 + b2
    stepper = cg.Stepper(0.5 * (v1 * cg.sigmoid(z1) + v2 * cg.sigmoid(z2) + c - 1) ** 2)
    (step,) = (s for s in stepper if "∂u₂ += " in str(s))
    drawing = stepper.draw(step.index)
    texts = [text.text for text in drawing.scene.texts if text.id.startswith("close-up")]
    assert {"$u_{2} = w_{21}x_{2}$", "$u_{3} = w_{11}x_{1} + w_{21}x_{2}$"} <= {*texts}
    assert texts.count(f"∇ {step.total:.3g}") == 2 and drawing.min_font_px >= 24
