"""Repeat a whole tensor, or each of its entries."""

from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import numbers_of
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.axes import along, one_axis, whole_numbers
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.shapes import broadcast_to, clone, ravel, reshape


def expand(x: Operand, *sizes: Any) -> Operand:
    """Stretch the axes of length 1 to these sizes, and add axes in front. −1 keeps a length."""
    x, shape = as_operand(x), list(whole_numbers(sizes))
    for i in range(1, min(x.ndim, len(shape)) + 1):
        shape[-i] = x.shape[-i] if shape[-i] == -1 else shape[-i]
    return broadcast_to(x, shape)


def expand_as(x: Operand, other: Operand) -> Operand:
    """Stretch x to the shape of `other`, by the rules of broadcasting."""
    return broadcast_to(x, np.shape(other))


def _copies(x: Operand, factors: list[tuple[int, int, int]]) -> Operand:
    """Repeat x by broadcasting, whose rule then adds up the gradients of the copies.

    For each axis, `factors` has (copies of the whole axis, its length, copies of each entry).
    """
    if any(min(three) < 0 for three in factors):
        raise ValueError("the number of repeats can't be negative")
    spaced = reshape(x, [n for _, length, _ in factors for n in (1, length, 1)])
    filled = broadcast_to(spaced, [n for three in factors for n in three])
    return clone(reshape(filled, [a * b * c for a, b, c in factors]))  # A view would refuse writes.


def repeat(x: Operand, *repeats: Any) -> Operand:
    """Lay copies of x side by side, this many along each axis. NumPy calls this `tile`.

    >>> cg.tensor([1, 2]).repeat(2).tolist()
    [1, 2, 1, 2]
    """
    x, counts = as_operand(x), whole_numbers(repeats)
    if len(counts) < x.ndim:
        raise ValueError(
            f"repeat needs a count for each axis of shape {x.shape}, but got {counts}. For NumPy's"
            " repeat, use repeat_interleave"
        )
    shape = (1,) * (len(counts) - x.ndim) + x.shape
    return _copies(x, [(count, length, 1) for count, length in zip(counts, shape, strict=True)])


def tile(x: Operand, *dims: Any) -> Operand:
    """Lay copies of x side by side, this many along each of its last axes."""
    counts = whole_numbers(dims)
    return repeat(x, (1,) * (np.ndim(x) - len(counts)) + counts)


def repeat_interleave(x: Operand, repeats: Operand, dim: int | None = None) -> Operand:
    """Repeat each entry, or each slice along `dim`. `repeats` is one count, or one for each.

    >>> cg.tensor([1, 2]).repeat_interleave(2).tolist()
    [1, 1, 2, 2]
    """
    x = ravel(x) if dim is None else as_operand(x)
    axis = one_axis(x.shape, dim or 0)
    if isinstance(repeats, int):
        return _copies(x, [(1, n, repeats if i == axis else 1) for i, n in enumerate(x.shape)])
    counts = np.asarray(numbers_of(repeats))
    if counts.dtype.kind not in "iu" or counts.size not in (1, x.shape[axis]):
        raise ValueError(
            f"repeats is 1 or {x.shape[axis]} integers, not {counts.size} of {counts.dtype}"
        )
    return x[along(axis, np.arange(x.shape[axis]).repeat(counts))]
