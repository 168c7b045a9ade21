import math

import numpy as np
import pytest
from scipy.optimize import minimize, rosen_der, rosen_hess

import chalkgrad as cg
from chalkgrad import Tensor, Value, grad, hessian, jacobian, jvp, value_and_grad


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def test_plain_numbers_give_plain_numbers():
    value, slope = value_and_grad(lambda x: x**3)(2)
    assert (type(value), type(slope), value, slope) == (float, float, 8, 12)
    x = np.array([0.5, -1.0, 2.0])
    assert type(grad(rosenbrock)(x)) is np.ndarray
    np.testing.assert_allclose(grad(rosenbrock)(x), rosen_der(x))
    np.testing.assert_allclose(hessian(rosenbrock)(x), rosen_hess(x))


def test_scipy_minimizes_with_it():
    found = minimize(value_and_grad(rosenbrock), np.zeros(3), jac=True)
    np.testing.assert_allclose(found.x, 1, atol=1e-5)


def test_any_order():
    f = cg.sin
    for expected in (math.cos(1), -math.sin(1), -math.cos(1), math.sin(1), math.cos(1)):
        f = grad(f)
        assert f(1.0) == pytest.approx(expected)


@pytest.mark.parametrize("one", [1.0, np.array(1.0), Value(1.0), cg.tensor(1.0)])
def test_nested_levels_are_not_confused(one):
    assert grad(lambda x: x * grad(lambda y: x + y)(1.0))(one) == 1
    assert grad(lambda x: x * grad(lambda y: x * y)(x))(one) == 2
    assert grad(lambda x: x * jvp(lambda y: x + y, (x,), (1.0,))[1])(one) == 1
    assert jvp(lambda x: x * jvp(lambda y: x * y, (1.0,), (x,))[1], (one,), (1.0,))[1] == 3


def test_a_jvp_depends_on_its_tangent():
    assert grad(lambda v: jvp(lambda y: y**3, (2.0,), (v,))[1])(1.0) == 12


def test_one_node_in_two_places_is_two_variables():
    x = Value(3.0)
    assert grad(lambda a, b: a * b * b, (0, 1))(x, x) == (9, 18)


def test_nodes_give_nodes_that_can_be_differentiated_again():
    x, w = Value(2.0), cg.tensor([1.0, 2.0], requires_grad=True)
    slope = grad(lambda x: x**3)(x)
    assert (type(slope), x.has_grad) == (Value, False)
    slope.backward()
    assert x.grad == 12
    penalty = (grad(lambda x: (w * x * x).sum())(cg.ones(2)) ** 2).sum()
    assert w.grad is None
    penalty.backward()
    assert w.grad.tolist() == [8, 16]


def test_a_constant_gives_a_constant():
    slopes = grad(lambda x: (x * x).sum())(cg.arange(2))
    assert (type(slopes), slopes.requires_grad, slopes.tolist()) == (Tensor, False, [0, 2])


def test_transforms_work_under_no_grad():
    with cg.no_grad():
        assert hessian(lambda x: x**3)(2.0) == 12
        assert jvp(lambda x: x**3, (2.0,), (1.0,)) == (8, 12)
        assert not grad(lambda x: x**3)(Value(2.0)).requires_grad


def test_arguments_keep_their_form():
    def f(scale, params, offset=0):
        return scale * (params["w"].sum() * params["b"][0] + offset)

    found = grad(f, argnums=1)(2.0, {"w": np.ones(2), "b": [3.0, 4.0]}, offset=1)
    assert (found["w"].tolist(), found["b"]) == ([6, 6], [4, 0])


def test_an_unused_argument_has_gradient_zero():
    assert grad(lambda x: 3.0)(1.0) == 0
    assert grad(lambda x, y: y * 2)(np.ones(2), 1.0).tolist() == [0, 0]
    assert jvp(lambda x: 3.0, (1.0,), (1.0,)) == (3, 0)


def test_jacobian_shapes():
    A = np.arange(6.0).reshape(2, 3)
    np.testing.assert_array_equal(jacobian(lambda x: A @ x)(np.ones(3)), A)
    assert jacobian(lambda X: X.T @ X)(A).shape == (3, 3, 2, 3)
    assert jacobian(lambda x: x[:0])(np.ones(3)).shape == (0, 3)
    assert hessian(lambda x, y: x * x * y, (0, 1))(1.0, 3.0) == ((6, 2), (2, 0))


def test_jvp_is_the_jacobian_times_the_tangent():
    x, v = np.array([0.3, -1.2, 2.0]), np.array([1.0, 0.5, -2.0])
    value, change = jvp(cg.softmax, (x,), (v,))
    np.testing.assert_allclose(value, cg.softmax(x))
    np.testing.assert_allclose(change, jacobian(cg.softmax)(x) @ v)
    np.testing.assert_allclose(jvp(grad(rosenbrock), (x,), (v,))[1], rosen_hess(x) @ v)
    assert jvp(lambda x: (x * x, 2 * x), (3.0,), (1.0,)) == ((9, 6), (6, 2))


@pytest.mark.parametrize("added", [1, 1e20, math.inf])
@pytest.mark.parametrize("leaf", [Value, lambda x: cg.tensor(x, requires_grad=True)])
def test_a_write_inside_the_function_does_not_change_a_second_derivative(leaf, added):
    w = leaf(3.0)

    def f(x):
        out = w * x * x
        w.data += added
        return out

    assert grad(grad(f))(1.0) == 6


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: grad(lambda x: x)(np.ones(2)), "jacobian"),
        (lambda: grad(lambda x: None)(1.0), "must return numbers"),
        (lambda: grad(lambda x: x, 1)(1.0), "argnums"),
        (lambda: grad(math.sin)(1.0), "cg.exp"),
        (lambda: jvp(cg.sin, 1.0, 1.0), "tuple"),
        (lambda: jvp(cg.sin, (1.0,), (1.0, 2.0)), "one for each input"),
        (lambda: jvp(cg.sin, (np.ones(2),), (np.ones(3),)), "doesn't fit"),
    ],
)
def test_mistakes_name_their_cause(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()


@pytest.mark.parametrize(("inputs", "outputs"), [(3, 2), (200, 300), (5000, 3), (2, 50_000)])
def test_jacobians_of_every_aspect(inputs, outputs):
    numbers = np.random.default_rng(0)
    A, x = numbers.normal(size=(outputs, inputs)) / inputs, numbers.normal(size=inputs)
    by_x, by_shift = jacobian(lambda x, shift: cg.sin(A @ x + shift), (0, 1))(x, 0.5)
    slope = np.cos(A @ x + 0.5)
    np.testing.assert_allclose(by_x, slope[:, None] * A, atol=1e-14, strict=True)
    np.testing.assert_allclose(by_shift, slope, atol=1e-14, strict=True)


@pytest.mark.parametrize("points", [5, 500])
def test_an_unused_nan_reaches_no_jacobian_and_no_tangent(points):
    t = np.linspace(-1, 1, 2 * points)

    def f(a):
        with np.errstate(invalid="ignore"):
            return cg.where(t > 0, cg.sqrt(a * t), 0.0)

    expected = np.sqrt(t.clip(0)) / 4
    np.testing.assert_allclose(jacobian(f)(4.0), expected)
    np.testing.assert_allclose(jvp(f, (4.0,), (1.0,))[1], expected)


def test_a_users_partial_may_broadcast_in_a_jacobian():
    scale = np.array([1.0, 2.0, 3.0])
    scaled = cg.elementwise("scaled", lambda x: scale * x, lambda x, out: scale)
    np.testing.assert_array_equal(jacobian(scaled)(np.ones(3)), np.diag(scale))
