"""Layers for a descent: an optimizer's path, and the marks at its start and its goal."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.markers import MarkerStyle

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.plots.layers import CURVES, DOTS, Curve, Layer, frame_size
from chalkgrad.viz.plots.panel import Key
from chalkgrad.viz.plots.style import Style
from chalkgrad.viz.scene.styling import is_grey, mix

# In pixels.
_STEP_RADIUS, _END_RADIUS, _ARROW = 6.0, 10.5, 26.0
_LEAST_GAP, _GAP_ON_LONG_PATH = 15.0, 48.0
_LONG_PATH = 61  # points
_MARKERS = (0, 1, 2, 3, 4, 6, 7)  # The star is left for the minimum.


@dataclass(frozen=True, eq=False)
class Trajectory(Curve):
    """A marker at each step that has room for one, and a larger one at the latest."""

    until: int | None = None  # the last step to show
    escapes: bool = False  # whether it diverges, and so ends in an arrow where it first leaves

    def draw(self, ax: Axes, style: Style) -> Any:
        points = np.column_stack([self.x, self.y])[: None if self.until is None else self.until + 1]
        low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
        points = np.clip(points[~np.isnan(points).any(axis=1)], -1e150, 1e150)
        frame = frame_size(ax, style)
        pixels = (points - low) / (high - low) * frame
        is_inside = ((pixels >= 0) & (pixels <= frame)).all(axis=1)
        look: dict[str, Any] = self.look(ax, style) | {"zorder": CURVES}
        kind = _MARKERS[self.color % len(_MARKERS)]
        look["marker"], look["markersize"] = style.marker(kind, _STEP_RADIUS)
        if is_grey(style.theme):  # The palest greys would be lost among the contours.
            look["color"] = mix(look["color"], style.theme.ink, 0.4)
        # Long paths often share a valley. Each has its own gap, so that their markers take turns.
        is_long = len(self.x) > _LONG_PATH
        marked = _spaced(pixels, _GAP_ON_LONG_PATH + 7 * self.color if is_long else _LEAST_GAP)
        if self.escapes and is_inside[0] and not is_inside.all():
            out = int(is_inside.argmin())
            head = _arrowhead(pixels[out - 1], pixels[out], frame)
            ax.fill(*(low + head / frame * (high - low)).T, color=look["color"], lw=0, zorder=DOTS)
            points = np.vstack([points[:out], low + head[2] / frame * (high - low)])
            marked = [i for i in marked if i < out]
        else:
            end: dict[str, Any] = look | {
                "markersize": style.marker(kind, _END_RADIUS)[1],
                "zorder": DOTS,
            }
            ax.plot(*points[-1:].T, **end)
        whole: dict[str, Any] = {"linestyle": "none", "zorder": DOTS - 0.2, "clip_on": False}
        ax.plot(*points[[i for i in marked if is_inside[i]]].T, **look | whole)
        return ax.plot(*points.T, markevery=[], **look)[0]

    def describe(self) -> str:
        return f"a path ({self.as_text()})"

    def as_text(self) -> str:
        last = len(self.x) - 1 if self.until is None else min(self.until, len(self.x) - 1)
        x, y = (plain(format_number(float(axis[last]))) for axis in (self.x, self.y))
        return f"{plain(self.label) or 'the path'}: at ({x}, {y}) after step {last:,}"


def _spaced(pixels: Array, gap: float) -> list[int]:
    """The steps to mark. Earlier ones decide, so that no marker goes as the path grows."""
    kept, places = [0], pixels.tolist()
    for i, place in enumerate(places):
        if all(math.dist(place, places[j]) >= gap for j in kept[-8:]):
            kept.append(i)
    return kept


def _arrowhead(inside: Array, outside: Array, frame: Array) -> Array:
    """The tip where a step crosses the frame, a barb, the notch and the other barb."""
    way = (outside - inside) / np.abs(outside - inside).max()
    way /= np.hypot(*way)
    room = np.where(way > 0, frame - inside, inside)[way != 0] / np.abs(way[way != 0])
    back, side = -_ARROW * way, 0.4 * _ARROW * np.array([-way[1], way[0]])
    return np.asarray(inside + room.min() * way + [(0, 0), back + side, 0.75 * back, back - side])


@dataclass(frozen=True, eq=False)
class Landmarks(Layer):
    """A dot where the paths start, or a star at each goal, behind the paths that reach it."""

    is_goal: bool = False

    def draw(self, ax: Axes, style: Style) -> Any:
        theme = style.theme
        look: dict[str, Any] = style.line(theme.ink, 0) | {
            "linestyle": "none",
            "markeredgewidth": 2 * style.pt,
        }
        look |= {"marker": MarkerStyle("*" if self.is_goal else "o", fillstyle="full")}
        look |= {"markersize": (38 if self.is_goal else 19) * style.pt}
        look |= {"markerfacecolor": theme.paper, "markeredgecolor": theme.ink}
        return ax.plot(self.x, self.y, zorder=DOTS - 0.1, **look)[0]

    def describe(self) -> str:
        places = " and ".join(f"({x:z.3f}, {y:z.3f})" for x, y in zip(self.x, self.y, strict=True))
        return f"the {self.label} at {places}"

    @property
    def key(self) -> Key:
        return Key(self.label, (Landmarks, self.is_goal), width=36.0)
