"""A slice, reshape, transpose or detach is a view of the tensor that it was taken from, its base.

A view holds the numbers that it was taken with, and a write to it is passed on to its base. Once
the base has changed by any other route, the view is out of date and takes no more writes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import dropwhile, pairwise
from typing import Any
from weakref import ref

import numpy as np

from chalkgrad.autograd.arrays import are_equal, are_identical, numbers_of
from chalkgrad.autograd.mode import no_grad
from chalkgrad.autograd.node import Array, Node, Operand, Shape
from chalkgrad.autograd.ops.shapes import detached


@dataclass(slots=True, eq=False)
class View:
    """How a tensor was taken from its base. It keeps neither the base nor its graph alive."""

    base: ref[Any]
    shape: Shape  # the base's
    written_at: int  # the time of the base's latest write when the two last agreed
    op: Any  # The view is `op(base, *indices, **params)`.
    indices: Sequence[Operand]
    params: Mapping[str, Any]
    is_recorded: bool  # False if no gradient flows from the view to the base
    outer: View | None  # how the base was taken, if it is a view too
    first: View | None  # the outermost of those, so that a long chain need not be followed

    def agreeing_with(self, base: Any) -> View:
        """The same view, just after a write to it has been passed on to `base`."""
        return view_of(base, self.op, self.indices, self.params, self.is_recorded)

    def find_base(self) -> Any:
        """The base, or None if nothing could see a write to it."""
        steps = self.steps()
        base = steps[0].base() if steps else None
        for outer, step in pairwise(steps):
            # In W[0][1], nothing may hold W[0] any more. It is then taken again.
            base = outer.take(base) if step.base() is None else step.base()
        return base

    def is_current(self, entries: Array) -> bool:
        """Whether a view that holds `entries` is still what its bases would give."""
        steps = self.steps()
        # A write into the array from `.data` has no time, so look at the numbers too.
        return not steps or (not any(map(_changed_at, steps)) and _gives(steps, entries))

    def is_contiguous(self) -> bool:
        """Whether its entries are an unbroken run of those that a write to it would reach."""
        steps = self.steps()
        array = np.empty(steps[0].shape if steps else (), bool)
        for step in steps:
            whole, array = array, step.part_of(array)
            if array.size > whole.size:  # a broadcast
                return False
        return array.flags.c_contiguous

    def steps(self) -> list[View]:
        """The views that lead here from the furthest tensor that a write would reach."""
        steps: list[View] = []
        view: View | None = self
        while view:
            steps.append(view)
            view = view.outer if (base := view.base()) is None else base._view
        steps.reverse()
        # A reshape of a transpose is a copy in PyTorch. Whether our own arrays share memory is an
        # accident of their history, so take the same steps on a new array.
        array, first = np.empty(steps[0].shape, bool), 0
        for position, step in enumerate(steps):
            whole, array = array, step.part_of(array)
            if step.op is not detached and not step.op.is_view(whole, array):
                first = position + 1
        return list(dropwhile(lambda step: step.base() is None, steps[first:]))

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


def view_of(base: Any, op: Any, indices: Sequence[Operand], params: Any, is_recorded: bool) -> View:
    outer, shape = base._view, base._numbers.shape
    first = outer and (outer.first or outer)
    return View(ref(base), shape, base._writes, op, indices, params, is_recorded, outer, first)


def misses_update(x: Any) -> bool:
    """Whether x is a view of a parameter, and holds other numbers than the parameter does now."""
    view = getattr(x, "_view", None)
    if view is None or not x._needs_grad:
        return False
    first = view.first or view
    base = first.base()
    # A write into the array from `.data` has no time, so only the numbers can show it.
    if base is None or not (base._is_lent or _changed_at(first)) or not base.is_leaf:
        return False
    steps = [view]
    while steps[-1].outer:
        steps.append(steps[-1].outer)
    return not _gives(steps[::-1], x._numbers) and bool(view.steps())


def refuse_outdated_views(results: Iterable[Node]) -> None:
    """Stop a derivative in which an op took a parameter's old numbers from a view of it."""
    for result in results:
        if result._call is not None and result._call.saw_outdated_view:
            raise RuntimeError(
                "this result uses a slice, reshape or transpose that was taken before its parameter"
                " was last updated, and still holds the old numbers. Take it again in each step, or"
                " take a .clone() if you mean the old numbers"
            )


def _changed_at(view: View) -> int:
    """The time of the base's latest write, or 0 if the view has not missed any."""
    base = view.base()
    return 0 if base is None or base._writes == view.written_at else int(base._writes)


def _gives(steps: list[View], entries: Array) -> bool:
    """Whether these steps would give these entries now."""
    base: Any = steps[0].base()
    array = base._numbers
    if array.shape != steps[0].shape:
        return False
    for step in steps:
        array = step.part_of(array)
    return are_identical(entries, array) or are_equal(entries, array)


def _recording_if(is_recorded: bool) -> AbstractContextManager[None]:
    return nullcontext() if is_recorded else no_grad()
