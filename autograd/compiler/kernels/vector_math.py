"""The functions of `math`, for vectors.

The C library's exp handles one number at a time. These are plain arithmetic with no branches, so
they handle a whole vector at once. They are good to a few units in the last place.
"""

import math
import operator
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from chalkgrad.autograd.arrays import float64
from chalkgrad.autograd.compiler.kernels.vectors import (
    Unsupported,
    Vector,
    alike,
    call,
    from_lanes,
    intrinsic,
    multiply_add,
    where,
)


class _Format:
    """The constants that depend on whether floats have single or double precision."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        if dtype.kind != "f":
            raise Unsupported
        limits, is_double = np.finfo(dtype), dtype == float64
        self.whole = np.dtype(np.int64 if is_double else np.int32)
        self.digits, self.bias = limits.nmant, limits.maxexp - 1
        self.smallest = float(limits.smallest_normal)
        # Beyond these, exp is 0 and inf.
        self.lowest = math.log(limits.smallest_subnormal) - 1
        self.highest = math.log(limits.max) + 0.2
        # Adding this rounds a number, and leaves it with the exponent's bias in the lowest bits.
        self.rounder = 1.5 * 2.0**self.digits + self.bias
        # ln 2 in two parts. The first is so short that its product with an exponent is exact.
        scale = 2 ** (self.digits - 11)
        self.ln2_high = math.floor(math.log(2) * scale) / scale
        self.ln2_low = float(Context().ln(2) - Decimal(self.ln2_high))
        self.exp_series = [1 / math.factorial(n) for n in range(2, 14 if is_double else 8)]
        self.log_series = [2 / n for n in range(3, 23 if is_double else 11, 2)]
        self.erf_is_flat, self.erf_degree = (6.0, 30) if is_double else (4.0, 11)


_format_of = cache(_Format)


def _polynomial(coefficients: Sequence[float], x: Vector) -> Vector:
    """c₀ + c₁x + c₂x² + …, by Horner's rule."""
    total: Any = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = multiply_add(total, x, coefficient)
    return total  # type: ignore[no-any-return]


def _at_most(limit: float, x: Vector) -> Vector:
    return where(x > limit, limit, x)  # A nan passes through.


def _two_to(shifted: Vector) -> Vector:
    """2ᵏ, given k + rounder. It is made by moving k into the exponent's bits."""
    form = _format_of(shifted.dtype)
    power: Vector = shifted.view(form.whole) << form.digits
    return power.view(shifted.dtype)


def _split(x: Vector) -> tuple[Vector, Vector]:
    """k + rounder for a whole k, and a small p, such that exp(x) = 2ᵏ(1 + p)."""
    form = _format_of(x.dtype)
    shifted = multiply_add(x, 1 / math.log(2), form.rounder)
    k = shifted - form.rounder
    r = multiply_add(k, -form.ln2_low, multiply_add(k, -form.ln2_high, x))
    return shifted, multiply_add(r * r, _polynomial(form.exp_series, r), r)


def exp(x: Vector) -> Vector:
    form = _format_of(x.dtype)
    # Underflow is slow on some processors, and every masked score in attention would cause it.
    vanishes = x < form.lowest
    shifted, p = _split(_at_most(form.highest, where(vanishes, 0.0, x)))
    # 2ᵏ itself may be out of range where the result is not, so it is applied in two halves.
    half = multiply_add(shifted - form.rounder, 0.5, form.rounder)
    first, second = _two_to(half), _two_to(shifted - half + form.rounder)
    return where(vanishes, 0.0, multiply_add(p, first, first) * second)


def expm1(x: Vector) -> Vector:
    shifted, p = _split(_at_most(_format_of(x.dtype).highest, where(x < -40.0, -40.0, x)))
    scale = _two_to(shifted - 1.0)
    return intrinsic("copysign", 2.0 * multiply_add(scale, p, scale - 0.5), x)


def _expm1_of_moderate(x: Vector) -> Vector:
    shifted, p = _split(x)
    scale = _two_to(shifted)
    return multiply_add(scale, p, scale - 1.0)


def tanh(x: Vector) -> Vector:
    grown = _expm1_of_moderate(_at_most(40.0, 2.0 * abs(x)))
    return intrinsic("copysign", grown / (grown + 2.0), x)


@cache
def _erf_series(end: float, degree: int) -> list[float]:
    """A polynomial for ln(erfc x) / x, which is nearly straight, with 0…end mapped to −1…1."""

    def curve(u: float) -> float:
        x = (u + 1) * end / 2
        return (math.log1p(-math.erf(x)) if x < 0.5 else math.log(math.erfc(x))) / x

    points = chebyshev.chebpts1(8 * degree)
    heights = np.array([curve(u) for u in points])
    fit = chebyshev.chebfit(points, heights, degree)
    fit += chebyshev.chebfit(points, heights - chebyshev.chebval(points, fit), degree)
    return list(map(float, chebyshev.cheb2poly(fit)))


def erf(x: Vector) -> Vector:
    form = _format_of(x.dtype)
    size = _at_most(form.erf_is_flat, abs(x))
    u = multiply_add(size, 2 / form.erf_is_flat, -1.0)
    log_of_rest = size * _polynomial(_erf_series(form.erf_is_flat, form.erf_degree), u)
    return intrinsic("copysign", _expm1_of_moderate(log_of_rest), x)


def log(x: Vector) -> Vector:
    # Write x as 2ᵏ(1 + f) with 1 + f between √½ and √2. Then ln(1 + f) = 2 artanh(f / (2 + f)).
    form = _format_of(x.dtype)
    is_tiny = x < form.smallest
    bits = where(is_tiny, x * 2.0**form.digits, x).view(form.whole)
    exponent = (bits - int(x.dtype.type(math.sqrt(0.5)).view(form.whole))) >> form.digits
    f = (bits - (exponent << form.digits)).view(x.dtype) - 1.0
    k = exponent.astype(np.dtype(np.int32)).astype(x.dtype)
    k = where(is_tiny, k - form.digits, k)
    s = f / (2.0 + f)
    rest = s * multiply_add(s * s, _polynomial(form.log_series, s * s), -f)
    usual = multiply_add(k, form.ln2_high, f + multiply_add(k, form.ln2_low, rest))
    unusual = where(x == 0, -math.inf, where(x > 0, x, math.nan))
    return where((x > 0) & (x < math.inf), usual, unusual)


def log1p(x: Vector) -> Vector:
    rounded = 1.0 + x
    lost = (x - (rounded - 1.0)) / rounded
    result = log(rounded) + where((rounded > 0) & (rounded < math.inf), lost, 0.0)
    return intrinsic("copysign", result, x)


def by_c_library(name: str) -> Callable[..., Vector]:
    """The C function of that name, called on one lane after another."""

    def function(*operands: Vector | float) -> Vector:
        vectors = alike(*operands)
        width, dtype = vectors[0].width, vectors[0].dtype
        if dtype.kind != "f":
            raise Unsupported
        doubles = [x.astype(float64) for x in vectors]
        results = [call(name, *[x.lane(i) for x in doubles]) for i in range(width)]
        return (from_lanes(results, width) if width > 1 else results[0]).astype(dtype)

    return function


def _divmod(a: Vector, b: Vector) -> tuple[Vector, Vector]:
    """As in Python and NumPy, the remainder has the sign of b."""
    rest = by_c_library("fmod")(a, b)
    overshoots = (rest != 0) & ((rest < 0) != (b < 0))
    quotient = intrinsic("rint", (a - rest) / b - overshoots.astype(a.dtype))
    quotient = intrinsic("copysign", where(b == 0, a / b, quotient), a / b)
    return quotient, intrinsic("copysign", where(overshoots, rest + b, rest), b)


# What stands in for each function. The rest of `math` is left to the C library.
ON_VECTORS: dict[Any, Callable[..., Vector]] = {
    math.exp: exp,
    math.expm1: expm1,
    math.tanh: tanh,
    math.erf: erf,
    math.log: log,
    math.log1p: log1p,
    math.sqrt: lambda x: intrinsic("sqrt", x),
    math.isnan: lambda x: x != x,
    math.isinf: lambda x: abs(x) == math.inf,
    math.isfinite: lambda x: abs(x) < math.inf,
    np.floor: lambda x: intrinsic("floor", x),
    np.ceil: lambda x: intrinsic("ceil", x),
    np.rint: lambda x: intrinsic("rint", x),
    operator.floordiv: lambda a, b: _divmod(a, b)[0],
    operator.mod: lambda a, b: _divmod(a, b)[1],
}
