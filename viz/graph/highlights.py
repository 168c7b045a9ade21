"""The nodes that ``draw``'s ``highlight`` and ``path`` pick out."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from chalkgrad.autograd.node import Node
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.snapshot import as_roots


def highlighted(names: Names, highlight: Any, path: Any) -> frozenset[Node]:
    def inside(nodes: Any, option: str) -> list[Node]:
        found = as_roots(list(nodes) if isinstance(nodes, Iterator | set) else nodes)
        for node in found:
            if node not in names.graph.operands:
                raise ValueError(f"{option}= has {node!r}, but the result was not computed from it")
        return found

    empty = isinstance(highlight, list | tuple) and not highlight
    chosen = [] if empty or highlight is None else inside(highlight, "highlight")
    lit = {version for node in chosen for version in names.graph.with_versions(node)}
    if path is not None:
        stops = sorted(inside(path, "path"), key=lambda node: node.serial)
        legs: Iterable[tuple[Node, list[Node]]] = (
            [(a, [b]) for a, b in pairwise(stops)]
            if len(stops) > 1
            else [(stops[0], names.graph.roots)]
        )
        for start, ends in legs:
            lit |= _between(start, ends, names)
    return frozenset(lit)


def _between(start: Node, ends: list[Node], names: Names) -> set[Node]:
    graph = names.graph
    after, before = set(graph.with_versions(start)), set(ends)
    for node in graph.nodes:
        if not after.isdisjoint(graph.inputs(node)):
            after.add(node)
    for node in reversed(graph.nodes):
        if node in before:
            before.update(graph.inputs(node))
    reached = after & before
    if not reached:
        raise ValueError(f"there is no path from {names[start]} to {names[ends[0]]}")
    return reached
