"""Measures of size and spread, and standardising by them."""

import math
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.ops import reductions
from chalkgrad.autograd.ops.axes import Dim, reduced_dim
from chalkgrad.autograd.ops.choices import equal
from chalkgrad.autograd.ops.exponentials import sqrt
from chalkgrad.autograd.ops.reductions import Axes, aligned, count, mean_over, reduce, sum_over
from chalkgrad.autograd.ops.steps import abs, sign
from chalkgrad.autograd.ops.structural import Structural, ignores_last_axis


def _centred(x: Operand, axis: Axes) -> Operand:
    # Subtracting the first entry makes equal numbers exactly 0, where their mean could round.
    last_axis = max(axis, default=-1)
    first_entry = tuple([slice(1) if i in axis else slice(None) for i in range(last_axis + 1)])
    x = x - x[first_entry]
    return x - mean_over(x, axis=axis, keepdims=True)


def _freedom(x: Operand, axis: Axes, correction: float) -> float:
    """The degrees of freedom, n − correction, by which a variance divides."""
    return max(float(count(x.shape, axis)) - correction, 0.0)


def _variance(x: Any, axis: Axes, keepdims: bool, correction: float) -> Any:
    centred = _centred(x, axis)
    return sum_over(centred * centred, axis=axis, keepdims=keepdims) / _freedom(x, axis, correction)


def _variance_rule(
    g: Operand, x: Operand, out: Operand, axis: Axes, keepdims: bool, correction: float
) -> Operand:
    return aligned(2.0 * g / _freedom(x, axis, correction), x, axis) * _centred(x, axis)


def _nonzero(size: Operand) -> Operand:
    """The size, with 1 in place of 0. A zero vector then has gradient 0/1, and not 0/0."""
    return size + equal(size, 0.0)


@np.errstate(all="ignore")
def _plain_length(x: Any, axis: Axes, keepdims: bool, p: float) -> Any:
    return sum_over(np.abs(x) ** p, axis=axis, keepdims=keepdims) ** (1 / p)


def _length(x: Any, axis: Axes, keepdims: bool, p: float) -> Any:
    length = _plain_length(x, axis, keepdims, p)
    if ((length >= 1e-15) & (length < math.inf)).all():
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
    length = _norm(_centred(x, axis), axis=axis, keepdims=keepdims, p=2.0)
    return length / math.sqrt(_freedom(x, axis, correction))


def _deviation_rule(
    g: Operand, x: Operand, out: Operand, axis: Axes, keepdims: bool, correction: float
) -> Operand:
    standardised = _centred(x, axis) / aligned(_nonzero(out), x, axis)
    return aligned(g / _freedom(x, axis, correction), x, axis) * standardised


def _centred_and_spread(x: Operand, axis: Axes, eps: float) -> tuple[Operand, Operand]:
    centred = x - mean_over(x, axis=axis, keepdims=True)
    return centred, sqrt(mean_over(centred * centred, axis=axis, keepdims=True) + eps)


def _standardize(x: Any, axis: Axes, eps: float) -> Any:
    centred, spread = _centred_and_spread(x, axis, eps)
    return centred / spread


def _standardize_rule(g: Operand, x: Operand, out: Operand, axis: Axes, eps: float) -> Operand:
    """An entry reaches the result directly, through the mean, and through the variance."""
    through_mean = mean_over(g, axis=axis, keepdims=True)
    through_variance = out * mean_over(g * out, axis=axis, keepdims=True)
    centred_gradient = g - through_mean - through_variance
    _, spread = _centred_and_spread(x, axis, eps)
    return centred_gradient / spread


standardize: Structural = Structural(
    "standardize",
    _standardize,
    _standardize_rule,
    is_composite=True,
    batched=ignores_last_axis(),
    defaults={"axis": -1, "eps": 1e-5},
    example=lambda x, y: standardize(x, axis=(1,), eps=0.1),
    doc="standardize(x, axis=, eps=): (x − mean) / √(variance + eps) over a tuple of axes.",
)
_var = Structural(
    "var",
    _variance,
    _variance_rule,
    is_composite=True,
    batched=ignores_last_axis(),
    notation=function("var", "variance"),
    defaults={"correction": 1},
    example=lambda x, y: var(x, 1),
)
_std = Structural(
    "std",
    _deviation,
    _deviation_rule,
    is_composite=True,
    batched=ignores_last_axis(),
    notation=function("std", "standard deviation"),
    defaults={"correction": 1},
    example=lambda x, y: std(x, 1),
)
_norm = Structural(
    "norm",
    _length,
    _length_rule,
    batched=ignores_last_axis(),
    notation=Notation("norm", "‖", r"\Vert", "brackets"),
    defaults={"p": 2},
    example=lambda x, y: norm(x, dim=1),
)


def _spread(
    op: Structural,
    x: Operand,
    dim: Dim,
    axis: Dim,
    keepdims: bool,
    correction: float,
    ddof: float | None,
    unbiased: bool | None,
) -> Operand:
    """Apply var or std. NumPy calls the correction `ddof`, and older PyTorch `unbiased`."""
    if isinstance(dim, bool):  # PyTorch reads t.var(False) as unbiased=False.
        dim, unbiased = None, dim
    if ddof is not None:
        correction = ddof
    elif unbiased is not None:
        correction = int(unbiased)
    return reduce(op, x, reduced_dim(dim, axis), keepdims, correction=correction)


def var(
    x: Operand,
    dim: Dim = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float = 1,
    axis: Dim = None,
    keepdims: bool = False,
    ddof: float | None = None,
) -> Operand:
    """The variance. It divides by n − correction: n − 1 as in PyTorch, unless you say otherwise."""
    return _spread(_var, x, dim, axis, keepdim or keepdims, correction, ddof, unbiased)


def std(
    x: Operand,
    dim: Dim = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float = 1,
    axis: Dim = None,
    keepdims: bool = False,
    ddof: float | None = None,
) -> Operand:
    """The standard deviation, the square root of `var`. For equal numbers the gradient is 0."""
    return _spread(_std, x, dim, axis, keepdim or keepdims, correction, ddof, unbiased)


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
    dim, keepdims = reduced_dim(dim, axis), keepdim or keepdims
    if isinstance(p, str) or not p >= 1:
        raise ValueError(f"norm needs a number p of at least 1, not {p!r}")
    if p == math.inf:
        return reductions.max(abs(x), axis=dim, keepdims=keepdims)
    return reduce(_norm, x, dim, keepdims, p=float(p))
