"""The chain rule in its general form: the vector-Jacobian product, or VJP.

Given g, the gradient at an op's result, a VJP is the gradient at one of its inputs. This form
serves arrays as well as numbers, copes with inf and nan, and can run on nodes.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy import ndarray

from chalkgrad.autograd.mode import current_mode
from chalkgrad.autograd.node import Node, Operand, Shape
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.indexing import SparseGradient, sum_of_sparse
from chalkgrad.autograd.ops.reductions import Axes, sum_over
from chalkgrad.autograd.ops.shapes import as_seen, cast, reshape


def vjp(
    node: Node, g: Operand, positions: Sequence[int] | None = None, on_nodes: bool = False
) -> list[tuple[Node, Operand]]:
    """The node's inputs at `positions`, each with the gradient that it gets if the node's is g.

    With `on_nodes`, the rules run on the nodes instead of their numbers, and so are recorded.
    """
    op: Any = node.op
    call = node._call or node.call
    positions = call.wanted if positions is None else positions
    args: Sequence[Operand] = (*call.operands, call.out)
    if on_nodes:
        op, args = rules_on_nodes(node)
        g = g if isinstance(op, Elementwise) else with_axes(g)
    is_elementwise = isinstance(op, Elementwise)
    if is_elementwise:
        found = op.slopes(positions, args)
    else:
        found = op.vjps(positions, (g, *args), call.params)
    parts = []
    for position in positions:
        source, part = call.inputs[position], found[position]
        part = times_slope(g, part, op) if is_elementwise else part
        parts.append((source, fitted(part, source._numbers)))
    return parts


def times_slope(g: Operand, slope: Operand, op: Elementwise) -> Operand:
    """g · slope. A g of 0 cancels an inf or nan, and so does a slope of 0 that means "unused"."""
    if type(slope) is float and slope == 1.0:
        return g
    return chain(slope, g) if op.selects else chain(g, slope)


def fitted(gradient: Operand, like: Any) -> Operand:
    """The gradient in the shape and dtype of an input's numbers."""
    if type(like) is not ndarray:  # The input is a Value.
        gradient = gradient.sum() if getattr(gradient, "shape", ()) else gradient
        return gradient if isinstance(gradient, Node) else float(gradient)
    if type(gradient) is not ndarray:
        if type(gradient) is SparseGradient:
            return gradient
        gradient = with_axes(gradient)
    if gradient.shape != like.shape:
        gradient = with_axes(_unbroadcast(gradient, like.shape))
    return gradient if gradient.dtype == like.dtype else cast(gradient, dtype=like.dtype)


def dense(gradient: Operand, source: Node) -> Operand:
    """What `vjp` gave to an input, with a SparseGradient spelled out."""
    return sum_of_sparse([gradient], source.shape) if type(gradient) is SparseGradient else gradient


def _unbroadcast(gradient: Operand, shape: Shape) -> Operand:
    """An input that was repeated along an axis gets the sum of the gradient along that axis."""
    stretched, added = _repeated_axes(gradient.shape, shape)
    if stretched:
        gradient = sum_over(gradient, axis=stretched, keepdims=True)
    return sum_over(gradient, axis=added, keepdims=False) if added else gradient


@lru_cache(maxsize=256)
def _repeated_axes(result: Shape, shape: Shape) -> tuple[Axes, Axes]:
    """The axes that broadcasting stretched from length 1, and those that it put in front."""
    added = len(result) - len(shape)
    stretched = [axis for axis, size in enumerate(shape, added) if size != result[axis]]
    return tuple(stretched), tuple(range(added))


def with_axes(x: Operand) -> Operand:
    """A number as an array and a Value as a Tensor, which structural rules can index."""
    if isinstance(x, Node):
        return x if isinstance(x._numbers, ndarray) else reshape(x, ())
    return np.asarray(x)


def rules_on_nodes(node: Node) -> tuple[Any, list[Operand]]:
    """The node's op, and the arguments for its rules as nodes: the inputs, and then the result."""
    op: Any = node.op
    call = node.call
    args = list(map(as_seen, (*call.inputs, node), (*call.operands, call.out)))
    if not (isinstance(op, Elementwise) or op.variadic):
        args = [with_axes(x) if isinstance(x, Node) else x for x in args]
    tracer = current_mode().tracer
    return tracer.with_rules_on_nodes(op) if tracer else op, args
