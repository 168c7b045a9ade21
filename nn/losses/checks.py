"""Catch the usual mistakes with a loss: a wrong shape, a wrong label, an activation too many."""

from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import lies_within
from chalkgrad.autograd.diagnosis import warn
from chalkgrad.autograd.logits import REARRANGING, moved_inputs
from chalkgrad.autograd.node import Node, Operand, Shape, by_serial
from chalkgrad.autograd.ops import choices
from chalkgrad.nn.arguments import is_compiling, refuse_entries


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
    numbers = x._data if isinstance(x, Node) else x
    if type(numbers) is np.ndarray and lies_within(numbers, 0, 1) and not is_compiling():
        return
    refuse_entries(
        lambda x: choices.logical_or(choices.less(x, 0.0), choices.greater(x, 1.0)), x, message
    )


def trace_back(x: Any, op_name: str) -> list[Any]:
    """If that op computed all of x's entries: the nodes from there to x, oldest first."""
    trail, seen = [x], {id(x)}
    for node in trail:
        op = getattr(node, "op", None)
        if op is None or (op.name != op_name and op.name not in REARRANGING):
            return []
        for source in () if op.name == op_name else moved_inputs(node):
            if id(source) not in seen:
                seen.add(id(source))
                trail.append(source)
    return sorted(trail, key=by_serial)


def warn_if_made_by(x: Any, op_name: str, message: str) -> None:
    op = getattr(x, "op", None)
    if op and (op.name == op_name or op.name in REARRANGING) and trace_back(x, op_name):
        warn(message, UserWarning)
