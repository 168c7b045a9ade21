"""Find the logit z behind a probability σ(z). The log loss of z avoids ln 0 when σ saturates."""

from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import float32
from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops.activations import sigmoid
from chalkgrad.autograd.ops.choices import where
from chalkgrad.autograd.ops.exponentials import log, log1p
from chalkgrad.autograd.ops.logits import kept_logits, made_by, recorded_logits
from chalkgrad.autograd.tensor import Tensor


def saturated_logits(p: Operand) -> Operand:
    """z if p is a σ(z) that is close enough to 0 or 1 to have lost digits, and otherwise None."""
    trail = made_by(sigmoid, p)
    if sigmoids := [node for node in trail if node.op is sigmoid]:
        if not any(_saturates(node.call.operands[0]) for node in sigmoids):
            return None
        z = recorded_logits(p)
        if not any(map(_is_overwritten, trail)):
            return z
    else:
        z = kept_logits(p)
        if z is None or p.requires_grad or not _saturates(z._numbers):
            return None
    if isinstance(p, Tensor) and p.dtype.kind != "f":
        return None
    again, z = (x.to(p.dtype) if isinstance(p, Tensor) else x for x in (sigmoid(z), z))
    # An entry that has been written to since stands for itself, and must be a probability.
    with np.errstate(divide="ignore", invalid="ignore"):
        z = where(again == p, z, log(p) - log1p(-p))
    return None if np.isnan(z._numbers).any() else z


def _is_overwritten(node: Node) -> bool:
    """Whether a write that left no record, as to `.data`, has changed the op's result."""
    out = node.call.out
    return node._numbers is not out and not np.array_equal(node._numbers, out, equal_nan=True)


def _saturates(z: Any) -> bool:
    """Whether any σ(z) is that close. A compiled step must allow for it in any later call."""
    limit = 7 if getattr(z, "dtype", None) == float32 else 15
    return bool(active_tracer() or np.count_nonzero(abs(z) > limit))
