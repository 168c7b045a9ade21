"""Giving each block of a recurrent network a column, which is its step, and a level."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from chalkgrad.viz.layout.block_steps import Spot
from chalkgrad.viz.views.blocks.block import Block, merged, replaced, users_of

_MOST_STEPS = 5  # A longer sequence shows its first steps and its last.
_FIRST_STEPS = 3


def unrolled(blocks: list[Block], may_skip: bool) -> dict[Block, Spot] | None:
    """Each block's spot, inputs first, or None if the blocks don't form a grid."""
    rows = defaultdict(list)
    for block in blocks:
        if block.step is not None:
            rows[block.row].append(block)
    lengths = {len(cells) for cells in rows.values()}
    if len(lengths) != 1:
        return None
    (steps,) = lengths
    blocks = _with_an_input_for_each_step(blocks, steps)
    columns = {cell: (cell.step or 0, cell.step or 0) for cells in rows.values() for cell in cells}
    blocks = _with_states_at_the_ends(blocks, list(rows.values()), columns)
    users = users_of(blocks)
    for block in blocks:
        if block not in columns and (spans := [columns[x] for x in block.inputs if x in columns]):
            columns[block] = min(first for first, _ in spans), max(last for _, last in spans)
    for block in reversed(blocks):
        if block not in columns:
            spans = [columns[user] for user in users[block]] or [(0, 0)]
            columns[block] = min(first for first, _ in spans), max(last for _, last in spans)
    if (levels := _levels(blocks, columns)) is None:
        return None
    spots = {block: Spot(levels[block], *columns[block]) for block in blocks}
    return _without_the_middle(spots, steps) if may_skip and steps > _MOST_STEPS else spots


def _with_an_input_for_each_step(blocks: list[Block], steps: int) -> list[Block]:
    """An input that is only read a step at a time becomes x₁, x₂, …"""
    for source, users in users_of(blocks).items():
        if source.kind != "input" or len(users) < steps:
            continue
        name = source.title if source.title.startswith("$") else f"{source.title}$$"
        titles = [f"{name[:-1]}{{}}_{{{t + 1}}}$" for t in range(steps)]
        at = blocks.index(source)
        if all(
            user.step is not None
            and user.kind == "recurrent"
            and hasattr(user.module, "_unrolling")
            for user in users
        ):
            inputs = [Block(title, "input", source.nodes) for title in titles]
            for cell in users:
                cell.inputs[cell.inputs.index(source)] = inputs[cell.step or 0]
            blocks = [*blocks[:at], *inputs, *blocks[at + 1 :]]
        elif [_position(user) for user in users] == list(range(steps)):
            for title, piece in zip(titles, users, strict=True):
                piece.title, piece.kind, piece.inputs = title, "input", []
                piece.nodes += source.nodes
            blocks = [*blocks[:at], *blocks[at + 1 :]]
    return blocks


def _position(block: Block) -> int | None:
    """The t of x[t] or x[:, t]."""
    if block.kind != "reshape" or len(block.nodes) != 1:
        return None
    key = block.nodes[0].params.get("key")
    parts = [x for x in (key if isinstance(key, tuple) else [key]) if not _is_whole(x)]
    return parts[0] if len(parts) == 1 and isinstance(parts[0], int) else None


def _is_whole(part: object) -> bool:
    return part is Ellipsis or (isinstance(part, slice) and part == slice(None))


def _with_states_at_the_ends(
    blocks: list[Block], rows: list[list[Block]], columns: dict[Block, tuple[int, int]]
) -> list[Block]:
    """A first state stands before its row, and the last state of a layer after it."""
    firsts: list[Block] = []
    for cells in rows:
        cell, steps = cells[0], len(cells)
        extra = len(cell.inputs) - len(cells[1].inputs) + 1
        width = cell.results[0].shape[-1:]
        leaves = [x for x in cell.inputs if not x.inputs and x not in cells[1].inputs]
        leaves = [x for x in leaves if x.results and x.results[0].shape[-1:] == width]
        leaves.sort(key=lambda x: len(x.nodes))  # A step's input also stands for the sequence.
        if leaves := leaves[: max(extra, 0)]:
            first = merged(
                leaves, ", ".join(dict.fromkeys(x.title for x in leaves)), leaves[0].kind
            )
            cell.inputs = [first, *(x for x in cell.inputs if x not in leaves)]
            first.row, column = cell.row, -1 if cell.step == 0 else steps
            columns[first] = column, column
            firsts.append(first)
    ends = {cells[-1] for cells in rows}
    for block in blocks:
        is_state = block.module is None and block.kind == "reshape" and block.step is None
        if (
            is_state
            and block.inputs
            and ends.issuperset(block.inputs)
            and not _is_one_of_many(block, blocks)
        ):
            block.row, columns[block] = block.inputs[-1].row, (len(rows[0]), len(rows[0]))
    blocks = firsts + blocks
    used = {x for block in blocks for x in block.inputs}
    return [block for block in blocks if block in used or block.kind == "output"]


def _is_one_of_many(block: Block, blocks: list[Block]) -> bool:
    return sum(other.title == block.title for other in blocks) > 1


def _levels(blocks: list[Block], columns: dict[Block, tuple[int, int]]) -> dict[Block, int] | None:
    """The lowest free level above a block's inputs. The blocks of a row share theirs."""
    members: dict[Hashable, list[Block]] = defaultdict(list)
    for block in blocks:
        members[block if block.row is None else id(block.row)].append(block)
    key_of = {block: key for key, each in members.items() for block in each}
    below = {
        key: [key_of[x] for block in each for x in block.inputs if key_of[x] != key]
        for key, each in members.items()
    }
    try:
        order = list(TopologicalSorter(below).static_order())
    except CycleError:
        return None
    levels: dict[Hashable, int] = {}
    taken: dict[int, set[int]] = defaultdict(set)

    def covered(key: Hashable) -> set[int]:
        return {c for x in members[key] for c in range(columns[x][0], columns[x][1] + 1)}

    for key in order:
        level = max((levels[x] + 1 for x in below[key]), default=0)
        while taken[level] & covered(key):
            level += 1
        levels[key] = level
        taken[level] |= covered(key)
    return {block: levels[key_of[block]] for block in blocks}


def _without_the_middle(spots: dict[Block, Spot], steps: int) -> dict[Block, Spot]:
    def column(step: int) -> int:
        return min(step, _FIRST_STEPS) if step < steps - 1 else step - steps + _FIRST_STEPS + 2

    middle = defaultdict(list)
    for block, spot in spots.items():
        if column(spot.first) == column(spot.last) == _FIRST_STEPS:
            middle[spot.level].append(block)
    substitutes: dict[Block, Block] = {}
    spots = {x: Spot(level, column(a), column(b)) for x, (level, a, b) in spots.items()}
    blocks = list(spots)
    for parts in middle.values():
        dots = replace(merged(parts, r"$\cdots$", "ellipsis"), results=[], parameters=[])
        dots.row, dots.state = parts[-1].row, parts[-1].state
        substitutes |= dict.fromkeys(parts, dots)
        spots[dots] = spots[parts[0]]
    return {block: spots[block] for block in replaced(blocks, substitutes)}
