"""A wire that has been drawn, and how it follows a card that moves."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, permutations, product

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.viz.adjust import curves
from chalkgrad.viz.scene.shapes import Bounds, Box, Group, Line, Shape
from chalkgrad.viz.scene.styling import bounds_of, moved

_HEAD = 14.0  # straight wire before a card, for the arrowhead
_LABEL_GAP = 6.0
_JOIN_SPACING = 40.0  # between the places where a new curve may leave the old route


def is_stroke(shape: Shape) -> bool:
    return isinstance(shape, Line) and "/label" not in shape.id


def _distance(point: Array, card: Group) -> float:
    boxes = [shape.bounds for shape in card.shapes if isinstance(shape, Box)] or [card.bounds]
    return min(math.dist(point, np.clip(point, box[:2], box[2:])) for box in boxes)


class DrawnWire:
    """The strokes of a wire's group as one curve from source to target, and its label."""

    def __init__(self, groups: Mapping[str, Group], name: str, source: str, target: str) -> None:
        group = groups[name]
        self.label = [shape for shape in group.shapes if not is_stroke(shape)]
        self._is_boxed = any(shape.id.endswith("/outline") for shape in self.label)
        # On a stepper's network, a bias's edge starts at its label.
        self._source, self._target = groups.get(source, Group(name, self.label)), groups[target]
        strokes: dict[bytes, list[Line]] = {}  # A halo has the same points as its line.
        for line in group.shapes:
            if isinstance(line, Line) and is_stroke(line):
                strokes.setdefault(np.array(line.points).tobytes(), []).append(line)
        lines = list(strokes.values())
        self._pens = lines[0]
        self._has_gap = len(lines) > 1 and bool(self.label)
        self._is_straight = not any(line.curved for line, *_ in lines)
        # Views draw their strokes in any order and direction, so find the way that joins up.
        ways = (
            [curves.backwards(x) if flip else x for x, flip in zip(order, flips, strict=True)]
            for order in permutations(curves.pieces_of(line) for line, *_ in lines)
            for flips in product((False, True), repeat=len(lines))
        )
        first, *others = min(ways, key=self._jumps)
        self.curve = first
        for stroke in others:
            gap = curves.straight(self.curve[-1, -1], stroke[0, 0])
            self.curve = np.concatenate([self.curve, gap, stroke])
        tips = [line.points[-1] for *_, line in lines if line.head]
        self._has_head = bool(tips)
        self._is_backward = any(math.dist(tip, self.curve[0, 0]) < 0.01 for tip in tips)

    def _jumps(self, strokes: Sequence[Array]) -> float:
        gaps = sum(math.dist(a[-1, -1], b[0, 0]) for a, b in pairwise(strokes))
        start, end = strokes[0][0, 0], strokes[-1][-1, -1]
        return gaps + _distance(start, self._source) + _distance(end, self._target)

    def lead(self) -> list[Line]:
        """The first stretch, if a circuit's numbers stand on it."""
        curve = curves.up_to(self.curve, _lead(curves.samples(self.curve), self._source))
        if not len(curve):
            return []
        return [replace(self._pens[-1], points=curves.points_of(curve), curved=True, head=False)]

    def following(
        self, shift: Array, moves_source: bool, cards: list[Bounds], others: list[Shape]
    ) -> list[Shape]:
        """The wire's shapes once its source, or else its target, has moved.

        The line keeps clear of ``cards``, and the label also of ``others``, where they can.
        """
        fixed, moving = (self._source, self._target)[:: -1 if moves_source else 1]
        curve = curves.backwards(self.curve) if moves_source else self.curve
        if self._is_straight:
            curve = _aimed(curve[0, 0], curve[-1, -1], fixed, moving, shift)
        else:
            kept = [bounds_of(self.label)] if self._is_boxed else []
            curve = _rerouted(curve, fixed, moving, shift, cards, kept)
        curve = curves.backwards(curve) if moves_source else curve
        if self._is_boxed:  # Such labels stand in a column, with no room to slide.
            return self._with_label(curve, self.label)
        return self._drawn(curve, cards, others)

    def bent(self, shift: Array) -> list[Shape]:
        """The wire's shapes once its middle, with the label, has moved."""
        start, end = self.curve[0, 0], self.curve[-1, -1]
        middle = np.array(self.middle) + shift
        along = (end - start) / 6
        first = [start, start + (middle - along - start) / 2, middle - along, middle]
        second = [middle, middle + along, end + (middle + along - end) / 2, end]
        return self._with_label(np.array([first, second]), list(moved(self.label, *shift.tolist())))

    @property
    def middle(self) -> tuple[float, float]:
        if self.label:
            return bounds_of(self.label).centre
        points = curves.samples(self.curve)
        along = curves.distances(points)
        x, y = (float(np.interp(along[-1] / 2, along, axis)) for axis in points.T)
        return x, y

    def _drawn(self, curve: Array, cards: list[Bounds], others: list[Shape]) -> list[Shape]:
        if not self.label:
            return self._with_label(curve, [])
        box = bounds_of(self.label)
        old, new = curves.samples(self.curve), curves.samples(curve)
        at = int(np.argmin(np.hypot(*(old - box.centre).T)))
        half = np.array([box.width, box.height]) / 2 + 2
        centres = new if self._has_gap else _beside(new, half, box.centre - old[at])
        shifts = centres - box.centre
        was, along = curves.distances(old), curves.distances(new)
        # It stays as far along the wire as it was, unless something is in the way there.
        cost = np.abs(along - was[at] / was[-1] * along[-1])
        cost[np.hypot(*(new - old[at]).T) < 1] = 0
        lines = [curves.samples(curves.pieces_of(x)) for x in others if isinstance(x, Line)]
        crossing = np.vstack([np.empty((0, 2)), *lines, *([] if self._has_gap else [new])])
        solid = [*cards, *(x.bounds for x in others if not isinstance(x, Line))]
        solid += [Bounds(*end, *end).grown(_HEAD) for end in (new[0], new[-1])]
        cost += 2000 * curves.inside(centres, [Bounds(*x[:2] - half, *x[2:] + half) for x in solid])
        cost += 500 * (np.abs(centres[:, None] - crossing) < half + 1).all(2).any(1)
        return self._with_label(curve, list(moved(self.label, *shifts[np.argmin(cost)].tolist())))

    def _with_label(self, curve: Array, label: list[Shape]) -> list[Shape]:
        strokes = [curve]
        if self._has_gap:
            room = bounds_of(label).grown(0.0 if self._is_boxed else _LABEL_GAP)
            points = curves.samples(curve)
            if len(covered := np.flatnonzero(curves.inside(points, [room]))):
                first, last = max(covered[0] - 1, 1), min(covered[-1] + 1, len(points) - 2)
                strokes = [curves.up_to(curve, first), curves.onward_from(curve, last)]
        if self._is_backward:
            strokes = [curves.backwards(stroke) for stroke in reversed(strokes)]
        shapes: list[Shape] = []
        for stroke, pen in product(strokes, self._pens):
            points_ = curves.points_of(stroke)
            is_straight = self._is_straight and len(curve) == 1
            head = self._has_head and stroke is strokes[-1] and pen is self._pens[-1]
            ends = [points_[0], points_[-1]] if is_straight else points_
            shapes.append(replace(pen, points=ends, curved=not is_straight, head=head))
        return shapes + label


def _beside(points: Array, half: Array, side: Array) -> Array:
    """For each point of a wire, the centre of a label that stands just clear of it, on one side."""
    steps = np.gradient(points, axis=0)
    normals = steps[:, ::-1] * (1, -1) / (np.hypot(*steps.T)[:, None] + 1e-9)
    normals *= 1 if (normals @ side).sum() >= 0 else -1
    return np.asarray(points + normals * (np.abs(normals) @ half + 3)[:, None])


def _lead(points: Array, card: Group) -> int:
    """The last sample before the wire is clear of the texts beside its card."""
    along = curves.heading(points, 0)
    if np.abs(along).max() < 0.999:  # Numbers stand only beside a level or upright wire.
        return 0
    left, top, right, bottom = card.bounds
    reach = max((np.array([(left, top), (right, bottom)]) - points[0]) @ along)
    travelled = curves.distances(points)
    if reach <= 1:
        return 0
    return min(int(np.searchsorted(travelled, reach + 2)), len(points) - 2)


def _aimed(start: Array, end: Array, fixed: Group, moving: Group, shift: Array) -> Array:
    """A straight edge. An end that lay on a circle points at the circle's centre."""

    def pivot(point: Array, card: Group) -> tuple[Array, float]:
        for box in card.shapes:
            is_round = isinstance(box, Box) and box.width == box.height == 2 * box.radius
            if is_round and abs(math.dist(point, box.bounds.centre) - box.bounds.width / 2) < 1:
                return np.array(box.bounds.centre), box.bounds.width / 2
        return point, 0.0

    (start, first), (end, second) = pivot(start, fixed), pivot(end, moving)
    end = end + shift
    along = (end - start) / (math.dist(start, end) or 1.0)
    return curves.straight(start + first * along, end - second * along)


def _rerouted(
    curve: Array, fixed: Group, moving: Group, shift: Array, cards: list[Bounds], kept: list[Bounds]
) -> Array:
    """The old route for as long as it serves, and then one smooth curve to the moved card.

    The old route serves at least until it has left the areas that are ``kept``.
    """
    points = curves.samples(curve)
    last = len(points) - 1 - _lead(points[::-1], moving)
    arrival = -curves.heading(points[::-1], 0)
    end = points[last] + shift
    tail = curves.onward_from(curve, last) + shift
    if not len(tail):
        tail = curves.straight(end - _HEAD * arrival, end)
    passed = np.flatnonzero(curves.inside(points, kept)) + 1
    first = min(max([_lead(points, fixed), *passed.tolist()]), last)
    along = curves.distances(points)
    stops = np.searchsorted(along, np.arange(along[first], along[last], _JOIN_SPACING))
    corners = range(0, last, curves.SAMPLES)
    joins = sorted({first, *(int(i) for i in [*stops, *corners] if first < i < last)})
    # A curve that left the old route in the middle of a bend would wobble.
    joins = [i for i in joins if i == first or np.abs(curves.heading(points, i)).max() > 0.995]
    areas = [card.grown(4) for card in cards]

    def routes() -> Iterator[tuple[float, int, Array]]:
        for join in joins:
            start, leaving, to = points[join], curves.heading(points, join), tail[0, 0]
            span = math.dist(start, to)
            ahead = max(min(float((to - start) @ way) for way in (leaving, arrival)), 8.0)
            for reach in (0.5 * ahead, 0.8 * ahead, span / 3, span / 2 + 40):
                piece = np.array([[start, start + reach * leaving, to - reach * arrival, to]])
                route = np.vstack([start - leaving, curves.samples(piece), to + arrival])
                steps = np.diff(route, axis=0)
                lengths = np.hypot(*steps.T) + 1e-6
                turns = np.diff(np.unwrap(np.arctan2(steps[:, 1], steps[:, 0])))
                bending = float((turns**2 / (lengths[1:] + lengths[:-1] + 2)).sum())
                hits = curves.inside(np.vstack([points[first:join], route])[2:-2], areas).sum()
                given_up = along[last] - along[join]
                cost = 500 * hits + 1500 * bending + along[join] + lengths.sum() + 0.5 * given_up
                doubling_back = -np.minimum(steps @ np.array([leaving, arrival]).T, 0).sum()
                cost += 300 * doubling_back
                yield cost, join, piece

    _, join, piece = min(routes(), key=lambda route: route[0])
    return np.concatenate([curves.up_to(curve, join), piece, tail])
