"""An input's start and range, and the checks on numbers that a user or a page gives."""

import math
from numbers import Real
from typing import Any, NamedTuple

from chalkgrad.autograd.node import Node

_LEAST_NOTCHES = 100
_LARGEST_END = 1e100  # so that the width of a range is finite


def finite(x: Any, what: str) -> float:
    if isinstance(x, Node) and not x.shape:
        x = float(x.value)
    if not isinstance(x, Real) or isinstance(x, bool):
        raise TypeError(f"{what} must be one number, not {x!r:.60}")
    if not math.isfinite(x):
        raise ValueError(f"{what} must be finite, not {x}")
    return float(x)


def learning_rate(x: Any) -> float:
    if (lr := finite(x, "lr")) <= 0:
        raise ValueError(f"lr is the learning rate, a positive number such as 0.1, not {x!r}")
    return lr


class Slider(NamedTuple):
    start: float
    low: float
    high: float

    @classmethod
    def of(cls, name: str, given: Any) -> "Slider":
        """From a start, or from (start, low, high)."""
        if not isinstance(given, tuple):
            start = finite(given, f"the start of {name}")
            reach = _round_up(min(max(2 * abs(start), 3), _LARGEST_END))
            given = start, -reach, reach
        if len(given) != 3:
            raise ValueError(f"give {name} a start, or (start, low, high), not {given!r:.60}")
        start, low, high = (finite(x, f"each of {name}'s (start, low, high)") for x in given)
        if max(map(abs, (start, low, high))) > _LARGEST_END:
            raise ValueError(f"{name} and its range must stay within ±{_LARGEST_END:g}")
        if not (low <= start <= high and low < high):
            raise ValueError(f"{name}={given} must be (start, low, high), with the start in range")
        return cls(start, low, high)

    @property
    def notch(self) -> float:
        """How far an arrow key moves it. It is a power of ten, so that values stay round."""
        return float(f"1e{math.floor(math.log10((self.high - self.low) / _LEAST_NOTCHES))}")


def _round_up(x: float) -> float:
    power = 10.0 ** math.floor(math.log10(x))
    return next(n * power for n in (1, 2, 3, 5, 10) if n * power >= x)
