"""Breaking a long run of columns into rows, like text, with a way back for the cut wires."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from chalkgrad.viz.layout.heights import Slot, Track
from chalkgrad.viz.scene.shapes import Point

_LANE, _MARGIN = 14.0, 28.0  # between returning wires, and around them


class Rows(NamedTuple):
    lefts: dict[int, float]  # where each column starts
    drops: dict[int, float]  # how far each column is moved down
    returns: dict[Slot, list[Point]]  # the corners from the end of a row to the start of the next


class Wrapper:
    """``widths`` are those of the columns, and ``gaps`` the room before each.

    ``costs`` say how many pixels of unevenness it is worth not to end a row after a column.
    """

    def __init__(
        self,
        slots: Collection[Slot],
        tracks: Sequence[Track],
        widths: Mapping[int, float],
        gaps: Mapping[int, float],
        costs: Mapping[int, float] | None = None,
    ) -> None:
        self.costs = costs or {}
        self.slots, self.widths, self.gaps = slots, widths, gaps
        self.columns = sorted(widths)
        self.feeding = {slot for track in tracks for slot in track[:-1]}
        self.leaves = {track[0] for track in tracks} - {track[-1] for track in tracks}

    def _cuts(self, count: int, wire_cost: float) -> list[int]:
        """The columns that end rows: at even lengths, but rather where few wires pass."""
        lengths = accumulate(self.gaps[column] + self.widths[column] for column in self.columns)
        ends = dict(zip(self.columns, lengths, strict=True))
        # A leaf counts for more, since at the end of a row it would be far from its use.
        wires = Counter(slot.column for slot in [*self.feeding, *self.leaves, *self.leaves])
        cuts: list[int] = []
        start, total = 0.0, ends[self.columns[-1]]
        for remaining in range(min(count, len(self.columns)), 1, -1):
            goal = start + (total - start) / remaining
            costs = {
                column: abs(ends[column] - goal)
                + wire_cost * wires[column]
                + self.costs.get(column, 0)
                for column in self.columns[:-1]
                if column % 2 == 0 and ends[column] > start
            }
            if costs:
                cuts.append(min(costs, key=costs.__getitem__))
                start = ends[cuts[-1]]
        return cuts

    def into_rows(self, count: int, wire_cost: float) -> Rows:
        """``wire_cost`` is how many pixels of unevenness it is worth to cut one wire fewer."""
        rows = Rows({}, {}, {})
        cut: list[Slot] = []  # where wires left the row before, from the top
        right = floor = drop = 0.0
        for before, last in pairwise([-1, *self._cuts(count, wire_cost), self.columns[-1]]):
            slots = [slot for slot in self.slots if before < slot.column <= last]
            top = min(slot.y - slot.above for slot in slots)
            bottom = max(slot.y + slot.below for slot in slots)
            arrivals = _squeezed([slot.y for slot in cut], top, bottom)
            lowest_lane = floor + _MARGIN + _LANE * (len(cut) - 1)
            old_drop, drop = drop, lowest_lane + _MARGIN - min([top, *arrivals])
            # The top wire goes round the outside on the right, and so the inside on the left.
            for n, slot in enumerate(cut):
                out, back = right + _MARGIN + _LANE * (len(cut) - 1 - n), -_MARGIN - _LANE * n
                start, lane, end = slot.y + old_drop, lowest_lane - _LANE * n, arrivals[n] + drop
                corners = [(out, start), (out, lane), (back, lane), (back, end), (-10.0, end)]
                rows.returns[slot] = corners
            right = 0.0
            for column in (c for c in self.columns if before < c <= last):
                rows.lefts[column], rows.drops[column] = right + self.gaps[column], drop
                right = rows.lefts[column] + self.widths[column]
            floor = max([bottom, *arrivals]) + drop
            cut = sorted((s for s in self.feeding if s.column == last), key=lambda slot: slot.y)
        return rows


def _squeezed(heights: list[float], top: float, bottom: float) -> list[float]:
    """Ascending heights, with those that stray brought near ``top`` or ``bottom``, a lane apart."""
    inside = [y for y in heights if top <= y <= bottom]
    above, below = sum(y < top for y in heights), sum(y > bottom for y in heights)
    top = min([top, *(y - _LANE for y in inside)])
    bottom = max([bottom, *(y + _LANE for y in inside)])
    return [
        *(top - _LANE * n for n in reversed(range(above))),
        *inside,
        *(bottom + _LANE * n for n in range(below)),
    ]
