"""Whole random programs: each way to differentiate them must agree with the others."""

import numpy as np
from differences import backpropagated, central_differences
from hypothesis import given, note, settings
from hypothesis import strategies as st
from programs import random_program

import chalkgrad as cg

seeded = settings(max_examples=80, derandomize=True, deadline=None, database=None)


@st.composite
def programs(draw, **kinds):
    """A program, a point, and a direction in which to move from it."""
    seed = draw(st.integers(0, 2**32))
    program = random_program(seed, length=draw(st.integers(1, 6)), **kinds)
    note(str(program))
    return program, program.point(seed, 0.7), program.point(seed + 1)


def assert_close(ours, theirs, tolerance):
    ours, theirs = (np.concatenate([np.ravel(x) for x in parts]) for parts in (ours, theirs))
    scale = max(1, np.abs(theirs).max())
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * scale, equal_nan=False)


def every_argument(point):
    return tuple(range(len(point)))


@seeded
@given(programs(kinks=False))
def test_gradients_match_finite_differences(case):
    f, point, _ = case
    assert_close(backpropagated(f, *point)[1], central_differences(f, point), 1e-6)


@seeded
@given(programs(kinks=False))
def test_second_derivatives_match_finite_differences(case):
    f, point, direction = case
    gradient = cg.grad(f, every_argument(point))

    def slope(*inputs):
        return sum((g * v).sum() for g, v in zip(gradient(*inputs), direction, strict=True))

    above, below = (
        gradient(*[np.array(x + h * v) for x, v in zip(point, direction, strict=True)])
        for h in (1e-6, -1e-6)
    )
    expected = [(a - b) / 2e-6 for a, b in zip(above, below, strict=True)]
    assert_close(cg.grad(slope, every_argument(point))(*point), expected, 1e-6)


@seeded
@given(programs())
def test_backward_grad_and_jvp_agree(case):
    f, point, direction = case
    value, gradients = backpropagated(f, *point)
    assert_close(cg.grad(f, every_argument(point))(*point), gradients, 1e-12)
    slope = sum(np.vdot(g, v) for g, v in zip(gradients, direction, strict=True))
    assert_close(cg.jvp(f, point, direction), (value, slope), 1e-11)


@seeded
@given(programs())
def test_jvp_of_the_gradient_is_the_hessian_times_the_tangent(case):
    program, (x, *rest), (v, *_) = case

    def f(x):
        return program(x, *map(cg.tensor, rest))

    expected = np.tensordot(cg.hessian(f)(x), v, v.ndim)
    assert_close([cg.jvp(cg.grad(f), (x,), (v,))[1]], [expected], 1e-10)


@seeded
@given(programs(scalar=True))
def test_values_and_tensors_agree_to_second_order(case):
    f, point, _ = case
    numbers = [float(x) for x in point]
    ours, theirs = backpropagated(f, *numbers, kind="value"), backpropagated(f, *point)
    assert_close(ours, theirs, 1e-12)
    hessian = cg.hessian(f, every_argument(point))
    assert_close(hessian(*numbers), hessian(*point), 1e-11)
