"""Reverse or shift the entries along an axis, or move an axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.axes import Dim, along, axes_of, one_axis, whole_numbers
from chalkgrad.autograd.ops.joining import as_operand, cat
from chalkgrad.autograd.ops.shapes import clone, permute, ravel, reshape


def flip(x: Operand, *axes: Any, dims: Dim = None) -> Operand:
    """A copy with the order reversed along these axes: flip(x, 0), or flip(x, dims=(0, 1))."""
    if bool(axes) == (dims is not None):
        raise TypeError("flip needs the axes to reverse, as in flip(x, 0) or flip(x, dims=(0, 1))")
    x = as_operand(x)
    chosen = axes_of(x.shape, whole_numbers(axes) if axes else dims)
    return clone(x[tuple([slice(None, None, -1 if i in chosen else None) for i in range(x.ndim)])])


def roll(x: Operand, shifts: int | Sequence[int], dims: Dim = None) -> Operand:
    """Shift the entries along `dims`, or row by row. What leaves one end comes in at the other."""
    x = as_operand(x)
    if dims is None:
        return reshape(roll(ravel(x), shifts, 0), x.shape)
    steps, axes = whole_numbers([shifts]), whole_numbers([dims])
    if len(steps) != len(axes):
        raise ValueError(f"roll needs a shift for each axis, but got {steps} for {axes}")
    for step, dim in zip(steps, axes, strict=True):
        axis = one_axis(x.shape, dim)
        cut = -step % max(x.shape[axis], 1)
        x = cat([x[along(axis, slice(cut, None))], x[along(axis, slice(cut))]], axis)
    return x


def movedim(x: Operand, source: int | Sequence[int], destination: int | Sequence[int]) -> Operand:
    """Move axes to new positions. The other axes keep their order."""
    old, new = (normalize_axis_tuple(dims, np.ndim(x)) for dims in (source, destination))
    if len(old) != len(new):
        raise ValueError(f"movedim needs a destination for each of {source}, not {destination}")
    order = [axis for axis in range(np.ndim(x)) if axis not in old]
    for position, axis in sorted(zip(new, old, strict=True)):
        order.insert(position, axis)
    return permute(x, order)


def unfold(x: Operand, dimension: int, size: int, step: int) -> Operand:
    """Windows of `size` entries, `step` apart along an axis. Each lies along a new last axis."""
    axis = one_axis(x.shape, dimension)
    if step < 1 or not 0 <= size <= x.shape[axis]:
        raise ValueError(
            f"cannot take windows of {size}, {step} apart, from {x.shape[axis]} entries"
        )
    places = np.arange(0, x.shape[axis] - size + 1, step)[:, None] + np.arange(size)
    return movedim(x[along(axis, places)], axis + 1, -1)
