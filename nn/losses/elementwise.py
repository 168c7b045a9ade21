"""Losses that compare each prediction with its own target.

Each records the loss ℓ of every example and then their average. `reduction="sum"` adds them
instead, and `reduction="none"` returns them all. Values, and lists of them, give Values.
"""

from collections.abc import Callable, Iterator
from typing import Any

from chalkgrad.autograd.node import Operand, Shape
from chalkgrad.autograd.ops import choices, losses, steps
from chalkgrad.autograd.ops.activations import sigmoid
from chalkgrad.autograd.ops.chain import chain, chain_product
from chalkgrad.autograd.ops.exponentials import exp, log
from chalkgrad.autograd.ops.shapes import broadcast_to
from chalkgrad.autograd.value import Value
from chalkgrad.nn.arguments import (
    amount,
    as_lists,
    broadcasts_to,
    each,
    holds_values,
    positive,
    refuse_entries,
    shape_of,
    tensor_or_array,
)
from chalkgrad.nn.losses.checks import check_probabilities, check_shapes, warn_if_made_by
from chalkgrad.nn.losses.reduction import reduced
from chalkgrad.nn.losses.saturation import saturated_logits


def _compare(
    loss: Callable[..., Operand], input: Any, target: Any, reduction: str, *factors: Any
) -> Operand:
    """Apply `loss` to whole tensors at once, or to Values one at a time, and reduce the results.

    `factors` are weights, each None or broadcast against the input, that `loss` also takes.
    """
    if isinstance(input, Iterator):
        input = list(input)
    on_values = isinstance(input, Value) or holds_values(input)
    read = as_lists if on_values else tensor_or_array
    input, target = read(input), read(target)
    shape = shape_of(input)
    check_shapes(shape, shape_of(target))
    if on_values and not shape and type(target) is list:
        (target,) = target
    factors = tuple([None if x is None else read(_fitted(x, shape, on_values)) for x in factors])
    return reduced(each(loss, input, target, *factors), reduction)


def _fitted(weight: Any, shape: Shape, in_full: bool) -> Operand:
    """Checked weights. Lists of Values don't broadcast, so they need the weights `in_full`."""
    weight = tensor_or_array(weight)
    if not broadcasts_to(weight.shape, shape):
        raise ValueError(f"weights of shape {weight.shape} don't fit predictions of shape {shape}")
    return broadcast_to(weight, shape) if in_full and weight.ndim else weight


def mse_loss(input: Any, target: Any, *, reduction: str = "mean") -> Operand:
    """The mean squared error: the mean of ℓ = (input − target)² over all the entries.

    The predictions `input` and the `target` have the same shape. The result is one number. With
    reduction="sum" the ℓ are added instead, and with "none" they are all returned.

    >>> F.mse_loss([Value(1.0), Value(4.0)], [0, 2])
    Value(data=2.5, grad=0.0)
    """
    return _compare(losses.squared_error, input, target, reduction)


def l1_loss(input: Any, target: Any, *, reduction: str = "mean") -> Operand:
    """The mean absolute error: the mean of ℓ = |input − target| over all the entries.

    The two have the same shape. `reduction` is "mean", "sum", or "none" for each ℓ.
    """
    return _compare(losses.absolute_error, input, target, reduction)


def smooth_l1_loss(
    input: Any, target: Any, *, reduction: str = "mean", beta: float = 1.0
) -> Operand:
    """The mean of ℓ = e²/(2β) where |e| < β, and |e| − β/2 elsewhere, for e = input − target.

    The two have the same shape. `reduction` is "mean", "sum", or "none" for each ℓ.
    """
    beta = amount("beta", beta)
    if beta == 0:
        return l1_loss(input, target, reduction=reduction)
    return _compare(lambda g, y: losses.smooth_l1(g, y, beta), input, target, reduction)


def huber_loss(input: Any, target: Any, reduction: str = "mean", delta: float = 1.0) -> Operand:
    """The mean of ℓ = e²/2 where |e| < δ, and δ(|e| − δ/2) elsewhere, for e = input − target.

    The two have the same shape. `reduction` is "mean", "sum", or "none" for each ℓ.
    """
    delta = positive("delta", delta)
    return _compare(
        lambda g, y: chain(delta, losses.smooth_l1(g, y, delta)), input, target, reduction
    )


def kl_div(
    input: Any, target: Any, *, reduction: str = "mean", log_target: bool = False
) -> Operand:
    """ℓ = p (ln p − input), for log-probabilities `input` and the target's probabilities p.

    Both have the shape (examples, classes). With `log_target`, the target is ln p.
    reduction="batchmean" adds over the classes and averages over the examples, which gives the
    Kullback-Leibler divergence. "mean" averages over all the entries, "sum" adds them, and "none"
    returns them.
    """
    term = _divergence_of_logs if log_target else _divergence
    if reduction != "batchmean":
        return _compare(term, input, target, reduction)
    shape = shape_of(input)
    return _compare(term, input, target, "sum") / (shape[0] if shape else 1)


def _divergence(log_q: Operand, p: Operand) -> Operand:
    message = "kl_div's target holds probabilities, not {}; for their logs, pass log_target=True"
    refuse_entries(lambda p: choices.less(p, 0.0), p, message)
    return chain(p, log(choices.where(choices.equal(p, 0.0), 1.0, p)) - log_q)  # 0 ln 0 is 0.


def _divergence_of_logs(log_q: Operand, log_p: Operand) -> Operand:
    return chain(exp(log_p), log_p - log_q)


def hinge_loss(input: Any, target: Any, *, reduction: str = "mean") -> Operand:
    """A support vector machine's loss: the mean of ℓ = max(0, 1 − target · input), for targets ±1.

    The two have the same shape. `reduction` is "mean", "sum", or "none" for each ℓ.
    """
    return _compare(_hinge, input, target, reduction)


def _hinge(score: Operand, y: Operand) -> Operand:
    message = "hinge_loss takes labels −1 and 1, not {}; for labels 0 and 1, pass 2 * y - 1"
    refuse_entries(lambda y: choices.not_equal(steps.abs(y), 1.0), y, message)
    return losses.hinge(score, y)


def binary_cross_entropy(
    input: Any, target: Any, weight: Any = None, *, reduction: str = "mean"
) -> Operand:
    """The log loss: the mean of ℓ = −y ln p − (1 − y) ln(1 − p).

    input      the predicted probabilities p, in any shape
    target     the labels y, 0 or 1 or anything between, in the same shape
    weight     factors for the ℓ, which are broadcast to that shape
    reduction  "mean", "sum", or "none" for each ℓ

    If p is a σ(z) that has rounded to 0 or 1, the loss is computed from z, which avoids ln 0.

    >>> F.binary_cross_entropy(cg.sigmoid(Value(40.0)), 0).data
    40.0
    """
    return _compare(_log_loss, input, target, reduction, weight)


def _log_loss(p: Operand, y: Operand, weight: Operand) -> Operand:
    _check_targets(y)
    z = saturated_logits(p)
    if z is None:
        message = (
            "binary_cross_entropy takes probabilities from 0 to 1, not {}. Apply a sigmoid first,"
            " or use binary_cross_entropy_with_logits"
        )
        check_probabilities(p, message)
        loss = losses.binary_cross_entropy(p, y)
    else:
        loss = losses.binary_cross_entropy_with_logits(z, y)
    return loss if weight is None else weight * loss


def binary_cross_entropy_with_logits(
    input: Any, target: Any, weight: Any = None, *, reduction: str = "mean", pos_weight: Any = None
) -> Operand:
    """The log loss of logits z: the mean of ℓ = −y ln σ(z) − (1 − y) ln(1 − σ(z)).

    input       the logits z, in any shape. Apply no sigmoid first.
    target      the labels y, 0 or 1 or anything between, in the same shape
    weight      factors for the ℓ, which are broadcast to that shape
    reduction   "mean", "sum", or "none" for each ℓ
    pos_weight  a factor for the first term alone, to make up for a rare class 1

    >>> F.binary_cross_entropy_with_logits(cg.tensor([0.0]), [1])
    Tensor(0.6931)
    """
    return _compare(_logistic_loss, input, target, reduction, weight, pos_weight)


def _logistic_loss(z: Operand, y: Operand, weight: Operand, pos_weight: Operand) -> Operand:
    _check_targets(y)
    warn_if_made_by(
        z,
        sigmoid,
        "binary_cross_entropy_with_logits expects logits and applies the sigmoid itself, but got"
        " a sigmoid's output. Remove the sigmoid, or use binary_cross_entropy",
    )
    logistic = losses.binary_cross_entropy_with_logits
    if pos_weight is None:
        loss = logistic(z, y)
    else:
        loss = chain_product(pos_weight * y, logistic(z, 1.0))
        loss = loss + chain_product(1 - y, logistic(z, 0.0))
    return loss if weight is None else weight * loss


def _check_targets(y: Operand) -> None:
    message = "a binary target is a probability from 0 to 1, not {}; for ±1, pass (y + 1) / 2"
    check_probabilities(y, message)
