import inspect

import numpy as np
import pandas as pd
import pytest

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F

ROWS = [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize("convert", [list, np.array, pd.DataFrame, cg.tensor])
def test_linear_takes_tables_as_they_come(convert):
    layer = nn.Linear(2, 4)
    expected = np.array(ROWS) @ layer.weight.data.T + layer.bias.data
    np.testing.assert_allclose(layer(convert(ROWS)).data, expected)


def test_linear_starts_uniform_and_follows_the_seed():
    cg.manual_seed(0)
    weight = nn.Linear(100, 50).weight.data
    assert weight.shape == (50, 100)
    assert 0.099 < abs(weight).max() <= 0.1
    assert weight.std() == pytest.approx(0.1 / 3**0.5, rel=0.03)
    cg.manual_seed(0)
    assert (nn.Linear(100, 50).weight.data == weight).all()


def test_weights_set_by_hand_are_still_parameters():
    layer = nn.Linear(2, 1)
    layer.weight, layer.bias = [[5, -5]], cg.ones(1)
    layer([1, 2]).backward()
    assert [p.grad.tolist() for p in layer.parameters()] == [[[1, 2]], [1]]


def test_the_wrong_number_of_inputs_shows_both_sizes():
    with pytest.raises(ValueError, match=r"takes 3 features.*\(5, 2\)"):
        nn.Linear(3, 1)(cg.ones(5, 2))
    with pytest.raises(ValueError, match="single number"):
        nn.Linear(1, 1)(2.0)
    with pytest.raises(TypeError, match=r"out_features must be a whole number, not 2\.5"):
        nn.Linear(1, 2.5)


@pytest.mark.parametrize(
    "name", ["identity", "step", "sigmoid", "tanh", "relu", "softplus", "silu", "leaky_relu", "elu"]
)
def test_an_activation_keeps_a_list_of_values_scalar(name):
    layer = nn.Activation(name)
    out = layer([Value(-1.0), Value(2.0)])
    assert [type(a) for a in out] == [Value, Value]
    expected = [-1, 2] if name == "identity" else getattr(cg, name)(np.array([-1.0, 2.0]))
    np.testing.assert_allclose([a.data for a in out], expected)
    assert layer.name == name


def test_softmax_and_flatten():
    out = nn.Softmax()([Value(z) for z in (-1, -0.5, 0, 0.5, 1)])
    assert out.data.round(3).tolist() == [0.058, 0.096, 0.158, 0.260, 0.429]
    assert nn.LogSoftmax(0)(cg.zeros(2, 3)).exp().sum().item() == pytest.approx(3)
    assert nn.Flatten()(np.zeros((5, 2, 3))).shape == (5, 6)


def test_dropout_keeps_the_mean_and_draws_afresh():
    cg.manual_seed(0)
    layer, x = nn.Dropout(0.75), cg.ones(10_000, dtype=cg.float32, requires_grad=True)
    out = layer(x)
    out.sum().backward()
    assert set(out.tolist()) == {0, 4}
    assert out.dtype == cg.float32
    assert out.mean().item() == pytest.approx(1, abs=0.05)
    assert (x.grad == out.data).all()
    assert (layer(x) != out).any()
    assert layer.eval()(x) is x
    assert F.dropout(x, 1).sum() == 0
    with pytest.raises(ValueError, match="from 0 to 1, not 50"):
        nn.Dropout(50)


def test_dropout_draws_the_same_mask_for_values():
    cg.manual_seed(1)
    on_values = F.dropout([Value(1.0) for _ in range(20)])
    cg.manual_seed(1)
    assert [a.data for a in on_values] == F.dropout(cg.ones(20)).tolist()


@pytest.mark.parametrize(
    ("fill", "variance"),
    [
        (nn.init.xavier_normal_, 2 / 300),
        (nn.init.xavier_uniform_, 2 / 300),
        (nn.init.kaiming_normal_, 2 / 200),
        (nn.init.kaiming_uniform_, 2 / 200),
        (nn.init.ones_, 0),
    ],
)
def test_starting_values(fill, variance):
    cg.manual_seed(0)
    layer = nn.Linear(200, 100)
    assert fill(layer.weight) is layer.weight
    assert layer.weight.data.var() == pytest.approx(variance, rel=0.05)
    layer.weight.data[:] = np.arange(200)
    fill(layer.weight.data)
    assert layer.weight.data.var() == pytest.approx(variance, rel=0.05)
    with pytest.raises(TypeError, match="not the result of an op"):
        fill(2 * layer.weight)


@pytest.mark.parametrize("layer", [nn.ReLU, nn.Sigmoid, nn.Softmax, nn.Flatten])
def test_a_layer_class_called_on_the_input_gets_the_fix(layer):
    with pytest.raises(TypeError, match=rf"nn\.{layer.__name__}\(\)\(x\)"):
        layer(cg.ones(2, 2))


@pytest.mark.parametrize("convert", [list, np.array, pd.Series, cg.tensor])
def test_an_embedding_adds_up_the_gradients_of_a_repeated_index(convert):
    layer = nn.Embedding(3, 2)
    out = layer(convert([2, 0, 2]))
    out.sum().backward()
    assert out.tolist() == layer.weight.data[[2, 0, 2]].tolist()
    assert layer.weight.grad.tolist() == [[1, 1], [0, 0], [2, 2]]


@pytest.mark.parametrize(
    ("index", "message"), [(-1, "index -1 "), (3, "index 3 "), (1.5, "integer"), (True, "integer")]
)
def test_an_embedding_refuses_what_is_not_one_of_its_rows(index, message):
    with pytest.raises((TypeError, ValueError), match=message):
        nn.Embedding(3, 2)([index])


@pytest.mark.parametrize("init", [nn.init.kaiming_normal_, nn.init.kaiming_uniform_])
def test_kaiming_takes_a_mode_and_a_nonlinearity(init):
    cg.manual_seed(0)
    weight = init(cg.zeros(400, 100), mode="fan_out", nonlinearity="tanh")
    assert weight.std().item() == pytest.approx(5 / 3 / 20, rel=0.02)
    with pytest.raises(ValueError, match="'swish'"):
        init(weight, nonlinearity="swish")


@pytest.mark.parametrize("examples", [3, 4])
def test_linear_with_one_row_of_weights_drops_the_last_axis(examples):
    numbers = np.random.default_rng(0)
    x, w = numbers.normal(size=(examples, 3)), numbers.normal(size=3)
    np.testing.assert_allclose(F.linear(x, w, 2.0).data, x @ w + 2)
    assert cg.gradcheck(F.linear, [x, w, 2.0])


def test_linear_refuses_weights_with_three_axes():
    with pytest.raises(ValueError, match=r"a row for each output, not shape \(2, 2, 2\)"):
        F.linear(cg.ones(2, 2), cg.ones(2, 2, 2))


def test_calling_a_module_is_calling_its_forward():
    layer = nn.Tanh()
    assert nn.Module.__call__(layer, 0.0) == layer(0.0) == 0
    assert inspect.signature(layer).parameters
    layer.forward = cg.cos
    assert layer(0.0) == 1


@pytest.mark.parametrize("f", [F.softmax, F.log_softmax, nn.Softmax(), nn.LogSoftmax()])
def test_a_softmax_needs_a_dim_where_pytorch_would_pick_another(f):
    assert f(cg.zeros(3, 1)).tolist() == [f(cg.zeros(1)).tolist()] * 3
    for shape, dim in [((2, 2, 2), 0), ((2, 2, 2, 2), 1)]:
        with pytest.raises(ValueError, match=f"dim=-1 for the last axis, or dim={dim}"):
            f(cg.zeros(shape))
    assert F.softmax(cg.zeros(1, 1, 2), -1).tolist() == [[[0.5, 0.5]]]
