"""Read the axis arguments, which have PyTorch's names (dim, keepdim) and NumPy's."""

from collections.abc import Sequence
from operator import index
from typing import Any, TypeAlias

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from chalkgrad.autograd.node import Shape

Dim: TypeAlias = int | Sequence[int] | None


def either(dim: Any, axis: Any, default: Any = None) -> Any:
    """Whichever of `dim` and `axis` was given."""
    if dim is not None and axis is not None:
        raise TypeError("give dim= or axis=, not both: they are two names for one thing")
    if dim is not None:
        return dim
    return default if axis is None else axis


def axes_of(shape: Shape, dim: Dim) -> tuple[int, ...]:
    """The axes that `dim` names, counted from 0. None names them all."""
    if dim is None:
        return tuple(range(len(shape)))
    if type(dim) is int and -len(shape) <= dim < len(shape):
        return (dim % len(shape),)
    if isinstance(dim, bool):
        raise TypeError(f"dim is the number of an axis, not {dim}; write keepdim={dim} by name")
    if not shape and dim in (0, -1):  # as in NumPy and PyTorch
        return ()
    return tuple(sorted(normalize_axis_tuple(dim, len(shape))))


def one_axis(shape: Shape, dim: int) -> int:
    """The one axis that `dim` names, counted from 0."""
    return normalize_axis_index(dim, len(shape))


def along(axis: int, key: Any) -> tuple[Any, ...]:
    """The index that applies `key` to one axis, and keeps the others whole."""
    return (slice(None),) * axis + (key,)


def reduced_dim(dim: Dim, axis: Dim) -> Dim:
    """What a reduction runs over. `dim=()` is every axis as in PyTorch; `axis=()` is none."""
    return None if isinstance(dim, (tuple, list)) and not dim else either(dim, axis)


def kept(shape: Shape, axes: tuple[int, ...]) -> Shape:
    """The shape with each of these axes shrunk to length 1."""
    return tuple([1 if axis in axes else size for axis, size in enumerate(shape)])


def whole_numbers(sizes: Sequence[Any]) -> tuple[int, ...]:
    """Read both f(2, 3) and f((2, 3))."""
    if len(sizes) == 1 and type(sizes[0]) is not int and isinstance(sizes[0], Sequence):
        sizes = sizes[0]
    return tuple(map(index, sizes))
