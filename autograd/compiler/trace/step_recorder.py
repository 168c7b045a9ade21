"""The whole tracer: a recorder of ops that also stands in for gradients and optimizers' steps."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any
from weakref import proxy

from chalkgrad.autograd.compiler.trace.gradients import TracedGradients
from chalkgrad.autograd.compiler.trace.recorder import Recorder
from chalkgrad.autograd.compiler.trace.training import Optimizer, Training
from chalkgrad.autograd.node import Node


class StepRecorder(Recorder):
    """`optimizers` are those that the function can reach, and so may step."""

    def __init__(
        self,
        arguments: Sequence[tuple[Node, str]],
        optimizers: Iterable[Optimizer],
        first_start: int | None,
    ) -> None:
        super().__init__(arguments, first_start)
        this = proxy(self)  # A cycle would keep every result's numbers until the next collection.
        self.gradients = TracedGradients(this)
        self.training = Training(this, self.gradients, optimizers)

    def on_hook(self) -> None:
        self.refuse(
            "registers a hook on a gradient",
            "A replay would not call it. Change .grad between backward() and step() instead",
        )

    def on_step(self, optimizer: Optimizer) -> None:
        self.training.step(optimizer)

    def on_optimizer_state(self, optimizer: Optimizer) -> None:
        self.training.lend_state(optimizer)

    def differentiate(self, root: Node, derivative: Callable[[], Any]) -> Any:
        self.training.refuse_outdated_graph(root)
        return super().differentiate(root, derivative)
