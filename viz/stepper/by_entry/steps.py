"""The steps of a walk by entry."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Node, read_only
from chalkgrad.autograd.ops.entries import Index
from chalkgrad.viz.stepper.by_entry import equations, text_grids
from chalkgrad.viz.stepper.by_entry.moment import Moment
from chalkgrad.viz.stepper.by_entry.operation import Operation
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.step import Explanation, Step

GradientAt = Callable[[Node, int], Any]  # a node's gradient once a step is done


class WholeStep(Step):
    """An op or an edge that is not taken apart, under its number in this walk."""

    def __init__(self, names: StepNames, index: int, step: Step, gradient: GradientAt) -> None:
        super().__init__(names, index, step.phase, step.node, step.via)
        self._step, self._gradient = step, gradient

    def _explain(self) -> Explanation:
        return self._step.explanation

    @property
    def contribution(self) -> Any:
        return self._step.contribution

    @property
    def total(self) -> Any:
        return self._gradient(self.node, self.index) if self.phase == "backward" else None

    @property
    def local(self) -> float | None:
        return self._step.local


class EntryStep(Step):
    """One entry of a result is computed, or passes its gradient to the input at ``position``."""

    def __init__(
        self,
        index: int,
        op: Operation,
        entry: int,
        position: int | None,
        gradient: GradientAt,
        moment: Callable[[int], Moment],
    ) -> None:
        result = op.results[-1]
        if position is None:
            super().__init__(op.names, index, "forward", result)
        else:
            super().__init__(op.names, index, "backward", op.sources[position][-1], result)
        self._op, self._entry, self._position = op, entry, position
        self._gradient, self._moment = gradient, moment

    @property
    def entry(self) -> Index:
        """The index of the entry in the result."""
        return tuple(map(int, np.unravel_index(self._entry, self._op.results[-1].shape)))

    def _explain(self) -> Explanation:
        op, position = self._op, self._position
        if position is None:
            return equations.forward(op, self._entry)
        before = self._gradient(self.node, self.index - 1)
        before = None if before is None else np.reshape(before, op.inputs[position].shape)
        return equations.backward(op, self._entry, position, before)

    @cached_property
    def _added(self) -> Array | None:
        if self._position is None:
            return None
        return self._op.contribution(self._entry, self._position).reshape(self.node.shape)

    @property
    def contribution(self) -> Any:
        return read_only(self._added)

    @property
    def total(self) -> Any:
        return None if self._position is None else self._gradient(self.node, self.index)

    def lines(self) -> list[str]:
        """The equation and its reason, and under them the grids."""
        said = super().lines()[: 2 if self.explanation.reason() else 1]
        return [*said, *text_grids.as_lines(self._moment(self.index))]
