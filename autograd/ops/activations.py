"""The nonlinear functions that neurons apply."""

import math
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.choices import minimum
from chalkgrad.autograd.ops.exponentials import exp, expm1
from chalkgrad.autograd.ops.steps import step


@np.errstate(over="ignore")  # Far to the left exp overflows, and 1/inf is the right answer.
def _sigmoid(x: Any) -> Any:
    return 1.0 / (1.0 + np.exp(-1.0 * x))


def _zeros_like(x: Any) -> Any:
    """NumPy's maximum and minimum are twice as slow with a plain 0."""
    zeros = np.empty_like(x)
    zeros.fill(0)
    return zeros


def _relu(x: Any) -> Any:
    return np.maximum(x, _zeros_like(x))


tanh = Elementwise(
    "tanh",
    np.tanh,
    lambda x, out: 1.0 - out**2,
    kind="activation",
    on_floats=math.tanh,
    doc="The hyperbolic tangent, which runs from −1 to 1. Its slope is 1 − tanh(x)².",
)
sigmoid = Elementwise(
    "sigmoid",
    _sigmoid,
    lambda x, out: out * (1.0 - out),
    kind="activation",
    on_floats=lambda x: 1 / (1 + math.exp(-x)),
    notation=Notation("sigmoid", "σ", r"\sigma"),
    doc="σ(x) = 1 / (1 + exp(−x)), which runs from 0 to 1. Its slope is σ(x)(1 − σ(x)).",
)
relu = Elementwise(
    "relu",
    _relu,
    lambda x, out: step(x),
    kind="activation",
    on_floats=lambda x: 0.0 if x <= 0 else x,
    selects=True,
    notation=function("ReLU"),
    doc="ReLU(x) = max(0, x). Its slope is 1 where x > 0, and otherwise 0, also at 0.",
)
softplus = Elementwise(
    "softplus",
    lambda x: _relu(x) + np.log1p(np.exp(-1.0 * np.abs(x))),
    lambda x, out: sigmoid(x),
    kind="activation",
    on_floats=lambda x: max(x, 0.0) + math.log1p(math.exp(-abs(x))),
    doc="log(1 + exp(x)), a smooth ReLU, computed so that it can't overflow.",
)
logaddexp = Elementwise(
    "logaddexp",
    np.logaddexp,
    lambda a, b, out: sigmoid(a - b),
    lambda a, b, out: sigmoid(b - a),
    on_floats=lambda a, b: max(a, b) + math.log1p(1.0 if a == b else math.exp(-abs(a - b))),
    is_symmetric=True,
    doc="logaddexp(a, b): log(exp(a) + exp(b)), computed so that it can't overflow.",
)


def _silu_slope(x: Operand, out: Operand) -> Operand:
    gate = sigmoid(x)
    return gate + out * (1.0 - gate)


silu = Elementwise(
    "silu",
    lambda x: x * _sigmoid(x),
    _silu_slope,
    kind="activation",
    on_floats=lambda x: x / (1 + math.exp(-x)),
    notation=function("SiLU"),
    doc="x · σ(x), also called swish.",
)


def _leaky(x: Any, slope: Any) -> Any:
    if type(slope) is float and 0 < slope <= 1:  # The usual slopes need half as many passes.
        return np.maximum(x, slope * x)
    return _relu(x) + slope * np.minimum(x, _zeros_like(x))


def _leaky_slope(x: Operand, slope: Operand, out: Operand) -> Operand:
    on = step(x)
    return on + slope * (1.0 - on)


def _elu_slope(x: Operand, alpha: Operand, out: Operand) -> Operand:
    on = step(x)
    return on + chain(1.0 - on, alpha * exp(x))


_leaky_relu = Elementwise(
    "leaky_relu",
    _leaky,
    _leaky_slope,
    lambda x, slope, out: minimum(x, 0.0),
    kind="activation",
    on_floats=lambda x, slope: max(x, 0.0) + slope * min(x, 0.0),
    notation=function("LeakyReLU", "leaky ReLU"),
)
_elu = Elementwise(
    "elu",
    lambda x, alpha: _relu(x) + alpha * np.expm1(np.minimum(x, _zeros_like(x))),
    _elu_slope,
    lambda x, alpha, out: expm1(minimum(x, 0.0)),
    kind="activation",
    on_floats=lambda x, alpha: max(x, 0.0) + alpha * math.expm1(min(x, 0.0)),
    notation=function("ELU"),
)


def leaky_relu(x: Operand, negative_slope: Operand = 0.01, **keywords: Any) -> Operand:
    """x where it is positive, and negative_slope · x elsewhere."""
    return _leaky_relu(x, negative_slope, **keywords)


def elu(x: Operand, alpha: Operand = 1.0, **keywords: Any) -> Operand:
    """x where it is positive, and alpha · (exp(x) − 1) elsewhere."""
    return _elu(x, alpha, **keywords)
