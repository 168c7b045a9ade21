"""The losses as modules, which remember their settings. `nn.functional` describes each one."""

from collections.abc import Callable
from typing import Any, Self

from chalkgrad.autograd.node import Operand
from chalkgrad.nn.arguments import amount
from chalkgrad.nn.losses import classification, elementwise, triplet
from chalkgrad.nn.losses.reduction import check_reduction
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel


class _Loss(Module):
    _function: Callable[..., Operand]

    def __new__(cls, *args: Any, **settings: Any) -> Self:
        has_input = len(args) > 1 and not isinstance(args[0], str)
        if has_input and cls.__module__ == __name__:  # A subclass has its own arguments.
            raise TypeError(
                f"make the loss first and then call it: nn.{cls.__name__}()(input, target)"
            )
        return super().__new__(cls)

    def __init__(self, *, reduction: str = "mean") -> None:
        self._keep(reduction)

    def _keep(self, reduction: str, **settings: Any) -> None:
        self.reduction = check_reduction(reduction)
        self._setting_names = ("reduction", *settings)
        vars(self).update(settings)

    def forward(self, input: Any, target: Any) -> Operand:
        settings = {name: getattr(self, name) for name in self._setting_names}
        return type(self)._function(input, target, **settings)

    def extra_repr(self) -> str:
        return "" if self.reduction == "mean" else f"reduction={self.reduction!r}"

    def block_label(self) -> BlockLabel:
        return BlockLabel(type(self).__name__, "loss")


class MSELoss(_Loss):
    """The mean squared error: `F.mse_loss`."""

    _function = elementwise.mse_loss


class L1Loss(_Loss):
    """The mean absolute error: `F.l1_loss`."""

    _function = elementwise.l1_loss


class HingeLoss(_Loss):
    """max(0, 1 − target · input), for targets ±1: `F.hinge_loss`."""

    _function = elementwise.hinge_loss


class SmoothL1Loss(_Loss):
    """Squared for errors below beta, and absolute above: `F.smooth_l1_loss`."""

    _function = elementwise.smooth_l1_loss

    def __init__(self, *, reduction: str = "mean", beta: float = 1.0) -> None:
        self._keep(reduction, beta=beta)


class HuberLoss(_Loss):
    """Squared for errors below delta, and a line with the same slope above: `F.huber_loss`."""

    _function = elementwise.huber_loss

    def __init__(self, reduction: str = "mean", delta: float = 1.0) -> None:
        self._keep(reduction, delta=delta)


class KLDivLoss(_Loss):
    """The Kullback-Leibler divergence, with reduction="batchmean": `F.kl_div`."""

    _function = elementwise.kl_div

    def __init__(self, *, reduction: str = "mean", log_target: bool = False) -> None:
        self._keep("sum" if reduction == "batchmean" else reduction, log_target=log_target)
        self.reduction = reduction


class BCELoss(_Loss):
    """Binary cross-entropy of probabilities: `F.binary_cross_entropy`."""

    _function = elementwise.binary_cross_entropy

    def __init__(self, weight: Any = None, *, reduction: str = "mean") -> None:
        self._keep(reduction, weight=weight)


class BCEWithLogitsLoss(_Loss):
    """Binary cross-entropy of logits: `F.binary_cross_entropy_with_logits`."""

    _function = elementwise.binary_cross_entropy_with_logits

    def __init__(
        self, weight: Any = None, *, reduction: str = "mean", pos_weight: Any = None
    ) -> None:
        self._keep(reduction, weight=weight, pos_weight=pos_weight)


class NLLLoss(_Loss):
    """The negative log-likelihood of log-probabilities: `F.nll_loss`."""

    _function = classification.nll_loss

    def __init__(
        self, weight: Any = None, *, ignore_index: int | None = None, reduction: str = "mean"
    ) -> None:
        self._keep(reduction, weight=weight, ignore_index=ignore_index)


class CrossEntropyLoss(_Loss):
    """Cross-entropy of logits, against class labels or probabilities: `F.cross_entropy`."""

    _function = classification.cross_entropy

    def __init__(
        self,
        weight: Any = None,
        *,
        ignore_index: int | None = None,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        self._keep(
            reduction, weight=weight, ignore_index=ignore_index, label_smoothing=label_smoothing
        )


class TripletMarginLoss(Module):
    """Keep an anchor nearer to a positive than to a negative: `F.triplet_margin_loss`."""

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
