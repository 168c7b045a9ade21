"""x[key]: slices, integer arrays and masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import index as as_integer
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import bool_, int64
from chalkgrad.autograd.node import Array, Node, Operand, Shape
from chalkgrad.autograd.notation import Notation
from chalkgrad.autograd.op import Structural
from chalkgrad.autograd.ops.joining import as_operand

Key = tuple[Any, ...]

# Index arrays are inputs of the op, like any others. This marks their places in the key.
ARRAY = "array"
_PLAIN = {int, type(None)}


def split_key(key: Any) -> tuple[Key, list[Operand]]:
    """A key as its fixed part and its index arrays."""
    fixed: list[Any] = []
    arrays = []
    for part in key if type(key) is tuple else (key,):
        if type(part) is int or part is None or part is Ellipsis:
            fixed.append(part)
        elif type(part) is slice:
            bounds = part.start, part.stop, part.step
            if not _PLAIN.issuperset(map(type, bounds)):
                part = slice(*[None if n is None else as_integer(n) for n in bounds])
            fixed.append(part)
        elif isinstance(part, np.integer):
            fixed.append(int(part))
        else:
            empty = isinstance(part, (list, tuple, range)) and not part
            arrays.append(np.zeros(0, int) if empty else as_operand(part))
            fixed.append(ARRAY)
    return tuple(fixed), arrays


def join_key(key: Key, arrays: Sequence[Any]) -> Key:
    if not arrays:
        return key
    remaining = iter(arrays)
    return tuple([next(remaining) if part is ARRAY else part for part in key])


@dataclass(slots=True)
class Patch:
    """A gradient that is zero except at one key. Adding it costs only as much as its entries."""

    values: Any
    key: Key
    arrays: Sequence[Any]

    def add_to(self, total: Array, is_zero: bool = False) -> Array:
        key = join_key(self.key, self.arrays) if self.arrays else self.key
        if not self.arrays or {array.dtype for array in self.arrays} == {bool_}:
            if is_zero:
                total[key] = self.values
            else:
                total[key] += self.values
        elif len(key) == 1 and total.ndim == 2 and total.flags.c_contiguous:
            # Whole rows, as of an embedding. NumPy adds them several times sooner as one vector.
            width = total.shape[1]
            places = key[0].reshape(-1, 1) * width + np.arange(width)
            np.add.at(total.ravel(), places.ravel(), self.values.ravel())
        else:
            np.add.at(total, key, self.values)  # `+=` would count a repeated index only once
        return total


def _pick(x: Any, *arrays: Any, key: Key) -> Any:
    if not arrays:
        return x[key].copy()  # not a view: x is not saved, and may be written to
    is_rows = key == (ARRAY,) and getattr(arrays[0], "dtype", None) is int64
    if is_rows and x.ndim and x.size and x.flags.c_contiguous:
        return x.take(arrays[0], 0)  # This is quicker, but it would copy all of any other layout.
    return x[join_key(key, arrays)]


def _unpick(g: Operand, x: Operand, *arrays_and_out: Operand, key: Key) -> Operand:
    arrays = arrays_and_out[:-1]
    if isinstance(x, Node):
        return scatter(g, *arrays, key=key, shape=x.shape)
    return Patch(g, key, arrays)


def _scatter(values: Any, *arrays: Any, key: Key, shape: Shape) -> Array:
    return Patch(values, key, arrays).add_to(np.zeros(shape, values.dtype), is_zero=True)


pick: Structural = Structural(
    "index",
    _pick,
    _unpick,
    is_linear=True,
    keeps_operands=False,
    view=True,
    notation=Notation("index", "[]", "[]", "index"),
    example=lambda x, y: x[[0, 0, 1], 1:],
)
scatter: Structural = Structural(
    "scatter",
    _scatter,
    lambda g, values, *arrays_and_out, key, shape: pick(g, *arrays_and_out[:-1], key=key),
    is_linear=True,
    example=lambda x, y: scatter(x, np.array([1, 1]), key=(ARRAY,), shape=(3, 3)),
)
