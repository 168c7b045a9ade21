"""Each op, forward and backward, beside PyTorch eager on small and large arrays."""

import statistics

import numpy as np
import torch
from harness import OURS, duration, race

import chalkgrad as cg

# The lectures' sizes: XOR's four points, a hundred moons, and their hidden layer.
LECTURE = {"4×2": (4, 2), "100×2": (100, 2), "100×8": (100, 8)}
SHAPES = {**LECTURE, "large, 1000×500": (1000, 500)}
UNARY = "exp log log1p sqrt abs sin cos tan tanh sigmoid relu sign neg clone"
WITH_AXIS = "sum mean amax amin prod var std logsumexp softmax log_softmax cumsum"


def activations(lib):
    return torch.nn.functional if lib is torch else cg


# Each takes the library and two matrices of one shape.
OPS = {
    "x + y": lambda lib, x, y: x + y,
    "x − y": lambda lib, x, y: x - y,
    "x · y": lambda lib, x, y: x * y,
    "x / y": lambda lib, x, y: x / y,
    "3 · x": lambda lib, x, y: 3 * x,
    "x²": lambda lib, x, y: x**2,
    "xʸ": lambda lib, x, y: x**y,
    **{name: lambda lib, x, y, name=name: getattr(lib, name)(x) for name in UNARY.split()},
    **{
        name: lambda lib, x, y, name=name: getattr(activations(lib), name)(x)
        for name in ("softplus", "leaky_relu", "elu", "silu")
    },
    "maximum": lambda lib, x, y: lib.maximum(x, y),
    "clip": lambda lib, x, y: x.clip(0.8, 1.2),
    "where": lambda lib, x, y: lib.where(x > y, x, y),
    "sum of all": lambda lib, x, y: x.sum(),
    **{name: lambda lib, x, y, name=name: getattr(x, name)(1) for name in WITH_AXIS.split()},
    "norm": lambda lib, x, y: x.norm(),
    "xᵀy": lambda lib, x, y: x.T @ y,
    "matrix @ vector": lambda lib, x, y: x @ y[0],
    "outer": lambda lib, x, y: lib.outer(x[:, 0], y[0]),
    "reshape": lambda lib, x, y: x.reshape(-1),
    "cat": lambda lib, x, y: lib.cat([x, y], 1),
    "stack": lambda lib, x, y: lib.stack([x, y]),
    "slice": lambda lib, x, y: x[1:, :4],
    "rows by index": lambda lib, x, y: x[np.arange(64) * 7 % x.shape[0]],
    "mask": lambda lib, x, y: x[y > 1],
}


def forward_and_backward(lib, op, shape):
    arrays = np.random.default_rng(0).uniform(0.5, 1.5, (2, *shape))
    x, y = (lib.tensor(array, requires_grad=True) for array in arrays)

    def work():
        x.grad = y.grad = None
        op(lib, x, y).sum().backward()
        return x.grad

    return work


def main():
    print("\n### Single ops, forward and backward, in float64\n")
    print("Our time, and how many times as long PyTorch takes.\n")
    print(f"| op | {' | '.join(SHAPES)} |\n|{' --- |' * (1 + len(SHAPES))}")
    ratios = {size: {} for size in SHAPES}
    for name, op in OPS.items():
        cells = []
        for size, shape in SHAPES.items():
            works = {OURS: forward_and_backward(cg, op, shape)}
            works["PyTorch"] = forward_and_backward(torch, op, shape)
            np.testing.assert_allclose(*(work() for work in works.values()), atol=1e-9)
            times = race(works, seconds=0.015, rounds=7)
            ratios[size][name] = times["PyTorch"] / times[OURS]
            cells.append(f"{duration(times[OURS])}, {ratios[size][name]:.2f}×")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    means = [f"{statistics.geometric_mean(found.values()):.2f}×" for found in ratios.values()]
    worst = [min(found, key=found.get) for found in ratios.values()]
    print(f"| **geometric mean** | {' | '.join(means)} |\n| **worst** | {' | '.join(worst)} |")
    overall = statistics.geometric_mean(r for size in LECTURE for r in ratios[size].values())
    print(f"\nGeometric mean over the lecture sizes: {overall:.2f}×.")


if __name__ == "__main__":
    main()
