"""A backward pass that returns its gradients and leaves every `.grad` alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.chain_rule import Totals, pass_back
from chalkgrad.autograd.node import Node, Operand, by_serial


class Pullback:
    """The map from a gradient at `root` to the gradients at the nodes `wrt`.

    order          (result, positions of its inputs that lead to `wrt`), as `backward` visits them
    reaches_other  whether the root also depends on other nodes that need a gradient
    """

    def __init__(self, root: Node, wrt: Sequence[Node]) -> None:
        self.root, self.wrt = root, wrt
        oldest = min(map(by_serial, wrt)) if wrt else root.serial

        # Going back from the root finds what it depends on. Coming forward finds what leads to wrt.
        calls: dict[Node, Any] = {}
        reached = [root]
        for node in reached:
            if node.op is not None and node.serial >= oldest and node not in calls:
                inputs, _, _, _, wanted = calls[node] = node._call
                for position in wanted:
                    reached.append(inputs[position])
        self.order: list[tuple[Node, list[int]]] = []
        leads_to_wrt = set(wrt)
        for node in sorted(calls, key=by_serial):
            inputs, _, _, _, wanted = calls[node]
            positions = []
            for position in wanted:
                if inputs[position] in leads_to_wrt:
                    positions.append(position)
            if positions:
                leads_to_wrt.add(node)
                self.order.append((node, positions))
        self.order.reverse()
        self.reaches_other = root._needs_grad and not leads_to_wrt.issuperset(reached)

    @np.errstate(all="ignore")
    def __call__(self, seed: Operand, on_nodes: bool = False) -> list[Operand]:
        """One gradient for each of `wrt`. With `on_nodes` they are recorded, unless constant."""
        totals = Totals()
        totals[self.root] = seed
        for node, positions in self.order:
            pass_back(node, totals[node], positions, totals, on_nodes)
        return [totals[x] if x in totals else zero_like(x._data) for x in self.wrt]


def unit_seed(output: Node, index: int = 0) -> Operand:
    """The seed that asks for the gradient of one entry of `output`, counted row by row."""
    if not isinstance(output._data, np.ndarray):
        return 1.0
    seed = np.zeros(output.shape, output._data.dtype)
    seed.flat[index] = 1
    return seed


def zero_like(data: Operand) -> Operand:
    return np.zeros_like(data) if isinstance(data, np.ndarray) else 0.0
