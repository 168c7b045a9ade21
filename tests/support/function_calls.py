"""Calls that mean the same in chalkgrad and PyTorch. Each takes the library and a 2×3×4 tensor."""

import math

import numpy as np

INDEX = [[[3, 3], [0, 1], [2, 0]]]
DISTINCT = [[[3, 1], [0, 1], [2, 0]]]


def point(seed=0):
    return np.random.default_rng(seed).normal(size=(2, 3, 4))


def functional(lib):
    return lib.nn.functional


def regular(lib, x):
    return x[..., :3] + 4 * lib.eye(3, dtype=x.dtype)


def causal(lib, x):
    return x.masked_fill(lib.tril(lib.ones(3, 4)) == 0, -math.inf).softmax(-1)


CALLS = {
    "triangles": lambda lib, x: (x.tril(), lib.triu(x, 1), x.tril(-1), (x > 0).triu(diagonal=-1)),
    "masked_fill": lambda lib, x: (causal(lib, x), x.masked_fill(x[0] > 0, x[0, 0, 0])),
    "masked_fill of a mask": lambda lib, x: (x > 0).masked_fill(x > 1, 0),
    "bmm": lambda lib, x: (lib.bmm(x, x.mT), lib.mm(x[0], x[1].T), x[0].mv(x[1, 0])),
    "einsum": lambda lib, x: lib.einsum("bqd,bkd,bkv->bqv", x, x.sin(), x.cos()),
    "gather": lambda lib, x: (x.gather(2, lib.tensor(INDEX)), x.gather(1, x.argmax(1, True))),
    "take_along_dim": lambda lib, x: x.take_along_dim(lib.tensor(INDEX), -1),
    "index_select": lambda lib, x: x.index_select(-2, lib.tensor([2, 2, 0])),
    "scatter": lambda lib, x: (
        x.scatter(2, lib.tensor(DISTINCT), x[1:, :, :2].sin()),
        lib.scatter(x, 1, x.argmax(1, True), value=2),
    ),
    "scatter_add": lambda lib, x: x.scatter_add(-1, lib.tensor(INDEX), x[1:, :, :2].sin()),
    "split": lambda lib, x: (*x.split(2, dim=1), *lib.split(x, [1, 0, 3], -1), *x.chunk(3, 2)),
    "unbind": lambda lib, x: (*x.unbind(1), x.narrow(2, -3, 2)),
    "expand": lambda lib, x: (x[:, :1].expand(2, -1, 3, -1), x[0, 0].expand_as(x)),
    "repeat": lambda lib, x: (x.repeat(2, 1, 2, 3), lib.tile(x, (2,)), x[0, 0, 0].repeat(2)),
    "repeat_interleave": lambda lib, x: (x.repeat_interleave(2, dim=1), x.repeat_interleave(2)),
    "flip": lambda lib, x: (x.flip(0, 2), lib.flip(x, [1]), lib.flip(x, dims=(-1,))),
    "roll": lambda lib, x: (x.roll(5), lib.roll(x, (1, -1), (1, 2)), x.roll(shifts=3, dims=1)),
    "movedim": lambda lib, x: (x.movedim(0, -1), x.movedim((0, 1), (2, 0)), x.swapaxes(0, 1)),
    "diag": lambda lib, x: (x[0].diag(), lib.diag(x[0], -1), x[0, 0].diag(2), x[0].trace()),
    "diagonal": lambda lib, x: [x.diagonal(k, 2, 1) for k in (-5, -2, 0, 1, 3)] + [x.diagonal()],
    "stacking": lambda lib, x: (
        lib.hstack([x[0], x[1]]),
        lib.vstack([x[0], x[1, 0]]),
        lib.column_stack([x[0], x[1, :, 0]]),
        lib.concat([x, x], axis=1),
    ),
    "sort": lambda lib, x: (*x.sort(), *lib.sort(x, 1, descending=True), x.argsort(axis=0)),
    "ties": lambda lib, x: [x.round().argsort(descending=d, stable=True) for d in (False, True)],
    "topk": lambda lib, x: (*x.topk(2), *x.topk(1, 1), *lib.topk(x, 2, dim=1, largest=False)),
    "topk of many": lambda lib, x: (*x.ravel().topk(3), *x.ravel().topk(3, largest=False)),
    "median": lambda lib, x: (x.median(), *x.median(2), *x.median(1, keepdim=True)),
    "cumprod": lambda lib, x: (x.cumprod(1), x.ravel()[:7].cumprod(0), x.relu().cumprod(dim=2)),
    "cdist": lambda lib, x: [lib.cdist(x, x[0].sin(), p) for p in (2, 1, 3, math.inf)],
    "cdist by product": lambda lib, x: lib.cdist(x, x.cos(), 2, "use_mm_for_euclid_dist"),
    "directions": lambda lib, x: (
        functional(lib).normalize(x, dim=-1),
        functional(lib).normalize(x, 1),
        functional(lib).cosine_similarity(x, x[:1, :1]),
    ),
    "angles": lambda lib, x: (x.sinh(), x.cosh(), x.atan(), (x / 4).asin(), (x / 4).acos()),
    "pairs": lambda lib, x: (x[0].atan2(x[1]), lib.logaddexp(x[0], x[1]), x.lerp(x[0], 0.3)),
    "formulas": lambda lib, x: (x.abs().rsqrt(), (x + 5).reciprocal(), x.ceil(), x.clamp_min(0.1)),
    "nan_to_num": lambda lib, x: x.masked_fill(x > 1, math.nan).nan_to_num(2.0),
    "gelu": lambda lib, x: (
        x.erf(),
        lib.nn.GELU()(x),
        functional(lib).gelu(x, approximate="tanh"),
    ),
    "activations": lambda lib, x: (
        lib.nn.ReLU6()(5 * x),
        lib.nn.Hardtanh(-0.5, 1)(x),
        lib.nn.LogSigmoid()(x),
        functional(lib).prelu(x, x[0, :, 0]),
    ),
    "tests": lambda lib, x: (x.gt(0), x.le(x[0]), x.isinf(), x.isclose(x[0], atol=0.5)),
    "counts": lambda lib, x: (x.relu().count_nonzero(1), (x > 0).sum(dtype=x.dtype)),
    "keywords": lambda lib, x: (lib.argmax(input=x, dim=1), lib.mean(input=x, axis=0)),
    "more keywords": lambda lib, x: lib.permute(input=x, dims=(2, 0, 1)).multiply(2),
    "inverse": lambda lib, x: (regular(lib, x).inverse(), lib.linalg.det(x[..., :3])),
    "solve": lambda lib, x: [
        lib.linalg.solve(regular(lib, x), b) for b in (x, x[0], x[0, :, 0], x[..., 0])
    ],
    "least squares": lambda lib, x: (
        lib.linalg.pinv(x),
        lib.linalg.lstsq(x[0].T, x[1, 0]).solution,
    ),
    "vector norms": lambda lib, x: [
        lib.linalg.norm(x + 5, p, dim=1) for p in (None, 0, 0.5, 1, -1, math.inf, -math.inf)
    ],
    "matrix norms": lambda lib, x: [
        lib.linalg.norm(x, p, (2, 0), p == 1) for p in ("fro", 1, -1, math.inf, -math.inf)
    ],
}

# The shapes of their results depend on the numbers.
COUNTING = {
    "nonzero": lambda lib, x: (x.relu().nonzero(), *lib.where(x > 0), (x > 9).nonzero()),
    "unique": lambda lib, x: x.detach().round().unique(return_inverse=True, return_counts=True),
    "unique rows": lambda lib, x: lib.unique((x > 0).long().reshape(2, 12), True, True, True, 1),
    "unique of nothing": lambda lib, x: x[:0].detach().unique(return_counts=True),
    "bincount": lambda lib, x: (
        x.argmax(-1).ravel().bincount(minlength=6),
        lib.bincount(x.argmax(-1).ravel(), x.detach()[..., 0].ravel()),
    ),
    "histogram": lambda lib, x: (
        *lib.histogram(x.detach(), 5, density=True),
        *lib.histogram(x.detach(), 4, range=(-1, 1), weight=x.detach().abs()),
        *x.detach().histogram(lib.tensor([-1, 0, 2], dtype=x.dtype)),
        x.detach().histc(3),
    ),
    "repeats for each": lambda lib, x: x.repeat_interleave(x[0].argmax(1), dim=1),
}


def results(lib, call, x):
    found = call(lib, x)
    return list(found) if isinstance(found, list | tuple) else [found]


def total(lib, call, x):
    """One number that depends unevenly on every entry of every result."""
    parts = [part.ravel().to(x.dtype) for part in results(lib, call, x)]
    entries = lib.cat([*parts, 0 * x.ravel()])
    return (entries.sin() * lib.linspace(1, 2, len(entries), dtype=x.dtype)).sum()
