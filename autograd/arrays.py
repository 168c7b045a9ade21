"""Turn what users pass into the arrays that tensors hold: bool, int64, float32 or float64."""

from math import isfinite, isnan
from typing import Any

import numpy as np
from numpy import ndarray, vdot

from chalkgrad.autograd.node import Array, Node

float32, float64 = np.dtype(np.float32), np.dtype(np.float64)
int64, bool_ = np.dtype(np.int64), np.dtype(np.bool_)


# glibc hands freed memory back to the system, so each step on large arrays would fault it in again.
# Once it has seen a block this large go, it keeps twice as much in hand. docs/speed.md has figures.
np.empty(16 << 20, np.uint8)


def as_dtype(dtype: Any) -> np.dtype[Any]:
    """The dtype that tensors use for this one. Small integers widen, so they never wrap around."""
    if isinstance(dtype, int):
        raise TypeError(f"{dtype} is no dtype. For a tensor of a given shape, use cg.zeros(2, 3)")
    given = np.dtype(dtype)
    if given.kind == "f":
        return float32 if given.itemsize <= 4 else float64
    if given.kind in "iu":
        return int64
    if given.kind == "b":
        return bool_
    what = {"c": "complex numbers", "U": "text", "S": "bytes", "M": "dates"}.get(given.kind, given)
    raise TypeError(f"chalkgrad computes with real numbers and booleans, not {what}")


def as_array(data: Any, dtype: Any = None) -> Array:
    """A new array with the numbers in `data`, which nothing else can write to."""
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        raise TypeError("a tensor has no masked entries; choose their value with .filled(value)")
    try:
        array = np.array(data)
    except ValueError as error:
        raise ValueError(f"cannot make a tensor from rows of unequal length ({error})") from None
    if array.dtype == object:  # as from a table with columns of several types
        for entry in array.flat:
            if not hasattr(entry, "__float__") or isinstance(entry, str):
                raise TypeError(
                    f"chalkgrad computes with real numbers and booleans, not {entry!r:.40}"
                )
        array = array.astype(float64)
    if array.dtype == np.uint64 and array.max(initial=0) >= 2**63:
        array = array.astype(float64)
    natural = as_dtype(array.dtype)
    return array.astype(natural if dtype is None else as_dtype(dtype), copy=False)


def is_finite(x: Any) -> bool:
    """Whether x, a number or an array, is free of inf and nan."""
    if type(x) is not ndarray:
        return isfinite(x)
    flat = x.ravel("K")  # In memory's own order, nothing is copied.
    # The sum of the squares is the quickest look at every entry, but it may overflow.
    return isfinite(vdot(flat, flat)) or bool(np.isfinite(x).all())


def has_nan(x: Any) -> bool:
    """Whether x, a number or an array, holds a nan."""
    if type(x) is not ndarray:
        return bool(x != x)
    flat = x.ravel("K")
    return flat.size > 0 and isnan(flat.item(flat.argmax()))  # A nan counts as the largest.


def numbers_of(x: Any) -> Any:
    """x with each node in it replaced by its numbers."""
    if isinstance(x, (list, tuple)):
        return [numbers_of(entry) for entry in x]
    return x.value if isinstance(x, Node) else x


def plain(data: Any) -> Any:
    """The plain array of which a tensor's `.data` is a view. A Value's `.data` is left as it is."""
    return data.base if isinstance(data, ndarray) else data


def are_equal(a: Any, b: Any) -> bool:
    """Whether two numbers or arrays have the same entries, where nan equals nan."""
    if type(a) is type(b) is float and a == b:
        return True
    return np.array_equal(a, b, equal_nan=True)


def are_identical(a: Any, b: Any) -> bool:
    """Whether the bits are the same, so that nan equals nan and −0.0 differs from 0.0."""
    order: Any = "F" if a.flags.f_contiguous else "C"
    return bool(a.tobytes(order) == b.tobytes(order))
