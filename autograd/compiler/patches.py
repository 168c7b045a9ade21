"""Keep the recorded backward pass of a loop over n rows linear in n.

On nodes, the gradient of each x[i] is a whole array of zeros but for one row. Adding up n of those
would take n² steps in every replay, so they are put into one array together.
"""

from collections import defaultdict
from math import prod

import numpy as np

from chalkgrad.autograd.chain_rule import Totals
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops.indexing import ARRAY, Key, scatter
from chalkgrad.autograd.ops.joining import cat
from chalkgrad.autograd.ops.shapes import ravel, reshape

_FEW = 4


class PatchTotals(Totals):
    def __init__(self) -> None:
        super().__init__()
        self._patches: dict[Node, list[tuple[Operand, Key]]] = defaultdict(list)

    def add(self, node: Node, contribution: Operand) -> None:
        if getattr(contribution, "op", None) is scatter and len(contribution.call.inputs) == 1:
            call = contribution.call
            if call.params["shape"] == node.shape:
                self._patches[node].append((call.inputs[0], call.params["key"]))
                return
        super().add(node, contribution)

    def __contains__(self, node: object) -> bool:
        return super().__contains__(node) or node in self._patches

    def __getitem__(self, node: Node) -> Operand:
        patches, shape = self._patches.pop(node, ()), node.shape
        if len(patches) <= _FEW:
            for values, key in patches:
                super().add(node, scatter(values, key=key, shape=shape))
        else:
            every = np.arange(prod(shape)).reshape(shape)
            positions = np.concatenate([np.ravel(every[key]) for _, key in patches])
            entries = cat([ravel(values) for values, _ in patches])
            flat = scatter(entries, positions, key=(ARRAY,), shape=(every.size,))
            super().add(node, reshape(flat, shape))
        return super().__getitem__(node)
