"""Who may hold a Tensor's arrays: the graph or the user, but never both.

A recorded op keeps the arrays that it saw, and no later write may reach them. So an array that an
op has saved is copied before it is written to or handed to the user. Once the user has been handed
an array, each op that needs it saves a copy. When an update gives the tensor a new array, the one
that the user holds becomes read-only, as a write to it would be lost.
"""

from typing import Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np

from chalkgrad.autograd.arrays import are_identical, as_array, numbers_of
from chalkgrad.autograd.methods.shared import SharedMethods
from chalkgrad.autograd.mode import current_mode
from chalkgrad.autograd.node import NO_GRADIENT, Array, read_only, serials


class Storage(SharedMethods):
    __slots__ = {
        "_is_lent": "Whether the user has been handed the array of numbers, and may write to it.",
        "_lent_data": "What `.data` last gave, which is a view of the lent array; or None.",
        "_lent_grad": "What `.grad` last gave, which is a view of the gradient; or None.",
        "_loans": "The lent array and its lent parts, by id and held weakly; or None.",
        "_saved": "The array of numbers if an op may hold it, so that it can't change; or None.",
        "_snapshot": "The copy that ops were last given of a lent array, or None.",
        "_view": "How this tensor was taken from another that a write should reach, or None.",
        "_writes": "When the numbers were last written to, by the clock of serial numbers; or 0.",
    }
    _array_type: ClassVar[Any]  # of `.data` and `.grad`; pytorch/arrays.py sets it
    _is_lent: bool
    _lent_data: Any
    _lent_grad: Any
    _loans: WeakValueDictionary[int, Array] | None
    _saved: Any
    _snapshot: Any
    _view: Any
    _writes: int

    def _save(self) -> Any:
        """The numbers, as an array that will never change."""
        if not self._is_lent:
            self._saved = self._numbers
            return self._saved
        if self._snapshot is None or not are_identical(self._snapshot, self._numbers):
            self._snapshot = self._numbers.copy("K")
        return self._snapshot

    def _writable(self) -> Any:
        """The numbers, as an array that no op has saved."""
        if self._saved is not None:
            self._numbers, self._snapshot, self._saved = self._saved.copy("K"), self._saved, None
        elif not self._numbers.flags.writeable:  # It was lent by a base that has moved on.
            self._numbers = self._numbers.copy("K")
        return self._numbers

    def _lend(self) -> Any:
        """The numbers, as an array that the user may keep and write to."""
        if self._loans is None or not self._numbers.flags.writeable:
            # Row by row, so that any reshape can share the array.
            self._numbers, self._is_lent = np.asarray(self._writable(), order="C"), True
            self._note_loan(self._numbers)
        return self._numbers

    def _lender(self) -> "Storage":
        """The tensor whose array `_lend` gives all or part of."""
        return self

    def _note_loan(self, array: Array) -> None:
        if self._loans is None:
            self._loans = WeakValueDictionary()
        self._loans[id(array)] = array

    def _end_loans(self) -> None:
        """The tensor is leaving its array, so refuse the writes that would no longer reach it."""
        for array in self._loans.values() if self._loans else ():
            array.flags.writeable = False
        self._loans = self._lent_data = None

    def _replace(self, array: Array) -> None:
        """Stay the same node, with new numbers that no one will write to."""
        if tracer := current_mode().tracer:
            tracer.on_write(self, is_recorded=False)
        if self._is_lent:
            self._end_loans()
        self._numbers = self._saved = array
        self._is_lent, self._snapshot = False, None
        self._writes = next(serials)

    @property
    def value(self) -> Any:
        """The entries, to read only. Unlike `.data`, this never copies the array."""
        if tracer := current_mode().tracer:
            tracer.on_read(self)
        return read_only(self._numbers if self._is_lent else self._save())

    @property
    def data(self) -> Any:
        """The entries, as an array. Writing to it changes this tensor, but no recorded op."""
        if tracer := current_mode().tracer:
            tracer.on_read(self)
        array, lent = self._lend(), self._lent_data
        if lent is None or lent.base is not array:
            lent = self._lent_data = array.view(self._array_type)
            if array.flags.writeable:
                self._lender()._note_loan(lent)
        return lent

    @data.setter
    def data(self, data: Any) -> None:
        # `p.data -= …` hands back the array that it has changed.
        is_lent_view = data is self._lent_data and data is not None
        if (data.base if is_lent_view else data) is self._numbers:
            self._changed_in_place()
            return
        array = as_array(numbers_of(data))
        if self._needs_grad and array.shape != self.shape:
            raise ValueError(
                f"this tensor has shape {self.shape} and needs a gradient, so its data can't take"
                f" shape {array.shape}. Reshape the data, or make a new tensor"
            )
        if self._needs_grad and array.dtype.kind != "f":
            array = array.astype(self._numbers.dtype)
        if self._needs_grad and self.has_grad:
            self._grad = self._grad.astype(array.dtype, copy=False)
        self._loans = None  # As in PyTorch, the old array is now the user's own.
        self._replace(array)
        self._view = None

    def _changed_in_place(self) -> None:
        self._snapshot = None
        self._writes = next(serials)

    @property
    def grad(self) -> Any:
        """The gradient, as an array of this tensor's shape, or None if there is none yet."""
        if tracer := current_mode().tracer:
            return tracer.gradients.get(self)
        if self._grad is NO_GRADIENT:
            return None
        # One array may be the gradient of several tensors, as it is of a and b in a + b.
        if self._lent_grad is None or self._lent_grad.base is not self._grad:
            self._grad = self._grad.copy()
            self._lent_grad = self._grad.view(self._array_type)
        return self._lent_grad

    @grad.setter
    def grad(self, grad: Any) -> None:
        if tracer := current_mode().tracer:
            tracer.gradients.set(self, grad)
        elif grad is None:
            self._grad, self._lent_grad = NO_GRADIENT, None
        elif not (grad is self._lent_grad and grad.base is self._grad):
            array = as_array(numbers_of(grad), self._numbers.dtype)
            if array.shape not in (self.shape, ()):
                raise ValueError(f"a gradient of shape {array.shape} doesn't fit {self.shape}")
            self._grad = np.full(self.shape, array)
