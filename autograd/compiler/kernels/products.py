"""The kernel for sums of products: matrix products, batches of them, and convolutions.

Loading a number takes longer than multiplying by it. So a whole tile of results is summed at once,
in registers, where each number that is loaded serves a row or a column of the tile.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import prod
from operator import mul
from typing import Any, NamedTuple

from chalkgrad.autograd.compiler.kernels.code import Code
from chalkgrad.autograd.compiler.kernels.cursors import Cursor, Loop, Operand
from chalkgrad.autograd.compiler.kernels.lines import Line, write_lines
from chalkgrad.autograd.compiler.kernels.vectors import Address, Vector, multiply_add

SUM = -1  # the number by which lines take the sum


class Product(NamedTuple):
    """The sum of operand 0 times operand 1 over the last axes. `lines` then deal with each result.

    `tile` has an extent for each axis that is not summed. If the vector axis is one of those, each
    lane holds a result. Otherwise each result is a dot product, whose lanes are added up last.
    """

    lengths: tuple[int, ...]
    tile: tuple[int, ...]
    vector_axis: int
    lanes: int
    operands: tuple[Operand, ...]
    lines: tuple[Line, ...]

    def _loop(self, axis: int, length: int) -> Loop:
        return Loop(axis, length, self.lanes if axis == self.vector_axis else 1)

    def write(self, code: Code) -> None:
        loops = [Loop(axis, self.lengths[axis], extent) for axis, extent in enumerate(self.tile)]
        loops = [x for x in loops if x.block == 1] + [x for x in loops[::-1] if x.block > 1]
        room = code.room_for(prod(self.tile) + self.lanes, self.operands[0].dtype)
        corner = Cursor.at_start(code, self.operands, len(self.lengths), self.vector_axis)
        for tile in corner.walk(loops):
            extents = tile.block[: len(self.tile)]
            steps = [prod(extents[axis + 1 :]) for axis in range(len(extents))]
            self._sum(tile._replace(addresses=tile.addresses[:2], operands=self.operands[:2]), room)
            # The sums wait in memory, so that the lines are written once and not for each of them.
            sums = Operand(room.dtype, (*steps, *[0] * (len(self.lengths) - len(steps))))
            start = tile._replace(
                addresses=[*tile.addresses, room], operands=[*self.operands, sums]
            )
            for cursor in start.walk([self._loop(*pair) for pair in enumerate(extents)]):
                write_lines(self.lines, cursor, {SUM: cursor.load(len(self.operands))})

    def _sum(self, tile: Cursor, room: Address) -> None:
        """Compute a tile's sums, and store them row by row."""
        kept, is_dots = len(self.tile), self.vector_axis >= len(self.tile)
        loops = [self._loop(axis, length) for axis, length in enumerate(tile.block[:kept])]
        spots = list(product(*[range(0, loop.length, loop.block) for loop in loops]))
        if is_dots:
            longest = 1 << (self.lengths[self.vector_axis] - 1).bit_length()
            widths = [min(self.lanes, longest)] * len(spots)
        else:
            widths = [min(self.lanes, tile.width - spot[self.vector_axis]) for spot in spots]
        sums = [tile.code.constant(0, room.dtype, width) for width in widths]

        summed = [self._loop(axis, self.lengths[axis]) for axis in range(kept, len(self.lengths))]
        for cursor in tile.walk(summed, sums):
            loaded: dict[Any, Vector] = {}
            for i, (spot, width) in enumerate(zip(spots, widths, strict=True)):
                a, b = (self._factor(cursor, k, spot, width, loaded) for k in (0, 1))
                sums[i] = multiply_add(a, b, sums[i])
        for vector in _each_added_up(sums) if is_dots else sums:
            room.store(vector)
            room = room.moved(vector.width)

    def _factor(
        self, cursor: Cursor, k: int, spot: Sequence[int], width: int, loaded: dict[Any, Vector]
    ) -> Vector:
        """Operand k's entries at one spot in the tile, which are loaded only once."""
        steps = self.operands[k].steps
        distance = sum(map(mul, spot, steps))
        if (key := (k, distance, width)) not in loaded:
            count = cursor.width if self.vector_axis >= len(spot) else width
            entries = (
                cursor.addresses[k].moved(distance).load(count if steps[self.vector_axis] else 1)
            )
            loaded[key] = entries.repeated(count).padded(width, 0.0)
        return loaded[key]


def _each_added_up(vectors: list[Vector]) -> list[Vector]:
    """Vectors whose lanes are the sums of the given ones. Each round adds neighbouring lanes."""
    width = vectors[0].width
    even, odd = range(0, 2 * width, 2), range(1, 2 * width, 2)
    for _ in range(width.bit_length() - 1):
        pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]], strict=False)
        vectors = [a.shuffled(even, b) + a.shuffled(odd, b) for a, b in pairs]
    return vectors
