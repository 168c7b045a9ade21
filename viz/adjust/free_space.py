"""Which parts of a picture are empty, as a grid that answers for many places at once."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from matplotlib.path import Path
from numpy.typing import NDArray

from chalkgrad.viz.scene.shapes import Bounds, Box, Line, Shape

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

STEP = 2.0  # between the points at which a line is tested
_MOST_CELLS = 1_000_000


class FreeSpace:
    """Cards, text and images are solid. Wires are kept apart, since a leader may cross one.

    ``reserved`` rectangles are solid too. Everything beyond the shapes is empty.
    """

    def __init__(self, shapes: Sequence[Shape], reserved: Sequence[Bounds] = ()) -> None:
        lines = [points_along(shape) for shape in shapes if isinstance(shape, Line)]
        points = np.concatenate([np.empty((0, 2)), *lines])
        solids = [
            (shape.bounds, shape.radius if isinstance(shape, Box) else 0.0)
            for shape in shapes
            if not isinstance(shape, Line) and shape.bounds.width
        ]
        solids += [(bounds, 0.0) for bounds in reserved]
        spread = [Bounds(*points.min(axis=0), *points.max(axis=0))] if lines else []
        self.content = Bounds.around([*spread, *(bounds for bounds, _ in solids)])
        self._cell = max(STEP, (self.content.width * self.content.height / _MOST_CELLS) ** 0.5)
        self._area = self.content.grown(4 * self._cell)
        self._size = int(self._area.height / self._cell), int(self._area.width / self._cell)
        self._solid, self._wired = np.zeros(self._size, bool), np.zeros(self._size, bool)
        for bounds, radius in solids:
            self._fill(bounds, radius)
        rows, columns = self._cells(points[:, 0], points[:, 1])
        for down, across in np.ndindex(3, 3):  # A thin wire would let a line slip through it.
            self._wired[rows + down - 1, columns + across - 1] = True
        taken = np.pad(self._solid | self._wired, ((1, 0), (1, 0)))
        self._taken_before = taken.cumsum(0, dtype=np.int32).cumsum(1, dtype=np.int32)

    def _cells(self, x: Floats, y: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        rows = np.clip((y - self._area.top) / self._cell, 0, self._size[0] - 1)
        columns = np.clip((x - self._area.left) / self._cell, 0, self._size[1] - 1)
        return rows.astype(np.intp), columns.astype(np.intp)

    def _fill(self, bounds: Bounds, radius: float) -> None:
        (top, bottom), (left, right) = self._cells(np.array(bounds[::2]), np.array(bounds[1::2]))
        x = self._area.left + (np.arange(left, right + 1) + 0.5) * self._cell
        y = self._area.top + (np.arange(top, bottom + 1)[:, None] + 0.5) * self._cell
        is_inside = distance_to(bounds, radius, x, y) <= self._cell if radius else True
        self._solid[top : bottom + 1, left : right + 1] |= is_inside

    def is_solid(self, x: Floats, y: Floats) -> Flags:
        return self._solid[self._cells(x, y)]

    def is_wired(self, x: Floats, y: Floats) -> Flags:
        return self._wired[self._cells(x, y)]

    def is_empty(self, rectangles: Floats, margin: float) -> Flags:
        """Whether nothing comes within ``margin`` of each (left, top, right, bottom)."""
        top, left = self._cells(rectangles[..., 0] - margin, rectangles[..., 1] - margin)
        bottom, right = self._cells(rectangles[..., 2] + margin, rectangles[..., 3] + margin)
        sums, bottom, right = self._taken_before, bottom + 1, right + 1
        taken = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return np.asarray(taken == 0)

    def visible_parts(self, points: Floats) -> Iterator[Floats]:
        """The stretches of a line that show, if it passes behind whatever is solid."""
        is_hidden = np.convolve(self.is_solid(points[:, 0], points[:, 1]), np.ones(3), "same") > 0
        cuts = np.flatnonzero(np.diff(is_hidden)) + 1
        for part, hidden in zip(np.split(points, cuts), np.split(is_hidden, cuts), strict=True):
            if len(part) > 2 and not hidden[0]:
                yield part


def distance_to(bounds: Bounds, radius: float, x: Floats, y: Floats) -> Floats:
    """How far points lie outside a rectangle with round corners. Inside, it is not positive."""
    radius = min(radius, bounds.width / 2, bounds.height / 2)
    left, top, right, bottom = bounds.grown(-radius)
    return np.asarray(np.hypot(x - np.clip(x, left, right), y - np.clip(y, top, bottom)) - radius)


def points_along(shape: Line | Box) -> Floats:
    """Evenly spaced points on a line and its arrowhead, or on the edge of a box."""
    paths = (Path(ink.vertices, ink.codes) for ink in shape.inks())
    strokes = (stroke for path in paths for stroke in path.to_polygons(closed_only=False))
    return np.concatenate([np.empty((0, 2)), *_evenly(map(np.asarray, strokes))])


def _evenly(strokes: Iterable[Floats]) -> Iterator[Floats]:
    for corners in strokes:
        lengths = np.concatenate([[0], np.hypot(*np.diff(corners, axis=0).T).cumsum()])
        steps = np.linspace(0, lengths[-1], int(lengths[-1] / STEP) + 2)
        yield np.column_stack([np.interp(steps, lengths, axis) for axis in corners.T])
