"""The numbers of both passes: the engine's own order and rules, run only as far as is asked."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.chain_rule import Totals, contributions
from chalkgrad.autograd.node import Node, read_only
from chalkgrad.autograd.ops.indexing import Patch
from chalkgrad.autograd.pullback import Pullback
from chalkgrad.nn import Module
from chalkgrad.viz.snapshot import Snapshot, as_roots

_CHEAP_TO_COPY = 64  # entries


def one_result(root: object) -> Node:
    if isinstance(root, Module):
        raise TypeError("expected a result, not a model; run it first, as in loss(model(X), y)")
    roots = as_roots(root)
    if len(roots) > 1:
        raise ValueError(f"expected one result, not {len(roots)}; add them up, or pick one")
    return roots[0]


def require_one_number(root: Node) -> None:
    if np.size(root.value) != 1:
        raise ValueError(
            f"a backward pass starts from one number, but this result has shape {root.shape}. "
            "Reduce it with .sum() or .mean() first"
        )


def chosen_nodes(wrt: Any, graph: Snapshot) -> list[Node]:
    """The nodes in ``wrt``, which must be ones that a gradient can reach."""
    if isinstance(wrt, str):
        raise TypeError(f"wrt takes the variable itself, not its name: wrt={wrt}, without quotes")
    nodes = as_roots(list(wrt) if isinstance(wrt, Iterator) else wrt)
    for node in nodes:
        if node not in graph.operands:
            raise ValueError(f"the result was not computed from wrt={node!r:.60}")
        if not node.requires_grad:
            raise ValueError("wrt needs no gradient; make it with requires_grad=True")
    return nodes


def value_seen(node: Node, graph: Snapshot) -> Any:
    """What the node held in the forward pass, whatever has been written to it since."""
    return read_only(node.call.out) if node.op else graph.value(node)


class Edge(NamedTuple):
    """A gradient's way into ``node``: from input ``position`` of ``via``, or else as the seed."""

    node: Node
    via: Node | None = None
    position: int = 0


class Passes:
    """Steps 0, 1, … are the ``results``, oldest first, and then the ``edges``, as visited."""

    def __init__(self, graph: Snapshot, wrt: Sequence[Node] | None = None) -> None:
        self.graph, self.root, self._wrt = graph, graph.roots[0], wrt
        self.results = [node for node in graph.nodes if node.op is not None]
        self._running = Totals()
        self._parts: list[Any] = []  # for each edge so far, what it added
        self._totals: list[Any] = []  # and the total after it, if that was cheap to keep
        self._patched: set[Node] = set()
        self._next_rule = 0

    @cached_property
    def _order(self) -> list[tuple[Node, list[int]]]:
        everything = [node for node in self.graph.nodes if node.requires_grad]
        order = Pullback(self.root, self._wrt or everything).order
        return [(via, positions) for via, positions in order if via in self.graph.operands]

    @cached_property
    def edges(self) -> list[Edge]:
        if not self.root.requires_grad:
            return []
        operands = self.graph.operands
        found = (Edge(operands[via][i], via, i) for via, inputs in self._order for i in inputs)
        return [Edge(self.root), *found]

    def __len__(self) -> int:
        return len(self.results) + len(self.edges)

    def edge(self, step: int) -> Edge | None:
        """The edge of a backward step."""
        return self.edges[step - len(self.results)] if step >= len(self.results) else None

    @cached_property
    def arrivals(self) -> dict[Node, list[int]]:
        """For each node that gets a gradient, the steps that add to it."""
        found = defaultdict(list)
        for step, edge in enumerate(self.edges, len(self.results)):
            found[edge.node].append(step)
        return dict(found)

    def is_computed(self, node: Node, step: int) -> bool:
        """Whether the node has its value once this step is done."""
        if node.op is None or step >= len(self.results):
            return True
        return step >= 0 and node.serial <= self.results[step].serial

    def contribution(self, step: int) -> Any:
        part = self._parts[self._run_to(step)]
        if type(part) is Patch:
            node = self.edges[step - len(self.results)].node
            part = part.add_to(np.zeros_like(node.value))
        return read_only(part)

    def gradient(self, node: Node, step: int) -> Any:
        """The node's gradient once this step is done, or None if nothing has come in yet."""
        arrivals = self.arrivals.get(node, [])
        count = bisect_right(arrivals, step)
        if not count:
            return None
        total = self._totals[self._run_to(arrivals[count - 1])]
        if total is None:
            again = Totals()
            for earlier in arrivals[:count]:
                again.add(node, self._parts[earlier - len(self.results)])
            total = again[node]
        return read_only(total)

    def _run_to(self, step: int) -> int:
        """Go on with the backward pass as far as this step, and return its place among edges."""
        place = step - len(self.results)
        if not self._parts:
            data = self.root.value
            self._add(np.ones_like(data) if isinstance(data, np.ndarray) else 1.0)
        if len(self._parts) <= place:
            with np.errstate(all="ignore"):
                while len(self._parts) <= place:
                    via, positions = self._order[self._next_rule]
                    for part in contributions(via, self._running[via], positions):
                        self._add(part)
                    self._next_rule += 1
        return place

    def _add(self, part: Any) -> None:
        node = self.edges[len(self._parts)].node
        self._running.add(node, part)
        total = self._running[node]
        if type(part) is Patch:
            self._patched.add(node)
        if node in self._patched:  # The next patch will be written into this very array.
            total = total.copy() if total.size <= _CHEAP_TO_COPY else None
        self._parts.append(part)
        self._totals.append(total)
