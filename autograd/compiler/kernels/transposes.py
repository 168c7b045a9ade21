"""The kernel for a copy whose source and result lie in memory along different axes."""

from typing import NamedTuple

from chalkgrad.autograd.compiler.kernels.code import Code
from chalkgrad.autograd.compiler.kernels.cursors import Cursor, Loop, Operand
from chalkgrad.autograd.compiler.kernels.vectors import Vector, where


class Transpose(NamedTuple):
    """The source's entries are neighbours along the last axis but one, the result's along the last.

    It turns squares of `side` vectors. The last squares overlap their neighbours.
    """

    lengths: tuple[int, ...]
    side: int
    operands: tuple[Operand, Operand]  # the result and the source

    def write(self, code: Code) -> None:
        *others, rows, columns = range(len(self.lengths))
        start = Cursor.at_start(code, self.operands, len(self.lengths), columns)
        for matrix in start.walk([Loop(axis, self.lengths[axis]) for axis in others]):
            for i in code.range(-(-self.lengths[rows] // self.side)):
                strip = self._square(matrix, rows, i)
                for j in code.range(-(-self.lengths[columns] // self.side)):
                    self._turn(self._square(strip, columns, j))

    def _square(self, cursor: Cursor, axis: int, turn: int | Vector) -> Cursor:
        start, last = turn * self.side, self.lengths[axis] - self.side
        if isinstance(start, Vector) and last % self.side:
            start = where(start > last, last, start)
        return cursor.moved(axis, start, 1, self.side)

    def _turn(self, square: Cursor) -> None:
        """Transpose it by shuffling its two halves together, like cards, several times."""
        (out, source), side, half = square.addresses, self.side, self.side // 2
        out_step, source_step = self.operands[0].steps[-2], self.operands[1].steps[-1]
        vectors = [source.moved(i * source_step).load(side) for i in range(side)]
        riffle = [lane // 2 + lane % 2 * side for lane in range(2 * side)]
        for _ in range(side.bit_length() - 1):
            vectors = [
                vectors[i].shuffled(part, vectors[i + half])
                for i in range(half)
                for part in (riffle[:side], riffle[side:])
            ]
        for i, vector in enumerate(vectors):
            out.moved(i * out_step).store(vector)
