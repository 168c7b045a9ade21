"""Sizes on a logarithmic axis, with rows below and above it for those that are 0, inf or nan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.plots.axes import AxesPanel
from chalkgrad.viz.plots.layers import Curve, frame_size
from chalkgrad.viz.plots.panel import Handles, Room
from chalkgrad.viz.plots.style import TICK_PX, Style
from chalkgrad.viz.scene.shapes import Bounds, measure

_ROW_PX, _PITCH, _LABEL_GAP = 42.0, 56.0, 13.0
_ROWS = ("0", r"$\infty$", "nan")
_MOST_MARKERS = 40
_ENDS = 3  # how many sizes the REPL shows at each end


@dataclass(frozen=True, eq=False)
class Sizes(Curve):
    """A curve that breaks where a size is off the scale."""

    def off_scale(self) -> dict[str, Array]:
        """For each row that it needs, the values of x that lie there."""
        tests = self.y == 0, np.isinf(self.y), np.isnan(self.y)
        return {row: self.x[at] for row, at in zip(_ROWS, tests, strict=True) if at.any()}

    def look(self, ax: Axes, style: Style) -> dict[str, Any]:
        look = super().look(ax, style)
        return look | {"markersize": look["markersize"] * (0.65 if len(self.x) > 20 else 0.9)}

    def draw(self, ax: Axes, style: Style) -> Any:
        is_shown = (self.y > 0) & np.isfinite(self.y)
        line = Curve.draw(replace(self, y=np.where(is_shown, self.y, np.nan)), ax, style)
        # A long curve has fewer markers, but a point with no line to it needs its own.
        is_joined = np.append(is_shown[1:], False) & np.append(False, is_shown[:-1])
        stride = -(-len(self.x) // _MOST_MARKERS)
        line.set_markevery(((np.arange(len(self.x)) % stride == 0) | ~is_joined).tolist())
        return line

    def describe(self) -> str:
        name = f" ({plain(self.label)})" if self.label else ""
        words = f"a curve{name} from {self.y[0]:.3g} to {self.y[-1]:.3g}"
        rows = (f" and {plain(row)} at {len(xs)} of them" for row, xs in self.off_scale().items())
        return f"{words} in {len(self.x)} points{''.join(rows)}"

    def as_text(self) -> str:
        sizes = [plain(format_number(size)) for size in self.y.tolist()]
        sizes = sizes if len(sizes) <= 2 * _ENDS else [*sizes[:_ENDS], "…", *sizes[-_ENDS:]]
        return f"{plain(self.label) or 'sizes'}: {', '.join(sizes)}"


@dataclass(frozen=True, eq=False)
class OffScalePanel(AxesPanel):
    """The rows lie outside the frame, so that no tick gives them a size."""

    more_rows: tuple[str, ...] = ()  # those that other frames of an animation need

    @cached_property
    def rows(self) -> list[str]:
        used = {row for x in self.layers if isinstance(x, Sizes) for row in x.off_scale()}
        return [row for row in _ROWS if row in used or row in self.more_rows]

    @classmethod
    def steadied(cls, frames: Sequence[Self]) -> Sequence[Self]:
        rows = tuple(dict.fromkeys(row for panel in frames for row in panel.rows))
        return [replace(panel, more_rows=rows) for panel in super().steadied(frames)]

    def _offsets(self) -> dict[str, float]:
        """How far each row's middle is above the frame's top, or if negative below its bottom."""
        above = [row for row in self.rows if row != "0"]
        offsets = {row: (i + 1) * _PITCH - _ROW_PX / 2 for i, row in enumerate(above)}
        return offsets | ({"0": _ROW_PX / 2 - _PITCH} if "0" in self.rows else {})

    def room(self) -> Room:
        return Room(1.0, 1.7 + 0.3 * len(self.rows))

    def outer_bounds(self, width: float, height: float) -> Bounds:
        left, top, right, bottom = super().outer_bounds(width, height)
        for row, offset in self._offsets().items():
            left = min(left, -_LABEL_GAP - measure(row, TICK_PX, "serif")[0])
            top = min(top, -offset - _ROW_PX / 2)
        return Bounds(left, top, right, bottom + _PITCH * ("0" in self.rows))

    def draw(self, ax: Axes, style: Style) -> Handles:
        height = frame_size(ax, style)[1]
        if "0" in self.rows:  # The x axis moves down. That resets its ticks, so it comes first.
            ax.spines["bottom"].set_position(("axes", -_PITCH / height))
        handles = super().draw(ax, style)
        edge: dict[str, Any] = style.line(style.theme.wire, 1.6) | {
            "clip_on": False,
            "transform": ax.transAxes,
        }
        if "0" in self.rows:
            ax.add_artist(Line2D([0, 1], [0, 0], **edge))
        curves = [layer for layer in self.layers if isinstance(layer, Sizes)]
        for row, offset in self._offsets().items():
            middle, half = (offset > 0) + offset / height, _ROW_PX / 2 / height
            sides = middle + half * np.array([-1, -1, 1, 1, -1])
            ax.add_artist(Line2D([0, 1, 1, 0, 0], sides, **edge))
            label = ax.text(-_LABEL_GAP / frame_size(ax, style)[0], middle, "")
            label.set(transform=ax.transAxes, ha="right", va="center")
            style.write(label, row, TICK_PX, style.theme.muted, "serif")
            here = [curve for curve in curves if row in curve.off_scale()]
            lifts = np.linspace(half, -half, len(here) + 2)[1:-1]  # so that none hides another
            for curve, lift in zip(here, lifts, strict=True):
                xs = curve.off_scale()[row]
                xs = xs[(self.limits[0][0] <= xs) & (xs <= self.limits[0][1])]
                look: dict[str, Any] = curve.look(ax, style) | {
                    "linestyle": "none",
                    "clip_on": False,
                }
                ys = np.full(len(xs), middle + lift)
                # `plot` would turn these heights into sizes, which can overflow.
                ax.add_artist(Line2D(xs, ys, transform=ax.get_xaxis_transform(), **look))
        return handles
