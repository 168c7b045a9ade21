"""The reverse walk in general: for Tensors, for the transforms, and one edge at a time."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from chalkgrad.autograd.arrays import is_finite
from chalkgrad.autograd.diagnosis import warn_about_gradients
from chalkgrad.autograd.hooks import after_hooks, hooks_of
from chalkgrad.autograd.node import NO_GRADIENT, Node, Operand, Shape
from chalkgrad.autograd.ops.indexing import SparseGradient, sum_of_sparse
from chalkgrad.autograd.tensors.views import refuse_outdated_views
from chalkgrad.autograd.vjp import vjp


@np.errstate(all="ignore")  # An inf or nan on the way may lie in a branch that plays no part.
def walk_back(results: Iterable[Node], pass_back: Callable[[Node], None]) -> None:
    """The results come newest first, so each has its whole gradient when its turn comes."""
    for result in results:
        pass_back(result)


def backward_in_general(root: Node, seed: Operand, results: list[Node], leaves: list[Node]) -> None:
    """One pass from the root, which sets the results' gradients and adds to the leaves'."""
    refuse_outdated_views(results)
    gradients = Gradients()
    gradients.sums[root] = seed
    has_hooks = bool(hooks_of)
    walk_back(results, gradients.hook_and_pass_back if has_hooks else gradients.pass_back)
    for result in results:
        result._grad = gradients.sums[result]
    are_finite = True
    for leaf in leaves:
        gradient = gradients.total(leaf)
        gradient = after_hooks(leaf, gradient) if has_hooks else gradient
        are_finite = are_finite and is_finite(gradient)
        leaf._grad = gradient if leaf._grad is NO_GRADIENT else _added(leaf._grad, gradient)
    if not are_finite:
        warn_about_gradients(root)


class Gradients:
    """Each node's gradient so far in one pass: the sum of what its users have passed back.

    sums    by node, the sum of the parts that are whole arrays, numbers or nodes
    sparse  by node, the parts from indexing, which wait so that n of them need only one array
    """

    def __init__(self, on_nodes: bool = False) -> None:
        self.sums: dict[Node, Operand] = {}
        self.sparse: dict[Node, list[SparseGradient]] = {}
        self.on_nodes = on_nodes

    def pass_back(self, node: Node, positions: Sequence[int] | None = None) -> None:
        """Hand the node's gradient on to its inputs at `positions`, by default all that want it."""
        self.add(vjp(node, self.total(node), positions, self.on_nodes))

    def hook_and_pass_back(self, node: Node) -> None:
        self.sums[node] = after_hooks(node, self.total(node))
        self.pass_back(node)

    def add(self, parts: Iterable[tuple[Node, Operand]]) -> None:
        sums = self.sums
        for node, part in parts:
            if type(part) is SparseGradient:
                self.sparse.setdefault(node, []).append(part)
            else:
                sums[node] = _added(sums[node], part) if node in sums else part

    def total(self, node: Node) -> Operand:
        """The node's gradient so far, or None if nothing has reached it."""
        if node in self.sparse:
            self.add([(node, sum_of_sparse(self.sparse.pop(node), self.shape_of(node)))])
        return self.sums.get(node)

    def shape_of(self, node: Node) -> Shape:
        return node.shape


def _added(a: Operand, b: Operand) -> Operand:
    total = a + b
    return np.asarray(total) if isinstance(total, np.generic) else total
