"""The shapes that plots add to a scene: filled areas, markers, and lines cut to a frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.path import Path

from chalkgrad.autograd.node import Array
from chalkgrad.viz.scene.shapes import Ink, Line, Shape, circle
from chalkgrad.viz.scene.styling import as_points

_MOVE, _LINE, _CLOSE = int(Path.MOVETO), int(Path.LINETO), int(Path.CLOSEPOLY)
_FAR = 1e7  # pixels; a point beyond this is as good as infinitely far away


@dataclass(frozen=True)
class Area(Line):
    """Closed outlines, filled. A ring that runs the other way round is a hole."""

    fill: str | None = None
    codes: Sequence[int] = ()

    def inks(self) -> Iterator[Ink]:
        stroke = self.color if self.width else None
        yield Ink(np.asarray(self.points), self.codes, self.fill, stroke, self.width)


def area(rings: Sequence[Array], fill: str, stroke: str = "", width: float = 0.0) -> Area:
    codes = [code for ring in rings for code in (_MOVE, *[_LINE] * (len(ring) - 1), _CLOSE)]
    points = np.concatenate([part for ring in rings for part in (ring, ring[:1])])
    return Area(as_points(points), stroke, width, fill=fill, codes=codes)


def _polygon(corners: int, turn: float, *radii: float) -> Array:
    angles = 2 * np.pi * (np.arange(corners) + turn) / corners
    lengths = np.resize(radii, corners)
    return np.column_stack([lengths * np.sin(angles), -lengths * np.cos(angles)])


MARKERS = (
    _polygon(8, 0, 1.05),
    _polygon(4, 0.5, 1.25),
    _polygon(3, 0, 1.4),
    _polygon(4, 0, 1.3),
    _polygon(3, 0.5, 1.4),
    _polygon(10, 0, 1.5, 0.7),
)


def marker(kind: int, x: float, y: float, radius: float, fill: str, stroke: str) -> Shape:
    """Classes differ in shape as well as in colour."""
    if kind % len(MARKERS) == 0:
        return circle(x, y, radius, fill, stroke, 1.3)
    return area([MARKERS[kind % len(MARKERS)] * radius + (x, y)], fill, stroke, 1.3)


def pieces(
    points: Array, frame: tuple[float, float] | None = None, tolerance: float = 0.15
) -> list[Array]:
    """A line's visible stretches, without the points that make no difference. nan breaks it."""
    path = Path(np.clip(np.where(np.isfinite(points), points, np.nan), -_FAR, _FAR))
    path.simplify_threshold, path.should_simplify = tolerance, True
    clip = None if frame is None else (0.0, 0.0, *frame)
    cleaned = path.cleaned(remove_nans=True, clip=clip, simplify=True)
    codes = np.asarray(cleaned.codes)[:-1]  # the last says "stop"
    parts = np.split(np.asarray(cleaned.vertices)[:-1], np.flatnonzero(codes == _MOVE))
    return [part for part in parts if len(part) > 1]
