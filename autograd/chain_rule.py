"""The chain rule at one node: from the gradient at its result to a gradient for each input."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import ndarray  # Each `np.` costs a look-up, and this file runs for every edge.

from chalkgrad.autograd.node import Node, Operand, Shape
from chalkgrad.autograd.op import Elementwise, Op, local_partial
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.indexing import Patch
from chalkgrad.autograd.ops.reductions import sum_of, sum_over
from chalkgrad.autograd.ops.shapes import cast, clone, reshape


def contributions(
    node: Node, g: Operand, positions: Sequence[int], on_nodes: bool = False
) -> list[Operand]:
    """What `node`, whose gradient is g, adds to the gradients of its inputs at `positions`.

    With `on_nodes`, the rules run on the nodes instead of their numbers, and so are recorded.
    Call this with NumPy's warnings off: a partial may be inf or nan in a branch that is not used.
    """
    op: Any = node.op
    call = node.call
    args: Sequence[Operand] = (*call.operands, call.out)
    elementwise = isinstance(op, Elementwise)  # Then a rule gives the local partial, without g.
    if on_nodes:
        args = [_as_recorded(x, args[i], op) for i, x in enumerate((*call.inputs, node))]
        g = g if elementwise else _with_axes(g)
    if not elementwise:
        args = (g, *args)
    every = op.rules[0](*args, **call.params) if op.variadic else None

    found = []
    for position in positions:
        if every is not None:
            part = every[position]
        elif elementwise:
            part = local_partial(op.rules[position], args)
        else:
            part = op.rules[position](*args, **call.params)
        if elementwise:
            is_one = type(part) is float and part == 1.0
            part = g if is_one else chain(part, g) if op.selects else chain(g, part)
        found.append(_fitted(part, call.inputs[position]._data))
    return found


def _fitted(gradient: Operand, like: Any) -> Operand:
    """The gradient in the shape and type of an input's data. Here broadcasting is undone."""
    if type(like) is not ndarray:  # The input is a Value.
        if getattr(gradient, "shape", ()):
            gradient = gradient.sum()
        return gradient if isinstance(gradient, Node) else float(gradient)
    if type(gradient) is not ndarray:
        if type(gradient) is Patch:
            return gradient
        gradient = _with_axes(gradient)
    elif gradient.ndim == 2 and like.ndim == 1 and gradient.shape[1] == len(like):
        gradient = sum_of(gradient, (0,), False)  # the usual case, a bias, by the shortest way
    if gradient.shape != like.shape:
        gradient = _unbroadcast(gradient, like.shape)
    return gradient if gradient.dtype is like.dtype else cast(gradient, dtype=like.dtype)


def _unbroadcast(gradient: Operand, shape: Shape) -> Operand:
    """An input that was repeated along an axis gets the sum of the gradient along that axis."""
    added = gradient.ndim - len(shape)
    if gradient.shape[added:] != shape:
        stretched = tuple([added + axis for axis, size in enumerate(shape) if size == 1])
        gradient = sum_over(gradient, axis=stretched, keepdims=True)
    if added:
        gradient = sum_over(gradient, axis=tuple(range(added)), keepdims=False)
    return gradient if shape else _with_axes(gradient)


def _with_axes(x: Operand) -> Operand:
    """A number as an array and a Value as a Tensor, which structural rules can index."""
    if isinstance(x, Node):
        return x if isinstance(x._data, ndarray) else reshape(x, ())
    return np.asarray(x)


def _as_recorded(source: Operand, seen: Any, op: Op) -> Operand:
    """A node that stands for `source` and holds the numbers that the op saw."""
    if not isinstance(source, Node):
        return source
    now = source._data
    if seen is not None and seen is not now and not np.array_equal(seen, now, equal_nan=True):
        source = clone(source)  # The gradient passes through a copy, whatever numbers it holds.
        source._data = seen
    return source if isinstance(op, Elementwise) or op.variadic else _with_axes(source)


class Totals(dict[Node, Operand]):
    """Each node's gradient so far in one pass: the sum of the contributions that have come in."""

    _private: set[Node] | None = None  # whose arrays nothing else shares, so we may write to them

    def add(self, node: Node, contribution: Operand) -> None:
        total: Any = self.get(node)
        if type(contribution) is Patch:
            self._private = self._private or set()
            if node not in self._private:
                total = np.zeros(node.shape, node._data.dtype) if total is None else np.array(total)
                self._private.add(node)
            self[node] = contribution.add_to(total)
        elif total is None:
            self[node] = contribution
        else:
            total = total + contribution
            self[node] = np.asarray(total) if isinstance(total, np.generic) else total
