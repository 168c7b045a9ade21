"""Each op, forward and backward, beside PyTorch eager on small and large arrays."""

import statistics

import numpy as np
import torch
from harness import OURS, duration, race

import chalkgrad as cg

# The lectures' sizes: XOR's four points, a hundred moons, and their hidden layer.
LECTURE = {"4×2": (4, 2), "100×2": (100, 2), "100×8": (100, 8)}
SHAPES = {**LECTURE, "large, 1000×500": (1000, 500)}
UNARY = (
    "exp log log1p sqrt abs sin cos tan tanh sigmoid relu sign neg clone sinh cosh atan erf rsqrt"
)
WITH_AXIS = "sum mean amax amin prod var std logsumexp softmax log_softmax cumsum cumprod"


def activations(lib):
    return lib.nn.functional


def regular(lib, x):
    """An invertible matrix, as wide as x, whose determinant stays within range."""
    n = x.shape[1]
    return x[:n] / n + lib.eye(n, dtype=x.dtype)


# Each takes the library and two matrices of one shape.
OPS = {
    "x + y": lambda lib, x, y: x + y,
    "x − y": lambda lib, x, y: x - y,
    "x · y": lambda lib, x, y: x * y,
    "x / y": lambda lib, x, y: x / y,
    "3 · x": lambda lib, x, y: 3 * x,
    "x²": lambda lib, x, y: x**2,
    "(x − 1)³": lambda lib, x, y: (x - 1) ** 3,
    "xʸ": lambda lib, x, y: x**y,
    **{name: lambda lib, x, y, name=name: getattr(lib, name)(x) for name in UNARY.split()},
    **{
        name: lambda lib, x, y, name=name: getattr(activations(lib), name)(x)
        for name in ("softplus", "leaky_relu", "elu", "silu", "gelu", "logsigmoid", "normalize")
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
    "gelu by tanh": lambda lib, x, y: activations(lib).gelu(x, approximate="tanh"),
    "tril": lambda lib, x, y: x.tril(),
    "masked_fill": lambda lib, x, y: x.masked_fill(y > 1, 0.0),
    "gather": lambda lib, x, y: x.gather(1, (2 * y - 1).long()),
    "scatter": lambda lib, x, y: x.scatter(1, y.argmax(1, keepdim=True), 0.0),
    "chunk": lambda lib, x, y: lib.mul(*x.chunk(2, 1)),
    "expand": lambda lib, x, y: x.expand(3, -1, -1),
    "repeat": lambda lib, x, y: x.repeat(2, 2),
    "repeat_interleave": lambda lib, x, y: x.repeat_interleave(2, 0),
    "flip": lambda lib, x, y: x.flip(1),
    "roll": lambda lib, x, y: x.roll(1, 1),
    "diag": lambda lib, x, y: x.diag().diag(),
    "sort": lambda lib, x, y: x.sort().values,
    "topk": lambda lib, x, y: x.topk(2).values,
    "median": lambda lib, x, y: x.median(1).values,
    "unique": lambda lib, x, y: x[0] * len((9 * y).long().unique()),
    "histogram": lambda lib, x, y: x[0] * y.detach().histogram(10).hist.sum(),
    "multinomial": lambda lib, x, y: x[0] * len(y.multinomial(1)),
    "isclose": lambda lib, x, y: x * x.isclose(y),
    "bmm": lambda lib, x, y: x.reshape(2, -1, x.shape[1]).bmm(y.reshape(2, x.shape[1], -1)),
    "einsum": lambda lib, x, y: lib.einsum("ij,ik,lk->jl", x, y, y[:3]),
    "cdist": lambda lib, x, y: lib.cdist(x, y),
    "inv": lambda lib, x, y: lib.linalg.inv(regular(lib, x)),
    "solve": lambda lib, x, y: lib.linalg.solve(regular(lib, x), y[0]),
    "det": lambda lib, x, y: lib.linalg.det(regular(lib, x)),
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
