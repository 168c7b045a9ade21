"""The kernel that runs a program: for each row of a table, find the addresses and call a kernel.

A row is a kernel's address, the number of its arguments, and a (region, offset) pair for each.
"""

from typing import NamedTuple

from chalkgrad.autograd.arrays import int64
from chalkgrad.autograd.compiler.kernels.code import RESULT, Code

_MOST_ARGUMENTS = 256  # A fused loop has at most 40 statements, each with a few places.


class Machine(NamedTuple):
    """Its arguments are the table, its number of rows, how many times to run it, and the addresses
    of the two banks and of the log. The banks swap after each run, and the log moves on.
    """

    def write(self, code: Code) -> None:
        regions, arguments = code.room_for(4, int64), code.room_for(_MOST_ARGUMENTS, int64)
        table, rows, times, now, following, log = map(code.argument, range(6))
        banks = [now, following]
        for time in code.range(times, banks):
            for i, start in enumerate([code.constant(0, int64), *banks, log + 8 * time]):
                regions.moved(i).store(start)
            position = [table]
            for _ in code.range(rows, position):
                row = code.address(position[0], int64)
                kernel, count = row.load(), row.moved(1).load()
                for k in code.range(count):
                    region, offset = (row.moved(2 * k).moved(i).load() for i in (2, 3))
                    arguments.moved(k).store(regions.moved(region).load() + offset)
                code.require(code.call(kernel, [arguments], RESULT))
                position[0] += 16 * (count + 1)
            banks.reverse()
