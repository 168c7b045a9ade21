"""Exponentials, logarithms and the square root."""

import math

import numpy as np

from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Elementwise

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
