"""`t -= …` and `t[i] = …` on a Tensor: done where no gradient is lost, and refused elsewhere."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkgrad.autograd.arrays import numbers_of
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.indexing import join_key, split_key
from chalkgrad.autograd.recording import is_grad_enabled

if TYPE_CHECKING:
    from chalkgrad.autograd.tensor import Tensor


def in_place(op: Elementwise) -> Callable[[Tensor, Operand], Operand]:
    """The method for `t ∘= other`, which updates a parameter and otherwise gives a new node."""

    def update(self: Tensor, other: Operand) -> Operand:
        if not self.is_leaf and self.has_grad and not is_grad_enabled():
            raise RuntimeError(
                "this looks like a parameter update, but the tensor is the result of an op, so"
                " nothing would be trained. Make it a leaf by asking for the gradient last, as in"
                " (0.1 * cg.randn(2, 3)).requires_grad_()"
            )
        if self.op is not None or not self._needs_grad:
            return op(self, other)
        if is_grad_enabled():
            raise RuntimeError(
                "cannot update a leaf that needs a gradient while recording. To change the"
                " parameter, do it under `with cg.no_grad():`; for a new node, write `z = z + …`"
            )
        updated = np.asarray(op.forward(self._data, numbers_of(other)), self.dtype)
        if updated.shape != self.shape:
            raise ValueError(f"this update would change shape {self.shape} to {updated.shape}")
        self._replace(updated)
        return self

    return update


def assign(self: Tensor, key: Any, entries: Any) -> None:
    if not self.is_leaf or (is_grad_enabled() and _needs_grad([self, entries])):
        raise RuntimeError(
            "item assignment is not recorded, so it would lose a gradient. Build the result"
            " with cg.where, cg.stack or cg.cat, or change a leaf under `with cg.no_grad():`"
        )
    if self._is_view:
        raise RuntimeError(
            "this tensor is a slice, reshape, transpose or detach of another, which a write"
            " here would not reach. Write to the original, as in t[i, j] = …, or to a .clone()"
        )
    fixed, arrays = split_key(key)
    self.data[join_key(fixed, numbers_of(arrays))] = numbers_of(entries)
    self._forget()  # Its history no longer explains its entries.


def _needs_grad(x: Any) -> bool:
    if isinstance(x, list | tuple):
        return any(map(_needs_grad, x))
    return isinstance(x, Node) and x._needs_grad
