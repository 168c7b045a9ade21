"""An architecture diagram along one straight line, with branches beside it and skips as arcs.

Each card has a rank, which is its place along the line. A frame has its ranks to itself, so it can
be drawn as a band. As in ``placement``, the work is done as if the diagram ran left to right.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from chalkgrad.viz.layout.block_cards import (
    FRAME_HEADING,
    FRAME_PADDING,
    block_size,
    frame_length,
    is_layer,
)
from chalkgrad.viz.layout.cards import Place
from chalkgrad.viz.layout.heights import Slot
from chalkgrad.viz.layout.placement import Layout
from chalkgrad.viz.layout.routes import through
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.layout.side_leaves import ABOVE, BELOW
from chalkgrad.viz.layout.wrapping import Wrapper
from chalkgrad.viz.scene.shapes import Bounds, Point

_ARROW, _TURN = 30.0, 18.0  # the shortest wire, and the room that a wire needs to turn off
_SPACING = 24.0  # between a branch and what it passes


class _Branch(NamedTuple):
    """A straight run at one height: some cards and their wires, or a skip's wire alone."""

    cards: list[Hashable]
    wires: list[int]
    first: int  # Rank r is column 2r, and the gap after it is column 2r + 1.
    last: int


class BlockPlanner:
    """Settles ranks and heights once, and then lays the diagram out in any number of rows."""

    def __init__(self, schematic: Schematic, down: bool) -> None:
        self.schematic, self.wires, self.down = schematic, schematic.wires, down
        self.entering: dict[Hashable, list[int]] = {key: [] for key in schematic.cards}
        self.leaving: dict[Hashable, list[int]] = {key: [] for key in schematic.cards}
        for i, wire in enumerate(self.wires):
            self.entering[wire.target].append(i)
            self.leaving[wire.source].append(i)
        self.around = {
            key: [i for i, frame in enumerate(schematic.frames) if key in frame.cards]
            for key in schematic.cards
        }
        self.sizes = self._sizes()
        self.rank = self._ranks()
        self.ranks = max(self.rank.values()) + 1
        ranks = [[self.rank[key] for key in frame.cards] for frame in schematic.frames]
        self.extents = [(min(each), max(each)) for each in ranks]
        self.detours = set(filter(self._goes_round_a_frame, range(len(self.wires))))
        self.y: dict[Hashable, float] = {}
        self.lane: dict[int, float] = {}  # the height at which each wire makes its way
        self.bands: dict[int, tuple[float, float]] = {}  # each frame's top and bottom
        self._outline: dict[int, dict[int, float]] = {ABOVE: {}, BELOW: {}}
        self._settle_heights()
        self.turns: dict[tuple[str, Hashable], float] = {}  # from the start of the next rank
        self.widths = dict.fromkeys(range(self.ranks), 0.0)
        for key, rank in self.rank.items():
            self.widths[rank] = max(self.widths[rank], self.sizes[key][0])
        self.starts: dict[int, float] = {}  # of each frame, from the start of its first rank
        self.ends: dict[int, float] = {}  # from the start of its last rank
        self.gaps = {rank: self._settle_gap(rank) for rank in range(self.ranks)}
        self.lengths = self._settle_frame_ends()

    def _sizes(self) -> dict[Hashable, tuple[float, float]]:
        """The layers are all equally broad, so that they read as one stack."""
        cards = self.schematic.cards
        sizes = {key: block_size(card) for key, card in cards.items()}
        sizes = {key: (h, w) if self.down else (w, h) for key, (w, h) in sizes.items()}
        layers = [key for key, card in cards.items() if is_layer(card)]
        breadth = max((sizes[key][1] for key in layers), default=0.0)
        return sizes | {key: (sizes[key][0], breadth) for key in layers}

    def _ranks(self) -> dict[Hashable, int]:
        rank: dict[Hashable, int] = {}
        frames_at: dict[int, list[int]] = {}
        floor, frames = 0, list[int]()
        for key, around in self.around.items():
            if around != frames:
                floor, frames = max(rank.values(), default=-1) + 1, around
            rank[key] = max([floor, *(rank[self.wires[i].source] + 1 for i in self.entering[key])])
            frames_at[rank[key]] = around
        # A branch that starts from a leaf starts late, so that its last wire is short.
        is_side: dict[Hashable, bool] = {}
        for key, wires in self.entering.items():
            sources = [self.wires[i].source for i in wires]
            is_side[key] = all(is_side[x] and len(self.leaving[x]) == 1 for x in sources)
        for key in reversed(rank):
            if is_side[key] and self.leaving[key]:
                limit = min(rank[self.wires[i].target] for i in self.leaving[key])
                while rank[key] + 1 < limit and frames_at[rank[key] + 1] == self.around[key]:
                    rank[key] += 1
        used = {old: new for new, old in enumerate(sorted(set(rank.values())))}
        return {key: used[old] for key, old in rank.items()}

    def _longest_path(self, free: list[Hashable]) -> list[Hashable]:
        length: dict[Hashable, int] = {}
        before: dict[Hashable, Hashable] = {}
        for key in free:
            sources = [self.wires[i].source for i in self.entering[key] if i not in self.detours]
            sources = [x for x in sources if x in length]
            if sources:
                before[key] = max(sources, key=length.__getitem__)
            length[key] = length[before[key]] + 1 if sources else 1
        path = [max(length, key=length.__getitem__)]
        while path[-1] in before:
            path.append(before[path[-1]])
        return path[::-1]

    def _branches(self) -> list[_Branch]:
        """The main line first, then the other branches with cards, and then the skips."""
        branches, free, taken = [], list(self.schematic.cards), set[int]()
        while free:
            path = self._longest_path(free)
            steps = set(pairwise(path))
            wires = [i for i, w in enumerate(self.wires) if (w.source, w.target) in steps]
            for ends in (self.entering[path[0]], self.leaving[path[-1]]):
                wires += sorted(
                    set(ends) - taken - self.detours, key=lambda i: (self._length(i), i)
                )[:1]
            taken.update(wires)
            branches.append(self._branch(path, wires))
            free = [key for key in free if key not in path]
        return branches + [self._branch([], [i]) for i in range(len(self.wires)) if i not in taken]

    def _length(self, wire: int) -> int:
        return self.rank[self.wires[wire].target] - self.rank[self.wires[wire].source]

    def _branch(self, cards: list[Hashable], wires: list[int]) -> _Branch:
        columns = [2 * self.rank[key] for key in cards]
        for wire in (self.wires[i] for i in wires):
            columns += [2 * self.rank[wire.source] + 1, 2 * self.rank[wire.target] - 1]
            if self._takes_from_the_side(wire.target):
                columns.append(2 * self.rank[wire.target])
        return _Branch(cards, wires, min(columns), max(columns))

    def _takes_from_the_side(self, key: Hashable) -> bool:
        """Whether wires from other heights come straight down or up into the card."""
        is_alone = sum(rank == self.rank[key] for rank in self.rank.values()) == 1
        return is_alone and len(self.entering[key]) > 1

    def _reach(self, side: int, first: int, last: int) -> float:
        """How far from the main line these columns are taken on one side."""
        return max(self._outline[side].get(column, 0.0) for column in range(first, last + 1))

    def _take(self, side: int, first: int, last: int, reach: float) -> None:
        for column in range(first, last + 1):
            self._outline[side][column] = max(self._outline[side].get(column, 0.0), reach)

    def _settle_heights(self) -> None:
        main, *others = self._branches()
        self._place_in_line(main)
        for branch in sorted((b for b in others if b.cards), key=lambda b: b.last - b.first):
            self._place_branch(branch)
        # Short things go first, so that longer skips and outer frames pass around them.
        skips = [branch for branch in others if not branch.cards]
        pending = [(b.last - b.first, partial(self._place_branch, b)) for b in skips]
        for i, (first, last) in reversed(list(enumerate(self.extents))):  # inner frames first
            pending.append((2 * (last - first) + 1, partial(self._place_frame, i)))
        for _, place in sorted(pending, key=lambda each: each[0]):
            place()

    def _place_in_line(self, branch: _Branch) -> None:
        self.y |= dict.fromkeys(branch.cards, 0.0)
        self.lane |= dict.fromkeys(branch.wires, 0.0)
        for side in (ABOVE, BELOW):
            self._take(side, branch.first, branch.last, 1.0)
            for key in branch.cards:
                self._take(side, 2 * self.rank[key], 2 * self.rank[key], self.sizes[key][1] / 2)

    def _place_branch(self, branch: _Branch) -> None:
        wires = [self.wires[i] for i in branch.wires]
        if not branch.cards and self._length(branch.wires[0]) == 1:
            self.lane[branch.wires[0]] = self.y[wires[0].source]
            return
        reach = {side: self._reach(side, branch.first, branch.last) for side in (ABOVE, BELOW)}
        if branch.cards and not any(reach.values()):  # The main line is free here.
            self._place_in_line(branch)
            return
        ends = [self.y[x] for w in wires for x in (w.source, w.target) if x in self.y]
        if any(map(self._crosses_a_frame, branch.wires)):
            side = BELOW  # The frame's title is above.
        elif sum(ends):
            side = BELOW if sum(ends) > 0 else ABOVE
        else:
            side = ABOVE if not branch.cards or reach[ABOVE] < reach[BELOW] else BELOW
        half = max((self.sizes[key][1] / 2 for key in branch.cards), default=0.0)
        distance = max(reach[side], _TURN) + _SPACING + half
        self.y |= dict.fromkeys(branch.cards, side * distance)
        self.lane |= dict.fromkeys(branch.wires, side * distance)
        self._take(side, branch.first, branch.last, distance + half)

    def _goes_round_a_frame(self, i: int) -> bool:
        """Whether a straight wire would run through a frame, in which it has no part."""
        start, end = self.rank[self.wires[i].source], self.rank[self.wires[i].target]
        return any(
            start < first < end and (last < end or start + 1 < first)
            for first, last in self.extents
        )

    def _crosses_a_frame(self, i: int) -> bool:
        """Whether a wire comes into a frame from afar, or leaves one before its end."""
        source, target = self.wires[i].source, self.wires[i].target
        entered = set(self.around[target]) - set(self.around[source])
        left = set(self.around[source]) - set(self.around[target])
        return any(self.extents[f][0] > self.rank[source] + 1 for f in entered) or any(
            self.extents[f][1] > self.rank[source] for f in left
        )

    def _place_frame(self, i: int) -> None:
        first, last = (2 * rank for rank in self.extents[i])
        heading = FRAME_HEADING + 2 if self.schematic.frames[i].title else FRAME_PADDING
        above = self._reach(ABOVE, first, last) + heading
        below = self._reach(BELOW, first, last) + FRAME_PADDING
        self._take(ABOVE, first, last, above)
        self._take(BELOW, first, last, below)
        self.bands[i] = -above, below

    def _turns_off(self, i: int) -> tuple[str, Hashable] | None:
        """Where a wire leaves its source's height. Those with one key share their turn."""
        wire = self.wires[i]
        if self.lane[i] == self.y[wire.source]:
            return None
        opening = [
            f for f, (first, _) in enumerate(self.extents) if first == self.rank[wire.source] + 1
        ]
        is_inside = bool(opening) and opening[-1] in self.around[wire.target]
        return "inside" if is_inside else "outside", wire.source

    def _turns_in(self, i: int) -> tuple[str, Hashable] | None:
        target = self.wires[i].target
        if self.lane[i] == self.y[target] or self._takes_from_the_side(target):
            return None
        return "in", target

    def _settle_gap(self, rank: int) -> float:
        """The room before a rank. From right to left it holds turns, frames and more turns."""
        turns: dict[tuple[str, Hashable] | None, None] = {}
        for i, wire in enumerate(self.wires):
            if self.rank[wire.target] == rank:
                turns[self._turns_in(i)] = None
            if self.rank[wire.source] == rank - 1:
                turns[self._turns_off(i)] = None
        opening = [i for i, (first, _) in enumerate(self.extents) if first == rank]
        x = -_ARROW + 6
        for where in ("in", "inside", "outside"):
            if where == "outside":
                for i in reversed(opening):
                    self.starts[i] = x = x - (6 if x == -_ARROW + 6 else FRAME_PADDING)
                x -= _TURN if opening else 0.0
            for turn in turns:
                if turn and turn[0] == where:
                    self.turns[turn] = x - 8
                    x -= _TURN + 4
        return 6 - x

    def _settle_frame_ends(self) -> dict[int, float]:
        """The length of each rank, with the frames that end there."""
        lengths = dict(self.widths)
        for i, (first, last) in reversed(list(enumerate(self.extents))):
            before = sum(lengths[r] + self.gaps[r + 1] for r in range(first, last)) - self.starts[i]
            needed = frame_length(self.schematic.frames[i].title) - before
            self.ends[i] = lengths[last] = max(lengths[last] + FRAME_PADDING, needed)
        return lengths

    def lay_out(self, rows: int, frame_cost: float = 0.0) -> Layout:
        """``frame_cost`` is how many pixels of unevenness it is worth to keep a frame whole."""
        slots = {
            key: Slot(2 * rank, 0.0, self.sizes[key][1] / 2, self.sizes[key][1] / 2, self.y[key])
            for key, rank in self.rank.items()
        }
        tracks, passing = [], dict[tuple[Hashable, float, int], Slot]()
        for i, wire in enumerate(self.wires):
            between = [
                passing.setdefault((wire.source, self.lane[i], r), Slot(2 * r, y=self.lane[i]))
                for r in range(self.rank[wire.source] + 1, self.rank[wire.target])
            ]
            tracks.append([slots[wire.source], *between, slots[wire.target]])
        bands, costs = [], defaultdict[int, float](float)
        for i, (first, last) in enumerate(self.extents):
            top, bottom = self.bands[i]
            bands += [Slot(2 * rank, 0.0, -top, bottom) for rank in range(first, last + 1)]
            for rank in range(first, last):
                costs[2 * rank] += frame_cost
        for key, card in self.schematic.cards.items():
            if not is_layer(card):  # An activation had best stay with the layer before it.
                costs[2 * self.rank[key] - 2] += 140.0
        lanes = [Slot(track[-1].column, y=self.lane[i]) for i, track in enumerate(tracks)]
        lefts, drops, returns = Wrapper(
            [*slots.values(), *passing.values(), *bands, *lanes],
            tracks,
            {2 * rank: length for rank, length in self.lengths.items()},
            {2 * rank: gap for rank, gap in self.gaps.items()},
            costs,
        ).into_rows(rows, 260.0)
        returning = Counter(slot.column for slot in returns)
        layout = Layout(returning=max(returning.values(), default=0))
        for key, rank in self.rank.items():
            centre = lefts[2 * rank] + self.widths[rank] / 2, self.y[key] + drops[2 * rank]
            layout.cards[key] = Place.of_box(Bounds.centred(*centre, *self.sizes[key]))
        for i, track in enumerate(tracks):
            layout.wires[i] = through(self._route(i, track, layout, lefts, drops, returns))
        for i in range(len(self.extents)):
            layout.frames[i] = self._pieces(i, lefts, drops)
        return layout.mirrored() if self.down else layout

    def _route(
        self,
        i: int,
        track: list[Slot],
        layout: Layout,
        lefts: dict[int, float],
        drops: dict[int, float],
        returns: dict[Slot, list[Point]],
    ) -> list[Point]:
        source, target = (
            layout.cards[x].body for x in (self.wires[i].source, self.wires[i].target)
        )
        points = [(source.right, source.centre[1])]

        def turn(x: float, y: float) -> None:
            points.extend([(x, points[-1][1]), (x, y)])

        for before, after in pairwise(track):
            if before in returns:
                *corners, (x, _), _ = returns[before]
                is_alone = len(self.leaving[self.wires[i].source]) == 1
                arrival = self.lane[i] if is_alone else before.y
                points += [*corners, (x, arrival + drops[after.column])]
            if before is track[0] and (off := self._turns_off(i)):
                turn(lefts[after.column] + self.turns[off], self.lane[i] + drops[after.column])
        (x, y), level = target.centre, points[-1][1]
        if into := self._turns_in(i):
            turn(lefts[track[-1].column] + self.turns[into], y)
        elif abs(level - y) > target.height / 2:
            return [*points, (x, level), (x, target.top if level < y else target.bottom)]
        return [*points, (target.left, points[-1][1])]

    def _pieces(self, i: int, lefts: dict[int, float], drops: dict[int, float]) -> list[Bounds]:
        (first, last), (top, bottom) = self.extents[i], self.bands[i]
        rows = defaultdict(list)
        for rank in range(first, last + 1):
            rows[drops[2 * rank]].append(rank)
        pieces = []
        for drop, ranks in rows.items():
            start, end = ranks[0], ranks[-1]
            left = lefts[2 * start] + (self.starts[i] if start == first else -self.gaps[start])
            right = lefts[2 * end] + (self.ends[i] if end == last else self.lengths[end] + 10)
            pieces.append(Bounds(left, top + drop, right, bottom + drop))
        return pieces
