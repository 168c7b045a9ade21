"""Functions with a jump or a corner, where the gradient is a convention."""

import operator
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import float32, float64
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Elementwise


def _step(x: Any) -> Any:
    x = np.asarray(x)
    return (x > 0).astype(float32 if x.dtype == float32 else float64)


step = Elementwise(
    "step",
    _step,
    0.0,
    kind="activation",
    on_floats=lambda x: 1.0 if x > 0 else 0.0,
    selects=True,
    doc="1 where x > 0, and 0 elsewhere. Its gradient is 0 everywhere.",
)
sign = Elementwise(
    "sign",
    np.sign,
    0.0,
    on_floats=lambda x: 1.0 if x > 0 else -1.0 if x < 0 else x * 0.0,
    selects=True,
    doc="−1, 0 or 1, as x is negative, zero or positive. Its gradient is 0 everywhere.",
)
abs = Elementwise(
    "abs",
    np.abs,
    lambda x, out: sign(x),
    on_floats=operator.abs,
    selects=True,
    notation=Notation("absolute value", "|", "|", "brackets"),
    doc="|x|. At 0 the gradient is 0.",
)
floor = Elementwise(
    "floor", np.floor, 0.0, on_floats=lambda x: np.floor(x), selects=True, doc="x rounded down."
)
ceil = Elementwise(
    "ceil", np.ceil, 0.0, on_floats=lambda x: np.ceil(x), selects=True, doc="x rounded up."
)
round = Elementwise(
    "round",
    np.rint,
    0.0,
    on_floats=lambda x: np.rint(x),
    selects=True,
    doc="The nearest whole number, and at a tie the even one.",
)
floor_divide: Elementwise = Elementwise(
    "floor_divide",
    np.floor_divide,
    0.0,
    0.0,
    on_floats=operator.floordiv,
    selects=True,
    notation=function("floordiv", "divide, round down"),
    doc="floor_divide(a, b): a // b.",
)
remainder = Elementwise(
    "remainder",
    np.remainder,
    1.0,
    lambda a, b, out: -floor_divide(a, b),
    on_floats=operator.mod,
    notation=function("mod", "remainder"),
    doc="remainder(a, b): a % b, which has the sign of b.",
)
