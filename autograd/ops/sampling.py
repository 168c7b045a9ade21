"""Turn uniform random numbers into positions that are as likely as some weights say."""

from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import float64
from chalkgrad.autograd.notation import function
from chalkgrad.autograd.ops.ordering import top_positions
from chalkgrad.autograd.ops.structural import Structural


def _checked(weights: Any, needed: int) -> Any:
    is_valid = (weights >= 0) & (weights < np.inf)
    if not is_valid.all():
        raise ValueError(
            f"multinomial takes finite weights of at least 0, not {weights[~is_valid][0]:g}. Turn"
            " logits into probabilities with softmax"
        )
    if ((weights > 0).sum(-1) < needed).any():
        hint = "; to let a position come up again, pass replacement=True" if needed > 1 else ""
        raise ValueError(f"multinomial needs {needed} or more weights above 0 in each row{hint}")
    return weights.astype(float64, copy=False)


def _sampled(weights: Any, uniform: Any, count: int, replacement: bool) -> Any:
    weights = _checked(weights, 1 if replacement else count)
    if not replacement:
        # A race: each position waits an exponential time at its own rate, and the first ones win.
        return top_positions(weights / -np.log(uniform), axis=-1, k=count, descending=True)
    # Lay the weights end to end, and see which of them each uniform number lands on.
    ends = weights.cumsum(-1)
    points = uniform * ends[..., -1:]
    if count == 1:
        return (ends <= points).sum(-1, keepdims=True)
    positions = np.empty(points.shape, np.int64)
    for row in np.ndindex(weights.shape[:-1]):
        positions[row] = ends[row].searchsorted(points[row], "right")
    return positions


sampled: Structural = Structural(
    "multinomial",
    _sampled,
    notation=function("multinomial", "sample"),
    defaults={"count": ..., "replacement": ...},
    example=lambda x, y: sampled(x * x, y.sigmoid(), count=2, replacement=False),
    doc="It takes a uniform number for each sample with replacement, and else for each weight.",
)
