"""A slice, reshape, transpose or detach is a view of the tensor that it was taken from, its base.

A view holds the numbers that it was taken with, and a write to it is passed on to its base. Once
the base has changed by any other route, the view is out of date and takes no more writes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import dropwhile, pairwise
from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from chalkgrad.autograd.arrays import numbers_of
from chalkgrad.autograd.mode import no_grad
from chalkgrad.autograd.node import Array, Node, Operand, Shape
from chalkgrad.autograd.ops.shapes import detached


class View(NamedTuple):
    """How a tensor was taken from its base. It keeps neither the base nor its graph alive."""

    base: ref[Any]
    shape: Shape  # the base's
    written_at: int  # the time of the base's latest write when the two last agreed
    op: Any  # The view is `op(base, *indices, **params)`.
    indices: Sequence[Operand]
    params: Mapping[str, Any]
    is_recorded: bool  # False if no gradient flows from the view to the base
    outer: View | None  # how the base was taken, if it is a view too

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


def refuse_outdated_views(nodes: list[Node]) -> None:
    """Stop a backward pass in which an op took a parameter's old numbers from a view of it."""
    for node in nodes:
        view = getattr(node, "_view", None)
        if view is None or not _is_of_updated_parameter(view):
            continue
        steps = view.steps()
        updated_at = _changed_at(steps[0]) if steps else 0
        later = (x for x in nodes if x.op and x.serial > updated_at > 0)
        is_used = any(source is node for x in later for source in x.call.inputs)
        if is_used and not _gives(steps, node._numbers):
            raise RuntimeError(
                "this result uses a slice, reshape or transpose that was taken before its parameter"
                " was last updated, and still holds the old numbers. Take it again in each step, or"
                " take a .clone() if you mean the old numbers"
            )


def _is_of_updated_parameter(view: View) -> bool:
    while view.outer:
        view = view.outer
    return bool(_changed_at(view)) and getattr(view.base(), "is_leaf", False)


def _changed_at(view: View) -> int:
    """The time of the base's latest write, or 0 if the view has not missed any."""
    base = view.base()
    return 0 if base is None or base._writes == view.written_at else int(base._writes)


def _gives(steps: list[View], entries: Array) -> bool:
    """Whether these steps would give these entries now."""
    base: Any = steps[0].base()
    array = base._numbers
    for step in steps:
        array = step.part_of(array)
    return np.array_equal(array, entries, equal_nan=True)


def _recording_if(is_recorded: bool) -> AbstractContextManager[None]:
    return nullcontext() if is_recorded else no_grad()
