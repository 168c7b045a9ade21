"""A graph that is too large for a card a node reads as the lines that a lecturer would write."""

import re

import pytest
from overlaps import faults
from random_graphs import random_graph

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F
from chalkgrad.viz.formula.markup import plain


def weights(*shape):
    return cg.randn(*shape, requires_grad=True)


def lines(drawing):
    """What the cards of results say, once the picture has proved clean and legible."""
    assert drawing.min_font_px >= 24
    assert faults(drawing.scene) == []
    cards = (c for c in drawing.schematic.cards.values() if c.role not in ("input", "parameter"))
    return [f"{plain(card.title)} {plain(card.formula.text)}".strip() for card in cards]


def recurrent(steps, **options):
    W, U, x, h = weights(3, 3), weights(3, 2), [cg.randn(2) for _ in range(steps)], [cg.zeros(3)]
    for t in range(steps):
        h.append(cg.tanh(W @ h[t] + U @ x[t]))
    L = (h[steps] ** 2).sum()
    return cg.draw(L, **options)


def test_a_recurrent_net_is_a_row_of_steps():
    drawing = recurrent(3)
    steps = ["h₁ = tanh(Wh₀ + Ux₀)", "h₂ = tanh(Wh₁ + Ux₁)", "h₃ = tanh(Wh₂ + Ux₂)"]
    assert lines(drawing) == [*steps, "L = Σ(h₃²)"]
    assert len({text.y for text in drawing.scene.texts if "tanh" in text.text}) == 1


def test_shared_weights_stand_beside_each_use_and_are_marked():
    drawing = recurrent(3)
    assert [plain(c.title) for c in drawing.schematic.cards.values() if c.shared] == ["W", "U"] * 3
    assert any(key.dashed for key in drawing.schematic.legend)
    assert drawing.to_graphviz().source.count("dashed") == 6
    assert not any(card.shared for card in recurrent(3, fold=False).schematic.cards.values())


def test_a_number_of_cards_is_not_exceeded_by_repeats():
    assert len(recurrent(3, fold=10).schematic.cards) == 10


def test_a_long_recurrence_keeps_whole_steps_at_both_ends():
    found = lines(recurrent(60))
    assert (found[0], found[-2]) == ("h₁ = tanh(Wh₀ + Ux₀)", "h₆₀ = tanh(Wh₅₉ + Ux₅₉)")
    assert sum(line.startswith("⋯") for line in found) == 1


def test_a_loss_at_every_step_has_its_weights_beside_each():
    W, U, V, X, h = weights(5, 5), weights(5, 2), weights(1, 5), cg.randn(4, 2), [cg.zeros(5)]
    for t in range(4):
        h.append(cg.tanh(W @ h[t] + U @ X[t]))
    L = sum(((V @ h[t + 1] - 1) ** 2).sum() for t in range(4))
    drawing = cg.draw(L)
    assert not any(card.stacked for card in drawing.schematic.cards.values())
    assert "h₄ = tanh(Wh₃ + UX₃)" in lines(drawing)
    shared = [plain(card.title) for card in drawing.schematic.cards.values() if card.shared]
    assert sorted(shared) == sorted("WUVX" * 4)


def test_a_gru_has_its_four_equations_and_no_layers():
    x, h = cg.randn(5), cg.randn(6)
    W_z, W_r, W_h, U_z, U_r, U_h = (weights(6, n) for n in (5, 5, 5, 6, 6, 6))
    z = cg.sigmoid(W_z @ x + U_z @ h)
    r = cg.sigmoid(W_r @ x + U_r @ h)
    c = cg.tanh(W_h @ x + U_h @ (r * h))
    g = (1 - z) * h + z * c
    assert [line[:3] for line in lines(cg.draw(g))] == ["z =", "r =", "c =", "g ="]
    assert not any("layer" in text.text for text in cg.draw(g, fold="layer").scene.texts)


def test_lines_break_after_a_layer_and_before_branches_meet():
    X, y, U, w = cg.randn(9, 5), cg.randn(9), weights(5, 5), weights(5)
    L = ((cg.relu(X @ U) @ w - y) ** 2).mean() + 0.1 * (w**2).sum()
    expected = ["H₁ = ReLU(XU)", "v₁ = mean((H₁w − y)²)", "v₂ = 0.1Σ(w²)", "L = v₁ + v₂"]
    assert lines(cg.draw(L, fold="formula")) == expected


def test_the_square_of_a_sum_does_not_read_as_a_sum_of_squares():
    x = weights(5)
    assert lines(cg.draw(x.sum() ** 2 - 1, fold="formula")) == ["(Σ(x))² − 1"]


def test_a_shortcut_keeps_its_wire():
    x, W1, W2, b1, b2 = cg.randn(8), weights(8, 8), weights(8, 8), weights(8), weights(8)
    y = cg.relu(x + W2 @ cg.relu(W1 @ x + b1) + b2)
    drawing = cg.draw(y)
    assert lines(drawing) == ["h₁ = ReLU(W₁x + b₁)", "y = ReLU(x + W₂h₁ + b₂)"]
    assert sum(wire.source == id(x) for wire in drawing.schematic.wires) == 2


def test_a_circuit_that_is_asked_for_keeps_its_gates():
    w, h = Value(0.5), [Value(0.0)]
    for t in range(4):
        h.append(cg.tanh(w * h[t] + w))
    assert sum(bool(card.gate) for card in cg.draw(h[4], "circuit").schematic.cards.values()) == 12


def test_made_up_names_keep_clear_of_the_users_letters():
    v, H, x = [Value(1.0), Value(2.0)], cg.ones(5), [cg.randn(5)]
    result = (v[0] * v[1]) * (H + x[0] * cg.randn(5))
    for _ in range(8):
        result = cg.sin(result) * result.sum()
    labels = [label for _, label in cg.to_networkx(result).nodes(data="label")]
    short = {label for label in labels if re.fullmatch(r"[a-zA-Z][₀-₉]*", label)}
    assert {label for label in short if label[0] in "vVhHxX"} == {"v₀", "v₁", "H", "x₀"}
    assert len(short) > 5


def test_weights_of_different_blocks_have_different_names():
    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.fc = nn.Linear(5, 5)

        def forward(self, x):
            return x + F.relu(self.fc(x))

    model = nn.Sequential(Block(), Block())
    graph = cg.to_networkx(model(cg.ones(7, 5)))
    assert len({node["label"] for node in graph.nodes.values() if node["path"]}) == 4


@pytest.mark.parametrize("seed", range(10))
def test_every_short_name_is_defined_once(seed):
    drawing = cg.draw(random_graph(seed, steps=[20, 70][seed % 2], tensors=seed % 3 == 0), "flow")
    short = r"[vH][₀-₉]+"
    defined, mentioned = [], set()
    for card in drawing.schematic.cards.values():
        title, formula = plain(card.title), plain(card.formula.text)
        defined += re.findall(rf"^{short}(?= =|$)", title)
        defined += re.findall(short, formula.partition("→")[2])
        mentioned |= set(re.findall(short, f"{title} {formula}"))
    assert sorted(defined) == sorted(mentioned)
