"""What plots of matrices and of images share: a frame that is drawn as shapes, and a colour bar."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox, BboxTransformFrom

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.plots.arguments import span
from chalkgrad.viz.plots.axes import is_symbol
from chalkgrad.viz.plots.backend import PlacedScene
from chalkgrad.viz.plots.layers import frame_size
from chalkgrad.viz.plots.panel import Handles, Panel
from chalkgrad.viz.plots.style import LABEL_PX, TICK_PX, Style
from chalkgrad.viz.scene.heat import Scale, finite_range, heat_map
from chalkgrad.viz.scene.shapes import Bounds, Line, Scene, Shape, Text, grouped
from chalkgrad.viz.scene.styling import bounds_of
from chalkgrad.viz.themes import LIGHT, Theme

GAP = 12.0

_BAR_GAP, _BAR_WIDTH, _SHORTEST_BAR, _LONGEST_BAR = 28.0, 26.0, 120.0, 520.0
_OFF_SCALE = {"−∞": -np.inf, "∞": np.inf, "nan": np.nan}


@dataclass(frozen=True, eq=False, kw_only=True)
class ArrayPanel(Panel):
    """What it shows depends on the size of its frame, so that its text stays legible."""

    xlabel: str = ""
    ylabel: str = ""

    def inside(self, frame: Bounds, theme: Theme) -> list[Shape]:
        raise NotImplementedError

    def around(self, frame: Bounds, theme: Theme) -> list[Shape]:
        """The names, labels and colour bar."""
        raise NotImplementedError

    def outer_bounds(self, width: float, height: float) -> Bounds:
        frame = Bounds(0, 0, width, height)
        bounds = Bounds.around([frame, *(shape.bounds for shape in self.around(frame, LIGHT))])
        return bounds._replace(top=bounds.top - GAP) if self.title else bounds

    def draw(self, ax: Axes, style: Style) -> Handles:
        width, height = frame_size(ax, style).round(6).tolist()
        frame = Bounds(0, 0, width, height)
        scene = Scene([*self.inside(frame, style.theme), *self.around(frame, style.theme)])
        to_axes = BboxTransformFrom(Bbox([[0, height], [width, 0]]))
        ax.set_axis_off()
        ax.add_artist(PlacedScene(scene, to_axes + ax.transAxes)).set(zorder=0, clip_on=False)
        return {}

    def axis_labels(self, frame: Bounds, names: list[Shape], theme: Theme) -> list[Shape]:
        """The x label above the names of the columns, and the y label left of those of the rows."""
        taken, (x, y) = Bounds.around([frame, bounds_of(names)]), frame.centre
        ink = theme.muted  # or the x label would read as a second line of the title
        above = Text(x, taken.top - GAP, self.xlabel, LABEL_PX, ink, valign="bottom")
        beside = Text(taken.left - GAP, y, self.ylabel, LABEL_PX, ink, "right")
        if not is_symbol(self.ylabel):
            beside = Text(beside.x, y, self.ylabel, LABEL_PX, ink, valign="bottom", angle=90)
        labels = {"xlabel": above, "ylabel": beside}
        return [s for name, text in labels.items() if text.text for s in grouped(name, [text])]


def scale_for(values: Array, limits: Any) -> Scale:
    return Scale.of(values) if limits is None else Scale(*span(limits, "limits"))


def off_scale_in(values: Array) -> tuple[str, ...]:
    """Which of −∞, ∞ and nan occur."""
    odd = values[~np.isfinite(values)]
    found = np.isneginf(odd), np.isposinf(odd), np.isnan(odd)
    return tuple(name for name, where in zip(_OFF_SCALE, found, strict=True) if where.any())


def range_in_words(values: Array) -> str:
    low, high = (plain(format_number(end)) for end in finite_range(values))
    finite = [f"from {low} to {high}"] if np.isfinite(values).any() else []
    return ", and ".join([*finite, *(f"with {name}" for name in off_scale_in(values))])


def color_bar(scale: Scale, values: Array, beside: Bounds, theme: Theme) -> list[Shape]:
    """The scale, right of a frame, and under it the hatching of each entry that is off it."""
    odd, (least, greatest) = off_scale_in(values), finite_range(values)
    keys = (_BAR_WIDTH + 2 * GAP) * len(odd)
    height = min(max(beside.height - keys - TICK_PX, _SHORTEST_BAR), _LONGEST_BAR)
    left, top = beside.right + _BAR_GAP, beside.centre[1] - (height + keys) / 2
    bar = Bounds(left, top, left + _BAR_WIDTH, top + height)
    ramp = np.linspace(1, 0, 128)[:, None]
    shapes = heat_map(ramp * scale.high + (1 - ramp) * scale.low, bar, scale, theme)

    def label(words: str, y: float) -> Text:
        return Text(bar.right + GAP, y, words, TICK_PX, theme.muted, "left", face="serif")

    ticks = {
        bar.top: "≥ " * (greatest > scale.high) + format_number(scale.high),
        bar.bottom: "≤ " * (least < scale.low) + format_number(scale.low),
    }
    zero = bar.top + height * (scale.high / 2) / (scale.high / 2 - scale.low / 2)
    if bar.top + 1.4 * TICK_PX < zero < bar.bottom - 1.4 * TICK_PX:
        ticks[zero] = "0"
    for y, words in ticks.items():
        shapes += [Line([(bar.right, y), (bar.right + 6, y)], theme.wire, 1.3), label(words, y)]
    for i, name in enumerate(odd, 1):
        bottom = bar.bottom + i * (_BAR_WIDTH + 2 * GAP)
        key = Bounds(bar.left, bottom - _BAR_WIDTH, bar.right, bottom)
        sample = heat_map(np.full((2, 2), _OFF_SCALE[name]), key, scale, theme)
        shapes += grouped(f"key-{i}", [*sample, label(name, key.centre[1])])
    return grouped("color-bar", shapes)
