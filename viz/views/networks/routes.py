"""The ops that lead from one layer's weighted sums to the next layer's inputs."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.op import Elementwise
from chalkgrad.viz.graph.snapshot import Snapshot
from chalkgrad.viz.graph.units import form_of


class Route(NamedTuple):
    sums: set[Node]  # the weighted sums at which it starts
    ops: list[Node]  # oldest first
    leaves: list[Node]


def route_to(end: object, graph: Snapshot, sums: Collection[Node] = ()) -> Route:
    """All that a node was computed from, back to the nearest of these weighted sums."""
    route = Route(set(), [], [])
    waiting = [end] if isinstance(end, Node) else []
    seen = set(waiting)
    while waiting:
        node = waiting.pop()
        if node in sums:
            route.sums.add(node)
        elif node.op is None:
            route.leaves.append(node)
        else:
            route.ops.append(node)
            waiting += (fresh := [x for x in dict.fromkeys(graph.inputs(node)) if x not in seen])
            seen.update(fresh)
    route.ops.sort(key=lambda node: node.serial)
    return route


def downstream(starts: Iterable[Node], graph: Snapshot) -> set[Node]:
    """All that was computed from these nodes."""
    found: set[Node] = set()
    waiting = list(starts)
    while waiting:
        waiting += (fresh := set(graph.users[waiting.pop()]) - found)
        found |= fresh
    return found


def only_moves(node: Node) -> bool:
    return node.op is not None and node.op.only_moves


def weighs(node: Node) -> bool:
    """Whether the op is a matrix product or a neuron's Σ, and so does the work of a layer."""
    return form_of(node) in ("affine", "juxtapose", "weighted_sum")


def follow(starts: Mapping[Node, Array], ops: Iterable[Node], graph: Snapshot) -> dict[Node, Array]:
    """Where entries end up, given a number for each entry of ``starts``.

    An entry keeps its number through an activation, and takes it along when it is moved. An entry
    that is made from several gets nan. Values can't tell this, since entries may be equal.
    """
    numbers = dict(starts)
    for node in ops:
        op, operands = node.op, graph.operands[node]
        known = [numbers.get(x) if isinstance(x, Node) else None for x in operands]
        followed = [x for x in known if x is not None]
        if op is None or not followed:
            continue
        if op.kind == "rearrangement":
            pairs = zip(known, operands, strict=True)
            inputs = [_unfollowed(operand, graph) if x is None else x for x, operand in pairs]
            numbers[node] = np.asarray(op.forward(*inputs, **node.params), dtype=np.float64)
        elif isinstance(op, Elementwise) or op.kind in ("activation", "copy"):
            spread = np.array([np.broadcast_to(x, node.shape) for x in followed])
            numbers[node] = np.where((spread == spread[0]).all(axis=0), spread[0], np.nan)
        else:
            numbers[node] = np.full(node.shape, np.nan)
    return numbers


def _unfollowed(operand: Any, graph: Snapshot) -> Array:
    """Indices stay as they are. Other numbers come from elsewhere, so they are no start's entry."""
    array = np.asarray(graph.value(operand) if isinstance(operand, Node) else operand)
    return array if array.dtype.kind in "iub" else np.full(array.shape, np.nan)


def in_a_row(nodes: Sequence[Any], numbers: Mapping[Node, Array]) -> Array:
    known = (numbers.get(x, np.nan) if isinstance(x, Node) else np.nan for x in nodes)
    return np.concatenate([np.ravel(x) for x in known])


def keeps_order(move: Node, graph: Snapshot) -> bool:
    """Whether an op hands on all of its input in order, as a reshape does and x[::-1] does not."""
    source = graph.operands[move][0]
    if not isinstance(source, Node):
        return False
    start = np.arange(np.prod(source.shape), dtype=np.float64)
    moved = follow({source: start.reshape(source.shape)}, [move], graph)[move]
    return np.array_equal(moved.ravel(), start)
