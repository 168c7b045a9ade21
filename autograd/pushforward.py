"""Forward mode: how fast a result changes as its inputs move, from the same rules as backward."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from chalkgrad.autograd.chain_rule import contributions
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops.matrices import linear
from chalkgrad.autograd.ops.shapes import repeated
from chalkgrad.autograd.pullback import Pullback, unit_seed, zero_like
from chalkgrad.autograd.recording import enable_grad
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value


@np.errstate(all="ignore")
def push_forward(pullback: Pullback, directions: Sequence[Any]) -> Operand:
    """The root's tangent, given those of `wrt`, on plain numbers and oldest node first.

    An inf or nan spreads here, even from a branch that is not used. A backward pass drops those.
    """
    tangents = {}
    for x, direction in zip(pullback.wrt, directions, strict=True):
        tangents[x] = _shaped(direction, x._data)
    for node, positions in reversed(pullback.order):
        tangents[node] = _shaped(_tangent(node, positions, tangents), node._data)
    root = pullback.root
    return tangents[root] if root in tangents else zero_like(probe(root)._data)


def _tangent(node: Node, positions: Sequence[int], tangents: Mapping[Node, Any]) -> Operand:
    """The tangent of one result, from those of its inputs at `positions`."""
    op: Any = node.op
    inputs, operands, params, out, _ = node._call
    moving = [tangents[inputs[position]] for position in positions]
    terms = []
    if op.is_elementwise:
        for slope, t in zip(op.partials(positions, *operands, out), moving, strict=True):
            terms.append(t if type(slope) is float and slope == 1.0 else slope * t)
    elif op.is_linear and op.variadic:  # It does to tangents just what it does to numbers.
        every = [np.zeros_like(x) for x in operands]
        for position, t in zip(positions, moving, strict=True):
            every[position] = np.asarray(t)
        return op.forward(*every, **params)
    elif op.is_linear or op is linear:  # So does this, to one input at a time.
        factors = operands[:2] if op is linear else operands  # A bias is only added.
        for i, t in zip(positions, moving, strict=True):
            moved = *factors[:i], np.asarray(t), *factors[i + 1 :]
            terms.append(op.forward(*moved, **params) if i < len(factors) else t)
    else:
        u = probe(node)
        with enable_grad():
            product = weighted(contributions(node, u, positions, on_nodes=True), moving)
        return Pullback(product, [u])(unit_seed(product))[0]
    return reduce(add, terms)


def _shaped(tangent: Operand, like: Any) -> Operand:
    if type(like) is not np.ndarray:
        return float(tangent)
    tangent = np.asarray(tangent, like.dtype)
    return tangent if tangent.shape == like.shape else repeated(tangent, like.shape)


def probe(like: Node) -> Node:
    """A gradient u to send back from a result. The gradients uᵀJ are linear in u, so that of
    uᵀJ·v with respect to u is the tangent J·v: two backward passes make a forward one.

    Any u will do, but an unremarkable one makes no gradient 0 by accident.
    """
    if not isinstance(like, Tensor):
        return Value(1.0)
    entries = 2 + np.sin(np.arange(like.numel())).reshape(like.shape)
    return Tensor(entries, like.dtype if like.dtype.kind == "f" else None, requires_grad=True)


def weighted(gradients: Sequence[Operand], directions: Sequence[Operand]) -> Node:
    """uᵀJ·v, from the gradients uᵀJ and the directions v."""
    products = [g * v for g, v in zip(gradients, directions, strict=True)]
    total = sum(x.sum() if getattr(x, "ndim", 0) else x for x in products)
    return total if isinstance(total, Node) else Value(total)
