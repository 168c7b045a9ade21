"""Names and folds follow the module calls that made the nodes, and loops are unrolled."""

import random

import numpy as np
import pytest
from overlaps import faults

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.autograd.node import ancestors
from chalkgrad.nn import functional as F
from chalkgrad.viz.formula.markup import plain


class Norm(nn.Module):
    def __init__(self):
        self.g, self.b = nn.Parameter(cg.ones(4)), nn.Parameter(cg.zeros(4))

    def forward(self, x):
        return (x - x.mean(-1, keepdim=True)) / x.std(-1, keepdim=True) * self.g + self.b


class Attention(nn.Module):
    def __init__(self):
        self.q, self.k, self.v = (nn.Linear(4, 4, bias=False) for _ in range(3))

    def forward(self, x):
        scores = self.q(x) @ self.k(x).T / 2 + np.triu(np.full((len(x), len(x)), -1e9), 1)
        return scores.softmax(-1) @ self.v(x)


class Pool(nn.Module):
    def forward(self, x):
        return x.mean(0)


class Transformer(nn.Module):
    def __init__(self):
        self.tok, self.pos = nn.Embedding(9, 4), nn.Embedding(3, 4)
        self.ln1, self.attn, self.ln2 = Norm(), Attention(), Norm()
        self.pool, self.head = Pool(), nn.Linear(4, 2)

    def forward(self, tokens):
        x = self.tok(tokens) + self.pos(cg.arange(3))
        x = x + self.attn(self.ln1(x))
        return self.head(self.pool(self.ln2(x)))


class Random(nn.Module):
    """Some children, each perhaps with a skip connection, and the first perhaps used twice."""

    def __init__(self, rng, depth):
        kinds = [Norm, Attention, lambda: nn.Linear(4, 4), nn.Tanh]
        kinds += [lambda: Random(rng, depth - 1)] * 2 * bool(depth)
        self.steps = nn.ModuleList([rng.choice(kinds)() for _ in range(3)])
        self.skips = [rng.random() < 0.5 for _ in range(rng.choice([3, 4]))]

    def forward(self, x):
        for i, skips in enumerate(self.skips):
            x = self.steps[i % 3](x) + x if skips else self.steps[i % 3](x)
        return x


def folded(drawing):
    return [plain(card.title) for card in drawing.schematic.cards.values() if card.stacked]


def test_a_transformer_folds_to_a_card_for_each_module():
    drawing = cg.draw(Transformer()(cg.tensor([1, 5, 2])), fold="module")
    assert folded(drawing) == ["tok", "pos", "ln1", "attn", "ln2", "pool", "head"]
    assert len(drawing.schematic.cards) == 7 + 2 + 2  # and two inputs, and two sums
    assert faults(drawing.scene) == []


def test_parameters_with_one_attribute_name_are_told_apart():
    graph = cg.to_networkx(Transformer()(cg.tensor([1, 5, 2])))
    names = {node["path"]: node["latex"] for node in graph.nodes.values()}
    for path in ("tok.weight", "pos.weight", "ln1.g", "ln2.g"):
        assert path.split(".")[0] in names[path]


def test_a_module_with_no_parameters_folds():
    net = Transformer()
    assert "pool" in folded(cg.draw(net(cg.tensor([1, 5, 2])), fold=net.pool))
    with pytest.raises(ValueError, match="not computed from a call of it"):
        cg.draw(net(cg.tensor([1, 5, 2])), fold=Pool())


@pytest.mark.parametrize("seed", range(12))
def test_random_modules_have_distinct_names_and_a_card_for_each_call(seed):
    net = Random(random.Random(seed), depth=1)
    y = net(cg.randn(3, 4))
    labels = [label for _, label in cg.to_networkx(y).nodes(data="label")]
    assert len(set(labels)) == len(labels)

    schematic = cg.draw(y, fold="module").schematic
    results = [node for node in ancestors(y) if node.op]
    home = {n: key for key, card in schematic.cards.items() for n in card.nodes if n.op}
    cards = {}
    for node in results:
        call = node.module_call
        while call.parent and call.parent.parent:
            call = call.parent
        if call.parent:
            assert cards.setdefault(call, home[node]) == home[node]
    assert len(set(cards.values())) == len(cards) == len(net.skips)
    edges = {(home[x], home[n]) for n in results for x in n.inputs if getattr(x, "op", None)}
    wires = {(wire.source, wire.target) for wire in schematic.wires}
    assert {(a, b) for a, b in edges if a != b} <= wires


def on_vectors():
    W, U = cg.randn(3, 3, requires_grad=True), cg.randn(3, 2, requires_grad=True)
    V = cg.randn(3, requires_grad=True)
    x, h = [cg.randn(2) for _ in range(4)], [cg.zeros(3)]
    for t in range(4):
        h.append(cg.tanh(W @ h[t] + U @ x[t]))
    return cg.draw(cg.sum([(V @ state - 1) ** 2 for state in h[1:]]))


def on_batches():
    Wxh, Whh, Why = (cg.randn(*shape, requires_grad=True) for shape in [(2, 3), (3, 3), (3, 2)])
    b, h, loss = cg.randn(3, requires_grad=True), cg.zeros(5, 3), 0
    xs, ys = [cg.randn(5, 2) for _ in range(4)], [cg.randint(0, 2, (5,)) for _ in range(4)]
    for t in range(4):
        h = cg.tanh(xs[t] @ Wxh + h @ Whh + b)
        loss = loss + F.cross_entropy(h @ Why, ys[t])
    return cg.draw(loss)


def on_values():
    w, u, v, h, loss = Value(0.5), Value(0.3), Value(2.0), Value(0.0), 0
    for x, y in [(1, 0), (2, 1), (3, 0), (4, 1)]:
        h = cg.tanh(w * h + u * x)
        loss = loss + (v * h - y) ** 2
    return cg.draw(loss)


def on_joined_inputs(backward=False):
    cell, out, h, loss = nn.Linear(7, 4), nn.Linear(4, 3), cg.zeros(2, 4), 0
    xs, ys = [cg.randn(2, 3) for _ in range(4)], [cg.randint(0, 3, (2,)) for _ in range(4)]
    for t in range(4):
        h = cg.tanh(cell(cg.cat([xs[t], h], 1)))
        loss = loss + F.cross_entropy(out(h), ys[t])
    if backward:
        loss.backward()
    return cg.draw(loss)


def after_backward():
    return on_joined_inputs(backward=True)


def on_slices():
    i2h, h2o, h, loss = nn.Linear(7, 4), nn.Linear(4, 3), cg.zeros(2, 4), 0
    X, Y = cg.randn(4, 2, 3), np.arange(8).reshape(4, 2) % 3
    for t in range(4):
        h = cg.tanh(i2h(cg.cat([X[t], h], 1)))
        loss = loss + F.cross_entropy(h2o(h), Y[t])
    return cg.draw(loss / 4)


@pytest.mark.parametrize("recurrent_net", [on_joined_inputs, after_backward, on_slices])
def test_four_steps_of_a_linear_cell_keep_their_middle(recurrent_net):
    drawing = recurrent_net()
    steps = [card for card in drawing.schematic.cards.values() if "tanh" in card.formula.text]
    assert len(steps) == 4
    assert np.ptp([drawing.bounds_of(card.nodes[-1]).top for card in steps]) < 1
    assert (folded(drawing), faults(drawing.scene)) == ([], [])
    assert drawing.min_font_px >= 24


@pytest.mark.parametrize("recurrent_net", [on_vectors, on_batches, on_values])
def test_four_steps_of_a_recurrent_net_stand_in_a_row(recurrent_net):
    drawing = recurrent_net()
    steps = [text for text in drawing.scene.texts if "tanh" in text.text]
    assert len(steps) == 4
    assert np.ptp([text.y for text in steps]) < 5
    assert (folded(drawing), faults(drawing.scene)) == ([], [])
    assert drawing.min_font_px >= 24


def test_weights_are_listed_below_if_room_is_short():
    assert "(3 × 3)" in plain(on_batches().schematic.caption[-1].text)


def test_a_state_may_pass_through_several_cards_in_each_step():
    W, V = cg.randn(3, 3, requires_grad=True), cg.randn(3, requires_grad=True)
    x, z, h = [cg.randn(3) for _ in range(4)], [], [cg.zeros(3)]
    for t in range(4):
        z.append(W @ h[t] + x[t])
        h.append(cg.tanh(z[t]))
    drawing = cg.draw(cg.sum([(V @ state - 1) ** 2 for state in h[1:]]))
    steps = [text for text in drawing.scene.texts if "tanh" in text.text]
    assert len(steps) == 4
    assert np.ptp([text.y for text in steps]) < 5
    assert faults(drawing.scene) == []
