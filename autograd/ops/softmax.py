"""Softmax and its relatives. They subtract the largest entry wherever exp could overflow."""

import sys
from typing import Any

import numpy as np
from numpy import vdot

from chalkgrad.autograd.arrays import float64, lies_within
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.notation import function
from chalkgrad.autograd.op import Structural
from chalkgrad.autograd.ops.arithmetic import exp
from chalkgrad.autograd.ops.axes import axes_of, either
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.reductions import Axes, aligned, in_columns, ones_of, reduction, sum_of


def _largest(x: Any, axis: Axes) -> Any:
    return np.maximum.reduce(x, axis, keepdims=True, initial=-np.inf)


def _floats(x: Any) -> Any:
    return in_columns(x if x.dtype.kind == "f" else x.astype(float64))


def is_moderate(x: Any) -> bool:
    """Whether the entries are so small that their exponentials can't leave the range of floats."""
    return x.dtype is float64 and (vdot(x, x) < 300.0**2 or lies_within(x, -300.0, 300.0))


def softmax_of(x: Operand, axis: Axes) -> Operand:
    """The op `softmax_over`."""
    if isinstance(x, Node):
        return softmax_over(x, axis=axis)
    if not is_moderate(x):
        x = _floats(x)
        x = x - _largest(x, axis)
    return _shares(np.exp(x), axis)


def _shares(weights: Any, axis: Axes) -> Any:
    shape = weights.shape
    if axis == (1,) and len(shape) == 2 and shape[1] <= 8 and weights.dtype is float64:
        # With each row's sum in all its places, NumPy need not broadcast along short rows.
        return weights / weights.dot(ones_of((shape[1], shape[1])))
    return weights / sum_of(weights, axis, True)


def _log_softmax(x: Any, axis: Axes) -> Any:
    if x.size < 10_000 and is_moderate(x):  # A logarithm for each entry, but fewer calls.
        return np.log(_shares(np.exp(x), axis))
    x = _floats(x)
    shifted = x - _largest(x, axis)
    return shifted - np.log(sum_of(np.exp(shifted), axis, True))


@np.errstate(divide="ignore", over="ignore")  # Rows that hold infinities have exact answers.
def _logsumexp(x: Any, axis: Axes, keepdims: bool) -> Any:
    x = _floats(x)
    shift = _largest(x, axis)
    if not lies_within(shift, -sys.float_info.max, sys.float_info.max):
        shift = np.where(np.isfinite(shift), shift, 0)
    out = shift + np.log(sum_of(np.exp(x - shift), axis, True))
    return out if keepdims else out.squeeze(axis)


softmax_over: Structural = Structural(
    "softmax",
    softmax_of,
    lambda g, x, out, axis: out * (g - sum_of(g * out, axis, True)),
    example=lambda x, y: softmax(x, 0),
)
log_softmax_over = Structural(
    "log_softmax",
    _log_softmax,
    lambda g, x, out, axis: g - exp(out) * sum_of(g, axis, True),
    notation=function("logsoftmax", "log softmax"),
    example=lambda x, y: log_softmax(x),
)
logsumexp = reduction(
    Structural(
        "logsumexp",
        _logsumexp,
        lambda g, x, out, axis, keepdims: aligned(g, x, axis) * softmax_of(x, axis),
        example=lambda x, y: x.logsumexp(1),
    ),
    "log Σ exp(x), a smooth maximum, computed so that it can't overflow.",
)


def softmax(x: Operand, dim: int | None = None, *, axis: int | None = None) -> Operand:
    """Turn scores into probabilities along `dim`, by default the last axis.

    >>> cg.softmax([0.0, 0.0])
    array([0.5, 0.5])
    """
    x = as_operand(x)
    return softmax_over(x, axis=axes_of(x.shape, either(dim, axis, -1)))


def log_softmax(x: Operand, dim: int | None = None, *, axis: int | None = None) -> Operand:
    """log(softmax(x)), which stays exact where a probability would round to 0."""
    x = as_operand(x)
    return log_softmax_over(x, axis=axes_of(x.shape, either(dim, axis, -1)))
