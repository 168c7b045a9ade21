"""Short formulas that have names."""

import numpy as np

from chalkgrad.autograd.arrays import float64
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.activations import softplus
from chalkgrad.autograd.ops.arithmetic import add, div, mul, neg, sub
from chalkgrad.autograd.ops.choices import clip, equal, isnan, logical_or, where
from chalkgrad.autograd.ops.exponentials import sqrt
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.shapes import clone, detached


def reciprocal(x: Operand) -> Operand:
    """1 / x."""
    return div(1, x)


def rsqrt(x: Operand) -> Operand:
    """1 / √x."""
    return div(1, sqrt(x))


def lerp(x: Operand, end: Operand, weight: Operand) -> Operand:
    """x + weight · (end − x): the point that is part of the way from x to end."""
    return add(x, mul(weight, sub(end, x)))


def logsigmoid(x: Operand) -> Operand:
    """log σ(x), which stays exact where σ(x) would round to 0."""
    return neg(softplus(neg(x)))


def hardtanh(x: Operand, min_val: float = -1.0, max_val: float = 1.0) -> Operand:
    """x, limited to the range from min_val to max_val. On a bound the gradient is 0, as in ReLU."""
    if min_val > max_val:
        raise ValueError(f"hardtanh's min_val {min_val} is above its max_val {max_val}")
    on_bound = logical_or(equal(x, min_val), equal(x, max_val))  # where `clip` has gradient 1
    return clip(where(on_bound, detached(x), x), min_val, max_val)


def relu6(x: Operand) -> Operand:
    """min(max(0, x), 6): a ReLU that stops at 6."""
    return hardtanh(x, 0.0, 6.0)


def nan_to_num(
    x: Operand, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Operand:
    """x with numbers in place of nan, inf and −inf: by default 0 and the most extreme floats."""
    x = as_operand(x)
    dtype = getattr(x, "dtype", float64)
    if dtype.kind != "f":
        return clone(x)
    largest = float(np.finfo(dtype).max)
    out = where(isnan(x), nan, x)
    out = where(equal(x, np.inf), largest if posinf is None else posinf, out)
    return where(equal(x, -np.inf), -largest if neginf is None else neginf, out)
