"""An unrolled network on a grid: a column for each step, with the layers running upwards."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from itertools import pairwise
from typing import NamedTuple

from chalkgrad.viz.layout.block_cards import block_size
from chalkgrad.viz.layout.cards import CLEARANCE, Place, note_size
from chalkgrad.viz.layout.placement import Layout
from chalkgrad.viz.layout.routes import through
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.scene.shapes import Bounds, Point

_RISE, _STEP = 44.0, 64.0  # between two levels, and between two columns
_ROOMY_RISE, _LANES = 72.0, (26.0, 40.0, 54.0)  # where wires also run between the levels
_ASIDE = 20.0  # from a column to a wire that passes it


class Spot(NamedTuple):
    """A card's level, from the bottom, and the columns that it stands over."""

    level: int
    first: int
    last: int


def lay_out_steps(schematic: Schematic, spots: Mapping[Hashable, Spot]) -> Layout | None:
    """The layout, or None if some wire has no clear way."""
    layout = Layout()
    grid = _Grid(schematic, spots, _RISE)
    if any(len(grid.route(wire.source, wire.target) or ()) != 2 for wire in schematic.wires):
        grid = _Grid(schematic, spots, _ROOMY_RISE)
    layout.cards = {key: Place.of_box(body) for key, body in grid.bodies.items()}
    for i, wire in enumerate(schematic.wires):
        if (points := grid.route(wire.source, wire.target)) is None:
            return None
        layout.wires[i] = through(points)
        if wire.label.text:
            (x, y), (width, height) = points[0], note_size(wire.label)
            middle = (x + points[-1][0]) / 2, y - 2 * CLEARANCE - height / 2
            layout.labels[i] = Bounds.centred(*middle, width, height)
    return layout


class _Grid:
    def __init__(self, schematic: Schematic, spots: Mapping[Hashable, Spot], rise: float) -> None:
        self.spots = spots
        sizes = {key: block_size(card) for key, card in schematic.cards.items()}
        widths, heights = defaultdict[int, float](float), defaultdict[int, float](float)
        row_widths = defaultdict[tuple[int, str], float](float)
        for key, (level, _, _) in spots.items():
            heights[level] = max(heights[level], sizes[key][1])
            row = level, schematic.cards[key].kind
            row_widths[row] = max(row_widths[row], sizes[key][0])
        for key, (level, first, last) in spots.items():
            width = row_widths[level, schematic.cards[key].kind]
            is_ellipsis = schematic.cards[key].kind == "ellipsis"
            sizes[key] = width, sizes[key][1] if is_ellipsis else heights[level]
            for column in range(first, last + 1):
                widths[column] = max(widths[column], width / (last - first + 1))
        step = max(_STEP, *(note_size(wire.label)[0] + 24 for wire in schematic.wires))
        self.columns: dict[int, tuple[float, float]] = {}
        self.levels: dict[int, tuple[float, float]] = {}
        x = y = 0.0
        for column in sorted(widths):
            self.columns[column] = x, x + widths[column]
            x += widths[column] + step
        for level in sorted(heights):
            self.levels[level] = y - heights[level], y
            y -= heights[level] + rise
        # A card that has wires to several columns stretches over them.
        ends = [(w.source, w.target) for w in schematic.wires]
        wide = {
            key
            for pair in ends
            for key, other in (pair, pair[::-1])
            if spots[key].first < spots[key].last and spots[key][1:] != spots[other][1:]
        }
        self.bodies: dict[Hashable, Bounds] = {}
        for key, (level, first, last) in spots.items():
            left, right = self.columns[first][0], self.columns[last][1]
            size = (right - left, sizes[key][1]) if key in wide else sizes[key]
            self.bodies[key] = Bounds.centred(
                (left + right) / 2, sum(self.levels[level]) / 2, *size
            )

    def _is_clear(self, area: Bounds, *ends: Hashable) -> bool:
        area = area.grown(4)
        return not any(area.overlaps(body) for key, body in self.bodies.items() if key not in ends)

    def route(self, source: Hashable, target: Hashable) -> list[Point] | None:
        """The first of the possible ways that crosses no card."""
        for points in self._ways(source, target):
            corners = [Bounds(*point, *point) for point in points]
            legs = map(Bounds.around, pairwise(corners))
            if all(self._is_clear(leg, source, target) for leg in legs):
                return points
        return None

    def _ways(self, source: Hashable, target: Hashable) -> list[list[Point]]:
        a, b, start, end = (
            self.bodies[source],
            self.bodies[target],
            self.spots[source],
            self.spots[target],
        )
        (ax, ay), (bx, by) = a.centre, b.centre
        under_target = self.levels[end.level][1] + _LANES[0]
        if start.last < end.first or end.last < start.first:
            out, back, into = (
                (a.right, a.left - 2 * _ASIDE, b.left)
                if ax < bx
                else (a.left, a.right + 2 * _ASIDE, b.right)
            )
            if start.level == end.level:
                ways = [[(out, ay), (into, by)]]
            else:
                ways = [[(out, ay), (bx, ay), (bx, b.bottom)]] if start.level < end.level else []
            under = self.levels[start.level][1] + _LANES[1]
            around = [(a.left if ax < bx else a.right, ay), (back, ay), (back, under), (bx, under)]
            return ways + [[*around, (bx, b.bottom)]] * (start.level <= end.level)
        if start.level >= end.level:
            return []
        narrow = a if a.width <= b.width else b
        x = narrow.centre[0]
        ways = [[(x, a.top), (x, b.bottom)]]
        # A wire passes a level at the side. Neighbouring levels use opposite sides.
        spot = start if narrow is a else end
        sides = [self.columns[spot.first][0] - _ASIDE, self.columns[spot.last][1] + _ASIDE]
        over_source = self.levels[start.level][0] - _ROOMY_RISE + _LANES[2]
        for side in sides[:: -1 if start.level % 2 else 1]:
            shift = 1 if side > x else -1
            port = x + shift * narrow.width / 4
            corners = [(port, over_source), (side, over_source), (side, under_target)]
            ways.append([(port, a.top), *corners, (port, under_target), (port, b.bottom)])
        return ways
