"""Edges that finish all their crossing first, and then each run level along a lane of its own.

A label on a lane can't be taken for that of another edge, since none comes near it.
"""

from chalkgrad.viz.scene.shapes import Point


def bend(*points: Point) -> list[Point]:
    """The points of a curved Line that is level at each of these, and bends between them."""
    path = [points[0]]
    for x, y in points[1:]:
        last_x, last_y = path[-1]
        reach = 0.4 * (x - last_x)
        path += [(last_x + reach, last_y), (x - reach, y), (x, y)]
    return path


def lane_heights(count: int, middle: float, pitch: float) -> list[float]:
    """The y of each lane into one neuron, from the top."""
    return [middle + pitch * (i - (count - 1) / 2) for i in range(count)]
