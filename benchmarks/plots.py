"""How long a plot or a network diagram takes, from the model to the SVG, against matplotlib."""

import io

import numpy as np
from figures import forget_typesetting
from harness import OURS, heading, race, report, report_time
from matplotlib.figure import Figure

import chalkgrad as cg
from chalkgrad import nn, plot


def ours(make):
    def work():
        forget_typesetting()
        return make().svg

    return work


def by_hand(paint, **subplot):
    def work():
        forget_typesetting()
        figure = Figure(layout="constrained")
        ax = figure.add_subplot(**subplot, xlabel="$x_1$", ylabel="$x_2$")
        paint(ax)
        figure.savefig(io.BytesIO(), format="svg")

    return work


def scores(model, steps, reach):
    x1, x2 = np.meshgrid(*[np.linspace(-reach, reach, steps)] * 2)
    with cg.no_grad():
        z = model(cg.tensor(np.column_stack([x1.ravel(), x2.ravel()]))).data
    return x1, x2, z.reshape(steps, steps)


def boundary_race(model, count):
    X, y = cg.datasets.moons(count, noise=0.2, seed=0)

    def paint(ax):
        x1, x2, z = scores(model, 101, 3)  # as fine as ours is within the frame
        ax.contourf(x1, x2, z, [-1e9, 0, 1e9])
        ax.contour(x1, x2, z, [0])
        for k, marker in enumerate("os"):
            ax.scatter(*X.data[y.data == k].T, marker=marker, label=f"$y = {k}$")
        ax.legend(loc="upper right")

    return {OURS: ours(lambda: plot.decision_boundary(model, X, y)), "matplotlib": by_hand(paint)}


def losses_race(count):
    values = (np.exp(-np.linspace(0, 5, count)) + 0.01 * cg.rand(count).data).tolist()
    theirs = by_hand(lambda ax: ax.plot(values))
    return {OURS: ours(lambda: plot.losses(values)), "matplotlib": theirs}


def main():
    cg.manual_seed(0)
    model = nn.Sequential(nn.Linear(2, 100), nn.ReLU(), nn.Linear(100, 1))
    surface = by_hand(lambda ax: ax.plot_surface(*scores(model, 33, 1)), projection="3d")
    races = {
        "a decision boundary, 100 points": boundary_race(model, 100),
        "a decision boundary, 10,000 points": boundary_race(model, 10_000),
        "1,000 losses": losses_race(1_000),
        "100,000 losses": losses_race(100_000),
        "a surface": {OURS: ours(lambda: plot.surface(model)), "matplotlib": surface},
    }
    heading("Plots and network diagrams")
    for work, contenders in races.items():
        report(work, race(contenders, rounds=3), 2)
    wide = nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
    layer, scalar = nn.Layer(3, 3), nn.MLP(2, [16, 16, 1])
    for work, make, limit in (
        ("a layer of 3 neurons, with numbers", lambda: cg.draw(layer, values=True), 0.3),
        ("a scalar 2-16-16-1 network", lambda: cg.draw(scalar, weights=True), 0.3),
        ("a 784-256-10 network", lambda: cg.draw(wide, view="network"), 0.3),
        ("8 hidden neurons of 100", lambda: plot.hidden_neurons(model), 1.0),
    ):
        report_time(work, race({OURS: ours(make)}, rounds=3)[OURS], limit)


if __name__ == "__main__":
    main()
