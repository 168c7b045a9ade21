"""What a model's outputs and targets mean: classes or quantities, and so which loss fits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import numbers_of
from chalkgrad.autograd.node import Array, Node, ancestors
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops import arithmetic
from chalkgrad.autograd.ops.activations import sigmoid, tanh
from chalkgrad.autograd.ops.exponentials import exp, log
from chalkgrad.autograd.ops.softmax import log_softmax_over, softmax, softmax_over
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn import functional as F
from chalkgrad.nn.training.batch_loss import LossFunction


@dataclass(frozen=True)
class Task:
    loss: LossFunction
    loss_name: str
    labels: tuple[int, ...] = ()  # the classes, of which a regression has none
    threshold: float | None = None  # With one output, the second class lies above this.
    gives_probabilities: bool = False
    gives_numbers: bool = True  # and not a tuple or a dict, which only the user's loss can read

    def scores(self, outputs: Array) -> Array:
        """A column for each class. The largest is the prediction."""
        if self.gives_probabilities:  # They flatten out, which would make a boundary jagged.
            chances = outputs if self.threshold is None else np.hstack([1 - outputs, outputs])
            return np.asarray(np.log(chances + 1e-300))
        if self.threshold is None:
            return outputs
        return np.hstack([np.zeros_like(outputs), outputs - self.threshold])

    def sureness(self, outputs: Array) -> Array:
        """By how much the predicted class leads the next, from 0 to 1."""
        if self.threshold:
            return np.asarray(np.minimum(2 * abs(outputs[:, 0] - self.threshold), 1))
        ranked = np.sort(softmax(Tensor(self.scores(outputs)), 1).value, axis=1)
        return np.asarray(ranked[:, -1] - ranked[:, -2])

    def classes_in(self, y: Array) -> Array:
        """Each example's place among the labels."""
        return y.argmax(axis=1) if y.size > len(y) else np.searchsorted(self.labels, y.ravel())


def task_for(output: Any, y: Array, loss: LossFunction | None) -> Task:
    """The task of a model that gave this output for some examples, and has the targets y."""
    name = getattr(loss, "__name__", type(loss).__name__).replace("<lambda>", "your loss")
    if isinstance(output, tuple | dict):
        if loss is None:
            raise _unclear(f"the model returns a {type(output).__name__}")
        return Task(loss, name, gives_numbers=False)
    shape, last = _shape_and_last_op(output)
    width = int(np.prod(shape))
    labels = _labels(y, width) if len(shape) <= 1 else ()
    if loss is None:
        loss, name = _default_loss(shape, last, y, labels)
        if loss is not F.mse_loss and _is_written_out_probability(output, last):
            raise _unclear(
                "the model seems to end in a sigmoid or a softmax that is written out with exp,"
                " whose outputs would be taken for logits. cg.sigmoid and cg.softmax are recognized"
            )
    threshold = None
    if labels and width == 1:
        threshold = 0.5 if last is sigmoid else _threshold(loss, labels)
    return Task(loss, name, labels, threshold, last in (sigmoid, softmax_over))


def _shape_and_last_op(output: Any) -> tuple[tuple[int, ...], Op | None]:
    """The shape of one example's output, and the op that computed it. Values come in lists."""
    shape: tuple[int, ...] = ()
    while isinstance(output, list) and output:
        shape, output = (*shape, len(output)), output[0]
    if not isinstance(output, Node):
        raise TypeError(f"the model must return one tensor of predictions, not {output!r:.60}")
    shape += output.shape
    while output.op is not None and output.op.only_moves and isinstance(output.inputs[0], Node):
        output = output.inputs[0]
    return shape[1:], output.op


def _is_written_out_probability(output: Any, last: Op | None) -> bool:
    """Whether it looks like 1 / (1 + exp(−z)) or exp(z) / Σ exp(z)."""
    if last not in (arithmetic.div, arithmetic.pow):
        return False
    numbers = np.asarray(numbers_of(output))
    while isinstance(output, list):
        output = output[0]
    has_exp = any(node.op is exp for node in ancestors(output))
    return has_exp and bool(((numbers >= 0) & (numbers <= 1)).all())


def _labels(y: Array, width: int) -> tuple[int, ...]:
    if y.size == len(y):
        found = set(np.unique(y).tolist())
        known = [(0, 1), (-1, 1)] if width == 1 else [tuple(range(width))]
        return next((labels for labels in known if found <= set(labels)), ())
    is_one_hot = y.shape[1:] == (width,) and np.isin(y, (0, 1)).all() and (y.sum(1) == 1).all()
    return tuple(range(width)) if is_one_hot else ()


def _default_loss(
    shape: tuple[int, ...], last: Op | None, y: Array, labels: tuple[int, ...]
) -> tuple[LossFunction, str]:
    width = int(np.prod(shape))
    if labels and width > 1:
        if last is softmax_over:
            return _cross_entropy_of_probabilities, "cross-entropy"
        if last is log_softmax_over or not _is_activation(last):
            return F.cross_entropy, "cross-entropy"  # It leaves log-probabilities as they are.
        raise _unclear(f"the scores of the {width} classes come out of {_name(last)}")
    if y.shape[1:] != shape and not (width == 1 and y.size == len(y)):
        raise _unclear(
            f"the model's output for an example has shape {shape}, and y has neither that shape"
            + (f" nor class labels from 0 to {width - 1}" if len(shape) == 1 < width else "")
            + f": it has shape {y.shape} and runs from {y.min():g} to {y.max():g}"
        )
    lowest = 0 if last is sigmoid else -1
    if last in (sigmoid, tanh) and (y.min() < lowest or y.max() > 1):
        raise _unclear(f"y runs from {y.min():g} to {y.max():g}, which {_name(last)} can't reach")
    if np.isin(y, (0, 1)).all():
        if last is sigmoid:
            return F.binary_cross_entropy, "cross-entropy"
        if not _is_activation(last):
            return F.binary_cross_entropy_with_logits, "cross-entropy"
        raise _unclear(f"y holds 0 and 1, and the model ends in {_name(last)}, not in a sigmoid")
    if labels and not _is_activation(last):
        return _logistic_loss, "logistic loss"
    if labels and last is not tanh:
        raise _unclear(f"y holds −1 and 1, and the model ends in {_name(last)}, not in a tanh")
    if not labels and y.dtype.kind != "f":
        raise _unclear(
            f"y holds integers from {y.min()} to {y.max()}, which may be classes or quantities."
            " Classes need labels from 0, and an output each if there are more than two"
        )
    return F.mse_loss, "mean squared error"


def _is_activation(op: Op | None) -> bool:
    return op is not None and op.kind == "activation"


def _name(op: Op | None) -> str:
    return op.name if op else "a constant"


def _unclear(reason: str) -> ValueError:
    return ValueError(
        f"can't choose a loss: {reason}. Change the model or y, or give one, as in loss=F.mse_loss"
    )


def _cross_entropy_of_probabilities(p: Any, y: Any) -> Any:
    # The softmax of ln p is p again. The tiny number keeps ln 0 out.
    return F.cross_entropy(log(as_tensor(p) + 1e-30), y)


def _logistic_loss(z: Any, y: Any) -> Any:
    """ln(1 + exp(−yz)), for the labels −1 and 1."""
    return F.binary_cross_entropy_with_logits(as_tensor(z), (as_tensor(y) + 1) / 2)


def _threshold(loss: LossFunction, labels: tuple[int, ...]) -> float:
    """The output that favours neither class: ½ for squared error on 0 and 1, but 0 for logits."""
    half = Tensor(np.full((1, 1), 0.5))
    try:
        first, second = (loss(half, Tensor(np.full((1, 1), float(y)))).item() for y in labels)
    except (TypeError, ValueError, IndexError, AttributeError):
        return 0.0
    return 0.5 if np.isclose(first, second) else 0.0
