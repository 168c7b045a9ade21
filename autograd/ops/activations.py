"""The nonlinear functions that neurons apply."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy import ndarray

from chalkgrad.autograd.arrays import float32, float64
from chalkgrad.autograd.float_errors import on_float_errors
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Elementwise, Function
from chalkgrad.autograd.ops.arithmetic import exp, expm1
from chalkgrad.autograd.ops.choices import greater, minimum, where
from chalkgrad.autograd.ops.steps import step


def _minus(x: Any) -> Any:
    return -x if getattr(x, "dtype", None) is float64 else -1.0 * x  # A mask has no sign.


@on_float_errors(None)  # Far to the left exp overflows, and 1/inf is the right answer.
def _one_over_sigmoid(x: Any) -> Any:
    return 1.0 + np.exp(_minus(x))


_zeros = lru_cache(maxsize=16)(np.zeros)


def _half_line(keep: np.ufunc, low: float, high: float) -> Function:
    """`keep(x, 0)`. NumPy vectorises that with an array of zeros or as a clip, but not with a 0."""

    def forward(x: Any) -> Any:
        if type(x) is ndarray and ((dtype := x.dtype) is float64 or dtype is float32):
            return keep(x, _zeros(x.shape, dtype)) if x.size < 20_000 else x.clip(low, high)
        return keep(x, 0)

    return forward


_relu = _half_line(np.maximum, 0.0, math.inf)
_negative_part = _half_line(np.minimum, -math.inf, 0.0)


tanh = Elementwise(
    "tanh",
    np.tanh,
    lambda x, out: 1.0 - out**2,
    on_floats=math.tanh,
    doc="The hyperbolic tangent, which runs from −1 to 1.",
)
sigmoid = Elementwise(
    "sigmoid",
    lambda x: np.reciprocal(_one_over_sigmoid(x)),
    lambda x, out: out * (1.0 - out),
    on_floats=lambda x: 1 / (1 + math.exp(-x)),
    notation=Notation("sigmoid", "σ", r"\sigma"),
    doc="σ(x) = 1 / (1 + exp(−x)), which runs from 0 to 1.",
)
relu = Elementwise(
    "relu",
    _relu,
    lambda x, out: step(x),
    on_floats=lambda x: 0.0 if x <= 0 else x,
    selects=True,
    notation=function("ReLU"),
    doc="ReLU(x) = max(0, x). At 0 the gradient is 0.",
)
softplus = Elementwise(
    "softplus",
    lambda x: _relu(x) + np.log1p(np.exp(_minus(np.abs(x)))),
    lambda x, out: sigmoid(x),
    on_floats=lambda x: max(x, 0.0) + math.log1p(math.exp(-abs(x))),
    doc="log(1 + exp(x)), a smooth ReLU, computed so that it can't overflow.",
)


def _silu_slope(x: Operand, out: Operand) -> Operand:
    gate = sigmoid(x)
    return gate + out * (1.0 - gate)


silu = Elementwise(
    "silu",
    lambda x: x / _one_over_sigmoid(x),
    _silu_slope,
    on_floats=lambda x: x / (1 + math.exp(-x)),
    notation=function("SiLU"),
    doc="x · σ(x), also called swish.",
)


def _leaky(x: Any, slope: Any) -> Any:
    if type(slope) is float and 0 < slope <= 1:  # Then the larger line is the right one.
        return np.maximum(x, slope * x)
    return _relu(x) + slope * _negative_part(x)


def _leaky_slope(x: Operand, slope: Operand, out: Operand) -> Operand:
    on = step(x)
    return on + slope * (1.0 - on)


_leaky_relu = Elementwise(
    "leaky_relu",
    _leaky,
    _leaky_slope,
    lambda x, slope, out: minimum(x, 0.0),
    on_floats=lambda x, slope: max(x, 0.0) + slope * min(x, 0.0),
    notation=function("LeakyReLU", "leaky ReLU"),
)
_elu = Elementwise(
    "elu",
    lambda x, alpha: _relu(x) + alpha * np.expm1(_negative_part(x)),
    lambda x, alpha, out: where(greater(x, 0.0), 1.0, alpha * exp(x)),
    lambda x, alpha, out: expm1(minimum(x, 0.0)),
    on_floats=lambda x, alpha: max(x, 0.0) + alpha * math.expm1(min(x, 0.0)),
    notation=function("ELU"),
)


def leaky_relu(x: Operand, negative_slope: Operand = 0.01) -> Operand:
    """x where it is positive, and negative_slope · x elsewhere."""
    return _leaky_relu(x, negative_slope)


def elu(x: Operand, alpha: Operand = 1.0) -> Operand:
    """x where it is positive, and alpha · (exp(x) − 1) elsewhere."""
    return _elu(x, alpha)
