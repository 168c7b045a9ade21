"""A backward pass that returns its gradients and leaves every `.grad` alone."""

from collections.abc import Sequence

import numpy as np

from chalkgrad.autograd.chain_rule import Totals, contributions
from chalkgrad.autograd.node import Node, Operand, ancestors, by_serial


class Pullback:
    """The map from a gradient at `root` to the gradients at the nodes `wrt`.

    order          (result, positions of its inputs that lead to `wrt`), as `backward` visits them
    reaches_other  whether the root also depends on other nodes that need a gradient
    """

    def __init__(self, root: Node, wrt: Sequence[Node]) -> None:
        self.root, self.wrt = root, wrt
        self.reaches_other = False
        oldest = min((x.serial for x in wrt), default=root.serial)
        leads_to_wrt: dict[Node, list[int]] = {x: [] for x in wrt}
        for node in ancestors(root, since=oldest):
            call = None if node.is_leaf else node.call
            positions = [i for i in call.wanted if call.inputs[i] in leads_to_wrt] if call else []
            if positions:
                leads_to_wrt[node] = positions
            elif node._needs_grad and node not in leads_to_wrt:
                self.reaches_other = True

        # A node that feeds only a comparison leads to `wrt`, but no gradient ever reaches it.
        self.order: list[tuple[Node, list[int]]] = []
        reached = {root}
        for node in sorted(leads_to_wrt, key=by_serial, reverse=True):
            if node in reached and (positions := leads_to_wrt[node]):
                self.order.append((node, positions))
                inputs = node.call.inputs
                reached.update([inputs[i] for i in positions])

    def __call__(self, seed: Operand, on_nodes: bool = False) -> list[Operand]:
        """One gradient for each of `wrt`. With `on_nodes` they are recorded, unless constant."""
        totals = Totals()
        totals[self.root] = seed
        with np.errstate(all="ignore"):
            for node, positions in self.order:
                inputs = node.call.inputs
                parts = contributions(node, totals[node], positions, on_nodes)
                for position, part in zip(positions, parts, strict=True):
                    totals.add(inputs[position], part)
        return [totals[x] if x in totals else _zero_like(x._data) for x in self.wrt]


def _zero_like(data: Operand) -> Operand:
    return np.zeros_like(data) if isinstance(data, np.ndarray) else 0.0
