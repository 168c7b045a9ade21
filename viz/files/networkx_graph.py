"""The recorded graph as a networkx graph, for your own analysis and drawing."""

from collections.abc import Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.snapshot import as_roots


def to_networkx(
    *roots: Node | Sequence[Node], symbols: Mapping[Any, str] | None = None
) -> nx.MultiDiGraph:
    """The graph behind these results, directed from inputs to results and named as in drawings.

    It is a ``networkx.MultiDiGraph``. ``symbols`` renames ops, variables or nodes, as in ``draw``.

    Nodes are numbered from 0, inputs first. Each has a ``label`` in plain Unicode, its ``latex``,
    ``value``, ``grad`` (None before backward), ``shape``, ``op`` (None on a leaf) and ``path``
    (its place in a module, or None). Each edge has its ``op`` and its ``position`` among the
    operands. A plain number has no node, and shows in the formula. Arrays are copies.

    >>> a, b = Value(2.0), Value(1.0)
    >>> e = (a + b) * (b + 1)
    >>> [label for _, label in cg.to_networkx(e).nodes(data="label")]
    ['a', 'b', 'a + b', 'b + 1', 'e']
    """
    names = Names(as_roots(roots), symbols)
    numbers = {node: i for i, node in enumerate(names.graph.nodes)}
    graph = nx.MultiDiGraph()
    for node, i in numbers.items():
        op = node.op.name if node.op else None
        graph.add_node(
            i,
            label=names[node].text,
            latex=names[node].latex,
            value=_copied(names.graph.value(node)),
            grad=_copied(names.graph.gradient(node)),
            shape=node.shape,
            op=op,
            path=names.paths.get(node),
        )
        for position, source in names.graph.edges(node):
            graph.add_edge(numbers[source], i, op=op, position=position)
    return graph


def _copied(data: Any) -> Any:
    return data.copy() if isinstance(data, np.ndarray) else data
