"""What gradcheck takes, and that it leaves it all as it was."""

import math

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.autograd.check import error_curve
from chalkgrad.nn import functional as F


def names(report):
    assert report, report
    return list(dict.fromkeys(entry.input for entry in report.entries))


@pytest.mark.parametrize(
    "x",
    [
        2,
        2.0,
        np.float32(2),
        Value(2.0),
        Value(1.0) * 2,
        np.array([2]),
        np.array([2.0], np.float32),
        cg.tensor(2),
        cg.tensor([2.0]),
        cg.tensor([2.0], cg.float32, requires_grad=True),
        cg.tensor([1.0], requires_grad=True) * 2,
    ],
    ids=repr,
)
def test_every_kind_of_number_is_checked_in_float64(x):
    for inputs in (x, [x], (x,), {"x": x}):
        (entry,) = cg.gradcheck(lambda x: cg.sin(x), inputs).entries
        assert entry.analytic == pytest.approx(math.cos(2), rel=1e-15)
        assert entry.numeric == pytest.approx(math.cos(2), rel=1e-9)
        assert entry.status == "passed"


def test_inputs_are_named_by_label_argument_and_place():
    def f(a, b, rest):
        return a * b * rest["w"][0] * rest["w"][1]

    report = cg.gradcheck(f, (1.0, Value(2.0, "β"), {"w": [3.0, 4.0]}))
    assert names(report) == ["a", "β", "rest['w'][0]", "rest['w'][1]"]


def test_labels_data_and_settings_are_constants():
    def f(z, X, labels, reduction):
        return F.cross_entropy(z * X, labels, reduction=reduction)

    z = cg.tensor([[1.0, 2.0]], requires_grad=True)
    assert names(cg.gradcheck(f, (z, cg.ones(1, 2), np.array([1]), "sum"))) == ["z"]


def test_a_node_given_twice_is_one_variable():
    x = Value(3.0)
    assert [entry.analytic for entry in cg.gradcheck(lambda a, b: a * b, (x, x)).entries] == [6]


def test_every_entry_of_several_outputs_is_checked():
    report = cg.gradcheck(lambda x: (x * x, [x.sum(), 1.0]), np.array([1.0, 2.0]))
    assert [entry.output for entry in report.entries[:4]] == ["f[0][0]", "f[0][1]", "f[1]", "f[2]"]
    assert [entry.analytic for entry in report.entries] == [2, 0, 1, 0, 0, 4, 1, 0]


def test_a_masked_logit_passes():
    assert cg.gradcheck(lambda z: z.log_softmax(0)[0], np.array([0.0, 1.0, -np.inf]))


def test_float32_inside_f_does_not_fail():
    x = np.random.default_rng(0).normal(size=(3, 4))
    report = cg.gradcheck(lambda x: (x.float() @ x.float().T).tanh().softmax(0), x)
    assert report.status != "failed"


def test_a_module_in_each_position():
    cg.manual_seed(0)
    model, X = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1)), cg.randn(4, 2)
    paths = ["0.weight", "0.bias", "2.weight", "2.bias"]
    assert names(cg.gradcheck(model, X)) == paths
    assert names(cg.gradcheck(lambda m: m(X).sum(), model)) == paths
    assert names(cg.gradcheck(lambda: model(X).sum(), model)) == paths
    assert len(cg.gradcheck(lambda: model(X).sum(), model.parameters()).entries) == 13
    model[0].weight.requires_grad = False
    assert names(cg.gradcheck(model, X)) == paths[1:]


def test_a_scalar_network():
    cg.manual_seed(0)
    model = nn.MLP(2, [3, 1])
    report = cg.gradcheck(lambda: model([0.5, -1.0]) ** 2, model)
    assert report
    assert len(report.entries) == 13


def test_dropout_is_held_fixed_and_no_random_numbers_are_used_up():
    cg.manual_seed(0)
    expected = cg.rand(3).tolist()
    cg.manual_seed(0)
    report = cg.gradcheck(lambda x: F.dropout(x, 0.5).sum(), np.ones(20))
    assert report
    assert {entry.analytic for entry in report.entries} == {0, 2}
    assert cg.rand(3).tolist() == expected


@pytest.mark.parametrize("ending", ["passes", "fails", "raises"])
def test_data_and_gradients_are_left_as_they_were(ending):
    w, v = cg.tensor([0.1, 0.2], cg.float32, requires_grad=True), Value(0.3)
    fresh, array = cg.tensor([1.0], requires_grad=True), np.array([0.4])
    (w.sum() * v).backward()
    data, grad, before = w.data, w.grad, (w.tolist(), w.grad.tolist(), v.data, v.grad)
    calls = []

    def f(w, v, fresh, array):
        calls.append(1)
        if ending == "raises" and len(calls) == 4:
            raise KeyboardInterrupt
        out = (w * v * fresh * array * (w.detach() if ending == "fails" else 1)).sum()
        out.backward()
        return out

    try:
        assert cg.gradcheck(f, (w, v, fresh, array))
    except (cg.GradcheckError, KeyboardInterrupt):
        assert ending != "passes"
    assert w.data is data
    assert w.grad is grad
    assert (w.tolist(), w.grad.tolist(), v.data, v.grad) == before
    assert (w.dtype, fresh.grad, array.tolist()) == (np.float32, None, [0.4])


def test_a_constant_stays_a_constant_and_no_grad_does_not_matter():
    x = cg.tensor([1.0])
    with cg.no_grad():
        assert cg.gradcheck(cg.exp, x)
    assert not x.requires_grad


def test_a_loss_that_was_computed_beforehand_is_refused():
    w = Value(2.0)
    loss = w * w
    with pytest.raises(ValueError, match="Compute it inside f"):
        cg.gradcheck(lambda: loss, w)


def test_a_modules_running_statistics_are_put_back():
    class Counting(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("calls", cg.zeros(1))

        def forward(self, x):
            self.calls.data += 1
            return x * x

    module = Counting()
    assert cg.gradcheck(module, np.ones(2))
    assert module.calls.tolist() == [0]


def test_a_function_that_takes_a_gradient_itself():
    assert cg.gradcheck(cg.grad(lambda x: (x**3).sum()), np.array([1.0, 2.0]))


@pytest.mark.parametrize(
    ("f", "inputs", "gradient"),
    [
        (math.sin, 1.0, math.cos),
        (math.sin, 0.0, 1.0),
        (math.log, 1e-7, lambda x: 1 / x),
        (lambda x, y: x * y, (2, 3), lambda x, y: (y, x)),
        (lambda x, y: x * y, (2, 3), {"y": 2, "x": 3}),
        (lambda x, y: x * y, (Value(2), Value(3)), lambda x, y: [y, x]),
        (lambda x: x[0] * x[1], [[2.0, 3.0]], lambda x: [x[1], x[0]]),
        (lambda w: np.linalg.det(np.diag(w)), np.array([2.0, 3.0]), lambda w: w[::-1]),
        (lambda w: w @ w, np.array([2.0]), lambda w: [2 * w[0]]),
        (np.sinh, np.array([1.0, 2.0]), np.cosh),
        (lambda x: np.array([[1, 2], [3, 4]]) @ x, np.ones(2), [[1, 2], [3, 4]]),
    ],
)
def test_a_right_formula_passes(f, inputs, gradient):
    assert cg.gradcheck(f, inputs, gradient=gradient)


def test_a_wrong_formula_fails_with_a_hint():
    def loss(w, b):
        return np.sum((w + b) ** 2)

    def slopes(w, b):
        return w + b, 2 * np.sum(w + b)

    with pytest.raises(cg.GradcheckError, match=r"your gradient for w is wrong. That is 0.5 times"):
        cg.gradcheck(loss, (np.array([1.0, 2.0]), 0.5), gradient=slopes)
    with pytest.raises(cg.GradcheckError, match="sign is flipped"):
        cg.gradcheck(math.cos, 1.0, gradient=math.sin)


@pytest.mark.parametrize(
    ("f", "inputs", "settings", "words"),
    [
        (Value(1.0) * 2, 1.0, {}, "takes a function"),
        (lambda x: None, 1.0, {}, "must return numbers"),
        (lambda x: x[0], [1.0, 2.0], {}, "np.array"),
        (lambda x: x, "text", {}, "nothing to check"),
        (lambda x: x, np.ones(4000), {}, "return one number"),
        (lambda x: x, 1.0, {"order": 0}, "order is 1"),
        (lambda x: x, 1.0, {"order": 2, "gradient": 1}, "pass the first one as f"),
        (lambda x: x, 1.0, {"decimals": 3}, "give gradient="),
        (lambda x: x, 1.0, {"gradient": 1, "decimals": 0.001}, "whole number"),
    ],
)
def test_bad_input_gets_a_clear_error(f, inputs, settings, words):
    with pytest.raises((TypeError, ValueError), match=words):
        cg.gradcheck(f, inputs, **settings)


def test_the_error_curve_falls_as_h_and_as_h_squared():
    curve = error_curve(cg.exp, 0.0, [1e-2, 1e-3])
    np.testing.assert_allclose(curve.forward, curve.steps / 2, rtol=1e-2)
    np.testing.assert_allclose(curve.central, curve.steps**2 / 6, rtol=1e-2)


def test_the_error_curve_of_a_wrong_gradient_levels_off():
    curve = error_curve(lambda x, y: 9 * x + np.sin(y), (1.0, 0.0), gradient=(9, 1.001))
    assert curve.input == "y"
    np.testing.assert_allclose(curve.central[25:45], 1e-3, rtol=0.05)


def test_running_statistics_are_put_back_in_a_module_that_f_only_names():
    norm = nn.BatchNorm1d(1)
    assert cg.gradcheck(lambda x: norm(x) ** 3, np.array([[1.0], [2.0], [4.0]]))
    assert (norm.running_mean.item(), norm.num_batches_tracked.item()) == (0, 0)
