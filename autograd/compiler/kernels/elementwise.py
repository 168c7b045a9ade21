"""Make a kernel for any op in the table, from the `on_floats` that the op declares."""

import math
import operator
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from chalkgrad.autograd.compiler.kernels import vector_math
from chalkgrad.autograd.compiler.kernels.build import Pointer, inline, kernel, variant
from chalkgrad.autograd.op import OPS, Elementwise

formula: Any = None  # Each kernel is compiled with its own op's function here.


def _one(out: Pointer, a: Pointer, b: Pointer, c: Pointer, sizes: Pointer) -> bool:
    for j in range(sizes[0]):
        out[j] = formula(a[j])
    return True


# With more inputs, the result is a table of rows. An input either moves along a row or stays at
# one entry, and has its own step from row to row: that covers the usual kinds of broadcasting.
def _two(out: Pointer, a: Pointer, b: Pointer, c: Pointer, sizes: Pointer) -> bool:
    rows, n, a_step, a_moves, b_step, b_moves = (
        sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5],
    )  # fmt: skip
    for i in range(rows):
        at, a_at, b_at = i * n, i * a_step, i * b_step
        x, y = a[a_at], b[b_at]
        if a_moves and b_moves:
            for j in range(n):
                out[at + j] = formula(a[a_at + j], b[b_at + j])
        elif a_moves:
            for j in range(n):
                out[at + j] = formula(a[a_at + j], y)
        else:
            for j in range(n):
                out[at + j] = formula(x, b[b_at + j])
    return True


def _three(out: Pointer, a: Pointer, b: Pointer, c: Pointer, sizes: Pointer) -> bool:
    n, a_moves, b_moves, c_moves = sizes[1], sizes[3], sizes[5], sizes[7]
    for i in range(sizes[0]):
        a_at, b_at, c_at = i * sizes[2], i * sizes[4], i * sizes[6]
        x, y, z = a[a_at], b[b_at], c[c_at]
        for j in range(n):
            out[i * n + j] = formula(
                a[a_at + j] if a_moves else x,
                b[b_at + j] if b_moves else y,
                c[c_at + j] if c_moves else z,
            )
    return True


def _sums(out: Pointer, numbers: Pointer, pairs: Pointer, ends: Pointer, sizes: Pointer) -> bool:
    """For graphs of single numbers: each result is a sum of products, taken from anywhere."""
    start = 0
    for i in range(sizes[0]):
        total, end = -0.0, int(ends[i])
        for j in range(start, end):
            total += formula(numbers[pairs[2 * j]], numbers[pairs[2 * j + 1]])
        out[i], start = total, end
    return True


_FASTER = {
    getattr(math, name): getattr(vector_math, name)
    for name in ("exp", "expm1", "log", "log1p", "tanh")
}


def _formula(op: Elementwise) -> dict[str, Any]:
    """The op's function with our faster exp and log in it, and the recipe that identifies it."""
    function = op.on_floats
    if not isinstance(function, FunctionType):
        known = abs if function is operator.abs else function  # Numba has only the one spelling.
        return {"formula": _FASTER.get(known, known), "recipe": repr(function)}
    code = function.__code__
    faster_math = type(math)("math")
    vars(faster_math).update(vars(math), **{slow.__name__: f for slow, f in _FASTER.items()})
    return {
        "formula": inline(variant(function, f"formula_of_{op.name}", math=faster_math)),
        "recipe": repr((op.name, code.co_code, code.co_consts, code.co_names)),
    }


@cache
def elementwise(op: Elementwise, dtype: np.dtype[Any]) -> int | None:
    """The op's kernel, or None if it has to run through NumPy."""
    if OPS.get(op.name) is not op or op.variadic or len(op.rules) > 3:
        return None
    try:
        return kernel((_one, _two, _three)[len(op.rules) - 1], dtype, **_formula(op))
    except NumbaError:  # Its `on_floats` is more than Numba understands.
        return None


@cache
def sums_of(product: Elementwise) -> int:
    numbers, positions = np.dtype(np.float64), np.dtype(np.uint32)
    return kernel(_sums, numbers, numbers, positions, **_formula(product))
