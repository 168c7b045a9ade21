"""+ − × ÷, powers, exponentials and logarithms."""

import math
import operator

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.chain import chain


def _one_power_less(a: Operand, b: Operand) -> Operand:
    """a to the power b − 1. The slope of a square should read 2a, and not 2a¹."""
    return a if isinstance(b, (int, float)) and b == 2 else a ** (b - 1)


add = Elementwise(
    "add",
    np.add,
    1.0,
    1.0,
    on_floats=operator.add,
    notation=Notation("add", "+", "+", "sum"),
    doc="add(a, b): a + b.",
)
sub = Elementwise(
    "sub",
    np.subtract,
    1.0,
    -1.0,
    on_floats=operator.sub,
    notation=Notation("subtract", "−", "-", "sum"),
    doc="sub(a, b): a − b.",
)
mul = Elementwise(
    "mul",
    np.multiply,
    lambda a, b, out: b,
    lambda a, b, out: a,
    on_floats=operator.mul,
    notation=Notation("multiply", "·", r"\cdot", "product"),
    doc="mul(a, b): a · b, entry by entry.",
)
div = Elementwise(
    "div",
    np.true_divide,
    lambda a, b, out: 1.0 / b,
    lambda a, b, out: -(a / b) / b,  # b² would overflow sooner
    on_floats=operator.truediv,
    notation=Notation("divide", "/", "/", "fraction"),
    doc="div(a, b): a / b.",
)
pow = Elementwise(
    "pow",
    lambda a, b: np.power(a, 1.0 * b),  # in floats: a power of integers soon wraps around
    lambda a, b, out: chain(b, _one_power_less(a, b)),  # `chain`, so that a⁰ is flat at 0 too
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
exp = Elementwise("exp", np.exp, lambda x, out: out, on_floats=math.exp, doc="e to the power x.")
expm1: Elementwise = Elementwise(
    "expm1",
    np.expm1,
    lambda x, out: exp(x),
    on_floats=math.expm1,
    doc="exp(x) − 1, accurate for small x.",
)
log: Elementwise = Elementwise(
    "log",
    np.log,
    lambda x, out: 1.0 / x,
    on_floats=math.log,
    notation=function("ln", "logarithm"),
    doc="The natural logarithm.",
)
log1p = Elementwise(
    "log1p",
    np.log1p,
    lambda x, out: 1.0 / (1.0 + x),
    on_floats=math.log1p,
    doc="log(1 + x), accurate for small x.",
)
log2 = Elementwise(
    "log2",
    np.log2,
    lambda x, out: 1.0 / (x * log(2.0)),
    on_floats=math.log2,
    notation=Notation("logarithm", "log₂", r"\log_{2}"),
    doc="The logarithm to base 2.",
)
log10 = Elementwise(
    "log10",
    np.log10,
    lambda x, out: 1.0 / (x * log(10.0)),
    on_floats=math.log10,
    notation=Notation("logarithm", "log₁₀", r"\log_{10}"),
    doc="The logarithm to base 10.",
)
sqrt = Elementwise(
    "sqrt",
    np.sqrt,
    lambda x, out: 1.0 / (2.0 * out),
    on_floats=math.sqrt,
    notation=Notation("square root", "√", r"\sqrt"),
    doc="The square root.",
)


def square(x: Operand) -> Operand:
    """x²."""
    return pow(x, 2)
