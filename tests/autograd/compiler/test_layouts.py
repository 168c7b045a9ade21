"""Random programs over larger arrays that lie in memory in every way: turned, sliced, repeated."""

import random

import numpy as np
import pytest
from replays import assert_replays

import chalkgrad as cg
from chalkgrad.nn import functional as F

SIZES = [1, 2, 3, 8, 9, 17, 33, 64]


def operand(rng, shape, inputs):
    """A new input, seen through some view that has this shape or broadcasts to it."""
    kind = rng.choice(["plain", "turned", "sliced", "reversed", "repeated", "reshaped"])
    order = rng.sample(range(len(shape)), len(shape))
    stored, view = {
        "plain": (shape, lambda x: x),
        "turned": ([shape[i] for i in order], lambda x: x.permute(np.argsort(order).tolist())),
        "sliced": ([2 * n + 1 for n in shape], lambda x: x[(slice(1, None, 2),) * len(shape)]),
        "reversed": (shape, lambda x: x[::-1]),
        "repeated": ([rng.choice([1, n]) for n in shape], lambda x: x.broadcast_to(shape)),
        "reshaped": (shape[::-1], lambda x: x.reshape(shape)),
    }[kind]
    position = len(inputs)
    inputs.append(tuple(stored))
    return lambda args: view(args[position])


def random_step(rng, shape, inputs):
    """A function of the result so far and of all the inputs, and the shape that it gives."""
    axis, n = rng.randrange(len(shape)), rng.choice(SIZES)
    kind = rng.choice(["blend", "choose", "matmul", "linear", "reduce", "softmax", "turn", "cat"])
    if kind in ("blend", "choose"):
        a, b = (operand(rng, [rng.choice([1, n, n]) for n in shape], inputs) for _ in range(2))
        if kind == "choose":
            return lambda x, args: cg.where(a(args) > 0, cg.relu(x), b(args)), shape
        return lambda x, args: cg.tanh(x - a(args) * b(args)) + x * a(args), shape
    if kind == "matmul":
        w = operand(rng, [shape[-1], n], inputs)
        return lambda x, args: x @ w(args) / shape[-1], [*shape[:-1], n]
    if kind == "linear":
        w, b = operand(rng, [n, shape[-1]], inputs), operand(rng, [n], inputs)
        return lambda x, args: F.linear(x, w(args), b(args)) / shape[-1], [*shape[:-1], n]
    if kind == "reduce":
        reduce = rng.choice([cg.mean, cg.amax])
        return lambda x, args: x - reduce(x, axis, keepdim=True) * 0.5, shape
    if kind == "softmax":
        return lambda x, args: cg.softmax(x, axis) + 0.1 * cg.log_softmax(x, axis), shape
    if kind == "turn":
        return lambda x, args: x.T, shape[::-1]
    more = operand(rng, [*shape[:axis], 2, *shape[axis + 1 :]], inputs)
    longer = [size + 2 * (i == axis) for i, size in enumerate(shape)]
    return lambda x, args: cg.cat([x, more(args)], axis), longer


@pytest.mark.parametrize("seed", range(100))
def test_a_random_layout(seed):
    rng, inputs, steps = random.Random(seed), [], []
    shape = [rng.choice(SIZES) for _ in range(rng.choice([1, 2, 2, 2, 3]))]
    first = operand(rng, shape, inputs)
    for _ in range(5):
        step, shape = random_step(rng, shape, inputs)
        steps.append(step)

    def result(args):
        x = first(args)
        for step in steps:
            x = step(x, args)
        return x

    def with_gradients(args):
        return result(args), cg.grad(lambda args: cg.sin(result(args)).mean())(args)

    numbers = np.random.default_rng(seed)
    dtypes = [[np.float64], [np.float64], [np.float32], [np.float32, np.float64]][seed % 4]
    dtypes = [rng.choice(dtypes) for _ in inputs]
    calls = [
        [
            [
                cg.tensor(numbers.normal(size=s), dtype)
                for s, dtype in zip(inputs, dtypes, strict=True)
            ]
        ]
        for _ in range(2)
    ]
    assert_replays(with_gradients, *calls, tolerance=1e-4 if np.float32 in dtypes else 1e-10)


@pytest.mark.parametrize("width", [1, 5, 40])
@pytest.mark.parametrize(
    "f",
    [
        lambda x, w: cg.relu(x @ w),
        lambda x, w: cg.relu(x @ w + w[0]),
        lambda x, w: (cg.relu(z := x @ w), z),
        lambda x, w: cg.relu(z := x @ w) + z * cg.step(z),
        lambda x, w: cg.step(z := x @ w) - cg.relu(z),
        lambda x, w: cg.relu((z := x @ w).T).T - z,
        lambda x, w: cg.grad(lambda w: (cg.relu(x @ w) ** 2).sum())(w),
    ],
)
def test_a_relu_in_a_product_spoils_no_other_use_of_it(f, width):
    cg.manual_seed(width)
    assert_replays(f, *[(cg.randn(9, 3), cg.randn(3, width)) for _ in range(2)])
