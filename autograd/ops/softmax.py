"""Softmax and its relatives. They subtract the largest entry first, where exp could overflow."""

from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import float64
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import function
from chalkgrad.autograd.ops.axes import axes_of, either
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.exponentials import exp
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.reductions import (
    Axes,
    aligned,
    in_columns,
    reduction,
    sum_entries,
    sum_over,
)
from chalkgrad.autograd.ops.structural import Structural, ignores_last_axis


def is_moderate(x: Any) -> bool:
    """Whether exp(x) can neither overflow nor vanish, so that x needs no shift."""
    if x.dtype.kind != "f" or not x.size:
        return False
    limit = 300.0 if x.itemsize == 8 else 30.0  # exp overflows at 710, or at 89 in float32.
    flat = x.ravel("K")
    return bool(-limit < flat.item(flat.argmin()) and flat.item(flat.argmax()) < limit)


def _with_largest(x: Any, axis: Axes) -> tuple[Any, Any]:
    """x as floats, and its largest entries along the axes."""
    x = in_columns(x if x.dtype.kind == "f" else x.astype(float64))
    return x, np.maximum.reduce(x, axis, keepdims=True, initial=-np.inf)


def _shifted(x: Any, axis: Axes) -> Any:
    """x less its largest entry. Softmax stays the same, and exp can no longer overflow."""
    x, largest = _with_largest(x, axis)
    return np.subtract(x, largest)


def _softmax(x: Any, axis: Axes) -> Any:
    weights = np.exp(x if is_moderate(x) else _shifted(x, axis))
    return weights / sum_entries(weights, axis, True)


def _log_softmax(x: Any, axis: Axes) -> Any:
    if is_moderate(x):
        return np.log(_softmax(x, axis))
    shifted = _shifted(x, axis)
    return shifted - np.log(sum_entries(np.exp(shifted), axis, True))


@np.errstate(divide="ignore", over="ignore")  # Rows that hold infinities have exact answers.
def _logsumexp(x: Any, axis: Axes, keepdims: bool) -> Any:
    x, largest = _with_largest(x, axis)
    shift = np.where(np.isfinite(largest), largest, 0)
    out = shift + np.log(sum_entries(np.exp(x - shift), axis, True))
    return out if keepdims else out.squeeze(axis)


softmax_over: Structural = Structural(
    "softmax",
    _softmax,
    lambda g, x, out, axis: out * (g - sum_over(g * out, axis=axis, keepdims=True)),
    kind="activation",
    batched=ignores_last_axis(),
    defaults={"axis": -1},
    example=lambda x, y: softmax(x, 0),
)
log_softmax_over = Structural(
    "log_softmax",
    _log_softmax,
    lambda g, x, out, axis: g - chain(sum_over(g, axis=axis, keepdims=True), exp(out)),
    kind="activation",
    batched=ignores_last_axis(),
    notation=function("logsoftmax", "log softmax"),
    defaults={"axis": -1},
    example=lambda x, y: log_softmax(x),
)
logsumexp = reduction(
    Structural(
        "logsumexp",
        _logsumexp,
        lambda g, x, out, axis, keepdims: aligned(g, x, axis) * softmax_over(x, axis=axis),
        batched=ignores_last_axis(),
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
