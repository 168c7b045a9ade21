"""Three ways to a Jacobian: a row at a time, many rows at once, or a column at a time."""

from math import prod

import numpy as np

from chalkgrad.autograd.diagnosis import is_finite
from chalkgrad.autograd.node import Array, Node, Operand
from chalkgrad.autograd.ops.joining import stack
from chalkgrad.autograd.ops.shapes import reshape
from chalkgrad.autograd.pullback import Pullback, unit_seed
from chalkgrad.autograd.pushforward import push_forward
from chalkgrad.autograd.stacked_rows import stacked_rows

_SMALL = 4096  # entries, below which Python takes about as long over an op as NumPy does
_ENTRIES_AT_ONCE = 2**21  # in all the gradients together; this sets how many rows share a pass


def jacobians(pullback: Pullback, recorded: bool) -> list[Operand]:
    """∂root/∂x for each x in the pullback's `wrt`, in the shape (*root, *x)."""
    rows = _size(pullback.root)
    if recorded or rows <= 2:
        return _row_by_row(pullback, recorded)
    variables = [_size(x) for x in pullback.wrt]
    results = [_size(node) for node, _ in pullback.order]
    largest = max([rows, *variables, *results])
    if sum(variables) * (largest + _SMALL) < rows * largest:  # Few inputs give many results.
        found = [_column_by_column(pullback.root, x) for x in pullback.wrt]
        if all(map(is_finite, found)):  # Only going back tells which inf or nan plays no part.
            return found
    if largest > _SMALL:
        return _row_by_row(pullback, False)
    return stacked_rows(pullback, at_once=min(max(_ENTRIES_AT_ONCE // (1 + sum(results)), 4), 128))


def _size(node: Node) -> int:
    return getattr(node._data, "size", 1)


def _row_by_row(pullback: Pullback, recorded: bool) -> list[Operand]:
    shape = pullback.root.shape
    rows = [pullback(unit_seed(pullback.root, i), recorded) for i in range(prod(shape))]
    if not shape:
        return rows[0]
    return [
        reshape(stack([row[i] for row in rows]) if rows else np.zeros(0), shape + x.shape)
        for i, x in enumerate(pullback.wrt)
    ]


def _column_by_column(root: Node, x: Node) -> Array:
    pullback = Pullback(root, [x])
    block = np.empty((*root.shape, _size(x)), np.result_type(x._data))
    for i in range(_size(x)):
        block[..., i] = push_forward(pullback, [unit_seed(x, i)])
    return block.reshape(root.shape + x.shape)
