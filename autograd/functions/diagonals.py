"""Read the diagonal of a matrix, or make a matrix from one."""

import numpy as np

from chalkgrad.autograd.functions.reordering import movedim
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops import reductions
from chalkgrad.autograd.ops.axes import one_axis
from chalkgrad.autograd.ops.indexing import ARRAY, scatter
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.shapes import clone, flatten


def diagonal(x: Operand, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Operand:
    """The entries x[i, i + offset] of the axes dim1 and dim2, as a new last axis."""
    x = as_operand(x)
    axes = one_axis(x.shape, dim1), one_axis(x.shape, dim2)
    if axes != (x.ndim - 2, x.ndim - 1):
        x = movedim(x, axes, (-2, -1))
    rows, columns = x.shape[-2:]
    top, left = max(-offset, 0), max(offset, 0)
    length = max(min(rows - top, columns - left), 0)
    # Row by row, the next entry of a diagonal is one row and one column further on.
    start, step = top * columns + left, columns + 1
    return flatten(x, -2)[..., start : start + length * step : step]


_diagonal_of = diagonal  # PyTorch's `diag` has an argument of that name.


def diag(x: Operand, diagonal: int = 0) -> Operand:
    """The matrix with a vector on its diagonal, or a copy of a matrix's diagonal.

    diagonal=1 is the one above the main diagonal, and −1 the one below.
    """
    x = as_operand(x)
    if x.ndim == 2:
        return clone(_diagonal_of(x, diagonal))
    if x.ndim != 1:
        raise ValueError(f"diag takes a vector or a matrix, not shape {x.shape}; use diagonal")
    rows, size = np.arange(len(x)) + max(-diagonal, 0), len(x) + abs(diagonal)
    return scatter(x, rows, rows + diagonal, key=(ARRAY, ARRAY), shape=(size, size))


def trace(x: Operand) -> Operand:
    """The sum of a matrix's diagonal."""
    if np.ndim(x) != 2:
        raise ValueError(f"trace takes a matrix, not shape {np.shape(x)}; sum its diagonal(…)")
    return reductions.sum(diagonal(x))
