"""The curves that wires follow, and where they enter a card."""

import math
from collections.abc import Sequence
from itertools import pairwise

from chalkgrad.viz.scene.shapes import Bounds, Point

_CORNER = 18.0
_PORT_SPACING = 24.0
_GATE_SPACING, _GATE_REACH = math.radians(42), math.radians(62)


class Pen:
    """Builds a wire from Bézier pieces. It is lifted where a label interrupts the wire."""

    def __init__(self, start: Point) -> None:
        self.strokes = [[start]]

    @property
    def at(self) -> Point:
        return self.strokes[-1][-1]

    def skip_to(self, point: Point) -> None:
        self.strokes.append([point])

    def line_to(self, point: Point) -> None:
        if math.dist(self.at, point) > 0.01:
            self.strokes[-1] += [self.at, point, point]

    def bend_to(self, point: Point, angle: float = 0.0) -> None:
        """Leave level, and arrive level or, from below, rising at ``angle``."""
        (x, y), reach = self.at, (point[0] - self.at[0]) / 2
        # A longer handle than this would swing the wire out beyond where it starts.
        level = (y - point[1]) / math.sin(angle) if angle else reach
        length = min(level, reach) if level >= 0 else reach
        handle = point[0] - length * math.cos(angle), point[1] + length * math.sin(angle)
        self.strokes[-1] += [(x + reach, y), handle, point]

    def turn_through(self, *points: Point) -> None:
        """Straight lines through the points, with round corners."""
        for corner, following in pairwise(points):
            radius = min(_CORNER, math.dist(self.at, corner), math.dist(corner, following) / 2)
            self.line_to(_towards(corner, self.at, radius))
            handles = [_towards(corner, end, 0.45 * radius) for end in (self.at, following)]
            self.strokes[-1] += [*handles, _towards(corner, following, radius)]
        self.line_to(points[-1])


def through(points: list[Point]) -> list[list[Point]]:
    """A wire of straight lines with round corners."""
    points = [b for a, b in pairwise([(1e9, 1e9), *points]) if math.dist(a, b) > 0.01]
    corners = [
        b
        for a, b, c in zip(points, points[1:], points[2:], strict=False)
        if math.dist(a, b) + math.dist(b, c) - math.dist(a, c) > 1e-6
    ]
    pen = Pen(points[0])
    pen.turn_through(*corners, points[-1])
    return pen.strokes


def _towards(start: Point, end: Point, distance: float) -> Point:
    share = distance / (math.dist(start, end) or 1.0)
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


def bend_room(rise: float) -> float:
    """How much width a wire needs to change height gracefully."""
    return 0.0 if abs(rise) < 0.5 else min(34 + 0.36 * abs(rise), 150.0)


def ports(arrivals: Sequence[float], half_height: float, round_: bool) -> list[float]:
    """Where wires enter a card, from the top: heights on a box, or angles on a gate.

    ``arrivals`` are the heights they come from, measured from the card's middle.
    """
    spacing, reach = (_GATE_SPACING, _GATE_REACH) if round_ else (_PORT_SPACING, half_height - 12)
    level = [i for i, height in enumerate(arrivals) if abs(height) < 0.5]
    middle = (level[0] + level[-1] if level else len(arrivals) - 1) / 2
    if round_ and middle % 1:
        spacing *= 1.5
    spacing = min(spacing, reach / max(middle, len(arrivals) - 1 - middle, 0.5))
    return [(i - middle) * spacing for i in range(len(arrivals))]


def on_rim(gate: Bounds, angle: float, distance: float = 0.0) -> Point:
    """The point ``distance`` outside a gate's rim, at ``angle`` below its leftmost point."""
    radius = min(gate.width, gate.height) / 2
    x, y = gate.left + radius, gate.centre[1] + math.copysign(gate.height / 2 - radius, angle)
    if not angle:
        y = gate.centre[1]
    return x - (radius + distance) * math.cos(angle), y + (radius + distance) * math.sin(angle)
