"""Numbers as bars."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from chalkgrad.viz.plots.arguments import column, finite, numbers, texts
from chalkgrad.viz.plots.chart import Axis, Chart
from chalkgrad.viz.plots.figure import Limited, Plot, finish
from chalkgrad.viz.plots.marks import Bars
from chalkgrad.viz.plots.scales import written_alike


def bars(
    values: Any,
    names: Sequence[object] | None = None,
    *,
    digits: int = 3,
    decimals: int | None = None,
    **options: Unpack[Limited],
) -> Plot:
    """A bar for each number, with the number written on it if there is room.

    ``values`` may be a dict from names to numbers. Without names, bars are numbered from 1.
    The largest number gets ``digits`` significant digits, unless ``decimals`` is given.

    >>> probabilities = cg.plot.bars(cg.softmax(cg.tensor([-1.0, 0.0, 1.0]), 0), xlabel="class")
    """
    if isinstance(values, Mapping):
        names, values = names or list(values), list(values.values())
    heights = finite(column(numbers(values, "values").squeeze(), "values"), "values")
    count = len(heights)
    ticks = texts(range(1, count + 1) if names is None else names, "names", count, "bars")
    low, high = min(heights.min(), 0), max(heights.max(), 0)
    spare = 0.17 * (high - low) or 1.0
    limits = low - spare * (low < 0), high + spare * (high > 0 or low == 0)
    mark = Bars(
        np.arange(count), heights, captions=tuple(written_alike(heights.tolist(), digits, decimals))
    )
    x = Axis(limits=(-0.6, count - 0.4), names=ticks)
    return finish(Chart((mark,), x, Axis(limits=limits), zero_lines=True), options)
