"""Writing names beside points, each where it is least in the way."""

from collections.abc import Sequence

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.viz.plots.marks import Dots
from chalkgrad.viz.plots.scales import Frame
from chalkgrad.viz.plots.shapes import Area
from chalkgrad.viz.scene.shapes import Bounds, Line, Shape, Text, measure
from chalkgrad.viz.themes import Theme

_PX = 28.0
_SIDES = ((0, -1), (1, -1), (1, 0), (-1, -1), (-1, 0), (0, 1), (1, 1), (-1, 1))


def name_points(
    dots: Sequence[Dots], shapes: Sequence[Shape], frame: Frame, theme: Theme
) -> list[Text]:
    if not any(mark.names for mark in dots):
        return []
    centres = np.concatenate([frame.place(mark.x, mark.y) for mark in dots])
    lines = (s for s in shapes if isinstance(s, Line) and not isinstance(s, Area))
    strokes = np.concatenate([np.empty((0, 2)), *map(points_along, lines)])
    texts: list[Text] = []

    def cost(text: Text) -> tuple[int, int, int, int]:
        box = text.bounds
        outside = not frame.holds(np.reshape(box.grown(3), (2, 2))).all()
        clashes = sum(box.overlaps(other.bounds) for other in texts)
        return outside, clashes, count_in(centres, box.grown(11)), count_in(strokes, box.grown(2))

    for mark in dots:
        places, gap = frame.place(mark.x, mark.y), mark.radius(frame) * 1.2 + 3
        for (x, y), name, shown in zip(places, mark.names, frame.holds(places), strict=False):
            if name and shown:
                reach = np.array(measure(name, _PX)) / 2 + gap
                spots = ((x, y) + reach * side for side in _SIDES)
                texts.append(min((Text(a, b, name, _PX, theme.ink) for a, b in spots), key=cost))
    return texts


def points_along(line: Line) -> Array:
    """Points a few pixels apart on a line of straight pieces."""
    corners = np.asarray(line.points)
    distances = np.concatenate([[0], np.hypot(*np.diff(corners, axis=0).T).cumsum()])
    steps = np.arange(0, distances[-1], 4.0)
    return np.column_stack([np.interp(steps, distances, axis) for axis in corners.T])


def count_in(points: Array, box: Bounds) -> int:
    return int(((points > box[:2]) & (points < box[2:])).all(axis=1).sum())
