"""Plan a sum of products: along which axis the vectors run, and how large a tile is.

Which is fastest depends on the shapes and on how the factors lie, so we estimate each plan's
cycles, with those of any copy that it needs, and choose.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from math import ceil, prod

import numpy as np

from chalkgrad.autograd.compiler.kernels.processor import lanes_of, registers
from chalkgrad.autograd.compiler.lowering.listing import assignment
from chalkgrad.autograd.compiler.lowering.places import Place, merged_shape
from chalkgrad.autograd.compiler.lowering.statements import Contract
from chalkgrad.autograd.compiler.lowering.writer import Writer, is_narrow
from chalkgrad.autograd.node import Shape


def contract(
    writer: Writer, a: Place, b: Place, summed: int, text: str, into: Place | None = None
) -> Place:
    """The sum of a · b over the last few axes. With `into`, it is added to that place."""
    shape = np.broadcast_shapes(a.shape, b.shape)
    factors, result = [x.broadcast(shape) for x in (a, b)], shape[:-summed]
    fronts = [x.part(..., *[0] * summed) for x in factors] + ([into] if into else [])
    kept = merged_shape(fronts)
    kept = (1,) * (2 - len(kept)) + kept  # A tile has two axes.
    lengths = kept + merged_shape([x.part(*[0] * len(result)) for x in factors])
    factors, target = [x.split(lengths) for x in factors], into and into.split(kept)

    _, axis, tile = min(_plans(writer, factors, len(kept), target))
    factors = [
        x if x.steps[axis] in (0, 1) else writer.arranged(x, _with_last(x.order, axis))
        for x in factors
    ]
    order = _with_last(range(len(kept)), axis)
    out = target or writer.new(kept, a.dtype, order)
    shown = into or out.split(result)
    writer.statements.append(
        Contract(
            out=out.permuted(order),
            tables=[x.permuted([*order, *range(len(kept), len(lengths))]) for x in factors],
            lines=[f"{into.name} += {text}" if into else assignment(shown, text)],
            updates=bool(into),
            vector_axis=max(axis, len(kept) - 1),
            tile=tuple([tile[i] for i in order]),
        )
    )
    return shown


def _with_last(axes: Sequence[int], last: int) -> list[int]:
    return sorted(axes, key=lambda axis: axis == last)


def _plans(
    writer: Writer, factors: Sequence[Place], kept: int, into: Place | None
) -> Iterator[tuple[float, int, Shape]]:
    """For each vector axis: the cycles, the axis, and the best tile."""
    lengths, lanes = factors[0].shape, lanes_of(factors[0].dtype)
    moves = tuple([tuple(map(bool, x.steps)) for x in factors])
    for axis in range(kept - 1 if into else 0, len(lengths)):
        if axis >= kept and axis != len(lengths) - 1:
            continue
        cycles, tile = _best_tile(lengths, kept, moves, axis, lanes, registers())
        for x in factors:
            if x.steps[axis] not in (0, 1):
                cycles += _cycles_to_turn(x.unbroadcast().shape, lanes) / writer.reuse.get(
                    x.buffer, 1
                )
        if into and axis < kept and into.steps[axis] != 1:
            cycles += 2 * into.size
        # A result that lies in columns will probably have to be turned for some later op.
        if axis < kept - 1 and not is_narrow(lengths[:kept]):
            cycles += _cycles_to_turn(lengths[:kept], lanes)
        yield cycles, axis, tile


def _cycles_to_turn(shape: Shape, lanes: int) -> float:
    return 30 + 3 * prod(shape) / min([lanes, *[n for n in shape if n > 1]])


@lru_cache(maxsize=1024)
def _best_tile(
    lengths: Shape,
    kept: int,
    moves: Sequence[Sequence[bool]],
    vector_axis: int,
    lanes: int,
    registers: int,
) -> tuple[float, Shape]:
    """The cycles and the extents of the best tile. `moves` says where each factor has a step."""
    counts = [ceil(n / lanes) if axis == vector_axis else n for axis, n in enumerate(lengths)]
    results, turns = prod(counts[:kept]), prod(counts[kept:])
    is_dots = vector_axis >= kept
    pairs = [(p, vector_axis) for p in range(kept) if p != vector_axis]

    def options() -> Iterator[tuple[float, dict[int, int]]]:
        for p, q in combinations(range(kept), 2) if is_dots else pairs:
            for columns in range(1, min(counts[q], 5) + 1):
                # Besides the sums, a row of one factor and an entry of the other need registers.
                for rows in range(1, min(counts[p], (registers - 1) // columns - 1, 12) + 1):
                    down, across = ceil(counts[p] / rows), ceil(counts[q] / columns)
                    tiles = results / (counts[p] * counts[q]) * down * across
                    loads = sum(
                        tiles * (counts[p] / down) ** x[p] * (counts[q] / across) ** x[q]
                        for x in moves
                    )
                    # Two multiply-adds start in each cycle, and each takes four.
                    each_turn = max(results / 2 + loads / 10, 0.7 * loads, 4 * tiles)
                    cycles = turns * each_turn + results * (3.5 if is_dots else 1.5) + 15 * tiles
                    edges = bool(counts[p] % rows) + bool(counts[q] % columns)
                    yield cycles * (1 + 0.02 * edges), {p: rows, q: columns}

    cycles, extents = min(options(), key=lambda option: option[0])
    if not is_dots:
        extents[vector_axis] = min(extents[vector_axis] * lanes, lengths[vector_axis])
    return cycles, tuple([extents.get(axis, 1) for axis in range(kept)])
