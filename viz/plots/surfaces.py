"""A function of two inputs as a surface."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Unpack

import numpy as np
from matplotlib.colors import to_rgb
from mpl_toolkits.mplot3d import proj3d
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.plots.arguments import Span, span, span_or_around
from chalkgrad.viz.plots.axes import is_symbol, side_label_size
from chalkgrad.viz.plots.evaluation import one_output
from chalkgrad.viz.plots.figure import Common, Plot, on_slide
from chalkgrad.viz.plots.layers import frame_size
from chalkgrad.viz.plots.mesh import tiles_of
from chalkgrad.viz.plots.panel import Handles, Panel, Room
from chalkgrad.viz.plots.style import LABEL_PX, TICK_PX, Style
from chalkgrad.viz.plots.ticks import Ticks, round_ticks, shares, style_ticks
from chalkgrad.viz.scene.shapes import Bounds, measure
from chalkgrad.viz.scene.styling import is_grey, mix
from chalkgrad.viz.themes import Theme

_BOX = np.array([1.0, 1.0, 0.62])
_CORNERS = np.array(list(product((0.0, 1.0), repeat=3)))


def surface(
    model: Any,
    xlim: Any = (-1, 1),
    ylim: Any = None,
    zlim: Any = None,
    *,
    xlabel: str = "$x_1$",
    ylabel: str = "$x_2$",
    zlabel: str = "",
    azimuth: float = -122,
    elevation: float = 26,
    **options: Unpack[Common],
) -> Plot:
    """A model with two inputs and one output, as a surface. ``ylim`` is ``xlim`` unless given.

    azimuth    where the viewer stands, in degrees from the x₁ axis towards the x₂ axis
    elevation  and how far above the floor, from 5 to 85 degrees

    >>> ridge = cg.plot.surface(lambda x1, x2: cg.sigmoid(5 * x1 - 5 * x2 + 1))
    """
    if not 5 <= elevation <= 85 or not np.isfinite(azimuth):
        raise ValueError(
            f"azimuth must be finite and elevation from 5 to 85, not {azimuth} and {elevation}"
        )
    x = span(xlim, "xlim")
    y = x if ylim is None else span(ylim, "ylim")
    low, high = np.transpose([x, y])
    tiles = tiles_of(lambda shares: one_output(model, low + shares * (high - low)))
    if not len(tiles):
        raise ValueError(f"the model is nan or infinite everywhere in {x} × {y}")
    tiles[..., :2] = low + tiles[..., :2] * (high - low)
    z = span_or_around(zlim, "zlim", tiles[..., 2], 0.01)
    labels = str(xlabel), str(ylabel), str(zlabel)
    return on_slide([Surface(tiles, (x, y, z), labels, azimuth, elevation)], 1, options)


@dataclass(frozen=True, eq=False)
class Surface(Panel):
    """Tiles, each with four corners (x, y, z), seen from afar. The frame is the box's outline."""

    tiles: Array
    limits: tuple[Span, Span, Span]
    labels: tuple[str, str, str]
    azimuth: float
    elevation: float

    projection = "3d"

    def _camera(self) -> Array:
        """The directions right, down and towards the viewer."""
        turn, tilt = np.radians([self.azimuth, self.elevation])
        right = np.array([-np.sin(turn), np.cos(turn), 0])
        towards = np.array([np.cos(turn) * np.cos(tilt), np.sin(turn) * np.cos(tilt), np.sin(tilt)])
        return np.array([right, np.cross(right, towards), towards])

    def _edges(self, width: float) -> Array:
        """The box's three edges as they are seen, in pixels."""
        edges = (self._camera()[:2] * _BOX).T
        return np.asarray(edges * width / np.abs(edges[:, 0]).sum())

    def _ticks(self, axis: int, width: float) -> Ticks:
        length = round(float(np.linalg.norm(self._edges(width)[axis])))
        return round_ticks(self.limits[axis], length, axis < 2, most=6)

    def _tick_size(self, axis: int, width: float) -> Array:
        sizes = [measure(text, TICK_PX, "serif") for text in self._ticks(axis, width).values()]
        return np.max([(0.0, 0.0), *sizes], axis=0)

    def _outwards(self, axis: int, width: float) -> Array:
        """How far across and down one step away from an axis goes."""
        edge = self._edges(width)[axis]
        return np.asarray(np.abs(edge[::-1]) / np.linalg.norm(edge))

    def _distances(self, axis: int, width: float) -> tuple[float, float]:
        """From an axis to the middle of its numbers, and to the middle of its label."""
        out, label = self._outwards(axis, width), self.labels[axis]
        numbers = float(out @ self._tick_size(axis, width))
        size = side_label_size(label) if axis == 2 else measure(label, LABEL_PX)
        return 14 + numbers / 2, 20 + numbers + float(out @ size) / 2

    def room(self) -> Room:
        aspect = 1 / float(np.abs(self._edges(1.0)[:, 1]).sum())
        return Room(aspect, aspect)

    def reach(self, width: float, height: float) -> Bounds:
        left = self._distances(2, width)[1] + side_label_size(self.labels[2])[0] / 2
        side, below = self._tick_size(0, width)[0] / 2 + 20, 44.0
        for axis in (0, 1):
            edge, size = np.abs(self._edges(width)[axis]), measure(self.labels[axis], LABEL_PX)
            label = self._outwards(axis, width) * self._distances(axis, width)[1]
            across, down = label + np.array(size) / 2 - edge / 2
            side, below = max(side, across), max(below, down)
        return Bounds(-max(left, side), 0, width + side, height + below)

    def axes_around(self, frame: Bounds) -> Bounds:
        # 3D axes are square, and their box lies a little off centre.
        side = max(frame.width, frame.height)
        x, y = frame.centre
        return Bounds.centred(x - 0.0135 * side, y + 0.0135 * side, side, side)

    def draw(self, ax: Any, style: Style) -> Handles:
        ax.set_proj_type("ortho")
        ax.view_init(self.elevation, self.azimuth, 0)
        ax.set_facecolor("none")
        ax.patch.set_linewidth(0)
        ax.grid(False)
        ax.computed_zorder = False
        for set_limits, limits in zip(
            (ax.set_xlim, ax.set_ylim, ax.set_zlim), self.limits, strict=True
        ):
            set_limits(*limits, view_margin=0)
        width = self._zoom(ax, style)
        for axis in range(3):
            self._set_axis(ax, axis, width, style)
        self._draw_walls(ax, width, style)
        tiles = self.tiles.copy()
        tiles[..., 2] = tiles[..., 2].clip(*self.limits[2])
        colors = self._colors(tiles, style.theme)
        look = {"linewidths": 0.8 * style.pt, "linestyles": "solid", "clip_on": False, "zorder": 3}
        ax.add_collection3d(
            Poly3DCollection(tiles, facecolors=colors, edgecolors=0.8 * colors, **look),
            autolim=False,
        )
        return {}

    def _zoom(self, ax: Any, style: Style) -> float:
        """Make the box fill the axes, and return its width in pixels."""
        ax.set_box_aspect(_BOX)
        ax.apply_aspect()
        x, y, _ = proj3d.proj_transform(*self._in_data(_CORNERS).T, ax.get_proj())
        filled = np.ptp((ax.transData - ax.transAxes).transform(np.column_stack([x, y])), axis=0)
        # In the user's own axes, nobody has left room for the labels.
        zoom = (0.8 if ax.get_subplotspec() else 1.0) / filled.max()
        ax.set_box_aspect(_BOX, zoom=zoom)
        return float(frame_size(ax, style)[0] * filled[0] * zoom)

    def _in_data(self, points: Any) -> Array:
        low, high = np.transpose(self.limits)
        return np.asarray(low + np.asarray(points) * (high - low))

    def _set_axis(self, ax: Any, index: int, width: float, style: Style) -> None:
        axis, theme = (ax.xaxis, ax.yaxis, ax.zaxis)[index], style.theme
        ticks = self._ticks(index, width)
        axis.set_ticks([*ticks], [*ticks.values()])
        to_numbers, to_label = self._distances(index, width)
        style_ticks(axis, style, pad=to_numbers * style.pt / 1.2 - 8)
        axis.labelpad = to_label * style.pt / 1.2 - 21
        axis.pane.set_visible(False)
        axis.line.set(**style.line(theme.wire, 1.6))
        # 3D ticks take their width from here, and ignore tick_params.
        axis._axinfo["tick"].update(linewidth={True: 1.6 * style.pt}, inward_factor=110 / width, outward_factor=0)
        for tick in axis.get_major_ticks():
            tick.label1.set(ha="center", va="center")
        label = self.labels[index]
        style.write(axis.label, label, LABEL_PX)
        axis.set_rotate_label(False)
        axis.label.set_rotation(90 if index == 2 and not is_symbol(label) else 0)

    def _draw_walls(self, ax: Any, width: float, style: Style) -> None:
        """The two far walls, ruled at the heights of the ticks."""
        x, y = (self._camera()[2, :2] > 0).astype(float)
        left, back, right = (1 - x, y), (1 - x, 1 - y), (x, 1 - y)
        levels = [z for z in shares([*self._ticks(2, width)], self.limits[2]) if 0.06 < z < 0.94]
        lines = [[(*left, z), (*back, z), (*right, z)] for z in (0.0, *levels, 1.0)]
        lines += [[(*corner, 0.0), (*corner, 1.0)] for corner in (left, back, right)]
        for line in lines:
            ax.plot(*self._in_data(line).T, clip_on=False, **style.line(style.theme.faint, 1.1))

    def _colors(self, tiles: Array, theme: Theme) -> Array:
        """By height, and darker where a tile faces away from a lamp above the viewer's left."""
        tiles = np.stack([shares(tiles[..., i], self.limits[i]) for i in range(3)], axis=-1)
        low, high = theme.palette[0], theme.palette[1 % len(theme.palette)]
        ramp = [mix(low, "#ffffff", 0.15), mix(low, "#ffffff", 0.8), mix(high, "#ffffff", 0.25)]
        ramp = ["#808080", "#c8c8c8", "#ffffff"] if is_grey(theme) else ramp
        level = tiles[:, :, 2].mean(axis=1)
        channels = np.array([to_rgb(color) for color in ramp]).T
        colors = np.column_stack([np.interp(level, (0, 0.5, 1), channel) for channel in channels])
        normals = np.cross((tiles[:, 2] - tiles[:, 0]) * _BOX, (tiles[:, 3] - tiles[:, 1]) * _BOX)
        lamp = np.array([-0.4, -0.75, 0.53]) @ self._camera()
        light = normals @ lamp / np.linalg.norm(normals, axis=1).clip(min=1e-30)
        return np.asarray(colors * (0.8 + 0.2 * light.clip(0, 1))[:, None])

    def describe(self) -> str:
        (x, y), (low, high) = map(plain, self.labels[:2]), self.limits[2]
        return f"A surface over {x} and {y}, between heights {low:.3g} and {high:.3g}."
