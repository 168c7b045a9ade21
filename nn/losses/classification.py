"""Losses that compare a row of scores, one for each class, with the true class."""

from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import int64
from chalkgrad.autograd.node import Node, Operand, Shape
from chalkgrad.autograd.ops import choices, losses
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.shapes import permute, reshape
from chalkgrad.autograd.ops.softmax import softmax_over
from chalkgrad.autograd.ops.structural import Structural
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.arguments import (
    amount,
    as_lists,
    count,
    holds_values,
    numbers_in,
    refuse_entries,
    shape_of,
    tensor_or_array,
)
from chalkgrad.nn.losses.checks import check_probabilities, warn_if_made_by
from chalkgrad.nn.losses.reduction import reduced

_PADDING = -100  # the label that is left out if no other is named


def cross_entropy(
    input: Any,
    target: Any,
    weight: Any = None,
    *,
    ignore_index: int | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Operand:
    """The mean of ℓ = −ln softmax(input)[target] over the examples.

    input            logits, as (examples, classes), (classes,) or (examples, classes, …). Apply no
                     softmax first.
    target           class labels from 0, in that shape without the classes. Or probabilities p in
                     the shape of the logits, for which ℓ = −Σ pₖ ln softmax(input)ₖ.
    weight           a factor for each class. With labels, the mean is then weighted by them.
    ignore_index     a label that marks examples to leave out; by default −100
    reduction        "mean", "sum", or "none" for each example's ℓ
    label_smoothing  how much of the target's probability to spread evenly over the classes

    >>> F.cross_entropy(cg.tensor([[0.0, 0.0]]), [1])
    Tensor(0.6931)
    """
    warn_if_made_by(
        input,
        softmax_over,
        "cross_entropy expects logits and applies the softmax itself, but got a softmax's output."
        " Remove the softmax from the model",
    )
    is_plain = weight is None and ignore_index is None and not label_smoothing
    if is_plain and holds_values(input):
        shape, labels = shape_of(input), as_lists(target)
        if len(shape) <= 2 and shape_of(labels) == shape[:-1] and shape[-1] > 1:
            return reduced(_on_values(input, labels), reduction)

    logits, target = _scores(input), _with_axes(target)
    smoothing = 0.0 if is_plain else amount("label_smoothing", label_smoothing, 1)
    if target.shape == logits.shape:
        if ignore_index not in (None, _PADDING):
            raise ValueError("ignore_index names a class label, but the targets are probabilities")
        return reduced(_from_probabilities(logits, target, weight, smoothing), reduction)
    op = losses.cross_entropy
    return _from_labels(op, logits, target, weight, ignore_index, reduction, smoothing)


def nll_loss(
    input: Any,
    target: Any,
    weight: Any = None,
    *,
    ignore_index: int | None = None,
    reduction: str = "mean",
) -> Operand:
    """The negative log-likelihood: the mean of ℓ = −input[target] over the examples.

    `input` holds log-probabilities, such as `log_softmax` gives, as (examples, classes). `target`
    holds a class label for each example. The other arguments are those of `cross_entropy`.
    """
    warn_if_made_by(
        input,
        softmax_over,
        "nll_loss expects log-probabilities, but got a softmax's output. Use log_softmax",
    )
    op = losses.negative_log_likelihood
    return _from_labels(op, _scores(input), _with_axes(target), weight, ignore_index, reduction)


def one_hot(tensor: Any, num_classes: int = -1) -> Operand:
    """For each label, a row with 1 in its class's column and 0 elsewhere.

    Labels of shape (…) give integers of shape (…, num_classes). By default, `num_classes` is the
    largest label plus 1.

    >>> F.one_hot([2, 0], 3).tolist()
    [[0, 0, 1], [1, 0, 0]]
    """
    labels = _whole(as_tensor(tensor))
    if num_classes == -1:
        num_classes = max(labels.value.max(initial=0) + 1, 1)
    _check_range(labels, count("num_classes", num_classes))
    return (labels[..., None] == np.arange(num_classes)).long()


def _on_values(logits: Any, labels: Any) -> Operand:
    if isinstance(labels, list):
        return [_on_values(*example) for example in zip(logits, labels, strict=True)]
    return losses.scalar_cross_entropy(*logits, labels)


def _with_axes(x: Any) -> Operand:
    if isinstance(x, Tensor):
        return x
    return as_tensor(x) if isinstance(x, Node) else tensor_or_array(x)


def _scores(input: Any) -> Operand:
    scores = _with_axes(input)
    shape = scores.shape
    if not shape or shape[1 if len(shape) > 1 else 0] < 2:
        raise ValueError(
            f"this loss needs a score for each of two or more classes, but got shape {shape}. For"
            " one score per example, use binary_cross_entropy_with_logits"
        )
    return scores


def _without_classes(shape: Shape) -> Shape:
    return shape[:1] + shape[2:] if len(shape) > 1 else ()


def _as_table(x: Operand) -> Operand:
    """One row for each example. As in PyTorch, any axes after the classes hold more examples."""
    if x.ndim == 2:
        return x
    moved = permute(x, 0, *range(2, x.ndim), 1) if x.ndim > 2 else x
    return reshape(moved, -1, moved.shape[-1])


def _shaped(x: Operand, shape: Shape) -> Operand:
    return x if x.shape == shape else reshape(x, shape)


def _whole(labels: Operand) -> Operand:
    """Labels as integers. Floats are taken if they are whole numbers."""
    if labels.dtype.kind == "f":
        refuse_entries(_is_not_whole, labels, "a class label is a whole number, not {}")
    return labels.astype(int64)


@np.errstate(invalid="ignore")
def _is_not_whole(x: Operand) -> Operand:
    return choices.logical_or(choices.not_equal(x % 1, 0.0), choices.greater(abs(x), 2.0**53))


def _check_range(labels: Operand, classes: int) -> None:
    message = str(losses.no_such_class("{}", classes))
    refuse_entries(lambda label: (label < 0) | (label >= classes), labels, message)


def _class_weights(weight: Any, classes: int) -> Operand:
    weight = tensor_or_array(weight)
    if weight.shape != (classes,):
        raise ValueError(f"weight has shape {weight.shape}, but there are {classes} classes")
    return weight


def _soft(table: Operand, targets: Operand, weight: Any, smoothing: float) -> Operand:
    """Each row's cross-entropy against probabilities, after they are smoothed and weighted."""
    classes = table.shape[1]
    if smoothing:
        targets = targets * (1 - smoothing) + smoothing / classes
    if weight is not None:
        targets = targets * _class_weights(weight, classes)
    return losses.soft_cross_entropy(table, targets)


def _from_probabilities(
    logits: Operand, targets: Operand, weight: Any, smoothing: float
) -> Operand:
    if logits.ndim == 1:  # These are more likely to be labels, with one score for each example.
        message = (
            f"logits and targets of shape {logits.shape} are read as one example and its class"
            " probabilities, but those add up to {}. For one score per example, use"
            " binary_cross_entropy_with_logits"
        )
        refuse_entries(lambda mass: choices.greater(abs(mass - 1), 0.02), targets.sum(), message)
    check_probabilities(targets, "a class probability is from 0 to 1, not {}")
    each_loss = _soft(_as_table(logits), _as_table(targets), weight, smoothing)
    return _shaped(each_loss, _without_classes(logits.shape))


def _from_labels(
    op: Structural,
    scores: Operand,
    labels: Operand,
    weight: Any,
    ignore_index: int | None,
    reduction: str,
    smoothing: float = 0.0,
) -> Operand:
    """The loss against class labels. `op` gives each row's loss from a table and its labels."""
    shape = _without_classes(scores.shape)
    if labels.shape != shape:
        fix = "; use targets.squeeze(-1)" if labels.shape == (*shape, 1) else ""
        raise ValueError(
            f"scores of shape {scores.shape} need one class label for each example, in shape"
            f" {shape}, but the targets have shape {labels.shape}{fix}"
        )
    table = scores
    labels = labels if labels.dtype.kind == "i" else _whole(labels)
    if len(shape) != 1:
        table, labels = _as_table(scores), reshape(labels, -1)
    if weight is None and ignore_index is None and not smoothing:
        try:
            return reduced(_shaped(op(table, labels), shape), reduction)
        except (IndexError, ValueError):  # Looking for −100 only now keeps the usual case quick.
            if _PADDING not in numbers_in(labels):
                raise
    each_loss, shares = _weighted_losses(op, table, labels, weight, ignore_index, smoothing)
    if reduction == "mean":
        return each_loss.sum() / shares.sum()
    return reduced(_shaped(each_loss, shape), reduction)


def _weighted_losses(
    op: Structural,
    table: Operand,
    labels: Operand,
    weight: Any,
    ignore_index: int | None,
    smoothing: float,
) -> tuple[Operand, Operand]:
    """Each row's weighted loss, and its share in the mean: its class's weight, or 0 if ignored."""
    counted = labels != (_PADDING if ignore_index is None else ignore_index)
    labels = choices.where(counted, labels, 0)
    if ignore_index is not None:  # An ignored row may be all −inf, whose softmax is nan.
        table = choices.where(counted[:, None], table, 0.0)
    classes = table.shape[1]
    _check_range(labels, classes)
    shares = counted.astype(np.result_type(table.dtype, 1.0))
    if weight is not None:
        shares = shares * (
            losses.one_hot(labels, classes=classes) @ _class_weights(weight, classes)
        )
    # `chain` multiplies, but takes 0 · inf as 0, so a row that doesn't count adds nothing.
    if smoothing:
        chosen = losses.one_hot(labels, classes=classes)
        return chain(counted, _soft(table, chosen, weight, smoothing)), shares
    return chain(shares, op(table, labels)), shares
