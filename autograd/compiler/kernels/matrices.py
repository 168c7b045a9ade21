"""Products and transposes of small matrices, where BLAS would spend most of its time setting up."""

from functools import cache
from itertools import product
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from chalkgrad.autograd.compiler.kernels.build import Pointer, kernel
from chalkgrad.autograd.compiler.kernels.vectors import VECTOR_BYTES, WIDE, Vectors, integer

LANES = 0  # Each kernel is compiled with the number of its entries that fill a vector here.
WIDTH = 4  # the vectors across a wide tile
DOTS = 8 if WIDE else 4  # the rows in a tile of dot products


def _clamped(builder: Any, start: Any, count: int, end: Any) -> list[Any]:
    """start, start + 1, … but below `end`. A tile over the edge does its last line many times."""
    last, lines = (
        builder.sub(end, integer(1)),
        [builder.add(start, integer(r)) for r in range(count)],
    )
    return [builder.select(builder.icmp_signed("<", line, end), line, last) for line in lines]


def _tile(rows: int, width: int, masked: bool = False) -> Any:
    """Compute the block of a product at row i and column j, keeping all its sums in registers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        out, a, b, bias, sizes, i, j = args
        m, n, k, a_row, a_column, b_row, rectify = (
            builder.load(builder.gep(sizes, [integer(at)])) for at in range(7)
        )
        add, times = builder.add, builder.mul
        vectors = Vectors(builder, context.get_value_type(signature.args[0].dtype))
        mask = vectors.first_lanes(builder.sub(n, j)) if masked else None
        columns = [add(j, integer(v * vectors.lanes)) for v in range(width)]
        lines = _clamped(builder, i, rows, m)

        starts = [vectors.load(bias, column, mask) for column in columns]
        sums = [[cgutils.alloca_once_value(builder, start) for start in starts] for _ in lines]
        with cgutils.for_range(builder, k) as loop:
            right = [vectors.load(b, add(times(loop.index, b_row), at), mask) for at in columns]
            for line, totals in zip(lines, sums, strict=True):
                at = add(times(line, a_row), times(loop.index, a_column))
                left = vectors.repeat(builder.load(builder.gep(a, [at])))
                for total, vector in zip(totals, right, strict=True):
                    builder.store(vectors.multiply_add(left, vector, builder.load(total)), total)
        for r, v in product(range(rows), range(width)):
            total = vectors.relu_if(rectify, builder.load(sums[r][v]))
            vectors.store(total, out, add(times(lines[r], n), columns[v]), mask)

    def tile(typing: Any, out: Any, a: Any, b: Any, bias: Any, sizes: Any, i: Any, j: Any) -> Any:
        return numba.void(out, a, b, bias, sizes, numba.int64, numba.int64), emit

    return intrinsic(tile)


# Bigger tiles do more sums for each load. The others mop up the edges.
_tall, _wide, _flat = _tile(6, WIDTH), _tile(4, WIDTH), _tile(2, WIDTH)
_double, _narrow, _small = _tile(8, 2), _tile(8, 1, masked=True), _tile(2, 1, masked=True)


def _by_rows(out: Pointer, a: Pointer, b: Pointer, bias: Pointer, sizes: Pointer) -> bool:
    """out = a @ b + bias. `sizes` has m, n, k, a's two strides, b's row stride and a ReLU flag."""
    m, n = sizes[0], sizes[1]
    edge = n - n % (WIDTH * LANES)
    for j in range(0, edge, WIDTH * LANES):
        for i in range(0, m, 6):
            if m - i > 4:
                _tall(out, a, b, bias, sizes, i, j)
            elif m - i > 2:
                _wide(out, a, b, bias, sizes, i, j)
            else:
                _flat(out, a, b, bias, sizes, i, j)
    if n - edge >= 2 * LANES and m > 2:
        for i in range(0, m, 8):
            _double(out, a, b, bias, sizes, i, edge)
        edge += 2 * LANES
    for j in range(edge, n, LANES):
        for i in range(0, m, 8):
            if m - i > 2:
                _narrow(out, a, b, bias, sizes, i, j)
            else:
                _small(out, a, b, bias, sizes, i, j)
    return True


def _dots(typing: Any, out: Any, a: Any, b: Any, bias: Any, sizes: Any, i: Any, j: Any) -> Any:
    """Compute the dot products of several of a's rows, from i on, with two of b's columns."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        out, a, b, bias, sizes, i, j = args
        m, n, k, a_row, b_column = (
            builder.load(builder.gep(sizes, [integer(at)])) for at in range(5)
        )
        add, times = builder.add, builder.mul
        vectors = Vectors(builder, context.get_value_type(signature.args[0].dtype))
        lines, columns = _clamped(builder, i, DOTS, m), _clamped(builder, j, 2, n)
        sums = [[cgutils.alloca_once_value(builder, vectors.zeros) for _ in lines] for _ in columns]

        def add_products(at: Any, mask: Any = None) -> None:
            left = [vectors.load(a, add(times(line, a_row), at), mask) for line in lines]
            for column, totals in zip(columns, sums, strict=True):
                right = vectors.load(b, add(times(column, b_column), at), mask)
                for total, vector in zip(totals, left, strict=True):
                    builder.store(vectors.multiply_add(vector, right, builder.load(total)), total)

        lanes = integer(vectors.lanes)
        rest = builder.urem(k, lanes)
        with cgutils.for_range(builder, builder.udiv(k, lanes)) as loop:
            add_products(times(loop.index, lanes))
        with builder.if_then(builder.icmp_signed(">", rest, integer(0))):
            add_products(builder.sub(k, rest), vectors.first_lanes(rest))
        mask = vectors.first_lanes(builder.sub(add(lines[-1], integer(1)), i))
        for column, totals in zip(columns, sums, strict=True):
            found = vectors.sum_each([builder.load(total) for total in totals])
            found = builder.fadd(found, vectors.repeat(builder.load(builder.gep(bias, [column]))))
            vectors.store(found, out, add(times(column, m), i), mask)

    return numba.void(out, a, b, bias, sizes, numba.int64, numba.int64), emit


_dot_tile: Any = intrinsic(_dots)


def _by_dots(out: Pointer, a: Pointer, b: Pointer, bias: Pointer, sizes: Pointer) -> bool:
    """The same, in columns. `sizes` has m, n, k and the strides of a's rows and b's columns."""
    for i in range(0, sizes[0], DOTS):
        for j in range(0, sizes[1], 2):
            _dot_tile(out, a, b, bias, sizes, i, j)
    return True


def _square(typing: Any, out: Any, a: Any, sizes: Any, i: Any, j: Any) -> Any:
    """Transpose one square block of vectors, by shuffling its halves together like cards."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        out, a, sizes, i, j = args
        step, out_step = (builder.load(builder.gep(sizes, [integer(at)])) for at in (2, 3))
        vectors = Vectors(builder, context.get_value_type(signature.args[0].dtype))
        lanes, half = vectors.lanes, vectors.lanes // 2

        def at(row: Any, more: int, stride: Any, column: Any) -> Any:
            return builder.add(builder.mul(builder.add(row, integer(more)), stride), column)

        block = [vectors.load(a, at(i, r, step, j)) for r in range(lanes)]
        riffle = [lane // 2 + lane % 2 * lanes for lane in range(2 * lanes)]
        for _ in range(lanes.bit_length() - 1):
            block = [
                vectors.shuffle(block[r], block[r + half], part)
                for r in range(half)
                for part in (riffle[:lanes], riffle[lanes:])
            ]
        for r, vector in enumerate(block):
            vectors.store(vector, out, at(j, r, out_step, i))

    return numba.void(out, a, sizes, numba.int64, numba.int64), emit


_transpose_square: Any = intrinsic(_square)


def _transpose(out: Pointer, a: Pointer, b: Pointer, c: Pointer, sizes: Pointer) -> bool:
    """`sizes` has a's shape, at least one vector each way, and its and out's row strides."""
    m, n = sizes[0], sizes[1]
    for j in range(0, n, LANES):
        for i in range(0, m, LANES):  # The last blocks overlap their neighbours.
            _transpose_square(out, a, sizes, min(i, m - LANES), min(j, n - LANES))
    return True


def lanes(dtype: np.dtype[Any]) -> int:
    return VECTOR_BYTES // dtype.itemsize


@cache
def by_dots(dtype: np.dtype[Any]) -> int:
    return kernel(_by_dots, dtype, recipe=str(VECTOR_BYTES))


@cache
def by_rows(dtype: np.dtype[Any]) -> int:
    return kernel(_by_rows, dtype, recipe=str(VECTOR_BYTES), LANES=lanes(dtype))


@cache
def transpose(dtype: np.dtype[Any]) -> int:
    return kernel(_transpose, dtype, recipe=str(VECTOR_BYTES), LANES=lanes(dtype))
