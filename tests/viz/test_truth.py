"""What a figure says is true: its symbols are distinct, and its numbers are those of one pass."""

import math
import re
import unicodedata

import numpy as np
import pytest
from named_programs import program
from printed_maths import evaluate

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.viz.formula.markup import plain

SEEDS = pytest.mark.parametrize("seed", range(25))
GATES = {
    "+": sum,
    "Σ": sum,
    "×": math.prod,
    "−": lambda xs: xs[0] - xs[1],
    "÷": lambda xs: xs[0] / xs[1],
}


def labels(*roots):
    return [label for _, label in cg.to_networkx(*roots).nodes(data="label")]


def read(text):
    return float(evaluate(plain(text).removeprefix("∇ ")))


def numbers(root, key):
    return [x for _, x in cg.to_networkx(root).nodes(data=key)]


def through_gate(sign, inputs):
    if sign in GATES:
        return GATES[sign](inputs)
    if "·" in sign:
        return evaluate(sign.replace("·", "x"), x=inputs[0])
    if sign[0] in GATES:  # as +1 or ×2
        return GATES[sign[0]]([*inputs, evaluate(sign[1:])])
    return evaluate(f"{sign}(x)", x=inputs[0])


@SEEDS
def test_no_two_nodes_share_a_symbol(seed):
    found = program(seed, labels, updates=True)
    assert len(set(found)) == len(found)


@SEEDS
def test_each_gate_gives_the_number_on_its_wire(seed):
    def look(_y):
        return cg.draw(_y, "circuit", fold=False, digits=12).schematic

    schematic = program(seed, look, updates=True)
    gates = {key: card for key, card in schematic.cards.items() if card.gate}
    assert gates
    for key, card in gates.items():
        wires = sorted((w for w in schematic.wires if w.target == key), key=lambda w: w.position)
        inputs = [read(schematic.cards[wire.source].value.text) for wire in wires]
        sign = plain(card.gate).replace(" ", "").replace("-", "−")
        assert through_gate(sign, inputs) == pytest.approx(read(card.value.text), 1e-7, 1e-9), sign


@SEEDS
def test_each_formula_on_a_card_gives_the_number_on_it(seed):
    def look(_y):
        return cg.draw(_y, "flow", fold="formula", digits=12).schematic

    values, checked = {}, 0
    letters = iter("ABCDEFGHIJKLMNOPQRSTUVWXYZabdefghjk")
    for card in program(seed, look, clashing=False, updates=True).cards.values():
        name, _, formula = (plain(card.title) + plain(card.formula.text)).partition("=")
        if card.role in ("result", "output") and formula:
            # Each symbol becomes a single letter, which is what `evaluate` reads.
            symbols = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
            pattern = rf"(tanh|sin|cos)|({symbols})"
            text = re.sub(pattern, lambda m: m[1] or f" {values[m[2]][0]} ", formula)
            found = evaluate(unicodedata.normalize("NFC", text), **dict(values.values()))
            assert found == pytest.approx(read(card.value.text), 1e-7, 1e-9), (name, formula)
            checked += 1
        if name.strip() not in values:
            values[name.strip()] = next(letters), read(card.value.text)
    assert checked


@SEEDS
def test_gradients_are_those_of_the_result_that_is_drawn(seed):
    def look(_y):
        assert set(numbers(_y, "grad")) == {None}
        _y.backward()
        own = numbers(_y, "grad"), numbers(_y, "value")
        (_y * 3).backward()
        _y.backward()
        return own, (numbers(_y, "grad"), numbers(_y, "value"))

    own, later = program(seed, look, updates=True)
    assert own == later
    assert own[0][-1] == 1


@SEEDS
def test_drawn_gradients_equal_those_of_a_first_backward_pass(seed):
    def look(_y):
        _y.backward()
        return cg.draw(_y, "flow", fold=False, digits=12).schematic.cards.values()

    for card in program(seed, look):
        assert read(card.gradient.text) == pytest.approx(card.nodes[-1].grad, 1e-9, 1e-12)


def test_another_results_pass_does_not_show():
    a, b = Value(2.0), Value(3.0)
    c = a * b
    e, f = c * c, c + 1
    e.backward()
    f.backward()
    assert numbers(e, "grad") == [36, 24, 12, 1]
    assert numbers(f, "grad") == [3, 2, 1, 1]
    assert numbers(c, "grad") == [None] * 3
    assert (a.grad, c.grad) == (39, 1)
    caption = cg.draw([c, f, e]).schematic.caption
    assert [plain(line.text) for line in caption] == ["The gradients are those of f."]


def test_a_seed_of_ones_own_shows():
    w = cg.tensor([1.0, 2.0], requires_grad=True)
    y = w * w
    y.backward([1.0, 10.0])
    assert numbers(y, "grad")[0].tolist() == [2, 40]


def test_a_leaf_that_was_updated_between_two_uses_is_two_nodes():
    w = Value(3.0)
    y = w * 2
    w.data = 5.0
    z = y * w
    z.backward()
    assert labels(z) == ["w", "y", "w′", "z"]
    assert (numbers(z, "value"), numbers(z, "grad")) == ([3, 6, 5, 30], [10, 5, 6, 1])


@pytest.mark.parametrize("size", [2, 1000])
def test_an_indexed_tensor_shows_the_entries_that_were_picked(size):
    w = cg.ones(size, requires_grad=True)
    w.data *= 2
    L = w[0] * w[1]
    L.backward()
    w.data -= w.grad
    assert (numbers(L, "value")[0] == 2).all()


def test_a_result_that_was_overwritten_and_then_used_is_refused():
    h = Value(3.0) * 2
    h.data = 1.0
    with pytest.raises(ValueError, match="result of mul was overwritten"):
        cg.draw(h + 1)


def test_arrays_with_equal_entries_keep_out_of_each_others_names():
    x, y, w = np.array([1, 2, 3]), np.array([1, 2, 3]), Value(0.5)
    assert {"x", "y"}.isdisjoint(labels(w * y - x))
    y += 1
    assert labels(w * x - x * y).count("x") == 1


@pytest.mark.parametrize("inputs", [[4, 5], [Value(4.0), Value(5.0)]])
def test_a_neurons_inputs_and_products_can_be_seen(inputs):
    drawing = cg.draw(nn.Neuron(2, weights=[2, -3], bias=1)(inputs))
    said = {plain(text.text).removeprefix("×") for text in drawing.scene.texts}
    assert {"2", "−3", "4", "5", "8", "−15", "1", "−6"} <= said


def test_a_gate_with_many_operands_shows_its_plain_numbers():
    logits = [Value(1.0), Value(2.0), Value(3.0)]
    cards = cg.draw(nn.functional.cross_entropy(logits, 2)).schematic.cards.values()
    assert "2" in plain(list(cards)[-1].gate)
