"""What the lessons on optimizers and on vanishing gradients claim."""

from math import log

import numpy as np
from pytest import approx


def test_a_step_on_the_parabola_multiplies_w_by_1_minus_2_eta(demo):
    plot = demo("optimizers")["learning-rate"].outcome.figure
    for lr in (0.05, 0.8, 1.05):
        assert np.ravel(plot.paths[f"η = {lr}"]) == approx(2 * (1 - 2 * lr) ** np.arange(9))
    assert list(plot.diverged) == ["η = 1.05"]


def test_in_the_ravine_one_rate_creeps_and_the_other_zigzags(demo):
    s = demo("optimizers")["ravine"]
    assert s.ravine(0, 1) / s.ravine(1, 0) == approx(50)
    small, large = s.outcome.figure.paths.values()
    assert (small[:, 1] < 0).all() and (large[1:, 1] * large[:-1, 1] < 0).all()
    assert small[-1, 0] < large[-1, 0] < -2


def test_momentum_follows_its_formula_and_beats_both_rates(demo):
    s = demo("optimizers")["momentum"]
    w, v = np.array([-8.0, -2.0]), 0
    for _ in range(30):
        v = 0.8 * v + w * [0.08, 4]
        w = w - 0.15 * v
    assert s.rolling.paths["momentum"][-1] == approx(w)
    others = demo("optimizers")["ravine"].outcome.figure.values | s.rolling.values
    lowest, runner_up, *_ = sorted(values[-1] for values in others.values())
    assert s.ravine(*w) == approx(lowest) and 5 * lowest < runner_up


def test_rmsprop_and_adam_set_off_diagonally(demo):
    for name in ("RMSprop", "Adam"):
        plot = demo("optimizers")[name.lower()].outcome.figure
        across, up = plot.paths[name][1] - plot.paths[name][0]
        assert across == approx(up, rel=1e-6)
        assert plot.values[name][-1] < plot.values["gradient descent"][-1] / 20
    assert plot.paths["Adam"][:, 1].max() > 0.3  # It swings past the floor.


def test_minibatches_get_there_and_keep_moving(demo):
    s = demo("optimizers")["minibatches"]
    best = np.polyfit(s.x.data, s.y.data, 1)
    noisy = np.linalg.norm(np.transpose([s.noisy["w"], s.noisy["b"]]) - best, axis=1)
    exact = np.linalg.norm(s.exact.paths["all 64 points"] - best, axis=1)
    assert max(noisy[15], exact[15]) < noisy[0] / 5
    assert exact[-1] < 1e-4 and noisy[-16:].mean() > 0.05


def test_the_schedule_ends_the_jitter(demo):
    s = demo("optimizers")["schedule"]
    assert s.best == approx(np.polyfit(s.x.data, s.y.data, 1)[0], abs=1e-4)
    assert s.etas["constant"] == [0.1] * 240
    assert s.etas["cosine"] == approx(0.05 * (1 + np.cos(np.pi * np.arange(240) / 240)))
    constant, cosine = s.jitter
    assert cosine < constant / 5


def test_each_optimizer_learns_the_moons_at_its_own_rate(demo):
    s = demo("optimizers")["tuning"]
    plain, momentum, adam = (np.array(losses) for _, losses in s.sweep.values())
    first_good_rates = [np.array(s.tried)[losses < 0.1].min() for losses in (adam, momentum, plain)]
    assert first_good_rates == sorted(set(first_good_rates))
    assert momentum[:4] == approx(plain[2:6], abs=0.03)  # The rates two apart differ tenfold.


def test_each_sigmoid_passes_on_at_most_a_quarter(demo):
    s = demo("vanishing-gradients")["vanishing-chain"]
    gradients = np.array([node.grad for node in (s.x, s.h1, s.h2, s.h3, s.h4)])
    assert (gradients[:-1] / gradients[1:] <= 0.25).all()


def test_gradients_vanish_or_explode_unless_they_are_cured(demo):
    ratios = {
        name: sizes[0] / sizes[9]
        for step in ("layers", "weights", "he", "normalised")
        for name, sizes in demo("vanishing-gradients")[
            f"vanishing-{step}"
        ].outcome.figure.sizes.items()
    }
    assert ratios["sigmoid"] < 0.25**9 * 4
    assert ratios["small weights"] < 1e-3 and ratios["large weights"] > 1e3
    assert 1 / 5 < ratios["He"] < 5
    assert 1 < ratios["small, normalised"] < 50 and 1 < ratios["large, normalised"] < 50


def test_he_initialisation_keeps_the_signal(demo):
    signals = demo("vanishing-gradients")["vanishing-forward"].signals
    small, large, he = (sizes[-1] / sizes[0] for _, sizes in signals.values())
    assert small < 1e-3 and large > 1e3 and 1 / 5 < he < 5


def test_only_the_cured_networks_learn(demo):
    steps = demo("vanishing-gradients")
    s = steps["vanishing-learned"]
    sigmoid, small, he, normalised = (losses[-1] for losses in s.losses.values())
    assert [sigmoid, small] == approx([log(2), log(2)], abs=0.002)
    assert max(he, normalised) < 0.1
    assert "blows up" in steps["vanishing-training"].outcome.printed
    assert all(plot.accuracy >= 0.93 for plot in s.plots)
    assert s.stuck.data == approx(0.5, abs=0.01)
