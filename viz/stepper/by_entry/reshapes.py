"""Looking through ops that only add or drop axes of length 1, as X[None] and squeeze() do."""

from math import prod

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.graph.names import Names


def looked_through(names: Names, node: Node) -> list[Node]:
    """An op's input, and back from it each node that it repeats, as far as one with a name."""
    chain, graph = [node], names.graph
    while not names.given(node) and len(graph.users[node]) == 1 and _repeats(names, node):
        chain.append(node := graph.inputs(node)[0])
    return chain


def passed_on_to(names: Names, node: Node) -> list[Node]:
    """An op's result, and on from it each node that repeats it, as far as one with a name."""
    chain, users = [node], names.graph.users
    while not names.given(node) and len(users[node]) == 1 and _repeats(names, users[node][0]):
        chain.append(node := users[node][0])
    return chain


def _repeats(names: Names, node: Node) -> bool:
    """Whether the node has the entries of its one input, in the same rows and columns."""
    operands = names.graph.operands[node]
    if node.op is None or node.op.kind != "rearrangement" or len(operands) != 1:
        return False
    source = operands[0]
    if not isinstance(source, Node) or _long_axes(source) != _long_axes(node):
        return False
    order = np.arange(prod(source.shape))  # The transpose of a square has its shape too.
    moved = node.op.forward(order.reshape(source.shape), **node.params)
    return np.array_equal(np.ravel(moved), order)


def _long_axes(node: Node) -> list[int]:
    return [length for length in node.shape if length != 1]
