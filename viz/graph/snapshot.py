"""The recorded graph behind some results, read once so that it can be walked in both directions."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node, Operand, ancestors
from chalkgrad.autograd.op import OPS
from chalkgrad.autograd.tensor import Tensor


def as_roots(results: object) -> list[Node]:
    """The nodes in a node, or in lists of them, once each."""
    if isinstance(results, Node):
        return [results]
    if isinstance(results, np.ndarray) and results.dtype == object:
        results = results.ravel().tolist()
    if not isinstance(results, list | tuple):
        kind = type(results).__name__
        raise TypeError(
            f"expected a Value, a Tensor or a list of them, not {kind}. Only they record a graph, "
            "so pass the result itself rather than its .data or .item()"
        )
    if not results:
        raise ValueError("there is nothing to show: the list of results is empty")
    return list(dict.fromkeys(root for result in results for root in as_roots(result)))


def passed_on(node: Node) -> int | None:
    """The position of the input that a node only repeats. ``grad`` copies its argument to keep
    nested derivatives apart, and guards each factor against inf; neither is part of the maths."""
    if node.op is OPS["_fresh"]:
        return 0 if isinstance(node.inputs[0], Node) else None
    if node.op is OPS["where"]:
        test, factor, _ = node.inputs
        finite = test.inputs[1] if getattr(test, "op", None) is OPS["logical_or"] else None
        if isinstance(finite, Node) and finite.op is OPS["isfinite"] and np.all(finite.value):
            return 1 if finite.inputs[0] is factor and factor.shape == node.shape else None
    return None


class Snapshot:
    """``nodes``, inputs first, and for each its ``operands``: nodes and plain numbers.

    An array that was used as a constant gets a leaf here, so that it can be named and drawn.
    Results that only pass an input on are left out, unless they are ``named``.
    """

    def __init__(
        self, roots: Iterable[Node], named: Iterable[Node] = (), history: Collection[Node] = ()
    ) -> None:
        """``history`` is the roots' ancestors, from a caller that has them already."""
        self.roots = list(roots)
        self.nodes: list[Node] = []
        self.operands: dict[Node, tuple[Operand, ...]] = {}
        self.constants: dict[int, Node] = {}
        kept = {*self.roots, *named}
        originals: dict[Node, Node] = {}
        for node in history or ancestors(*self.roots):
            operands = tuple(node.call.inputs) if node.op else ()
            if originals:
                operands = tuple(
                    originals.get(x, x) if isinstance(x, Node) else x for x in operands
                )
            if (position := passed_on(node)) is not None and not (node in kept or node.label):
                originals[node] = operands[position]
                continue
            if np.ndarray in map(type, operands):
                operands = tuple(map(self._with_leaf, operands))
            self.operands[node] = operands
            self.nodes.append(node)
        if originals:  # What served only those results goes with them.
            needed = set(self.roots)
            for node in reversed(self.nodes):
                needed.update(self.inputs(node) if node in needed else ())
            self.nodes = [node for node in self.nodes if node in needed]
            self.operands = {node: self.operands[node] for node in self.nodes}

    def _with_leaf(self, operand: Operand) -> Operand:
        if not isinstance(operand, np.ndarray) or not operand.ndim:
            return operand
        if id(operand) not in self.constants:
            leaf = self.constants[id(operand)] = Tensor(operand)
            self.operands[leaf] = ()
            self.nodes.append(leaf)
        return self.constants[id(operand)]

    def inputs(self, node: Node) -> list[Node]:
        return [operand for operand in self.operands[node] if isinstance(operand, Node)]

    def edges(self, node: Node) -> list[tuple[int, Node]]:
        """The node's inputs, each with its position among the operands."""
        return [(i, x) for i, x in enumerate(self.operands[node]) if isinstance(x, Node)]

    @cached_property
    def users(self) -> dict[Node, list[Node]]:
        """For each node, the nodes computed from it, oldest first and once for each edge."""
        users: dict[Node, list[Node]] = {node: [] for node in self.nodes}
        for node, operands in self.operands.items():
            for operand in operands:
                if isinstance(operand, Node):
                    users[operand].append(node)
        return users

    def value(self, node: Node) -> Any:
        """What the node held when it was used. A parameter may have been updated since."""
        if node.op is not None or not self.users[node]:
            return node.value
        user = self.users[node][-1]
        return next(user.operands[i] for i, source in self.edges(user) if source is node)
