"""Learning-rate schedules: their formulas, resuming, compiled steps, and PyTorch's numbers."""

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.optim import lr_scheduler


def own(s, o):
    class Warmup(s._LRScheduler):
        def get_lr(self):
            return [base * min(1, self.last_epoch / 4) for base in self.base_lrs]

    return Warmup(o)


# Each has its first six rates, from an optimizer whose own is 1.
SCHEDULES = {
    "step": (lambda s, o: s.StepLR(o, 2, 0.5), [1, 1, 0.5, 0.5, 0.25, 0.25]),
    "multi": (lambda s, o: s.MultiStepLR(o, [4, 1, 4], 0.5), [1, 0.5, 0.5, 0.5, 0.125, 0.125]),
    "exponential": (lambda s, o: s.ExponentialLR(o, 0.5), 0.5 ** np.arange(6)),
    "constant": (lambda s, o: s.ConstantLR(o, 0.5, 2), [0.5, 0.5, 1, 1, 1, 1]),
    "linear": (lambda s, o: s.LinearLR(o, 0.2, 0.8, 3), [0.2, 0.4, 0.6, 0.8, 0.8, 0.8]),
    "polynomial": (lambda s, o: s.PolynomialLR(o, 2, 2), [1, 0.25, 0, 0, 0, 0]),
    "lambda": (lambda s, o: s.LambdaLR(o, lambda t: 1 / (t + 1)), 1 / np.arange(1, 7)),
    "times": (lambda s, o: s.MultiplicativeLR(o, lambda t: 0.5), 0.5 ** np.arange(6)),
    "cosine": (lambda s, o: s.CosineAnnealingLR(o, 2, 0.2), [1, 0.6, 0.2, 0.6, 1, 0.6]),
    "restarts": (
        lambda s, o: s.CosineAnnealingWarmRestarts(o, 1, 3),
        [1, 1, 0.75, 0.25, 1, 0.969846],
    ),
    "cyclic": (
        lambda s, o: s.CyclicLR(o, 0.1, 0.5, 1, 2, "triangular2"),
        [0.1, 0.5, 0.3, 0.1, 0.3, 0.2],
    ),
    "exp range": (
        lambda s, o: s.CyclicLR(o, 0.1, 0.5, 1, mode="exp_range", gamma=0.5),
        [0.1, 0.3, 0.1, 0.15, 0.1, 0.1125],
    ),
    "one cycle": (
        lambda s, o: s.OneCycleLR(o, 0.5, 40, pct_start=0.1, div_factor=5),
        [0.1, 0.2, 0.4, 0.5, 0.499049, 0.496202],
    ),
    "three phases": (
        lambda s, o: s.OneCycleLR(
            o, 0.5, None, 3, 10, 0.1, "linear", div_factor=5, three_phase=True
        ),
        [0.1, 0.3, 0.5, 0.3, 0.1, 0.096],
    ),
    "sequential": (
        lambda s, o: s.SequentialLR(o, [s.LinearLR(o, 0.5, 1, 2), s.ExponentialLR(o, 0.5)], [3]),
        [0.5, 0.75, 1, 1, 0.5, 0.25],
    ),
    "chained": (
        lambda s, o: s.ChainedScheduler([s.ConstantLR(o, 0.5, 2), s.CosineAnnealingLR(o, 3, 0.1)]),
        [0.5, 0.4, 0.333333, 0.1, 0.325, 0.775],
    ),
    "own": (own, [0, 0.25, 0.5, 0.75, 1, 1]),
}


def run(scheduler, steps):
    seen = []
    for _ in range(steps):
        groups = scheduler.optimizer.param_groups
        assert scheduler.get_last_lr() == [group["lr"] for group in groups]
        seen.append([[x["lr"], *x.get("betas", [x.get("momentum")])] for x in groups])
        scheduler.optimizer.step()
        scheduler.step()
    return np.array(seen)


def made(name, library=cg, kind="SGD"):
    a, b = (library.zeros(1, requires_grad=True) for _ in "ab")
    optimizer = getattr(library.optim, kind)([{"params": [a]}, {"params": [b], "lr": 0.3}], lr=1.0)
    return SCHEDULES[name][0](library.optim.lr_scheduler, optimizer)


@pytest.mark.parametrize("name", SCHEDULES)
def test_rates_and_resuming(name, tmp_path):
    whole = run(made(name), 12)
    assert whole[:6, 0, 0] == pytest.approx(SCHEDULES[name][1], abs=1e-6)
    first, second = made(name), made(name)
    run(first, 4)
    cg.save({"s": first.state_dict(), "o": first.optimizer.state_dict()}, tmp_path / "run.npz")
    saved = cg.load(tmp_path / "run.npz")
    second.optimizer.load_state_dict(saved["o"])
    second.load_state_dict(saved["s"])
    assert run(second, 8).tolist() == whole[4:].tolist()


@pytest.mark.peers
@pytest.mark.parametrize("kind", ["SGD", "Adam"])
@pytest.mark.parametrize("name", SCHEDULES)
def test_the_rates_and_momenta_are_pytorchs(name, kind):
    import torch

    ours, theirs = (run(made(name, library, kind), 30) for library in (cg, torch))
    np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-15)


def plateau(library, measures, **settings):
    optimizer = library.optim.SGD([library.zeros(1, requires_grad=True)], lr=1.0)
    scheduler = library.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, **settings)
    return [scheduler.step(x) or optimizer.param_groups[0]["lr"] for x in measures]


def test_a_plateau_cuts_the_rate():
    losses = [cg.tensor(x, requires_grad=True) for x in (3.0, 2, 2, 2, 2, 2, 2, 1)]
    assert (
        plateau(cg, losses, patience=1, cooldown=1, min_lr=0.3) == [1] * 3 + [0.5] * 3 + [0.3] * 2
    )


@pytest.mark.peers
@pytest.mark.parametrize("mode", ["min", "max"])
@pytest.mark.parametrize("how", ["rel", "abs"])
def test_plateaus_are_pytorchs(mode, how):
    import torch

    walk = np.random.default_rng(0).normal(size=80).cumsum()
    settings = {"mode": mode, "threshold_mode": how, "threshold": 0.2, "patience": 2, "cooldown": 1}
    assert plateau(cg, walk, **settings) == plateau(torch, walk, **settings)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("cosine", "Adadelta"),
        ("one cycle", "SGD"),
        ("one cycle", "AdamW"),
        ("cyclic", "Adamax"),
        ("cyclic", "RMSprop"),
    ],
)
def test_a_compiled_step_follows_the_schedule_with_one_recording(name, kind):
    def trained(compile):
        cg.manual_seed(0)
        model, X = nn.Linear(3, 2), cg.randn(5, 3)
        optimizer = getattr(cg.optim, kind)(model.parameters())
        scheduler = SCHEDULES[name][0](lr_scheduler, optimizer)
        step = cg.compile(lambda X: (model(X) ** 2).mean(), optimizer)
        for _ in range(8):
            if compile:
                step(X)
            else:
                optimizer.zero_grad()
                step.__wrapped__(X).backward()
                optimizer.step()
            scheduler.step()
        assert (step.recordings, step.eager_calls) == (compile, 0)
        return model.weight.value

    np.testing.assert_allclose(trained(True), trained(False), rtol=1e-9)


def test_mistakes():
    scheduler = made("step")
    with pytest.raises(TypeError, match="takes no loss"):
        scheduler.step(0.37)
    with pytest.raises(ValueError, match="not from StepLR"):
        scheduler.load_state_dict(made("cosine").state_dict())
    with pytest.raises(ValueError, match="cycle_momentum=False"):
        made("cyclic", kind="Adagrad")
    with pytest.raises(ValueError, match="step 41 of a OneCycleLR of 40"):
        run(made("one cycle"), 41)
