"""How long a plot or a network diagram takes, from the model to the SVG."""

import numpy as np
from figures import forget_typesetting
from harness import OURS, heading, race, report_time

import chalkgrad as cg
from chalkgrad import nn, plot
from chalkgrad.viz.plots.ticks import round_ticks

LIMIT = 0.3
OPTIMIZERS = {
    "SGD": lambda p: cg.optim.SGD(p, lr=0.001),
    "momentum": lambda p: cg.optim.SGD(p, lr=0.0005, momentum=0.9),
    "Adam": lambda p: cg.optim.Adam(p, lr=0.3),
}


def rosenbrock(x, y):
    return (1 - x) ** 2 + 100 * (y - x**2) ** 2


def ours(make):
    def work():
        forget_typesetting()
        round_ticks.cache_clear()
        return make().svg

    return work


def noisy_losses(count):
    return (np.exp(-np.linspace(0, 5, count)) + 0.01 * cg.rand(count).data).tolist()


def main():
    cg.manual_seed(0)
    model = nn.Sequential(nn.Linear(2, 100), nn.ReLU(), nn.Linear(100, 1))
    few, many = (cg.datasets.moons(count, noise=0.2, seed=0) for count in (100, 10_000))
    short, long = noisy_losses(1_000), noisy_losses(100_000)
    wide = nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
    layer, scalar = nn.Layer(3, 3), nn.MLP(2, [16, 16, 1])
    weights, filters = cg.randn(1000, 1000).data, nn.Conv2d(6, 16, 5)
    deep = nn.Sequential(*(part for _ in range(20) for part in (nn.Linear(64, 64), nn.Tanh())))
    deep_loss = deep(cg.randn(32, 64)).mean()
    x, t = cg.datasets.curve(100, seed=0)
    heading("Plots and network diagrams")
    for work, make in {
        "a decision boundary, 100 points": lambda: plot.decision_boundary(model, *few),
        "a decision boundary, 10,000 points": lambda: plot.decision_boundary(model, *many),
        "10,000 points": lambda: plot.points(*many),
        "a feature space, 100 points": lambda: plot.feature_space(lambda x: x**2, *few),
        "a curve through 100 points": lambda: plot.fit(cg.sin, x, t),
        "3 curves": lambda: plot.curves([cg.sin, cg.tanh, cg.relu]),
        "2 activations, as panels": lambda: plot.panels(*map(plot.activation, ("tanh", "relu"))),
        "a gradient check's error": lambda: plot.gradcheck_error(cg.sin, 1.0),
        "100 bars": lambda: plot.bars(weights[0, :100]),
        "a table of 10 × 5": lambda: plot.table(weights[:10, :5].tolist()),
        "1,000 losses": lambda: plot.losses(short),
        "100,000 losses": lambda: plot.losses(long),
        "a surface": lambda: plot.surface(model),
        "3 optimizers, 50 steps": lambda: plot.descent(rosenbrock, (-1.5, 2), OPTIMIZERS),
        "the gradient at 20 layers": lambda: plot.gradient_flow(deep_loss),
        "8 hidden neurons of 100": lambda: plot.hidden_neurons(model),
        "a 16 × 16 matrix, with numbers": lambda: plot.matrix(weights[:16, :16]),
        "a 1,000 × 1,000 matrix": lambda: plot.matrix(weights),
        "96 filters": lambda: plot.images(filters),
        "6 histograms of 100,000 entries": lambda: plot.histogram(
            list(weights.reshape(10, -1)[:6])
        ),
        "a layer of 3 neurons, with numbers": lambda: cg.draw(layer, values=True),
        "a scalar 2-16-16-1 network": lambda: cg.draw(scalar, weights=True),
        "a 784-256-10 network": lambda: cg.draw(wide, view="network"),
    }.items():
        report_time(work, race({OURS: ours(make)}, rounds=3)[OURS], LIMIT)


if __name__ == "__main__":
    main()
