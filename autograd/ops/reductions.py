"""Ops that reduce an axis to one number: sums, extremes and products."""

import builtins
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from chalkgrad.autograd.node import Node, Operand, Shape
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Elementwise, Function
from chalkgrad.autograd.ops.axes import Dim, along, axes_of, either, kept, one_axis, reduced_dim
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.choices import equal
from chalkgrad.autograd.ops.joining import as_operand, joined, stacked
from chalkgrad.autograd.ops.shapes import broadcast, in_dtype, in_old_order, ravel, reordered
from chalkgrad.autograd.ops.structural import Structural, ignores_last_axis
from chalkgrad.autograd.ops.sums import average, total

Axes = tuple[int, ...]

ABOUT_AXES = """\
`dim` is an axis or a tuple of axes, and by default all of them. They vanish from the result, or
with `keepdim` stay with length 1. `axis` and `keepdims` are NumPy's names for the same."""


class Reduction(Protocol):
    def __call__(
        self,
        x: Operand,
        dim: Dim = None,
        keepdim: bool = False,
        *,
        axis: Dim = None,
        keepdims: bool = False,
    ) -> Operand: ...


def reduce(op: Structural, x: Operand, dim: Dim, keepdims: bool, **params: Any) -> Operand:
    x = as_operand(x)
    return op(x, axis=axes_of(x.shape, dim), keepdims=keepdims, **params)


def reduction(op: Structural, doc: str, on_values: Elementwise | None = None) -> Reduction:
    """The function that users call for `op`. With `on_values`, a list of Values gives a Value."""

    def call(
        x: Operand,
        dim: Dim = None,
        keepdim: bool = False,
        *,
        axis: Dim = None,
        keepdims: bool = False,
        dtype: Any = None,
    ) -> Operand:
        dim, keepdims = reduced_dim(dim, axis), keepdim or keepdims
        if not isinstance(x, Node) and isinstance(x, list | tuple | Iterator):
            x = list(x)
            scalars = x and builtins.all(isinstance(term, Node) and not term.shape for term in x)
            if scalars and on_values and dim is None and not keepdims and dtype is None:
                return on_values(*x)
        return reduce(op, x if dtype is None else in_dtype(x, dtype), dim, keepdims)

    call.__name__ = call.__qualname__ = op.name
    call.__doc__ = f"{doc}\n\n{ABOUT_AXES}"
    return call


def aligned(reduced: Operand, x: Operand, axis: Axes) -> Operand:
    """A reduction's result, or its gradient, shaped to broadcast against the input x."""
    is_aligned = reduced.ndim in (0, x.ndim)
    return reduced if is_aligned else reduced.reshape(kept(x.shape, axis))


@lru_cache(maxsize=256)
def count(shape: Shape, axis: Axes) -> int:
    """How many entries go into each result."""
    return math.prod([shape[i] for i in axis])


def in_columns(x: Any) -> Any:
    """The same entries, laid out so that NumPy is quick at reducing many short rows."""
    is_narrow = x.ndim == 2 and len(x) >= 32 and x.shape[1] < 32
    return np.asfortranarray(x) if is_narrow else x


def _by(ufunc: Any) -> Function:
    def forward(x: Any, axis: Axes, keepdims: bool) -> Any:
        return ufunc.reduce(in_columns(x), axis, keepdims=bool(keepdims))

    return forward


_ones = lru_cache(maxsize=64)(np.ones)


def sum_entries(x: Any, axis: Axes, keepdims: bool) -> Any:
    """A small sum is quickest as a product with ones. A long one needs NumPy's accuracy."""
    if len(axis) == 1 and x.ndim <= 2 and x.dtype.kind == "f" and (n := x.shape[axis[0]]) <= 2048:
        if axis[0]:
            return x.dot(_ones((n, 1) if keepdims else n, x.dtype))
        return _ones((1, n) if keepdims else n, x.dtype).dot(x)
    reshapes_freely = x.ndim > 2 and x.flags.c_contiguous
    if reshapes_freely and (plan := _by_matrices(x.shape, axis, bool(keepdims))):
        steps, shape = plan
        for matrix, summed in steps:
            x = sum_entries(x.reshape(matrix), summed, False)
        return x.reshape(shape)
    return x.sum(axis, keepdims=bool(keepdims))


@lru_cache(maxsize=256)
def _by_matrices(
    shape: Shape, axis: Axes, keepdims: bool
) -> tuple[list[tuple[Shape, Axes]], Shape] | None:
    """A sum over first and last axes as sums along rows and down columns.

    This gives each step's matrix shape and axis, and the shape of the result. It gives None if a
    summed axis lies between two that remain.
    """
    left = [i for i in range(len(shape)) if i not in axis]
    start, stop = (left[0], left[-1] + 1) if left else (0, 0)
    if not axis or stop - start != len(left):
        return None
    first, middle, last = map(math.prod, (shape[:start], shape[start:stop], shape[stop:]))
    steps: list[tuple[Shape, Axes]] = []
    if stop < len(shape):
        steps.append(((first * middle, last), (1,)))
    if start:
        steps.append(((first, middle), (0,)))
    return steps, kept(shape, axis) if keepdims else shape[start:stop]


def _spread(g: Operand, x: Operand, axis: Axes) -> Operand:
    """Each entry of x gets the gradient of the result that it went into."""
    return broadcast(aligned(g, x, axis), shape=x.shape)


def _to_extremes(g: Operand, x: Operand, out: Operand, axis: Axes, keepdims: bool) -> Operand:
    """The gradient goes to the entries that equal the result, and a tie splits it evenly."""
    chosen = equal(x, aligned(out, x, axis)).astype(x.dtype)
    return chain(chosen / sum_over(chosen, axis=axis, keepdims=True), aligned(g, x, axis))


def product_of_others(x: Operand) -> Operand:
    """For each entry of a column, the product of the rest. It never divides, so zeros are safe.

    Entries are multiplied in pairs. Each then needs its partner, times all the other pairs.
    """
    length, half = x.shape[0], x.shape[0] // 2
    if length <= 2:
        return x[::-1] if length == 2 else np.ones(x.shape, x.dtype)
    top, bottom = x[:half], x[half : 2 * half]
    if length % 2 == 0:
        others = product_of_others(top * bottom)
        return joined(others * bottom, others * top, axis=0)
    others = product_of_others(joined(top * bottom, x[-1:], axis=0))
    return joined(others[:half] * bottom, others[:half] * top, others[half:], axis=0)


def _to_factors(g: Operand, x: Operand, out: Operand, axis: Axes, keepdims: bool) -> Operand:
    """Each factor's slope is the product of the others."""
    order = (*axis, *[i for i in range(x.ndim) if i not in axis])
    moved = reordered(x, axes=order)
    columns = moved.reshape(count(x.shape, axis), *moved.shape[len(axis) :])
    others = product_of_others(columns).reshape(moved.shape)
    return aligned(g, x, axis) * in_old_order(others, order)


def _position(find: Function) -> Function:
    def forward(x: Any, axis: Axes, keepdims: bool) -> Any:
        if 1 < len(axis) < x.ndim:
            raise ValueError(f"{find.__name__} takes one axis or none, not {axis}")
        return find(x, axis[0] if len(axis) == 1 else None, keepdims=keepdims)

    return forward


sum_over: Structural = Structural(
    "sum",
    sum_entries,
    lambda g, x, out, axis, keepdims: _spread(g, x, axis),
    is_linear=True,
    batched=ignores_last_axis(),
    is_sum=True,
    notation=Notation("sum", "Σ", r"\Sigma", "operator"),
    example=lambda x, y: sum(x, 1),
)
mean_over: Structural = Structural(
    "mean",
    lambda x, axis, keepdims: sum_entries(x, axis, keepdims) / float(count(x.shape, axis)),
    lambda g, x, out, axis, keepdims: _spread(g / count(x.shape, axis), x, axis),
    is_linear=True,
    batched=ignores_last_axis(),
    notation=function("mean", "average"),
    example=lambda x, y: mean(x, 0),
)
max_over = Structural(
    "max",
    _by(np.maximum),
    _to_extremes,
    batched=ignores_last_axis(),
    example=lambda x, y: max(x, 1),
)
_min = Structural(
    "min",
    _by(np.minimum),
    _to_extremes,
    batched=ignores_last_axis(),
    example=lambda x, y: min(x, 0),
)
_prod = Structural(
    "prod",
    _by(np.multiply),
    _to_factors,
    batched=ignores_last_axis(),
    notation=Notation("product", "Π", r"\Pi", "operator"),
    example=lambda x, y: prod(x, 1),
)
_argmax = Structural("argmax", _position(np.argmax), example=lambda x, y: argmax(x, 1))
_argmin = Structural("argmin", _position(np.argmin), example=lambda x, y: argmin(x, 1))
_any = Structural("any", _by(np.logical_or), example=lambda x, y: any(x > y, 1))
_all = Structural("all", _by(np.logical_and), example=lambda x, y: all(x > y, 1))

sum: Reduction = reduction(
    sum_over, "Add up the entries, or those along `dim`, or a list of Values.", total
)
mean: Reduction = reduction(
    mean_over, "Average the entries, those along `dim`, or a list of Values.", average
)
max: Reduction = reduction(max_over, "The largest entry. Ties split the gradient evenly.")
min: Reduction = reduction(_min, "The smallest entry. Ties split the gradient evenly.")
prod: Reduction = reduction(_prod, "Multiply the entries, or those along `dim`.")
argmax: Reduction = reduction(_argmax, "The position of the first largest entry.")
argmin: Reduction = reduction(_argmin, "The position of the first smallest entry.")
any: Reduction = reduction(_any, "Whether any entry is true.")
all: Reduction = reduction(_all, "Whether every entry is true.")


def _backwards(x: Operand, axis: int) -> Operand:
    return x[along(axis, slice(None, None, -1))]


_cumsum: Structural = Structural(
    "cumsum",
    lambda x, axis: np.add.accumulate(x, axis),
    lambda g, x, out, axis: _backwards(_cumsum(_backwards(g, axis), axis=axis), axis),
    is_linear=True,
    batched=ignores_last_axis(),
    notation=function("cumsum", "running sum"),
    example=lambda x, y: cumsum(x, 1),
)


def cumsum(
    x: Operand, dim: int | None = None, *, axis: int | None = None, dtype: Any = None
) -> Operand:
    """Running totals along `dim`, or over all the entries, row by row."""
    x, dim = in_dtype(x, dtype), either(dim, axis)
    if dim is None or not x.shape:
        return _cumsum(x if len(x.shape) == 1 else ravel(x), axis=0)
    return _cumsum(x, axis=axes_of(x.shape, dim)[0])


def _to_running_factors(g: Operand, x: Operand, out: Operand, axis: int) -> Operand:
    """Backpropagate through outᵢ = outᵢ₋₁ · xᵢ. It never divides, so zeros are safe."""
    if x.shape[axis] < 2:
        return g
    parts, carried = [], 0.0
    for i in range(x.shape[axis] - 1, 0, -1):
        at_out = g[along(axis, i)] + carried
        parts.append(at_out * out[along(axis, i - 1)])
        carried = at_out * x[along(axis, i)]
    return stacked(g[along(axis, 0)] + carried, *parts[::-1], axis=axis)


_cumprod = Structural(
    "cumprod",
    lambda x, axis: np.multiply.accumulate(x, axis),
    _to_running_factors,
    batched=ignores_last_axis(),
    notation=function("cumprod", "running product"),
    example=lambda x, y: cumprod(x, 1),
)


def cumprod(x: Operand, dim: int, *, dtype: Any = None) -> Operand:
    """Running products along `dim`."""
    x = in_dtype(x, dtype)
    return _cumprod(x, axis=one_axis(x.shape, dim))
