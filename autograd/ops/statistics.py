"""Measures of size and spread."""

import math
import sys
from functools import cache
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import lies_within
from chalkgrad.autograd.float_errors import on_float_errors
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Structural
from chalkgrad.autograd.ops import reductions
from chalkgrad.autograd.ops.axes import Dim, either
from chalkgrad.autograd.ops.choices import equal
from chalkgrad.autograd.ops.reductions import Axes, aligned, count, mean_of, reduce, sum_of
from chalkgrad.autograd.ops.steps import abs, sign


@cache
def _first_along(axis: Axes) -> tuple[slice, ...]:
    return tuple([slice(1 if i in axis else None) for i in range(max(axis, default=-1) + 1)])


def _centred(x: Operand, axis: Axes) -> Operand:
    # The mean of equal numbers can be off by a rounding; measured from the first, it is exactly 0.
    x = x - x[_first_along(axis)]
    return x - mean_of(x, axis, True)


def _freedom(x: Operand, axis: Axes, correction: float) -> float:
    return max(float(count(x.shape, axis)) - correction, 0.0)


def _variance(x: Any, axis: Axes, keepdims: bool, correction: float) -> Any:
    return sum_of(np.square(_centred(x, axis)), axis, keepdims) / _freedom(x, axis, correction)


def _variance_rule(
    g: Operand, x: Operand, out: Operand, axis: Axes, keepdims: bool, correction: float
) -> Operand:
    return aligned(2.0 * g / _freedom(x, axis, correction), x, axis) * _centred(x, axis)


def _nonzero(size: Operand) -> Operand:
    """Where a length is 0, so is what we divide by it. Dividing by 1 there gives gradient 0."""
    return size + equal(size, 0.0)


@on_float_errors(None)
def _plain_length(x: Any, axis: Axes, keepdims: bool, p: float) -> Any:
    return sum_of(x * x if p == 2 else np.abs(x) ** p, axis, keepdims) ** (1 / p)


def _length(x: Any, axis: Axes, keepdims: bool, p: float) -> Any:
    length = _plain_length(x, axis, keepdims, p)
    if lies_within(length, 1e-15, sys.float_info.max):
        return length
    # The powers may have left the range of floats, so measure in units of the largest entry.
    largest = np.abs(x).max(axis, keepdims=True, initial=0)
    unit = np.where(np.isfinite(largest), _nonzero(largest), 1)
    length = unit * _plain_length(x / unit, axis, True, p)
    return length if keepdims else length.squeeze(axis)


def _length_rule(
    g: Operand, x: Operand, out: Operand, axis: Axes, keepdims: bool, p: float
) -> Operand:
    direction = x / aligned(_nonzero(out), x, axis)
    if p != 2:
        direction = sign(direction) * abs(direction) ** (p - 1)
    return aligned(g, x, axis) * direction


def _deviation(x: Any, axis: Axes, keepdims: bool, correction: float) -> Any:
    return _length(_centred(x, axis), axis, keepdims, 2) / math.sqrt(_freedom(x, axis, correction))


def _deviation_rule(
    g: Operand, x: Operand, out: Operand, axis: Axes, keepdims: bool, correction: float
) -> Operand:
    standardised = _centred(x, axis) / aligned(_nonzero(out), x, axis)
    return aligned(g / _freedom(x, axis, correction), x, axis) * standardised


_var = Structural(
    "var",
    _variance,
    _variance_rule,
    notation=function("var", "variance"),
    example=lambda x, y: var(x, 1),
)
_std = Structural(
    "std",
    _deviation,
    _deviation_rule,
    notation=function("std", "standard deviation"),
    example=lambda x, y: std(x, 1),
)
_norm = Structural(
    "norm",
    _length,
    _length_rule,
    notation=Notation("norm", "‖", r"\Vert", "brackets"),
    example=lambda x, y: norm(x, dim=1),
)


def _correction(correction: float, ddof: float | None, unbiased: bool | None) -> float:
    return ddof if ddof is not None else correction if unbiased is None else int(unbiased)


def var(
    x: Operand,
    dim: Dim = None,
    *,
    correction: float = 1,
    keepdim: bool = False,
    axis: Dim = None,
    keepdims: bool = False,
    ddof: float | None = None,
    unbiased: bool | None = None,
) -> Operand:
    """The variance. It divides by n − correction: n − 1 as in PyTorch, unless you say otherwise."""
    correction = _correction(correction, ddof, unbiased)
    return reduce(_var, x, either(dim, axis), keepdim or keepdims, correction=correction)


def std(
    x: Operand,
    dim: Dim = None,
    *,
    correction: float = 1,
    keepdim: bool = False,
    axis: Dim = None,
    keepdims: bool = False,
    ddof: float | None = None,
    unbiased: bool | None = None,
) -> Operand:
    """The standard deviation, the square root of `var`. For equal numbers the gradient is 0."""
    correction = _correction(correction, ddof, unbiased)
    return reduce(_std, x, either(dim, axis), keepdim or keepdims, correction=correction)


def norm(
    x: Operand,
    p: float = 2,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    axis: Dim = None,
    keepdims: bool = False,
) -> Operand:
    """The p-norm of the entries, for p from 1 to inf. At the zero vector the gradient is 0."""
    dim, keepdims = either(dim, axis), keepdim or keepdims
    if isinstance(p, str) or not p >= 1:
        raise ValueError(f"norm needs a number p of at least 1, not {p!r}")
    if p == math.inf:
        return reductions.max(abs(x), dim, keepdims)
    return reduce(_norm, x, dim, keepdims, p=float(p))
