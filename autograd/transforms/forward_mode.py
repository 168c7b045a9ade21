"""Forward mode: the Jacobian-vector product, or JVP, which is how fast a result changes as its
inputs move along given tangents. It needs no rules of its own, as they follow from the VJPs."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import is_finite
from chalkgrad.autograd.mode import enable_grad
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.choices import equal, isfinite, logical_and, logical_not, where
from chalkgrad.autograd.ops.shapes import broadcast
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.transforms.pullback import Pullback, unit_seed, zero_like
from chalkgrad.autograd.vjp import dense, fitted, rules_on_nodes, vjp, with_axes


@np.errstate(all="ignore")  # An inf or nan on the way may lie in a branch that plays no part.
def push_forward(pullback: Pullback, directions: Sequence[Operand], on_nodes: bool) -> Operand:
    """The root's tangent, given those of `wrt`. With `on_nodes` it is recorded."""
    tangents = {x: _shaped(v, x) for x, v in zip(pullback.wrt, directions, strict=True)}
    for node, positions in reversed(pullback.positions.items()):
        inputs = node.call.inputs
        moving = {position: tangents[inputs[position]] for position in positions}
        tangents[node] = _shaped(tangent_of(node, moving, on_nodes), node)
    root = pullback.root
    return tangents[root] if root in tangents else 0.0 * zero_like(root)


def tangent_of(node: Node, tangents: Mapping[int, Operand], on_nodes: bool) -> Operand:
    """The JVP of one op: the tangent of its result, from those of its inputs by position."""
    op: Any = node.op
    call = node.call
    operands, params, out = call.operands, call.params, call.out
    if on_nodes:
        op, (*operands, out) = rules_on_nodes(node)
    if isinstance(op, Elementwise):
        slopes = op.slopes(list(tangents), (*operands, out))
        return reduce(add, [_times_slope(t, slopes[i]) for i, t in tangents.items()])

    tangents = {position: with_axes(t) for position, t in tangents.items()}
    if op.jvps:
        return reduce(add, [op.jvps[i](t, *operands, out, **params) for i, t in tangents.items()])
    if op.is_linear and op.variadic:  # It does to the tangents just what it does to the numbers.
        still = [np.zeros_like(x) for x in call.operands]
        return op(*[tangents.get(i, zeros) for i, zeros in enumerate(still)], **params)
    if op.is_linear:  # So does this, to one input at a time.
        moved = [(*operands[:i], t, *operands[i + 1 :]) for i, t in tangents.items()]
        return reduce(add, [op(*args, **params) for args in moved])
    return _from_vjp(node, tangents, on_nodes)


def _times_slope(tangent: Operand, slope: Operand) -> Operand:
    """tangent · slope, where a 0 in either cancels an inf or nan in the other."""
    if type(slope) is float and slope == 1.0:
        return tangent
    if not isinstance(tangent, Node) and not isinstance(slope, Node):
        product = tangent * slope
        if is_finite(product):
            return product
    is_unused = logical_and(equal(slope, 0.0), logical_not(isfinite(tangent)))
    return chain(where(is_unused, 0.0, tangent), slope)


def _from_vjp(node: Node, tangents: Mapping[int, Operand], on_nodes: bool) -> Operand:
    """The VJP uᵀJ is linear in u, so the gradient of uᵀJ·v with respect to u is the JVP J·v."""
    # Any u will do, but an uneven one makes no gradient 0 by accident.
    entries = 2 + np.sin(np.arange(node._numbers.size)).reshape(node.shape)
    u = Tensor(entries, node._numbers.dtype, requires_grad=True)
    with enable_grad():
        parts = [dense(part, source) for source, part in vjp(node, u, list(tangents), True)]
        product = sum(
            with_axes(part * v).sum() for part, v in zip(parts, tangents.values(), strict=True)
        )
    if not isinstance(product, Node):
        return zero_like(node)
    return Pullback(product, [u])(unit_seed(product), on_nodes)[0]


def _shaped(tangent: Operand, like: Node) -> Operand:
    """The tangent in the node's shape and dtype. An input that was broadcast has a smaller one."""
    if getattr(tangent, "shape", ()) != like.shape:
        tangent = broadcast(with_axes(tangent), shape=like.shape)
    return fitted(tangent, like._numbers)
