"""History that no gradient needs is kept for drawing, but only up to a limit."""

import operator
import tracemalloc

import pytest

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.autograd.node import ancestors


@pytest.mark.parametrize("is_watched", [False, True])
@pytest.mark.parametrize("add", [operator.iadd, operator.add])
def test_a_running_total_does_not_keep_every_step(add, is_watched):
    X, w = cg.ones(125_000), cg.ones(1, requires_grad=True)  # Each step makes over 1 MB.
    total = cg.tensor(0.0)
    tracemalloc.start()
    for step in range(400):
        if is_watched:
            assert total == step
        total = add(total, (X * w > 0).double().mean())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total.item() == 400
    assert peak < 100e6


def test_features_and_one_pass_to_an_accuracy_keep_their_history():
    X, y = map(cg.tensor, cg.datasets.moons())
    features = cg.cat([X, X**2, X[:, :1] * X[:, 1:]], 1)
    model = nn.Sequential(nn.Linear(5, 8), nn.ReLU(), nn.Linear(8, 2)).requires_grad_(False)
    accuracy = (model(features).argmax(1) == y).double().mean()
    assert {X, features, *model.parameters()} <= set(ancestors(accuracy))


def test_history_that_a_gradient_needs_is_never_dropped():
    h = w = cg.ones(125_000, requires_grad=True)
    for _ in range(70):
        h = h + w
    h.sum().backward()
    assert (w.grad == 71).all()


@pytest.mark.thorough
@pytest.mark.parametrize(("length", "is_fresh"), [(600, False), (1100, False), (130, True)])
def test_a_total_stays_small_when_each_step_has_a_long_history(length, is_fresh):
    def long_chain():
        scale = cg.ones(1)
        for _ in range(length):
            scale = scale * 1
        return scale

    X, scale, total = cg.ones(125_000), long_chain(), cg.tensor(0.0)
    tracemalloc.start()
    for _ in range(150):
        total += (X * (long_chain() if is_fresh else scale)).mean()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total.item() == 150
    assert peak < 70e6
