"""σ(40) rounds to 1, yet the log loss needs 1 − σ(40), so it looks for the 40.

While recording, the graph leads back to that logit. Under no_grad there is no graph, so a sigmoid's
result keeps its logits, and they are moved along with its entries.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops.activations import sigmoid

# These ops only move entries about.
REARRANGING = {"reshape", "transpose", "index", "clone", "_fresh", "cast", "stack", "cat"}


def moved_inputs(node: Node) -> Sequence[Any]:
    """The inputs whose entries a rearranging op has moved, which leaves out an index."""
    assert node.op is not None
    return node.call.inputs if node.op.variadic else node.call.inputs[:1]


def logits_to_keep(result: Node) -> Any:
    """The logits behind a result that is about to lose its history, or None if it has none."""
    op: Any = result.op
    if op is not sigmoid and op.name not in REARRANGING:
        return None
    _, operands, params, _, _ = result._call
    if op is sigmoid:
        return operands[0]
    moved = [kept_logits(x) for x in moved_inputs(result)]
    if any(z is None for z in moved):
        return None
    if op.name == "cast":  # They must still give the very same probabilities.
        return moved[0]
    return op.forward(*map(np.asarray, moved), *operands[len(moved) :], **params)


def kept_logits(x: Any) -> Any:
    """The numbers that went into the sigmoid that made x, or None. x may have changed since."""
    if not isinstance(x, Node) or x.op not in (None, sigmoid):
        return None
    z = x.call.operands[0] if x.op else getattr(x, "_logits", None)
    return z if z is not None and np.shape(z) == x.shape else None
