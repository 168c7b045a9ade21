"""Ops that reduce an axis to one number: sums, extremes and products."""

import builtins
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from numpy import ndarray

from chalkgrad.autograd.arrays import float64
from chalkgrad.autograd.node import Array, Node, Operand, Shape
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Elementwise, Function, Structural
from chalkgrad.autograd.ops.axes import Dim, axes_of, either, every_axis, kept
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.choices import equal
from chalkgrad.autograd.ops.joining import as_operand, joined
from chalkgrad.autograd.ops.shapes import ravel, reordered, repeated
from chalkgrad.autograd.ops.sums import average, total

Axes = tuple[int, ...]

_SHORT = 2048  # terms; a longer sum needs the accuracy of NumPy's, which adds in pairs
ones_of = lru_cache(maxsize=64)(np.ones)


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
    params = {"axis": axes_of(x.shape, dim), "keepdims": keepdims, **params}
    return x._record(op, (x,), params) if isinstance(x, Node) else op.forward(x, **params)


def reduction(op: Structural, doc: str, on_values: Elementwise | None = None) -> Reduction:
    """The function that users call for `op`. With `on_values`, a list of Values gives a Value."""

    def call(
        x: Operand,
        dim: Dim = None,
        keepdim: bool = False,
        *,
        axis: Dim = None,
        keepdims: bool = False,
    ) -> Operand:
        dim, keepdims = dim if axis is None else either(dim, axis), keepdim or keepdims
        if isinstance(x, Node):
            axes = every_axis(x.ndim) if dim is None else axes_of(x.shape, dim)
            return x._record(op, (x,), {"axis": axes, "keepdims": keepdims})
        if isinstance(x, list | tuple | Iterator):
            x = list(x)
            scalars = x and builtins.all(isinstance(term, Node) and not term.shape for term in x)
            if scalars and on_values and dim is None and not keepdims:
                return on_values(*x)
        return reduce(op, x, dim, keepdims)

    call.__name__ = call.__qualname__ = op.name
    call.__doc__ = doc
    return call


def aligned(reduced: Operand, x: Operand, axis: Axes) -> Operand:
    """A reduction's result, or its gradient, shaped to broadcast against the input x."""
    if not reduced.ndim:  # NumPy computes sooner with a number than with an array of no axes.
        return reduced[()] if type(reduced) is ndarray else reduced
    return reduced if reduced.ndim == x.ndim else reduced.reshape(kept(x.shape, axis))


@lru_cache(maxsize=256)
def count(shape: Shape, axis: Axes) -> int:
    """How many entries go into each result."""
    return math.prod([shape[i] for i in axis])


def sum_of(x: Operand, axis: Axes, keepdims: Any) -> Operand:
    """The op `sum_over`. For a small array, a product with ones is the quickest sum."""
    if type(x) is not ndarray:
        if isinstance(x, Node):
            return sum_over(x, axis=axis, keepdims=keepdims)
        return np.add.reduce(x, axis, keepdims=keepdims)
    if x.dtype is float64:
        if len(axis) == x.ndim and not keepdims and (size := x.size) <= _SHORT:
            return x.ravel().dot(ones_of(size))
        if (ones := _ones_to_sum(x.shape, axis, keepdims)) is not None:
            return x.dot(ones) if axis[0] else ones.dot(x)
    return np.add.reduce(x, axis, keepdims=keepdims)


@lru_cache(maxsize=256)
def _ones_to_sum(shape: Shape, axis: Axes, keepdims: bool) -> Array | None:
    if len(shape) > 2 or len(axis) != 1 or shape[axis[0]] > _SHORT:
        return None
    ones = np.ones(shape[axis[0]])
    return ones if not keepdims else ones[:, None] if axis[0] else ones[None]


def mean_of(x: Operand, axis: Axes, keepdims: bool) -> Operand:
    """The op `mean_over`."""
    if isinstance(x, Node):
        return mean_over(x, axis=axis, keepdims=keepdims)
    return sum_of(x, axis, keepdims) / float(count(x.shape, axis))


def _spread(g: Operand, x: Operand, out: Operand, axis: Axes, keepdims: bool) -> Operand:
    return repeated(aligned(g, x, axis) if g.ndim else g, x.shape)


def _to_extremes(g: Operand, x: Operand, out: Operand, axis: Axes, keepdims: bool) -> Operand:
    chosen = equal(x, aligned(out, x, axis)).astype(x.dtype)
    return chain(chosen / sum_of(chosen, axis, True), aligned(g, x, axis))


def _product_of_others(x: Operand) -> Operand:
    """For each entry of a column, the product of the rest. It never divides, so zeros are safe."""
    length, half = x.shape[0], x.shape[0] // 2
    if length <= 2:
        return x[::-1] if length == 2 else np.ones(x.shape, x.dtype)
    top, bottom = x[:half], x[half : 2 * half]
    if length % 2 == 0:
        others = _product_of_others(top * bottom)
        return joined(others * bottom, others * top, axis=0)
    others = _product_of_others(joined(top * bottom, x[-1:], axis=0))
    return joined(others[:half] * bottom, others[:half] * top, others[half:], axis=0)


def _to_factors(g: Operand, x: Operand, out: Operand, axis: Axes, keepdims: bool) -> Operand:
    order = (*axis, *[i for i in range(x.ndim) if i not in axis])
    moved = reordered(in_columns(x) if type(x) is ndarray else x, axes=order)
    columns = moved.reshape(count(x.shape, axis), *moved.shape[len(axis) :])
    others = _product_of_others(columns).reshape(moved.shape)
    return aligned(g, x, axis) * reordered(others, axes=tuple(map(order.index, range(x.ndim))))


def in_columns(x: Any) -> Any:
    """The same entries, laid out so that NumPy is quick at reducing many short rows."""
    return np.asfortranarray(x) if x.ndim == 2 and x.shape[1] < 32 <= len(x) else x


def _by(ufunc: np.ufunc) -> Function:
    def forward(x: Any, axis: Axes, keepdims: bool) -> Any:
        return ufunc.reduce(in_columns(x) if axis == (1,) else x, axis, keepdims=keepdims)

    return forward


def _position(find: Function) -> Function:
    def forward(x: Any, axis: Axes, keepdims: bool) -> Any:
        if 1 < len(axis) < x.ndim:
            raise ValueError(f"{find.__name__} takes one axis or none, not {axis}")
        return find(x, axis[0] if len(axis) == 1 else None, keepdims=keepdims)

    return forward


sum_over: Structural = Structural(
    "sum",
    sum_of,
    _spread,
    is_linear=True,
    notation=Notation("sum", "Σ", r"\Sigma"),
    example=lambda x, y: sum(x, 1),
)
mean_over: Structural = Structural(
    "mean",
    mean_of,
    lambda g, x, out, axis, keepdims: repeated(aligned(g, x, axis) / count(x.shape, axis), x.shape),
    is_linear=True,
    notation=function("mean", "average"),
    example=lambda x, y: mean(x, 0),
)
_max = Structural("max", _by(np.maximum), _to_extremes, example=lambda x, y: max(x, 1))
_min = Structural("min", _by(np.minimum), _to_extremes, example=lambda x, y: min(x, 0))
_prod = Structural(
    "prod",
    _by(np.multiply),
    _to_factors,
    notation=Notation("product", "Π", r"\Pi"),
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
max: Reduction = reduction(_max, "The largest entry. Ties split the gradient evenly.")
min: Reduction = reduction(_min, "The smallest entry. Ties split the gradient evenly.")
prod: Reduction = reduction(_prod, "Multiply the entries, or those along `dim`.")
argmax: Reduction = reduction(_argmax, "The position of the first largest entry.")
argmin: Reduction = reduction(_argmin, "The position of the first smallest entry.")
any: Reduction = reduction(_any, "Whether any entry is true.")
all: Reduction = reduction(_all, "Whether every entry is true.")


def _backwards(x: Operand, axis: int) -> Operand:
    return x[(slice(None),) * axis + (slice(None, None, -1),)]


_cumsum: Structural = Structural(
    "cumsum",
    lambda x, axis: np.add.accumulate(x, axis),
    lambda g, x, out, axis: _backwards(_cumsum(_backwards(g, axis), axis=axis), axis),
    is_linear=True,
    notation=function("cumsum", "running sum"),
    example=lambda x, y: cumsum(x, 1),
)


def cumsum(x: Operand, dim: int | None = None, *, axis: int | None = None) -> Operand:
    """Running totals along `dim`, or over all the entries, row by row."""
    x, dim = as_operand(x), either(dim, axis)
    if dim is None or not x.shape:
        return _cumsum(x if len(x.shape) == 1 else ravel(x), axis=0)
    return _cumsum(x, axis=axes_of(x.shape, dim)[0])
