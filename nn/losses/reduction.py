"""From the loss of each example to the loss of them all."""

from typing import Any

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.reductions import mean_over, sum_over
from chalkgrad.autograd.ops.sums import average, total
from chalkgrad.autograd.transforms.trees import entries_of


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
    axes = tuple(range(getattr(losses, "ndim", 0)))
    op = mean_over if reduction == "mean" else sum_over
    return op(losses, axis=axes, keepdims=False) if axes else losses
