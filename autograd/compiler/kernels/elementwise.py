"""Make a kernel for any op in the table, from the `on_floats` that the op declares."""

import math
import operator
from functools import cache
from inspect import getclosurevars
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from chalkgrad.autograd.compiler.kernels.build import Pointer, inline, kernel, variant
from chalkgrad.autograd.compiler.kernels.vector_math import faster
from chalkgrad.autograd.op import Elementwise

# Each kernel is compiled with its own values for these.
formula: Any = None
inner: Any = None
INNER_IS_FIRST = False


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


def _fused_with_unary(other: float, x: float) -> Any:
    return formula(inner(x), other) if INNER_IS_FIRST else formula(other, inner(x))


def _fused_with_binary(other: float, x: float, y: float) -> Any:
    return formula(inner(x, y), other) if INNER_IS_FIRST else formula(other, inner(x, y))


class Fused(Elementwise):
    """A binary op with another op's result at one position. Its other input comes first."""

    def __init__(self, outer: Elementwise, position: int, inner: Elementwise) -> None:
        loop = (_fused_with_unary, _fused_with_binary)[len(inner.rules) - 1]
        name, rules = f"{outer.name}_{position}_{inner.name}", [None] * (1 + len(inner.rules))
        super().__init__(name, loop, *rules, on_floats=loop, built_in=False)
        self.outer, self.position, self.inner = outer, position, inner


# Their kernels call the C library on one number at a time, where NumPy may do many at once.
ONE_BY_ONE = {math.sin, math.cos, math.tan, math.pow}


def _formula(op: Elementwise, dtype: np.dtype[Any]) -> tuple[Any, str]:
    """The op's function with our faster exp and log in it, and a recipe that identifies it."""
    function, name = op.on_floats, f"formula_of_{op.name}"
    if isinstance(op, Fused):
        (outer, outer_recipe), (inner, inner_recipe) = (
            _formula(op.outer, dtype),
            _formula(op.inner, dtype),
        )
        both = variant(function, name, formula=outer, inner=inner, INNER_IS_FIRST=op.position == 0)
        return inline(both), name + outer_recipe + inner_recipe
    if not isinstance(function, FunctionType):
        known = abs if function is operator.abs else function  # Numba has only the one spelling.
        return faster(dtype).get(known, known), repr(function)
    code = function.__code__
    outside = getclosurevars(function)
    numbers = [
        x
        for x in {**outside.globals, **outside.nonlocals}.values()
        if not isinstance(x, ModuleType)
    ]
    recipe = repr((name, code.co_code, code.co_consts, code.co_names, numbers))
    our_math = ModuleType("math")
    vars(our_math).update(vars(math), **{x.__name__: ours for x, ours in faster(dtype).items()})
    return inline(variant(function, f"{name}_{dtype}", math=our_math)), recipe


@cache
def elementwise(op: Elementwise, dtype: np.dtype[Any]) -> int | None:
    """The op's kernel, or None if it has to run through NumPy."""
    if not (op.built_in or isinstance(op, Fused)) or op.variadic or len(op.rules) > 3:
        return None
    formula, recipe = _formula(op, dtype)
    try:
        return kernel(
            (_one, _two, _three)[len(op.rules) - 1], dtype, recipe=recipe, formula=formula
        )
    except NumbaError:  # Its `on_floats` is more than Numba understands.
        return None


@cache
def sums_of(product: Elementwise) -> int:
    numbers, positions = np.dtype(np.float64), np.dtype(np.uint32)
    formula, recipe = _formula(product, numbers)
    return kernel(_sums, numbers, numbers, positions, recipe=recipe, formula=formula)
