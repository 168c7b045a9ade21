"""The losses as modules, which remember their settings and call the functions in `F`."""

from collections.abc import Callable
from typing import Any, Self

from chalkgrad.autograd.node import Operand
from chalkgrad.nn.arguments import amount
from chalkgrad.nn.losses import classification, elementwise, triplet
from chalkgrad.nn.losses.reduction import check_reduction
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel


class _Loss(Module):
    """Calls `_function` with the settings that a subclass's `__init__` passes up."""

    _function: Callable[..., Operand]

    def __new__(cls, *args: Any, **settings: Any) -> Self:
        has_input = len(args) > 1 and not isinstance(args[0], str)
        if has_input and cls.__module__ == __name__:  # A subclass has its own arguments.
            raise TypeError(
                f"make the loss first and then call it: nn.{cls.__name__}()(input, target)"
            )
        return super().__new__(cls)

    def __init__(self, reduction: str, **settings: Any) -> None:
        self.reduction = check_reduction(reduction)
        self._setting_names = ("reduction", *settings)
        vars(self).update(settings)

    def forward(self, input: Any, target: Any) -> Operand:
        """The loss of the predictions `input`, given the `target`."""
        settings = {name: getattr(self, name) for name in self._setting_names}
        return type(self)._function(input, target, **settings)

    def extra_repr(self) -> str:
        return "" if self.reduction == "mean" else f"reduction={self.reduction!r}"

    def block_label(self) -> BlockLabel:
        return BlockLabel(type(self).__name__, "loss")


class MSELoss(_Loss):
    """The mean squared error: the mean of ℓ = (input − target)² over all the entries.

    `loss(input, target)` takes two tensors of one shape, and gives one number. With
    reduction="sum" the ℓ are added instead, and with "none" they are all returned.

    >>> nn.MSELoss()(cg.tensor([1.0, 4.0]), cg.tensor([0.0, 2.0]))
    Tensor(2.5)
    """

    _function = elementwise.mse_loss

    def __init__(self, *, reduction: str = "mean") -> None:
        super().__init__(reduction)


class L1Loss(_Loss):
    """The mean absolute error: the mean of ℓ = |input − target| over all the entries.

    The two have the same shape. `reduction` is "mean", "sum", or "none" for each ℓ.
    """

    _function = elementwise.l1_loss

    def __init__(self, *, reduction: str = "mean") -> None:
        super().__init__(reduction)


class HingeLoss(_Loss):
    """A support vector machine's loss: the mean of ℓ = max(0, 1 − target · input), for targets ±1.

    The two have the same shape. `reduction` is "mean", "sum", or "none" for each ℓ.
    """

    _function = elementwise.hinge_loss

    def __init__(self, *, reduction: str = "mean") -> None:
        super().__init__(reduction)


class SmoothL1Loss(_Loss):
    """The mean of ℓ = e²/(2β) where |e| < β, and |e| − β/2 elsewhere, for e = input − target.

    The two have the same shape. `reduction` is "mean", "sum", or "none" for each ℓ.
    """

    _function = elementwise.smooth_l1_loss

    def __init__(self, *, reduction: str = "mean", beta: float = 1.0) -> None:
        super().__init__(reduction, beta=beta)


class HuberLoss(_Loss):
    """The mean of ℓ = e²/2 where |e| < δ, and δ(|e| − δ/2) elsewhere, for e = input − target.

    The two have the same shape. `reduction` is "mean", "sum", or "none" for each ℓ.
    """

    _function = elementwise.huber_loss

    def __init__(self, reduction: str = "mean", delta: float = 1.0) -> None:
        super().__init__(reduction, delta=delta)


class KLDivLoss(_Loss):
    """ℓ = p (ln p − input), for log-probabilities `input` and the target's probabilities p.

    Both have the shape (examples, classes). With `log_target`, the target is ln p.
    reduction="batchmean" adds over the classes and averages over the examples, which gives the
    Kullback-Leibler divergence. The default, "mean", averages over the classes too.
    """

    _function = elementwise.kl_div

    def __init__(self, *, reduction: str = "mean", log_target: bool = False) -> None:
        super().__init__("sum" if reduction == "batchmean" else reduction, log_target=log_target)
        self.reduction = reduction  # Only this loss takes "batchmean", so it skips the check.


class BCELoss(_Loss):
    """Binary cross-entropy of probabilities p: the mean of ℓ = −y ln p − (1 − y) ln(1 − p).

    `loss(p, y)` takes two tensors of one shape, with entries from 0 to 1. `weight` multiplies
    each ℓ. `reduction` is "mean", "sum", or "none" for each ℓ.
    """

    _function = elementwise.binary_cross_entropy

    def __init__(self, weight: Any = None, *, reduction: str = "mean") -> None:
        super().__init__(reduction, weight=weight)


class BCEWithLogitsLoss(_Loss):
    """Binary cross-entropy of logits z: the mean of ℓ = −y ln σ(z) − (1 − y) ln(1 − σ(z)).

    `loss(z, y)` takes two tensors of one shape, with y from 0 to 1. Apply no sigmoid first.
    `weight` multiplies each ℓ, and `pos_weight` only its first term. `reduction` is "mean", "sum",
    or "none" for each ℓ.
    """

    _function = elementwise.binary_cross_entropy_with_logits

    def __init__(
        self, weight: Any = None, *, reduction: str = "mean", pos_weight: Any = None
    ) -> None:
        super().__init__(reduction, weight=weight, pos_weight=pos_weight)


class NLLLoss(_Loss):
    """The negative log-likelihood: the mean of ℓ = −input[target] over the examples.

    `loss(input, target)` takes log-probabilities of shape (examples, classes), such as LogSoftmax
    gives, and a class label for each example. The arguments are as for `CrossEntropyLoss`.
    """

    _function = classification.nll_loss

    def __init__(
        self, weight: Any = None, *, ignore_index: int | None = None, reduction: str = "mean"
    ) -> None:
        super().__init__(reduction, weight=weight, ignore_index=ignore_index)


class CrossEntropyLoss(_Loss):
    """The loss for classification: the mean of ℓ = −ln softmax(input)[target] over the examples.

    `loss(input, target)` takes logits of shape (examples, classes), with no softmax applied. The
    target is a class label for each example, or probabilities in the shape of the logits.

    weight           a factor for each class. With labels, the mean is then weighted by them.
    ignore_index     a label that marks examples to leave out; by default −100
    reduction        "mean", "sum", or "none" for each example's ℓ
    label_smoothing  how much of the target's probability to spread evenly over the classes

    >>> nn.CrossEntropyLoss()(cg.tensor([[0.0, 0.0]]), cg.tensor([1]))
    Tensor(0.6931)
    """

    _function = classification.cross_entropy

    def __init__(
        self,
        weight: Any = None,
        *,
        ignore_index: int | None = None,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(
            reduction, weight=weight, ignore_index=ignore_index, label_smoothing=label_smoothing
        )


class TripletMarginLoss(Module):
    """The mean of ℓ = max(0, d(anchor, positive) − d(anchor, negative) + margin).

    `loss(anchor, positive, negative)` takes three tensors of shape (examples, features), and
    d(a, b) is the p-norm of a − b + eps. With `swap`, the negative is measured from the anchor or
    the positive, whichever is nearer. `reduction` is "mean", "sum", or "none" for each ℓ.
    """

    def __init__(
        self,
        margin: float = 1.0,
        p: float = 2.0,
        eps: float = 1e-6,
        swap: bool = False,
        *,
        reduction: str = "mean",
    ) -> None:
        self.margin, self.p, self.eps, self.swap = amount("margin", margin), p, eps, swap
        self.reduction = check_reduction(reduction)

    def forward(self, anchor: Operand, positive: Operand, negative: Operand) -> Operand:
        settings = self.margin, self.p, self.eps, self.swap
        return triplet.triplet_margin_loss(
            anchor, positive, negative, *settings, reduction=self.reduction
        )
