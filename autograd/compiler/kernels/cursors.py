"""Walk through several arrays together, a block of entries at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.compiler.kernels.code import Code
from chalkgrad.autograd.compiler.kernels.vectors import Address, Vector, from_lanes


class Operand(NamedTuple):
    """What a kernel knows of an array in advance. Its address comes as an argument."""

    dtype: np.dtype[Any]
    steps: tuple[int, ...]  # for each of the kernel's axes, in entries


class Loop(NamedTuple):
    axis: int
    length: int
    block: int = 1  # how far it moves in each turn
    turns: Vector | None = None  # the number of whole blocks, if that comes as an argument


class Cursor(NamedTuple):
    """A position on the kernel's axes, and the block that starts there.

    A vector's lanes run along `vector_axis`.
    """

    code: Code
    addresses: Sequence[Address]
    operands: Sequence[Operand]
    block: tuple[int, ...]
    vector_axis: int

    @classmethod
    def at_start(
        cls, code: Code, operands: Sequence[Operand], axes: int, vector_axis: int
    ) -> Cursor:
        """Argument 0 is a count, and the addresses follow it."""
        addresses = [code.address(code.argument(i), x.dtype) for i, x in enumerate(operands, 1)]
        return cls(code, addresses, operands, (1,) * axes, vector_axis)

    @property
    def width(self) -> int:
        return self.block[self.vector_axis]

    def only(self, *operands: int) -> Cursor:
        return self._replace(
            addresses=[self.addresses[i] for i in operands],
            operands=[self.operands[i] for i in operands],
        )

    def moved(self, axis: int, turn: int | Vector, stride: int, extent: int) -> Cursor:
        """The cursor `turn` strides further along an axis, with a block of that extent."""
        steps = [operand.steps[axis] for operand in self.operands]
        distances = {step: turn * (stride * step) if step else 0 for step in set(steps)}
        addresses = [x.moved(distances[n]) for x, n in zip(self.addresses, steps, strict=True)]
        block = (*self.block[:axis], extent, *self.block[axis + 1 :])
        return self._replace(addresses=addresses, block=block)

    def walk(self, loops: Sequence[Loop], carried: list[Vector] | None = None) -> Iterator[Cursor]:
        """Nested loops. The body is written again for a last block that is smaller."""
        if not loops:
            yield self
            return
        axis, length, block, turns = loops[0]
        whole, rest = divmod(length, block)
        count = whole if turns is None else turns
        for turn in self.code.range(count, carried):
            yield from self.moved(axis, turn, block, block).walk(loops[1:], carried)
        if rest:
            yield from self.moved(axis, count, block, rest).walk(loops[1:], carried)

    def _lanes(self, operand: int, offsets: Vector | None) -> tuple[Address, list[Address] | None]:
        """The first lane's address, and each lane's unless they lie side by side."""
        address, step = self.addresses[operand], self.operands[operand].steps[self.vector_axis]
        if offsets is not None and offsets.width > 1:
            lanes = [address.moved(offsets.lane(i)).moved(i * step) for i in range(self.width)]
            return address, lanes
        address = address if offsets is None else address.moved(offsets)
        if step == 1 or self.width == 1:
            return address, None
        return address, [address.moved(i * step) for i in range(self.width)]

    def load(self, operand: int, offsets: Vector | None = None) -> Vector:
        """The operand's entries here, or `offsets` entries further on."""
        address, lanes = self._lanes(operand, offsets)
        if lanes is None:
            return address.load(self.width)
        if all(lane is address for lane in lanes):  # One entry is broadcast along the vector.
            return address.load()
        return from_lanes([lane.load() for lane in lanes], self.width)

    def store(self, operand: int, x: Vector) -> None:
        address, lanes = self._lanes(operand, None)
        if lanes is None:
            address.store(x.repeated(self.width))
        for i, lane in enumerate(lanes or ()):
            lane.store(x.lane(i))

    def add_to(self, operand: int, x: Vector, offsets: Vector | None = None) -> None:
        address, lanes = self._lanes(operand, offsets)
        if lanes is None:
            address.store(address.load(self.width) + x)
        for i, lane in enumerate(lanes or ()):  # One by one, as two may have the same address.
            lane.store(lane.load() + x.lane(i))
