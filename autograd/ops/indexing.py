"""x[key]: slices, integer arrays and masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod
from operator import add
from operator import index as as_integer
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Node, Operand, Shape
from chalkgrad.autograd.notation import Notation
from chalkgrad.autograd.ops.choices import equal, where
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.structural import Structural, ignores_last_axis

Key = tuple[Any, ...]

# Index arrays are inputs of the op, like any others. This marks their places in the key.
ARRAY = "array"
_FEW = 4  # Up to this many slices are recorded one by one, to keep a derivative's graph readable.


def split_key(key: Any) -> tuple[Key, list[Operand]]:
    """A key as its fixed part and its index arrays."""
    fixed: list[Any] = []
    arrays = []
    for part in key if type(key) is tuple else (key,):
        if part is None or part is Ellipsis:
            fixed.append(part)
        elif type(part) is int or isinstance(part, np.integer):
            fixed.append(int(part))
        elif type(part) is slice:
            fixed.append(slice(_bound(part.start), _bound(part.stop), _bound(part.step)))
        else:
            empty = isinstance(part, (list, tuple, range)) and not part
            arrays.append(np.zeros(0, int) if empty else as_operand(part))
            fixed.append(ARRAY)
    return tuple(fixed), arrays


def _bound(n: Any) -> int | None:
    return None if n is None else as_integer(n)


def join_key(key: Key, arrays: Sequence[Any]) -> Key:
    """The key for NumPy. With `...` at its end, even a single entry comes as a view."""
    key = key if Ellipsis in key else (*key, ...)
    if not arrays:
        return key
    remaining = (x[()] if type(x) is np.ndarray and not x.ndim else x for x in arrays)
    return tuple([next(remaining) if part is ARRAY else part for part in key])


@dataclass(slots=True, eq=False)
class SparseGradient:
    """A gradient that is zero except at one key. Adding it costs only as much as its entries."""

    values: Operand
    key: Key
    arrays: Sequence[Operand]


def sum_of_sparse(parts: Sequence[SparseGradient], shape: Shape) -> Operand:
    """The gradient that the parts make up together. On nodes, that is recorded."""
    if not any(isinstance(x, Node) for part in parts for x in (part.values, *part.arrays)):
        total = np.zeros(shape, parts[0].values.dtype)
        for part in parts:
            _add_into(total, part.values, part.key, part.arrays)
        return total
    slices = [part for part in parts if not part.arrays]
    if len(slices) <= _FEW:
        return reduce(add, [scatter(x.values, *x.arrays, key=x.key, shape=shape) for x in parts])
    # A loop over n rows leaves n parts, and one scatter for each would take n² steps.
    total = assembled(*[x.values for x in slices], keys=tuple([x.key for x in slices]), shape=shape)
    others = [part for part in parts if part.arrays]
    return total + sum_of_sparse(others, shape) if others else total


def _add_into(total: Array, values: Any, key: Key, arrays: Sequence[Any]) -> Array:
    if not arrays:
        entries = total[join_key(key, arrays)]
        entries += values
    elif np.size(values) < max(1000, total.size // 8):
        np.add.at(total, join_key(key, arrays), values)  # `+=` would count a repeated index once.
    else:  # NumPy is several times as quick along one axis, which pays for numbering the entries.
        places = _places(total.shape, key, arrays)
        np.add.at(total.reshape(-1), places.ravel(), np.broadcast_to(values, places.shape).ravel())
    return total


def _places(shape: Shape, key: Key, arrays: Sequence[Any]) -> Any:
    """The number of each entry at the key, counted row by row."""
    numbers, axis = np.arange(prod(shape)).reshape(shape), len(key) - 1
    if key == (*[slice(None)] * axis, ARRAY) and np.result_type(arrays[0]).kind == "i":
        return numbers.take(arrays[0], axis)  # Indexing would lay the result out transposed.
    return numbers[join_key(key, arrays)]


def _scattered(values: Any, *arrays: Any, key: Key, shape: Shape) -> Array:
    return _add_into(np.zeros(shape, values.dtype), values, key, arrays)


def _assembled(*parts: Any, keys: Sequence[Key], shape: Shape) -> Array:
    total = np.zeros(shape, np.result_type(*parts))
    for part, key in zip(parts, keys, strict=True):
        total[key] += part
    return total


def _before_last_axis(key: Key) -> dict[str, Key]:
    """The key for an array with one more axis at the end, which a `...` must not take in."""
    return {"key": (*key, slice(None)) if Ellipsis in key else key}


def _write_at(x: Operand, entries: Operand, *arrays: Operand, key: Key) -> None:
    x[join_key(key, arrays)] = entries


def _assigned(x: Any, values: Any, *arrays: Any, key: Key) -> Array:
    out = np.array(x)
    out[join_key(key, arrays)] = values
    return out


def _to_assigned(g: Operand, x: Operand, values: Operand, *others: Operand, key: Key) -> Operand:
    """Each value gets the gradient of the entry that it was written to."""
    arrays = others[:-1]  # The last is `out`.
    picked = pick(g, *arrays, key=key)
    if not arrays:
        return picked
    # Where an index is repeated, only the last value that was written there has an effect.
    order = np.arange(prod(picked.shape)).reshape(picked.shape)
    writers = assign(np.zeros(g.shape, int), order, *arrays, key=key)
    return where(equal(pick(writers, *arrays, key=key), order), picked, 0.0)


pick: Structural = Structural(
    "index",
    lambda x, *arrays, key: x[join_key(key, arrays)],
    lambda g, x, *arrays_and_out, key: SparseGradient(g, key, arrays_and_out[:-1]),
    kind="rearrangement",
    is_linear=True,
    batched=ignores_last_axis(_before_last_axis),
    write_back=_write_at,
    keeps_operands=False,
    notation=Notation("index", "[]", "[]", "index"),
    example=lambda x, y: x[[0, 0, 1], 1:],
)
scatter: Structural = Structural(
    "scatter",
    _scattered,
    lambda g, values, *arrays_and_out, key, shape: pick(g, *arrays_and_out[:-1], key=key),
    is_linear=True,
    batched=ignores_last_axis(lambda key, shape: _before_last_axis(key) | {"shape": shape}),
    example=lambda x, y: scatter(x, np.array([1, 1]), key=(ARRAY,), shape=(3, 3)),
)
assembled: Structural = Structural(
    "assemble",
    _assembled,
    lambda g, *parts_and_out, keys, shape: [pick(g, key=key) for key in keys],
    variadic=True,
    defaults={"keys": ..., "shape": ...},
    example=lambda x, y: assembled(x, y[0], keys=((slice(2),), (1,)), shape=(3, 3)),
    doc="The sum of several parts, each scattered to its own slice.",
)
assign: Structural = Structural(
    "assign",
    _assigned,
    lambda g, x, values, *arrays_and_out, key: assign(g, 0.0, *arrays_and_out[:-1], key=key),
    _to_assigned,
    example=lambda x, y: assign(x, y, np.array([2, 0, 2]), key=(slice(None), ARRAY)),
    doc="x with `values` in place of its entries at `key`: what `x[key] = values` records.",
)
