"""What the boxes of an architecture diagram say, as a schematic and as a table."""

from collections.abc import Hashable, Iterable, Set
from math import prod

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.graph.model_runs import STAND_IN_ROWS
from chalkgrad.viz.layout.schematic import Card, Frame, Note, Role, Schematic, Wire
from chalkgrad.viz.views.blocks.architecture import Architecture
from chalkgrad.viz.views.blocks.block import Block, Group, once_each
from chalkgrad.viz.views.options import Options

_ROLES: dict[str, Role] = {"input": "input", "constant": "input", "output": "output"}
_SMALL = ("activation", "dropout", "op", "gate", "normalization")  # These seldom change a shape.


def size_of(weights: Iterable[Node]) -> int:
    return sum(prod(weight.shape) for weight in set(weights))


def _shape(block: Block, architecture: Architecture) -> str:
    """The shapes of what leaves a block."""

    def written(node: Node) -> str:
        sizes = list(map(str, node.shape))
        is_batch = architecture.names.batch_axis and block.kind != "constant"
        if is_batch and node.shape[:1] == (STAND_IN_ROWS,):
            sizes[0] = "$n$"
        return "×".join(sizes)

    return "\n".join(once_each(filter(None, map(written, block.results)))[:3])


def _heading(group: Group) -> str:
    copies = f"×{group.copies}" + ", same weights" * group.shares_weights
    return " ".join(filter(None, [group.title.replace("\n", " "), copies * (group.copies > 1)]))


def _new_weights(blocks: list[Block]) -> dict[Block, list[Node]]:
    """Each weight counts where it is first used."""
    seen: set[Node] = set()
    new = {}
    for block in blocks:
        new[block] = [weight for weight in block.parameters if weight not in seen]
        seen.update(_with_copies(block))
    return new


def _with_copies(block: Block) -> list[Node]:
    return [*block.parameters, *(weight for copy in block.hidden for weight in _with_copies(copy))]


def _count(block: Block, new: list[Node]) -> str:
    if not new:
        return "same weights" if block.parameters else ""
    count = f"{size_of(new):,} param{'s' * (size_of(new) != 1)}"
    return count if len(new) == len(block.parameters) else f"{count}\nand shared ones"


def _total(architecture: Architecture) -> str:
    used = size_of(architecture.weights.values())
    total = f"{used:,} parameter{'s' * (used != 1)}"
    root = architecture.root
    unused = size_of(set(root.module.parameters()) - set(architecture.weights)) if root else 0
    return f"{total}, and {unused:,} more that this output doesn't use" if unused else total


def block_schematic(blocks: list[Block], architecture: Architecture, options: Options) -> Schematic:
    cards: dict[Hashable, Card] = {}
    members: dict[Group, list[Block]] = {}
    for number, (block, new) in enumerate(_new_weights(blocks).items()):
        is_gate, nodes = block.kind == "gate", block.all_nodes
        shows_shape = options.shapes and not _keeps_shape(block)
        cards[block] = Card(
            "" if is_gate else block.title,
            _ROLES.get(block.kind, "parameter" if block.parameters else "result"),
            detail=Note(_shape(block, architecture) if shows_shape else ""),
            value=Note(_count(block, new)),
            gate=block.title if is_gate else None,
            lit=None if options.highlight.isdisjoint(nodes) else "highlight",
            kind=block.kind,
            id=f"block-{number}",
            nodes=tuple(once_each(nodes)),
        )
        for group in block.groups:
            members.setdefault(group, []).append(block)
    wires = [
        Wire(
            source,
            block,
            position,
            Note(_state_passed(source, block), "ink"),
            "highlight" if _carries(source, block, architecture, options.highlight) else None,
        )
        for block in blocks
        for position, source in enumerate(block.inputs)
    ]
    frames = [Frame(_heading(g), tuple(inside)) for g, inside in members.items() if _heading(g)]
    caption = [Note(_total(architecture))] if options.legend and architecture.weights else []
    return Schematic(cards, tuple(wires), options.title, tuple(caption), frames=tuple(frames))


def _keeps_shape(block: Block) -> bool:
    """Whether a small block plainly has the shape of its input, and so need not repeat it."""
    if block.kind == "op" and len({x.shape for s in block.inputs for x in s.results}) > 1:
        return False  # The reader can't tell which input's shape it keeps.
    shapes = {node.shape for node in block.results}
    return block.kind in _SMALL and any(
        shapes <= {node.shape for node in source.results} for source in block.inputs
    )


def _state_passed(source: Block, block: Block) -> str:
    """The name of the state on a wire from one step of a loop to the next, and otherwise ""."""
    is_next = source.row is block.row and block.kind in (source.kind, "recurrent", "ellipsis")
    return source.state if is_next else ""


def _carries(source: Block, block: Block, architecture: Architecture, lit: frozenset[Node]) -> bool:
    """Whether a wire joins two highlighted nodes."""
    ends = lit.intersection(source.all_nodes)
    inputs = (
        x for n in lit.intersection(block.all_nodes) for x in [n, *architecture.graph.inputs(n)]
    )
    return any(x in ends and x not in architecture.weights for x in inputs)


def block_table(blocks: list[Block], architecture: Architecture, hidden: Set[Hashable]) -> str:
    """A line for each block: what it is, where its inputs come from, its shape and its weights."""
    rows = [("", "block", "from", "module", "output", "parameters")]
    numbers = {
        block: "⋯" if block in hidden else str(number) for number, block in enumerate(blocks, 1)
    }
    opened: set[Group] = set()
    for i, (block, new) in enumerate(_new_weights(blocks).items()):
        if block in hidden:
            continue
        groups = [group for group in block.groups if _heading(group)]
        for level, group in enumerate(groups):
            if group not in opened:
                opened.add(group)
                rows.append(("", "  " * level + plain(_heading(group)), "", "", "", ""))
        follows = block.inputs == blocks[i - 1 : i] and hidden.isdisjoint(block.inputs)
        rows.append(
            (
                numbers[block],
                "  " * len(groups) + plain(block.title).replace("\n", " "),
                "" if follows else ", ".join(numbers[source] for source in block.inputs),
                "" if block.module is None else architecture.names.modules.name(block.module),
                plain(_shape(block, architecture)).replace("\n", ", "),
                f"{size_of(new):,}" if new else "shared" if block.parameters else "",
            )
        )
    columns = [
        [cell.rjust(width) if i in (0, 5) else cell.ljust(width) for cell in column]
        for i, column in enumerate(zip(*rows, strict=True))
        if any(column[1:]) and (width := max(map(len, column)))
    ]
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    return "\n".join([*lines, _total(architecture)])
