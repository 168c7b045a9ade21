"""Plots show the right numbers, however the model and the data are given."""

import inspect
import math
import re

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Value, nn, plot
from chalkgrad.viz.formula.markup import plain

X = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
AND = [0, 0, 0, 1]


def layers(figure, panel=0):
    return figure.parts[panel].layers


def words(figure):
    return [plain(text.text) for text in figure.scene.texts]


def neuron(activation):
    return nn.Neuron(2, activation=activation, weights=[0.1, 0.1], bias=-0.15)


@pytest.mark.parametrize(
    "model",
    [
        *map(neuron, ["identity", "sigmoid", "step", "tanh", "relu"]),
        nn.to_tensor(neuron("sigmoid")),
        nn.Layer(2, 2, nonlin=False, weights=[[0, 0], [1, 1]], bias=[0, -1.5]),
        lambda X: X @ np.ones(2) - 1.5,
        lambda X: 1 / (1 + cg.exp(1.5 - X.sum(1))),
        lambda x: x[0] + x[1] > 1.5,
        lambda x1, x2: x1 + x2 - 1.5,
        lambda x1, x2: 1 / (1 + math.exp(1.5 - x1 - x2)),
    ],
)
def test_any_kind_of_binary_classifier(model):
    figure = plot.decision_boundary(model, X, AND)
    assert figure.accuracy == 1
    assert "accuracy 1.00" in words(figure)
    regions = layers(figure)[0]
    x1, x2 = np.meshgrid(regions.x, regions.y)
    clear = np.abs(x1 + x2 - 1.5) > 1e-9
    assert (regions.values.argmax(-1) == (x1 + x2 > 1.5))[clear].all()


def test_the_boundary_is_drawn_where_the_score_is_zero():
    figure = plot.decision_boundary(lambda x1, x2: x1 - 0.75, X, AND, xlim=(0, 1), ylim=(0, 1))
    (boundary,) = (c for c in figure.figure.axes[0].collections if getattr(c, "filled", 0) is False)
    np.testing.assert_allclose(boundary.get_paths()[0].vertices[:, 0], 0.75)
    assert figure.accuracy == 0.75


@pytest.mark.parametrize(
    "y", [[-1, -1, -1, 1], ["no", "no", "no", "yes"], cg.tensor(AND)[:, None] > 0]
)
def test_any_kind_of_labels(y):
    assert plot.decision_boundary(neuron("sigmoid"), X, y).accuracy == 1


def test_a_class_that_the_points_lack():
    def scores(X):
        return cg.stack([0.5 - X[:, 0], 0 * X[:, 0] - 9, X[:, 0] - 0.5], 1)

    assert plot.decision_boundary(scores, X, [0, 0, 2, 2]).accuracy == 1
    assert plot.decision_boundary(neuron("identity"), X, [1, 1, 1, 1]).accuracy == 0.25


def test_a_threshold():
    assert plot.decision_boundary(lambda X: X.sum(1), X, AND, threshold=1.5).accuracy == 1


def test_later_training_does_not_change_a_plot():
    model = nn.Linear(2, 1)
    before = plot.decision_boundary(model, X, AND)
    model.weight.data = -model.weight.data
    assert plot.panels(before).svg == before.svg


def test_feature_space():
    figure = plot.feature_space(lambda a, b: abs(a - b), X, [0, 1, 1, 0], lambda phi: phi - 0.5)
    assert figure.accuracy == 1
    assert layers(figure, 2)[2].x.tolist() == [1, 1]
    figure = plot.feature_space(
        lambda x: x**2, [-2, 1, 3], [5, 2, 10], lambda p: p + 1, regression=True
    )
    parabola = layers(figure)[0]
    np.testing.assert_allclose(parabola.y, parabola.x**2 + 1)


@pytest.mark.parametrize(
    ("f", "slope"),
    [
        ("sigmoid", lambda z: np.exp(-z) / (1 + np.exp(-z)) ** 2),
        (nn.LeakyReLU(0.2), lambda z: np.where(z > 0, 1, 0.2)),
        (lambda z: z * z if z > 0 else 0 * z, lambda z: 2 * np.maximum(z, 0)),
    ],
)
def test_the_derivative_of_an_activation(f, slope):
    curve = layers(plot.activation(f))[1]
    away = np.abs(curve.x) > 0.01
    np.testing.assert_allclose(curve.y[away], slope(curve.x[away]))


def test_a_jump_is_not_joined_but_a_steep_rise_is():
    for f, gaps in ((cg.step, 1), (np.tan, 2), (cg.relu, 0), (lambda x: cg.tanh(50 * x), 0)):
        assert np.isnan(layers(plot.curves(f))[0].y).sum() == gaps


def test_hidden_neurons_show_their_own_outputs():
    model = nn.MLP(2, [3, 1], weights=[[[1, 0], [0, 2], [0, 0]], [[1, 1, 1]]])
    figure = plot.hidden_neurons(model, limit=2)
    assert {"a₁", "a₂", "2 of the 3 neurons in layer 1"} <= set(words(figure))
    second = layers(figure, 1)[1]
    np.testing.assert_allclose(second.values[:, 0], np.maximum(2 * second.y, 0))


def test_a_surface_has_the_model_s_heights():
    x1, x2, heights = plot.surface(lambda x1, x2: x1 + 10 * x2, (0, 1), (0, 2)).parts[0].tiles.T
    np.testing.assert_allclose(heights, x1 + 10 * x2)


def test_a_step_becomes_an_upright_wall_on_its_boundary():
    tiles = plot.surface(lambda x1, x2: cg.step(x1 + 0.6 * x2 - 0.7), (0, 1)).parts[0].tiles
    x1, x2, _ = tiles[np.ptp(tiles[..., 2], axis=1) > 0].T
    assert x1.size > 100
    np.testing.assert_allclose(x1 + 0.6 * x2, 0.7, atol=1e-4)


def test_gradcheck_error_shows_a_wrong_gradient_as_a_floor():
    assert layers(plot.gradcheck_error(cg.sin, 1.0))[1].y.min() < 1e-10
    wrong = plot.gradcheck_error(cg.sin, 1.0, gradient=lambda x: 1.01 * cg.cos(x))
    assert np.median(layers(wrong)[1].y) == pytest.approx(0.01, rel=0.02)


def test_losses_from_values_histories_and_dicts():
    assert layers(plot.losses([Value(3.0), Value(2.0) * 1]))[0].y.tolist() == [3, 2]
    runs = {"SGD": nn.History([3.0, 2.0], [4.0, 3.0]), "Adam": [2.0, 1.0]}
    assert {"SGD, training", "SGD, validation", "Adam"} <= set(words(plot.losses(runs)))


def test_numbers_are_written_alike():
    softmax = cg.softmax(cg.tensor([-1, -0.5, 0, 0.5, 1]), 0)
    assert {"0.058", "0.096", "0.158", "0.260", "0.429"} <= set(words(plot.bars(softmax)))
    table = plot.table({"n": [10, 20000], "error": [0.5, -0.25]})
    assert words(table) == ["n", "error", "10", "0.50", "20,000", "−0.25"]


def test_a_data_frame_is_read_by_column():
    import pandas as pd

    frame = pd.DataFrame({"up": [1, 2], "down": [4, 3]})
    assert words(plot.table(frame)) == ["up", "down", "1", "4", "2", "3"]
    assert [layer.label for layer in layers(plot.curves(frame))] == ["up", "down"]


def test_a_function_of_values_gets_a_coarser_grid():
    fast = plot.decision_boundary(scalar := neuron("tanh"), X, AND)
    slow = plot.decision_boundary(lambda x: scalar(x), X, AND)
    assert slow.accuracy == 1
    assert layers(slow)[0].values.size < layers(fast)[0].values.size / 4


def test_a_name_can_hold_several_curves():
    figure = plot.curves({"parts": [cg.sin, ([0, 1], [1, 0])], "sum": cg.cos})
    assert [layer.color for layer in layers(figure)] == [0, 0, 1]
    assert words(figure).count("parts") == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: plot.points(np.zeros((4, 3))), r"shape \(4, 3\)"),
        (lambda: plot.points(X, [0, 1]), "2 entries, but there are 4"),
        (lambda: plot.points(X, [0, 1, 1.5, 0]), "1.5"),
        (lambda: plot.points([[0, math.nan]]), "nan in row 0"),
        (lambda: plot.decision_boundary(nn.Linear(3, 1), X, AND), "3"),
        (lambda: plot.decision_boundary(nn.Linear(2, 1), X, [0, 1, 2, 0]), "3 classes"),
        (lambda: plot.decision_boundary(X, X, AND), "a module or a function"),
        (lambda: plot.surface(nn.Linear(2, 2)), "one output"),
        (lambda: plot.curves(cg.sin, xlim=(1, 1)), "xlim"),
        (lambda: plot.curves(cg.sin, colour="red"), "no option 'colour'"),
        (lambda: plot.curves(cg.sin, title=r"$\oops$"), "oops"),
        (lambda: plot.losses([]), "list of numbers"),
        (lambda: plot.losses([0.0, -1.0], log=True), "logarithmic"),
        (lambda: plot.table([[1, 2], [3]]), "row 1"),
        (lambda: plot.table([[1]] * 17), "16 rows"),
        (lambda: plot.hidden_neurons(nn.MLP(2, [2, 1]), layer=3), "1 to 2"),
        (lambda: plot.panels(), "1 to 36"),
        (lambda: plot.table([[1]]) + plot.curves(cg.sin), "panels"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_a_regularisation_path_has_a_logarithmic_x_and_a_curve_for_each_column():
    path = plot.curves(([0.001, 0.1, 10], [[3, -2], [2, -1], [0, 0]]), log="x")
    assert [layer.y.tolist() for layer in layers(path)] == [[3, 2, 0], [-2, -1, 0]]
    assert (path.figure.axes[0].get_xscale(), path.figure.axes[0].get_yscale()) == ("log", "linear")
    (curve,) = layers(plot.curves(lambda x: 1 / (1 + x), log="xy", xlim=(0.01, 100)))
    assert np.median(curve.x) == pytest.approx(1)
    with pytest.raises(ValueError, match="'down' has none"):
        plot.curves({"up": [1, 2], "down": [-1, -2]}, log=True)
    with pytest.raises(ValueError, match="log must be"):
        plot.curves([1, 2], log="both")


def test_hidden_neurons_says_what_to_do_with_a_residual_block():
    class Residual(nn.Module):
        def __init__(self):
            super().__init__()
            self.inner, self.last = nn.Linear(2, 2), nn.Linear(2, 1)

        def forward(self, x):
            return self.last(x + cg.relu(self.inner(x)))

    with pytest.raises(ValueError, match=r"^hidden_neurons needs.*nn\.Sequential"):
        plot.hidden_neurons(Residual(), X)


@pytest.mark.parametrize(
    ("model", "accuracy"),
    [
        (lambda X: 0.3 + X @ np.full(2, 0.1), 0.25),  # a sum is a score, though it is within 0 to 1
        (lambda X: (0.1 * cg.exp(X)).sum(1), 0.25),
        (lambda X: cg.tanh(0.3 + 0.1 * X.sum(1)), 0.25),
        (lambda X: cg.stack([cg.sigmoid(X.sum(1) - 1.5)] * 2, 1).mean(1), 1),
        (lambda X: cg.exp(-cg.softplus(1.5 - X.sum(1))), 1),
        (lambda X: cg.sign(X.sum(1) - 1.5), 1),
    ],
)
def test_scores_are_cut_at_zero_and_probabilities_at_a_half(model, accuracy):
    assert plot.decision_boundary(model, X, AND).accuracy == accuracy


@pytest.mark.parametrize("theme", ["light", "dark", "print"])
def test_twenty_classes_have_their_own_colours_and_markers(theme):
    figure = plot.points(np.arange(40).reshape(20, 2), range(20), theme=theme)
    dots = figure.figure.axes[0].collections
    assert len({tuple(each.get_facecolor()[0]) for each in dots}) == 20
    assert len({each.get_paths()[0].vertices.round(3).tobytes() for each in dots}) == 20


def test_overlaid_curves_take_new_colours_with_their_markers():
    both = plot.curves([1, 2, 3], markers=True) + plot.curves([3, 2, 1], markers=True)
    lines = (both + plot.losses([2.0])).figure.axes[0].lines
    assert len({line.get_color() for line in lines}) == 3
    assert all(line.get_markerfacecolor() == line.get_color() for line in lines)


def test_markers_may_name_their_curves():
    several = {"a": [1, 2], "b": [2, 1], "f": cg.sin}
    marked = [curve.marker is not None for curve in layers(plot.curves(several, markers=["b"]))]
    assert marked == [False, True, False]
    with pytest.raises(ValueError, match="no curve is called 'c'"):
        plot.curves(several, markers=["c"])
    with pytest.raises(ValueError, match="'f' is a function"):
        plot.curves(several, markers="f")


@pytest.mark.parametrize("name", sorted(set(plot.__all__) - {"Plot"}))
def test_help_names_and_explains_every_option(name):
    function = getattr(plot, name)
    before_the_example = inspect.getdoc(function).split(">>>")[0]
    rows = re.findall(r"^(\w+(?:, \w+)?)  +\S", before_the_example, re.MULTILINE)
    assert sorted(", ".join(rows).split(", ")) == sorted(inspect.signature(function).parameters)


def test_names_in_a_cluster_do_not_hide_each_other():
    words = [f"word{i}" for i in range(14)]
    cluster = np.random.default_rng(0).normal(0, 0.01, (14, 2))
    scatter = plot.points(cluster, names=words, xlim=(-1, 1), ylim=(-1, 1))
    boxes = [text.bounds for text in scatter.scene.texts if text.text in words]
    assert len(boxes) == 14
    for i, a in enumerate(boxes):
        for b in boxes[:i]:
            across = min(a.right, b.right) - max(a.left, b.left)
            down = min(a.bottom, b.bottom) - max(a.top, b.top)
            assert min(across, down) < 1


def test_equal_gives_both_axes_one_scale():
    ax = plot.points([[0, 0], [10, 1]], equal=True).figure.axes[0]
    origin, corner = ax.transData.transform([[0, 0], [1, 1]])
    across, up = corner - origin
    assert across == pytest.approx(up, rel=0.01)


def test_a_vocabulary_names_the_points():
    def named(names):
        return plot.points([[0, 0], [1, 1]], names=names).svg

    assert named({1: "b", 0: "a"}) == named({"a": 0, "b": 1}) == named(["a", "b"])
    with pytest.raises(ValueError, match="in another order"):
        named({"b": 1, "a": 0})


def test_shared_panels_have_one_colour_scale():
    faint, bright = np.eye(6), 4 * np.eye(6)
    images = plot.panels(plot.images(faint), plot.images(bright), share=True)
    matrices = plot.panels(plot.matrix(faint), plot.matrix(bright), share=True)
    assert [part.scales[0].high for part in images.parts] == [4, 4]
    assert [part.scale.high for part in matrices.parts] == [4, 4]


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["ham", "spam"], {"spam": "junk", "ham": "wanted"}),
        ([-1, 1], {"junk": 1, "wanted": -1}),
        ([0, 2], {0: "wanted", 1: "unsure", 2: "junk"}),
    ],
)
def test_a_dict_names_each_class_by_its_label(y, classes):
    X = [[0, 0], [1, 1]]
    assert (
        plot.points(X, y, classes=classes).svg == plot.points(X, y, classes=["wanted", "junk"]).svg
    )
    with pytest.raises(ValueError, match=r"must name each of the labels \[7, 8\]"):
        plot.points(X, [7, 8], classes=classes)
