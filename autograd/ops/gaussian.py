"""The error function, which is the area under a bell curve, and GELU, which is built on it."""

import math
from functools import cache
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import float32, float64
from chalkgrad.autograd.node import Array, Operand
from chalkgrad.autograd.notation import function
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.activations import sigmoid
from chalkgrad.autograd.ops.exponentials import exp

_HEIGHT = 2 / math.sqrt(math.pi)  # erf's slope at 0
_ROOT_HALF = math.sqrt(0.5)
_FLAT = 6  # Beyond ±6, erf rounds to ±1.
_STEPS = 1024  # entries of the table for each unit of x

# A minimax fit of P in erf(x) = tanh(x · P(x²)) from 0 to 4, with the highest power first.
_FIT = (
    5.42164022e-09,
    2.7575115e-08,
    -4.79459586e-06,
    8.45965417e-05,
    -0.000614838148,
    -0.000195288264,
    0.102769864,
    1.12837925,
)


@np.errstate(invalid="ignore", under="ignore")
def _erf(x: Any) -> Any:
    """NumPy has no erf. The fit is twice as quick as the table, but has only float32's digits."""
    x = np.asarray(x)
    return _erf_by_fit(x) if x.dtype == float32 else _erf_by_table(x.astype(float64, copy=False))


def _erf_by_fit(x: Array) -> Any:
    x = x.clip(-4, 4)  # Beyond that, erf rounds to ±1 in float32.
    square, polynomial = x * x, _FIT[0]
    for coefficient in _FIT[1:]:
        polynomial *= square
        polynomial += coefficient
    return np.tanh(x * polynomial)


@cache
def _table() -> Array:
    return np.array([math.erf(i / _STEPS - _FLAT) for i in range(2 * _FLAT * _STEPS + 1)])


def _erf_by_table(x: Array) -> Any:
    """Look up the nearest point, and add the thin strip of area from there."""
    x = x.clip(-_FLAT, _FLAT)
    nearest = np.rint(x * _STEPS)
    # A nan reads any entry of the table, and stays nan.
    known = _table().take((nearest + _FLAT * _STEPS).astype(np.intp), mode="clip")
    width = x - nearest * (1 / _STEPS)
    middle_squared = (x - 0.5 * width) ** 2
    strip = _HEIGHT * width * np.exp(-middle_squared)
    strip *= 1 + width * width * (middle_squared - 0.5) * (1 / 6)  # The curve bends within it.
    return known + strip


erf = Elementwise(
    "erf",
    _erf,
    lambda x, out: _HEIGHT * exp(-(x * x)),
    on_floats=math.erf,
    doc="The error function: 2/√π times the area under exp(−t²) from 0 to x.",
)


def _normal_below(x: Operand) -> Operand:
    """Φ(x), the chance that a standard normal number is less than x."""
    return 0.5 + 0.5 * erf(_ROOT_HALF * x)


exact_gelu = Elementwise(
    "gelu",
    lambda x: x * _normal_below(x),
    lambda x, out: _normal_below(x) + x * exp(-0.5 * x * x) / math.sqrt(2 * math.pi),
    kind="activation",
    on_floats=lambda x: x * (0.5 + 0.5 * math.erf(_ROOT_HALF * x)),
    notation=function("GELU"),
    doc="x · Φ(x), where Φ is the standard normal distribution function.",
)

# Φ(x) is close to (1 + tanh(u))/2 with u = √(2/π)·(x + 0.044715x³), and that is σ(2u).
_LINEAR = 2 * math.sqrt(2 / math.pi)
_CUBIC = 0.044715 * _LINEAR


def _gate(x: Operand) -> Operand:
    return sigmoid(x * (_LINEAR + _CUBIC * x * x))


def _tanh_gelu_slope(x: Operand, out: Operand) -> Operand:
    gate = _gate(x)
    return gate + out * (1.0 - gate) * (_LINEAR + 3 * _CUBIC * x * x)


_tanh_gelu = Elementwise(
    "_tanh_gelu",
    np.errstate(over="ignore")(lambda x: x * _gate(x)),
    _tanh_gelu_slope,
    kind="activation",
    on_floats=lambda x: x / (1 + math.exp(-x * (_LINEAR + _CUBIC * x * x))),
    notation=function("tanhGELU", "GELU by tanh"),
)


def gelu(x: Operand, approximate: str = "none") -> Operand:
    """x · Φ(x), a smooth ReLU, where Φ is the standard normal distribution function.

    With approximate="tanh", Φ is replaced by the formula with tanh that GPT-2 uses.
    """
    if approximate not in ("none", "tanh"):
        raise ValueError(f'approximate is "none" or "tanh", not {approximate!r}')
    return _tanh_gelu(x) if approximate == "tanh" else exact_gelu(x)
