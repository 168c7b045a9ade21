"""Catch the usual mistakes with a loss: a wrong shape, a wrong label, an activation too many."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chalkgrad.autograd.diagnosis import warn
from chalkgrad.autograd.node import Node, Operand, Shape
from chalkgrad.autograd.ops import choices
from chalkgrad.nn.arguments import is_compiling

# These ops only move their first input's entries about.
_REARRANGING = {"reshape", "transpose", "index", "clone", "cast"}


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


def refuse(is_wrong: Callable[[Operand], Operand], x: Operand, message: str) -> None:
    """Raise with the first wrong entry of x in the message. `is_wrong` is written with ops."""
    numbers = x._data if isinstance(x, Node) else x
    wrong = is_wrong(numbers)
    if np.count_nonzero(wrong) if type(wrong) is np.ndarray else wrong:
        raise ValueError(message.format(np.asarray(numbers)[np.asarray(wrong, bool)][0]))
    if isinstance(x, Node) and is_compiling():
        from chalkgrad.autograd.compiler.assumptions import assume

        assume(choices.logical_not(is_wrong(x)))


def is_no_probability(x: Operand) -> Operand:
    return choices.logical_or(choices.less(x, 0.0), choices.greater(x, 1.0))


def trace_back(x: Any) -> list[Any]:
    """x, what it is a rearrangement of, and so on, back to the node that computed the entries."""
    trail = [x]
    while isinstance(x, Node) and x.op is not None and x.op.name in _REARRANGING:
        x = x.call.inputs[0]
        trail.append(x)
    return trail


def made_by(x: Any, op_name: str) -> bool:
    """Whether x's entries are the results of that op."""
    op = getattr(x, "op", None)
    if op is not None and op.name in _REARRANGING:
        op = getattr(trace_back(x)[-1], "op", None)
    return op is not None and op.name == op_name


def warn_if_made_by(x: Any, op_name: str, message: str) -> None:
    if made_by(x, op_name):
        warn(message, UserWarning)
