"""Numbers as bars."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes

from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.plots.arguments import column, finite, numbers, texts
from chalkgrad.viz.plots.axes import AxesPanel, Axis
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.layers import AREAS, Layer, frame_size
from chalkgrad.viz.plots.number_formats import written_alike
from chalkgrad.viz.plots.options import Limited, with_shared_options
from chalkgrad.viz.plots.style import TICK_PX, Style
from chalkgrad.viz.scene.shapes import measure
from chalkgrad.viz.scene.styling import is_grey


@with_shared_options
def bars(
    values: Any,
    names: Sequence[object] | None = None,
    *,
    digits: int = 3,
    decimals: int | None = None,
    **options: Unpack[Limited],
) -> Plot:
    """A bar for each number, with the number written on it if there is room.

    values    a list, an array or a tensor of numbers, or a dict from names to numbers
    names     the name under each bar. Without names, the bars are numbered from 1.
    digits    how many significant digits the largest number gets. The others get as many decimals.
    decimals  how many decimals every number gets, in place of ``digits``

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
    layer = Bars(
        np.arange(count), heights, captions=tuple(written_alike(heights.tolist(), digits, decimals))
    )
    x = Axis(limits=(-0.6, count - 0.4), names=ticks)
    return Plot._of_axes(AxesPanel((layer,), x, Axis(limits=limits), zero_lines=True), options)


@dataclass(frozen=True, eq=False)
class Bars(Layer):
    captions: tuple[str, ...] = ()  # the heights, written out

    def draw(self, ax: Axes, style: Style) -> Any:
        color = style.color(self.color)
        fill = style.tint(color, 0.3 if is_grey(style.theme) else 0.6)
        drawn = ax.bar(
            self.x, self.y, 0.66, color=fill, edgecolor=color, linewidth=2 * style.pt, zorder=AREAS
        )
        (left, right), (low, high) = ax.get_xlim(), ax.get_ylim()
        across, up = frame_size(ax, style) / (right - left, high - low)  # pixels to a unit
        if all(measure(caption, TICK_PX, "serif")[0] <= across - 6 for caption in self.captions):
            for x, y, caption in zip(self.x, self.y, self.captions, strict=True):
                if ((high - y) if y >= 0 else (y - low)) * up > 1.3 * TICK_PX:
                    lift = 0.8 * TICK_PX * style.pt * (1 if y >= 0 else -1)
                    text = ax.annotate("", (x, y), (0, lift), textcoords="offset points")
                    text.set(ha="center", va="center")
                    style.write(text, caption, TICK_PX, face="serif")
        return drawn

    def describe(self) -> str:
        return "bars of height " + ", ".join(map(plain, self.captions))
