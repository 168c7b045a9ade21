"""exp, log and their relatives as plain arithmetic, which a processor can do on many at once.

A loop that calls the C library's exp handles one number at a time. These have no calls and no real
branches, so Numba turns a loop over them into vector instructions. They are good to a few units in
the last place.
"""

import math

import numpy as np

from chalkgrad.autograd.compiler.kernels.build import F, inline

# ln 2 in two parts. The first has only 32 bits, so that its product with an exponent is exact.
_LN2_HIGH = math.floor(math.log(2) * 2**32) / 2**32
_LN2_LOW = 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52  # Adding this rounds to a whole number, which lands in the lowest bits.

_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, 1, -1))
_LOG_SERIES = tuple(2 / n for n in range(21, 1, -2))


def _fused(function: F) -> F:
    return inline(function, fused=True)


@_fused
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = coefficients[0]
    for i in range(1, len(coefficients)):
        total = total * x + coefficients[i]
    return total


@_fused
def _two_to(k: float) -> float:
    """2ᵏ for a whole k, made by writing k into the exponent's bits."""
    bits = np.float64(k + (_ROUNDER + 1023)).view(np.int64)
    return np.int64(bits << 52).view(np.float64)


@_fused
def _split(x: float) -> tuple[float, float]:
    """A whole k and a small p with exp(x) = 2ᵏ(1 + p)."""
    k = np.rint(x * (1 / math.log(2)))
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    return k, r + r * r * _polynomial(_EXP_SERIES, r)


@_fused
def _within(x: float, low: float, high: float) -> float:
    x = low if x < low else x  # A nan passes through both.
    return high if x > high else x


@_fused
def exp(x: float) -> float:
    k, p = _split(_within(x, -750.0, 710.0))
    half = np.rint(0.5 * k)  # 2ᵏ itself may be out of range where the result is not.
    return (1 + p) * _two_to(half) * _two_to(k - half)


@_fused
def expm1(x: float) -> float:
    k, p = _split(_within(x, -40.0, 710.0))
    half = _two_to(k - 1)
    return 2 * (half * p + (half - 0.5))


@_fused
def tanh(x: float) -> float:
    k, p = _split(2 * _within(abs(x), 0.0, 20.0))
    grown = _two_to(k) * p + (_two_to(k) - 1)
    return math.copysign(grown / (grown + 2), x)


@_fused
def log(x: float) -> float:
    # Write x as 2ᵏ(1 + f) with 1 + f between √½ and √2. Then ln(1 + f) = 2 artanh(f / (2 + f)).
    tiny = x < 1e-300
    bits = np.float64(x * 2.0**100 if tiny else x).view(np.int64)
    exponent = (bits - np.float64(math.sqrt(0.5)).view(np.int64)) >> 52
    f = np.int64(bits - (exponent << 52)).view(np.float64) - 1
    k = np.int32(exponent) - (100.0 if tiny else 0.0)
    s = f / (2 + f)
    rest = s * (s * s * _polynomial(_LOG_SERIES, s * s) - f)
    usual: float = k * _LN2_HIGH + (f + (rest + k * _LN2_LOW))
    unusual = -math.inf if x == 0 else x if x > 0 else math.nan
    return usual if (x > 0) & (x < math.inf) else unusual


@_fused
def log1p(x: float) -> float:
    rounded = 1.0 + x
    lost = (x - (rounded - 1)) / rounded
    return log(rounded) + (lost if (rounded > 0) & (rounded < math.inf) else 0.0)
