"""Which arrays are small enough to be written out entry by entry."""

import math

from chalkgrad.autograd.node import Array

_SMALL = 4  # rows and columns that are shown unasked
WRITTEN_OUT = 5  # rows and columns that a step, or values=True, always writes out


def is_small(shape: tuple[int, ...]) -> bool:
    """Whether an array of this shape shows all its entries unasked."""
    return len(shape) <= 2 and fits(shape, _SMALL)


def fits(shape: tuple[int, ...], side: int) -> bool:
    """Whether this is one matrix, as 1 × 1 × 5 × 5 is, of at most so many rows and columns."""
    return math.prod(shape[:-2]) == 1 and all(0 < length <= side for length in shape[-2:])


def as_matrix(array: Array) -> Array:
    """An array that ``fits``, without its leading axes of length 1. A vector is a row."""
    return array.reshape(-1, array.shape[-1])
