"""The recorded graph behind some results, read once so that it can be walked in both directions."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import are_equal
from chalkgrad.autograd.gradients import Gradients, walk_back
from chalkgrad.autograd.node import Array, Node, Operand, ancestors, read_only
from chalkgrad.autograd.ops.choices import isfinite, logical_or, where
from chalkgrad.autograd.ops.shapes import fresh
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value
from chalkgrad.autograd.vjp import vjp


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
    if node.op is fresh:
        return 0 if isinstance(node.inputs[0], Node) else None
    if node.op is where:
        test, factor, _ = node.inputs
        finite = test.inputs[1] if getattr(test, "op", None) is logical_or else None
        if isinstance(finite, Node) and finite.op is isfinite and np.all(finite.value):
            return 1 if finite.inputs[0] is factor and factor.shape == node.shape else None
    return None


class Snapshot:
    """``nodes``, inputs first, and for each its ``operands``: nodes and plain numbers.

    Every number here belongs to the pass that made the roots, whatever has been updated since.

    - An array that was used as a constant gets a leaf, so that it can be named and drawn.
    - A leaf that was updated between two of its uses gets a second leaf for the later numbers.
    - Results that only pass an input on are left out, unless they are ``named``.
    """

    def __init__(
        self,
        roots: Iterable[Node],
        named: Iterable[Node] = (),
        history: Collection[Node] = (),
        array_name: Callable[[Array], str | None] = lambda array: None,
    ) -> None:
        """``history`` is the roots' ancestors, from a caller that has them already.

        Constant arrays to which ``array_name`` gives the same name share a leaf.
        """
        self.roots = list(roots)
        self.nodes: list[Node] = []
        self.operands: dict[Node, tuple[Operand, ...]] = {}
        self.constants: dict[str | int, Node] = {}  # by name, or else by id
        self.versions: dict[Node, list[Node]] = {}  # the later leaves of one that was updated
        self._array_name = array_name
        self._seen: dict[Node, Any] = {}  # what each leaf held when it was used
        self._skipped: dict[Node, Node] = {}  # each result that is left out, and what it passes on
        kept = {*self.roots, *named}
        for node in history or ancestors(*self.roots):
            operands = self._operands_of(node) if node.op else ()
            if (position := passed_on(node)) is not None and not (node in kept or node.label):
                self._skipped[node] = operands[position]
            else:
                self._add(node, operands)
        if self._skipped:  # What served only those results goes with them.
            needed = set(self.roots)
            for node in reversed(self.nodes):
                needed.update(self.inputs(node) if node in needed else ())
            self.nodes = [node for node in self.nodes if node in needed]
            self.operands = {node: self.operands[node] for node in self.nodes}

    def _add(self, node: Node, operands: tuple[Operand, ...] = ()) -> Node:
        self.operands[node] = operands
        self.nodes.append(node)
        return node

    def _operands_of(self, node: Node) -> tuple[Operand, ...]:
        call, operands = node.call, []
        for source, seen in zip(call.inputs, call.operands, strict=True):
            if not isinstance(source, Node):
                operands.append(self._constant(source) if getattr(source, "ndim", 0) else source)
            elif source.op is None:
                operands.append(source if seen is None else self._version(source, seen))
            else:
                made = source._call.out if source._call else source._numbers
                if seen is not made and seen is not None and not are_equal(made, seen):
                    raise _overwritten(source)
                operands.append(self._skipped.get(source, source))
        return tuple(operands)

    def _constant(self, array: Array) -> Node:
        key = self._array_name(array) or id(array)
        if key not in self.constants:
            self.constants[key] = self._add(Tensor(array))
        return self.constants[key]

    def _version(self, leaf: Node, seen: Any) -> Node:
        """The node for this leaf as it was when it held the numbers ``seen``."""
        first = self._seen.setdefault(leaf, seen)
        if first is seen or are_equal(first, seen):
            return leaf
        versions = self.versions.setdefault(leaf, [])
        if not versions or not are_equal(self._seen[versions[-1]], seen):
            later = Tensor(seen) if isinstance(leaf, Tensor) else Value(seen)
            later.requires_grad, later.serial = leaf.requires_grad, leaf.serial
            self._seen[later] = seen
            versions.append(self._add(later))
        return versions[-1]

    def with_versions(self, node: Node) -> list[Node]:
        """The node, and if it is a leaf that was updated, the leaves for its later numbers."""
        return [node, *self.versions.get(node, ())]

    @cached_property
    def originals(self) -> dict[Node, Node]:
        """For each of those later leaves, the user's own."""
        return {later: leaf for leaf, versions in self.versions.items() for later in versions}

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
        """What a result came to, or what a leaf held when it was used."""
        if node.op is not None:
            return read_only(node.call.out)
        if node in self._seen:
            seen = self._seen[node]
            return read_only(seen) if isinstance(node, Tensor) else float(seen)
        if not self.users[node] or not node.shape:
            return node.value
        # It is large and was only indexed, so just the entries that were picked have been saved.
        entries = np.array(node.value)
        for user in self.users[node]:
            op, call = user.op, user.call
            if op and op.write_back and call.operands[0] is None:
                op.write_back(entries, call.out, *call.operands[1:], **call.params)
        return entries

    @cached_property
    def differentiated(self) -> Node | None:
        """The root whose gradients are shown: the first that has had its ``backward()``.

        A worksheet sets it, to have the gradients without that.
        """
        return next((root for root in self.roots if root._seed is not None), None)

    def gradient(self, node: Node) -> Any:
        """The gradient of that root alone, or None. ``.grad`` may add up several passes."""
        return read_only(self._gradients.total(node))

    @cached_property
    def _gradients(self) -> Gradients:
        gradients = Gradients()

        def pass_back(node: Node) -> None:
            if (g := gradients.total(node)) is not None:
                sources = [self.operands[node][position] for position in node.call.wanted]
                gradients.add(zip(sources, [part for _, part in vjp(node, g)], strict=True))

        if (root := self.differentiated) is not None:
            ones = np.ones_like(root.value) if isinstance(root, Tensor) else 1.0
            gradients.sums[root] = ones if root._seed is None else root._seed
            walk_back([node for node in reversed(self.nodes) if node.op], pass_back)
        return gradients


def _overwritten(result: Any) -> ValueError:
    return ValueError(
        f"the result of {result.op.name} was overwritten through .data or under no_grad and then"
        " used, so no figure of this graph would add up. Compute the new numbers with an op, or put"
        " them in a new leaf"
    )
