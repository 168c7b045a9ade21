"""Ops that rearrange entries, or change their type, and compute nothing."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from chalkgrad.autograd.arrays import are_equal, as_dtype
from chalkgrad.autograd.node import Array, Node, Operand, Shape
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Elementwise, Function
from chalkgrad.autograd.ops.axes import Dim, axes_of, either, whole_numbers
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.structural import Structural, ignores_last_axis


def _in_shape_of(g: Operand, x: Operand) -> Operand:
    return g.reshape(getattr(x, "shape", ()))


def in_old_order(g: Operand, axes: tuple[int, ...]) -> Operand:
    """Undo a reordering of the axes."""
    return reordered(g, axes=tuple(map(axes.index, range(len(axes)))))


def _repeated(x: Any, shape: Shape) -> Array:
    out = np.empty(shape, x.dtype)  # This is several times faster than np.broadcast_to.
    out[...] = x
    return out


def _refuse_write(x: Operand, entries: Operand, shape: Shape) -> None:
    raise RuntimeError(
        "this tensor repeats the entries of another, so a write to it has no one place to go."
        " Write to the original, or to a .clone()"
    )


reshaped = Structural(
    "reshape",
    lambda x, shape: np.asarray(x).reshape(shape),
    lambda g, x, out, shape: _in_shape_of(g, x),
    kind="rearrangement",
    is_linear=True,
    batched=ignores_last_axis(),
    write_back=lambda x, entries, shape: x.__setitem__(..., _in_shape_of(entries, x)),
    example=lambda x, y: reshape(x, 3, 2),
)
reordered: Structural = Structural(
    "transpose",
    lambda x, axes: np.asarray(x).transpose(axes),
    lambda g, x, out, axes: in_old_order(g, axes),
    kind="rearrangement",
    is_linear=True,
    batched=ignores_last_axis(lambda axes: {"axes": (*axes, len(axes))}),
    write_back=lambda x, entries, axes: x.__setitem__(..., in_old_order(entries, axes)),
    notation=Notation("transpose", "ᵀ", r"\top", "postfix"),
    example=lambda x, y: permute(x[None], 2, 0, 1),
)
broadcast: Structural = Structural(
    "broadcast",
    _repeated,
    lambda g, x, out, shape: g,  # The backward pass undoes broadcasting for every op.
    kind="rearrangement",
    is_linear=True,
    batched=ignores_last_axis(),
    write_back=_refuse_write,
    is_view=lambda x, out: True,
    example=lambda x, y: broadcast_to(x, (2, 2, 3)),
)
cast: Structural = Structural(
    "cast",
    lambda x, dtype: np.asarray(x).astype(dtype),
    lambda g, x, out, dtype: g,
    kind="copy",
    is_linear=True,
    batched=ignores_last_axis(),
    notation=function("cast", "change type"),
    example=lambda x, y: cast(x, dtype=np.dtype(np.float64)),
)


def _identity(
    name: str, slope: float | None, doc: str, written: str = "copy", forward: Function = lambda x: x
) -> Elementwise:
    """By default it gives its input's very array, as a tensor copies that before any write."""
    facts: dict[str, Any] = {"kind": "copy", "notation": function(written), "doc": doc}
    return Elementwise(name, forward, slope, on_floats=lambda x: x, **facts)


clone = _identity(
    "clone", 1.0, "A copy, through which gradients flow.", forward=lambda x: np.copy(x, subok=True)
)
fresh = _identity("_fresh", 1.0, "The new node that `grad` makes of its argument. Not drawn.")
detached = _identity("_detach", None, "The same data, through which no gradient flows.", "detach")


def as_seen(source: Operand, seen: Any) -> Operand:
    """`source`, or if it has changed since an op saw it, a copy with the numbers that it had."""
    if not isinstance(source, Node) or seen is None or seen is source._numbers:
        return source
    if are_equal(seen, source._numbers):
        return source
    copy = clone(source)
    copy._numbers = seen
    if isinstance(seen, np.ndarray):
        copy._saved = seen
    return copy


def in_dtype(x: Operand, dtype: Any) -> Operand:
    """x with entries of this type. With None, or the type that it has, it stays as it is."""
    x = as_operand(x)
    if dtype is None or (dtype := as_dtype(dtype)) == getattr(x, "dtype", object):
        return x
    return cast(x, dtype=dtype)


def reshape(x: Operand, *shape: Any) -> Operand:
    """The same entries in a new shape. One size may be −1, for whatever is left."""
    return reshaped(x, shape=whole_numbers(shape))


def flatten(x: Operand, start_dim: int = 0, end_dim: int = -1) -> Operand:
    """Merge the axes from start_dim to end_dim into one."""
    x = as_operand(x)
    shape = x.shape or (1,)
    start = normalize_axis_index(start_dim, len(shape))
    end = normalize_axis_index(end_dim, len(shape))
    if start > end:
        raise ValueError(f"flatten's start_dim {start_dim} comes after its end_dim {end_dim}")
    return reshaped(x, shape=(*shape[:start], prod(shape[start : end + 1]), *shape[end + 1 :]))


def unflatten(x: Operand, dim: int, sizes: Sequence[int]) -> Operand:
    """Split one axis into several, of the given sizes. One of them may be −1."""
    x, sizes = as_operand(x), whole_numbers([sizes])
    at = normalize_axis_index(dim, len(x.shape))
    if -1 not in sizes and prod(sizes) != x.shape[at]:
        raise ValueError(f"axis {dim} of shape {x.shape} can't be split into the sizes {sizes}")
    return reshaped(x, shape=(*x.shape[:at], *sizes, *x.shape[at + 1 :]))


def ravel(x: Operand) -> Operand:
    """All the entries as one vector, row by row."""
    return reshaped(x, shape=(-1,))


def squeeze(x: Operand, dim: Dim = None, *, axis: Dim = None) -> Operand:
    """Drop the axes of length 1, or only those among `dim`."""
    x = as_operand(x)
    axes = axes_of(x.shape, either(dim, axis))
    return reshaped(x, shape=tuple(n for i, n in enumerate(x.shape) if n != 1 or i not in axes))


def unsqueeze(x: Operand, dim: int | None = None, *, axis: int | None = None) -> Operand:
    """Insert an axis of length 1 at position `dim`."""
    x = as_operand(x)
    at = normalize_axis_index(either(dim, axis), len(x.shape) + 1)
    return reshaped(x, shape=(*x.shape[:at], 1, *x.shape[at:]))


def permute(x: Operand, *order: Any, dims: Any = ()) -> Operand:
    """Put the axes in the given order."""
    x = as_operand(x)
    return reordered(x, axes=normalize_axis_tuple(whole_numbers((*order, *dims)), len(x.shape)))


def transpose(x: Operand, dim0: int | None = None, dim1: int | None = None) -> Operand:
    """Swap two axes. With no axes given, reverse them all, as `.T` does."""
    x = as_operand(x)
    axes = list(range(len(x.shape)))
    if dim0 is None and dim1 is None:
        return reordered(x, axes=tuple(axes[::-1]))
    if not isinstance(dim0, int) or not isinstance(dim1, int):
        raise TypeError("transpose takes the two axes to swap; to reorder them all, use permute")
    i, j = normalize_axis_index(dim0, len(axes)), normalize_axis_index(dim1, len(axes))
    axes[i], axes[j] = j, i
    return reordered(x, axes=tuple(axes))


def broadcast_to(x: Operand, *shape: Any) -> Operand:
    """Repeat x to fill a larger shape, by the rules of broadcasting."""
    x, sizes = as_operand(x), whole_numbers(shape)
    if np.broadcast_shapes(x.shape, sizes) != sizes:
        raise ValueError(f"cannot broadcast shape {x.shape} to {sizes}")
    return broadcast(x, shape=sizes)
