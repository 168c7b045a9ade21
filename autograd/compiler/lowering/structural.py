"""The structural ops that run natively. Each returns None for a case that it leaves to NumPy.

These are forward computations only. Their gradients are made of the same ops, by the eager rules.
"""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import bool_, float64, int64
from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.kernels import structural
from chalkgrad.autograd.compiler.lowering.instructions import Writer
from chalkgrad.autograd.compiler.lowering.memory import Place
from chalkgrad.autograd.compiler.lowering.products import matmul, reduce
from chalkgrad.autograd.node import Shape
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops import (
    arithmetic,
    choices,
    exponentials,
    indexing,
    joining,
    losses,
    matrices,
    reductions,
    shapes,
    softmax,
)
from chalkgrad.autograd.ops.chain import chain_product
from chalkgrad.autograd.ops.indexing import Key
from chalkgrad.autograd.ops.reductions import Axes, count

Result = Place | None


def _reshape(writer: Writer, term: Term, x: Place, shape: Shape) -> Place:
    if [n for n in x.shape if n != 1] != [n for n in term.shape if n != 1]:
        x = writer.packed(x)
    return x.view(lambda x: x.reshape(shape))


def _transpose(writer: Writer, term: Term, x: Place, axes: Axes) -> Result:
    return x.T if axes == (1, 0) else x.view(lambda x: x.transpose(axes), f"{{}}.permute{axes}")


def _broadcast(writer: Writer, term: Term, x: Place, shape: Shape) -> Result:
    return x.view(lambda x: np.broadcast_to(x, shape))


def _cast(writer: Writer, term: Term, x: Place, dtype: Any) -> Result:
    return None if dtype == bool_ else writer.converted(x, dtype)


def _part(x: Place, key: Key) -> Place:
    shown = ", ".join(_shown(part) for part in key)
    key = key if Ellipsis in key else (*key, ...)  # With it, even one entry comes as a view.
    return x.view(lambda x: x[key], f"{{}}[{shown}]")


def _shown(part: Any) -> str:
    if type(part) is not slice:
        return "..." if part is Ellipsis else str(part)
    bounds = part.start, part.stop, part.step
    return ":".join("" if n is None else str(n) for n in bounds).removesuffix(":")


def _index(writer: Writer, term: Term, x: Place, *arrays: Place, key: Key) -> Result:
    return None if arrays else _part(x, key)


def _scatter(
    writer: Writer, term: Term, values: Place, *arrays: Place, key: Key, shape: Shape
) -> Result:
    if arrays:
        return None
    out = writer.copy(Place.holding(0, values.dtype), writer.new(shape, values.dtype))
    writer.copy(values, _part(out, key))
    return out


def _assign(
    writer: Writer, term: Term, x: Place, values: Place, *arrays: Place, key: Key
) -> Result:
    if arrays or term.dtype.kind != "f":
        return None
    out = writer.copy(x, writer.new(term.shape, term.dtype))
    writer.copy(values, _part(out, key))
    return out


def _cat(writer: Writer, term: Term, *parts: Place, axis: int) -> Result:
    if term.dtype == bool_:
        return None
    out = writer.new(term.shape, term.dtype)
    for part, end in zip(parts, accumulate(part.shape[axis] for part in parts), strict=True):
        writer.copy(part, _part(out, (*[slice(None)] * axis, slice(end - part.shape[axis], end))))
    return out


def _stack(writer: Writer, term: Term, *parts: Place, axis: int) -> Result:
    slabs = [part.view(lambda x: np.expand_dims(x, axis)) for part in parts]
    return _cat(writer, term, *slabs, axis=axis)


def _product(writer: Writer, term: Term, a: Place, b: Place, bias: Place | None = None) -> Result:
    """a @ b + bias, where b is one vector or matrix that serves all of a's rows."""
    if term.dtype.kind != "f" or len(b.shape) > 2 or (bias and bias.shape != b.shape[1:]):
        return None
    a, b = writer.converted(a, term.dtype), writer.converted(b, term.dtype)
    if len(a.shape) > 2:
        a = writer.packed(a)
    a = a.view(lambda a: a.reshape(-1, a.shape[-1]))
    b = b.view(lambda b: b.reshape(len(b), -1))
    out = matmul(writer, a, b, bias and writer.converted(bias, term.dtype))
    return _reshape(writer, term, out, term.shape)


def _linear(writer: Writer, term: Term, x: Place, weight: Place, *bias: Place) -> Result:
    return _product(writer, term, x, weight.T, *bias)


def _outer(writer: Writer, term: Term, a: Place, b: Place) -> Result:
    if term.dtype.kind != "f":
        return None
    return writer.elementwise(arithmetic.mul, [_part(a, (..., None)), b], term.dtype)


def _reduction(name: str) -> Callable[..., Result]:
    def lower(writer: Writer, term: Term, x: Place, axis: Axes, keepdims: bool) -> Result:
        is_count = name == "sum" and term.inputs[0].dtype == bool_
        if term.dtype.kind != "f" and not is_count:
            return None
        x = writer.converted(x, float64 if is_count else term.dtype)
        out = reduce(writer, "max" if name == "max" else "sum", x, axis)
        if name == "mean":
            entries = Place.holding(count(x.shape, axis), x.dtype)
            out = writer.elementwise(arithmetic.div, [out, entries], x.dtype)
        return writer.converted(out, term.dtype).view(lambda out: out.reshape(term.shape))

    return lower


def _exponentials(writer: Writer, x: Place, axis: Axes, dtype: Any) -> tuple[Place, ...]:
    """x less its largest entry, exp of that, and its sum: shared by softmax and its relatives."""
    if (x, axis) not in writer.shared:
        z = writer.converted(x, dtype)
        if len(z.shape) == 2 and z.shape[1] < min(z.shape[0], 32):
            z = writer.packed(z.T).T  # Many short rows go faster as a few long columns.
        shifted = writer.elementwise(arithmetic.sub, [z, reduce(writer, "max", z, axis)], dtype)
        weights = writer.elementwise(exponentials.exp, [shifted], dtype)
        writer.shared[x, axis] = shifted, weights, reduce(writer, "sum", weights, axis)
    return writer.shared[x, axis]


def _softmax(writer: Writer, term: Term, x: Place, axis: Axes) -> Result:
    _, weights, total = _exponentials(writer, x, axis, term.dtype)
    return writer.elementwise(arithmetic.div, [weights, total], term.dtype)


def _log_softmax(writer: Writer, term: Term, x: Place, axis: Axes) -> Place:
    shifted, _, total = _exponentials(writer, x, axis, term.dtype)
    log_total = writer.elementwise(exponentials.log, [total], term.dtype)
    return writer.elementwise(arithmetic.sub, [shifted, log_total], term.dtype)


def _of_true_class(writer: Writer, table: Place, labels: Place) -> Place:
    labels = writer.packed(labels)
    return writer.native(
        structural.structural(structural.pick_labels, table.dtype, table.dtype, int64),
        [writer.new(labels.shape, table.dtype), table, labels],
        [*table.shape, *table.steps],
        f"{table.name} at the checked labels {labels.name}",
    )


def _fits(table: Place, labels: Place) -> bool:
    return labels.dtype == int64 and labels.shape == table.shape[:1] and len(table.shape) == 2


def cross_entropy(writer: Writer, term: Term, z: Place, labels: Place) -> Result:
    if not _fits(z, labels):
        return None
    shifted, _, total = _exponentials(writer, z, (1,), term.dtype)
    picked = _of_true_class(writer, shifted, labels)
    log_total = writer.elementwise(exponentials.log, [total.view(np.ravel)], term.dtype)
    return writer.elementwise(arithmetic.sub, [log_total, picked], term.dtype)


def _negative_log_likelihood(writer: Writer, term: Term, log_p: Place, labels: Place) -> Result:
    if not _fits(log_p, labels) or log_p.dtype != term.dtype:
        return None
    return writer.elementwise(arithmetic.neg, [_of_true_class(writer, log_p, labels)], term.dtype)


def _soft_cross_entropy(writer: Writer, term: Term, z: Place, targets: Place) -> Result:
    if z.dtype != term.dtype:
        return None
    log_p = _log_softmax(writer, term, z, (1,))
    total = reduce(
        writer, "sum", writer.elementwise(chain_product, [targets, log_p], z.dtype), (1,)
    )
    return writer.elementwise(arithmetic.neg, [total.view(np.ravel)], z.dtype)


def _one_hot(writer: Writer, term: Term, labels: Place, classes: int, **_: Any) -> Result:
    dtype = float64 if term.dtype == bool else term.dtype
    if dtype.kind != "f" or classes > 2 ** np.finfo(dtype).nmant:  # Labels must not be rounded.
        return None
    every_class = Place.holding(np.arange(classes), dtype, f"arange({classes})")
    labels = _part(writer.converted(labels, dtype), (slice(None), None))
    return writer.elementwise(choices.equal, [labels, every_class], dtype)


NATIVE: dict[Op, Callable[..., Result]] = {
    shapes.reshaped: _reshape,
    shapes.reordered: _transpose,
    shapes.broadcast: _broadcast,
    shapes.cast: _cast,
    indexing.pick: _index,
    indexing.scatter: _scatter,
    indexing.assign: _assign,
    joining.joined: _cat,
    joining.stacked: _stack,
    matrices.matmul: _product,
    matrices.linear: _linear,
    matrices.outer_product: _outer,
    reductions.sum_over: _reduction("sum"),
    reductions.mean_over: _reduction("mean"),
    reductions.max_over: _reduction("max"),
    softmax.softmax_over: _softmax,
    softmax.log_softmax_over: _log_softmax,
    losses.cross_entropy: cross_entropy,
    losses.soft_cross_entropy: _soft_cross_entropy,
    losses.negative_log_likelihood: _negative_log_likelihood,
    losses.one_hot: _one_hot,
}
