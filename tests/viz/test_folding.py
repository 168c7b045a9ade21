"""Large graphs fold until they can be read, and say what they hide."""

import random
import re

import pytest
from overlaps import faults
from random_graphs import random_graph

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.autograd.node import ancestors
from chalkgrad.nn import functional as F
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.graph.folding import parts as folding
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.views import fitting


def said(drawing):
    return "\n".join(plain(text.text) for text in drawing.scene.texts)


def nodes_accounted_for(drawing):
    cards = drawing.schematic.cards.values()
    counts = (re.search(r"([\d,]+) nodes$", str(card.detail.text)) for card in cards)
    return sum(int(count[1].replace(",", "")) if count else 1 for count in counts)


def chain(length):
    y = Value(0.5)
    for _ in range(length):
        y = cg.sin(y)
    return y


def test_a_scalar_network_loss_folds_into_layers():
    model, rng = nn.MLP(2, [16, 16, 1]), random.Random(0)
    scores = [model([Value(rng.random()), Value(rng.random())]) for _ in range(100)]
    losses = [(1 - rng.choice([-1, 1]) * score).relu() for score in scores]
    loss = sum(losses) / 100
    drawing = cg.draw(loss)
    assert drawing.min_font_px >= 24
    assert faults(drawing.scene) == []
    assert nodes_accounted_for(drawing) == len(ancestors(loss))
    for words in ("layer 1", "layer 2", "layer 3", "16 ReLU neurons", "folded"):
        assert words in said(drawing)


def test_a_penalty_takes_the_weights_of_every_layer():
    model = nn.MLP(2, [16, 16, 1])
    fit = F.mse_loss(model([[i, 1.0] for i in range(20)]), [0.0] * 20)
    drawing = cg.draw(fit + 1e-4 * sum(p * p for p in model.parameters()))
    assert drawing.min_font_px >= 24
    assert faults(drawing.scene) == []
    shared = {plain(card.title) for card in drawing.schematic.cards.values() if card.shared}
    assert shared == {"W⁽¹⁾, b⁽¹⁾", "W⁽²⁾, b⁽²⁾", "W⁽³⁾, b⁽³⁾", "W⁽¹⁾, b⁽¹⁾, …, W⁽³⁾, b⁽³⁾"}


def test_a_network_that_was_fed_plain_numbers_shows_its_input():
    model = nn.MLP(2, [2, 1])
    xs, ys = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    loss = sum((model(x) - y) ** 2 for x, y in zip(xs, ys, strict=True))
    for words in ("X\n4 × 2", "gᵢ − cᵢ\ncᵢ = 0, 1, 1, 0", "(gᵢ − cᵢ)²"):
        assert words in said(cg.draw(loss))


def test_a_stack_has_no_formula_that_would_be_wrong_for_some():
    x, w = ([Value(float(i)) for i in range(30)] for _ in "xw")
    assert "wᵢxᵢ" in said(cg.draw(sum(w[i] * x[i] for i in range(30))))
    assert "wᵢxᵢ" not in said(cg.draw(sum(w[i] * x[29 - i] for i in range(30))))
    v = cg.arange(30.0).detach()
    assert "v₀" not in said(cg.draw(sum(v[i] ** 2 for i in range(30))))


def test_a_long_chain_keeps_its_ends_and_counts_its_middle():
    drawing = cg.draw(chain(5000), "circuit")
    assert drawing.min_font_px >= 24
    assert sum(card.stacked for card in drawing.schematic.cards.values()) == 1
    assert nodes_accounted_for(drawing) == 5001


def test_a_stack_has_one_formula_for_all_its_examples():
    w, b = Value(1.0), Value(0.0)
    loss = sum((w * x + b - (2 * x + 1)) ** 2 for x in range(50))
    assert "(wcᵢ + b − dᵢ)²\n50 nodes" in said(cg.draw(loss))


def test_a_loop_over_examples_is_drawn_once():
    model = nn.Sequential(nn.Linear(5, 8), nn.ReLU(), nn.Linear(8, 1))
    drawing = cg.draw(sum((model(cg.randn(5)) - 1).sum() ** 2 for _ in range(10)))
    assert "ReLU(W⁽¹⁾xᵢ + b⁽¹⁾)" in said(drawing)
    assert [w.label.text for w in drawing.schematic.wires if w.source == id(model[0].bias)] == [
        "add"
    ]


def test_a_small_graph_is_not_folded():
    assert len(cg.draw(chain(10)).schematic.cards) == 11


@pytest.mark.parametrize(("fold", "cards"), [(False, 31), ("neuron", 6), ("layer", 4)])
def test_folding_by_neuron_and_by_layer(fold, cards):
    model = nn.MLP(2, [3, 1])
    x1, x2 = Value(1.0), Value(2.0)
    assert len(cg.draw(model([x1, x2]), fold=fold).schematic.cards) == cards


class Autoencoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(9, 6), nn.ReLU(), nn.Linear(6, 2))
        self.decoder = nn.Sequential(nn.Linear(2, 6), nn.ReLU(), nn.Linear(6, 9))

    def forward(self, x):
        return self.decoder(self.encoder(x))


def test_folding_by_module():
    model = Autoencoder()
    both = cg.draw(model(cg.ones(5, 9)), fold="module")
    assert [card.title for card in both.schematic.cards.values()][1:] == ["encoder", "decoder"]
    one = cg.draw(model(cg.ones(5, 9)), fold=model.encoder)
    assert [card.title for card in one.schematic.cards.values() if card.stacked] == ["encoder"]


def test_folding_a_chosen_node():
    x = Value(1.0)
    h = cg.tanh(cg.sin(x) * 2 + 1)
    drawing = cg.draw(h * x, fold=h)
    assert [plain(card.title) for card in drawing.schematic.cards.values()] == ["x", "h", ""]
    assert "4 nodes" in said(drawing)


@pytest.mark.parametrize("most", [2, 4, 8, 100])
def test_folding_to_a_number_of_nodes(most):
    drawing = cg.draw(chain(200), "circuit", fold=most)
    assert len(drawing.schematic.cards) == most
    assert nodes_accounted_for(drawing) == 201


def test_too_many_unfolded_nodes_are_refused():
    with pytest.raises(ValueError, match=r"1,001 nodes, and the limit is 1,000\. Leave out fold="):
        cg.draw(chain(1000), fold=False)


@pytest.mark.parametrize("seed", range(12))
def test_every_folding_keeps_every_node_and_every_dependency(seed):
    names = Names(random_graph(seed, steps=80, tensors=seed % 2))
    for parts in fitting.ever_smaller(folding.unfolded(names), names):
        place = {node: i for i, part in enumerate(parts) for node in part.nodes}
        assert sum(len(part.nodes) for part in parts) == len(place) == len(names.graph.nodes)
        edges = {(place[x], place[n]) for n in place for x in names.graph.inputs(n)}
        wires = {(parts.index(x), i) for i, part in enumerate(parts) for x in part.inputs}
        assert wires == {(a, b) for a, b in edges if a != b}
        assert all(a < b for a, b in wires)
