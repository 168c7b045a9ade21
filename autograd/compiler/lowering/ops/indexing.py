"""Slices, and look-ups by arrays of indices. Every index is checked before it is used."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import bool_, int64
from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.kernels.lines import checked_offset
from chalkgrad.autograd.compiler.lowering.listing import key_as_text
from chalkgrad.autograd.compiler.lowering.places import Place, spelled_out
from chalkgrad.autograd.compiler.lowering.writer import Writer
from chalkgrad.autograd.node import Shape
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops import gathering, indexing
from chalkgrad.autograd.ops.arithmetic import add
from chalkgrad.autograd.ops.indexing import ARRAY, Key


def _part(x: Place, key: Key) -> Place:
    return x.part(*key).named(f"{x.name}[{key_as_text(key)}]")


def _offsets(writer: Writer, index: Place, x: Place, axis: int, may_be_negative: bool) -> Place:
    length = x.shape[axis]
    settings = -length if may_be_negative else 0, length, x.steps[axis]
    return writer.map(checked_offset, settings, [index], int64, f"checked({index.name})")


def along_axis(writer: Writer, x: Place, index: Place, axis: int) -> tuple[Place, Place]:
    """The start of each entry's line along the axis, and how far into it its index points."""
    steps = [0 if i == axis else step for i, step in enumerate(x.steps)]
    return x.view(index.shape, steps), _offsets(writer, index, x, axis, may_be_negative=False)


def _by_arrays(writer: Writer, x: Place, arrays: Sequence[Place], key: Key) -> tuple[Place, Place]:
    """x[key] as if all the indices were 0, and how much further on each entry really is."""
    parts = spelled_out(key, x.ndim)
    x = x.part(*[slice(None) if part is ARRAY else part for part in parts])
    axes = [i for i, part in enumerate(p for p in parts if type(p) is not int) if part is ARRAY]
    each = [_offsets(writer, index, x, i, True) for index, i in zip(arrays, axes, strict=True)]
    offsets = reduce(lambda a, b: writer.apply(add, a, b), each)

    # NumPy puts the indices' axes in their place if the indices are neighbours, and else first.
    indices = [i for i, part in enumerate(key) if part is ARRAY or type(part) is int]
    at = axes[0] if indices[-1] - indices[0] < len(indices) else 0
    rest = x.part(*[0 if i in axes else slice(None) for i in range(x.ndim)])
    first = rest.part(*[slice(None)] * at, *[None] * offsets.ndim)
    shape = (*rest.shape[:at], *offsets.shape, *rest.shape[at:])
    return first.broadcast(shape), offsets.part(..., *[None] * (rest.ndim - at))


def _are_indices(arrays: Sequence[Place]) -> bool:
    return all(x.dtype.kind in "iu" and np.can_cast(x.dtype, int64) for x in arrays)


def _index(writer: Writer, term: Term, x: Place, *arrays: Place, key: Key) -> Place | None:
    if not arrays:
        return _part(x, key)
    if not _are_indices(arrays):
        return None
    names = iter(index.name for index in arrays)
    shown = key_as_text([next(names) if part is ARRAY else part for part in key])
    return writer.gather(*_by_arrays(writer, x, arrays, key), f"{x.name}[{shown}]")


def _scatter(
    writer: Writer, term: Term, values: Place, *arrays: Place, key: Key, shape: Shape
) -> Place | None:
    if not arrays:
        return _assemble(writer, term, values, keys=[key], shape=shape)
    if not _are_indices(arrays):
        return None
    out = writer.filled(shape, term.dtype, 0)
    first, offsets = _by_arrays(writer, out, arrays, key)
    writer.add_to(first, values, offsets, text=f"{values.name}, at {offsets.name}")
    return out


def _assemble(
    writer: Writer, term: Term, *parts: Place, keys: Sequence[Key], shape: Shape
) -> Place:
    """Parts that fit together like tiles, as an LSTM's gates do, are simply written there."""
    covered = np.zeros(shape, bool)
    for key in keys:
        covered[key] = True
    are_apart = covered.sum() == sum(covered[key].size for key in keys)
    order = parts[0].order if parts[0].ndim == len(shape) and 0 not in parts[0].steps else ()
    are_tiles = are_apart and covered.all()
    out = (
        writer.new(shape, term.dtype, order)
        if are_tiles
        else writer.filled(shape, term.dtype, 0, order)
    )
    for part, key in zip(parts, keys, strict=True):
        if are_tiles:
            writer.copy(part, _part(out, key))
        else:
            writer.add_to(_part(out, key), writer.converted(part, term.dtype))
    return out


def _assign(
    writer: Writer, term: Term, x: Place, values: Place, *arrays: Place, key: Key
) -> Place | None:
    if arrays:
        return None
    if x.part(*key).size == x.size:
        out = writer.new(term.shape, term.dtype)
        writer.copy(values, _part(out, key))
    else:
        out = writer.copy(x, writer.new(term.shape, term.dtype))
        writer.copy(values, _part(out, key), updates=True)
    return out


def _gather(writer: Writer, term: Term, x: Place, index: Place, axis: int) -> Place:
    return writer.gather(*along_axis(writer, x, index, axis), f"gather({x.name}, {index.name})")


def _added_at(writer: Writer, term: Term, values: Place, index: Place, **params: Any) -> Place:
    # Masks are counted, since in a single bit True + True would be False.
    values = writer.converted(values, int64 if term.dtype == bool_ else term.dtype)
    out = writer.filled(term.shape, values.dtype, 0)
    first, offsets = along_axis(writer, out, index, params["axis"])
    writer.add_to(first, values, offsets, text=f"{values.name}, at {offsets.name}")
    return writer.converted(out, term.dtype)


NATIVE: dict[Op, Callable[..., Place | None]] = {
    indexing.pick: _index,
    indexing.scatter: _scatter,
    indexing.assembled: _assemble,
    indexing.assign: _assign,
    gathering.gathered: _gather,
    gathering.added_at: _added_at,
}
