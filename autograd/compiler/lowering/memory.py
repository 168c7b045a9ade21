"""Where each result lives. All memory is laid out once, so a replay allocates nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from math import prod
from typing import Any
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
    model: Array  # an array like it, whose views tell us how NumPy would lay out ours
    size: int  # in bytes
    is_kept: bool = False  # False if only the program uses it, so it can share its memory
    is_constant: bool = False  # Then the model holds its entries.
    region: Region = Region.SCRATCH
    offset: int = 0
    shared: SharedArray | None = None


@dataclass(frozen=True, eq=False)
class Place:
    """A view of a buffer."""

    buffer: Buffer
    model: Array
    name: str

    @classmethod
    def new(cls, name: str, shape: Shape, dtype: Any, is_kept: bool = False) -> Place:
        model = np.empty(shape, dtype)
        return cls(Buffer(name, model, model.nbytes, is_kept), model, name)

    @classmethod
    def holding(cls, data: Any, dtype: Any, name: str | None = None) -> Place:
        array = np.asarray(data, dtype)
        default = f"constant{list(array.shape)}" if array.ndim else f"{array:g}"
        place = cls.new(name or default, array.shape, dtype, is_kept=True)
        place.model[...], place.buffer.is_constant = array, True
        return place

    def view(self, function: Callable[[Array], Array], name: str = "{}") -> Place:
        return Place(self.buffer, function(self.model), name.format(self.name))

    @property
    def T(self) -> Place:
        name = self.name.removesuffix(".T") if self.name.endswith(".T") else f"{self.name}.T"
        return Place(self.buffer, self.model.T, name)

    @property
    def shape(self) -> Shape:
        return tuple(self.model.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self.model.dtype
        return dtype

    @property
    def steps(self) -> list[int]:
        """How many entries apart the neighbours along each axis are."""
        return [stride // self.model.itemsize for stride in self.model.strides]

    @property
    def is_packed(self) -> bool:
        """Whether the entries lie row by row, with no gaps."""
        return self.model.flags.c_contiguous

    @property
    def is_in_columns(self) -> bool:
        return self.model.flags.f_contiguous and not self.is_packed

    @property
    def start(self) -> int:
        """The first entry's distance in bytes from the start of the region."""
        within = address_of(self.model) - address_of(self.buffer.model) if self.model.size else 0
        return self.buffer.offset + within

    def viewer(self) -> Callable[[Sequence[Block]], Array]:
        """A function that finds this place, given the scratch memory and the two banks."""
        shape, dtype, strides = self.shape, self.dtype, self.model.strides
        region, start = self.buffer.region, self.start
        if shared := self.buffer.shared:
            entries = shared.view(shape, dtype, start, strides)
            return lambda blocks: entries
        return lambda blocks: blocks[region].view(shape, dtype, start, strides)


class Block:
    """Real memory for a region."""

    def __init__(self, size: int) -> None:
        self.memory = np.empty(size + 2 * _ALIGNMENT, np.uint8)
        self._skipped = -address_of(self.memory) % _ALIGNMENT
        self.address = address_of(self.memory) + self._skipped

    def view(self, shape: Shape, dtype: Any, start: int, strides: Any = None) -> Array:
        return np.ndarray(shape, dtype, self.memory, self._skipped + start, strides)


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

    def place(self, owner: object, name: str, shape: Shape, dtype: np.dtype[Any]) -> Place:
        """The place for one input, which `owner` tells from the recording's other inputs."""
        place, key = Place.new(name, shape, dtype, is_kept=True), (owner, shape, dtype)
        place.buffer.region = Region.SHARED
        place.buffer.shared = self._arrays[key] = self._arrays.get(key) or SharedArray(shape, dtype)
        return place


@dataclass(slots=True)
class BankLayout:
    """Where the arrays of a training step lie in a bank."""

    parameters: list[tuple[Any, Place, Place]]  # a tensor, its entries and its gradient
    state: list[tuple[dict[str, Any], str, Place]]
    size: int = 0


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
