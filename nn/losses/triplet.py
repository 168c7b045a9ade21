"""The triplet loss, which trains an embedding to keep like examples closer than unlike ones."""

from chalkgrad.autograd.functions.distances import pairwise_distance
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.choices import clip, minimum
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.nn.arguments import amount
from chalkgrad.nn.losses.reduction import reduced


def triplet_margin_loss(
    anchor: Operand,
    positive: Operand,
    negative: Operand,
    margin: float = 1.0,
    p: float = 2.0,
    eps: float = 1e-6,
    swap: bool = False,
    *,
    reduction: str = "mean",
) -> Operand:
    """The mean of ℓ = max(0, d(anchor, positive) − d(anchor, negative) + margin).

    The three inputs are (examples, features), and d(a, b) is the p-norm of a − b + eps. With
    `swap`, the negative is measured from the anchor or the positive, whichever is nearer.
    `reduction` is "mean", "sum", or "none" for each example's ℓ.
    """
    anchor, positive, negative = map(as_operand, (anchor, positive, negative))
    if not anchor.ndim == positive.ndim == negative.ndim:
        raise ValueError(
            "the anchor, the positive and the negative need the same number of axes, but have"
            f" shapes {anchor.shape}, {positive.shape} and {negative.shape}"
        )
    near, far = (pairwise_distance(anchor, x, p, eps) for x in (positive, negative))
    if swap:
        far = minimum(far, pairwise_distance(positive, negative, p, eps))
    return reduced(clip(near - far + amount("margin", margin), min=0.0), reduction)
