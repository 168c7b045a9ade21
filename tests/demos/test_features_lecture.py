"""The numbers of Shen Shen's lecture, and what the captions claim."""

from math import comb, exp, log

import numpy as np
from pytest import approx

import chalkgrad as cg

CORNERS, XOR = cg.datasets.xor()


def sigmoid(z):
    return 1 / (1 + exp(-z))


def numbers(values):
    return [value.data for value in values]


def test_the_linear_classifiers_sort_separable_data(demo):
    step, logistic, softmax = demo("classifiers").values()
    assert numbers(step.step(step.X)) == step.y.tolist()
    assert (logistic.logistic(logistic.X) > 0.5).tolist() == logistic.y.tolist()
    assert softmax.outcome.figure.accuracy == 1
    assert softmax.g.sum().item() == approx(1)
    assert softmax.g.argmax().item() == 0  # (1, 1) is nearest to the centre at (2, 0)


def test_xor_defeats_all_three(demo):
    search, trained = demo("xor")["xor"], demo("xor")["xor-linear"]
    assert search.right.max().item() == 3
    assert trained.losses == approx([log(2), log(2)], abs=0.005)
    assert trained.logistic(CORNERS).data == approx([0.5] * 4, abs=0.05)
    assert numbers(trained.step(CORNERS)) == [0, 1, 1, 1]


def test_xor_is_solved_three_ways(demo):
    s = demo("xor")["xor-hidden"]
    assert s.phi(CORNERS).tolist() == [[0], [1], [1], [0]]
    for X, y in ((CORNERS, XOR), (s.X_noisy, s.y_noisy)):
        assert numbers(s.threshold(s.phi(X))) == y.tolist()
        assert (s.polynomial(X) > 0.5).tolist() == y.tolist()
        assert s.network(X).argmax(1).tolist() == y.tolist()
    assert cg.features.polynomial_names(2, 2)[abs(s.weights.weight.data).argmax()] == "x₁x₂"


def test_a_threshold_of_3_on_the_square(demo):
    s = demo("feature-maps")["square-feature"]
    assert numbers(s.threshold(s.square(s.X))) == s.y.tolist()
    assert numbers(s.threshold(s.square([[-1.733], [-1.731], [1.731], [1.733]]))) == [1, 0, 0, 1]


def test_the_circle_is_a_line_in_phi_space(demo):
    s = demo("feature-maps")["circle-feature"]
    assert numbers(s.outside(s.square(s.X))) == s.y.tolist()
    assert s.outside(s.square([3.0, 1.0])).inputs[0].data == 0  # z, at a point on the circle


def test_the_regression_learns_phi_plus_1(demo):
    s = demo("feature-maps")["regression-feature"]
    assert s.square(s.X).tolist() == [[4], [1], [9]]
    assert (s.slope, s.offset) == approx((1, 1), abs=1e-4)
    assert "g = 1.000 φ + 1.000" in s.outcome.printed


def test_the_polynomial_bases(demo):
    bases, counts = demo("polynomials").values()
    assert [len(bases.basis(2, k)) for k in range(4)] == [1, 3, 6, 10]
    assert [len(bases.basis(1, k)) for k in range(4)] == [1, 2, 3, 4]
    assert bases.phi.tolist() == [1, 2, 3, 4, 6, 9, 8, 12, 18, 27]
    assert counts.counts[2][2] == 10
    assert counts.counts[784] == [comb(784 + k, k) for k in (1, 2, 3, 4)]


def test_nine_points_are_underfitted_and_overfitted(demo):
    s = demo("overfitting")["three-fits"]
    assert len(s.X) == 9
    assert s.train[1] > 5 * s.train[2] > 0.05
    assert s.train[10] < 1e-20
    assert s.test[2] < 1.5 * 0.2**2  # little more than the noise
    assert min(s.test[1], s.test[10]) > 4 * s.test[2]


def test_cross_validation_chooses_2(demo):
    s = demo("overfitting")["cross-validation"]
    x, y = s.X.data[:, 0], s.y.data
    guesses = [np.polyval(np.polyfit(np.delete(x, i), np.delete(y, i), 2), x[i]) for i in range(9)]
    assert s.best == 2
    assert s.validation[2] == approx(np.mean((guesses - y) ** 2))
    assert s.training == sorted(s.training, reverse=True)


def test_neurons_as_graphs(demo):
    steps = demo("neurons")
    assert "1.5" in steps["linear-regressor"].painted
    assert f"{sigmoid(1.5):.3f}" in steps["logistic-neuron"].painted
    assert f" {4 * 5 + 6 * 4 + 5 * 2} weights" in steps["layers"].outcome.printed


def test_two_sigmoids_as_a_formula_and_as_a_network(demo):
    s = demo("two-sigmoids")["two-sigmoids-network"]
    for x1, x2 in [(0, 0), (0, 1), (1, 0), (1, 1), (0.3, -0.2)]:
        expected = -3 * (sigmoid(5 * x1 - 5 * x2 + 1) + sigmoid(-5 * x1 + 5 * x2 + 1))
        assert s.valley(x1, x2) == approx(expected)
        assert s.network([x1, x2]).data == approx(expected)
    assert [s.painted.count(weight) for weight in ("5", "−5", "−3")] == [2, 2, 2]


def test_the_forward_pass(demo):
    regressor, classifier, table, layers, network = demo("forward-pass").values()
    assert (regressor.g.data, regressor.L.data) == (2.5, 2.25)
    assert classifier.L.data == approx(-log(sigmoid(2.5)))
    losses = [-log(sigmoid(z)) for z in (2.5, 2, -1, -2)]
    assert numbers(table.losses) == approx(losses)
    assert table.J.data == approx(np.mean(losses))
    assert [step.value for step in layers.outcome.figure] == [2.5, 0, 1.5, -0.75]
    g, y = network.network(cg.tensor(network.X)).data[:, 0], np.array(network.labels)
    assert network.J.item() == approx(-np.log(np.where(y, g, 1 - g)).mean())


def test_activations_and_their_slopes(demo):
    sigma, relu, shapes = demo("activations").values()
    assert [sigma.slope(0.0), sigma.slope(5.0)] == approx([0.25, sigmoid(5) * sigmoid(-5)])
    assert [relu.slope(-5.0), relu.slope(5.0)] == [0, 1]
    for (w, w_0), hinge in shapes.hinges.items():
        assert [hinge([x]).data for x in (-3, 0, 3)] == [max(0, w * x + w_0) for x in (-3, 0, 3)]


def test_bumps(demo):
    s = demo("bumps")["four-relus"]
    assert [s.bump(x) for x in (-5, -1, -0.5, 0, 0.5, 1, 5)] == [0, 0, 0.5, 1, 0.5, 0, 0]
    x = s.x.data
    for n, error in s.errors.items():
        knots = np.linspace(0, 6, n)
        assert error == approx(abs(np.interp(x, knots, s.target(knots)) - s.target(x)).max())
    assert s.errors[4] > s.errors[7] > 5 * s.errors[16]
    assert numbers(s.bowl([[0, 0], [0.3, -0.3], [-1, 0], [1, 1]])) == approx([0, 0, 0.6, 1.2])


def test_width_against_depth(demo):
    s = demo("width-and-depth")["width-and-depth"]
    assert s.pieces == [8, 16]
    accuracy = {size: plot.accuracy for size, plot in s.plots.items()}
    assert accuracy[4, 1] < 0.75
    assert accuracy[36, 1] > accuracy[12, 1] > accuracy[4, 1]
    assert accuracy[12, 3] > max(accuracy[12, 1], 0.95)


def test_softmax(demo):
    s = demo("softmax")["softmax"]
    assert s.g.data.round(3).tolist() == [0.058, 0.096, 0.158, 0.260, 0.429]
    assert {"0.058", "0.096", "0.158", "0.260", "0.429"} <= set(s.painted)


def test_the_gradient_of_cross_entropy(demo):
    s = demo("softmax")["cross-entropy"]
    assert s.L.item() == approx(-log(s.g.data[3]))
    assert s.z.grad == approx(s.g.data - [0, 0, 0, 1, 0])
