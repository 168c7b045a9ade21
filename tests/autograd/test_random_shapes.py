"""Ops on random shapes: NumPy's values, and derivatives that match finite differences."""

import numpy as np
import pytest
from differences import backpropagated
from hypothesis import given
from hypothesis import strategies as st
from random_shapes import KINDS, seeded

import chalkgrad as cg

each_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)


def bent(case):
    """One number that depends on each entry differently, and not linearly."""

    def f(*inputs):
        out = case(*inputs).ravel()
        return cg.sin(out * np.linspace(0.3, 1, len(out))).sum()

    return f


def change_along(function, point, direction, h=1e-6):
    above, below = (
        function(*[np.array(x + step * v) for x, v in zip(point, direction, strict=True)])
        for step in (h, -h)
    )
    return (above - below) / (2 * h)


@each_kind
@seeded
@given(st.data())
def test_values_and_first_derivatives(kind, data):
    case = data.draw(kind())
    point, direction = case.point(), case.point(1)
    ours, expected = case(*map(cg.tensor, point)).data, case(*point, lib=np)
    np.testing.assert_allclose(ours, expected, rtol=1e-12, atol=1e-15, strict=True)

    _, gradients = backpropagated(bent(case), *point)
    assert [g.shape for g in gradients] == case.shapes
    slope = sum(np.vdot(g, v) for g, v in zip(gradients, direction, strict=True))
    measured = change_along(lambda *x: bent(case)(*map(cg.tensor, x)).item(), point, direction)
    assert slope == pytest.approx(measured, rel=1e-6, abs=1e-6)


@each_kind
@seeded
@given(st.data())
def test_second_derivatives_and_jvp(kind, data):
    case = data.draw(kind())
    point, direction = case.point(), case.point(1)
    gradient = cg.grad(bent(case))
    measured = change_along(gradient, point, direction)
    np.testing.assert_allclose(cg.jvp(gradient, point, direction)[1], measured, 1e-5, 1e-5)

    blocks = cg.jacobian(case, tuple(range(len(point))))(*point)
    product = sum(np.tensordot(J, v, v.ndim) for J, v in zip(blocks, direction, strict=True))
    np.testing.assert_allclose(cg.jvp(case, point, direction)[1], product, 1e-10, 1e-12)
