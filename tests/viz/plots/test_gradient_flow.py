"""The sizes in `plot.gradient_flow` are those of the gradients that `backward` gives."""

import math
from itertools import combinations

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Value, nn, plot


@pytest.fixture(autouse=True)
def seeded():
    cg.manual_seed(0)


def rms(*nodes):
    return math.sqrt(np.mean(np.hstack([np.ravel(np.asarray(node.grad)) for node in nodes]) ** 2))


def weight(*shape):
    return cg.randn(*shape, requires_grad=True)


def texts(figure):
    return [text.text for text in figure.scene.texts]


def check(loss, parts, wrt=None):
    """Before and after `backward`, the plot has the sizes of these parts, and changes none."""
    nodes = [node for part in parts for node in part]
    figure = plot.gradient_flow(loss, wrt)
    assert not any(node.has_grad for node in nodes)
    loss.backward()
    expected = [rms(*part) for part in parts]
    assert figure.sizes == pytest.approx(expected, rel=1e-6, abs=0)
    assert (plot.gradient_flow(loss, wrt).sizes == figure.sizes).all()
    assert [rms(*part) for part in parts] == expected
    return figure


def test_a_sequential_model():
    model = nn.Sequential(nn.Linear(3, 4), nn.LayerNorm(4), nn.Tanh(), nn.Linear(4, 1))
    loss = model(weight(5, 3)).sum() + sum((p * p).sum() for p in model.parameters())
    figure = check(loss, [[model[0].weight], [model[3].weight]])
    assert {"layer", r"RMS of $\partial L/\partial W$"} <= set(texts(figure))
    sizes = np.abs(np.asarray(model[0].weight.grad))
    for measure, size in {"norm": np.linalg.norm, "mean": np.mean, "max": np.max}.items():
        assert plot.gradient_flow(loss, measure=measure).sizes[0] == pytest.approx(size(sizes))


def test_layers_of_your_own_module_are_named_in_the_order_that_they_run():
    class Net(nn.Module):
        def __init__(self):
            self.head, self.conv, self.table = (
                nn.Linear(2, 1),
                nn.Conv1d(3, 1, 3),
                nn.Embedding(5, 4),
            )

        def forward(self, x):
            return self.head(self.conv(self.table(x)).tanh()).sum()

    net = Net()
    figure = check(net([[0, 1, 4]]), [[net.table.weight], [net.conv.weight], [net.head.weight]])
    assert texts(figure)[:3] == ["table", "conv", "head"]


def test_a_frozen_layer_keeps_its_number():
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2), nn.Linear(2, 1))
    model[0].requires_grad_(False)
    figure = check(model(cg.randn(3, 2)).sum(), [[model[1].weight], [model[2].weight]])
    assert figure.parts[0].layers[0].x.tolist() == [2, 3]


@pytest.mark.parametrize("wrt", ["weights", "preactivations"])
@pytest.mark.parametrize("layer", [lambda h, W: h @ W, lambda h, W: W @ h, lambda h, W: h @ W.T])
def test_layers_written_by_hand(layer, wrt):
    h, weights, sums = weight(3, 3), [weight(3, 3) for _ in range(4)], []
    for W in weights:
        sums.append(layer(h, W) + weight(1, 3))
        h = cg.sigmoid(sums[-1])
    check(h.sum(), [[node] for node in (weights if wrt == "weights" else sums)], wrt)


def test_a_table_written_by_hand():
    C, W = weight(5, 2), weight(4, 3)
    check((C[cg.tensor([[0, 1], [4, 1]])].reshape(2, 4) @ W).tanh().sum(), [[C], [W]])


def test_scalar_networks():
    model = nn.MLP(2, [3, 3, 1], activation="tanh")
    loss = sum(model([Value(x), Value(1.0)]) ** 2 for x in (0.5, -1.0))
    check(loss, [[w for neuron in layer.neurons for w in neuron.w] for layer in model.layers])
    a, weights = Value(0.3), [Value(w) for w in (0.5, -1.0, 2.0)]
    for w in weights:
        a = cg.sigmoid(w * a + Value(0.1))
    check(a, [[w] for w in weights])


@pytest.mark.parametrize("kind", [nn.RNNCell, nn.GRUCell, nn.LSTMCell])
def test_time_steps_of_a_cell_and_of_a_layer(kind):
    cell, X, state, hs = kind(2, 3), cg.randn(6, 4, 2), None, []
    for x in X:
        state = cell(x, state)
        hs.append(state[0] if kind is nn.LSTMCell else state)
    figure = check(hs[-1].sum(), [[h] for h in hs])
    assert figure.parts[0].layers[0].x.tolist() == [1, 2, 3, 4, 5, 6]
    assert "time step $t$" in texts(figure)
    layer = getattr(nn, kind.__name__.removesuffix("Cell"))(2, 3)
    layer.load_state_dict({f"{name}_l0": x for name, x in cell.state_dict().items()})
    assert plot.gradient_flow(layer(X)[0][-1].sum()).sizes == pytest.approx(figure.sizes)
    assert len(plot.gradient_flow(layer(X)[0].sum(), "weights").sizes) == 2


@pytest.mark.parametrize("first", ["zeros", "learned", "none"])
def test_time_steps_written_by_hand(first):
    U, W, V, hs, loss = weight(2, 3), weight(3, 3), weight(3, 1), [], 0
    h = {"zeros": cg.zeros(3), "learned": weight(3), "none": None}[first]
    for x in cg.randn(5, 2):
        h = cg.tanh(x @ U if h is None else x @ U + h @ W)
        hs.append(h)
        loss = loss + (h @ V).sum()
    figure = check(loss, [[h] for h in hs])
    assert figure.parts[0].layers[0].x.tolist() == [1, 2, 3, 4, 5]


def test_time_steps_of_scalars():
    layer, h, hs = nn.Layer(3, 2, activation="tanh"), [0.0, 0.0], []
    for x in (1.0, -1.0, 0.5, 0.2, 0.1):
        hs.append(h := layer([x, *h]))
    check(h[0] + h[1], hs)
    w, h, hs = Value(0.5), Value(1.0), []
    for _ in range(5):
        hs.append([h := w * h])
    check(h**2, hs)


def test_nodes_of_your_choice_for_several_losses():
    chains = {name: [Value(1.0)] for name in ("half", "double")}
    for factor, chain in zip((0.5, 2), chains.values(), strict=True):
        chain.extend(chain[-1] * factor for _ in range(2))
    sizes = plot.gradient_flow({name: chain[-1] for name, chain in chains.items()}, chains).sizes
    assert {name: x.tolist() for name, x in sizes.items()} == {
        "half": [0.25, 0.5, 1],
        "double": [4, 2, 1],
    }


def test_sizes_off_the_scale_have_rows_of_their_own():
    factors = [0.0, 1e-300, 1e300, math.inf, math.nan]
    nodes = [weight(2) for _ in factors]
    with np.errstate(all="ignore"):
        loss = sum((k * node).sum() for k, node in zip(factors, nodes, strict=True))
    figure = plot.gradient_flow(loss, nodes)
    np.testing.assert_allclose(figure.sizes, factors)
    assert {"0", r"$\infty$", "nan", "the loss is nan"} <= set(texts(figure))
    assert repr(figure).startswith("the loss is nan: 0, 10⁻³⁰⁰, 10³⁰⁰, ∞, nan\n")
    low, high = figure.figure.axes[0].get_ylim()
    assert low < 1e-300 < 1e300 < high
    assert figure.min_font_px >= 24
    for a, b in combinations(figure.scene.texts, 2):
        assert not a.bounds.grown(-0.5).overlaps(b.bounds), (a.text, b.text)
    healthy = cg.animate([plot.gradient_flow(nodes[0].sum(), nodes[:1]), figure])[0]
    assert "nan" in texts(healthy)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: plot.gradient_flow(nn.Linear(2, 1)), TypeError, "takes a loss"),
        (lambda: plot.gradient_flow({}), ValueError, "dict is empty"),
        (lambda: plot.gradient_flow(weight(2) * 2), ValueError, r"shape \(2,\)"),
        (lambda: plot.gradient_flow(cg.randn(2).sum()), ValueError, "no graph"),
        (lambda: plot.gradient_flow(weight(2).sum()), ValueError, "found no layers"),
        (lambda: plot.gradient_flow(Value(1.0) * 2, "states"), ValueError, "found no states"),
        (lambda: plot.gradient_flow(Value(1.0) * 2, "biases"), ValueError, "unknown wrt"),
        (lambda: plot.gradient_flow(Value(1.0) * 2, [Value(1.0)]), ValueError, "none of the nodes"),
        (lambda: plot.gradient_flow(Value(1.0) * 2, [3]), TypeError, "wrt lists"),
        (lambda: plot.gradient_flow(Value(1.0) * 2, measure="l2"), ValueError, "unknown measure"),
    ],
)
def test_refusals(make, error, message):
    with pytest.raises(error, match=message):
        make()
