"""Checks on the result and the ``wrt`` that a stepper, a table or a formula is given."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.nn import Module
from chalkgrad.viz.graph.snapshot import Snapshot, as_roots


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


def wanted_nodes(wrt: Any) -> list[Node]:
    if isinstance(wrt, str):
        raise TypeError(f"wrt takes the variable itself, not its name: wrt={wrt}, without quotes")
    return as_roots(list(wrt) if isinstance(wrt, Iterator) else wrt)


def chosen_nodes(wrt: Any, graph: Snapshot) -> list[Node]:
    """The nodes in ``wrt``, which must be ones that a gradient can reach."""
    nodes = wanted_nodes(wrt)
    for node in nodes:
        if node not in graph.operands:
            raise ValueError(f"the result was not computed from wrt={node!r:.60}")
        if not node.requires_grad:
            raise ValueError("wrt needs no gradient; make it with requires_grad=True")
    return nodes
