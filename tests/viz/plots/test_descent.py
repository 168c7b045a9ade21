"""The paths of `plot.descent` are the optimizers' own, and what it says of them is true."""

import math
from itertools import combinations

import numpy as np
import pytest
from awkward_labels import LABELS

import chalkgrad as cg
from chalkgrad import nn, optim, plot


def sgd(lr, **settings):
    return lambda parameters: optim.SGD(parameters, lr=lr, **settings)


def rosenbrock(x, y):
    return (1 - x) ** 2 + 100 * (y - x**2) ** 2


def beale(x, y):
    return (1.5 - x + x * y) ** 2 + (2.25 - x + x * y**2) ** 2 + (2.625 - x + x * y**3) ** 2


def texts(figure):
    return [text.text for text in figure.scene.texts]


def is_in_window(figure, points):
    low, high = np.transpose(figure.parts[0].limits)
    return ((low < points) & (points < high)).all(axis=1)


@pytest.mark.parametrize(
    "f",
    [
        lambda x1, x2: x1**2 + 3 * x2**2,
        lambda x: x[0] ** 2 + 3 * x[1] ** 2,
        lambda X: X[:, 0] ** 2 + 3 * X[:, 1] ** 2,
        lambda x: x @ np.diag([1.0, 3.0]) @ x,
        lambda X: (np.square(X) * [1, 3]).sum(axis=1),
        lambda x1, x2: math.pow(x1, 2) + 3 * math.pow(x2, 2),
    ],
)
def test_every_form_of_function_gives_the_textbook_path(f):
    with cg.no_grad():
        figure = plot.descent(f, [4, 2], {"SGD": sgd(0.1)}, steps=5)
    expected = np.array([4, 2]) * np.array([0.8, 0.4]) ** np.arange(6)[:, None]
    assert figure.paths["SGD"] == pytest.approx(expected, abs=1e-7)
    assert figure.values["SGD"] == pytest.approx(expected**2 @ [1, 3], abs=1e-6)
    assert figure.minima == pytest.approx(np.zeros((1, 2)), abs=1e-6)


@pytest.mark.parametrize("make", [optim.Adam, optim.RMSprop, sgd(1e-4, momentum=0.9), optim.LBFGS])
def test_a_path_is_that_of_the_usual_loop(make):
    x = nn.Parameter(cg.tensor([-1.0, 2.0]))
    optimizer, expected = make([x]), [x.tolist()]

    def closure():
        optimizer.zero_grad()
        (loss := rosenbrock(*x)).backward()
        return loss

    for _ in range(4):
        optimizer.step(closure)
        expected.append(x.tolist())
    found = plot.descent(rosenbrock, (-1, 2), make, steps=4).paths[""]
    assert found == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("f", "start", "goal"), [(rosenbrock, (-1.5, 2), (1, 1)), (beale, (1, 1.5), (3, 0.5))]
)
def test_the_window_and_the_contours_find_the_floor_of_a_ravine(f, start, goal):
    figure = plot.descent(f, start, {"slow": sgd(1e-4), "wild": sgd(1)}, steps=20)
    assert figure.minima == pytest.approx(np.array([goal]), abs=1e-4)
    assert is_in_window(figure, np.vstack([figure.paths["slow"], goal])).all()
    assert figure.diverged == ["wild"]
    assert not is_in_window(figure, figure.paths["wild"])[-1]
    assert {"slow", "wild (diverges)", "minimum"} <= set(texts(figure))
    assert (figure.parts[0].layers[0].levels() < 10).sum() >= 3


@pytest.mark.parametrize("lr", [0.1, 0.9, 0.99, 1.0, 1.02, 1.5, 1e30])
@pytest.mark.parametrize("steps", [1, 30])
def test_on_a_parabola_exactly_the_rates_above_one_diverge(lr, steps):
    figure = plot.descent(lambda x: x**2, 1, {"SGD": sgd(lr)}, steps=steps)
    assert figure.diverged == ["SGD"] * (lr > 1)
    assert ("SGD (diverges)" in texts(figure)) == (lr > 1)


def test_an_overshoot_and_a_step_out_of_the_domain_are_not_divergence():
    swing = plot.descent(lambda x: x**2, 1, sgd(1.5, momentum=0.8), steps=1)
    assert swing.values[""][-1] > swing.values[""][0]
    assert not swing.diverged
    lost = plot.descent(lambda x: x - cg.log(x), 3, {"SGD": sgd(6)})
    assert not lost.diverged
    assert "SGD (reaches nan)" in texts(lost)


@pytest.mark.parametrize(
    "f",
    [
        lambda x, y: x**2 - y**2,
        lambda x, y: x + y,
        lambda x, y: cg.exp(-x) + y**2,
        lambda x, y: 0 * x,
    ],
)
def test_no_minimum_is_marked_where_there_is_none(f):
    figure = plot.descent(f, (1, 0), sgd(0.1), steps=10)
    assert not len(figure.minima)
    assert "minimum" not in texts(figure)


def test_a_shared_legend_gives_no_other_path_the_look_of_one_that_diverges():
    slide = plot.panels(plot.descent(lambda x: x**2, 2, sgd(lr), steps=3) for lr in (0.1, 1.1))
    calm, wild = (panel.layers[1].key for panel in slide.parts)
    assert wild.label == "diverges"
    assert calm.look != wild.look


def test_a_minimum_that_is_not_the_lowest_is_called_local():
    figure = plot.descent(lambda x: x**4 - 2 * x**2 + x / 2, 1.5, sgd(0.02), xlim=(-2, 2))
    assert "local minimum" in texts(figure)


@pytest.mark.parametrize("scalar", [False, True])
def test_a_model_and_the_random_state_are_left_alone(scalar):
    cg.manual_seed(0)
    model = nn.Neuron(2, False) if scalar else nn.Sequential(nn.Dropout(), nn.Linear(2, 1))
    weights = np.hstack([np.ravel(p.value) for p in model.parameters()])[:2]
    cg.manual_seed(1)
    path = plot.descent(model, (0, 0), sgd(1), steps=1).paths[""]
    assert path[1] == pytest.approx(-weights)
    noisy = {name: sgd(0.1) for name in "ab"}
    paths = plot.descent(lambda x: (x - cg.randn(1)) ** 2, 1, noisy, steps=4).paths
    assert (paths["a"] == paths["b"]).all()
    assert model.training
    assert not any(p.has_grad for p in model.parameters())
    assert cg.rand(1).item() == cg.rand(1, generator=cg.Generator().manual_seed(1)).item()


def test_frames_show_the_path_so_far():
    figure = plot.descent(lambda x, y: x**2 + y**2, (4, 2), {"SGD": sgd(0.25)}, steps=5)
    frames = cg.animate(figure.frames(every=2))
    assert [frame.parts[0].title for frame in frames] == ["step 0", "step 2", "step 4", "step 5"]
    assert repr(frames[1]).startswith("step 2: SGD: at (1, 0.5) after step 2\n")
    lines = [line.get_xydata().tolist() for line in frames[1].figure.axes[0].lines]
    assert [[4, 2], [2, 1], [1, 0.5]] in lines
    assert max(map(len, lines)) == 3
    assert frames[0].parts[0].limits == figure.parts[0].limits


@pytest.mark.filterwarnings("ignore:no installed font")
def test_names_stay_text_and_paths_differ_without_colour():
    for names in (LABELS[:7], LABELS[7:14], LABELS[14:]):
        optimizers = {name: sgd(0.01) for name in names}
        figure = plot.descent(lambda x: x**2, 1, optimizers, steps=2, theme="print")
        assert [layer.label for layer in figure.parts[0].layers[1:-2]] == names
        assert figure.min_font_px >= 24
        for a, b in combinations(figure.scene.texts, 2):
            assert not a.bounds.grown(-0.5).overlaps(b.bounds)
        handles, _ = figure.figure.axes[0].get_legend_handles_labels()
        assert len({handle.get_marker() for handle in handles[:-2]}) == len(names)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"start": (1, 2, 3)}, ValueError, "one number or two"),
        ({"start": (1, math.nan)}, ValueError, "start has nan"),
        ({"f": lambda x, y: cg.log(-x)}, ValueError, "nan at the start"),
        ({"steps": 0}, ValueError, "steps must be"),
        ({"steps": 10**6}, ValueError, "up to 20,000"),
        ({"optimizers": {}}, ValueError, "1 to 7 optimizers"),
        ({"optimizers": optim.SGD([cg.Value(1.0)], lr=1)}, TypeError, "functions that make"),
        ({"optimizers": lambda p: optim.SGD([cg.Value(1.0)], lr=1)}, TypeError, "it is given"),
        ({"levels": 3}, TypeError, "no option 'levels'"),
    ],
)
def test_refusals(changes, error, message):
    usual = {"f": rosenbrock, "start": (1, 2), "optimizers": sgd(1e-4), "steps": 1}
    with pytest.raises(error, match=message):
        plot.descent(**usual | changes)
