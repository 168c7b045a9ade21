import math

import numpy as np
import pandas as pd
import pytest
from differences import backpropagated, central_differences

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.autograd.node import ancestors
from chalkgrad.nn import features
from chalkgrad.nn.features import FeatureMap

POINTS = np.array([[0.5, -1.0, 0.0], [2.0, 0.3, 1.5]])


def test_the_basis_of_degree_three_in_two_variables():
    names = ["1", "x₁", "x₂", "x₁²", "x₁x₂", "x₂²", "x₁³", "x₁²x₂", "x₁x₂²", "x₂³"]
    assert features.polynomial_names(2, 3) == names
    assert features.polynomial_names(2, 3, latex=True)[7] == "x_{1}^{2} x_{2}"
    expected = [1, 2, 3, 4, 6, 9, 8, 12, 18, 27]
    assert features.polynomial(pd.DataFrame([[2, 3]]), 3).tolist() == [expected]
    assert [v.data for v in features.polynomial([Value(2), Value(3)], 3)] == expected


@pytest.mark.parametrize("degree", range(5))
@pytest.mark.parametrize("variables", [1, 2, 3])
def test_polynomials_agree_with_scikit_learn(variables, degree):
    from sklearn.preprocessing import PolynomialFeatures

    X = POINTS[:, :variables]
    found = features.polynomial(X, degree)
    np.testing.assert_allclose(found, PolynomialFeatures(degree).fit_transform(X))
    size = math.comb(variables + degree, degree)
    assert found.shape[1] == features.polynomial_count(variables, degree) == size
    assert len(features.polynomial_names(variables, degree)) == size


@pytest.mark.parametrize(
    "phi",
    [
        features.Polynomial(3),
        features.Polynomial(1),
        features.Polynomial(0),
        features.Polynomial(2, include_bias=False),
        FeatureMap(lambda x: [1, x[0] * x[1], np.sin(x[2])]),
        FeatureMap(lambda X: (X**2).sum(1), batched=True),
        FeatureMap(lambda x: [1.0, 2.0]),
    ],
)
def test_a_map_is_one_step_with_first_and_second_derivatives(phi):
    def f(X):
        return cg.sin(phi(X)).sum()

    def slope(X):
        return (cg.grad(f)(X) * POINTS).sum()

    for X in (cg.tensor(POINTS), cg.tensor(POINTS, requires_grad=True)):
        out = phi(X)
        assert out.inputs[0] is X
        assert (len(ancestors(out)), out.op.notation.symbol) == (2, "Φ")
    np.testing.assert_allclose(
        backpropagated(f, POINTS)[1], central_differences(f, [POINTS]), atol=1e-6
    )
    np.testing.assert_allclose(
        [cg.grad(slope)(POINTS)], central_differences(slope, [POINTS]), atol=1e-5, rtol=1e-6
    )


@pytest.mark.parametrize(
    "phi",
    [
        lambda x: abs(x[0] - x[1]),
        lambda x: [math.fabs(x[0] - x[1])],
        lambda x: np.ptp(x),
        lambda x: (x[0] - x[1]).abs(),
        lambda x: 0 if x[0] == x[1] else 1,
    ],
)
def test_any_function_is_a_map(phi):
    X, y = cg.datasets.xor()
    assert FeatureMap(phi)(X).tolist() == y[:, None].tolist()


def test_a_map_keeps_values_scalar():
    x = [Value(2.0), Value(3.0)]
    (gap,) = FeatureMap(lambda x: abs(x[0] - x[1]))(x)
    out = nn.Neuron(2, weights=[1, 1])(FeatureMap(lambda x: x**2)(x)) + gap
    out.backward()
    assert (type(out), out.data, x[0].grad, x[1].grad) == (Value, 14, 3, 7)


def test_a_row_of_one_number_acts_as_that_number():
    assert FeatureMap(lambda x: [1, x, x**2])([[2], [3]]).tolist() == [[1, 2, 4], [1, 3, 9]]


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("requires_grad", [False, True])
def test_a_parameter_inside_a_map_gets_its_gradient(batched, requires_grad):
    U, scale = cg.ones(3, 2, requires_grad=True), Value(2.0)
    X = cg.tensor(POINTS, requires_grad=requires_grad)
    FeatureMap(lambda x: (x @ U) * scale, batched=batched)(X).sum().backward()
    np.testing.assert_allclose(U.grad[:, 0], 2 * POINTS.sum(0))
    assert scale.grad == pytest.approx(2 * POINTS.sum())
    assert not requires_grad or (X.grad == 4).all()
    assert len(FeatureMap(nn.Linear(3, 2)).parameters()) == 2


def test_a_map_that_would_cut_a_gradient_is_refused():
    w = Value(1.0)
    with pytest.raises(TypeError, match=r"cg\.exp"):
        FeatureMap(lambda x: math.exp(w * x[0]))(POINTS)
    with pytest.raises(TypeError, match=r"cg\.exp"):
        FeatureMap(lambda x: math.exp(x[0]))(cg.tensor(POINTS, requires_grad=True))


def test_later_changes_do_not_reach_a_recorded_map():
    factor, X = np.array([2.0]), cg.ones(1, 1, requires_grad=True)
    out = FeatureMap(lambda x: factor * x)(X)
    factor[0] = 5
    out.backward()
    assert X.grad.tolist() == [[2]]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: features.polynomial([1, 2, 3], 2), r"reshape\(-1, 1\)"),
        (lambda: features.polynomial(np.ones((1, 784)), 5), "lower the degree"),
        (lambda: features.polynomial(POINTS, 10**9), "at most 1000"),
        (lambda: features.polynomial(POINTS, -1), "at least 0"),
        (lambda: features.polynomial(POINTS, 2.5), "whole number"),
        (lambda: FeatureMap(lambda X: X[:, 0])(POINTS), "batched=True"),
        (lambda: FeatureMap(lambda x: [x, x])(POINTS[0]), r"reshape\(-1, 1\)"),
        (lambda: FeatureMap(lambda x: x[x > 0])(POINTS), "as many features"),
        (lambda: FeatureMap(lambda X: X.T, batched=True)(POINTS), "a row for each"),
        (lambda: FeatureMap(lambda x: None)(POINTS), "returned None"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises((ValueError, TypeError, IndexError), match=message):
        mistake()
