"""A replay hands out copies. Where eager code gives a view, link the copy to its base."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from chalkgrad.autograd.compiler.trace.recording import Recording
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.views import View, view_of
from chalkgrad.autograd.transforms.trees import Tree, entries_of


class Views:
    """The results and stored tensors that are views of something which outlives the call.

    Tensors go by their position in one list: those from before the call, then those from after it.
    """

    def __init__(self, recording: Recording) -> None:
        rebound = [x for x in recording.buffers if x.variable]
        self._variables = [x.variable for x in rebound if x.variable]
        outside = list(recording.outside.values())
        before = [*entries_of(recording.arguments.stand_ins), *[x.tensor for x in rebound]]
        named = [*before, *outside, *entries_of(recording.output), *[x.new for x in rebound]]
        positions = {id(x): i for i, x in reversed(list(enumerate(named))) if x is not None}
        self._links: list[tuple[int, int, list[View]]] = []
        for position in range(len(before) + len(outside), len(named)):
            x = named[position]
            if not isinstance(x, Tensor) or positions[id(x)] < len(before) + len(outside):
                continue
            steps = x._view.steps() if x._view else []
            if known := [i for i, step in enumerate(steps) if id(step.base()) in positions]:
                base = positions[id(steps[known[0]].base())]
                self._links.append((position, base, steps[known[0] :]))
        self._outside = outside

    def __bool__(self) -> bool:
        return bool(self._links)

    def before(self, args: Sequence[Any]) -> list[Any]:
        """The tensors from before the call. Take them while the variables hold the old ones."""
        return [*entries_of(list(args)), *[x.read() for x in self._variables], *self._outside]

    def link(self, before: Sequence[Any], output: Tree) -> None:
        named = [*before, *entries_of(output), *[x.read() for x in self._variables]]
        for position, base_position, (*steps, last) in self._links:
            view, base = named[position], named[base_position]
            if isinstance(view, Tensor) and isinstance(base, Tensor):  # Either may be plain.
                for step in steps:
                    base = step.take(base)
                view._view = view_of(base, last.op, last.indices, last.params, last.is_recorded)
