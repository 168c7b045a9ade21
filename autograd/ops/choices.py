"""Comparisons, and the ops that choose between their inputs. Rules use these in place of `if`."""

import math
import operator
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import bool_
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Elementwise, Function
from chalkgrad.autograd.ops.structural import Structural


def _comparison(forward: np.ufunc, on_floats: Function, symbol: str, latex: str) -> Elementwise:
    notation = Notation("compare", symbol, latex, "compare")
    name, doc = forward.__name__, f"Whether a {symbol} b, entry by entry."
    facts: dict[str, Any] = {"kind": "comparison", "notation": notation, "doc": doc}
    return Elementwise(name, forward, None, None, on_floats=on_floats, **facts)


less = _comparison(np.less, operator.lt, "<", "<")
less_equal = _comparison(np.less_equal, operator.le, "≤", r"\leq")
greater = _comparison(np.greater, operator.gt, ">", ">")
greater_equal = _comparison(np.greater_equal, operator.ge, "≥", r"\geq")
equal = _comparison(np.equal, operator.eq, "=", "=")
not_equal = _comparison(np.not_equal, operator.ne, "≠", r"\neq")
logical_and = _comparison(np.logical_and, lambda a, b: a != 0 and b != 0, "∧", r"\wedge")
logical_or = _comparison(np.logical_or, lambda a, b: a != 0 or b != 0, "∨", r"\vee")
logical_xor = _comparison(np.logical_xor, lambda a, b: (a != 0) != (b != 0), "⊕", r"\oplus")

logical_not = Elementwise(
    "logical_not",
    np.logical_not,
    None,
    on_floats=lambda x: x == 0,
    notation=Notation("not", "¬", r"\neg", "prefix"),
    doc="Whether each entry is false.",
)
isfinite = Elementwise(
    "isfinite",
    np.isfinite,
    None,
    on_floats=math.isfinite,
    doc="Whether each entry is not inf or nan.",
)
isnan = Elementwise("isnan", np.isnan, None, on_floats=math.isnan, doc="Whether each entry is nan.")
isinf = Elementwise(
    "isinf", np.isinf, None, on_floats=math.isinf, doc="Whether each entry is ±inf."
)
_isclose = Structural(
    "isclose",
    np.isclose,
    defaults={"rtol": 1e-5, "atol": 1e-8, "equal_nan": False},
    example=lambda x, y: isclose(x, y, atol=0.3),
)


def isclose(
    x: Operand, other: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Operand:
    """Whether |x − other| ≤ atol + rtol · |other|, entry by entry."""
    return _isclose(x, other, rtol=rtol, atol=atol, equal_nan=equal_nan)


def _holds(condition: Operand) -> Operand:
    """The condition as a mask. Any number but 0 counts as true."""
    is_mask = getattr(condition, "dtype", None) == bool_
    return condition if is_mask else not_equal(condition, 0)


where: Elementwise = Elementwise(
    "where",
    np.where,
    None,
    lambda condition, a, b, out: _holds(condition),
    lambda condition, a, b, out: logical_not(condition),
    on_floats=lambda condition, a, b: a if condition else b,
    selects=True,
    notation=function("where", "choose"),
    example=lambda x, y: where(x > y, x, y),
    doc="where(condition, a, b): a where the condition holds, and b elsewhere.",
)


def _share(winner: Operand, loser: Operand) -> Operand:
    """1 where the first is larger, 0 where it is smaller, and half at a tie."""
    return greater(winner, loser) + 0.5 * equal(winner, loser)


# Only nan differs from itself, so `a != a` lets a nan through, as NumPy does.
maximum = Elementwise(
    "maximum",
    np.maximum,
    lambda a, b, out: _share(a, b),
    lambda a, b, out: _share(b, a),
    on_floats=lambda a, b: a if a > b or a != a else b,
    selects=True,
    is_symmetric=True,
    notation=function("max", "maximum"),
    doc="maximum(a, b): the larger of each pair. A tie splits the gradient evenly.",
)
minimum = Elementwise(
    "minimum",
    np.minimum,
    lambda a, b, out: _share(b, a),
    lambda a, b, out: _share(a, b),
    on_floats=lambda a, b: a if a < b or a != a else b,
    selects=True,
    is_symmetric=True,
    notation=function("min", "minimum"),
    doc="minimum(a, b): the smaller of each pair. A tie splits the gradient evenly.",
)


_clip = Elementwise(
    "clip",
    lambda x, low, high: np.asarray(x, np.result_type(x, low, high)).clip(low, high),
    lambda x, low, high, out: logical_and(less_equal(low, x), less_equal(x, high)),
    lambda x, low, high, out: logical_and(less(x, low), less_equal(low, high)),
    lambda x, low, high, out: logical_or(less(high, x), less(high, low)),
    on_floats=lambda x, low, high: (
        min(max(x, low), high) if low == low and high == high else math.nan
    ),
    selects=True,
    example=lambda x, y: clip(x, y - 0.2, y + 0.2),
)


def clip(x: Operand, min: Operand = None, max: Operand = None) -> Operand:
    """Limit x to the range from min to max. On a bound, the gradient is still 1."""
    if min is None and max is None:
        raise ValueError("clip needs a min, a max or both")
    # An infinite bound would turn integers into floats, so they are bounded by themselves.
    is_integer = isinstance(x, int) or getattr(getattr(x, "dtype", None), "kind", "f") != "f"
    if is_integer and (min is None or max is None):
        return minimum(x, max) if min is None else maximum(x, min)
    return _clip(x, -math.inf if min is None else min, math.inf if max is None else max)
