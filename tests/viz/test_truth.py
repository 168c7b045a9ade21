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
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.views.fitting import foldings
from chalkgrad.viz.views.flow_and_circuit import schematic_of
from chalkgrad.viz.views.options import Options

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


def unplaced(_root, view, fold):
    """What `draw` lays out. Typesetting numbers of 12 digits would take most of a test's time."""
    names = Names([_root], digits=12)
    options = Options(view, products=True, digits=12, leaves="repeated")
    return schematic_of([_root], names, options, next(foldings(names, fold)))


@pytest.mark.parametrize(
    ("view", "fold"), [("circuit", False), ("flow", False), ("flow", "formula")]
)
def test_these_schematics_are_those_that_are_drawn(view, fold):
    def look(_y):
        _y.backward()
        return unplaced(_y, view, fold), cg.draw(_y, view, fold=fold, digits=12).schematic

    ours, drawn = program(0, look, updates=True)
    assert list(ours.cards.values()) == list(drawn.cards.values())
    assert ours.wire_ids() == drawn.wire_ids()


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
        return unplaced(_y, "circuit", fold=False)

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
        return unplaced(_y, "flow", fold="formula")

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
        return unplaced(_y, "flow", fold=False).cards.values()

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


def card_texts(drawing):
    cards = drawing.schematic.cards.values()
    return [plain(f"{card.title} {card.formula.text}").strip() for card in cards]


def lit_titles(drawing):
    return {plain(card.title) for card in drawing.schematic.cards.values() if card.lit}


def test_highlights_and_paths_take_in_the_later_numbers_of_a_leaf():
    w = Value(2.0)
    a = w * 3
    w.data = 5.0
    b = w * w
    L = a + b
    assert lit_titles(cg.draw(L, highlight=w)) == {"w", "w′"}
    assert lit_titles(cg.draw(L, path=w)) == {"w", "w′", "a", "b", "L"}
    assert lit_titles(cg.draw(L, path=(w, b))) == {"w′", "b"}


def test_there_is_no_path_between_two_branches():
    w = Value(2.0)
    a, b = w * 3, w * w
    with pytest.raises(ValueError, match="no path from a to b"):
        cg.draw(a + b, path=(a, b))


def test_an_update_adds_no_neurons_to_a_network():
    model, x = nn.MLP(2, [3, 1]), [Value(1.0), Value(2.0)]
    before = model(x)
    for parameter in model.parameters():
        parameter.data -= 0.1
    both = before + model(x)
    details = [card.detail.text for card in cg.draw(both, fold="layer").schematic.cards.values()]
    assert [text.split("\n")[0] for text in details if "ReLU" in text] == ["3 ReLU neurons"]
    with pytest.raises(ValueError, match="updated between two uses"):
        cg.draw(both, view="network")


def test_an_entry_of_a_tensor_is_not_written_as_another_variable():
    w, w1 = cg.randn(3, requires_grad=True), Value(2.0)
    L = w[1] * w1 + w[2]
    assert str(cg.formula(L)) == "w[1]w₁ + w₂"
    assert labels(L)[:3] == ["w", "w₁", "w[1]"]


def test_a_name_in_symbols_beats_a_variable_of_that_name():
    a, b = Value(1.0), Value(2.0)
    graph = cg.to_networkx(a * b, symbols={"a": "b"})
    assert [label for _, label in graph.nodes(data="label")][:2] == ["b", "b′"]


def test_one_index_means_one_place_in_every_list():
    w, x, y = Value(1.0), [Value(1.0) for _ in range(30)], [Value(2.0) for _ in range(30)]
    level = sum((w * x[k] - y[k]) ** 2 for k in range(30))
    shifted = sum((w * x[k] - y[k + 1]) ** 2 for k in range(29))
    assert any("wxᵢ − yᵢ" in text for text in card_texts(cg.draw(level)))
    assert not any("wxᵢ − yᵢ" in text for text in card_texts(cg.draw(shifted)))


def test_two_parts_of_a_list_do_not_share_a_symbol():
    x = [Value(1.0) for _ in range(40)]
    L = sum(x[k] ** 2 for k in range(20)) * sum(cg.tanh(x[k]) for k in range(20, 40))
    assert card_texts(cg.draw(L)).count("xᵢ") == 1


def test_a_sum_runs_over_each_index_of_its_terms():
    w, A = Value(1.0), [[Value(1.0) for _ in range(6)] for _ in range(6)]
    every = sum((w * entry) ** 2 for row in A for entry in row)
    diagonal = sum((w * A[k][k]) ** 2 for k in range(6))
    assert card_texts(cg.draw(every))[-1].endswith("Σᵢⱼ (wAᵢⱼ)²")
    assert card_texts(cg.draw(diagonal, fold=7))[-1].endswith("Σᵢ (wAᵢᵢ)²")


def layer_used_twice():
    layer = nn.Linear(3, 3)
    return nn.Sequential(layer, nn.ReLU(), layer, nn.Tanh(), nn.Linear(3, 1))


def test_two_activations_of_one_layer_have_two_signs():
    assert {"f¹", "f²"} <= set(card_texts(cg.draw(layer_used_twice())))
    texts = card_texts(cg.draw(layer_used_twice(), notation="matrix"))
    assert any("tanh(α(XU + b)U + b)" in text for text in texts)


def test_a_tied_weight_is_transposed_outside_its_layer_in_matrix_notation():
    encoder, X = nn.Linear(3, 2, bias=False), cg.randn(5, 3)
    drawing = cg.draw(encoder(X) @ encoder.weight, notation="matrix")
    assert card_texts(drawing)[-1] == "XWWᵀ"


def test_the_chain_keeps_its_letters_apart_from_the_users():
    model = nn.Sequential(nn.Linear(3, 3), nn.ReLU(), nn.Linear(3, 3))
    X, x = cg.randn(5, 3), cg.randn(5, 3)
    g = ((x - model(X)) ** 2).mean()
    texts = card_texts(cg.draw(g, notation="chain"))
    assert texts == ["x", "W¹", "f¹", "W²", "g", "x′", "x′ − (·)", "(·)²", "g′"]


def test_the_chain_shows_a_plain_number_in_its_last_op():
    drawing = cg.draw(nn.Linear(3, 1)(cg.randn(5, 3)).sum() * 7, notation="chain")
    assert plain(drawing.schematic.wires[-1].label.text) == "×7"


def test_a_weight_in_the_chain_has_a_row_for_each_input():
    W, V = cg.randn(4, 3, requires_grad=True), cg.randn(4, 2, requires_grad=True)
    cards = cg.draw(cg.relu(W @ cg.randn(3)) @ V, notation="chain").schematic.cards.values()
    assert [card.detail.text for card in cards if card.role == "parameter"] == ["3 × 4", "4 × 2"]


def test_a_named_result_keeps_the_axes_of_its_permutation():
    A = cg.randn(2, 2, 2)
    B = A.permute(2, 0, 1)
    assert card_texts(cg.draw(B))[-1] == "B = permute(A, 2, 0, 1)"
