"""Cut a tensor into pieces along an axis. Each piece is a slice, and so a view."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import ceil
from operator import index

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.axes import along, one_axis
from chalkgrad.autograd.ops.joining import as_operand


def narrow(x: Operand, dim: int, start: int, length: int) -> Operand:
    """`length` entries along `dim`, from position `start` on."""
    x = as_operand(x)
    axis = one_axis(x.shape, dim)
    first = start + x.shape[axis] if start < 0 else start
    if not 0 <= first <= first + length <= x.shape[axis]:
        raise IndexError(f"{length} entries from {start} on don't fit an axis of {x.shape[axis]}")
    return x[along(axis, slice(first, first + length))]


def split(
    x: Operand, split_size_or_sections: int | Sequence[int], dim: int = 0
) -> tuple[Operand, ...]:
    """Pieces of one size, of which the last may be shorter, or pieces of the sizes in a list.

    >>> [piece.tolist() for piece in cg.arange(5).split(2)]
    [[0, 1], [2, 3], [4]]
    """
    x, sizes = as_operand(x), split_size_or_sections
    axis = one_axis(x.shape, dim)
    length = x.shape[axis]
    if isinstance(sizes, Sequence):
        if sum(sizes) != length or any(size < 0 for size in sizes):
            raise ValueError(f"cannot split an axis of length {length} into pieces of {sizes}")
        bounds = [0, *accumulate(sizes)]
    elif index(sizes) > 0:
        bounds = [0, *range(sizes, length, sizes), length]
    else:
        raise ValueError(f"split needs a size of at least 1, not {sizes}")
    return tuple([x[along(axis, slice(*ends))] for ends in pairwise(bounds)])


def chunk(x: Operand, chunks: int, dim: int = 0) -> tuple[Operand, ...]:
    """At most `chunks` pieces of one size, of which the last may be shorter."""
    if chunks < 1:
        raise ValueError(f"chunk needs at least 1 piece, not {chunks}")
    length = np.shape(x)[one_axis(np.shape(x), dim)]
    return split(x, ceil(length / chunks) if length else [0] * chunks, dim)


def unbind(x: Operand, dim: int = 0) -> tuple[Operand, ...]:
    """Each slice along `dim`, without that axis. It undoes `stack`."""
    x = as_operand(x)
    axis = one_axis(x.shape, dim)
    return tuple([x[along(axis, i)] for i in range(x.shape[axis])])
