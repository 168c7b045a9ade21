"""The losses so far. However long the run, this keeps a bounded number of points."""

import math
from bisect import bisect

import numpy as np

from chalkgrad.viz.formula.terms import number
from chalkgrad.viz.live.page import Message
from chalkgrad.viz.live.playground import marks

_MOST_POINTS = 300


class LossPanel:
    def __init__(self) -> None:
        self._rows: list[list[float]] = []  # the epoch, and then each loss
        self._gap = 0.0  # the fewest epochs between two rows, apart from the newest

    def add(self, epoch: float, losses: list[float]) -> None:
        rows = self._rows
        if not np.isfinite(losses).all() or (rows and rows[-1][0] == epoch):
            return
        if len(rows) > 1 and rows[-1][0] - rows[-2][0] < self._gap:
            rows.pop()
        rows.append([epoch, *losses])
        if len(rows) > _MOST_POINTS:
            del rows[1:-1:2]
            self._gap = epoch / len(rows)

    def frame(self) -> Message:
        epochs, *curves = np.array(self._rows).T
        losses = np.array(curves)
        # The axis grows in jumps, so that its labels stand still most of the time.
        power = 10.0 ** math.floor(math.log10(max(epochs[-1], 1)))
        width = (0.0, next(m * power for m in (1, 2, 3, 4, 6, 8, 10) if m * power >= epochs[-1]))
        if losses.min() > 0:
            losses = np.log10(losses)
            height, labels = _logarithmic_axis(float(losses.min()), float(losses.max()))
        else:
            height = marks.padded(losses, 0.05)
            labels = marks.round_numbers(height, 4)
        xs = marks.across(epochs, width)
        return {
            "lines": [marks.path(xs, marks.up(curve, height)) + "h0" for curve in losses],
            "x": marks.ticks(marks.round_numbers(width, 5), width),
            "y": marks.ticks(labels, height),
        }


def _logarithmic_axis(least: float, most: float) -> tuple[marks.Span, dict[float, str]]:
    """Limits and labels, as exponents. A short axis has labels between the powers of ten too."""
    low, high = math.floor(least), math.floor(most) + 1
    for leading in ((1, 2, 5), (1, 3)):
        places = [k + math.log10(m) for k in range(low, high + 1) for m in leading]
        shown = places[bisect(places, least) - 1 : bisect(places, most) + 1]
        if len(shown) <= 4 and -4 < low < high < 4:
            return (shown[0], shown[-1]), {x: number(10**x).text for x in shown}
    return (low, high), marks.powers_of_ten(low, high, 3)
