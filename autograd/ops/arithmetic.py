"""+ − × ÷ and powers. Each op lists its name, its forward function and a slope for each input."""

import math
import operator
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import Notation
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.exponentials import log


def _power(a: Any, b: Any) -> Any:
    """The power is taken in floats, as one of integers would soon wrap around."""
    if type(b) in (int, float) and b != 2 and b % 1 == 0:
        size = np.power(np.abs(a), 1.0 * b)  # NumPy takes 50 times as long on a negative base.
        return np.copysign(size, a) if b % 2 else size
    return np.power(a, 1.0 * b)


def _one_power_less(a: Operand, b: Operand) -> Operand:
    """a to the power b − 1. The slope of a square should read 2a, and not 2a¹."""
    if type(b) in (int, float) and b == 2:
        return a
    return pow(a, b - 1) if type(a) is np.ndarray else a ** (b - 1)


add = Elementwise(
    "add",
    np.add,
    1.0,  # ∂out/∂a
    1.0,  # ∂out/∂b
    on_floats=operator.add,
    is_sum=True,
    is_symmetric=True,
    notation=Notation("add", "+", "+", "sum"),
    doc="add(a, b): a + b.",
)
sub = Elementwise(
    "sub",
    np.subtract,
    1.0,
    -1.0,
    on_floats=operator.sub,
    is_sum=True,
    notation=Notation("subtract", "−", "-", "sum"),
    doc="sub(a, b): a − b.",
)
mul = Elementwise(
    "mul",
    np.multiply,
    lambda a, b, out: b,
    lambda a, b, out: a,
    on_floats=operator.mul,
    is_symmetric=True,
    notation=Notation("multiply", "·", r"\cdot", "product"),
    doc="mul(a, b): a · b, entry by entry.",
)
div = Elementwise(
    "div",
    np.true_divide,
    lambda a, b, out: 1.0 / b,
    lambda a, b, out: -(a / b) / b,  # −a/b², but b² alone could overflow.
    on_floats=operator.truediv,
    notation=Notation("divide", "/", "/", "fraction"),
    doc="div(a, b): a / b.",
)
pow: Elementwise = Elementwise(
    "pow",
    _power,
    # `chain` multiplies, but takes 0 · inf as 0. So a⁰ has slope 0 even at a = 0.
    lambda a, b, out: chain(b, _one_power_less(a, b)),
    lambda a, b, out: chain(a**b, log(a)),
    on_floats=math.pow,
    notation=Notation("power", "^", "^", "power"),
    doc="pow(a, b): a to the power b. Never a complex number.",
)
neg = Elementwise(
    "neg",
    np.negative,
    -1.0,
    on_floats=operator.neg,
    notation=Notation("negate", "−", "-", "prefix"),
    doc="−x.",
)


def square(x: Operand) -> Operand:
    """x²."""
    return pow(x, 2)
