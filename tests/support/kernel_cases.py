"""Random programs for the kernels. Each family makes a `Case` from a seeded generator."""

import math
import operator
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from replays import assert_replays

import chalkgrad as cg
from chalkgrad.autograd.transforms.trees import entries_of
from chalkgrad.nn import functional as F

SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33]
FLOATS = [np.float32, np.float64]
WHOLE = [np.bool_, np.int64]


class Case(NamedTuple):
    function: Callable
    inputs: list[Callable]  # Each draws an array from a NumPy generator.

    def arguments(self, seed):
        numbers = np.random.default_rng(seed)
        return [cg.tensor(x := np.asarray(draw(numbers)), x.dtype) for draw in self.inputs]


def case_of(family, seed):
    return family(random.Random(seed))


def assert_case_replays(family, seed):
    case = case_of(family, seed)
    calls = [case.arguments(seed), case.arguments(seed + 1)]
    is_single = any(x.dtype == np.float32 for x in calls[0])
    with np.errstate(all="ignore"):
        return assert_replays(case.function, *calls, tolerance=1e-4 if is_single else 1e-10)


def normal(shape, dtype):
    return lambda numbers: numbers.normal(size=shape).astype(dtype)


def among(choices, shape, dtype):
    return lambda numbers: numbers.choice(np.array(choices).astype(dtype), tuple(shape))


def finite_or_0(x):
    return cg.where(cg.isfinite(x), x, 0.0)


def made_finite(function):
    """A result with an inf or a nan would be computed again eagerly, and so prove nothing."""

    def parts(x):
        return finite_or_0(x), cg.isnan(x), x == math.inf

    def finite(*args):
        return [parts(x) if x.is_floating_point() else x for x in entries_of(function(*args))]

    return finite


def with_derivatives(function, count, order=1):
    """The result, and its derivatives with respect to the first `count` arguments."""
    wrt = tuple(range(count))
    first = cg.grad(lambda *args: cg.tanh(finite_or_0(function(*args)) / 4).sum(), wrt)
    second = cg.grad(lambda *args: sum((g * g).sum() for g in first(*args)), wrt)
    return lambda *args: [f(*args) for f in (function, first, second)[: order + 1]]


def viewed(rng, shape):
    """A shape to store, and a view of it that has the given shape."""
    order = rng.sample(range(len(shape)), len(shape))
    backwards = tuple(slice(None, None, rng.choice([1, -1])) for _ in shape)
    views = [
        ([shape[i] for i in order], lambda x: x.permute(np.argsort(order).tolist())),
        ([2 * n + 1 for n in shape], lambda x: x[(slice(1, None, 2),) * len(shape)]),
        ([n + 2 for n in shape], lambda x: x[(slice(1, -1),) * len(shape)]),
        (shape, lambda x: x[backwards]),
        ([rng.choice([1, n]) for n in shape], lambda x: x.broadcast_to(shape)),
    ]
    return rng.choice(views) if shape and rng.random() < 0.6 else (shape, lambda x: x)


def images(rng, axes, channels, least):
    batch = [rng.choice([1, 2, 3, 8, 16, 17, rng.randint(1, 70)])] if rng.random() < 0.8 else []
    return [*batch, channels, *[n + rng.randrange(6) for n in least]]


def convolutions(rng):
    axes, groups, is_transposed = rng.choice([1, 2]), rng.choice([1, 1, 2, 3]), rng.random() < 0.4
    size, stride, dilation = ([rng.randint(1, most) for _ in range(axes)] for most in (4, 3, 2))
    padding = [rng.randrange(3) for _ in range(axes)]
    ins, outs = (rng.choice([1, 2, 3, 5, 16]) for _ in range(2))
    settings = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    least = [(n - 1) * gap + 1 for n, gap in zip(size, dilation, strict=True)]
    kernels = [groups * outs, ins, *size]
    if is_transposed:
        settings["output_padding"] = [rng.randrange(n) for n in stride]
        least, kernels = [2 * n + 1 for n in padding], [groups * ins, outs, *size]
    elif rng.random() < 0.15:
        settings |= {"stride": 1, "padding": "same"}
    convolve = getattr(F, f"conv{'_transpose' * is_transposed}{axes}d")
    shapes = [images(rng, axes, groups * ins, least), kernels, [groups * outs]][: rng.randint(2, 3)]
    stored, views = zip(*[viewed(rng, shape) for shape in shapes], strict=True)

    def function(*args):
        return convolve(*[view(x) for view, x in zip(views, args, strict=True)], **settings) / 8

    dtype, order = rng.choice(FLOATS), rng.choice([1, 1, 2])
    return Case(with_derivatives(function, len(shapes), order), [normal(s, dtype) for s in stored])


def poolings(rng):
    axes, kind, dtype = rng.choice([1, 2]), rng.choice(["max", "max", "avg"]), rng.choice(FLOATS)
    size, stride = ([rng.randint(1, 4) for _ in range(axes)] for _ in range(2))
    dilation = [rng.randint(1, 2) if kind == "max" else 1 for _ in range(axes)]
    settings = {"stride": rng.choice([stride, size]), "ceil_mode": rng.random() < 0.4}
    settings["padding"] = [rng.randint(0, n // 2) for n in size]
    if kind == "max":
        settings["dilation"] = dilation
    else:
        settings["count_include_pad"] = rng.random() < 0.5
    least = [(n - 1) * gap + 1 for n, gap in zip(size, dilation, strict=True)]
    stored, view = viewed(rng, images(rng, axes, rng.choice([1, 2, 5]), least))

    def pool(x, **more):
        return getattr(F, f"{kind}_pool{axes}d")(view(x), size, **settings, **more)

    def function(x):
        places = [pool(x, return_indices=True)[1]] if kind == "max" else []
        return [*with_derivatives(pool, 1, order)(x), *places]

    order = rng.choice([1, 2])
    ties = [0, 1, 1, 2, -3]
    choices = rng.choice([None, ties, [*ties, -math.inf, -math.inf], [*ties * 4, math.nan]])
    draw = among(choices, stored, dtype) if choices else normal(stored, dtype)
    return Case(made_finite(function), [draw])


def products(rng):
    batch = [rng.choice([1, 2, 3, 17]) for _ in range(rng.randrange(3))]
    m, k, n = (rng.choice([*SIZES, 65, rng.randint(1, 90)]) for _ in range(3))

    def side(matrix):
        own = [rng.choice([1, n, n]) for n in batch[rng.randint(0, len(batch)) :]]
        return viewed(rng, [k] if rng.random() < 0.1 else [*own, *matrix])

    (a_shape, a), (b_shape, b) = side([m, k]), side([k, n])
    after = rng.choice([lambda z: z, cg.relu, lambda z: z * cg.sigmoid(z), lambda z: z - z.mean()])
    dtypes = rng.choice([FLOATS, FLOATS[:1] * 2, FLOATS[1:] * 2])
    function = with_derivatives(lambda x, y: after(a(x) @ b(y)) / k, 2)
    return Case(function, list(map(normal, [a_shape, b_shape], dtypes)))


def look_ups(rng):
    """Keys that mix arrays, integers, slices, None and `...`. Indices repeat and are negative."""
    shape = [rng.choice([1, 2, 3, 5, 17]) for _ in range(rng.randint(1, 4))]
    common = [rng.choice([1, 2, 9, 17]) for _ in range(rng.randrange(3))]
    stored, view = viewed(rng, shape)
    inputs, key = [normal(stored, rng.choice(FLOATS))], []
    for length in shape:
        kind = rng.choice(["array", "array", "fixed", "integer", "slice", "all"])
        own = [rng.choice([1, n, n]) for n in common[rng.randint(0, len(common)) :]]
        draw = among(range(-length, length), own, np.int64)
        if kind == "array":
            inputs.append(draw)
        key.append(
            {
                "array": operator.itemgetter(len(inputs) - 1),
                "fixed": draw(np.random.default_rng(length)),
                "integer": rng.randrange(-length, length),
                "slice": slice(rng.randrange(length), None, rng.choice([1, 2, -1, -2])),
                "all": slice(None),
            }[kind]
        )
    if rng.random() < 0.4:
        start = rng.randint(0, len(key))
        key[start : start + rng.randrange(2)] = [...]
    for _ in range(rng.choice([0, 0, 1, 2])):
        key.insert(rng.randint(0, len(key)), None)

    def function(*args):
        return view(args[0])[tuple(part(args) if callable(part) else part for part in key)]

    return Case(with_derivatives(function, 1, rng.choice([1, 2])), inputs)


def gathers(rng):
    shape = [rng.choice(SIZES) for _ in range(rng.randint(1, 3))]
    axis, dtype = rng.randrange(len(shape)), rng.choice(FLOATS)
    taken = [rng.choice(SIZES) if i == axis else rng.choice([n, n, 1]) for i, n in enumerate(shape)]
    (stored, view), (kept, turn) = viewed(rng, shape), viewed(rng, taken)
    use = rng.choice(
        [
            lambda x, values, index: cg.gather(x, axis, index) * values,
            lambda x, values, index: cg.scatter_add(x, axis, index, values),
            lambda x, values, index: cg.scatter(x, axis, index, 2.0) * values.mean(),
        ]
    )
    function = with_derivatives(lambda x, values, index: use(view(x), values, turn(index)), 2)
    index = among(range(shape[axis]), kept, np.int64)
    return Case(function, [normal(stored, dtype), normal(taken, dtype), index])


def reductions(rng):
    shape = [rng.choice(SIZES) for _ in range(rng.randint(1, 3))]
    shape[rng.randrange(len(shape))] = rng.choice([*SIZES, 65, 130])
    axes = tuple(rng.sample(range(len(shape)), rng.randint(1, len(shape))))
    keep, (stored, view), p = rng.random() < 0.5, viewed(rng, shape), rng.choice([1, 2, 3, 1.5])
    exact = [cg.sum, cg.amax, cg.amin, cg.any, cg.all]
    rounded = [cg.mean, cg.logsumexp, lambda x, *rest: cg.norm(x, p, *rest)]
    dtype = rng.choice(FLOATS * 2 + WHOLE)
    chosen = rng.sample(exact + rounded * (dtype in FLOATS), 3)

    def function(x):
        found = [reduce(view(x), axes, keep) for reduce in chosen]
        found += [
            find(view(x), axis) for find in (cg.argmax, cg.argmin) for axis in (axes[0], None)
        ]
        if dtype in FLOATS:
            found += with_derivatives(lambda x: chosen[0](view(x), axes, keep) * 1.0, 1)(x)
        return [*found, cg.prod(cg.sign(view(x) * 1), axes[0])]

    choices = [-2, -1, 0, 1, 1, 2, 3]
    if dtype in FLOATS:
        choices = choices * 8 + rng.choice([[], [], [math.nan], [-math.inf], [math.inf]])
    return Case(made_finite(function), [among(choices, stored, dtype)])


def extremes(dtype):
    if dtype in FLOATS:
        return [0.0, -0.0, 1, -1, 2.5, -7.5, 100, 300.5, -200]
    if dtype is np.bool_:
        return [False, True]
    limits = np.iinfo(dtype)
    return [0, 1, 2, 3, 7, limits.max, limits.max - 1, limits.min, limits.min // 3]


_PAIRS = [
    *[operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod],
    *[operator.lt, operator.ge, operator.eq, operator.ne, operator.and_, operator.or_],
    *[operator.xor, cg.maximum, cg.minimum, cg.logical_and, cg.logical_xor],
    lambda a, b: cg.where(a > 1, a, b),
    lambda a, b: cg.clamp(a, max=b),
    lambda a, b: cg.stack([a, a * b]).amax(0),
]
_SINGLES = [operator.neg, operator.invert, abs, cg.relu, cg.sign, cg.square, cg.floor, cg.round]


def whole_numbers(rng):
    """Arithmetic on masks and on integers that overflow, mixed with floats and Python's numbers."""
    n = rng.choice([1, 5, 37])
    dtypes = [rng.choice(WHOLE * 2 + FLOATS) for _ in range(3)]
    case = Case(None, [among(extremes(dtype), [n], dtype) for dtype in dtypes])
    steps, samples = [], case.arguments(0)

    def random_step():
        i, j = (rng.randrange(len(samples)) for _ in range(2))
        pair, single, dtype = rng.choice(_PAIRS), rng.choice(_SINGLES), rng.choice(WHOLE + FLOATS)
        number = rng.choice([True, 2, -1, 3, 200, 0.5, 2**31, 2**53 + 1, 2**63, -(10**30)])
        return rng.choice(
            [
                lambda xs: pair(xs[i], xs[j]),
                lambda xs: pair(xs[i], xs[j]),
                lambda xs: pair(xs[i], number),
                lambda xs: single(xs[i]),
                lambda xs: xs[i % 3].to(dtype),
            ]
        )

    while len(steps) < 8:
        try:
            with np.errstate(all="ignore"):
                samples.append((step := random_step())(samples))
        except (TypeError, ValueError, OverflowError, ZeroDivisionError):
            continue  # Eager code refuses it, as it does the negative of a mask.
        steps.append(step)

    def function(*args):
        xs = list(args)
        for step in steps:
            xs.append(step(xs))
        return xs[3:]

    return case._replace(function=made_finite(function))


def tangle(rng):
    """A function of two matrices, whose results are shared, sliced, joined and written to."""
    m, n = rng.choice([(4, 4), (8, 8), (2, 16), (16, 2), (6, 12), (17, 17), (70, 4), (4, 34)])
    half, dtype = n // 2, rng.choice(FLOATS)

    def written(x, key, values):
        x = x.clone()
        x[key] = values[key]
        return x

    def random_step(count):
        i, j, axis = rng.randrange(count), rng.randrange(max(count - 2, 0), count), rng.randrange(2)
        key = rng.choice([np.s_[::2], np.s_[:, 1:], np.s_[1], np.s_[::-1], np.s_[:, :half]])
        step = rng.choice(
            [
                lambda a, b: cg.tanh(a * b),
                lambda a, b: a + b,
                lambda a, b: a - b.mean(axis, keepdim=True),
                lambda a, b: a * cg.tanh(b.sum(axis, keepdim=True) / 8),
                lambda a, b: a + b.sum() / (m * n),
                lambda a, b: a * cg.softmax(b, axis),
                lambda a, b: F.layer_norm(a + b + cg.arange(n), [n]),
                lambda a, b: a + b.T.reshape(m, n),
                lambda a, b: a + b.reshape(n, m).T,
                lambda a, b: cg.softmax(b.reshape(n, m), axis).reshape(m, n) + a,
                lambda a, b: a.flip(axis) - b,
                lambda a, b: a * cg.tanh(b[:1]) + b[:, -1:],
                lambda a, b: cg.cat([a[:, half:] * 2, cg.tanh(b[:, :half])], 1),
                lambda a, b: cg.stack([a, b], axis).mean(axis),
                lambda a, b: F.pad(b, (1, 0, 0, 1), value=0.5)[1:, :-1] * a,
                lambda a, b: b.roll(1, axis) + a,
                lambda a, b: written(a, key, b),
                lambda a, b: written(written(b, key, a), np.s_[0], b * 2),
                lambda a, b: cg.tanh(a @ b.T / n) @ b / m,
                lambda a, b: b[np.arange(m) // 2] + a,
                lambda a, b: F.avg_pool1d(b, 3, 1, 1) + a,
                lambda a, b: a * cg.tanh(cg.Value(b[1, 1].detach()) * 0.5 + 0.5),
                lambda a, b: cg.where(b > 0.25, a, cg.sin(b).cumsum(axis) / n),
            ]
        )
        return lambda xs: step(xs[i], xs[j])

    steps = [random_step(2 + i) for i in range(rng.randint(3, 8))]
    shown = rng.randrange(len(steps))

    def function(*args):
        xs = list(args)
        for step in steps:
            xs.append(step(xs))
        return xs[-1] + xs[2 + shown]

    return Case(function, [normal([m, n], dtype)] * 2)


def tangles(rng):
    function, inputs = tangle(rng)
    return Case(with_derivatives(function, 2, rng.randrange(2)), inputs)


FAMILIES = [convolutions, poolings, products, look_ups, gathers, reductions, whole_numbers, tangles]
