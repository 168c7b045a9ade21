"""The box around a surface: its far walls, and its three axes with their numbers and labels.

mplot3d sets numbers beside the wrong ticks or on top of each other from many viewpoints, so on
slides they are placed here.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.viz.plots.arguments import Span
from chalkgrad.viz.plots.axes import is_symbol
from chalkgrad.viz.plots.style import LABEL_PX, TICK_PX
from chalkgrad.viz.plots.ticks import round_ticks, shares
from chalkgrad.viz.scene.shapes import Line, Shape, Text, measure
from chalkgrad.viz.scene.styling import as_points
from chalkgrad.viz.themes import Theme

PROPORTIONS = np.array([1.0, 1.0, 0.62])
CORNERS = np.array(list(product((0.0, 1.0), repeat=3)))


@dataclass(frozen=True)
class SurfaceBox:
    """Points in space are shares of the three limits, and are seen from afar."""

    limits: tuple[Span, Span, Span]
    labels: tuple[str, str, str]
    azimuth: float
    elevation: float

    def camera(self) -> Array:
        """The directions right, down and towards the viewer."""
        turn, tilt = np.radians([self.azimuth, self.elevation])
        right = np.array([-np.sin(turn), np.cos(turn), 0])
        towards = np.array([np.cos(turn) * np.cos(tilt), np.sin(turn) * np.cos(tilt), np.sin(tilt)])
        return np.array([right, np.cross(right, towards), towards])

    def pixels(self, points: Array, width: float) -> Array:
        """Where points are seen, from the top left corner of a box that looks this wide."""
        flatten = (self.camera()[:2] * PROPORTIONS).T
        corners = CORNERS @ flatten
        return np.asarray((points @ flatten - corners.min(axis=0)) * width / np.ptp(corners[:, 0]))

    def shapes(self, width: float, theme: Theme) -> list[Shape]:
        return [*self._walls(width, theme), *self._axes(width, theme)]

    def _near(self) -> Array:
        """The corner of the floor that is nearest to the viewer."""
        return np.array([*(self.camera()[2, :2] > 0), 0], dtype=np.float64)

    def _ticks(self, axis: int, width: float) -> list[tuple[float, str]]:
        """Each tick's share of the axis, and its text."""
        length = math.dist(*self.pixels(np.array([np.zeros(3), np.eye(3)[axis]]), width))
        ticks = round_ticks(self.limits[axis], round(length), axis < 2, most=6)
        return [(float(shares(value, self.limits[axis])), text) for value, text in ticks.items()]

    def _walls(self, width: float, theme: Theme) -> Iterator[Line]:
        x, y, _ = self._near()
        left, back, right = (1 - x, y), (1 - x, 1 - y), (x, 1 - y)
        levels = [z for z, _ in self._ticks(2, width) if 0.06 < z < 0.94]
        lines = [[(*left, z), (*back, z), (*right, z)] for z in (0.0, *levels, 1.0)]
        lines += [[(*corner, 0.0), (*corner, 1.0)] for corner in (left, back, right)]
        for line in lines:
            yield Line(as_points(self.pixels(np.array(line), width)), theme.faint, 1.1)

    def _axes(self, width: float, theme: Theme) -> Iterator[Shape]:
        floor = CORNERS[CORNERS[:, 2] == 0]
        leftmost = floor[self.pixels(floor, width)[:, 0].argmin()]
        written: list[Text] = []
        for axis, corner in ((2, leftmost), (0, self._near()), (1, self._near())):
            ends = np.array([corner, corner])
            ends[:, axis] = 0, 1
            start, end = self.pixels(ends, width)
            yield Line(as_points(np.array([start, end])), theme.wire, 1.6)
            out = _outwards(start, end, self.pixels(np.array([0.5, 0.5, 0.0]), width))
            depth = 0.0
            for share, words in self._ticks(axis, width):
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
                angle = 90 if axis == 2 and not is_symbol(label) else 0
                size = measure(label, LABEL_PX)[:: -1 if angle else 1]
                depth += float(np.abs(out) @ size) / 2 + 12 * (axis == 2)
                x, y = (start + end) / 2 + out * depth
                written.append(Text(x, y, label, LABEL_PX, theme.ink, angle=angle))
        yield from written


def _outwards(start: Array, end: Array, centre: Array) -> Array:
    """The direction square to an edge that leads away from the centre."""
    along = (end - start) / np.linalg.norm(end - start)
    normal = np.array([-along[1], along[0]])
    return normal if normal @ (start - centre) > 0 else -normal
