"""The graphs and experiments of Phil Chodrow's lecture."""

import numpy as np
import pytest
from pytest import approx

from chalkgrad.viz.formula.markup import plain


@pytest.mark.parametrize(
    ("name", "step", "stages"),
    [
        ("graphs", "graph-linear", ["X", "Xw", "ℓ(Xw, y)", "L"]),
        ("graphs", "graph-features", ["X", "Φ(X)", "Φ(X)w", "ℓ(Φ(X)w, y)", "L"]),
        ("network", "network", ["X", "XU", "α(XU)", "α(XU)w", "ℓ(α(XU)w, y)", "L"]),
        ("network", "network-deeper", ["α(XU)V", "β(α(XU)V)w", "ℓ(β(α(XU)V)w, y)", "L"]),
    ],
)
def test_each_graph_shows_its_stages(demo, name, step, stages):
    painted = {plain(text).replace(" ", "") for text in demo(name)[step].painted}
    assert {stage.replace(" ", "") for stage in stages} <= painted


def test_the_matrices_are_the_features_of_eight_examples(demo):
    s = demo("network")["network-features"]
    Z = s.X.data[:8] @ s.U.data
    assert s.painted.count("0") == (Z < 0).sum() > 0
    assert s.painted.count(f"{Z.max():.1f}") >= 2


def test_the_backward_frames_end_on_the_right_gradients(demo):
    s = demo("network")["network-backward"]
    X, y, U, w = s.X.data, s.y.data, s.U.data, s.w.data
    A = np.maximum(X @ U, 0)
    delta = (1 / (1 + np.exp(-A @ w)) - y) / len(y)
    totals = {step.node: step.total for step in s.stepper if step.phase == "backward"}
    assert totals[s.w] == approx(A.T @ delta)
    assert totals[s.U] == approx(X.T @ (np.outer(delta, w) * (A > 0)))
    assert len(s.outcome.figure) == len(totals) == 7


def test_all_three_kinds_of_feature_beat_a_line(demo):
    s = demo("learned-features")["learned-features"]
    assert list(s.plots) == ["By hand", "Kernel", "Learned"]
    assert all(plot.accuracy >= 0.93 for plot in s.plots.values())
    assert np.diag(s.likeness(s.X).data) == approx(1)
    is_on = s.learned[:2](s.X).data > 0
    assert (is_on.any(0) & ~is_on.all(0)).all()  # Every hinge runs through the data.
    assert (is_on != (s.untrained[:2](s.X).data > 0)).any(0).all()  # Training moved each of them.


# The ranges are PyTorch's, over five seeds.
@pytest.mark.parametrize(
    ("model", "steps", "training", "validation"),
    [
        ("2-2", 1_000, (0.85, 0.88), (0.83, 0.88)),
        ("2-100-2", 5_000, (0.98, 1), (0.92, 0.98)),
        ("2-50-10-2", 10_000, (1, 1), (0.92, 0.98)),
        ("2-100-2, no ReLU", 1_000, (0.85, 0.88), (0.83, 0.88)),
    ],
)
def test_the_moons_accuracies(demo, model, steps, training, validation):
    s = demo("moons")["moons-results"]
    assert len(s.histories[model].loss) == len(s.histories[model].val_loss) == steps
    for accuracy, (low, high) in zip(s.accuracies[model], (training, validation), strict=True):
        assert low <= accuracy <= high
        assert f"{accuracy:.2f}" in s.painted


def test_the_deep_model_overfits(demo):
    histories = demo("moons")["moons-results"].histories
    deep = histories["2-50-10-2"]
    assert deep.loss[-1] == min(history.loss[-1] for history in histories.values())
    assert deep.val_loss[-1] == max(history.val_loss[-1] for history in histories.values())
    assert deep.val_loss[-1] > 2 * min(deep.val_loss)


def test_without_the_relu_it_collapses_to_one_layer(demo):
    s = demo("moons")["moons-collapse"]
    assert s.merged(s.X_val).data == approx(s.flat(s.X_val).data)
    assert s.histories["2-100-2, no ReLU"].loss[-1] == approx(s.histories["2-2"].loss[-1], abs=0.01)
