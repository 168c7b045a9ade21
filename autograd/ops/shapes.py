"""Ops that rearrange entries, or change their type, and compute nothing."""

from math import prod
from typing import Any

import numpy as np
from numpy import empty
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from chalkgrad.autograd.node import Node, Operand, Shape
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Elementwise, Structural
from chalkgrad.autograd.ops.axes import Dim, axes_of, either, whole_numbers
from chalkgrad.autograd.ops.joining import as_operand


def repeated(x: Operand, shape: Shape) -> Operand:
    """The op `broadcast`. Arrays get by without the cost of calling an op."""
    if isinstance(x, Node):
        return broadcast(x, shape=shape)
    out = empty(shape, x.dtype)  # Several times faster than np.broadcast_to.
    out[...] = x
    return out


_reshape = Structural(
    "reshape",
    lambda x, shape: np.asarray(x).reshape(shape),
    lambda g, x, out, shape: g.reshape(getattr(x, "shape", ())),
    is_linear=True,
    view=True,
    example=lambda x, y: reshape(x, 3, 2),
)
reordered: Structural = Structural(
    "transpose",
    lambda x, axes: np.asarray(x).transpose(axes),
    lambda g, x, out, axes: reordered(g, axes=tuple(map(axes.index, range(len(axes))))),
    is_linear=True,
    notation=Notation("transpose", "ᵀ", r"\top", "postfix"),
    view=True,
    example=lambda x, y: permute(x[None], 2, 0, 1),
)
broadcast: Structural = Structural(
    "broadcast",
    repeated,
    lambda g, x, out, shape: g,  # The backward pass undoes broadcasting for every op.
    is_linear=True,
    view=True,
    example=lambda x, y: broadcast_to(x, (2, 2, 3)),
)
cast: Structural = Structural(
    "cast",
    lambda x, dtype: np.asarray(x).astype(dtype),
    lambda g, x, out, dtype: g,
    is_linear=True,
    notation=function("cast", "change type"),
    example=lambda x, y: cast(x, dtype=np.dtype(np.float64)),
)
clone = Elementwise(
    "clone",
    lambda x: x,  # A tensor copies its array before anyone can write to it.
    1.0,
    on_floats=lambda x: x,
    notation=function("copy"),
    doc="A new node with the same data. Gradients flow through it.",
)

# The same, for the new node that `grad` makes of its argument. Drawings leave it out.
fresh = Elementwise("_fresh", lambda x: x, 1.0, on_floats=lambda x: x, notation=function("copy"))

# The same, for a node that is about to drop its history.
cut = Elementwise("detach", lambda x: x, None, on_floats=lambda x: x, view=True)


def reshape(x: Operand, *shape: Any) -> Operand:
    """The same entries in a new shape. One size may be −1, for whatever is left."""
    return _reshape(x, shape=whole_numbers(shape))


def flatten(x: Operand, start_dim: int = 0, end_dim: int = -1) -> Operand:
    """Merge the axes from start_dim to end_dim into one."""
    x = as_operand(x)
    shape = x.shape or (1,)
    start = normalize_axis_index(start_dim, len(shape))
    end = normalize_axis_index(end_dim, len(shape))
    if start > end:
        raise ValueError(f"flatten's start_dim {start_dim} comes after its end_dim {end_dim}")
    return _reshape(x, shape=(*shape[:start], prod(shape[start : end + 1]), *shape[end + 1 :]))


def ravel(x: Operand) -> Operand:
    """All the entries as one vector, row by row."""
    return _reshape(x, shape=(-1,))


def squeeze(x: Operand, dim: Dim = None, *, axis: Dim = None) -> Operand:
    """Drop the axes of length 1, or only those among `dim`."""
    x = as_operand(x)
    axes = axes_of(x.shape, either(dim, axis))
    return _reshape(x, shape=tuple(n for i, n in enumerate(x.shape) if n != 1 or i not in axes))


def unsqueeze(x: Operand, dim: int | None = None, *, axis: int | None = None) -> Operand:
    """Insert an axis of length 1 at position `dim`."""
    x = as_operand(x)
    at = normalize_axis_index(either(dim, axis), len(x.shape) + 1)
    return _reshape(x, shape=(*x.shape[:at], 1, *x.shape[at:]))


def permute(x: Operand, *dims: Any) -> Operand:
    """Put the axes in the given order."""
    x = as_operand(x)
    return reordered(x, axes=normalize_axis_tuple(whole_numbers(dims), len(x.shape)))


def transpose(x: Operand, dim0: int | None = None, dim1: int | None = None) -> Operand:
    """Swap two axes. With no axes given, reverse them all, as `.T` does."""
    x = as_operand(x)
    axes = list(range(len(x.shape)))
    if dim0 is None and dim1 is None:
        return reordered(x, axes=tuple(axes[::-1]))
    if not isinstance(dim0, int) or not isinstance(dim1, int):
        raise TypeError("transpose takes the two axes to swap; to reorder them all, use permute")
    i, j = (normalize_axis_index(dim, len(axes)) for dim in (dim0, dim1))
    axes[i], axes[j] = j, i
    return reordered(x, axes=tuple(axes))


def broadcast_to(x: Operand, *shape: Any) -> Operand:
    """Repeat x to fill a larger shape, by the rules of broadcasting."""
    x, sizes = as_operand(x), whole_numbers(shape)
    if np.broadcast_shapes(x.shape, sizes) != sizes:
        raise ValueError(f"cannot broadcast shape {x.shape} to {sizes}")
    return broadcast(x, shape=sizes)
