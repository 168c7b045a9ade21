"""A Jacobian takes a backward pass for each row, or a forward pass for each column."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from chalkgrad.autograd.gradients import Gradients
from chalkgrad.autograd.node import Array, Node, Operand, Shape
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.joining import stack
from chalkgrad.autograd.ops.shapes import reshape
from chalkgrad.autograd.ops.structural import widened
from chalkgrad.autograd.transforms.forward_mode import push_forward
from chalkgrad.autograd.transforms.pullback import Pullback, unit_seed
from chalkgrad.autograd.vjp import dense, fitted, times_slope, vjp

_SMALL = 4096  # entries, below which Python takes about as long over an op as NumPy does
_ENTRIES_AT_ONCE = 2**21  # in all the gradients together; this sets how many rows share a pass


def jacobians(pullback: Pullback, on_nodes: bool) -> list[Operand]:
    """∂root/∂x for each x in the pullback's `wrt`, in the shape (*root, *x)."""
    rows = prod(pullback.root.shape)
    if on_nodes or rows <= 2:
        return _row_by_row(pullback, on_nodes)
    variables = [prod(x.shape) for x in pullback.wrt]
    results = [prod(node.shape) for node in pullback.positions]
    largest = max([rows, *variables, *results])
    if sum(variables) * (largest + _SMALL) < rows * largest:  # Few inputs give many results.
        return [_column_by_column(pullback.root, x) for x in pullback.wrt]
    if largest > _SMALL:
        return _row_by_row(pullback, False)
    return _rows_in_batches(pullback, min(max(_ENTRIES_AT_ONCE // (1 + sum(results)), 4), 128))


def _row_by_row(pullback: Pullback, on_nodes: bool) -> list[Operand]:
    """Reverse mode: one backward pass for each entry of the result."""
    shape = pullback.root.shape
    rows = [pullback(unit_seed(pullback.root, i), on_nodes) for i in range(prod(shape))]
    if not shape:
        return rows[0]
    return [
        reshape(stack([row[i] for row in rows]) if rows else np.zeros(0), shape + x.shape)
        for i, x in enumerate(pullback.wrt)
    ]


def _column_by_column(root: Node, x: Node) -> Array:
    """Forward mode: one forward pass for each entry of x."""
    pullback, columns = Pullback(root, [x]), prod(x.shape)
    block = np.empty((*root.shape, columns), np.result_type(x._numbers))
    for i in range(columns):
        block[..., i] = push_forward(pullback, [unit_seed(x, i)], on_nodes=False)
    return block.reshape(root.shape + x.shape)


def _rows_in_batches(pullback: Pullback, batch_size: int) -> list[Array]:
    """Reverse mode with many rows in each pass, which saves Python's time on small ops."""
    root = pullback.root._numbers
    blocks = [np.zeros((root.size, *x.shape), np.result_type(x._numbers)) for x in pullback.wrt]
    for first in range(0, root.size, batch_size):
        size = min(batch_size, root.size - first)
        seeds = np.eye(root.size, size, -first, root.dtype).reshape(*root.shape, size)
        gradients = _BatchedGradients(size)
        pullback.run(seeds, gradients)
        for x, block in zip(pullback.wrt, blocks, strict=True):
            if (rows := gradients.total(x)) is not None:
                block[first : first + size] = rows.transpose(-1, *range(rows.ndim - 1))
    return [block.reshape(root.shape + block.shape[1:]) for block in blocks]


class _BatchedGradients(Gradients):
    """Several backward passes at once. Each gradient has an extra last axis for the passes."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self._size = size

    def shape_of(self, node: Node) -> Shape:
        return (*node.shape, self._size)

    def pass_back(self, node: Node, positions: Sequence[int] | None = None) -> None:
        assert positions is not None
        parts = _vjps(node, self.total(node), positions)
        for position in positions:
            source = node.call.inputs[position]
            self.add([(source, fitted(parts[position], widened(source._numbers, self._size)))])


def _vjps(node: Node, g: Array, positions: Sequence[int]) -> Any:
    """The gradients at the node's inputs, by position, for a g with an extra last axis."""
    op: Any = node.op
    call = node.call
    if isinstance(op, Elementwise):
        slopes = op.slopes(positions, (*call.operands, call.out))
        return {i: times_slope(g, _with_last_axis(slopes[i]), op) for i in positions}
    parts = op.batched and op.batched(op, positions, g, *call.operands, call.out, **call.params)
    if parts is None:
        passes = [vjp(node, g[..., i], positions) for i in range(g.shape[-1])]
        parts = {
            position: np.stack([dense(part, source) for source, part in pairs], -1)
            for position, *pairs in zip(positions, *passes, strict=True)
        }
    return parts


def _with_last_axis(slope: Operand) -> Operand:
    return slope[..., None] if isinstance(slope, np.ndarray) else slope
