"""A walk is one way to divide a computation into steps. A Stepper moves along any of them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from chalkgrad.autograd.node import Node
from chalkgrad.viz.stepper import array_working
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.passes import Passes
from chalkgrad.viz.stepper.step import Phase, Step
from chalkgrad.viz.stepper.updates import Update, UpdateStep

if TYPE_CHECKING:  # matplotlib is slow to load, and text needs none of it.
    from chalkgrad.viz.adjust.choices import Choices
    from chalkgrad.viz.stepper.body import Body, Rooms
    from chalkgrad.viz.themes import Theme

_MOST_LISTED = 8  # inputs in a summary
_WIDEST = 90  # characters. In a longer summary, each array has a line of its own.


class Walk(ABC):
    """The steps are counted from 0, and −1 is before the first. All numbers come from `passes`."""

    choices: "Choices | None" = None  # what its pictures hide and colour

    def __init__(self, passes: Passes, names: StepNames, update: Update | None = None) -> None:
        self.passes, self.names, self.update = passes, names, update

    @property
    @abstractmethod
    def phases(self) -> Mapping[Phase, range]:
        """The steps of each phase that there is, in order."""

    @abstractmethod
    def step(self, index: int) -> Step: ...

    @abstractmethod
    def is_computed(self, node: Node, index: int) -> bool:
        """Whether the node has its value once this step is done."""

    @abstractmethod
    def gradient(self, node: Node, index: int) -> Any:
        """The node's gradient once this step is done, or None if nothing has come in yet."""

    @abstractmethod
    def body(self, index: int, rooms: "Rooms", theme: "Theme") -> "Body":
        """The step's picture and its caption. Nothing moves from one step to the next."""

    def __len__(self) -> int:
        return sum(map(len, self.phases.values()))

    def has(self, index: int) -> bool:
        return 0 <= index < len(self)

    def in_order(self, forward: int, backward: int) -> dict[Phase, range]:
        """`phases` for so many steps each way, and then those of the update."""
        end = forward + backward
        phases: dict[Phase, range] = {
            "forward": range(forward),
            "backward": range(forward, end),
            "update": range(end, end + len(self.update or ())),
        }
        return {phase: steps for phase, steps in phases.items() if steps}

    def updated(self, index: int) -> list[Node]:
        """The parameters, and at last the loss, that have new values once this step is done."""
        if self.update is None:
            return []
        return self.update.nodes[: max(index + 1 - self.phases["update"].start, 0)]

    def update_step(self, index: int) -> Step | None:
        """The step, if it is one of the update."""
        if self.update is None or index not in self.phases["update"]:
            return None
        node = self.update.nodes[index - self.phases["update"].start]
        return UpdateStep(self.update, index, node)

    def opening(self) -> str:
        """The inputs, in short."""
        graph, names = self.names.graph, self.names
        leaves = [node for node in graph.nodes if node.op is None]
        shown = [(names[x].text, graph.value(x)) for x in leaves[:_MOST_LISTED]]
        return self._listing("start", shown, len(leaves))

    def summary(self) -> str:
        """The result, the gradients of the inputs and any update, in short."""
        passes, names = self.passes, self.names
        leaves = passes.leaves
        shown = [(names[passes.root].text, names.graph.value(passes.root))]
        for leaf in leaves[:_MOST_LISTED]:
            shown.append((names.gradient(leaf).text, self.gradient(leaf, len(self) - 1)))
        done = self._listing("done", shown, len(leaves) + 1)
        if (update := self.update) is None:
            return done
        nodes = [passes.root, *update.parameters[:_MOST_LISTED]]
        shown = [(names[x].text, update.new(x)) for x in nodes]
        digits = max(map(update.digits, nodes))
        return done + "\n" + self._listing("updated", shown, len(update), digits)

    def _listing(self, word: str, shown: list[tuple[str, Any]], count: int, digits: int = 0) -> str:
        parts = []
        for name, data in shown:
            text = array_working.in_one_line(data, digits or self.names.digits).text
            parts.append(f"{name} {text}" if text.startswith("(") else f"{name} = {text}")
        if count > len(shown):
            parts.append(f"and {count - len(shown):,} more")
        line = ",  ".join(parts)
        is_tall = len(line) > _WIDEST and self.names.has_arrays
        return f"{word:10}" + (("\n" + " " * 10).join(parts) if is_tall else line)
