"""Catch the usual mistakes with a loss: a wrong shape, a wrong label, an activation too many."""

from typing import Any

from chalkgrad.autograd.diagnosis import warn
from chalkgrad.autograd.node import Operand, Shape
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops import choices
from chalkgrad.autograd.ops.logits import made_by
from chalkgrad.nn.arguments import refuse_entries


def check_shapes(predictions: Shape, targets: Shape) -> None:
    """Broadcasting would compare every prediction with every target, so shapes must match."""
    if predictions == targets or not targets or (predictions, targets) == ((), (1,)):
        return
    if predictions == (*targets, 1):
        fix = "Use predictions.squeeze(-1), or targets.reshape(-1, 1)"
    elif targets == (*predictions, 1):
        fix = "Use targets.squeeze(-1), or predictions.reshape(-1, 1)"
    elif predictions[:-1] == targets:
        fix = "For one score per class and one label per example, use cross_entropy"
    else:
        fix = "Give one target for each prediction, and reshape one of them if need be"
    raise ValueError(
        f"the predictions have shape {predictions} and the targets {targets}, but this loss"
        f" needs them equal. {fix}"
    )


def check_probabilities(x: Operand, message: str) -> None:
    refuse_entries(
        lambda x: choices.logical_or(choices.less(x, 0.0), choices.greater(x, 1.0)), x, message
    )


def warn_if_made_by(x: Any, op: Op, message: str) -> None:
    if made_by(op, x):
        warn(message, UserWarning)
