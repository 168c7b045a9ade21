"""Compare a compiled function with the eager one."""

import numpy as np

import chalkgrad as cg
from chalkgrad.autograd.node import Node
from chalkgrad.autograd.transforms.trees import entries_of


def assert_equal(found, expected, tolerance=1e-11):
    """The same kinds of result, with the same dtypes and shapes, and numbers within rounding."""
    for ours, eager in zip(entries_of(found), entries_of(expected), strict=True):
        assert isinstance(ours, Node) == isinstance(eager, Node)
        assert isinstance(ours, cg.Value) == isinstance(eager, cg.Value)
        ours, eager = (np.asarray(x.value if isinstance(x, Node) else x) for x in (ours, eager))
        assert (ours.shape, ours.dtype) == (eager.shape, eager.dtype)
        limit = 1e-4 if eager.dtype == np.float32 else tolerance
        scale = np.abs(eager[np.isfinite(eager)]).max(initial=1)
        np.testing.assert_allclose(ours, eager, rtol=limit, atol=limit * scale)


def assert_replays(function, *calls, recordings=1, tolerance=1e-11):
    """Each call equals the eager one, and none of them got there by running eagerly."""
    compiled = cg.compile(function)
    for args in calls:
        assert_equal(compiled(*args), function(*args), tolerance)
    assert (compiled.recordings, compiled.eager_calls) == (recordings, 0)
    return compiled


def eagerly(function, optimizer=None):
    """What `cg.compile` stands for."""

    def step(*args):
        loss = function(*args)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step if optimizer else function


def frozen(tree):
    """A copy that no later call can change."""
    return [type(x)(x.value) if isinstance(x, Node) else np.copy(x) for x in entries_of(tree)]
