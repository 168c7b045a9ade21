"""A backward pass that returns its gradients and leaves every `.grad` alone."""

from collections.abc import Sequence

import numpy as np

from chalkgrad.autograd.gradients import Gradients, walk_back
from chalkgrad.autograd.node import Node, Operand, ancestors
from chalkgrad.autograd.tensors.views import refuse_outdated_views


class Pullback:
    """The map from a gradient at `root` to the gradients at the nodes `wrt`.

    positions      each result between them, newest first, and which of its inputs lead to `wrt`
    reaches_other  whether the root also depends on other nodes that need a gradient
    """

    def __init__(self, root: Node, wrt: Sequence[Node]) -> None:
        self.root, self.wrt = root, wrt
        oldest = min([x.serial for x in wrt], default=root.serial)
        nodes = ancestors(root, only_variables=True, since=oldest)
        refuse_outdated_views(nodes)
        leads_to_wrt, found = set(wrt), []
        for node in nodes:
            if node.op is not None and node.serial >= oldest:
                call = node.call
                if positions := [i for i in call.wanted if call.inputs[i] in leads_to_wrt]:
                    leads_to_wrt.add(node)
                    found.append((node, positions))
        self.positions = dict(reversed(found))
        self.reaches_other = root._needs_grad and not leads_to_wrt.issuperset(nodes)

    def __call__(self, seed: Operand, on_nodes: bool = False) -> list[Operand]:
        """One gradient for each of `wrt`. With `on_nodes` they are recorded, unless constant."""
        gradients = Gradients(on_nodes)
        self.run(seed, gradients)
        return [zero_like(x) if (g := gradients.total(x)) is None else g for x in self.wrt]

    def run(self, seed: Operand, gradients: Gradients) -> None:
        """Walk back from the root, keeping only the gradients of `wrt`."""
        kept = set(self.wrt)

        def pass_back(node: Node) -> None:
            gradients.pass_back(node, self.positions[node])
            if node not in kept:
                del gradients.sums[node]

        gradients.sums[self.root] = seed
        walk_back(self.positions, pass_back)


def unit_seed(output: Node, index: int = 0) -> Operand:
    """The seed that asks for the gradient of one entry of `output`, counted row by row."""
    if not isinstance(output._numbers, np.ndarray):
        return 1.0
    seed = zero_like(output)
    seed.flat[index] = 1
    return seed


def zero_like(node: Node) -> Operand:
    numbers = node._numbers
    return np.zeros(numbers.shape, numbers.dtype) if isinstance(numbers, np.ndarray) else 0.0
