"""Sine, cosine and tangent, of angles in radians."""

import math

import numpy as np

from chalkgrad.autograd.op import Elementwise

sin: Elementwise = Elementwise(
    "sin", np.sin, lambda x, out: cos(x), on_floats=math.sin, doc="The sine of x radians."
)
cos: Elementwise = Elementwise(
    "cos", np.cos, lambda x, out: -sin(x), on_floats=math.cos, doc="The cosine of x radians."
)
tan = Elementwise(
    "tan", np.tan, lambda x, out: 1.0 + out**2, on_floats=math.tan, doc="The tangent of x radians."
)
