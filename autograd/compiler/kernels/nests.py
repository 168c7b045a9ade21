"""The kernel for elementwise ops and reductions: a nest of loops around some lines."""

from __future__ import annotations

from typing import Any, NamedTuple

from chalkgrad.autograd.compiler.kernels.code import Code
from chalkgrad.autograd.compiler.kernels.cursors import Cursor, Loop, Operand
from chalkgrad.autograd.compiler.kernels.formulas import Formula
from chalkgrad.autograd.compiler.kernels.lines import Line, write_lines
from chalkgrad.autograd.compiler.kernels.vectors import across_lanes, width_for


class Total(NamedTuple):
    """Combines the results of the line `source` along a row, and is used like a line."""

    number: int
    combine: Formula
    start: float
    source: int


class Sweep(NamedTuple):
    """One trip along a row, and then the lines that are needed only once for the row."""

    along: tuple[Line, ...]
    totals: tuple[Total, ...]
    after: tuple[Line, ...]


class Nest(NamedTuple):
    """A row is the entries along the `reduced` axes. Softmax sweeps each row three times, while it
    is in the cache: for the maximum, for the sum, and to divide. With no reduction, a row is one
    entry. The last axis is taken `lanes` entries at a time.
    """

    lengths: tuple[int, ...]
    reduced: tuple[bool, ...]
    lanes: int
    operands: tuple[Operand, ...]
    sweeps: tuple[Sweep, ...]

    def with_count(self) -> tuple[Nest, int]:
        """A kernel that is told how many blocks the first axis has, and that number.

        Its first length only tells none, one and several apart, so other sizes can share it.
        """
        block = self._loops()[0].block
        turns, rest = divmod(self.lengths[0], block)
        return self._replace(lengths=(min(turns, 2) * block + rest, *self.lengths[1:])), turns

    def _loops(self) -> list[Loop]:
        *others, last = [Loop(axis, length) for axis, length in enumerate(self.lengths)]
        return [*others, last._replace(block=self.lanes)]

    def write(self, code: Code) -> None:
        loops = self._loops()
        if loops[0].length >= 2 * loops[0].block:
            loops[0] = loops[0]._replace(turns=code.argument(0))
        start = Cursor.at_start(code, self.operands, len(loops), len(loops) - 1)
        for row in start.walk([x for x in loops if not self.reduced[x.axis]]):
            results: dict[int, Any] = {}
            for sweep in self.sweeps:
                if sweep.along or sweep.totals:
                    self._sweep(sweep, row, [x for x in loops if self.reduced[x.axis]], results)
                write_lines(sweep.after, row, results)

    def _sweep(self, sweep: Sweep, row: Cursor, loops: list[Loop], results: dict[int, Any]) -> None:
        # If the lanes run along the row, each keeps its own total, and they are combined last.
        is_along = self.reduced[-1]
        width = width_for(self.lengths[-1], self.lanes) if is_along else row.width
        totals = [row.code.constant(x.start, x.combine.dtype, width) for x in sweep.totals]
        for cursor in row.walk(loops, totals):
            write_lines(sweep.along, cursor, results)
            for i, total in enumerate(sweep.totals):
                entries = results[total.source].astype(total.combine.dtype).repeated(cursor.width)
                totals[i] = total.combine(totals[i], entries.padded(width, total.start))
        for total, found in zip(sweep.totals, totals, strict=True):
            results[total.number] = across_lanes(total.combine, found) if is_along else found
