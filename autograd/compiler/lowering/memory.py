"""Where each result lives. All memory is laid out once, so a replay allocates nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from math import prod
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

from chalkgrad.autograd.node import Array, Shape

_ALIGNMENT = 64  # one cache line, and the widest vector


class Region(IntEnum):
    SCRATCH = 0
    NOW = 1  # the parameters and the optimizer's state before the step
    FOLLOWING = 2  # the same after it, and the gradients
    LOG = 3  # this step's entry in a list of losses
    SHARED = 4  # an input, in memory of its own


@dataclass(eq=False)
class Buffer:
    """A stretch of memory, which has no address until the whole program is known."""

    name: str
    dtype: np.dtype[Any]
    size: int  # in bytes
    is_kept: bool = False  # False if only the program uses it, so it can share its memory
    initial: Any = None  # what it is filled with, once
    is_constant: bool = False  # Then nothing writes to it after that.
    region: Region = Region.SCRATCH
    offset: int = 0
    shared: SharedArray | None = None


class Block:
    """Real memory for a region."""

    def __init__(self, size: int) -> None:
        self.memory = np.empty(size + 2 * _ALIGNMENT, np.uint8)
        self._skipped = -address_of(self.memory) % _ALIGNMENT
        self.address = address_of(self.memory) + self._skipped

    def view(self, shape: Shape, dtype: Any, start: int, strides: Any = None) -> Array:
        return np.ndarray(shape, dtype, self.memory, self._skipped + start, strides)


Viewer: TypeAlias = Callable[[Sequence[Block]], Array]


class SharedArray(Block):
    """An input's entries. `source` is the array that they were last copied from, if it is fixed."""

    def __init__(self, shape: Shape, dtype: np.dtype[Any]) -> None:
        super().__init__(prod(shape) * dtype.itemsize)
        self.entries = self.view(shape, dtype, 0)
        self.source: Array | None = None


class SharedArrays:
    """The inputs of one compiled function. Its recordings share them, as data can be large."""

    def __init__(self) -> None:
        self._arrays: WeakValueDictionary[object, SharedArray] = WeakValueDictionary()

    def share(self, buffer: Buffer, owner: object, shape: Shape) -> None:
        """Put a buffer here. `owner` tells it from the recording's other inputs."""
        key = (owner, shape, buffer.dtype)
        buffer.shared = self._arrays[key] = self._arrays.get(key) or SharedArray(*key[1:])
        buffer.region, buffer.is_kept = Region.SHARED, True


def address_of(array: Array) -> int:
    address: int = array.__array_interface__["data"][0]
    return address


def padded(size: int) -> int:
    return size + -size % _ALIGNMENT


def lay_out(kept: Sequence[Buffer], uses: Sequence[Sequence[Buffer]]) -> int:
    """Give each scratch buffer its offset, given each instruction's buffers. Returns the size.

    A buffer that is no longer needed passes its memory on, which then is still in the cache.
    """
    last_use = {buffer: i for i, buffers in enumerate(uses) for buffer in buffers}
    free: dict[int, list[int]] = defaultdict(list)
    placed: set[Buffer] = set()
    end = 0
    for i, buffers in enumerate([kept, *uses], start=-1):
        scratch = [buffer for buffer in dict.fromkeys(buffers) if buffer.region is Region.SCRATCH]
        for buffer in scratch:
            if buffer not in placed:
                placed.add(buffer)
                size = padded(buffer.size)
                if free[size] and not buffer.is_kept:
                    buffer.offset = free[size].pop()
                else:
                    buffer.offset, end = end, end + size
        for buffer in scratch:
            if not buffer.is_kept and last_use[buffer] == i:
                free[padded(buffer.size)].append(buffer.offset)
    return end
