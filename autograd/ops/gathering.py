"""Fetch entries by their positions along one axis, and add entries up at such positions."""

from math import prod
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Operand, Shape
from chalkgrad.autograd.notation import function
from chalkgrad.autograd.ops.axes import one_axis
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.structural import Structural


def _flat_positions(index: Any, axis: int, shape: Shape) -> Any:
    """Where each index points among all the entries, counted row by row."""
    if index.dtype.kind not in "iu":
        raise TypeError(f"an index holds integers, not {index.dtype}; call .long()")
    other_axes = [i for i in range(index.ndim) if i != axis]
    if index.ndim != len(shape) or any(index.shape[i] > shape[i] for i in other_axes):
        raise ValueError(
            f"an index of shape {index.shape} doesn't fit shape {shape}: it needs as many axes, and"
            f" may be longer only along axis {axis}. Add a missing axis with .unsqueeze({axis})"
        )
    if index.size and not 0 <= index.min() <= index.max() < shape[axis]:
        wrong = index.min() if index.min() < 0 else index.max()
        raise IndexError(f"index {wrong} is outside 0…{shape[axis] - 1}, the range of axis {axis}")
    # One step along axis i passes over prod(shape[i + 1 :]) entries.
    positions = index.astype(np.intp, copy=False) * prod(shape[axis + 1 :])
    for i in other_axes:
        offsets = np.arange(index.shape[i]) * prod(shape[i + 1 :])
        positions += offsets.reshape(len(offsets), *[1] * (len(shape) - i - 1))
    return positions


def _added_at(values: Any, index: Any, axis: int, shape: Shape) -> Array:
    total = np.zeros(prod(shape), values.dtype)
    np.add.at(total, _flat_positions(index, axis, shape).ravel(), values.ravel())
    return total.reshape(shape)


gathered: Structural = Structural(
    "gather",
    lambda x, index, axis: x.take(_flat_positions(index, axis, x.shape)),
    lambda g, x, index, out, axis: added_at(g, index, axis=axis, shape=x.shape),
    is_linear=True,
    defaults={"axis": 0},
    example=lambda x, y: gather(x, 1, np.array([[2, 2], [0, 1]])),
)
added_at: Structural = Structural(
    "scatter_add",
    _added_at,
    lambda g, values, index, out, axis, shape: gathered(g, index, axis=axis),
    is_linear=True,
    notation=function("scatteradd", "add at positions"),
    defaults={"axis": 0, "shape": ...},
    example=lambda x, y: added_at(x, np.array([[1, 1, 0], [3, 2, 3]]), axis=1, shape=(2, 4)),
)


def gather(x: Operand, dim: int, index: Operand) -> Operand:
    """The entries at positions `index` along `dim`. For dim=1, out[i, j] = x[i, index[i, j]].

    >>> cg.tensor([[1, 2], [3, 4]]).gather(1, cg.tensor([[1], [0]])).tolist()
    [[2], [3]]
    """
    x = as_operand(x)
    return gathered(x, as_operand(index), axis=one_axis(x.shape, dim))
