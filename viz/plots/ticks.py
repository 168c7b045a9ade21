"""Round ticks, as many as have room for their labels."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.plots.arguments import Span
from chalkgrad.viz.plots.style import TICK_PX, Style
from chalkgrad.viz.scene.shapes import measure

Ticks = dict[float, str]


def shares(values: Any, limits: Span, log: bool = False) -> Array:
    """Where values lie along an axis, from 0 at its low end to 1 at its high end."""
    (low, high), places = (np.log10(x) if log else np.asarray(x) for x in (limits, values))
    return np.asarray((places - low) / (high - low))


@lru_cache(maxsize=256)
def round_ticks(
    limits: Span, length: int, across: bool, log: bool = False, whole: bool = False, most: int = 11
) -> Ticks:
    """The finest ticks that fit in ``length`` pixels. Labels run along an axis ``across``."""

    def fit(ticks: Ticks) -> bool:
        widest = max((measure(text, TICK_PX, "serif")[0] for text in ticks.values()), default=0.0)
        needed = max(widest + 26, 0.11 * length) if across else max(46, 0.13 * length)
        return all(b - a >= needed for a, b in pairwise(length * shares([*ticks], limits, log)))

    best: Ticks = {}
    for ticks in _coarse_to_fine(*limits, log, whole):
        if len(ticks) > most or (best and not fit(ticks)):
            break
        if len(ticks) >= 2:
            best = ticks
    widths = np.array([measure(text, TICK_PX, "serif")[0] for text in best.values()])
    gaps = np.diff(length * shares([*best], limits, log)) - (widths[1:] + widths[:-1]) / 2
    if across and (gaps < 8).any():  # Even the coarsest would touch, so only the ends stay.
        return dict([*best.items()][:: len(best) - 1])
    return best


def _coarse_to_fine(low: float, high: float, log: bool, whole: bool) -> Iterator[Ticks]:
    if log and high / low >= 100:
        for _, powers in _multiples(math.log10(low), math.log10(high), whole=True):
            yield {10.0**k: f"$10^{{{k:.0f}}}$" for k in powers}
    elif log and high / low >= 4:
        first = math.floor(math.log10(low))
        for leading in ((1,), (1, 3), (1, 2, 5)):
            values = (m * 10.0**k for k in range(first, first + 3) for m in leading)
            yield {x: format_number(x) for x in values if low <= x <= high}
    else:
        for step, multiples in _multiples(low, high, whole):
            digits = max(1, math.ceil(math.log10(max(abs(low), abs(high)) / step)) + 1)
            yield {x: format_number(x, digits) for x in multiples}


def _multiples(low: float, high: float, whole: bool) -> Iterator[tuple[float, list[float]]]:
    """Steps such as 5, 2, 1 and 0.5, each with its multiples in the range."""
    top = math.floor(math.log10(high - low))
    for step in (m * 10.0**k for k in range(top, top - 3, -1) for m in (5, 2, 1)):
        if step >= 1 or not whole:
            first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
            yield step, [k * step for k in range(first, last + 1)]


class RoundLocator(Locator):
    """``round_ticks`` for a matplotlib axis, so that they follow its limits and its size."""

    axis: Axis

    def __init__(self, style: Style, across: bool, whole: bool, most: int) -> None:
        self.style, self.across, self.whole, self.most = style, across, whole, most

    def ticks(self) -> Ticks:
        ax = self.axis.axes
        low, high = sorted(map(float, self.axis.get_view_interval()))
        pixels = ax.bbox.size[0 if self.across else 1] * 72 / ax.figure.dpi / self.style.pt
        log = self.axis.get_scale() == "log"
        return round_ticks((low, high), round(pixels), self.across, log, self.whole, self.most)

    def __call__(self) -> list[float]:
        return list(self.ticks())


class RoundFormatter(Formatter):
    """The labels that a ``RoundLocator`` made room for."""

    def __init__(self, locator: RoundLocator) -> None:
        self.locator = locator

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.locator.ticks().get(x) or format_number(x, 6)
