"""Giving every card, label and wire of a schematic its place.

The work is done as if the graph ran left to right. One that runs down is laid out with its widths
and heights swapped, and is then mirrored in the diagonal.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from chalkgrad.viz.layout.cards import CLEARANCE, NOTE_PX, Place, Room, tail_length
from chalkgrad.viz.layout.columns import Extent, Remedy, Size, into_columns
from chalkgrad.viz.layout.heights import MANY_SLOTS, crossings
from chalkgrad.viz.layout.routes import Pen, bend_room, on_rim, ports
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.layout.side_leaves import ABOVE, BELOW, SideLeaves, find_side_leaves
from chalkgrad.viz.layout.wrapping import Wrapper
from chalkgrad.viz.scene.shapes import Bounds, Point

_LEAVE, _HEAD = 14.0, 22.0  # straight wire after a card, and before one
_SIDE_SPACING = 20.0
_BARE = 60.0  # the shortest wire between two boxes
_STEEP = 0.45  # the share of their usual width that bends get when room is short

Strokes = list[list[Point]]


@dataclass
class Layout:
    """Places for a schematic's cards by key, and for its wires and their labels by index."""

    down: bool = False
    style: tuple[SideLeaves, bool] = ("none", False)  # the planner's side_leaves and is_tight
    crossings: int = 0  # not counted in a very large graph
    returning: int = 0  # the most wires that go back from the end of a row
    cards: dict[Hashable, Place] = field(default_factory=dict)
    wires: dict[int, Strokes] = field(default_factory=dict)
    labels: dict[int, Bounds] = field(default_factory=dict)
    frames: dict[int, list[Bounds]] = field(default_factory=dict)  # a piece for each row

    @property
    def bounds(self) -> Bounds:
        points = [p for strokes in self.wires.values() for stroke in strokes for p in stroke]
        parts = [part for place in self.cards.values() for part in place]
        parts += [piece for pieces in self.frames.values() for piece in pieces]
        if points:
            xs, ys = zip(*points, strict=True)
            parts.append(Bounds(min(xs), min(ys), max(xs), max(ys)))
        return Bounds.around([*parts, *self.labels.values()])

    def mirrored(self) -> "Layout":
        def flip(bounds: Bounds) -> Bounds:
            return Bounds(bounds.top, bounds.left, bounds.bottom, bounds.right)

        return replace(
            self,
            down=True,
            cards={key: Place(*map(flip, place)) for key, place in self.cards.items()},
            wires={i: [[(y, x) for x, y in s] for s in wire] for i, wire in self.wires.items()},
            labels={i: flip(bounds) for i, bounds in self.labels.items()},
            frames={i: list(map(flip, pieces)) for i, pieces in self.frames.items()},
        )


class Planner:
    """Settles heights once, and then lays the schematic out in any number of rows."""

    def __init__(
        self,
        schematic: Schematic,
        rooms: Mapping[Hashable, Room],
        labels: Sequence[Size],
        down: bool,
        side_leaves: SideLeaves = "most",
        is_tight: bool = False,
        remedy: Remedy | None = None,
    ) -> None:
        self.schematic, self.down, self._style = schematic, down, (side_leaves, is_tight)
        self.tails = {key: tail_length(room, down) for key, room in rooms.items()}
        self.rooms = {key: Room(*map(self._turned, room)) for key, room in rooms.items()}
        self.labels = [self._turned(size) for size in labels]
        self.side_leaves = {} if side_leaves == "none" else find_side_leaves(schematic, side_leaves)
        self._widen_for_side_leaves()
        side_wires = {i for wires in self.side_leaves.values() for i in wires}
        self.main = [i for i in range(len(schematic.wires)) if i not in side_wires]
        at_the_side = {schematic.wires[i].source for i in side_wires}
        self.slots, tracks = into_columns(
            {key: self._footprint(key) for key in schematic.cards if key not in at_the_side},
            [(schematic.wires[i].source, schematic.wires[i].target) for i in self.main],
            [self._label_footprint(i) for i in self.main],
            {key for key, card in schematic.cards.items() if card.ordered},
            is_tight,
            remedy,
        )
        self.tracks = dict(zip(self.main, tracks, strict=True))
        self.widths: dict[int, float] = defaultdict(float)
        self.every_slot = {*self.slots.values(), *(slot for track in tracks for slot in track)}
        for slot in self.every_slot:
            self.widths[slot.column] = max(self.widths[slot.column], slot.width)
        heights = {slot: slot.y for slot in self.every_slot}
        self.crossings = crossings(tracks, heights) if len(heights) < MANY_SLOTS else 0
        self.order = sorted(self.widths)
        self.ports = self._ports()
        self.gaps = self._gaps()

    @property
    def ranks(self) -> int:
        return self.order[-1] // 2 + 1

    def _turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self.down else size

    def _is_gate(self, key: Hashable) -> bool:
        return bool(self.schematic.cards[key].gate)

    def _side_gap(self, wires: list[int]) -> float:
        """The length of the wires that enter a card from one side."""
        label = max(self.labels[i][1] for i in wires)
        return (label + 2 * CLEARANCE + 10 if label else 4) + _LEAVE + _HEAD

    def _side_pitch(self, wires: list[int]) -> float:
        """The distance between those wires."""
        leaves = (self.rooms[self.schematic.wires[i].source].body[0] for i in wires)
        return max(*leaves, *(self.labels[i][0] for i in wires)) + _SIDE_SPACING

    def _widen_for_side_leaves(self) -> None:
        for (key, _), wires in self.side_leaves.items():
            width, height = self.rooms[key].body
            width = max(width, self._side_pitch(wires) * (len(wires) - 1) + 2 * _HEAD)
            self.rooms[key] = self.rooms[key]._replace(body=(width, height))

    def _footprint(self, key: Hashable) -> Extent:
        body, beside, end = self.rooms[key]
        width = body[0] + self.tails[key] + end[0]
        half = max(body[1] / 2, end[1] / 2, beside[1] + 2 * CLEARANCE if beside[1] else 0)
        reach = {ABOVE: half, BELOW: half}
        for side in reach:
            if wires := self.side_leaves.get((key, side)):
                width = max(width, self._side_pitch(wires) * len(wires) - _SIDE_SPACING)
                tallest = max(self.rooms[self.schematic.wires[i].source].body[1] for i in wires)
                reach[side] += self._side_gap(wires) + tallest
        return width, reach[ABOVE], reach[BELOW]

    def _label_footprint(self, wire: int) -> Extent | None:
        width, height = self.labels[wire]
        if not width:
            return None
        # A label stands above a level wire, and interrupts one that runs down.
        if self.down:
            return width + 2 * CLEARANCE, height / 2, height / 2
        return width, height + _lift(height), 0.0

    def _ports(self) -> dict[int, float]:
        entering = defaultdict(list)
        for i in self.main:
            entering[self.schematic.wires[i].target].append(i)
        found: dict[int, float] = {}
        for key, wires in entering.items():
            if not self.schematic.cards[key].ordered:
                wires.sort(key=lambda i: self.tracks[i][-2].y)
            arrivals = [self.tracks[i][-2].y - self.slots[key].y for i in wires]
            places = ports(arrivals, self.rooms[key].body[1] / 2, self._is_gate(key))
            found.update(zip(wires, places, strict=True))
        return found

    def _gaps(self, share: float = 1.0) -> dict[int, float]:
        """The width before each column: enough for the steepest wire that enters it."""
        bends = dict.fromkeys(self.order, 0.0)
        for i, track in self.tracks.items():
            for before, after in pairwise(track):
                rise = after.y - before.y
                if after is track[-1] and self._is_gate(self.schematic.wires[i].target):
                    rise = 0.6 * abs(rise) + bool(self.ports[i])
                elif after is track[-1]:
                    rise += self.ports[i]
                bends[after.column] = max(bends[after.column], share * bend_room(rise))
        gaps = {self.order[0]: 0.0}
        has_tails = any(self.tails.values())
        for previous, column in pairwise(self.order):
            if column % 2:
                gaps[column] = _LEAVE + bends[column]
            else:
                bare = previous % 2 == 0 and not has_tails
                gaps[column] = max(_HEAD + bends[column], _BARE if bare else 0.0)
        return gaps

    def lay_out(self, rows: int = 1, wire_cost: float = 90.0, steep: bool = False) -> Layout:
        gaps = self._gaps(_STEEP) if steep else self.gaps
        wrapper = Wrapper(self.every_slot, list(self.tracks.values()), self.widths, gaps)
        lefts, drops, returns = wrapper.into_rows(rows, wire_cost)
        returning = Counter(slot.column for slot in returns)
        layout = Layout(False, self._style, self.crossings, max(returning.values(), default=0))
        for key, slot in self.slots.items():
            self._place_card(layout, key, lefts[slot.column], slot.y + drops[slot.column])
        for i, track in self.tracks.items():
            wire = self.schematic.wires[i]
            body, _, end = layout.cards[wire.source]
            source = end if end.width else body  # A circuit's output may feed further gates.
            pen = Pen((source.right, source.centre[1]))
            for before, after in pairwise(track):
                pen.line_to((lefts[before.column] + self.widths[before.column], pen.at[1]))
                if before in returns:
                    pen.turn_through(*returns[before])
                x, y = lefts[after.column], after.y + drops[after.column]
                if after is track[-1]:
                    self._enter(pen, i, layout.cards[wire.target].body, x)
                else:
                    pen.bend_to((x, y))
                    if after is track[-2] and self.labels[i][0]:
                        self._place_label(layout, pen, i, x + self.widths[after.column] / 2, y)
            layout.wires[i] = pen.strokes
        return layout.mirrored() if self.down else layout

    def _place_card(self, layout: Layout, key: Hashable, left: float, y: float) -> None:
        room, slot = self.rooms[key], self.slots[key]
        boxed = self.schematic.cards[key].gate is None
        x = left + (self.widths[slot.column] if boxed else room.body[0]) / 2
        body = Bounds.centred(x, y, *room.body)
        length = self.tails[key]
        breadth = 2 * (room.beside[1] + 2 * CLEARANCE) if room.beside[1] else 0.0
        tail = Bounds.centred(body.right + length / 2, y, length, breadth)
        end = Bounds.centred(tail.right + room.end[0] / 2, y, *room.end)
        layout.cards[key] = Place(body, tail, end)
        for side, edge in ((ABOVE, body.top), (BELOW, body.bottom)):
            wires = self.side_leaves.get((key, side), [])
            for n, i in enumerate(wires):
                shift = self._side_pitch(wires) * (n - (len(wires) - 1) / 2)
                self._place_side_leaf(layout, i, x + shift, edge, side)

    def _place_side_leaf(self, layout: Layout, index: int, x: float, end: float, side: int) -> None:
        """Put a leaf above or below the card that it feeds, whose edge is at ``end``."""
        wire = self.schematic.wires[index]
        size = self.rooms[wire.source].body
        start = end + side * self._side_gap(self.side_leaves[wire.target, side])
        body = Bounds.centred(x, start + side * size[1] / 2, *size)
        layout.cards[wire.source] = Place.of_box(body)
        pen = Pen((x, start))
        if self.labels[index][0]:
            middle = (start + end + side * (_HEAD + 6 - _LEAVE)) / 2
            layout.labels[index] = Bounds.centred(x, middle, *self.labels[index])
            clear = side * (self.labels[index][1] / 2 + CLEARANCE)
            pen.line_to((x, middle + clear))
            pen.skip_to((x, middle - clear))
        pen.line_to((x, end))
        layout.wires[index] = pen.strokes

    def _place_label(self, layout: Layout, pen: Pen, wire: int, x: float, y: float) -> None:
        width, height = self.labels[wire]
        if self.down:
            pen.line_to((x - width / 2 - CLEARANCE, y))
            pen.skip_to((x + width / 2 + CLEARANCE, y))
        else:
            y -= _lift(height) + height / 2
        layout.labels[wire] = Bounds.centred(x, y, width, height)

    def _enter(self, pen: Pen, wire: int, body: Bounds, column_left: float) -> None:
        port = self.ports[wire]
        if self._is_gate(self.schematic.wires[wire].target):
            pen.bend_to(on_rim(body, port, _HEAD - 6), port)
            pen.line_to(on_rim(body, port))
        else:
            pen.bend_to((column_left - _HEAD + 6, body.centre[1] + port))
            pen.line_to((body.left, body.centre[1] + port))


def _lift(height: float) -> float:
    """From a wire to its label. A line of text has room below its baseline; a fraction has none."""
    return CLEARANCE * (2 if height > 1.5 * NOTE_PX else 1)
