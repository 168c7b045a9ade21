"""What one run of a function did, beyond what its graph shows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextvars import ContextVar
from typing import NoReturn

from chalkgrad.autograd.compiler.chance import Draws
from chalkgrad.autograd.compiler.errors import CompileError, refusal
from chalkgrad.autograd.node import Node, Operand, serials
from chalkgrad.autograd.tracing import Trace

active: ContextVar[Recorder | None] = ContextVar("recorder", default=None)


def behind(
    roots: Iterable[Operand], sources: Callable[[Node], Iterable[Operand]]
) -> Iterator[Node]:
    """The nodes among the roots, and all that `sources` leads to from them."""
    found = list(dict.fromkeys(x for x in roots if isinstance(x, Node)))
    seen = set(found)
    for node in found:
        yield node
        for source in sources(node):
            if isinstance(source, Node) and source not in seen:
                seen.add(source)
                found.append(source)


class Recorder:
    """`watch` fills this in."""

    def __init__(self, plain: Set[Node]) -> None:
        self._plain = plain  # the stand-ins for arguments that are not nodes
        self.start = next(serials)  # Older nodes come from outside, and may change between calls.
        self.draws = Draws()
        self.copies: dict[Node, Node] = {}  # new leaves that took their numbers from a node
        self.assumptions: list[Node] = []
        self.risky: list[Node] = []  # results that could fail or change shape, even if unused
        self.differentiated: list[Node] = []
        self.given: dict[Trace | Node, list[Node]] = {}  # by transform, and by each of its results
        self.refusal: CompileError | None = None  # kept in case the function catches it
        self.cut: list[Node] = []  # results that would have dropped their history

    def sources(self, node: Node) -> Sequence[Operand]:
        """What a replay computes the node from."""
        if node in self.copies:
            return [self.copies[node]]
        return node.call.inputs if node.op is not None and node.serial > self.start else ()

    def varies(self, node: Node) -> bool:
        """Whether the node's numbers could be different in another call."""
        drawn = self.draws.nodes
        return any(x.serial < self.start or x in drawn for x in behind([node], self.sources))

    def is_plain(self, node: Node) -> bool:
        """Whether eager code, with no stand-ins, would have had a plain number or array here."""
        return all(
            x in self._plain
            or x in self.given
            or (x.op and x.serial > self.start and not x._needs_grad)
            for x in behind([node], lambda x: self.given[x] if x in self.given else self.sources(x))
        )

    def variables_behind(self, node: Node) -> list[Node]:
        """The nodes from outside the function that a gradient could reach from this one."""

        def wanted(x: Node) -> Sequence[Operand]:
            if x.is_leaf or x.serial < self.start:
                return ()
            call = x.call
            return [call.inputs[i] for i in call.wanted]

        return [x for x in behind([node], wanted) if x._needs_grad and x.serial < self.start]

    def refuse(self, deed: str, way_out: str) -> NoReturn:
        self.refusal = refusal(deed, way_out)
        raise self.refusal

    def finish(self) -> None:
        """Drop the histories that were kept only for the recording."""
        for node in self.cut:
            if not node._needs_grad:
                node._forget()
