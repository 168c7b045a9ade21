"""Some ops choose their method by the size or the range of the input. Each must agree."""

import itertools
import math

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad.nn import functional as F


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


@pytest.mark.parametrize("exponent", [-3, -2, -1, 0, 1, 2, 3, 4.0, 5.0])
def test_whole_powers_of_negative_numbers(exponent):
    numbers = np.array([-2.5, -1.0, -0.3, 0.7])
    x = cg.tensor(numbers, requires_grad=True)
    y = x**exponent
    y.sum().backward()
    np.testing.assert_allclose(y.data, [math.pow(a, exponent) for a in numbers], rtol=1e-15)
    np.testing.assert_allclose(x.grad, exponent * numbers ** (exponent - 1.0), rtol=1e-15)


@pytest.mark.parametrize("slope", [-0.5, 0.0, 0.01, 1.0, 2.0])
def test_leaky_relu_with_any_slope(slope):
    x = np.array([-3.0, 0.0, 2.0, np.inf])
    assert cg.leaky_relu(x, slope).tolist() == [-3 * slope, 0, 2, np.inf]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [1, 29, 31, 299, 301, 1e4])
def test_softmax_on_both_sides_of_the_need_for_a_shift(size, dtype):
    x = np.array([[size, -size, size - 1], [-size, -size, -size]], dtype)
    exact = x - np.logaddexp.reduce(x.astype(np.float64), 1, keepdims=True)
    np.testing.assert_allclose(cg.log_softmax(x), exact, rtol=1e-6)
    np.testing.assert_allclose(cg.softmax(x), np.exp(exact), rtol=1e-5, atol=1e-37)


def test_sums_over_every_choice_of_axes():
    x = normal(2, 3, 4, 5)
    for n, keepdims in itertools.product(range(5), [False, True]):
        for axis in itertools.combinations(range(4), n):
            ours = cg.sum(x, axis=axis, keepdims=keepdims)
            np.testing.assert_allclose(ours, x.sum(axis, keepdims=keepdims), strict=True)


ROWS = np.random.default_rng(0).integers(-40, 40, (3, 50))


@pytest.mark.parametrize(
    "key",
    [
        *[ROWS, (..., ROWS), (ROWS, ROWS[::-1]), (ROWS, None, 3), normal(40, 40) > -2],
        *[
            np.s_[:, ROWS],
            np.s_[:, :, [ROWS, ROWS]],
            np.s_[1:, ROWS],
            np.s_[:, normal(40) > -1],
        ],
    ],
)
def test_many_repeated_indices_add_up_their_gradients(key):
    x = cg.tensor(normal(40, 40, 40), requires_grad=True)
    seed = normal(*x[key].shape)
    x[key].backward(seed)
    expected = np.zeros(x.shape)
    np.add.at(expected, key, seed)
    np.testing.assert_allclose(x.grad, expected)


@pytest.mark.parametrize("classes", [3, 200])
def test_the_likelihood_s_gradient_reaches_only_the_true_class(classes):
    log_p = cg.tensor(normal(2, classes), requires_grad=True)
    F.nll_loss(log_p, [2, 0], reduction="none").backward([3.0, np.inf])
    expected = np.zeros((2, classes))
    expected[0, 2], expected[1, 0] = -3, -np.inf
    np.testing.assert_array_equal(log_p.grad, expected)


@pytest.mark.parametrize("pool", [F.max_pool2d, F.avg_pool2d])
@pytest.mark.parametrize("decimals", [0, 9], ids=["ties", "no ties"])
def test_pooling_a_batch_equals_pooling_its_parts(pool, decimals):
    whole, parts = (
        cg.tensor(normal(10, 3, 7, 6).round(decimals), requires_grad=True) for _ in "ab"
    )
    at_once = pool(whole, 3, 2, 1)
    one_by_one = cg.cat([pool(part, 3, 2, 1) for part in parts.split(3)])
    for out in (at_once, one_by_one):
        out.backward(normal(*out.shape))
    np.testing.assert_allclose(at_once.data, one_by_one.data, atol=1e-15)
    np.testing.assert_allclose(whole.grad, parts.grad, atol=1e-15)
