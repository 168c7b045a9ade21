"""Writing names beside points, each where it is least in the way."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.contour import ContourSet
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox

from chalkgrad.autograd.node import Array
from chalkgrad.viz.plots.layers import CURVES, Dots, frame_size
from chalkgrad.viz.plots.style import Style
from chalkgrad.viz.scene.shapes import measure

_PX = 28.0
_BETWEEN_NAMES = (14.0, 0.0)  # across and up, so that two names don't read as one word
_SIDES = np.array([(0, 1), (1, 1), (1, 0), (-1, 1), (-1, 0), (0, -1), (1, -1), (-1, -1)])
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_DIRECTIONS = np.column_stack([np.sin(_ANGLES), np.cos(_ANGLES)])
_REACHES = (45.0, 80.0, 115.0, 150.0)  # how far a name may move out of a cluster


def name_points(dots: Sequence[Dots], ax: Axes, style: Style) -> None:
    if not any(layer.names for layer in dots):
        return
    frame = Bbox.from_bounds(0, 0, *frame_size(ax, style))
    from_display = ax.transAxes.inverted() + Affine2D().scale(*frame.size)
    to_pixels = ax.transData + from_display
    places = [to_pixels.transform(np.column_stack([layer.x, layer.y])) for layer in dots]
    strokes = [from_display.transform_path(path) for path in _strokes(ax)]
    space = _Space(frame, np.concatenate(places), strokes)
    for layer, pixels in zip(dots, places, strict=True):
        gap = layer.radius(ax, style) * 1.2 + 3
        for x, y, place, name in zip(layer.x, layer.y, pixels, layer.names, strict=False):
            if name and frame.contains(*place):
                spot, leader = space.take(place, np.array(measure(name, _PX)) / 2, gap)
                offset = tuple((spot - place) * style.pt)
                text = ax.annotate("", (x, y), offset, textcoords="offset points")
                text.set(ha="center", va="center")
                style.write(text, name, _PX)
                if leader is not None:
                    xs, ys = to_pixels.inverted().transform(leader).T
                    ax.plot(xs, ys, **style.line(style.theme.wire, 1.3), zorder=CURVES)


class _Space:
    """What is in the way inside the axes, in pixels. A name is its centre and half its size."""

    def __init__(self, frame: Bbox, dots: Array, strokes: list[Path]) -> None:
        self.frame, self.dots, self.strokes = frame, dots, strokes
        self.centres, self.halves = np.empty((0, 2)), np.empty((0, 2))

    def take(self, dot: Array, half: Array, gap: float) -> tuple[Array, Array | None]:
        """The centre of a dot's name and, if that is not beside the dot, a line to it."""
        spots = dot + (half + gap) * _SIDES
        clashes = self._clashes(spots, half)
        spot, leader = self._best(spots[clashes == clashes.min()], half), None
        if clashes.min() > 0 and len(free := self._further_out(dot, half)):
            spot = self._best(free, half)
            leader = _leader(dot, spot, half)
            self.strokes.append(Path(leader))
        self.centres, self.halves = np.vstack([self.centres, spot]), np.vstack([self.halves, half])
        return spot, leader

    def _further_out(self, dot: Array, half: Array) -> list[Array]:
        """The nearest free spots. Those that a line reaches without crossing a name come first."""
        nearest: list[Array] = []
        for reach in _REACHES:
            spots = dot + (half + reach) * _DIRECTIONS
            free = spots[self._clashes(spots, half) == 0]
            if found := [spot for spot in free if self._is_clear(_leader(dot, spot, half))]:
                return found
            nearest = nearest or list(free)
        return nearest

    def _clashes(self, spots: Array, half: Array) -> Array:
        """A cost for each spot. Leaving the frame is worst, then hiding a name, then a dot."""
        is_outside = ((spots - half < 3) | (spots + half + 3 > self.frame.size)).any(axis=1)
        names = _count_near(spots, self.centres, half + self.halves + _BETWEEN_NAMES)
        dots = _count_near(spots, self.dots, half + 11)
        return np.asarray(1e12 * is_outside + 1e6 * names + dots)

    def _is_clear(self, line: Array) -> bool:
        return not _count_near(np.linspace(line[0], line[1], 20), self.centres, self.halves).any()

    def _best(self, spots: Sequence[Array] | Array, half: Array) -> Array:
        """The first of the spots that the fewest lines run through."""

        def crossings(spot: Array) -> int:
            box = Bbox([spot - half, spot + half]).padded(2)
            return sum(path.intersects_bbox(box, filled=False) for path in self.strokes)

        return min(spots, key=crossings)


def _count_near(spots: Array, others: Array, reach: Array) -> Array:
    """For each spot, how many of the others are within reach both across and up."""
    return np.asarray((np.abs(spots[:, None] - others) < reach).all(axis=2).sum(axis=1))


def _leader(dot: Array, spot: Array, half: Array) -> Array:
    """The ends of a line from a dot to the nearest edge of its name."""
    return np.array([dot, np.clip(dot, spot - half - 3, spot + half + 3)])


def _strokes(ax: Axes) -> Iterator[Path]:
    """Each unbroken stretch of the curves and contour lines, in display coordinates."""
    paths = [line.get_transform().transform_path(line.get_path()) for line in ax.lines]
    for contours in ax.collections:
        if isinstance(contours, ContourSet) and not contours.filled:
            paths += map(ax.transData.transform_path, contours.get_paths())
    for path in paths:
        yield from map(Path, path.to_polygons(closed_only=False))
