"""The walk that `backward()` takes: forward one op at a time, and back one edge at a time.

With the passes and the explainer of by_line.py, each line of maths counts as one op.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from chalkgrad.autograd.node import Node
from chalkgrad.viz.stepper.explanations import Explainer
from chalkgrad.viz.stepper.step import Explanation, Phase, Step
from chalkgrad.viz.stepper.updates import Update
from chalkgrad.viz.stepper.walk import Walk

if TYPE_CHECKING:
    from chalkgrad.viz.stepper.body import Body, Rooms
    from chalkgrad.viz.stepper.frames import Frames
    from chalkgrad.viz.stepper.step_schematics import View
    from chalkgrad.viz.themes import Theme


class EdgeStep(Step):
    """One op of the forward pass, or one edge of the backward pass."""

    def __init__(self, index: int, explainer: Explainer) -> None:
        self._explainer, self._passes = explainer, explainer.passes
        self._edge = edge = self._passes.edge(index)
        if edge:
            super().__init__(explainer.names, index, "backward", edge.node, edge.via)
        else:
            super().__init__(explainer.names, index, "forward", self._passes.results[index])

    def _explain(self) -> Explanation:
        return self._explainer(self.index)

    @property
    def contribution(self) -> Any:
        return self._passes.contribution(self.index) if self._edge else None

    @property
    def total(self) -> Any:
        return self._passes.gradient(self.node, self.index) if self._edge else None

    @property
    def local(self) -> float | None:
        return self._explainer.slope(self._edge) if self._edge else None


class EdgeWalk(Walk):
    def __init__(
        self,
        explainer: Explainer,
        update: Update | None,
        view: "View | None",
        fold: bool,
    ) -> None:
        super().__init__(explainer.passes, explainer.names, update)
        self._explainer, self._view, self._fold = explainer, view, fold

    @cached_property
    def phases(self) -> Mapping[Phase, range]:
        return self.in_order(len(self.passes.results), len(self.passes.edges))

    def has(self, index: int) -> bool:
        # Forward steps don't wait for the backward pass to be put in order.
        return 0 <= index < len(self.passes.results) or super().has(index)

    def step(self, index: int) -> Step:
        return self.update_step(index) or EdgeStep(index, self._explainer)

    def is_computed(self, node: Node, index: int) -> bool:
        return self.passes.is_computed(node, index)

    def gradient(self, node: Node, index: int) -> Any:
        return self.passes.gradient(node, index)

    @cached_property
    def frames(self) -> "Frames":
        from chalkgrad.viz.stepper.frames import Frames  # matplotlib is slow to load

        return Frames(self._explainer, self.update, self._view, self._fold, self.choices)

    def body(self, index: int, rooms: "Rooms", theme: "Theme") -> "Body":
        return self.frames.body(self.step(index) if index >= 0 else None, rooms, theme)
