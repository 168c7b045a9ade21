"""The chain rule at one node: from the gradient at its result to a gradient for each input."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np
from numpy import ndarray  # Each `np.` costs a look-up, and this file runs for every edge.

from chalkgrad.autograd.node import Array, Node, Operand, Shape
from chalkgrad.autograd.op import Op, local_partial
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.indexing import Patch
from chalkgrad.autograd.ops.reductions import Axes, sum_of
from chalkgrad.autograd.ops.shapes import cast, clone, reshape


def pass_back(
    node: Node, g: Operand, positions: Sequence[int], totals: Totals, on_nodes: bool = False
) -> None:
    """Add to `totals` what `node`, whose gradient is g, gives its inputs at `positions`.

    With `on_nodes`, the rules run on the nodes instead of their numbers, and so are recorded.
    Call this with NumPy's warnings off: a partial may be inf or nan in a branch that is not used.
    """
    op: Any = node.op
    inputs, operands, params, out, _ = node._call
    if on_nodes:
        *operands, out = map(_as_recorded, (*inputs, node), (*operands, out), repeat(op))
        g = g if op.is_elementwise else _with_axes(g)
    elementwise = op.is_elementwise  # Then a rule gives the local partial, without g.
    args = (*operands, out) if elementwise else (g, *operands, out)
    every = op.rules[0](*args, **params) if op.variadic else None

    for position in positions:
        if elementwise:
            part = local_partial(op.rules[position], args) if every is None else every[position]
            if type(part) is float and part == 1.0:
                part = g
            else:
                part = chain(part, g) if op.selects else chain(g, part)
        else:
            part = op.rules[position](*args, **params) if every is None else every[position]

        source = inputs[position]
        like = source._data
        if type(part) is not ndarray or type(like) is not ndarray:
            totals.add(source, part if type(part) is Patch else fitted(part, like))
            continue
        # The same for two arrays, by the shortest way.
        if part.shape != like.shape:
            part = _unbroadcast(part, like.shape)
        if part.dtype is not like.dtype:
            part = part.astype(like.dtype)
        if source in totals:
            totals.add(source, part)
        else:
            totals[source] = part


def contributions(
    node: Node, g: Operand, positions: Sequence[int], on_nodes: bool = False
) -> list[Operand]:
    """What `pass_back` would add to each of those inputs, as a list."""
    apart = _Apart()
    pass_back(node, g, positions, apart, on_nodes)
    return apart.parts


def fitted(gradient: Operand, like: Any) -> Operand:
    """The gradient in the shape and type of an input's data. Here broadcasting is undone."""
    if type(like) is not ndarray:  # The input is a Value.
        if getattr(gradient, "shape", ()):
            gradient = gradient.sum()
        return gradient if isinstance(gradient, Node) else float(gradient)
    gradient = _with_axes(gradient)
    if gradient.shape != like.shape:
        gradient = _unbroadcast(gradient, like.shape)
    return gradient if gradient.dtype is like.dtype else cast(gradient, dtype=like.dtype)


def _unbroadcast(gradient: Operand, shape: Shape) -> Operand:
    """An input that was repeated along an axis gets the sum of the gradient along that axis."""
    stretched, added = _repeated_axes(gradient.shape, shape)
    if stretched:
        gradient = sum_of(gradient, stretched, True)
    if added:
        gradient = sum_of(gradient, added, False)
    return gradient if shape else _with_axes(gradient)


@lru_cache(maxsize=256)
def _repeated_axes(result: Shape, shape: Shape) -> tuple[Axes, Axes]:
    """The axes that broadcasting stretched from length 1, and those that it put in front."""
    added = len(result) - len(shape)
    stretched = [axis for axis, size in enumerate(shape, added) if size == 1 != result[axis]]
    return tuple(stretched), tuple(range(added))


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
    return source if op.is_elementwise or op.variadic else _with_axes(source)


class Totals(dict[Node, Operand]):
    """Each node's gradient so far in one pass: the sum of the contributions that have come in."""

    _private: set[Node] | None = None  # whose arrays nothing else shares, so we may write to them

    def zeros(self, node: Node) -> Array:
        return np.zeros(node._data.shape, node._data.dtype)

    def add(self, node: Node, contribution: Operand) -> None:
        total: Any = self.get(node)
        if type(contribution) is Patch:
            self._private = self._private or set()
            if total is None:
                self[node] = contribution.add_to(self.zeros(node), is_zero=True)
            else:
                self[node] = contribution.add_to(total if node in self._private else total.copy())
            self._private.add(node)
        elif total is None:
            self[node] = contribution
        else:
            total = total + contribution
            self[node] = np.asarray(total) if isinstance(total, np.generic) else total


class _Apart(Totals):
    """Adds nothing up, but keeps the contributions in the order in which they come."""

    def __init__(self) -> None:
        self.parts: list[Operand] = []

    def add(self, node: Node, contribution: Operand) -> None:
        self.parts.append(contribution)

    __setitem__ = add
