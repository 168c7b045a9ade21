"""From the loss of each example to the loss of them all."""

from typing import Any

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops import reductions
from chalkgrad.autograd.ops.sums import average, total
from chalkgrad.autograd.tracing import entries_of


def check_reduction(reduction: Any) -> str:
    if not isinstance(reduction, str) or reduction not in ("mean", "sum", "none"):
        raise ValueError(f'reduction is "mean", "sum" or "none", not {reduction!r:.40}')
    return reduction


def reduced(losses: Operand, reduction: str) -> Operand:
    """The mean or the sum of a tensor, or of a list of Values."""
    if check_reduction(reduction) == "none":
        return losses
    if type(losses) is list:
        return (average if reduction == "mean" else total)(*entries_of(losses))
    if not getattr(losses, "ndim", 0):
        return losses
    return reductions.mean(losses) if reduction == "mean" else reductions.sum(losses)
