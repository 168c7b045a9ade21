"""A curly brace along some cards or, where a brace would take in others, an outline round them."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from chalkgrad.viz.adjust.free_space import FreeSpace, points_along
from chalkgrad.viz.adjust.labels import OUTWARD, Label, Page, Side, rectangles_at
from chalkgrad.viz.scene.shapes import Bounds, Box, Line, Point, Shape
from chalkgrad.viz.scene.styling import as_points

_DEPTH, _WIDTH, _OFF_TIP = 22.0, 2.4, 8.0
_GAPS = np.arange(10.0, 260.0, 4.0)  # between the cards and the brace
_PADDINGS = (12.0, 16.0, 9.0, 20.0, 6.0)  # between the cards and an outline, the best first
_SLIVER = 0.25  # A brace may reach over this share of another card without seeming to include it.
_ACROSS_THE_CARDS, _OFF_CENTRE = 150.0, 90.0  # costs; see labels.py


class Others(NamedTuple):
    """The cards that a brace must not seem to include."""

    cards: Sequence[Bounds]
    in_line: Sequence[Bounds]  # those that count even behind its own cards: see `_is_true`
    captions: Sequence[Bounds]  # A brace beyond one of these would seem to be about it.
    down: bool  # whether the graph runs downwards


def brace_with_label(
    span: Bounds, others: Others, labels: list[Label], page: Page, side: Side | None, color: str
) -> list[Shape] | None:
    """The cheapest brace that is true and covers nothing, if there is one."""
    best, least = None, math.inf
    for each in [side] if side else OUTWARD:
        dx, dy = OUTWARD[each]
        strips = [_strip(span, each, gap) for gap in _GAPS.tolist()]
        is_true = [_is_true(span, strip, each, others) for strip in strips]
        is_free = page.space.is_empty(np.array(strips), 4.0)
        length, depth = (span.width, span.height) if dy else (span.height, span.width)
        costs = 4 * _GAPS + _ACROSS_THE_CARDS * (length < depth) + 4 * dy
        costs = np.where(is_free & is_true, costs, np.inf)
        x, y = np.array([strip.centre for strip in strips]).T
        for label in labels:
            half = np.array([label.width, label.height]) / 2
            for shift in (0.0, -0.4, 0.4, -0.8, 0.8):
                offset = (dx, dy) * (half + _DEPTH / 2 + _OFF_TIP)
                offset += shift * np.abs((dy, dx)) * (half - half.min())
                places = rectangles_at(x + offset[0], y + offset[1], label)
                totals = costs + page.costs(places) + label.cost + _OFF_CENTRE * abs(shift)
                if totals[i := int(totals.argmin())] < least:
                    text = label.at(Bounds(*places[i].tolist()), -dx, color)
                    best, least = (strips[i], each, text), totals[i]
    if best is None:
        return None
    strip, chosen, text = best
    return [Line(_curly(strip, chosen), color, _WIDTH, curved=True, id="brace"), text]


def _strip(span: Bounds, side: Side, gap: float) -> Bounds:
    """The rectangle that a brace fills."""
    left, top, right, bottom = span.grown(gap)
    return {
        "above": span._replace(top=top - _DEPTH, bottom=top),
        "below": span._replace(top=bottom, bottom=bottom + _DEPTH),
        "left": span._replace(left=left - _DEPTH, right=left),
        "right": span._replace(left=right, right=right + _DEPTH),
    }[side]


def _is_true(span: Bounds, strip: Bounds, side: Side, others: Others) -> bool:
    """Whether a reader would take the brace to mean its own cards and no others.

    No other card may stand among them or before them. A brace that runs the way the graph does
    marks a stage of the computation, so then none may stand behind them either.
    """
    is_level = side in ("above", "below")
    zone = Bounds.around([span, strip])
    if _takes_in(zone, others.cards) or any(map(zone.overlaps, others.captions)):
        return False
    if is_level == others.down:
        return True
    if is_level:
        return not _takes_in(span._replace(top=-math.inf, bottom=math.inf), others.in_line)
    return not _takes_in(span._replace(left=-math.inf, right=math.inf), others.in_line)


def _takes_in(zone: Bounds, cards: Sequence[Bounds]) -> bool:
    share = 1 - 2 * _SLIVER
    cores = (Bounds.centred(*c.centre, share * c.width, share * c.height) for c in cards)
    return any(map(zone.overlaps, cores))


def _curly(strip: Bounds, side: Side) -> list[Point]:
    """A brace's Bézier points: a hook, an arm and half the tip, and then their mirror image."""
    dx, dy = OUTWARD[side]
    end, out = (strip.width if dy else strip.height) / 2, _DEPTH / 2
    bend = min(1.5 * out, end / 2)
    half = [(-end, -out), (-end, -0.2 * out), (-end + 0.4 * bend, 0), (-end + bend, 0)]
    half += [(-end + bend, 0), (-bend, 0), (-bend, 0), (-0.4 * bend, 0), (0, 0.2 * out)]
    whole = [*half, (0, out), *((-along, outward) for along, outward in reversed(half))]
    x, y = strip.centre
    return [(x + abs(dy) * a + dx * o, y + abs(dx) * a + dy * o) for a, o in whole]


def clusters(own: Sequence[Bounds], others: Sequence[Bounds]) -> list[Bounds]:
    """A few rectangles that hold all of some cards and none of the others. Near ones join first."""
    if not _takes_in(whole := Bounds.around(own), others):
        return [whole]
    cluster_of = list(own)
    pairs = combinations(range(len(own)), 2)
    for i, j in sorted(pairs, key=lambda p: math.dist(own[p[0]].centre, own[p[1]].centre)):
        ends = cluster_of[i], cluster_of[j]
        if ends[0] != ends[1] and not _takes_in(joined := Bounds.around(ends), others):
            cluster_of = [joined if each in ends else each for each in cluster_of]
    return list(dict.fromkeys(cluster_of))


def outline_around(span: Bounds, space: FreeSpace, color: str) -> tuple[Box, list[Shape]]:
    """A rectangle round the cards, and the dashes that draw it. They pass behind any text."""
    grown = (span.grown(padding) for padding in _PADDINGS)
    boxes = (Box(*each.centre, each.width, each.height, radius=14.0) for each in grown)

    def covered(box: Box) -> int:
        x, y = points_along(box).T
        return int(4 * space.is_solid(x, y).sum() + space.is_wired(x, y).sum()) // 16

    box = min(boxes, key=covered)
    return box, list(_dashes(box, space, color))


def _dashes(box: Box, space: FreeSpace, color: str) -> Iterator[Shape]:
    for part in space.visible_parts(points_along(box)):
        turns = np.abs(np.diff(part, 2, axis=0)).max(axis=1) > 1e-6
        corners = part[np.concatenate([[True], turns, [True]])]
        yield Line(as_points(corners.tolist()), color, _WIDTH, dashed=True, id="outline")
