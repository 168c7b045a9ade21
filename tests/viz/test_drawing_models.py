"""Drawing a model leaves the user's things alone, and tells its branches apart."""

import numpy as np
import pytest
from overlaps import faults

import chalkgrad as cg
from chalkgrad import nn, plot
from chalkgrad.viz.formula.markup import plain


def titles(drawing):
    return [plain(card.title).split("\n") for card in drawing.schematic.cards.values()]


@pytest.mark.parametrize("view", ["blocks", "flow", "circuit"])
@pytest.mark.parametrize("kind", [cg.tensor, np.array])
def test_an_op_in_place_leaves_the_input_alone(view, kind):
    data = kind([[-1.0, 2.0], [3.0, -4.0]])
    model = nn.Sequential(nn.ReLU(inplace=True), nn.Linear(2, 2))
    cg.draw(model, x=data, view=view)
    cg.draw(model, x=data[:1], view=view)
    assert data.tolist() == [[-1.0, 2.0], [3.0, -4.0]]


@pytest.mark.parametrize("view", ["blocks", "flow"])
def test_the_input_in_the_picture_is_the_users_own(view):
    x = cg.ones(1, 2)
    assert cg.draw(nn.Linear(2, 2), x=x, view=view, highlight=x).ids_of(x)


def test_a_carried_state_is_kept():
    class Forecaster(nn.Module):
        def __init__(self):
            self.rnn, self.state = nn.GRU(1, 2), None

        def forward(self, x):
            output, h = self.rnn(x, self.state)
            self.state = h.detach()
            return output

    model = Forecaster()
    cg.draw(model, x=cg.ones(4, 1, 1))
    assert model.state is None


@pytest.mark.parametrize("shape", [(4, 8), (2, 4, 8)])
def test_a_head_names_its_projections_and_orders_its_products(shape):
    class Head(nn.Module):
        def __init__(self):
            self.q, self.k, self.v = (nn.Linear(8, 8) for _ in range(3))

        def forward(self, x):
            return cg.softmax(self.q(x) @ self.k(x).transpose(-2, -1), -1) @ self.v(x)

    drawing = cg.draw(Head(), x=cg.zeros(*shape), view="blocks")
    assert sorted(t[0] for t in titles(drawing) if t[-1] == "linear, 8") == ["k", "q", "v"]
    first, second = (t[1] for t in titles(drawing) if t[0] == "matrix multiply")
    assert first.index("q") < first.index("k")
    assert second.index("·") < second.index("v")
    assert faults(drawing.scene) == []


@pytest.mark.parametrize("x_is_first", [True, False])
def test_a_subtraction_shows_its_order(x_is_first):
    class Error(nn.Module):
        def __init__(self):
            self.f = nn.Linear(2, 2)

        def forward(self, x):
            y = cg.tanh(self.f(x))
            return x - y if x_is_first else y - x

    formula = titles(cg.draw(Error(), x=cg.zeros(1, 2), view="blocks"))[-2][-1]
    assert (formula.index("x") < formula.index("·")) == x_is_first


def test_a_loop_written_by_hand_is_unrolled_by_default():
    class Elman(nn.Module):
        def __init__(self):
            self.i, self.h = nn.Linear(3, 5), nn.Linear(5, 5)

        def forward(self, xs):
            h = cg.zeros(1, 5)
            for x in xs:
                h = cg.tanh(self.i(x) + self.h(h))
            return h

    assert titles(cg.draw(Elman(), x=cg.zeros(4, 1, 3))).count(["tanh cell"]) == 4


def test_values_of_a_chain_of_layers_are_shown():
    model = nn.Sequential(nn.Linear(12, 12), nn.ReLU(), nn.Linear(12, 2))
    cards = cg.draw(model, x=cg.ones(10, 12), values=True).schematic.cards.values()
    assert any(not isinstance(card.value.text, str) for card in cards)


def test_blanks_are_not_ignored_by_the_blocks_view():
    with pytest.raises(ValueError, match="blanks"):
        cg.draw(nn.Linear(2, 2), view="blocks", blanks=True)


@pytest.mark.parametrize("layer", [nn.RNN, nn.GRU, nn.LSTM])
@pytest.mark.parametrize("options", [{}, {"num_layers": 2}, {"bidirectional": True}])
def test_gradient_flow_says_when_it_shows_one_layer_of_several(layer, options):
    flow = plot.gradient_flow(layer(2, 3, **options)(cg.ones(6, 1, 2))[0].sum())
    assert ("first layer" in flow.svg) == bool(options)


def test_a_plot_has_every_attribute_of_a_drawing():
    figure = plot.matrix([[1, 2]])
    assert [name for name in vars(cg.draw(cg.Value(1.0) + 1)) if not hasattr(figure, name)] == []
