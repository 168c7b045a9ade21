"""Many rows of a Jacobian in one backward pass, on plain numbers.

Row i is the pass that starts from entry i of the result. Here every gradient has one more axis at
the end, with a place for each row. Most rules never notice it, as they name their axes from the
front. Any other rule is run once for each row.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.chain_rule import Totals, contributions, fitted
from chalkgrad.autograd.node import Array, Node, Operand
from chalkgrad.autograd.op import OPS, Elementwise, Op
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.indexing import Patch
from chalkgrad.autograd.ops.matrices import linear, matmul
from chalkgrad.autograd.pullback import Pullback


@np.errstate(all="ignore")
def stacked_rows(pullback: Pullback, at_once: int) -> list[Array]:
    """∂root/∂x for each x in the pullback's `wrt`, in the shape (*root, *x)."""
    root = pullback.root._data
    found = [np.zeros((root.size, *x.shape), np.result_type(x._data)) for x in pullback.wrt]
    for first in range(0, root.size, at_once):
        totals = _Stacks(min(at_once, root.size - first))
        seeds = np.eye(root.size, totals.rows, -first, root.dtype)
        totals[pullback.root] = seeds.reshape(*root.shape, totals.rows)
        totals.go_back(pullback)
        for x, block in zip(pullback.wrt, found, strict=True):
            if x in totals:
                block[first : first + totals.rows] = _rows_first(totals[x])
    return [block.reshape(root.shape + block.shape[1:]) for block in found]


class _Stacks(Totals):
    """Each node's gradients so far, for several rows."""

    def __init__(self, rows: int) -> None:
        self.rows = rows

    def zeros(self, node: Node) -> Array:
        return np.zeros((*node.shape, self.rows), np.result_type(node._data))

    def go_back(self, pullback: Pullback) -> None:
        kept = set(pullback.wrt)
        for node, positions in pullback.order:
            g, inputs = self[node] if node in kept else self.pop(node), node._call[0]
            for position, part in zip(positions, _parts(node, g, positions), strict=True):
                source = inputs[position]
                if type(part) is not Patch:
                    part = fitted(part, _widened(source._data, self.rows))
                self.add(source, part)


def _parts(node: Node, g: Array, positions: Sequence[int]) -> list[Operand]:
    op: Any = node.op
    _, operands, params, out, _ = node._call
    if isinstance(op, Elementwise):
        partials = op.partials(positions, *operands, out)
        slopes = [x[..., None] if isinstance(x, np.ndarray) else x for x in partials]
        return [chain(slope, g) if op.selects else chain(g, slope) for slope in slopes]
    if op is matmul and operands[0].ndim <= 2 and operands[1].ndim <= 2:
        return [_through_product(g, operands[0], operands[1], position) for position in positions]
    if op is linear and 1 not in positions:  # Its other rules take any number of leading axes.
        args = [_rows_first(g), *operands, out]
        return [_rows_last(op.rules[position](*args)) for position in positions]
    wider = _with_one_more_axis(op, params)
    if wider is None:
        rows = [contributions(node, g[..., row], positions) for row in range(g.shape[-1])]
        return [np.stack(parts, -1) for parts in zip(*rows, strict=True)]
    args = [g, *operands, _widened(out, g.shape[-1])]
    for position, x in enumerate(operands):
        if x is not None and position in op.flows_to:
            args[1 + position] = _widened(x, g.shape[-1])
    if op.variadic:
        every = op.rules[0](*args, **wider)
        return [every[position] for position in positions]
    return [op.rules[position](*args, **wider) for position in positions]


def _with_one_more_axis(op: Op, params: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The settings with which the op would leave a last axis alone, if there are any."""
    if OPS.get(op.name) is not op or not params:
        return None
    if "axes" in params:
        return {"axes": (*params["axes"], len(params["axes"]))}
    if "key" in params and Ellipsis in params["key"]:
        return {**params, "key": (*params["key"], slice(None))}
    return params


def _through_product(g: Array, a: Array, b: Array, position: int) -> Array:
    """Back through a @ b, as a batch of matrix products. A vector is one row or one column."""
    shape, rows = (a, b)[position].shape, g.shape[-1]
    a, b = np.atleast_2d(a), np.atleast_2d(b.T).T
    batch = _rows_first(g).reshape(rows, len(a), b.shape[1])
    part = matmul.rules[position](batch, a, b, None)
    return _rows_last(part.reshape(rows, *shape))


def _rows_first(g: Array) -> Array:
    return g.transpose(-1, *range(g.ndim - 1)).copy()  # BLAS wants each row in one piece.


def _rows_last(g: Array) -> Array:
    return g.transpose(*range(1, g.ndim), 0)


def _widened(x: Any, rows: int) -> Array:
    """x with one more axis, along which it repeats without being copied."""
    x = np.asarray(x, order="C")
    return np.ndarray((*x.shape, rows), x.dtype, x, 0, (*x.strides, 0))
