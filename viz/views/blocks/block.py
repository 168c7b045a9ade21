"""The parts of an architecture diagram, before any is given a card."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from chalkgrad.autograd.node import Node


@dataclass(eq=False)
class Group:
    """An opened module, or one of several copies in a row. It is drawn as a frame."""

    title: str
    copies: int = 1
    shares_weights: bool = False


@dataclass(eq=False)
class Block:
    """A box: one call of a module, an op between modules, an input or an output."""

    title: str
    kind: str  # a module's kind, or "op", "gate", "input", "constant", "output" or "ellipsis"
    nodes: list[Node] = field(default_factory=list)
    inputs: list[Block] = field(default_factory=list)
    results: list[Node] = field(default_factory=list)  # the nodes that other blocks use
    parameters: list[Node] = field(default_factory=list)
    groups: tuple[Group, ...] = ()  # from the outside in
    module: Any = None
    hidden: list[Block] = field(default_factory=list)  # the copies that this one stands for
    step: int | None = None  # in an unrolled loop
    row: object = None  # the same for all the steps of one loop
    state: str = ""  # the name of what it hands to the next step

    @property
    def all_nodes(self) -> list[Node]:
        return [*self.nodes, *(node for copy in self.hidden for node in copy.all_nodes)]


def once_each(parts: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(parts))


def users_of(blocks: list[Block]) -> dict[Block, list[Block]]:
    users: dict[Block, list[Block]] = {block: [] for block in blocks}
    for block in blocks:
        for source in block.inputs:
            users[source].append(block)
    return users


def replaced(blocks: list[Block], substitutes: dict[Block, Block]) -> list[Block]:
    """The blocks, where each substitute takes the place and the users of those it stands for."""
    kept = once_each(substitutes.get(block, block) for block in reversed(blocks))[::-1]
    for block in kept:
        sources = once_each(substitutes.get(source, source) for source in block.inputs)
        block.inputs = [source for source in sources if source is not block]
    return kept


def merged(parts: list[Block], title: str, kind: str) -> Block:
    """One block for several, whose result is that of the last."""
    return Block(
        title,
        kind,
        [node for part in parts for node in part.all_nodes],
        [source for part in parts for source in part.inputs if source not in parts],
        parts[-1].results,
        once_each(weight for part in parts for weight in part.parameters),
        parts[-1].groups,
    )


def siblings(blocks: list[Block], level: int) -> list[list[Block]]:
    """The things directly inside a frame: each is one block, or all those of an inner frame."""
    members: dict[Group | Block, list[Block]] = {}
    for block in blocks:
        members.setdefault(block.groups[level] if block.groups[level:] else block, []).append(block)
    return list(members.values())


def in_reading_order(blocks: list[Block], level: int = 0) -> list[Block]:
    """Each block after its inputs, a frame's blocks together, and a side branch late."""
    items = siblings(blocks, level)
    item_of = {block: i for i, item in enumerate(items) for block in item}
    sources = [
        sorted({item_of[x] for block in item for x in block.inputs if x in item_of} - {i})
        for i, item in enumerate(items)
    ]
    depth: dict[int, int] = {}
    for i in _depth_first(sources):
        depth[i] = len(items[i]) + max((depth[j] for j in sources[i]), default=0)
    order = list(_depth_first([sorted(each, key=lambda j: -depth[j]) for each in sources]))
    outputs = [i for i in order if items[i][0].kind == "output"]
    for i in reversed(outputs):  # An output follows its source at once.
        order.remove(i)
        order.insert(order.index(sources[i][0]) + 1, i)
    return [
        block
        for item in (items[i] for i in order)
        for block in (in_reading_order(item, level + 1) if item[0].groups[level:] else item)
    ]


def _depth_first(sources: list[list[int]]) -> Iterator[int]:
    """Each number after its sources. A network may be too deep for recursion."""
    used = {j for each in sources for j in each}
    seen: set[int] = set()
    stack = [(-1, (i for i in range(len(sources)) if i not in used))]
    while stack:
        if (i := next((j for j in stack[-1][1] if j not in seen), None)) is not None:
            seen.add(i)
            stack.append((i, (j for j in sources[i])))
        elif (done := stack.pop()[0]) >= 0:
            yield done
