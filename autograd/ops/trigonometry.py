"""Sine, cosine and tangent of angles in radians, their inverses, and their hyperbolic kin."""

import math

import numpy as np

from chalkgrad.autograd.notation import function
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.exponentials import sqrt

sin: Elementwise = Elementwise(
    "sin", np.sin, lambda x, out: cos(x), on_floats=math.sin, doc="The sine of x radians."
)
cos: Elementwise = Elementwise(
    "cos", np.cos, lambda x, out: -sin(x), on_floats=math.cos, doc="The cosine of x radians."
)
tan = Elementwise(
    "tan", np.tan, lambda x, out: 1.0 + out**2, on_floats=math.tan, doc="The tangent of x radians."
)
asin = Elementwise(
    "asin",
    np.arcsin,
    lambda x, out: 1.0 / sqrt(1.0 - x**2),
    on_floats=math.asin,
    notation=function("arcsin"),
    doc="The angle from −π/2 to π/2 whose sine is x.",
)
acos = Elementwise(
    "acos",
    np.arccos,
    lambda x, out: -1.0 / sqrt(1.0 - x**2),
    on_floats=math.acos,
    notation=function("arccos"),
    doc="The angle from 0 to π whose cosine is x.",
)
atan = Elementwise(
    "atan",
    np.arctan,
    lambda x, out: 1.0 / (1.0 + x**2),
    on_floats=math.atan,
    notation=function("arctan"),
    doc="The angle from −π/2 to π/2 whose tangent is x.",
)
atan2 = Elementwise(
    "atan2",
    np.arctan2,
    lambda y, x, out: x / (x**2 + y**2),
    lambda y, x, out: -y / (x**2 + y**2),
    on_floats=math.atan2,
    doc="atan2(y, x): the angle of the point (x, y), from −π to π.",
)
sinh: Elementwise = Elementwise(
    "sinh", np.sinh, lambda x, out: cosh(x), on_floats=math.sinh, doc="The hyperbolic sine."
)
cosh: Elementwise = Elementwise(
    "cosh", np.cosh, lambda x, out: sinh(x), on_floats=math.cosh, doc="The hyperbolic cosine."
)
