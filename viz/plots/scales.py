"""An axis: where numbers fall along it, and which of them get a tick."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.scene.shapes import measure

TICK_PX = 26.0

Tick = tuple[float, str]


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    log: bool = False
    whole: bool = False  # it counts something, so ticks are whole numbers

    def share(self, values: Array | float) -> Array:
        """0 at the low end, and 1 at the high end."""
        low, high, x = self.low, self.high, np.asarray(values, dtype=np.float64)
        with np.errstate(all="ignore"):
            if self.log:
                low, high, x = math.log10(low), math.log10(high), np.log10(x)
            return np.asarray((x - low) / (high - low))

    def ticks(self, length: float, across: bool, most: int = 11) -> list[Tick]:
        """The finest round ticks whose labels have room along this many pixels."""
        roomy = None
        for ticks in self._choices():
            if len(ticks) > most or (roomy is not None and not self._fit(ticks, length, across)):
                break
            if len(ticks) >= 2:
                roomy = ticks
        return roomy or []

    def _fit(self, ticks: list[Tick], length: float, across: bool) -> bool:
        widest = max((measure(text, TICK_PX, "serif")[0] for _, text in ticks), default=0.0)
        needed = max(widest + 26, 0.11 * length) if across else max(46, 0.13 * length)
        places = (length * self.share(value) for value, _ in ticks)
        return all(b - a >= needed for a, b in pairwise(places))

    def _choices(self) -> Iterator[list[Tick]]:
        """Sets of ticks, from coarse to fine."""
        if self.log and self.high / self.low >= 100:
            for step in _round_steps(math.log10(self.low), math.log10(self.high), True):
                powers = _multiples(step, math.log10(self.low), math.log10(self.high))
                yield [(10.0**k, f"$10^{{{k:.0f}}}$") for k in powers]
        elif self.log and self.high / self.low >= 4:
            first = math.floor(math.log10(self.low))
            for leading in ((1,), (1, 3), (1, 2, 5)):
                values = (m * 10.0**k for k in range(first, first + 3) for m in leading)
                yield [(x, format_number(x)) for x in values if self.low <= x <= self.high]
        else:
            largest = max(abs(self.low), abs(self.high))
            for step in _round_steps(self.low, self.high, self.whole):
                digits = max(1, math.ceil(math.log10(largest / step)) + 1)
                yield [(x, format_number(x, digits)) for x in _multiples(step, self.low, self.high)]


def _round_steps(low: float, high: float, whole: bool) -> Iterator[float]:
    top = math.floor(math.log10(high - low))
    steps = (m * 10.0**k for k in range(top, top - 3, -1) for m in (5, 2, 1))
    return (step for step in steps if step >= 1 or not whole)


def _multiples(step: float, low: float, high: float) -> list[float]:
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [k * step for k in range(first, last + 1)]


@dataclass(frozen=True)
class Frame:
    """The rectangle inside a pair of axes. Its top left corner is the origin."""

    x: Scale
    y: Scale
    width: float
    height: float

    def place(self, x: Array | float, y: Array | float) -> Array:
        """Points in pixels, a row each."""
        with np.errstate(all="ignore"):
            across, down = self.x.share(x) * self.width, (1 - self.y.share(y)) * self.height
        return np.column_stack(np.broadcast_arrays(across, down))

    def holds(self, pixels: Array) -> Array:
        inside = (pixels >= -0.5) & (pixels <= (self.width + 0.5, self.height + 0.5))
        return np.asarray(inside.all(axis=1))


def written_alike(values: Sequence[float], digits: int, decimals: int | None) -> list[str]:
    """Numbers to be compared, all with as many decimals as the largest needs for ``digits``."""
    if digits not in range(1, 18) or decimals not in (None, *range(18)):
        raise ValueError(f"digits is 1 to 17 and decimals 0 to 17, not {digits!r} and {decimals!r}")
    if decimals is None:
        sizes = [abs(x) for x in values if x and math.isfinite(x)] or [1.0]
        most = max(0, digits - 1 - math.floor(math.log10(max(sizes))))
        if not 1e-3 <= max(sizes) < 1e6 or not round(min(sizes), most):  # or one would read as 0
            return [format_number(x, digits) for x in values]
        enough = (n for n in range(most) if all(round(x, n) == round(x, most) for x in sizes))
        decimals = next(enough, most)
    return [f"{x:z.{decimals}f}".replace("-", "−").replace("inf", "∞") for x in values]
