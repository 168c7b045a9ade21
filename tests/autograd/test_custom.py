import math
from contextvars import ContextVar

import numpy as np
import pytest
from differences import backpropagated

import chalkgrad as cg


@pytest.mark.parametrize("kind", ["value", "tensor"])
def test_a_users_op_works_like_a_built_in(kind):
    hypot = cg.elementwise("hypot", np.hypot, lambda a, b, out: a / out, lambda a, b, out: b / out)
    assert backpropagated(hypot, 3.0, 4.0, kind=kind) == (5, [0.6, 0.8])
    assert backpropagated(lambda b: hypot(3, b), 4.0, kind=kind) == (5, [0.8])
    assert cg.hessian(hypot)(3.0, 4.0) == pytest.approx(16 / 125)
    assert hypot(np.array([3, 6]), 4)[0] == 5


def test_numpy_functions_in_a_rule_give_higher_orders():
    sine = cg.elementwise("sine", np.sin, lambda x, out: np.cos(x))
    assert cg.grad(cg.grad(cg.grad(sine)))(1.0) == pytest.approx(-math.cos(1))


def test_a_name_can_be_used_again_and_old_graphs_keep_their_rule():
    x = cg.Value(2.0)
    cg.elementwise("again", lambda x: x * x, lambda x, out: 0 * x)
    old = x.again()
    cg.elementwise("again", lambda x: x * x, lambda x, out: 2 * x)
    (old + x.again()).backward()
    assert x.grad == 4
    assert cg.tensor([3.0]).again().item() == 9


@pytest.mark.parametrize("name", ["relu", "sum", "data"])
def test_a_built_in_name_is_not_taken_over(name):
    mine = cg.elementwise(name, lambda x: 5 * x, 5)
    x = cg.tensor(-1.0)
    assert (mine(x).item(), x.relu().item(), x.sum().item(), x.data) == (-5, 0, -1, -1)


@pytest.mark.parametrize("kind", ["value", "tensor"])
def test_a_users_op_gives_nan_rather_than_a_complex_number(kind):
    root = cg.elementwise("root", lambda x: x**0.5, lambda x, out: 0.5 * x**-0.5)
    with pytest.warns(RuntimeWarning):
        value, (slope,) = backpropagated(root, -4.0, kind=kind)
    assert math.isnan(value)
    assert math.isnan(slope)


def test_a_users_op_cannot_write_to_a_saved_array():
    def doubled(x):
        x *= 2
        return x

    t = cg.ones(2)
    with pytest.raises(ValueError, match="read-only"):
        cg.elementwise("doubled", doubled, 2)(t)
    assert t.tolist() == [1, 1]


def test_a_users_op_cannot_hide_a_parameter():
    w = cg.Value(2.0)
    with pytest.raises(TypeError, match="as an input"):
        cg.elementwise("scaled", lambda x: w * x, lambda x, out: w)(cg.Value(1.0))


def test_a_structural_op_has_higher_orders():
    flip = cg.structural("flip", lambda x: x[::-1], lambda g, x, out: g[::-1])
    np.testing.assert_array_equal(cg.hessian(lambda x: flip(x) @ x)([1.0, 2.0]), [[0, 2], [2, 0]])


def test_a_structural_rule_of_the_wrong_shape_is_named():
    head = cg.structural("head", lambda x: x[:1], lambda g, x, out: g)
    with pytest.raises(ValueError, match=r"head's rule for input 0 gave shape \(1,\)"):
        backpropagated(lambda x: head(x).sum(), [1.0, 2.0])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("f", lambda x: x, lambda x: 1), "then out"),
        (("f", lambda x, y: x, lambda x, out: 1), "one rule for each input"),
        (("f", np.sin), "one rule for each input"),
        ((np.sin, np.cos), "its name"),
    ],
)
def test_a_wrong_declaration_is_refused_at_once(arguments, cause):
    with pytest.raises(TypeError, match=cause):
        cg.elementwise(*arguments)


def test_rules_may_use_tensors():
    x, gain = np.array([1.0, 2.0, 3.0]), cg.tensor(2.0, requires_grad=True)
    double = cg.elementwise("twice", lambda x: 2 * x, lambda x, out: gain * cg.ones_like(x))
    shift = cg.structural(
        "shift", lambda x: np.append(0, x[:-1]), lambda g, x, out: cg.cat([g[1:], cg.zeros(1)])
    )
    for op, expected in [(double, 2 * np.eye(3)), (shift, np.eye(3, k=-1))]:
        leaf = cg.tensor(x, requires_grad=True)
        op(leaf).sum().backward()
        np.testing.assert_array_equal(leaf.grad, expected.sum(0))
        np.testing.assert_array_equal(cg.jacobian(op)(x), expected)
        np.testing.assert_array_equal(cg.jvp(op, (x,), (x,))[1], expected @ x)


def test_rules_see_the_callers_context():
    gain = ContextVar("gain", default=1.0)
    scaled = cg.elementwise("scaled", lambda x: gain.get() * x, lambda x, out: gain.get())
    x, settings = cg.tensor(1.0, requires_grad=True), np.geterr()
    gain.set(5.0)
    scaled(x).backward()
    assert (x.grad, np.geterr()) == (5, settings)
