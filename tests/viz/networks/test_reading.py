"""Layers are read from what a model really computes."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F
from chalkgrad.viz.views.networks.layers import function_name, read_network


def activations(network):
    routes = (layer.activations[0] for layer in network.layers)
    return [function_name(ops, {}).text if ops else "" for ops in routes]


class Custom(nn.Module):
    def __init__(self, forward):
        self.last, self.first = nn.Linear(2, 2), nn.Linear(2, 2)  # not in the order of use
        self.run = forward

    def forward(self, x):
        return self.run(self, x)


@pytest.mark.parametrize("x", [[0.5, -1.0], np.array([0.5, -1.0]), cg.tensor([[0.5, -1.0]])])
def test_scalar_and_tensor_twins_read_alike(x):
    scalar = nn.MLP(2, [3, 2], activation="tanh", bias=[[1, 2, 3], False])
    twin = nn.to_tensor(scalar)
    for network in (read_network(scalar, x), read_network(twin, x)):
        first, last = network.layers
        assert activations(network) == ["tanh", ""]
        assert (first.has_bias, last.has_bias) == (True, False)
        np.testing.assert_allclose(first.weights, twin[0].weight.data)
        np.testing.assert_allclose(first.z[0], first.weights @ [0.5, -1] + [1, 2, 3])
        np.testing.assert_allclose(last.a[0], twin([0.5, -1.0]).data)


def test_a_result_ends_before_its_loss():
    X, y = cg.datasets.moons(10, seed=0)
    U, w = cg.randn(2, 8, requires_grad=True), cg.randn(8, requires_grad=True)
    for reduction in ("mean", "none"):
        loss = F.binary_cross_entropy_with_logits(cg.relu(X @ U) @ w, y, reduction=reduction)
        network = read_network(loss)
        assert activations(network) == ["ReLU", ""]
        np.testing.assert_array_equal(network.layers[0].weights, U.data.T)


def test_a_scalar_loss_over_a_batch():
    model = nn.MLP(2, [3, 1])
    network = read_network(F.mse_loss(model([[0, 1], [2, 3]]), [0.0, 1.0]))
    assert [layer.size for layer in network.layers] == [3, 1]
    assert network.x.tolist() == [[0, 1], [2, 3]]


def test_a_custom_module_is_read_in_the_order_of_use():
    model = Custom(lambda m, x: m.last(cg.sin(m.first(x)) ** 2).sigmoid())
    network = read_network(model)
    assert activations(network) == ["f", "σ"]
    np.testing.assert_array_equal(network.layers[0].weights, model.first.weight.data)


@pytest.mark.parametrize(
    "forward",
    [
        lambda m, x: m.last(x + m.first(x).relu()),
        lambda m, x: m.last(h := m.first(x).relu()) + h,
        lambda m, x: m.last(x) + m.first(x),
        lambda m, x: m.first(m.first(x).relu()),
    ],
)
def test_what_is_not_plain_layers_is_refused(forward):
    with pytest.raises(ValueError, match="view='flow'"):
        read_network(Custom(forward))


def test_a_shuffle_between_layers_is_a_function_of_the_whole_layer():
    network = read_network(Custom(lambda m, x: m.last(m.first(x)[:, [1, 0]])))
    assert activations(network) == ["f", ""]
    assert network.layers[0].is_joint


def test_no_layers():
    with pytest.raises(ValueError, match="no neuron or linear layer"):
        read_network(Value(1.0) * 2)


def test_the_model_is_left_as_it_was():
    neuron = nn.Neuron(2)
    a = neuron([1, 2])
    cg.draw(neuron, x=[3, 4])
    assert neuron.a is a
    model = nn.Sequential(nn.Linear(2, 3), nn.Dropout(), nn.Linear(3, 1))
    with cg.no_grad():
        assert activations(read_network(model)) == ["", ""]
    assert model.training


def test_threads_that_share_a_model_leave_it_as_it_was():
    def slow(z):
        time.sleep(0.01)  # so that the next thread starts meanwhile
        return z.tanh()

    neuron = nn.Neuron(1, activation=slow)
    a = neuron([1])
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: cg.draw(neuron).svg, range(8)))) == 1
    assert neuron.training
    assert neuron.a is a


@pytest.mark.parametrize(
    ("features", "x"), [(lambda x: x, np.ones((3, 2))), (lambda x: x * x, cg.ones(3, 2))]
)
def test_a_skip_connection_is_refused_however_its_input_comes(features, x):
    class Residual(nn.Module):
        def __init__(self):
            super().__init__()
            self.inner, self.last = nn.Linear(2, 2), nn.Linear(2, 1)

        def forward(self, x):
            return self.last(x + cg.relu(self.inner(features(x))))

    with pytest.raises(ValueError, match="does not feed the next alone"):
        cg.draw(Residual(), view="network", x=x)
