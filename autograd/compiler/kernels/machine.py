"""The loop that runs a program: for each row of a table, work out four addresses and call a kernel.

A row is the kernel's address, a (region, offset) pair for each of its pointers, and its sizes.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from chalkgrad.autograd.compiler.kernels.build import cached, inline

SIZES_AT, ROW_LENGTH = 9, 21


def _integers_at(typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(signature.return_type))

    return numba.types.CPointer(numba.int64)(numba.int64), emit


def _call(typing: Any, kernel: Any, out: Any, a: Any, b: Any, c: Any, sizes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = ir.IntType(8).as_pointer()
        function = ir.FunctionType(ir.IntType(1), [pointer] * 5).as_pointer()
        pointers = [builder.inttoptr(address, pointer) for address in args[1:]]
        return builder.call(builder.inttoptr(args[0], function), pointers)

    return numba.boolean(*[numba.int64] * 6), emit


integers_at: Any = intrinsic(_integers_at)
call: Any = intrinsic(_call)


@inline
def _address(row: Any, operand: int, regions: tuple[int, ...]) -> int:
    region: int = row[1 + 2 * operand]
    offset: int = row[2 + 2 * operand]
    return regions[region] + offset


def _run(
    table: int, rows: int, scratch: int, now: int, following: int, log: int, times: int
) -> bool:
    for time in range(times):
        regions = (scratch, now, following, log + 8 * time, 0)
        for i in range(rows):
            start = table + 8 * ROW_LENGTH * i
            row = integers_at(start)
            out, a = _address(row, 0, regions), _address(row, 1, regions)
            b, c = _address(row, 2, regions), _address(row, 3, regions)
            if not call(row[0], out, a, b, c, start + 8 * SIZES_AT):
                return False
        now, following = following, now
    return True


@cache
def machine() -> Callable[..., bool]:
    """`_run`, compiled. It takes addresses, and returns whether all went well."""
    signature = numba.boolean(*[numba.int64] * 7)
    dispatcher = cached(lambda cache: numba.njit(signature, cache=cache), _run)
    run: Callable[..., bool] = dispatcher.get_overload(signature)  # skips the dispatch on types
    return run
