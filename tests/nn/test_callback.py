"""The callback of `fit` sees the run as it goes, and can end it but not disturb it."""

import random

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F

X, y = cg.datasets.moons(12, noise=0.1, seed=0)


def trained(watch, scalar=False, epochs=4, **options):
    cg.manual_seed(0)
    layers = nn.Linear(2, 4), nn.BatchNorm1d(4), nn.Dropout(0.3), nn.Linear(4, 1)
    model = nn.MLP(2, [2, 1], activation="tanh") if scalar else nn.Sequential(*layers)
    callback = watch and (lambda history: watch(model, history))
    history = cg.fit(
        model, X, y * 1.0, F.mse_loss, epochs=epochs, batch_size=6, callback=callback, **options
    )
    return model, history


def state(model):
    return [np.asarray(cg.as_tensor(x).value).tolist() for x in model.state_dict().values()]


@pytest.mark.parametrize("scalar", [False, True])
@pytest.mark.parametrize("compile", [False, True])
def test_it_sees_each_epoch_and_disturbs_nothing(compile, scalar):
    seen = []

    def meddle(model, history):
        seen.append((state(model), list(history.loss), len(history.val_loss)))
        cg.plot.decision_boundary(model, X, y)
        output = model([1.0, 2.0]) if scalar else model(cg.randn(5, 2)).sum()
        output.backward()
        cg.manual_seed(random.random() * 100)
        model.eval()
        cg.set_grad_enabled(False)

    options = {"scalar": scalar, "compile": compile, "validation": (X, y * 1.0)}
    model, history = trained(meddle, **options)
    after = cg.rand(1).item(), random.random()
    alone, expected = trained(None, **options)
    assert after == (cg.rand(1).item(), random.random())
    assert (history, state(model), model.training) == (expected, state(alone), True)
    assert seen[1] == (state(trained(None, epochs=2, **options)[0]), expected.loss[:2], 2)
    assert len(seen) == 4


@pytest.mark.parametrize("kind", [bool, np.bool_, cg.tensor])
def test_true_stops_the_run(kind):
    _, history = trained(lambda _, history: kind(len(history.loss) == 2))
    assert (len(history.loss), history.stopped, history.interrupted) == (2, True, False)
    assert repr(history).endswith("stopped)")


@pytest.mark.parametrize("answer", [None, 1, "loss.png", [True], np.array([True, True])])
def test_nothing_else_stops_it(answer):
    _, history = trained(lambda *_: answer)
    assert (len(history.loss), history.stopped) == (4, False)


@pytest.mark.parametrize("compile", [False, True])
def test_changes_to_the_weights_and_the_rate_apply_from_the_next_epoch(compile):
    model = nn.Linear(2, 1)
    optimizer = cg.optim.SGD(model.parameters(), lr=0.1)

    def reset(history):
        model.weight.data[:], model.bias.data[:] = 0, 0
        optimizer.param_groups[0]["lr"] = 0.0

    options = {"epochs": 3, "batch_size": 6, "compile": compile, "callback": reset}
    history = cg.fit(model, X, y * 1.0, F.mse_loss, optimizer, **options)
    assert history.loss[1:] == pytest.approx([0.5, 0.5])


def test_errors():
    model = nn.Linear(2, 1)
    with pytest.raises(TypeError, match="callback is a function"):
        cg.fit(model, X, y * 1.0, F.mse_loss, callback=[print])
    with pytest.raises(ZeroDivisionError):
        cg.fit(model, X, y * 1.0, F.mse_loss, callback=lambda history: 1 / 0)
    assert model.training
