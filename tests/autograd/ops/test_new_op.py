"""An op that is declared with only its forward function and its rule works everywhere."""

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad.autograd.op import OPS
from chalkgrad.autograd.ops.structural import Structural

X = np.array([0.5, -1.0, 2.0, 1.5])


def by_hand(x):
    return x * x[[3, 0, 1, 2]]


@pytest.fixture
def neighbours():
    """Each entry times the one `shift` places before it. It is not linear, and has a setting."""

    def rolled(x, shift):
        return x[np.roll(np.arange(len(x)), shift)]

    op = Structural(
        "neighbours",
        lambda x, shift: x * np.roll(x, shift),
        lambda g, x, out, shift: g * rolled(x, shift) + rolled(g * x, -shift),
    )
    yield lambda x: op(x, shift=1)
    del OPS["neighbours"]


def test_every_transform(neighbours):
    for transform in (
        cg.jacobian,
        lambda f: cg.hessian(lambda x: cg.sin(f(x)).sum()),
        lambda f: lambda x: cg.jvp(f, (x,), (X[::-1],))[1],
        lambda f: cg.grad(lambda x: cg.jvp(f, (x,), (x,))[1].sum()),
    ):
        np.testing.assert_allclose(transform(neighbours)(X), transform(by_hand)(X))


def test_gradcheck(neighbours):
    assert cg.gradcheck(neighbours, [X], order=2).status == "passed"


def test_compiling(neighbours):
    pytest.importorskip("llvmlite")
    ours, theirs = (cg.tensor(X, requires_grad=True) for _ in range(2))
    step = cg.compile(lambda: neighbours(ours).sum(), cg.optim.SGD([ours], lr=0.1))
    for _ in range(3):
        step()
        theirs.data -= 0.1 * cg.grad(lambda x: by_hand(x).sum())(theirs.data)
    np.testing.assert_allclose(ours.data, theirs.data)
