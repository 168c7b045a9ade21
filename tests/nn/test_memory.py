import gc
import sys

import pytest

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F

X, Y = cg.tensor([[1.0, 2.0]] * 20), cg.tensor([0.5] * 20)


def loss_of(model):
    return (model(X[0]) - 0.5) ** 2


def by_hand(model, steps):
    for _ in range(steps):
        model.zero_grad()
        loss_of(model).backward()
        for p in model.parameters():
            p.data -= 0.01 * p.grad


def with_an_optimizer(model, steps):
    optimizer = cg.optim.Adam(model.parameters())
    for _ in range(steps):
        optimizer.zero_grad()
        loss_of(model).backward()
        optimizer.step()
    return optimizer


def with_fit(model, steps):
    return cg.fit(model, X, Y, F.mse_loss, epochs=steps // len(X), batch_size=1)


@pytest.fixture(autouse=True)
def collect_only_new_objects():
    """Searching all that the earlier tests have left would take longer than the training."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.parametrize("train", [by_hand, with_an_optimizer, with_fit])
@pytest.mark.parametrize("make", [lambda: nn.Neuron(2, activation="tanh"), lambda: nn.Linear(2, 1)])
def test_no_step_leaves_anything_behind(make, train):
    """The cycle collector is off, so a graph has to be freed as soon as it is dropped."""
    model, steps = make(), 1000
    train(model, 200)
    gc.collect()  # This also empties Python's free lists, whose blocks would count.
    gc.disable()
    try:
        before = sys.getallocatedblocks()
        _kept = train(model, steps)
        in_cycles = gc.collect()
        grown = sys.getallocatedblocks() - before
    finally:
        gc.enable()
    assert grown < steps / 4
    assert in_cycles < steps / 4
