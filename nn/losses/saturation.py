"""Find z where a probability σ(z) has rounded so far towards 0 or 1 that the log loss needs z."""

from typing import Any

import numpy as np

from chalkgrad.autograd.logits import kept_logits, moved_inputs
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops.activations import sigmoid
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value
from chalkgrad.nn.arguments import is_compiling
from chalkgrad.nn.losses.checks import trace_back


def recorded_logits(p: Operand) -> Operand:
    """z from the graph, if p is a saturated σ(z). In a replay it might be so at any time."""
    trail = trace_back(p, "sigmoid")
    seen_by_sigmoids = [node.call.operands[0] for node in trail if node.op is sigmoid]
    if not seen_by_sigmoids or not (is_compiling() or any(map(_saturate, seen_by_sigmoids))):
        return None
    logits: dict[Node, Operand] = {}
    for node in trail:  # Rearrange the logits just as the probabilities were.
        inputs = node.call.inputs
        if node.op is sigmoid:
            (z,), (seen,) = inputs, node.call.operands
            if not np.array_equal(seen, z._data, equal_nan=True):  # z has been written to since.
                return None
        else:
            moved = [logits[source] for source in moved_inputs(node)]
            z = node.op(*moved, *inputs[len(moved) :], **node.params)
        logits[node] = z if node._needs_grad or not z._needs_grad else z.detach()
    return logits[p]


def unrecorded_logits(p: Operand) -> Operand:
    """z as a constant, if p is a saturated σ(z) from under no_grad."""
    z = kept_logits(p)
    if z is None or p._needs_grad or is_compiling() or not _saturate(z):
        return None
    now = np.asarray(1.0 * p._data)
    with np.errstate(divide="ignore"):  # An entry that has been written to stands for itself.
        is_unchanged = np.asarray(sigmoid(z), now.dtype) == now
        z = np.where(is_unchanged, z, np.log(now) - np.log1p(-now))
    return Value(z).detach() if isinstance(p, Value) else Tensor(z, now.dtype)


def _saturate(z: Any) -> bool:
    return bool(np.count_nonzero(abs(z) > (7 if getattr(z, "dtype", None) == np.float32 else 15)))
