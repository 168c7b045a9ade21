"""A surface over a rectangle, seen from afar: shaded tiles, painted from the back to the front."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from matplotlib.colors import to_rgb

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.plots.chart import LABEL_PX, side_label
from chalkgrad.viz.plots.scales import TICK_PX, Scale
from chalkgrad.viz.plots.shapes import area
from chalkgrad.viz.plots.slide import Panel, Room
from chalkgrad.viz.scene.shapes import Line, Shape, Text, measure
from chalkgrad.viz.scene.styling import as_points, is_grey, mix
from chalkgrad.viz.themes import Theme

_BOX = np.array([1.0, 1.0, 0.62])
_CORNERS = np.array(list(product((0.0, 1.0), repeat=3)))


@dataclass(frozen=True, eq=False)
class Landscape(Panel):
    """``tiles`` are as ``tiles_of`` gives them. Points in space are shares of the three scales."""

    tiles: Array
    x: Scale
    y: Scale
    z: Scale
    labels: tuple[str, str, str]
    azimuth: float
    elevation: float

    def _camera(self) -> Array:
        """The directions right, down and towards the viewer."""
        turn, tilt = np.radians([self.azimuth, self.elevation])
        right = np.array([-np.sin(turn), np.cos(turn), 0])
        towards = np.array([np.cos(turn) * np.cos(tilt), np.sin(turn) * np.cos(tilt), np.sin(tilt)])
        return np.array([right, np.cross(right, towards), towards])

    def _pixels(self, points: Array, width: float) -> Array:
        flatten = (self._camera()[:2] * _BOX).T
        corners = _CORNERS @ flatten
        return np.asarray((points @ flatten - corners.min(axis=0)) * width / np.ptp(corners[:, 0]))

    def room(self) -> Room:
        aspect = 1 / float(self._pixels(_CORNERS, 1.0)[:, 1].max())
        return Room(aspect, aspect)

    def body(self, width: float, height: float, theme: Theme) -> Iterator[Shape]:
        yield from self._walls(width, theme)
        tiles = self.tiles.copy()
        tiles[..., 2] = self.z.share(tiles[..., 2]).clip(0, 1)
        nearness = tiles[..., :2].mean(axis=1) @ self._camera()[2, :2]
        tiles = tiles[np.argsort(nearness, kind="stable")]
        colors = self._colors(tiles, theme)
        fills, edges = _hex(colors), _hex(0.8 * colors)
        for tile, fill, edge in zip(self._pixels(tiles, width), fills, edges, strict=True):
            yield area([tile], fill, edge, 0.8)

    def _colors(self, tiles: Array, theme: Theme) -> Array:
        """By height, and darker where a tile faces away from a lamp above the viewer's left."""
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

    def _near(self) -> Array:
        """The corner of the floor that is nearest to the viewer."""
        return np.array([*(self._camera()[2, :2] > 0), 0], dtype=np.float64)

    def _walls(self, width: float, theme: Theme) -> Iterator[Line]:
        x, y, _ = self._near()
        left, back, right = (1 - x, y), (1 - x, 1 - y), (x, 1 - y)
        levels = [float(self.z.share(value)) for value, _ in self._ticks(2, width)]
        levels = [z for z in levels if 0.06 < z < 0.94] + [1.0]
        lines = [[(*left, z), (*back, z), (*right, z)] for z in [0.0, *levels]]
        lines += [[(*corner, 0.0), (*corner, 1.0)] for corner in (left, back, right)]
        for line in sorted(lines):
            yield Line(as_points(self._pixels(np.array(line), width)), theme.faint, 1.1)

    def _ticks(self, axis: int, width: float) -> list[tuple[float, str]]:
        ends = self._pixels(np.array([np.zeros(3), np.eye(3)[axis]]), width)
        length = float(np.linalg.norm(ends[1] - ends[0]))
        return (self.x, self.y, self.z)[axis].ticks(length, axis < 2, most=6)

    def border(self, width: float, height: float, theme: Theme) -> Iterator[Shape]:
        floor = _CORNERS[_CORNERS[:, 2] == 0]
        leftmost = floor[self._pixels(floor, width)[:, 0].argmin()]
        written: list[Text] = []
        for axis, corner in ((2, leftmost), (0, self._near()), (1, self._near())):
            ends = np.array([corner, corner])
            ends[:, axis] = 0, 1
            start, end = self._pixels(ends, width)
            yield Line(as_points(np.array([start, end])), theme.wire, 1.6)
            out = _outwards(start, end, self._pixels(np.array([0.5, 0.5, 0.0]), width))
            depth = 0.0
            for value, words in self._ticks(axis, width):
                share = float((self.x, self.y, self.z)[axis].share(value))
                at = start + (end - start) * share
                # Two axes meet at each corner, so the numbers there move inwards a little.
                inset = 0.0 if axis == 2 else min(0.12, 17 / math.dist(start, end))
                spot = start + (end - start) * min(max(share, inset), 1 - inset)
                reach = float(np.abs(out) @ measure(words, TICK_PX, "serif"))
                x, y = spot + out * (12 + reach / 2)
                text = Text(x, y, words, TICK_PX, theme.muted, face="serif")
                yield Line(as_points(np.array([at, at + 7 * out])), theme.wire, 1.6)
                if not any(text.bounds.grown(1).overlaps(other.bounds) for other in written):
                    written.append(text)
                    depth = max(depth, 14 + reach)
            if label := self.labels[axis]:
                middle = (start + end) / 2 + out * depth
                x, y = middle + out * (np.abs(out) @ measure(label, LABEL_PX)) / 2
                upright = Text(x, y, label, LABEL_PX, theme.ink)
                written.append(
                    side_label(label, middle[0] - 12, y, theme) if axis == 2 else upright
                )
        yield from written

    def describe(self) -> str:
        x, y = map(plain, self.labels[:2])
        return (
            f"A surface over {x} and {y}, between heights {self.z.low:.3g} and {self.z.high:.3g}."
        )


def _outwards(start: Array, end: Array, centre: Array) -> Array:
    """The direction square to an edge that leads away from the centre."""
    along = (end - start) / np.linalg.norm(end - start)
    normal = np.array([-along[1], along[0]])
    return normal if normal @ (start - centre) > 0 else -normal


def _hex(colors: Array) -> list[str]:
    return [f"#{r:02x}{g:02x}{b:02x}" for r, g, b in np.rint(255 * colors).astype(int).tolist()]
