"""Right answers at the places where engines often go wrong: kinks, ties, zeros and infinities."""

import math
from math import inf, log, nan

import numpy as np
import pytest
from differences import backpropagated

import chalkgrad as cg
from chalkgrad.nn import functional as F

both_kinds = pytest.mark.parametrize("kind", ["value", "tensor"])

WORKED_EXAMPLES = {
    "CS231n circuit": (lambda x, y, z: (x + y) * z, [-2, 5, -4], -12, [-4, -4, 3]),
    "CS231n neuron": (
        lambda w0, w1, w2, x0, x1: cg.sigmoid(w0 * x0 + w1 * x1 + w2),
        [2, -3, -3, -1, -2],
        0.731059,
        [-0.196612, -0.393224, 0.196612, 0.393224, -0.589836],
    ),
    "Olah": (lambda a, b: (a + b) * (b + 1), [2, 1], 6, [2, 5]),
    "Baydin": (lambda a, b: cg.log(a) + a * b - cg.sin(b), [2, 5], 11.652071, [5.5, 1.716338]),
    "Karpathy": (
        lambda x1, x2, w1, w2, b: cg.tanh(x1 * w1 + x2 * w2 + b),
        [2, 0, -3, 1, 6.8813735870195432],
        0.707107,
        [-1.5, 0.5, 1, 0, 0.5],
    ),
}


@both_kinds
@pytest.mark.parametrize("name", WORKED_EXAMPLES)
def test_worked_examples(name, kind):
    f, point, value, gradients = WORKED_EXAMPLES[name]
    found, slopes = backpropagated(f, *point, kind=kind)
    assert found == pytest.approx(value, abs=1e-6)
    np.testing.assert_allclose(slopes, gradients, atol=1e-6)


SCALARS = {
    "odd power of a negative": (lambda x: x**3, -2, -8, 12),
    "zeroth power of zero": (lambda x: x**0, 0, 1, 0),
    "first power of zero": (lambda x: x**1, 0, 0, 1),
    "variable exponent": (lambda x: 2**x, 3, 8, 8 * log(2)),
    "variable exponent of zero": (lambda x: 0**x, 3, 0, 0),
    "x to the x": (lambda x: x**x, 2, 4, 4 * (1 + log(2))),
    "sigmoid high": (cg.sigmoid, 1000, 1, 0),
    "sigmoid low": (cg.sigmoid, -1000, 0, 0),
    "tanh high": (cg.tanh, 1000, 1, 0),
    "tanh low": (cg.tanh, -1000, -1, 0),
    "softplus high": (cg.softplus, 1000, 1000, 1),
    "softplus low": (cg.softplus, -1000, 0, 0),
    "softplus at 0": (cg.softplus, 0, log(2), 0.5),
    "silu low": (cg.silu, -1000, 0, 0),
    "elu high": (cg.elu, 1000, 1000, 1),
    "elu at 0": (cg.elu, 0, 0, 1),
    "leaky relu at 0": (cg.leaky_relu, 0, 0, 0.01),
    "steep leaky relu": (lambda x: cg.leaky_relu(x, 1e17), 1, 1, 1),
    "logistic loss at 0": (lambda z: F.binary_cross_entropy_with_logits(z, 0.0), 0, log(2), 0.5),
    "unused root": (lambda x: cg.where(x > 0, cg.relu(x) ** 0.5, 0), -1, 0, 0),
    "root of a dead relu": (lambda x: cg.sqrt(cg.relu(x)), -1, 0, 0),
    "root of a clipped number": (lambda x: cg.sqrt(cg.clip(x, 0)), -1, 0, 0),
    "relu at 0": (cg.relu, 0, 0, 0),
    "abs at 0": (abs, 0, 0, 0),
    "step at 0": (cg.step, 0, 0, 0),
    "tie in maximum": (lambda x: cg.maximum(x, 1), 1, 1, 0.5),
    "tie in minimum": (lambda x: cg.minimum(1, x), 1, 1, 0.5),
    "tie with itself": (lambda x: cg.maximum(x, x), 1, 1, 1),
    "clip on the lower bound": (lambda x: cg.clip(x, 0, 1), 0, 0, 1),
    "clip on the upper bound": (lambda x: x.clamp(max=1), 1, 1, 1),
    "huge divisor": (lambda x: 1e300 / x, 1e200, 1e100, -1e-100),
}


@both_kinds
@pytest.mark.parametrize("name", SCALARS)
def test_scalar_cases_are_right_and_quiet(name, kind):
    f, x, value, slope = SCALARS[name]
    found, (gradient,) = backpropagated(f, x, kind=kind)
    np.testing.assert_allclose([found, gradient], [value, slope], rtol=1e-12)


ARRAYS = {
    "log_softmax": (lambda x: cg.log_softmax(x)[1], [1000, -1000], -2000, [-1, 1]),
    "masked class": (lambda z: F.cross_entropy(z, 0), [0, 0, -inf], log(2), [-0.5, 0.5, 0]),
    "masked class, one-hot": (
        lambda z: F.cross_entropy(z, [1.0, 0.0, 0.0]),
        [0, 0, -inf],
        log(2),
        [-0.5, 0.5, 0],
    ),
    "masked logsumexp": (cg.logsumexp, [0, 0, -inf], log(2), [0.5, 0.5, 0]),
    "large logsumexp": (cg.logsumexp, [1e17, 1e17], 1e17, [0.5, 0.5]),
    "unused root": (lambda x: cg.sqrt(x)[1], [0, 4], 2, [0, 0.25]),
    "norm at 0": (cg.norm, [0, 0], 0, [0, 0]),
    "huge norm": (cg.norm, [3e200, 4e200], 5e200, [0.6, 0.8]),
    "tiny norm": (cg.norm, [3e-200, 4e-200], 5e-200, [0.6, 0.8]),
    "1-norm": (lambda x: x.norm(1), [-2, 0, 3], 5, [-1, 0, 1]),
    "inf-norm": (lambda x: x.norm(inf), [-4, 0, 3], 4, [-1, 0, 0]),
    "std of equal numbers": (cg.std, [0.1, 0.1, 0.1], 0, [0, 0, 0]),
    "tiny std": (lambda x: x.std(ddof=0), [1e-200, 3e-200], 1e-200, [-0.5, 0.5]),
    "huge std": (lambda x: x.std(ddof=0), [1e200, 3e200], 1e200, [-0.5, 0.5]),
    "tie in max": (cg.max, [3, 1, 3], 3, [0.5, 0, 0.5]),
    "tie in min along an axis": (lambda x: x.min(0).values, [1, 1], 1, [0.5, 0.5]),
    "product with a zero": (cg.prod, [0, 2, 3], 0, [6, 0, 0]),
    "product with two zeros": (cg.prod, [0, 0, 3], 0, [0, 0, 0]),
    "repeated index": (lambda x: x[[0, 0, 1]].sum(), [5, 7], 17, [2, 1]),
    "mask": (lambda x: x[x > 1].sum(), [1, 2, 3], 5, [0, 1, 1]),
    "empty selection": (lambda x: x[[]].sum(), [1, 2], 0, [0, 0]),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_array_cases_are_right_and_quiet(name):
    f, x, value, slope = ARRAYS[name]
    found, (gradient,) = backpropagated(f, x)
    np.testing.assert_allclose([found, *gradient], [value, *slope], rtol=1e-12)


NOT_FINITE = [
    (lambda x: x**0.5, -4, nan),
    (cg.log, -1, nan),
    (cg.log, 0, -inf),
    (lambda x: 1 / x, 0, inf),
    (lambda x: x / 0, -1, -inf),
    (lambda x: x**-1, 0, inf),
    (cg.exp, 1000, inf),
    (lambda x: x * x, 1e200, inf),
    (lambda x: x.sqrt(), -1, nan),
]


@pytest.mark.parametrize("make", [cg.Value, lambda x: cg.tensor(float(x))])
@pytest.mark.parametrize(("f", "x", "expected"), NOT_FINITE)
def test_outside_the_domain_gives_inf_or_nan_and_a_warning(make, f, x, expected):
    with pytest.warns(RuntimeWarning):
        found = f(make(x)).item()
    assert type(found) is float
    np.testing.assert_equal(found, expected)


@both_kinds
def test_a_nan_in_an_unused_branch_reaches_no_derivative(kind):
    def f(x):
        return (1 + cg.where(x > 0, cg.tanh(cg.sqrt(x)), x)) ** 3

    x = -2.0 if kind == "value" else np.array(-2.0)
    with pytest.warns(RuntimeWarning, match="sqrt"):
        assert backpropagated(f, x, kind=kind) == (-1, [3])
        assert cg.grad(cg.grad(f))(x) == -6
        assert cg.jvp(f, (x,), (1.0,)) == (-1, 3)


@pytest.mark.parametrize("zero", [0.0, np.array(0.0)])
def test_second_derivatives_where_a_gradient_merely_happens_to_be_zero(zero):
    assert cg.grad(cg.grad(lambda x: cg.sin(x) ** 2))(zero) == 2
    assert cg.grad(cg.grad(cg.grad(lambda x: x**2)))(zero) == 0
    assert cg.hessian(lambda x, y: x**y, (0, 1))(zero + 2, zero)[0][1] == 0.5


def test_second_derivatives_of_a_product_with_zeros():
    expected = [[0, 3, 0], [3, 0, 0], [0, 0, 0]]
    np.testing.assert_array_equal(cg.hessian(cg.prod)([0.0, 0.0, 3.0]), expected)


@both_kinds
def test_a_non_finite_loss_names_the_first_op_and_its_inputs(kind):
    def f(x):
        return cg.where(x > 0, cg.sqrt(x), 0) + cg.exp(cg.log(x) * 2)

    with pytest.warns(RuntimeWarning) as caught:
        value, _ = backpropagated(f, -3.0, kind=kind)
    assert math.isnan(value)
    assert "the first op to go non-finite was log(-3) = nan" in str(caught[-1].message)
    assert "chalkgrad" not in caught[-1].filename.rpartition("tests")[2]


def test_the_warning_points_at_the_entry():
    with pytest.warns(RuntimeWarning) as caught:
        backpropagated(lambda x: (1 / x).sum(), [1.0, 0.0])
    assert "div(1, 0) = inf at index [1]" in str(caught[-1].message)


@both_kinds
def test_an_infinite_gradient_of_a_finite_loss_is_reported(kind):
    with pytest.warns(RuntimeWarning, match=r"gradient is not finite at sqrt\(0\)"):
        assert backpropagated(lambda x: 2 * cg.sqrt(3 * x), 0.0, kind=kind) == (0, [inf])


def test_small_integers_and_masks_are_computed_in_full_precision():
    pixels = cg.tensor(np.array([200, 100], np.uint8))
    assert (pixels + pixels).tolist() == [400, 200]
    assert (cg.tensor([2]) ** 70).item() == 2.0**70
    assert (cg.tensor([2]) ** -1).item() == 0.5
    assert cg.exp(pixels > 150).tolist() == [math.e, 1]
    assert cg.sigmoid(np.array([3], np.uint8))[0] == pytest.approx(cg.sigmoid(3.0))
