"""Finding the earlier turns of a loop, whose results lost their names when these were rebound."""

from collections.abc import Iterator
from itertools import islice

from chalkgrad.autograd.node import Node
from chalkgrad.viz.graph.snapshot import Snapshot
from chalkgrad.viz.graph.units import form_of

_FURTHEST = 60  # nodes between the same result of two turns


def earlier_turns(graph: Snapshot, named: set[Node]) -> dict[Node, list[Node]]:
    """For each named result of a loop's last turn, what held that name before, oldest first.

    A turn is known by its ops: from the h before, the same ones lead to each h.
    """
    found: dict[Node, list[Node]] = {}
    for last in reversed(graph.nodes):
        if last.op is None or last not in named or last in found:
            continue
        for before in _candidates(graph, last, named):
            if turns := list(_turns(graph, last, before, named)):
                for node in named.intersection(turns[0]).difference(found):
                    found[node] = _traced(node, turns)
                break
    return {node: found[node] for node in graph.nodes if found.get(node)}


def _candidates(graph: Snapshot, last: Node, named: set[Node]) -> Iterator[Node]:
    """The unnamed results behind ``last`` that the same op made, nearest first."""
    behind, seen = [last], {last}
    chained = {last}  # a + b − c + d and a·b·c repeat an op too, but each is one line
    for node in islice(behind, _FURTHEST):  # The list grows as it is read.
        if node.op is last.op and node not in named and node not in chained:
            yield node
        for x in graph.inputs(node):
            if x.op is not None and x not in seen:
                seen.add(x)
                behind.append(x)
                is_link = node in chained and len(graph.users[x]) == 1
                if is_link and form_of(x) == form_of(last) and form_of(x) in ("sum", "product"):
                    chained.add(x)


def _turns(
    graph: Snapshot, last: Node, before: Node, named: set[Node]
) -> Iterator[dict[Node, Node]]:
    """For each turn but the first, newest first, what its nodes were in the turn before."""
    while before.op is not None and (pairs := _matched(graph, last, before, named)):
        yield pairs
        last, before = before, pairs[before]


def _matched(graph: Snapshot, last: Node, before: Node, named: set[Node]) -> dict[Node, Node]:
    """Pairs the nodes from ``before`` to ``last`` with those of the turn before, if all agree."""
    pairs, waiting = {last: before}, [last]
    for new in waiting:  # The list grows as it is read.
        old = pairs[new]
        is_alike = old.op is new.op and len(graph.operands[old]) == len(graph.operands[new])
        if not is_alike or old in named:
            return {}
        for a, b in zip(graph.operands[new], graph.operands[old], strict=True):
            if isinstance(a, Node) and isinstance(b, Node) and a is not b and a not in pairs:
                pairs[a] = b
                if a.op is not None and a.serial > before.serial:
                    waiting.append(a)
            elif a is before and a not in pairs:  # The loop began from a plain number.
                pairs[a] = a
    return pairs if before in pairs else {}


def _traced(node: Node, turns: list[dict[Node, Node]]) -> list[Node]:
    """What the node was in each earlier turn, and before the loop if that is a leaf."""
    earlier: list[Node] = []
    for pairs in turns if node.op is not None else ():
        if node not in pairs:
            return earlier[::-1]
        earlier.append(node := pairs[node])
    start = turns[-1].get(node)
    if earlier and start is not None and start.op is None:
        earlier.append(start)
    return earlier[::-1]
