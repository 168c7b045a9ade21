"""A slice, reshape, transpose or detach is a view of the tensor that it was taken from, its base.

A view holds the numbers that it was taken with, and a write to it is passed on to its base. Once
the base has changed by any other route, the view is out of date and takes no more writes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from chalkgrad.autograd.arrays import numbers_of
from chalkgrad.autograd.mode import no_grad
from chalkgrad.autograd.node import Array, Operand
from chalkgrad.autograd.ops.shapes import detached


class View(NamedTuple):
    """How a tensor was taken from its base. It keeps neither the base nor its graph alive."""

    base: ref[Any]
    writes: int  # the base's count of writes when the two last agreed
    op: Any  # The view is `op(base, *indices, **params)`.
    indices: Sequence[Operand]
    params: Mapping[str, Any]
    is_recorded: bool  # False if no gradient flows from the view to the base
    outer: View | None  # how the base was taken, if it is a view too

    def find_base(self) -> Any:
        """The base, or None if nothing could see a write to it."""
        base = self.base()
        if base is None and self.outer and (root := self.outer.find_base()) is not None:
            return self.outer.take(root)  # as in W[0][1], where nothing holds W[0]
        return base

    def is_current(self, base: Any, entries: Array) -> bool:
        """Whether a view that holds `entries` is still what this base would give."""
        view: View | None = self
        while view and view.base() is None:
            view = view.outer
        if view and getattr(view.base(), "_writes", None) != view.writes:
            return False
        # A write into the array from `.data` is not counted, so look at the numbers too.
        return np.array_equal(self.part_of(base._numbers), entries, equal_nan=True)

    def part_of(self, array: Array) -> Any:
        """The view's entries in an array of the base's shape."""
        return self.op.forward(array, *numbers_of(self.indices), **self.params)

    def take(self, base: Any) -> Any:
        if self.op is detached:
            return base.detach()
        with _recording_if(self.is_recorded):
            return self.op(base, *self.indices, **self.params)

    def write_back(self, base: Any, entries: Any) -> None:
        with _recording_if(self.is_recorded):
            if self.op is detached:
                base[...] = entries
            else:
                self.op.write_back(base, entries, *self.indices, **self.params)


def _recording_if(is_recorded: bool) -> AbstractContextManager[None]:
    return nullcontext() if is_recorded else no_grad()
