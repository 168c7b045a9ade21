"""`t += …` and `t[i] = …`: a write reaches every name for the tensor, and no recorded pass.

The tensor object goes on as the new result. The ops that have used it get a copy of its old self in
its place, as a separate node. A write to a view is passed on to its base.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self
from weakref import ref

import numpy as np

from chalkgrad.autograd.arrays import as_array, numbers_of
from chalkgrad.autograd.mode import active_tracer, current_mode, is_grad_enabled
from chalkgrad.autograd.node import NO_GRADIENT, Array, Call, Node, Operand, read_only, serials
from chalkgrad.autograd.op import Function, holds_nodes
from chalkgrad.autograd.ops.indexing import assign, join_key, split_key
from chalkgrad.autograd.ops.joining import stack
from chalkgrad.autograd.ops.shapes import cast, detached, reshape
from chalkgrad.autograd.tensors.storage import Storage
from chalkgrad.autograd.tensors.views import view_of


class Writable(Storage):
    __slots__ = {
        "__weakref__": "Lets a tensor be referred to weakly.",
        "_depth": "The most results that need no gradient on any one path that leads here.",
        "_uses": "Weak references to the recorded calls that have this tensor as an input.",
    }
    _depth: int
    _uses: list[ref[Call]]

    def _forget_old_uses(self) -> None:
        """Each time the list of uses has doubled, drop those whose graph has been freed."""
        if len(self._uses).bit_count() == 1:
            self._uses[:] = [use for use in self._uses if use()]

    def _hand_uses_to(self, heir: Writable) -> None:
        """Put `heir` in this tensor's place in every call that has used it."""
        for use in self._uses:
            if (call := use()) is not None:
                call.inputs = [heir if x is self else x for x in call.inputs]
                heir._uses.append(use)
        self._uses.clear()

    def _note_view(self, base: Any, op: Any, indices: Sequence[Operand], params: Any) -> None:
        """This tensor is `op(base, *indices, **params)`, and a write should reach the base."""
        if indices:
            indices = [x.detach() if isinstance(x, Writable) else np.array(x) for x in indices]
        is_recorded = current_mode().records and 0 in op.differentiable
        self._view = view_of(base, op, indices, params, is_recorded)

    def detach(self) -> Self:
        """The same numbers with no history and no gradient. As in PyTorch, it is a view."""
        constant = super().detach()
        constant._note_view(self, detached, (), {})
        return constant

    def _update(self, op: Function, other: Operand) -> Operand:
        """`self ∘= other`."""
        if not self.is_leaf and self.has_grad and not is_grad_enabled() and not self._view:
            raise RuntimeError(
                "this looks like a parameter update, but the tensor is the result of an op, so"
                " nothing would be trained. Make it a leaf by asking for the gradient last, as in"
                " (0.1 * cg.randn(2, 3)).requires_grad_()"
            )
        return self._overwrite(op(self, other))

    def _overwrite(self, result: Any) -> Operand:
        """Write a result here if it fits. Otherwise return it, to take over the caller's name."""
        fits = result.shape == self.shape and _is_same_kind(result._numbers, self._numbers)
        if not fits and self._needs_grad and self.op is None:
            raise ValueError(f"this update would change shape {self.shape} to {result.shape}")
        return self._write(result) if fits else result

    def __setitem__(self, key: Any, entries: Any) -> None:
        fixed, arrays = split_key(key)
        if not isinstance(entries, (float, int, Node)):  # NumPy would take None or "3" as a number.
            entries = stack(entries) if holds_nodes(entries) else as_array(entries)
        self._refuse_to_round(entries)
        needs_grad = self._needs_grad or (isinstance(entries, Node) and entries._needs_grad)
        if (needs_grad and is_grad_enabled()) or self._view or active_tracer():
            # NumPy allows extra leading axes of length 1, but a gradient would not fit them.
            while np.shape(entries)[:1] == (1,):
                entries = reshape(entries, np.shape(entries)[1:])
            self._write(assign(self, entries, *arrays, key=fixed), keeps_array=not self._view)
            return
        # There is nothing to record, so only these entries are touched, and not the whole array.
        self._writable()[join_key(fixed, numbers_of(arrays))] = numbers_of(entries)
        if self._snapshot is not None and not self._needs_grad:
            self._leave_old_version(self._snapshot)
            self.serial = next(serials)
            if self.op is not None:  # Its history no longer explains its entries.
                self._forget()
        self._changed_in_place()

    def _refuse_to_round(self, entries: Any) -> None:
        if self._numbers.dtype.kind == "f":
            return
        if isinstance(entries, Node) and _is_same_kind(entries._numbers, self._numbers):
            return
        numbers = as_array(numbers_of(entries))
        with np.errstate(invalid="ignore"):
            lost = numbers[numbers.astype(self._numbers.dtype) != numbers]
        if lost.size or (isinstance(entries, Node) and entries._needs_grad and is_grad_enabled()):
            what = lost[0] if lost.size else "a number that needs a gradient"
            raise TypeError(
                f"a tensor of {self._numbers.dtype} can't hold {what}. Make it of floats, as in"
                " cg.tensor([1.0, 2.0]), or with .double()"
            )

    def _write(self, result: Any, keeps_array: bool = False) -> Self:
        """Take on a result that was computed from this tensor, in this tensor's dtype.

        `keeps_array` tells a tracer that without it, the write would go into the present array.
        """
        if self._needs_grad and self.op is None and is_grad_enabled():
            raise RuntimeError(
                "cannot update a leaf that needs a gradient while recording. To change the"
                " parameter, do it under `with cg.no_grad():`; for a new node, write `z = z + …`"
            )
        if result._numbers.dtype != self._numbers.dtype:
            result = cast(result, dtype=self._numbers.dtype)
        # A parameter stays the same node, so that a pass that is under way still reaches it.
        stays = self._needs_grad and not is_grad_enabled()
        if tracer := current_mode().tracer:
            tracer.on_write(self, is_recorded=not stays, keeps_array=keeps_array)
        self._write_to_base(result)
        if stays:
            self._replace(result.value)
        else:
            self._become(result)
        return self

    def _write_to_base(self, entries: Any) -> None:
        view = self._view
        if view and not view.is_current(self._numbers):
            raise RuntimeError(
                "this tensor is a slice, reshape, transpose or detach of another that has changed"
                " since, so a write to it could undo that change. Take it again, write to the"
                " original as in t[i] += …, or write to a .clone()"
            )
        base = view and view.find_base()
        if base is None:
            self._view = None
            return
        view.write_back(base, entries)
        self._view = view.agreeing_with(base)

    def _lend(self) -> Any:
        """A view lends part of its base's array. If it can't, what it lends is read-only."""
        view = self._view
        if view and not view.is_current(self._numbers):
            return read_only(self._numbers if self._is_lent else self._save())
        steps = view.steps() if view else []
        if not steps:
            return super()._lend()
        owner = steps[0].base()
        whole = part = Storage._lend(owner)
        for step, tensor in zip(steps, [*[x.base() for x in steps[1:]], self], strict=True):
            part = step.part_of(part)
            if part.size and not np.may_share_memory(part, whole):  # as for a broadcast
                return read_only(self._save())
            if tensor is not None:
                tensor._numbers, tensor._saved, tensor._is_lent = part, None, True
        owner._note_loan(part)
        return part

    def _lender(self) -> Storage:
        steps = self._view.steps() if self._view else []
        base = steps[0].base() if steps else None
        return self if base is None else base

    def _become(self, result: Any) -> None:
        """Be the node that `result` is, for its users too."""
        self._leave_old_version(self._save())
        if self._is_lent:
            self._end_loans()
        for slot in _HISTORY:
            setattr(self, slot, getattr(result, slot))
        self._origin = (result.module_call, self.label, None)
        self._grad = NO_GRADIENT if self._needs_grad else self._grad
        self._writes = next(serials)
        result._hand_uses_to(self)

    def _become_constant(self, array: Array) -> None:
        """Be a new node with no history and these numbers, as a compiled function's buffer does."""
        if self._uses:
            self._leave_old_version(self._save())
            self._uses.clear()
        self._replace(array)
        self.op = self._call = self._view = None
        self.serial, self._depth = next(serials), 0

    def _leave_old_version(self, numbers: Array) -> None:
        """Give the ops that have used this tensor a node of their own, as it was then."""
        if any(use() for use in self._uses):
            old = object.__new__(self._tensor_type)
            old._start(numbers)
            for slot in ("op", "_call", "_needs_grad", "serial", "_depth", "_origin", "_grad"):
                setattr(old, slot, getattr(self, slot))
            self._hand_uses_to(old)

    def _undoer(self) -> Callable[[], None]:
        """A function that makes this tensor the node that it is now, whatever is written to it."""
        slots = {slot: getattr(self, slot) for slot in (*_HISTORY, "_origin", "_grad", "_writes")}
        slots["_loans"], self._loans = self._loans, None  # A write that is undone ends no loan.

        def undo() -> None:
            self._leave_old_version(self._save())
            for slot, content in slots.items():
                setattr(self, slot, content)

        return undo


# All that makes a tensor the result of one op
_HISTORY = (
    "_numbers",
    "_saved",
    "_snapshot",
    "_is_lent",
    "op",
    "_call",
    "_needs_grad",
    "serial",
    "_depth",
)


def in_place(op: Function) -> Callable[[Writable, Operand], Operand]:
    """The method for `t ∘= other`."""
    return lambda self, other: self._update(op, other)


def _is_same_kind(numbers: Any, target: Array) -> bool:
    """Whether the target's dtype loses nothing of the numbers but a float's last digits."""
    return np.can_cast(np.result_type(numbers), target.dtype, "same_kind")
