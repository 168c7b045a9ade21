"""What is drawn in a pair of axes. A layer keeps its numbers and hands them to matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.plots.panel import Key
from chalkgrad.viz.plots.style import MUTED, Style
from chalkgrad.viz.scene.shapes import measure
from chalkgrad.viz.scene.styling import is_grey

# matplotlib paints higher orders later.
AREAS, ZERO_LINES, MUTED_CURVES, CURVES, DOTS = 0.5, 1.5, 1.9, 2.0, 2.4

_CROWD = 1500  # more dots than this are drawn small and plain


@dataclass(frozen=True, eq=False)
class Layer:
    x: Array  # These two set the limits, unless the plot has its own.
    y: Array
    label: str = ""
    color: int = 0

    def draw(self, ax: Axes, style: Style) -> Any:
        """Draw into axes whose size and limits are final, and return a handle for the legend."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def as_text(self) -> str:
        """A line for the REPL, if the layer has numbers worth reading."""
        return ""

    @property
    def key(self) -> Key:
        return Key(self.label, (type(self), self.color))

    @property
    def has_markers(self) -> bool:
        return False

    @classmethod
    def steadied(cls, layers: Sequence[Self]) -> Sequence[Self]:
        """The layers of this class from all frames of an animation, on one scale."""
        return layers


def frame_size(ax: Axes, style: Style) -> Array:
    """The width and height of the axes in a slide's pixels."""
    return np.asarray(np.array(ax.bbox.size) * 72 / ax.figure.dpi / style.pt)


def dot_radius(ax: Axes, style: Style, count: int) -> float:
    return float(np.clip(0.16 * np.sqrt(frame_size(ax, style).prod() / max(count, 1)), 2.5, 11))


@dataclass(frozen=True, eq=False)
class Curve(Layer):
    dashed: bool = False
    width: float = 4.0
    marker: int | None = None

    def look(self, ax: Axes, style: Style) -> dict[str, Any]:
        """Keyword arguments for ``ax.plot``."""
        # Greys are hard to tell apart, so some are dashed as well.
        dashed = self.dashed or (is_grey(style.theme) and max(self.color, 0) // 2 % 2 == 1)
        width = min(self.width, 3.4) if dashed else self.width
        look = style.line(style.color(self.color), width, dashed)
        if self.marker is not None:
            radius = dot_radius(ax, style, len(self.x))
            look["marker"], look["markersize"] = style.marker(self.marker, radius)
            look["markerfacecolor"], look["markeredgecolor"] = style.marker_colors(self.color)
            look["markeredgewidth"] = 1.3 * style.pt
        return look

    def draw(self, ax: Axes, style: Style) -> Any:
        order = MUTED_CURVES if self.color == MUTED else CURVES
        return ax.plot(self.x, self.y, zorder=order, **self.look(ax, style))[0]

    def describe(self) -> str:
        return f"a curve ({plain(self.label)})" if self.label else "a curve"

    @property
    def key(self) -> Key:
        return Key(self.label, (Curve, self.color, self.dashed, self.marker))

    @property
    def has_markers(self) -> bool:
        return self.marker is not None


@dataclass(frozen=True, eq=False)
class Dots(Layer):
    marker: int = 0
    names: tuple[str, ...] = ()
    among: int = 0  # how many dots share the axes, if these are not all

    def __post_init__(self) -> None:
        for name in self.names:
            measure(name, 1)  # Bad maths is refused now, and not when the plot is saved.

    @classmethod
    def steadied(cls, layers: Sequence[Self]) -> Sequence[Self]:
        most = max(max(layer.among, len(layer.x)) for layer in layers)
        return [replace(layer, among=most) for layer in layers]

    def radius(self, ax: Axes, style: Style) -> float:
        return dot_radius(ax, style, max(self.among, len(self.x)))

    def draw(self, ax: Axes, style: Style) -> Any:
        marker, size = style.marker(self.marker, self.radius(ax, style))
        fill, edge = style.marker_colors(self.color)
        is_crowd = len(self.x) > _CROWD
        return ax.scatter(
            self.x,
            self.y,
            size**2,
            marker=marker,
            facecolors=style.color(self.color) if is_crowd else fill,
            edgecolors=edge,
            linewidths=0 if is_crowd else 1.3 * style.pt,
            linestyle="solid",
            zorder=DOTS,
        )

    def describe(self) -> str:
        return f"{len(self.x)} points" + (f" ({plain(self.label)})" if self.label else "")

    @property
    def key(self) -> Key:
        return Key(self.label, (Dots, self.color, self.marker), width=24.0)

    @property
    def has_markers(self) -> bool:
        return True
