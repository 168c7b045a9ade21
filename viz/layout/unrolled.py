"""A loop laid out as textbooks unroll a recurrent net: a column for each step, running upwards.

The state passes from left to right. A total over the steps, if there is one, stands on top.
"""

from collections import Counter, defaultdict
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
_SPACING = 18.0  # between two leaves


class Loop(NamedTuple):
    """The cards of a loop. Wires go up a column, or on to the same row of the next column."""

    cells: dict[Hashable, tuple[int, int]]  # each card's step and row
    ending: list[Hashable]  # the total over the steps, and what is computed from it
    below: dict[Hashable, list[Hashable]]  # the leaves under each card of the bottom row
    beside: dict[Hashable, Hashable]  # the leaf to the left of a card


def find_loop(schematic: Schematic, is_narrow: bool = False) -> Loop | None:
    """The schematic as a loop, or None. If ``is_narrow``, the first state stands below its step."""
    if any(card.gate is not None for card in schematic.cards.values()):
        return None
    fed = {wire.target for wire in schematic.wires}
    uses = Counter(wire.source for wire in schematic.wires)
    inputs: dict[Hashable, list[Hashable]] = {key: [] for key in schematic.cards if key in fed}
    operands = defaultdict(list)
    for wire in schematic.wires:
        if wire.source not in fed and uses[wire.source] > 1:
            return None
        operands[wire.target].append(wire.source)
        inputs[wire.target] += [wire.source] if wire.source in fed else []
    if not inputs or any(key not in fed and not uses[key] for key in schematic.cards):
        return None
    ending = _ending(inputs)
    cells = _cells({key: found for key, found in inputs.items() if key not in ending}, operands)
    if cells is None or any(len(operands[key]) > len(inputs[key]) for key in ending):
        return None
    tops = {step: key for key, (step, _) in sorted(cells.items(), key=lambda item: item[1])}
    if ending and sorted(cells[key] for key in inputs[ending[0]]) != [
        cells[key] for key in tops.values()
    ]:
        return None
    return _with_leaves(Loop(cells, ending, {}, {}), inputs, operands, is_narrow)


def _ending(inputs: Mapping[Hashable, list[Hashable]]) -> list[Hashable]:
    chain = [list(inputs)[-1]]
    while len(inputs[chain[0]]) == 1:
        chain.insert(0, inputs[chain[0]][0])
    used = Counter(source for sources in inputs.values() for source in sources)
    is_total = len(inputs[chain[0]]) >= _FEWEST_STEPS and all(used[key] <= 1 for key in chain)
    return chain if is_total else []


def _cells(
    inputs: Mapping[Hashable, list[Hashable]], operands: Mapping[Hashable, list[Hashable]]
) -> dict[Hashable, tuple[int, int]] | None:
    users, to_go = defaultdict(list), dict.fromkeys(inputs, 0)
    for key in reversed(list(inputs)):
        for source in inputs[key]:
            users[source].append(key)
            to_go[source] = max(to_go[source], to_go[key] + 1)
    # The bottom row carries the state, so it leads furthest, and it takes in each step's data.
    bottom = [next(iter(inputs))]
    while following := [key for key in users[bottom[-1]] if len(inputs[key]) == 1]:
        if len(bottom) > 1 and len(users[bottom[-1]]) < len(users[bottom[0]]):
            break  # The last step passes its state to no other.
        bottom.append(max(following, key=lambda key: (to_go[key], len(operands[key]))))
    cells = {key: (step, 0) for step, key in enumerate(bottom)}
    for key, sources in inputs.items():
        if key not in cells and sources:
            step, row = max(cells[source] for source in sources)
            cells[key] = step, row + 1
        if key not in cells or len(set(sources)) < len(sources):
            return None
        step, row = cells[key]
        if not {cells[source] for source in sources} <= {(step - 1, row), (step, row - 1)}:
            return None
    is_grid = len(set(cells.values())) == len(cells) >= 2 * len(bottom) >= 2 * _FEWEST_STEPS
    return cells if is_grid else None


def _with_leaves(
    loop: Loop,
    inputs: Mapping[Hashable, list[Hashable]],
    operands: Mapping[Hashable, list[Hashable]],
    is_narrow: bool,
) -> Loop | None:
    """Give each leaf its place, or None if there is no room for one."""
    keys = {cell: key for key, cell in loop.cells.items()}
    for key, (step, row) in loop.cells.items():
        leaves = [source for source in operands[key] if source not in inputs]
        second = keys.get((1, row))
        if step == row == 0 and not is_narrow and len(operands[key]) == len(operands[second]):
            # The first state stands where the second step takes its own.
            loop.beside[key] = leaves.pop(operands[second].index(key))
        if row == 0:
            loop.below[key] = leaves
        elif len(leaves) + len(inputs[key]) > 2:
            return None
        elif leaves:
            loop.beside[key] = leaves[0]
    return loop


def lay_out(loop: Loop, schematic: Schematic, rooms: Mapping[Hashable, Room]) -> Layout:
    boxes = _boxes(loop, {key: room.body for key, room in rooms.items()})
    layout = Layout(False, ("most", False), crossings=0, returning=0)
    for key, body in boxes.items():
        layout.cards[key] = Place(body, *[Bounds.centred(*body.centre, 0, 0)] * 2)
    gathered = [w.source for w in schematic.wires if w.target in loop.ending[:1]]
    gathered.sort(key=lambda key: loop.cells[key])
    for i, wire in enumerate(schematic.wires):
        source, target = boxes[wire.source], boxes[wire.target]
        x, y = source.centre
        pen = Pen((x, source.top) if source.top > target.bottom else (source.right, y))
        if wire.target in loop.ending[:1]:
            _gather(pen, target, gathered.index(wire.source), len(gathered))
        else:
            pen.line_to((x, target.bottom) if source.top > target.bottom else (target.left, y))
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
        room = _WIRE + beside if beside and step else _SHORT_WIRE
        pitch = max(pitch, widths[row] + room)
    tops = list(accumulate(-height - _WIRE for height in heights))

    boxes = {}
    for key, (step, row) in loop.cells.items():
        x, y = step * pitch, tops[row] + heights[row] / 2
        box = boxes[key] = Bounds.centred(x, y, widths[row], heights[row])
        if key in loop.beside:
            size = sizes[loop.beside[key]]
            boxes[loop.beside[key]] = Bounds.centred(box.left - _WIRE - size[0] / 2, y, *size)
        leaves_below = loop.below.get(key, [])
        x -= (sum(sizes[leaf][0] + _SPACING for leaf in leaves_below) - _SPACING) / 2
        for leaf in leaves_below:
            width, height = sizes[leaf]
            boxes[leaf] = Bounds.centred(x + width / 2, height / 2, width, height)
            x += width + _SPACING
    if loop.ending:
        x = (steps - 1) * pitch / 2 - sizes[loop.ending[0]][0] / 2
        y = tops[-1] - 1.7 * _WIRE - max(sizes[key][1] for key in loop.ending) / 2
        for key in loop.ending:
            boxes[key] = Bounds.centred(x + sizes[key][0] / 2, y, *sizes[key])
            x += sizes[key][0] + _WIRE
    return boxes


def _gather(pen: Pen, total: Bounds, place: int, count: int) -> None:
    """Lead one of ``count`` wires into the bottom of the total, without crossing the others."""
    (x, y), end = pen.at, total.left + total.width * (place + 1) / (count + 1)
    # The further a wire comes from, the higher it runs.
    reach = abs(place - (count - 1) / 2) / ((count - 1) / 2)
    level = total.bottom + _WIRE * (1.4 - 0.75 * reach)
    if abs(end - x) < 1:
        pen.line_to((x, total.bottom))
    else:
        pen.turn_through((x, min(level, y)), (end, level), (end, total.bottom))
