"""Ask whether two whole tensors agree. The answer is a plain True or False."""

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops import choices, reductions


def equal(x: Operand, other: Operand) -> bool:
    """Whether the two have the same shape and entries. `==` and `eq` compare entry by entry."""
    return np.shape(x) == np.shape(other) and bool(reductions.all(choices.equal(x, other)))


def allclose(
    x: Operand, other: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether |x − other| ≤ atol + rtol · |other| for every entry."""
    return bool(reductions.all(choices.isclose(x, other, rtol, atol, equal_nan)))
