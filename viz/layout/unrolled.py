"""A loop laid out as textbooks unroll a recurrent net: a column for each step, running upwards.

The state passes from left to right. A total over the steps, if there is one, stands on top.
"""

from collections import Counter
from collections.abc import Hashable, Mapping
from itertools import accumulate
from typing import NamedTuple

from chalkgrad.viz.layout.cards import Place, Room
from chalkgrad.viz.layout.placement import Layout
from chalkgrad.viz.layout.routes import Pen
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.scene.shapes import Bounds

_FEWEST_STEPS = 3
_WIRE, _SHORT_WIRE = 40.0, 30.0  # Width is scarce, so the wire between two steps is short.
_TIGHT_WIRE = 22.0  # little more than its arrowhead
_SPACING = 18.0  # between two leaves


class Loop(NamedTuple):
    """The cards of a loop. Wires go up a column, or on to the next column."""

    cells: dict[Hashable, tuple[int, int]]  # each card's step and row
    ending: list[Hashable]  # the total over the steps, and what is computed from it
    below: dict[Hashable, list[Hashable]]  # the leaves under each card of the bottom row
    beside: dict[Hashable, Hashable]  # the leaf to the left of a card
    descends: bool  # whether the state enters each step in a lower row than it left the last
    wire: float  # the length of a wire within a step

    @property
    def bend(self) -> float:
        """The room for a wire that turns before its arrowhead."""
        return max(self.wire, _SHORT_WIRE)


def find_loop(schematic: Schematic, is_narrow: bool = False, is_tight: bool = False) -> Loop | None:
    """The schematic as a loop, or None.

    If ``is_narrow``, the first state stands below its step. If ``is_tight``, the wires are short.
    """
    operands: dict[Hashable, list[Hashable]] = {key: [] for key in schematic.cards}
    for wire in schematic.wires:
        operands[wire.target].append(wire.source)
    uses = Counter(wire.source for wire in schematic.wires)
    leaves = {key for key, sources in operands.items() if not sources}
    has_gates = any(card.gate is not None for card in schematic.cards.values())
    if has_gates or any(uses[leaf] != 1 for leaf in leaves):
        return None
    inputs = {k: [x for x in xs if x not in leaves] for k, xs in operands.items() if xs}
    outputs = [key for key in inputs if not uses[key]]
    ending: list[Hashable] = []
    while len(outputs) == 1 and len(operands[outputs[0]]) == len(inputs[outputs[0]]):
        ending.insert(0, outputs[0])
        outputs = [key for key in inputs if key in inputs[ending[0]]]
    if len(outputs) < _FEWEST_STEPS or (ending and len(outputs) < len(inputs[ending[0]])):
        return None
    cells = _cells(inputs, outputs)
    if cells is None or len(cells) + len(ending) < len(inputs):
        return None
    # The wires that carry the state, each as the step that it enters and the rows of its ends
    states = [
        (step, cells[source][1], row)
        for key, (step, row) in cells.items()
        for source in inputs[key]
        if cells[source][0] < step
    ]
    descends = any(start != end for _, start, end in states)
    steps = [step for step, _, _ in states]
    if set(steps) != set(range(1, len(outputs))) or (descends and len(steps) > len(set(steps))):
        return None
    loop = Loop(cells, ending, {}, {}, descends, _TIGHT_WIRE if is_tight else _WIRE)
    for key, (step, row) in cells.items():
        own = [source for source in operands[key] if source in leaves]
        is_passed = any(t == step and min(a, b) <= row <= max(a, b) for t, a, b in states)
        if row == 0:
            loop.below[key] = own
        elif len(own) > (not is_passed):
            return None
        elif own:
            loop.beside[key] = own[0]
    first, second = [key for key, (_, row) in cells.items() if row == 0][:2]
    if inputs[second] and len(operands[first]) == len(operands[second]) and not is_narrow:
        # The first state stands where the second step takes its own.
        loop.beside[first] = loop.below[first].pop(operands[second].index(inputs[second][0]))
    return loop


def _cells(
    inputs: Mapping[Hashable, list[Hashable]], outputs: list[Hashable]
) -> dict[Hashable, tuple[int, int]] | None:
    """A step's column is the chain of cards that its output needs and no earlier output did."""
    cells: dict[Hashable, tuple[int, int]] = {}
    for step, output in enumerate(outputs):
        column = [output]
        while new := [source for source in inputs[column[0]] if source not in cells]:
            if len(new) > 1:
                return None
            column.insert(0, new[0])
        sources = [source for key in column for source in inputs[key] if source in cells]
        if len(column) < 2 or output in cells or any(cells[x][0] < step - 1 for x in sources):
            return None
        cells |= {key: (step, row) for row, key in enumerate(column)}
    return cells


def lay_out(loop: Loop, schematic: Schematic, rooms: Mapping[Hashable, Room]) -> Layout:
    boxes = _boxes(loop, {key: room.body for key, room in rooms.items()})
    layout = Layout(style=("most", False))
    for key, body in boxes.items():
        layout.cards[key] = Place.of_box(body)
    gathered = [w.source for w in schematic.wires if w.target in loop.ending[:1]]
    gathered.sort(key=lambda key: loop.cells[key])
    for i, wire in enumerate(schematic.wires):
        source, target = boxes[wire.source], boxes[wire.target]
        x, y = source.centre
        rises = wire.target in loop.ending[:1] or target.left < x < target.right
        pen = Pen((x, source.top) if rises else (source.right, y))
        if wire.target in loop.ending[:1]:
            _gather(pen, target, gathered.index(wire.source), len(gathered), loop.bend)
        elif rises:
            pen.line_to((x, target.bottom))
        elif abs(target.centre[1] - y) < 1:
            pen.line_to((target.left, y))
        else:
            step = loop.cells[wire.target][0]
            edge = min(boxes[key].left for key, cell in loop.cells.items() if cell[0] == step)
            turn, level = edge - loop.bend, target.centre[1]
            pen.turn_through((turn, y), (turn, level), (target.left, level))
        layout.wires[i] = pen.strokes
    return layout


def _boxes(loop: Loop, sizes: dict[Hashable, tuple[float, float]]) -> dict[Hashable, Bounds]:
    steps, rows = (max(cell[axis] for cell in loop.cells.values()) + 1 for axis in (0, 1))
    widths, heights, pitch = [0.0] * rows, [0.0] * rows, 0.0
    for key, (_, row) in loop.cells.items():  # The cards of a row are all of one size.
        leaves = sum(sizes[leaf][0] + _SPACING for leaf in loop.below.get(key, ())) - _SPACING
        widths[row] = max(widths[row], sizes[key][0], leaves)
        heights[row] = max(heights[row], sizes[key][1])
    for key, (step, row) in loop.cells.items():
        beside = sizes[loop.beside[key]][0] + _SPACING if key in loop.beside else 0.0
        room = loop.wire + beside if beside and step else _SHORT_WIRE
        pitch = max(pitch, widths[row] + room)
    if loop.descends:
        pitch = max(pitch, max(widths) + loop.bend + _SPACING)
    tops = list(accumulate(-height - loop.wire for height in heights))

    boxes = {}
    for key, (step, row) in loop.cells.items():
        x, y = step * pitch, tops[row] + heights[row] / 2
        box = boxes[key] = Bounds.centred(x, y, widths[row], heights[row])
        if key in loop.beside:
            size = sizes[loop.beside[key]]
            boxes[loop.beside[key]] = Bounds.centred(box.left - loop.wire - size[0] / 2, y, *size)
        leaves_below = loop.below.get(key, [])
        x -= (sum(sizes[leaf][0] + _SPACING for leaf in leaves_below) - _SPACING) / 2
        for leaf in leaves_below:
            width, height = sizes[leaf]
            boxes[leaf] = Bounds.centred(x + width / 2, height / 2, width, height)
            x += width + _SPACING
    if loop.ending:
        x = (steps - 1) * pitch / 2 - sizes[loop.ending[0]][0] / 2
        y = tops[-1] - 1.7 * loop.bend - max(sizes[key][1] for key in loop.ending) / 2
        for key in loop.ending:
            boxes[key] = Bounds.centred(x + sizes[key][0] / 2, y, *sizes[key])
            x += sizes[key][0] + _WIRE
    return boxes


def _gather(pen: Pen, total: Bounds, place: int, count: int, bend: float) -> None:
    """Lead one of ``count`` wires into the bottom of the total, without crossing the others."""
    (x, y), end = pen.at, total.left + total.width * (place + 1) / (count + 1)
    # The further a wire comes from, the higher it runs.
    reach = abs(place - (count - 1) / 2) / ((count - 1) / 2)
    level = total.bottom + bend * (1.4 - 0.75 * reach)
    if abs(end - x) < 1:
        pen.line_to((x, total.bottom))
    else:
        pen.turn_through((x, min(level, y)), (end, level), (end, total.bottom))
