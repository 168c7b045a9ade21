"""exp, log and their relatives as plain arithmetic, which a processor can do on many at once.

A loop that calls the C library's exp handles one number at a time. These have no calls and no real
branches, so Numba turns a loop over them into vector instructions. They are good to a few units in
the last place.
"""

import math
from collections.abc import Callable
from decimal import Context, Decimal
from functools import cache
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.kernels.build import F, inline


@cache
def faster(dtype: np.dtype[Any]) -> dict[Callable[..., float], Callable[..., float]]:
    """Our version, in this precision, of each of several functions in `math`."""
    real, limits, is_double = dtype.type, np.finfo(dtype), dtype.itemsize == 8
    whole: Any = np.int64 if is_double else np.int32
    digits = limits.nmant

    # Each constant has the dtype, or Numba would do all that it touches in double precision.
    zero, half, one, two, inf, nan = map(real, (0, 0.5, 1, 2, math.inf, math.nan))
    lowest, highest = (
        real(math.log(limits.smallest_subnormal) - 5),
        real(math.log(limits.max) + 0.2),
    )
    saturated, smallest, root_half = real(40), limits.smallest_normal, real(math.sqrt(0.5))
    lift, lifted_by = real(2.0**digits), real(digits)
    # Adding this to a whole number puts it, with the exponent's bias, in the lowest bits.
    rounder = real(1.5 * 2.0**digits + limits.maxexp - 1)
    # ln 2 in two parts. The first is so short that its product with an exponent is exact.
    ln2_high = real(math.floor(math.log(2) * 2 ** (digits - 11)) / 2 ** (digits - 11))
    ln2_low, per_ln2 = real(Context().ln(2) - Decimal(float(ln2_high))), real(1 / math.log(2))
    exp_series = tuple(real(1 / math.factorial(n)) for n in range(13 if is_double else 7, 1, -1))
    log_series = tuple(real(2 / n) for n in range(21 if is_double else 9, 1, -2))

    def fused(function: F) -> F:
        function.__qualname__ += f"_{dtype}"  # Machine code from the cache is linked by name.
        return inline(function, fused=True)

    @fused
    def polynomial(coefficients: tuple[Any, ...], x: Any) -> Any:
        total = coefficients[0]
        for i in range(1, len(coefficients)):
            total = total * x + coefficients[i]
        return total

    @fused
    def two_to(k: Any) -> Any:
        """2ᵏ for a whole k, made by writing k into the exponent's bits."""
        return whole(real(k + rounder).view(whole) << digits).view(real)

    @fused
    def split(x: Any, low: Any, high: Any) -> tuple[Any, Any]:
        """A whole k and a small p with exp(x) = 2ᵏ(1 + p), once x is kept within bounds."""
        x = low if x < low else x  # A nan passes through both.
        x = high if x > high else x
        k = np.rint(x * per_ln2)
        r = x - k * ln2_high - k * ln2_low
        return k, r + r * r * polynomial(exp_series, r)

    @fused
    def exp(x: float) -> Any:
        k, p = split(real(x), lowest, highest)
        part = np.rint(half * k)  # 2ᵏ itself may be out of range where the result is not.
        return (one + p) * two_to(part) * two_to(k - part)

    @fused
    def expm1(x: float) -> Any:
        k, p = split(real(x), -saturated, highest)
        scale = two_to(k - one)
        return two * (scale * p + (scale - half))

    @fused
    def tanh(x: float) -> Any:
        k, p = split(two * abs(real(x)), zero, saturated)
        grown = two_to(k) * p + (two_to(k) - one)
        return math.copysign(grown / (grown + two), real(x))

    @fused
    def log(given: float) -> Any:
        # Write x as 2ᵏ(1 + f) with 1 + f between √½ and √2. Then ln(1 + f) = 2 artanh(f / (2 + f)).
        x = real(given)
        bits = real(x * lift if x < smallest else x).view(whole)
        exponent = whole(bits - real(root_half).view(whole)) >> digits
        f = whole(bits - (exponent << digits)).view(real) - one
        k = real(np.int32(exponent)) - (lifted_by if x < smallest else zero)
        s = f / (two + f)
        rest = s * (s * s * polynomial(log_series, s * s) - f)
        usual = k * ln2_high + (f + (rest + k * ln2_low))
        unusual = -inf if x == zero else x if x > zero else nan
        return usual if (x > zero) & (x < inf) else unusual

    @fused
    def log1p(x: float) -> Any:
        rounded = one + real(x)
        lost = (real(x) - (rounded - one)) / rounded
        return log(rounded) + (lost if (rounded > zero) & (rounded < inf) else zero)

    return {math.exp: exp, math.expm1: expm1, math.tanh: tanh, math.log: log, math.log1p: log1p}
