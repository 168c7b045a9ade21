"""Softmax and its relatives. They subtract the largest entry wherever exp could overflow."""

from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import float64
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import function
from chalkgrad.autograd.op import Structural
from chalkgrad.autograd.ops.arithmetic import exp
from chalkgrad.autograd.ops.axes import axes_of, either
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.reductions import Axes, aligned, reduction, sum_of, sum_over


def _largest(x: Any, axis: Axes) -> Any:
    return np.maximum.reduce(x, axis, keepdims=True, initial=-np.inf)


def _in_columns(x: Any) -> Any:
    """The same floats, laid out so that NumPy is quick at reducing many short rows."""
    short_rows = x.ndim == 2 and x.shape[1] < min(x.shape[0], 32)
    return np.asarray(x, None if x.dtype.kind == "f" else float, "F" if short_rows else "K")


def is_moderate(x: Any) -> bool:
    """Whether the entries are so small that their exponentials can't leave the range of floats."""
    return x.dtype is float64 and float(np.vdot(x, x)) < 300.0**2


def _softmax(x: Any, axis: Axes) -> Any:
    if not is_moderate(x):
        x = _in_columns(x)
        x = x - _largest(x, axis)
    weights = np.exp(x)
    return weights / sum_of(weights, axis, True)


def _log_softmax(x: Any, axis: Axes) -> Any:
    x = _in_columns(x)
    shifted = x - _largest(x, axis)
    return shifted - np.log(sum_of(np.exp(shifted), axis, True))


@np.errstate(divide="ignore", over="ignore")  # Rows that hold infinities have exact answers.
def _logsumexp(x: Any, axis: Axes, keepdims: bool) -> Any:
    x = _in_columns(x)
    largest = _largest(x, axis)
    shift = np.where(np.isfinite(largest), largest, 0)
    out = shift + np.log(sum_of(np.exp(x - shift), axis, True))
    return out if keepdims else out.squeeze(axis)


softmax_over = Structural(
    "softmax",
    _softmax,
    lambda g, x, out, axis: out * (g - sum_over(g * out, axis=axis, keepdims=True)),
    example=lambda x, y: softmax(x, 0),
)
log_softmax_over = Structural(
    "log_softmax",
    _log_softmax,
    lambda g, x, out, axis: g - exp(out) * sum_over(g, axis=axis, keepdims=True),
    notation=function("logsoftmax", "log softmax"),
    example=lambda x, y: log_softmax(x),
)
logsumexp = reduction(
    Structural(
        "logsumexp",
        _logsumexp,
        lambda g, x, out, axis, keepdims: aligned(g, x, axis) * softmax_over(x, axis=axis),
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
