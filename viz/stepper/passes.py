"""The numbers of both passes: the engine's own order and rules, run only as far as is asked."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.gradients import Gradients, walk_back
from chalkgrad.autograd.node import Node, read_only
from chalkgrad.autograd.ops.indexing import SparseGradient
from chalkgrad.autograd.transforms.pullback import Pullback
from chalkgrad.autograd.vjp import dense, vjp
from chalkgrad.viz.graph.snapshot import Snapshot


class Edge(NamedTuple):
    """A gradient's way into ``node``: from input ``position`` of ``via``, or else as the seed."""

    node: Node
    via: Node | None = None
    position: int = 0


class Passes:
    """Steps 0, 1, … are the ``results``, oldest first, and then the ``edges``, as visited.

    ``backward()`` keeps only each node's final gradient. This keeps what every edge added, and the
    total after it, so that a stepper can go to any step in any order.
    """

    def __init__(self, graph: Snapshot, wrt: Sequence[Node] | None = None) -> None:
        self.graph, self.root, self.wrt = graph, graph.roots[0], wrt
        self.results = [node for node in graph.nodes if node.op is not None]
        self._running = Gradients()
        self._parts: list[Any] = []  # for each edge so far, what it added
        self._totals: list[Any] = []  # and the total after it, if no sparse part has gone in
        self._has_sparse_part: set[Node] = set()

    @cached_property
    def _positions(self) -> dict[Node, list[int]]:
        """For each result that passes a gradient back, newest first, the inputs that get one."""
        everything = [node for node in self.graph.nodes if node.requires_grad]
        found = Pullback(self.root, self.wrt or everything).positions
        return {via: positions for via, positions in found.items() if via in self.graph.operands}

    @cached_property
    def _waiting(self) -> Iterator[Node]:
        """The results that the walk has yet to visit."""
        return iter(self._positions)

    @property
    def goes_back(self) -> bool:
        """Whether there is a backward pass. A result with several entries has none."""
        return self.root.requires_grad and np.size(self.root.value) == 1

    @cached_property
    def edges(self) -> list[Edge]:
        if not self.goes_back:
            return []
        operands = self.graph.operands
        order = self._positions.items()
        found = (Edge(operands[via][i], via, i) for via, positions in order for i in positions)
        return [Edge(self.root), *found]

    def __len__(self) -> int:
        return len(self.results) + len(self.edges)

    def edge(self, step: int) -> Edge | None:
        """The edge of a backward step."""
        is_backward = len(self.results) <= step < len(self)
        return self.edges[step - len(self.results)] if is_backward else None

    @cached_property
    def arrivals(self) -> dict[Node, list[int]]:
        """For each node that gets a gradient, the steps that add to it."""
        found = defaultdict(list)
        for step, edge in enumerate(self.edges, len(self.results)):
            found[edge.node].append(step)
        return dict(found)

    @property
    def leaves(self) -> list[Node]:
        """The leaves that get a gradient."""
        return [x for x in self.graph.nodes if x.op is None and x in self.arrivals]

    def is_computed(self, node: Node, step: int) -> bool:
        """Whether the node has its value once this step is done."""
        if node.op is None or step >= len(self.results):
            return True
        return step >= 0 and node.serial <= self.results[step].serial

    def contribution(self, step: int) -> Any:
        """What a backward step adds to the gradient of its node."""
        place = self._run_to(step)
        return read_only(dense(self._parts[place], self.edges[place].node))

    def gradient(self, node: Node, step: int) -> Any:
        """The node's gradient once this step is done, or None if nothing has come in yet."""
        arrivals = self.arrivals.get(node, [])
        count = bisect_right(arrivals, step)
        if not count:
            return None
        total = self._totals[self._run_to(arrivals[count - 1])]
        if total is None:  # It was not kept, so its parts are added up again.
            again = Gradients()
            again.add((node, self._parts[i - len(self.results)]) for i in arrivals[:count])
            total = again.total(node)
        return read_only(total)

    def _run_to(self, step: int) -> int:
        """Go on with the backward pass as far as this step, and return its place among edges."""
        place = step - len(self.results)
        if not self._parts:
            self._start()
        while len(self._parts) <= place:
            walk_back([next(self._waiting)], self._pass_back)
        return place

    @property
    def _seed(self) -> Any:
        data = self.root.value
        return np.ones_like(data) if isinstance(data, np.ndarray) else 1.0

    def _start(self) -> None:
        self._add(self._seed)

    def _pass_back(self, via: Node) -> None:
        for _, part in vjp(via, self._running.total(via), self._positions[via]):
            self._add(part)

    def _add(self, part: Any) -> None:
        node = self.edges[len(self._parts)].node
        self._running.add([(node, part)])
        # A loop over n rows has n sparse parts, and a whole array for each total would be too much.
        if type(part) is SparseGradient:
            self._has_sparse_part.add(node)
        self._parts.append(part)
        self._totals.append(None if node in self._has_sparse_part else self._running.total(node))
