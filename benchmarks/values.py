"""Value arithmetic in the user's own loops, beside micrograd and a minimal engine."""

import math
import random
import sys
import tracemalloc

import micrograd.engine
import minimal_engine
from harness import OURS, heading, race, report

import chalkgrad as cg
from chalkgrad.autograd.node import ancestors

ENGINES = {OURS: cg.Value, "micrograd": micrograd.engine.Value, "minimal": minimal_engine.Value}


def regression(weights, points):
    """Squared error of a linear model on plain numbers."""
    loss = 0.0
    for *features, target in points:
        prediction = weights[0]
        for weight, feature in zip(weights[1:], features, strict=False):
            prediction = prediction + weight * feature
        loss = loss + (prediction - target) ** 2
    return loss / len(points)


def two_layers(weights, points):
    """A network with three ReLUs, written out by hand."""
    loss = 0.0
    for x1, x2, *_, target in points:
        score = weights[12]
        for unit in (0, 4, 8):
            hidden = (weights[unit] * x1 + weights[unit + 1] * x2 + weights[unit + 2]).relu()
            score = score + weights[unit + 3] * hidden
        error = score - target
        loss = loss + error * error
    return loss * (1 / len(points))


def training_step(engine, model, points):
    numbers = random.Random(0)
    weights = [engine(numbers.uniform(-1, 1)) for _ in range(13)]

    def step():
        loss = model(weights, points)
        loss.backward()
        for weight in weights:
            weight.data -= 0.01 * weight.grad
            weight.grad = 0.0
        return loss

    return step


def sample(count):
    numbers = random.Random(1)
    return [[numbers.gauss(0, 1) for _ in range(5)] for _ in range(count)]


def operations(model, points):
    loss = training_step(cg.Value, model, points)()
    return sum(node.op is not None for node in ancestors(loss))


def bytes_per_node(engine):
    points = sample(2000)
    step = training_step(engine, regression, points)
    tracemalloc.start()
    loss = step()
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del loss
    return size / operations(regression, points)


def main():
    sys.setrecursionlimit(10**6)  # Both peers sort by recursion.
    heading("Value arithmetic: one forward pass, backward pass and update")
    for model in (regression, two_layers):
        per_point = operations(model, sample(10)) / 10
        for size, over_micrograd in ((200, 2.7), (5000, 2.7), (100_000, 12)):
            points = sample(round(size / per_point))
            steps = {name: training_step(kind, model, points) for name, kind in ENGINES.items()}
            losses = [[step().data for _ in range(2)][-1] for step in steps.values()]
            assert all(math.isclose(loss, losses[0], rel_tol=1e-9) for loss in losses)
            work = f"{model.__name__.replace('_', ' ')}, {size:,} nodes"
            report(work, race(steps), {"micrograd": over_micrograd})
    sizes = ", ".join(f"{name} {bytes_per_node(kind):.0f}" for name, kind in ENGINES.items())
    print(f"\nBytes an operation, by tracemalloc, after the backward pass: {sizes}.")


if __name__ == "__main__":
    main()
