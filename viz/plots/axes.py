"""A panel with x and y axes: its limits, labels and ticks, and the layers inside."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.plots.arguments import Span, around, union
from chalkgrad.viz.plots.contours import Contours
from chalkgrad.viz.plots.layers import ZERO_LINES, Curve, Dots, Layer, frame_size
from chalkgrad.viz.plots.panel import Handles, Key, Panel, Room
from chalkgrad.viz.plots.point_names import name_points
from chalkgrad.viz.plots.style import LABEL_PX, TICK_PX, Style, for_matplotlib
from chalkgrad.viz.plots.ticks import (
    RoundFormatter,
    RoundLocator,
    Ticks,
    round_ticks,
    shares,
)
from chalkgrad.viz.scene.shapes import Bounds, measure

_TICK_AND_GAP, _LABEL_GAP = 13.0, 8.0
_NUMBER_LINE_HEIGHT = 150.0


@dataclass(frozen=True)
class Axis:
    label: str = ""
    limits: Span | None = None  # by default, those of the layers
    log: bool = False
    whole: bool = False  # it counts something, so ticks are whole numbers
    names: tuple[str, ...] = ()  # written at 0, 1, 2, … in place of numbers
    hidden: bool = False  # a neighbour shows the same axis

    def limits_for(self, values: Array, margin: float) -> Span:
        if self.limits:
            if self.log and (low := self.limits[0]) <= 0:
                raise ValueError(f"a logarithmic axis must start above 0, not at {low:g}")
            return self.limits
        if not self.log:
            return around(np.clip(values[np.isfinite(values)], -1e300, 1e300), margin)
        if not (values > 0).any():
            raise ValueError("a logarithmic axis needs a value above 0, and there is none")
        low, high = 10.0 ** np.clip(around(np.log10(values[values > 0]), margin), -307, 307)
        return float(low), float(high)


@dataclass(frozen=True, eq=False)
class AxesPanel(Panel):
    """With no y axis, it is a number line."""

    layers: tuple[Layer, ...]
    x: Axis
    y: Axis | None
    plane: bool = False  # both axes are features, so a circle should look round
    zero_lines: bool = False
    to_scale: tuple[float, float] = (0.75, 1.3)  # the aspects at which a plane is not stretched

    @cached_property
    def limits(self) -> tuple[Span, Span]:
        xs = np.concatenate([layer.x for layer in self.layers])
        low, high = around(xs, -0.02)  # A curve may touch the frame, but a marker needs room.
        marked = (layer.x for layer in self.layers if layer.has_markers)
        xlim = self.x.limits_for(xs, 0.06 * any(((x < low) | (x > high)).any() for x in marked))
        if self.y is None:
            return xlim, (-1.0, 1.0)
        return xlim, self.y.limits_for(np.concatenate([layer.y for layer in self.layers]), 0.07)

    def room(self) -> Room:
        (left, right), (low, high) = self.limits
        if self.y is None:
            return Room(1.0, 8.0, height=_NUMBER_LINE_HEIGHT)
        aspect = (right - left) / (high - low)
        is_to_scale = self.plane and self.to_scale[0] <= aspect <= self.to_scale[1]
        return Room(aspect, aspect) if is_to_scale else Room(1.0, 1.6)

    def outer_bounds(self, width: float, height: float) -> Bounds:
        parts = [Bounds(0, 0, width, height)]
        if not self.x.hidden:
            ticks, on_end = self._x_ticks(width)
            sizes = _sizes(ticks)[:, ::-1] if on_end else _sizes(ticks)
            depth = _TICK_AND_GAP + sizes[:, 1].max(initial=0)
            depth += measure(self.x.label, LABEL_PX)[1] + _LABEL_GAP * bool(self.x.label)
            xs = width * shares([*ticks], self.limits[0], self.x.log)
            marks = [*zip(xs, sizes[:, 0], strict=True)]
            for x, size in (*marks, (width / 2, measure(self.x.label, LABEL_PX)[0])):
                parts.append(Bounds(x - size / 2, 0, x + size / 2, height + depth))
        if self.y and not self.y.hidden:
            ticks = round_ticks(self.limits[1], round(height), False, self.y.log, self.y.whole)
            across, up = side_label_size(self.y.label)
            depth = _TICK_AND_GAP + _sizes(ticks)[:, 0].max(initial=0) + across
            highest = shares([*ticks], self.limits[1], self.y.log).max(initial=0)
            spill = max(0, TICK_PX / 2 - (1 - highest) * height, (up - height) / 2)
            parts.append(Bounds(-depth - _LABEL_GAP * bool(across), -spill, 0, height + spill))
        return Bounds.around(parts)

    def _x_ticks(self, width: float) -> tuple[Ticks, bool]:
        """The ticks, and whether their labels stand on end."""
        xlim = low, high = self.limits[0]
        if not self.x.names:
            options = self.x.log, self.x.whole, self._most_x_ticks
            return round_ticks(xlim, round(width), True, *options), False
        ticks = {float(i): name for i, name in enumerate(self.x.names) if low <= i <= high}
        sizes, room = _sizes(ticks), width / (high - low)
        if all((a + b) / 2 + 6 <= room for a, b in pairwise(sizes[:, 0])):
            return ticks, False
        every = int(np.ceil((sizes[:, 1].max() + 6) / room))  # If need be, names take turns.
        return dict([*ticks.items()][::every]), True

    @property
    def _most_x_ticks(self) -> int:
        return 11 if self.y else 15

    def keys(self) -> list[Key]:
        return list(dict.fromkeys(layer.key for layer in self.layers if layer.label))

    def draw(self, ax: Axes, style: Style) -> Handles:
        self._set_up(ax, style)
        handles: Handles = {}
        for layer in self.layers:
            handle = layer.draw(ax, style)
            if layer.label and layer.key not in handles:
                handles[layer.key] = handle
                if hasattr(handle, "set_label"):
                    handle.set_label(for_matplotlib(layer.label))
        self._draw_zero_lines(ax, style)
        name_points([layer for layer in self.layers if isinstance(layer, Dots)], ax, style)
        return handles

    def draw_alone(self, ax: Axes, style: Style) -> Handles:
        room = self.room()
        if self.y is None or room.narrowest == room.widest:
            ax.set_box_aspect(1 / room.widest)
            ax.apply_aspect()
        return self.draw(ax, style)

    def _set_up(self, ax: Axes, style: Style) -> None:
        y = self.y or Axis(hidden=True)
        if self.x.log:
            ax.set_xscale("log", nonpositive="mask")
        if y.log:
            ax.set_yscale("log", nonpositive="mask")
        ax.set_xlim(self.limits[0])
        ax.set_ylim(self.limits[1])
        ax.set_facecolor("none")
        ax.patch.set_linewidth(0)
        ax.set_axisbelow(False)
        for spine in ax.spines.values():
            spine.set(visible=True, edgecolor=style.theme.wire, linewidth=1.6 * style.pt)
        _set_axis(
            ax.xaxis, self.x, style, RoundLocator(style, True, self.x.whole, self._most_x_ticks)
        )
        _set_axis(ax.yaxis, y, style, RoundLocator(style, False, y.whole, 11))
        for tick in ax.xaxis.get_major_ticks():
            tick.label1.set_horizontalalignment("center")
        for tick in ax.yaxis.get_major_ticks():
            tick.label1.set_verticalalignment("center")
        if is_symbol(y.label):
            ax.yaxis.label.set(rotation=0, ha="right", va="center")
        if self.x.names and not self.x.hidden:
            ticks, on_end = self._x_ticks(frame_size(ax, style)[0])
            ax.set_xticks([*ticks], [*map(for_matplotlib, ticks.values())], rotation=90 * on_end)
            for label, name in zip(ax.get_xticklabels(), ticks.values(), strict=True):
                style.write(label, name, TICK_PX, style.theme.muted, "serif")

    def _draw_zero_lines(self, ax: Axes, style: Style) -> None:
        color = style.tint(style.theme.faint, 0.6) if self.y else style.theme.wire
        look = style.line(color, 1.3) | {"zorder": ZERO_LINES}
        (left, right), (low, high) = self.limits
        if (self.zero_lines or self.y is None) and low < 0 < high:
            ax.axhline(0, **look)
        if self.zero_lines and not self.x.names and left < 0 < right:
            ax.axvline(0, **look)

    def describe(self) -> str:
        labels = [plain(axis.label) for axis in (self.y, self.x) if axis and axis.label]
        subject = " of " + " against ".join(labels) if labels else ""
        return f"A plot{subject}, with {', '.join(layer.describe() for layer in self.layers)}."

    def as_text(self) -> str:
        return "\n".join(filter(None, (layer.as_text() for layer in self.layers)))

    @property
    def kind(self) -> object:
        return type(self), self.plane, self.x.log, self.y and self.y.log

    def can_fill(self, xlim: Span, ylim: Span) -> bool:
        """Whether the shading was computed over all of this area."""
        grids = [layer for layer in self.layers if isinstance(layer, Contours)]
        return all(
            steps[0] <= low and high <= steps[-1]
            for grid in grids
            for steps, (low, high) in ((grid.x, xlim), (grid.y, ylim))
        )

    @classmethod
    def steadied(cls, frames: Sequence[Self]) -> Sequence[Self]:
        xlim, ylim = (union(panel.limits[axis] for panel in frames) for axis in (0, 1))
        layers = [layer for panel in frames for layer in panel.layers]
        steady: dict[Layer, Layer] = {}
        for kind in dict.fromkeys(type(layer) for layer in layers):
            alike = [layer for layer in layers if type(layer) is kind]
            steady.update(zip(alike, kind.steadied(alike), strict=True))
        frames = [replace(p, layers=tuple(steady[layer] for layer in p.layers)) for p in frames]
        if not all(panel.can_fill(xlim, ylim) for panel in frames):
            return frames  # On shared axes, a region would seem to end where its grid does.
        whole = any(panel.x.whole for panel in frames)
        return [
            replace(
                panel,
                x=replace(panel.x, limits=xlim, whole=whole),
                y=panel.y and replace(panel.y, limits=ylim),
            )
            for panel in frames
        ]

    def overlaid(self, other: "AxesPanel") -> "AxesPanel":
        """Both panels' layers in this one's axes. The other's curves take the next colours."""
        if (self.y is None) != (other.y is None):
            raise ValueError("a number line can't be laid over a plot with two axes")
        taken = 1 + max((c.color for c in _colored_curves(self.layers)), default=-1)
        curves = _colored_curves(other.layers)
        layers = (replace(c, color=c.color + taken) if c in curves else c for c in other.layers)
        return replace(self, title=self.title or other.title, layers=(*self.layers, *layers))


def _colored_curves(layers: Sequence[Layer]) -> list[Layer]:
    return [layer for layer in layers if isinstance(layer, Curve) and layer.color >= 0]


def _sizes(ticks: Ticks) -> Array:
    return np.reshape([measure(text, TICK_PX, "serif") for text in ticks.values()], (-1, 2))


def _set_axis(target: MatplotlibAxis, axis: Axis, style: Style, locator: RoundLocator) -> None:
    target.set_major_locator(locator)
    target.set_major_formatter(RoundFormatter(locator))
    if axis.hidden:
        target.set_ticks([])
    target.minorticks_off()
    target.set_tick_params(
        direction="out",
        length=7 * style.pt,
        width=1.6 * style.pt,
        pad=6 * style.pt,
        color=style.theme.wire,
        labelcolor=style.theme.muted,
        labelsize=TICK_PX * style.pt,
        tick1On=True,
        label1On=True,
        tick2On=False,
        label2On=False,
        gridOn=False,
    )
    for tick in target.get_major_ticks():
        style.write(tick.label1, None, TICK_PX, style.theme.muted, "serif")
    style.write(target.label, "" if axis.hidden else axis.label, LABEL_PX)
    target.labelpad = _LABEL_GAP * style.pt


def is_symbol(label: str) -> bool:
    """Beside a vertical axis a symbol stands upright, and words run up the side."""
    return 0 < measure(label, LABEL_PX)[0] <= 1.3 * LABEL_PX


def side_label_size(label: str) -> tuple[float, float]:
    width, height = measure(label, LABEL_PX)
    return (width, height) if is_symbol(label) else (height, width)
