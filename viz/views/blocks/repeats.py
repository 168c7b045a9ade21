"""Copies in a row become one, in a frame marked ×N. They must record the very same ops."""

from functools import cache
from typing import Any

from chalkgrad.autograd.node import Node
from chalkgrad.viz.views.blocks.architecture import Architecture, label_of
from chalkgrad.viz.views.blocks.block import Block, Group, once_each, siblings, users_of

_LONGEST_PERIOD = 12


def fold_repeats(blocks: list[Block], architecture: Architecture) -> list[Block]:
    """``blocks`` are in reading order."""
    folder = _Folder(blocks, architecture)
    folder.fold(blocks, 0)
    substitutes = folder.substitutes
    for copy, first in substitutes.items():  # A copy's first may be a copy inside an outer one.
        while first in substitutes:
            first = substitutes[copy] = substitutes[first]
    kept = [block for block in blocks if block not in substitutes]
    for block in kept:
        block.inputs = once_each(substitutes.get(source, source) for source in block.inputs)
    return kept


class _Folder:
    def __init__(self, blocks: list[Block], architecture: Architecture) -> None:
        self.users, self.architecture = users_of(blocks), architecture
        self.substitutes: dict[Block, Block] = {}
        self._settings = cache(_settings)  # Each node is compared once for every period.

    def fold(self, blocks: list[Block], level: int) -> None:
        items = siblings(blocks, level)
        while items:
            periods = range(1, min(_LONGEST_PERIOD, len(items) // 2) + 1)
            runs = [(period, self._copies(items, period)) for period in periods]
            # Two plain layers are as quickly read as one with a frame.
            runs = [(p, run) for p, run in runs if len(run) > (1 if _is_large(run[0]) else 2)]
            period, run = max(runs, key=lambda each: each[0] * len(each[1]), default=(1, []))
            titled = [item[0].groups[level] for item in items[:period] if item[0].groups[level:]]
            for item in items[:period]:
                if item[0].groups[level:]:
                    self.fold(item, level + 1)
            if run:
                self._keep_first(run, level, titled[0] if titled and period == 1 else None)
            items = items[period * max(len(run), 1) :]

    def _keep_first(self, run: list[list[Block]], level: int, group: Group | None) -> None:
        if group is None:
            group = Group("")
            for block in run[0]:
                block.groups = (*block.groups[:level], group, *block.groups[level:])
        group.copies, group.shares_weights = len(run), bool(_weights(run[0]) & _weights(run[1]))
        for copy in run[1:]:
            for first, block in zip(run[0], copy, strict=True):
                first.hidden.append(block)
                self.substitutes[block] = first

    def _copies(self, items: list[list[Block]], period: int) -> list[list[Block]]:
        """The first ``period`` items, and each copy that takes over from the one before."""
        chunks = (items[i : i + period] for i in range(0, len(items) - period + 1, period))
        run: list[list[Block]] = []
        used: set[Node] = set()
        for chunk in chunks:
            copy = [block for item in chunk for block in item]
            if run and not self._continues(run, used, copy):
                break
            run.append(copy)
            used |= _weights(copy)
        return run

    def _continues(self, run: list[list[Block]], used: set[Node], copy: list[Block]) -> bool:
        """Whether ``copy`` takes over from a run that has ``used`` these weights."""
        last = run[-1]
        if [(b.title, b.kind) for b in last] != [(b.title, b.kind) for b in copy]:
            return False
        before, now = _sources(last), _sources(copy)
        if len(before) != len(now) or last[-1] not in now:
            return False
        # Other inputs, such as a mask, must be the same for every copy.
        if any(b is not last[-1] and b is not a for a, b in zip(before, now, strict=True)):
            return False
        if len(run) > 1 and before[now.index(last[-1])] is not run[-2][-1]:
            return False
        if any(user not in last + copy for block in last for user in self.users[block]):
            return False
        if any(user not in copy for block in copy[:-1] for user in self.users[block]):
            return False
        # Either all copies have the same weights, or no two share one. The first two decide which.
        first, second, weights = map(_weights, (run[0], (run[1:2] or [copy])[0], copy))
        is_uniform = weights == first if first & second else used.isdisjoint(weights)
        return is_uniform and self._recipe(last) == self._recipe(copy)

    def _recipe(self, blocks: list[Block]) -> list[Any]:
        """The ops, their settings, shapes and wiring, with nodes numbered as they come up."""
        numbers: dict[Node, int] = {}

        def described(x: Any) -> Any:
            return (numbers.setdefault(x, len(numbers)), x.shape) if isinstance(x, Node) else x

        def step(node: Node) -> tuple[Any, ...]:
            operands = [described(x) for x in self.architecture.graph.operands[node]]
            return self._settings(node), described(node), operands

        return [step(node) for block in blocks for node in block.nodes]


def _settings(node: Node) -> tuple[Any, ...]:
    # The label has settings that no op records, such as an idle dropout's probability.
    layer = node.op and node.module_call and label_of(node.module_call.module)
    return node.op, repr(node.params), layer


def _is_large(blocks: list[Block]) -> bool:
    return len(blocks) > 3 or any(block.kind == "block" for block in blocks)


def _sources(blocks: list[Block]) -> list[Block]:
    return once_each(x for block in blocks for x in block.inputs if x not in blocks)


def _weights(blocks: list[Block]) -> set[Node]:
    return {weight for block in blocks for weight in block.parameters}
