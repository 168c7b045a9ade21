"""The kernel for sums of products: matrix products, batches of them, and convolutions.

Loading a number takes longer than multiplying by it. So a whole tile of results is summed at once,
in registers, where each number that is loaded serves a row or a column of the tile.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import ceil, prod
from operator import mul
from typing import Any, NamedTuple

from chalkgrad.autograd.compiler.kernels.code import Code
from chalkgrad.autograd.compiler.kernels.cursors import Cursor, Loop, Operand
from chalkgrad.autograd.compiler.kernels.lines import Line, write_lines
from chalkgrad.autograd.compiler.kernels.vectors import Vector, multiply_add, width_for

SUM = -1  # the number by which lines take the sum
_STRIP = 8  # tiles
_PART = 128  # products in each lane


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

    @property
    def _is_dots(self) -> bool:
        return self.vector_axis >= len(self.tile)

    def _loop(self, axis: int, length: int) -> Loop:
        return Loop(axis, length, self.lanes if axis == self.vector_axis else 1)

    def _strips(self) -> list[Loop]:
        """A strip is a few tiles, one below another. What they all load stays in the cache."""
        loops = [Loop(axis, self.lengths[axis], extent) for axis, extent in enumerate(self.tile)]
        if rows := next((x for x in loops[:-1] if x.block > 1), None):
            loops[rows.axis] = _coarser(rows, _STRIP)
        return sorted(loops, key=lambda loop: self.tile[loop.axis] > 1)

    def _parts(self) -> Loop:
        """A long sum is taken in parts. Each fits in the cache, and fewer digits are lost."""
        first, *others = [self._loop(*x) for x in enumerate(self.lengths)][len(self.tile) :]
        return _coarser(first, ceil(_PART / prod(ceil(x.length / x.block) for x in others)))

    def write(self, code: Code) -> None:
        kept, strips, parts = len(self.tile), self._strips(), self._parts()
        # The sums wait in memory, so that the lines are written once and not for each of them.
        room = code.room_for(prod(x.block for x in strips), self.operands[0].dtype)
        sums, is_in_parts = len(self.operands), parts.block < parts.length
        corner = Cursor.at_start(code, self.operands, len(self.lengths), self.vector_axis)
        for strip in corner.walk(strips):
            extents = strip.block[:kept]
            steps = [prod(extents[axis + 1 :]) for axis in range(kept)]
            layout = Operand(room.dtype, (*steps, *[0] * (len(self.lengths) - kept)))
            strip = strip._replace(
                addresses=[*strip.addresses, room], operands=[*self.operands, layout]
            )
            # A whole row of a tile goes as one wide vector, so that slow instructions overlap.
            rows = [Loop(axis, n) for axis, n in enumerate(extents) if axis != self.vector_axis]
            if is_in_parts:
                for cursor in strip.walk(rows):
                    cursor.store(sums, code.constant(0, room.dtype))
            tiles = [Loop(axis, n, self.tile[axis]) for axis, n in enumerate(extents)]
            for tile in strip.only(0, 1, sums).walk([parts, *tiles]):
                address = tile.addresses[-1]
                for vector in self._sums(tile):
                    address.store(address.load(vector.width) + vector if is_in_parts else vector)
                    address = address.moved(vector.width)
            for cursor in strip.walk(rows):
                write_lines(self.lines, cursor, {SUM: cursor.load(sums)})

    def _sums(self, tile: Cursor) -> list[Vector]:
        """A tile's sums over one part, row by row."""
        kept = len(self.tile)
        lengths = (*tile.block[: kept + 1], *self.lengths[kept + 1 :])
        loops = [self._loop(*pair) for pair in enumerate(lengths)]
        spots = list(product(*[range(0, loop.length, loop.block) for loop in loops[:kept]]))
        if self._is_dots:
            widths = [width_for(lengths[self.vector_axis], self.lanes)] * len(spots)
        else:
            widths = [min(self.lanes, tile.width - spot[self.vector_axis]) for spot in spots]
        sums = [tile.code.constant(0, self.operands[0].dtype, width) for width in widths]
        for cursor in tile.only(0, 1).walk(loops[kept:], sums):
            loaded: dict[Any, Vector] = {}
            for i, (spot, width) in enumerate(zip(spots, widths, strict=True)):
                a, b = (self._factor(cursor, k, spot, width, loaded) for k in (0, 1))
                sums[i] = multiply_add(a, b, sums[i])
        return _each_added_up(sums) if self._is_dots else sums

    def _factor(
        self, cursor: Cursor, k: int, spot: Sequence[int], width: int, loaded: dict[Any, Vector]
    ) -> Vector:
        """Operand k's entries at one spot in the tile, which are loaded only once."""
        steps = self.operands[k].steps
        distance = sum(map(mul, spot, steps))
        if (key := (k, distance, width)) not in loaded:
            count = cursor.width if self._is_dots else width
            entries = (
                cursor.addresses[k].moved(distance).load(count if steps[self.vector_axis] else 1)
            )
            loaded[key] = entries.repeated(count).padded(width, 0.0)
        return loaded[key]


def _coarser(loop: Loop, turns: int) -> Loop:
    """A loop that takes about that many of this one's turns at once.

    A last block that is smaller needs code of its own, so a number that leaves none is preferred.
    """
    if loop.length <= 2 * turns * loop.block:
        return loop._replace(block=loop.length)
    nearby = range(turns, turns // 2, -1)
    even = next((n for n in nearby if loop.length % (n * loop.block) == 0), turns)
    return loop._replace(block=even * loop.block)


def _each_added_up(vectors: list[Vector]) -> list[Vector]:
    """Vectors whose lanes are the sums of the given ones. Each round adds neighbouring lanes."""
    width, count = vectors[0].width, len(vectors)
    even, odd = range(0, 2 * width, 2), range(1, 2 * width, 2)
    for _ in range(width.bit_length() - 1):
        pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]], strict=False)
        vectors = [a.shuffled(even, b) + a.shuffled(odd, b) for a, b in pairs]
    return [*vectors[:-1], vectors[-1].shuffled(range(count % width or width))]
