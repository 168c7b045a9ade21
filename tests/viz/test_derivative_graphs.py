"""The graph of a derivative shows its maths, and not how the engine keeps it safe."""

import math

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Value


def ops(root):
    return [op for _, op in cg.to_networkx(root).nodes(data="op") if op]


def second_derivative(x):
    return cg.grad(cg.grad(lambda t: cg.sin(t) * cg.exp(t)))(x)


def test_the_argument_of_grad_is_not_drawn_as_a_copy():
    x = Value(2.0)
    slope = cg.grad(cg.sin)(x)
    assert [card.gate for card in cg.draw(slope, path=x).schematic.cards.values()] == [
        "",
        r"$\mathrm{cos}$",
    ]


def test_a_copy_that_the_user_wrote_stays():
    x = Value(2.0)
    assert ops(x * x.clone()) == ["clone", "mul"]


def test_the_slope_of_a_square_has_no_first_power():
    assert "pow" not in ops(cg.grad(lambda t: t**2)(Value(2.0)))


def test_guards_against_inf_are_left_out():
    x = Value(2.0)
    curvature = second_derivative(x)
    assert not {"clone", "_fresh", "where", "isfinite", "logical_or"} & set(ops(curvature))
    assert "isfinite" not in "".join(map(str, cg.Stepper(curvature)))
    assert "isfinite" not in str(cg.formula(curvature, wrt=x))


def test_a_guard_that_meets_inf_stays():
    x = Value(0.0)
    guarded = cg.grad(cg.grad(lambda t: t * cg.sqrt(t)))(x)
    assert "where" in ops(guarded)


def test_steps_and_tables_still_end_on_the_gradient():
    x = Value(2.0)
    curvature = second_derivative(x)
    third = 2 * math.exp(2) * (math.cos(2) - math.sin(2))
    stepper = cg.Stepper(curvature)
    stepper.goto(-1)
    assert stepper.gradient(x) == pytest.approx(third)
    for mode in ("reverse", "forward"):
        assert f"{-third:.2f}" in str(cg.trace_table(curvature, wrt=x, mode=mode))


def test_a_derivative_with_respect_to_data():
    x, w = cg.randn(3), cg.randn(3, requires_grad=True)
    penalty = cg.grad(lambda t: cg.tanh(w * cg.sin(t)).sum())(x).sum()
    assert not {"clone", "_fresh"} & set(ops(penalty))
    stepper = cg.Stepper(penalty)
    stepper.goto(-1)
    penalty.backward()
    np.testing.assert_allclose(stepper.gradient(w), w.grad)
    table = cg.trace_table(penalty, wrt=w, mode="forward", direction=np.ones(3))
    assert f"{abs(w.grad.sum()):.4g}" in str(table).splitlines()[-1]
