"""The kind of op that moves or combines entries, such as reshape, sum or matmul.

In this folder, a VJP is often named for where it sends the gradient g: `_to_left`, `_to_bias`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Operand
from chalkgrad.autograd.op import Function, Op


class Structural(Op):
    """Each rule is a VJP, `rule(g, *inputs, out, **params)`, from the result's gradient to its own
    input's. The rules are all that an op needs. The other facts save work, or describe a view.

    is_linear       whether it is linear in each input, as a sum and a matrix product are
    is_composite    whether `forward` is written with other ops, so that it runs on nodes too
    jvps            rules for forward mode, `rule(tangent, *inputs, out, **params)`
    batched         `batched(op, positions, g, *inputs, out, **params)` gives the VJPs for a g with
                    one more axis at the end, or None; `jacobian` then takes it entry by entry
    write_back      for a view: `write_back(x, entries, **params)` writes its new entries into x
    is_view         given x and the result, whether this use of the op is a view, as in PyTorch
    keeps_operands  False if no rule reads the first operand's entries, so none need be copied
    entries         which entries of the inputs make each entry of the result; see entries.py
    """

    def __init__(
        self,
        *args: Any,
        is_linear: bool = False,
        is_composite: bool = False,
        jvps: Sequence[Function] = (),
        batched: Function | None = None,
        write_back: Function | None = None,
        is_view: Function = np.may_share_memory,
        keeps_operands: bool = True,
        entries: Function | None = None,
        **facts: Any,
    ) -> None:
        super().__init__(*args, **facts)
        self.is_linear = is_linear
        self.is_composite = is_composite
        self.jvps = jvps
        self.batched = batched
        self.write_back = write_back
        self.is_view = is_view
        self.keeps_operands = keeps_operands
        self.entries = entries

    def vjps(
        self, positions: Sequence[int], args: Sequence[Operand], params: Mapping[str, Any]
    ) -> Any:
        """The gradients at the inputs, by position, where `args` is g, the inputs and out."""
        if self.variadic:
            return self.rules[0](*args, **params)
        gradients = {}
        for position in positions:
            gradients[position] = self.rules[position](*args, **params)
        return gradients


def ignores_last_axis(wider: Callable[..., Mapping[str, Any]] = dict) -> Function:
    """`batched` for an op whose rules leave an extra last axis alone, given `wider(**params)`."""

    def batched(
        op: Structural, positions: Sequence[int], g: Array, *args: Any, **params: Any
    ) -> Any:
        *operands, out = args
        size = g.shape[-1]
        for position, x in enumerate(operands):
            if x is not None and position in op.differentiable:
                operands[position] = widened(x, size)
        return op.vjps(positions, (g, *operands, widened(out, size)), wider(**params))

    return batched


def widened(x: Any, size: int) -> Array:
    """x with one more axis at the end, along which it repeats without being copied."""
    x = np.asarray(x, order="C")
    return np.ndarray((*x.shape, size), x.dtype, x, 0, (*x.strides, 0))  # A stride of 0 repeats.
