"""A label near a shape, and the straight leader that joins them."""

import math

import numpy as np

from chalkgrad.viz.adjust.free_space import STEP, Flags, Floats, distance_to
from chalkgrad.viz.adjust.labels import OUTWARD, Label, Page, Side, rectangles_at
from chalkgrad.viz.scene.shapes import Bounds, Box, Line, Shape, circle, grouped

_DOT, _WIDTH = 3.5, 1.6
_OFF_TARGET, _OFF_TEXT, _SHORTEST, _ELBOW_ROOM = 8.0, 6.0, 34.0, 10.0
_ANGLES = np.radians(np.arange(0, 360, 7.5))
_STRIDE = 5  # A label is tried at every fifth point of a leader.
# Costs, in pixels of leader. See labels.py.
_SLANTED, _SHIFTED, _OFF_CENTRE = 30.0, 25.0, 35.0
_PER_WIRE, _PER_POINT_ON_A_WIRE, _PER_CROWDED_POINT, _PER_SOLID = 320.0, 12.0, 5.0, 2500.0


def label_with_leader(
    target: Box, labels: list[Label], page: Page, side: Side | None, color: str, dashed: bool
) -> list[Shape] | None:
    """The cheapest place along rays from the target, or None if a fixed page has no room."""
    starts, directions, ray_costs = _rays(target, side)
    longest = math.hypot(page.frame.width, page.frame.height) + max(x.width for x in labels)
    lengths = np.arange(0, longest, STEP)
    x, y = (starts[:, [i]] + directions[:, [i]] * lengths for i in (0, 1))
    is_wired, is_solid = page.space.is_wired(x, y), page.space.is_solid(x, y)
    costs = ray_costs[:, None] + lengths + _PER_POINT_ON_A_WIRE * is_wired.cumsum(axis=1)
    costs += _PER_WIRE * _entries(is_wired) + _PER_SOLID * _entries(is_solid)
    is_crowded = ~page.space.is_empty(np.stack([x, y, x, y], axis=-1), _ELBOW_ROOM)
    costs += _PER_CROWDED_POINT * is_crowded.cumsum(axis=1)
    has_dot = _has_room_for_dot(starts, page)
    costs += _PER_SOLID * ~has_dot[:, None]

    # A steep leader meets the top or the bottom of its label, and a flat one meets a side.
    is_flat = np.abs(directions[:, 0]) > np.abs(directions[:, 1]) + 1e-6
    normals = np.sign(directions) * np.column_stack([is_flat, ~is_flat])
    best, least = None, math.inf
    for label in labels:
        for shift in (0.0, -0.8, 0.8):
            # Far places are not worth trying once a near one has been found.
            end = min(len(lengths), int(min(least - label.cost, longest) / STEP) + 1)
            tried = np.arange(int(_SHORTEST / STEP), end, _STRIDE)
            if not tried.size:
                continue
            half = np.array([label.width, label.height]) / 2
            offsets = normals * (half + _OFF_TEXT) + shift * (normals == 0) * (half - half.min())
            places = rectangles_at(
                x[:, tried] + offsets[:, :1], y[:, tried] + offsets[:, 1:], label
            )
            totals = costs[:, tried] + page.costs(places) + label.cost + _OFF_CENTRE * abs(shift)
            totals[~_is_beside(places, target.bounds.grown(_OFF_TARGET), side)] = np.inf
            ray, i = np.unravel_index(totals.argmin(), totals.shape)
            if totals[ray, i] < least:
                best, least = (
                    (label, Bounds(*places[ray, i].tolist()), ray, tried[i]),
                    totals[ray, i],
                )
    if best is None:
        return None
    label, bounds, ray, last = best
    points = np.column_stack([x[ray], y[ray]])[: last + 1]
    shapes: list[Shape] = [
        Line([_point(part[0]), _point(part[-1])], color, _WIDTH, dashed=dashed, id="leader")
        for part in page.space.visible_parts(points[1:])
    ]
    if has_dot[ray]:
        shapes += grouped("dot", [circle(*_point(points[0]), _DOT, color)])
    return [*shapes, label.at(bounds, -normals[ray, 0], color)]


def _rays(target: Box, side: Side | None) -> tuple[Floats, Floats, Floats]:
    """Where each possible leader starts, its direction and its cost.

    They spread from the centre, and also leave each side squarely at several places.
    """
    spread = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).round(9)
    rays = [((0.0, 0.0), each, _SLANTED * bool(each.all())) for each in spread]
    for outward in OUTWARD.values():
        for share in (-0.2, 0.2, -0.38, 0.38):
            origin = share * target.width * outward[1], share * target.height * outward[0]
            rays.append((origin, np.array(outward, float), _SHIFTED + 40 * abs(share)))
    if side:
        rays = [ray for ray in rays if np.dot(ray[1], OUTWARD[side]) > 0.7]
    origins, directions, costs = (np.array(column) for column in zip(*rays, strict=True))
    origins += (target.x, target.y)
    lengths = np.arange(0, target.width + target.height + 2 * _OFF_TARGET, 0.5)
    x, y = (origins[:, [i]] + directions[:, [i]] * lengths for i in (0, 1))
    gap = _OFF_TARGET if target.width else 0.0  # On a wire, the dot sits on the wire itself.
    exits = lengths[(distance_to(target.bounds, target.radius, x, y) >= gap).argmax(axis=1)]
    # Between equals, a note goes above its node, where the eye looks first.
    return origins + directions * exits[:, None], directions, costs + 4 * directions[:, 1]


def _is_beside(places: Floats, target: Bounds, side: Side | None) -> Flags:
    """Whether each rectangle lies wholly on that side of the target, or on any side for None."""
    left, top, right, bottom = np.moveaxis(places, -1, 0)
    sides = {
        "above": bottom <= target.top,
        "below": top >= target.bottom,
        "left": right <= target.left,
        "right": left >= target.right,
    }
    return np.asarray(sides[side] if side else np.any(list(sides.values()), axis=0))


def _entries(is_on: Flags) -> Floats:
    """How many times each ray has run into something, up to each of its points."""
    was_on = np.pad(is_on[:, :-1], ((0, 0), (1, 0)))
    return np.asarray((is_on & ~was_on).cumsum(axis=1, dtype=np.float64))


def _has_room_for_dot(starts: Floats, page: Page) -> Flags:
    rim = _DOT * np.array([(0, 0), *OUTWARD.values()])
    points = starts[:, None] + rim
    return np.asarray(~page.space.is_solid(points[..., 0], points[..., 1]).any(axis=1))


def _point(point: Floats) -> tuple[float, float]:
    return float(point[0]), float(point[1])
