import random

import numpy as np
import pandas as pd
import pytest

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.autograd.node import ancestors


def test_the_sigmoid_neuron_of_cs231n():
    neuron = nn.Neuron(2, activation="sigmoid", weights=[2, -3], bias=-3)
    x = [Value(-1), Value(-2)]
    a = neuron(x)
    a.backward()
    assert a is neuron.a
    assert [node.op.name for node in ancestors(a) if node.op] == ["weighted_sum", "sigmoid"]
    found = [a.data, neuron.z.data, *[v.grad for v in neuron.parameters() + x]]
    expected = [0.731059, 1, -0.196612, -0.393224, 0.196612, 0.393224, -0.589836]
    assert found == pytest.approx(expected, abs=1e-6)


def test_a_network_with_given_weights():
    net = nn.MLP(
        2,
        [2, 1],
        activation="sigmoid",
        weights=[np.array([[5, -5], [-5, 5]]), [[-3, -3]]],
        bias=[[1, 1], False],
    )
    assert net([1, 0]).data == pytest.approx(-3 * (cg.sigmoid(6) + cg.sigmoid(-4)))
    assert [z.data for z in net.layers[0].z] == [6, -4]
    assert len(net.parameters()) == 8


def test_weights_are_drawn_in_order_and_biases_start_at_zero():
    random.seed(3)
    found = [p.data for p in nn.MLP(1, [2, 1]).parameters()]
    random.seed(3)
    a, b, c, d = (random.uniform(-1, 1) for _ in range(4))
    assert found == [a, 0, b, 0, c, d, 0]


def test_a_bias_of_zero_is_still_a_bias():
    assert nn.Neuron(1, bias=0).b.data == 0
    assert nn.Neuron(1, bias=False).b is None
    first, second = nn.Layer(1, 2, bias=0.5).neurons
    assert first.b is not second.b


def test_any_function_is_an_activation():
    assert nn.Neuron(1, activation=lambda z: z * z, weights=[3])([2]).data == 36
    assert nn.Neuron(1, activation=nn.Tanh).activation is cg.tanh
    assert nn.Neuron(1, activation=" ReLU").activation is cg.relu
    assert nn.Neuron(1, nonlin=False, weights=[-1])([2]).op.name == "weighted_sum"


@pytest.mark.parametrize("convert", [tuple, iter, np.array, pd.Series, cg.tensor])
def test_an_example_comes_in_any_form(convert):
    out = nn.Neuron(2, weights=[1, 10])(convert([1, 2]))
    assert (type(out), out.data) == (Value, 21)


@pytest.mark.parametrize("convert", [list, np.array, pd.DataFrame, cg.tensor])
def test_a_table_gives_an_output_for_each_row(convert):
    net, rows = nn.MLP(2, [1, 3]), [[1.0, 2.0], [3.0, 4.0]]
    assert net(convert(rows)) == [net(row) for row in rows]


def test_gradients_reach_an_input_tensor():
    x = cg.tensor([1.0, 2.0], requires_grad=True)
    neuron = nn.Neuron(2, weights=[3, 4])
    neuron(x).backward()
    assert x.grad.tolist() == [3, 4]
    assert neuron.w[1].grad == 2


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: nn.Neuron(3)([1, 2]), "takes 3 inputs, but got 2"),
        (lambda: nn.MLP(2, [4, 1])([1, 2, 3]), "takes 2 inputs, but got 3"),
        (lambda: nn.Neuron(2)([1, [2, 3]]), "differ in shape"),
        (lambda: nn.Neuron(2, weights=[1, 2, 3]), "3 weights were given for 2 inputs"),
        (lambda: nn.Layer(2, 3, weights=[[1, 2]]), "1 rows of weights were given for 3 neurons"),
        (lambda: nn.Neuron(2, activation="rleu"), "no activation is called 'rleu'"),
        (lambda: nn.Layer(2, 2, activation=cg.softmax), "after the layer"),
        (lambda: nn.Neuron(2, "tanh"), "activation='tanh'"),
        (lambda: nn.MLP(2, 4), "list of layer sizes"),
        (lambda: nn.MLP(2, [0, 1]), "at least 1, not 0"),
        (lambda: nn.MLP(2, [2, 1], activation=["relu"]), "1 activations were given for 2"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("activation", ["relu", "tanh", "step", nn.LeakyReLU(0.2), lambda z: z**3])
def test_twins_have_equal_outputs_and_gradients(activation, bias):
    cg.manual_seed(0)
    scalar = nn.MLP(3, [4, 1, 2], activation=activation, output_activation="sigmoid", bias=bias)
    tensor = nn.to_tensor(scalar)
    back = nn.to_scalar(tensor)
    X = cg.randn(5, 3)
    outputs = [cg.as_tensor(net(X)) for net in (scalar, tensor, back)]
    for out in outputs:
        (out**2).sum().backward()
        np.testing.assert_allclose(out.data, outputs[0].data, rtol=1e-12)
    assert [p.grad for p in back.parameters()] == [p.grad for p in scalar.parameters()]
    linears = [layer for layer in tensor if isinstance(layer, nn.Linear)]
    for layer, linear in zip(scalar.layers, linears, strict=True):
        expected = [[w.grad for w in neuron.w] for neuron in layer.neurons]
        np.testing.assert_allclose(linear.weight.grad, expected, atol=1e-12)
        if bias:
            expected = [neuron.b.grad for neuron in layer.neurons]
            np.testing.assert_allclose(linear.bias.grad, expected, atol=1e-12)


def test_making_a_twin_draws_no_random_numbers():
    net = nn.MLP(2, [2, 1])
    cg.manual_seed(0)
    expected = random.random(), cg.rand(1).item()
    cg.manual_seed(0)
    nn.to_scalar(nn.to_tensor(net))
    assert (random.random(), cg.rand(1).item()) == expected


def test_what_has_no_twin_is_refused():
    linear = nn.Linear(2, 2)
    with pytest.raises(TypeError, match="found Softmax"):
        nn.to_scalar(nn.Sequential(linear, nn.Softmax()))
    with pytest.raises(ValueError, match="shared"):
        nn.to_scalar(nn.Sequential(linear, nn.ReLU(), linear))
    mixed = nn.Layer(2, 2)
    mixed.neurons[1] = nn.Neuron(2, activation="tanh")
    with pytest.raises(ValueError, match="share one activation"):
        nn.to_tensor(mixed)


@pytest.mark.parametrize("given", [lambda w: {"weights": w}, lambda w: {"bias": w[0]}])
def test_given_weights_are_never_cut_from_their_graph_in_silence(given):
    with pytest.raises(TypeError, match=r"pass its \.data"):
        nn.Neuron(2, **given(cg.ones(2, requires_grad=True)))


@pytest.mark.parametrize("convert", [list, np.array])
def test_a_transform_reaches_given_weights(convert):
    def f(w):
        return nn.Neuron(2, False, weights=w, bias=w[0])([3, 4]) ** 2

    assert list(cg.grad(f)(convert([1.0, 1.0]))) == [64, 64]
    assert np.array(cg.hessian(f)(convert([1.0, 1.0]))).tolist() == [[32, 32], [32, 32]]


@pytest.mark.parametrize("replace", [lambda w: w - 0.1, cg.no_grad()(lambda w: w - 0.1), round])
def test_a_replaced_weight_does_not_drop_out_of_training_in_silence(replace):
    net = nn.MLP(2, [1])
    neuron = net.layers[0].neurons[0]
    neuron.w[0] = replace(neuron.w[0])
    with pytest.raises(TypeError, match=r"through \.data"):
        net.parameters()


def test_what_is_added_to_a_neuron_is_found_too():
    neuron = nn.Neuron(1, bias=False)
    assert list(neuron.state_dict()) == ["w.0"]
    neuron.gain = Value(2.0)
    assert list(neuron.state_dict()) == ["w.0", "gain"]
    assert list(nn.Neuron(1, activation=nn.Neuron(1)).state_dict()) == [
        *["w.0", "b"],
        *["activation.w.0", "activation.b"],
    ]


def test_inputs_passed_one_by_one_get_the_fix():
    with pytest.raises(TypeError, match="one list"):
        nn.Neuron(2)(1, 2)


def test_a_detached_value_starts_a_new_weight():
    (weight,) = nn.Neuron(1, weights=[Value(3.0).detach()], bias=False).parameters()
    assert (weight.data, weight.requires_grad) == (3, True)
