"""Every op in the table, against central differences. A new op is checked without being listed."""

import math
import warnings
from itertools import product

import numpy as np
import pytest
from differences import backpropagated, central_differences

import chalkgrad as cg
from chalkgrad.autograd.methods.unary import unary_ops
from chalkgrad.autograd.node import ancestors
from chalkgrad.autograd.op import OPS, Elementwise

ALL = sorted(OPS.values(), key=lambda op: op.name)
DIFFERENTIABLE = [op for op in ALL if any(rule is not None for rule in op.rules)]
ELEMENTWISE = [op for op in ALL if isinstance(op, Elementwise) and not op.variadic]


def each(ops):
    return pytest.mark.parametrize("op", ops, ids=lambda op: op.name)


def example(op):
    return op.example or (lambda x, y: op(*(x, y, x * y)[: len(op.rules)]))


def scalar(op):
    """The example's entries, weighted unevenly and bent, so that no error cancels or hides."""

    def f(x, y):
        out = example(op)(x, y).ravel()
        return (cg.sin(out) * np.linspace(1, 2, len(out))).sum()

    return f


def points(op):
    """Positive inputs, which every op takes, and mixed signs where the op's domain has them."""
    positive = np.random.default_rng(0).uniform(0.1, 0.9, (2, 2, 3))
    yield positive
    mixed = 2 * positive * [[[1, -1, 1], [-1, -1, 1]], [[-1, -1, 1], [1, -1, -1]]]
    try:
        with np.errstate(all="raise"):
            example(op)(*map(cg.tensor, mixed))
    except (FloatingPointError, ValueError):
        return
    yield mixed


@each(ALL)
def test_the_example_uses_the_op(op):
    out = example(op)(*map(cg.tensor, next(points(op))))
    assert any(node.op is op for node in ancestors(out))


@each(DIFFERENTIABLE)
def test_first_derivatives(op):
    for point in points(op):
        _, gradients = backpropagated(scalar(op), *point)
        expected = central_differences(scalar(op), point)
        np.testing.assert_allclose(gradients, expected, rtol=1e-6, atol=1e-7)


@each(DIFFERENTIABLE)
def test_second_derivatives(op):
    def slope(x, y):
        along_x, along_y = cg.grad(scalar(op), (0, 1))(x, y)
        return ((along_x + 2 * along_y) * np.arange(1, 7).reshape(2, 3)).sum()

    for point in points(op):
        expected = central_differences(slope, point)
        np.testing.assert_allclose(cg.grad(slope, (0, 1))(*point), expected, rtol=1e-5, atol=1e-5)


@each(DIFFERENTIABLE)
def test_float32_gradients_stay_float32(op):
    point = next(points(op))
    _, single = backpropagated(scalar(op), *point.astype(np.float32))
    assert single[0].dtype == np.float32
    np.testing.assert_allclose(single, backpropagated(scalar(op), *point)[1], atol=1e-3)


def outcome(op, point, kind):
    make = cg.Value if kind == "value" else lambda x: cg.tensor(x, requires_grad=True)
    leaves = [make(x) for x in point]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            out = op(*leaves)
        except ValueError as error:
            return [math.nan], str(error).split()[:2]
        warned = bool(caught)
        if out.requires_grad:
            out.backward()
    return [out.item(), *[0.0 if x.grad is None else float(x.grad) for x in leaves]], warned


@each(ELEMENTWISE)
def test_a_value_behaves_as_a_tensor_does_even_at_the_extremes(op):
    numbers = [0.0, 0.5, 1.0, -2.0, 1000.0, -1000.0, 1e200, math.inf, -math.inf, math.nan]
    for point in product(numbers if len(op.rules) < 3 else numbers[::3], repeat=len(op.rules)):
        (ours, warned), (theirs, also_warned) = (outcome(op, point, k) for k in ("value", "tensor"))
        np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-300, err_msg=str(point))
        if np.isfinite(point).all():  # Past an inf, whether NumPy warns depends on the processor.
            assert warned == also_warned, point


@each([op for op in unary_ops() if op.rules[0] is not None])
def test_function_and_method_agree_on_every_kind_of_input(op):
    expected = op(np.array([0.5]))[0]
    for x in (cg.Value(0.5), cg.tensor(0.5)):
        assert op(x).item() == getattr(x, op.name)().item() == pytest.approx(expected)
    assert op(0.5) == pytest.approx(expected)
    assert op([0.5])[0] == expected


def test_a_rule_for_a_constant_input_is_never_run():
    def never(a, b, out):
        raise AssertionError("this input needs no gradient")

    scale = cg.elementwise("scale", lambda a, b: a * b, lambda a, b, out: b, never)
    for kind in ("value", "tensor"):
        assert backpropagated(lambda x: scale(x, x.detach()), 3.0, kind=kind) == (9, [3])


def rows_by_backward(f, point):
    """The Jacobians, from one plain backward pass for each entry of the result."""
    shape = f(*map(cg.tensor, point)).shape
    rows = [backpropagated(lambda *xs, at=at: f(*xs)[at], *point)[1] for at in np.ndindex(shape)]
    return [np.reshape([row[i] for row in rows], shape + x.shape) for i, x in enumerate(point)]


@each(DIFFERENTIABLE)
def test_the_stacked_jacobian_and_forward_mode_agree_with_backward(op):
    def f(x, y):
        out = example(op)(x, y).ravel()
        return cg.stack([out, cg.sin(out), out * out[0]]) + 0 * (x.sum() + y.sum())

    direction = np.random.default_rng(1).normal(size=(2, 2, 3))
    for point in points(op):
        expected = rows_by_backward(f, point)
        np.testing.assert_allclose(cg.jacobian(f, (0, 1))(*point), expected, 1e-10, 1e-12)
        change = sum(np.tensordot(J, v, 2) for J, v in zip(expected, direction, strict=True))
        np.testing.assert_allclose(cg.jvp(f, (*point,), (*direction,))[1], change, 1e-10, 1e-12)


@each([op for op in ALL if op.is_symmetric])
def test_a_symmetric_op_takes_its_inputs_in_any_order(op):
    x, y = next(points(op))
    np.testing.assert_allclose(op(x, y), op(y, x))
