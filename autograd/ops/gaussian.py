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


@cache
def _table(dtype: np.dtype[Any]) -> Array:
    return np.array([math.erf(i / _STEPS - _FLAT) for i in range(2 * _FLAT * _STEPS + 1)], dtype)


@np.errstate(invalid="ignore", under="ignore")  # A nan reads any entry of the table, and stays nan.
def _erf(x: Any) -> Any:
    """NumPy has no erf. Look up the nearest point, and add the thin strip of area from there."""
    x = np.asarray(x)
    x = x.astype(float32 if x.dtype == float32 else float64, copy=False).clip(-_FLAT, _FLAT)
    nearest = np.rint(x * _STEPS)
    known = _table(x.dtype).take((nearest + _FLAT * _STEPS).astype(np.intp), mode="clip")
    width = x - nearest * (1 / _STEPS)
    middle_squared = (x - 0.5 * width) ** 2
    strip = _HEIGHT * width * np.exp(-middle_squared)
    if x.dtype == float64:  # The curve bends within the strip, by too little for float32 to see.
        strip *= 1 + width * width * (middle_squared - 0.5) * (1 / 6)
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
