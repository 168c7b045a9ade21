"""One step of a pass, and how it prints."""

from functools import cached_property
from typing import Any, Literal

from chalkgrad.autograd.node import Node
from chalkgrad.viz.stepper import array_working
from chalkgrad.viz.stepper.explanations import Explainer, Explanation

Phase = Literal["forward", "backward"]

_INDENT = 10


class Step:
    """One op of the forward pass, or one edge of the backward pass. It prints its own explanation.

    index  its place among the steps, from 0
    phase  "forward" or "backward"
    node   the node that gets its value, or whose gradient grows
    via    going backward, the result whose rule is applied; None on the first step, ∂L/∂L = 1
    """

    def __init__(self, index: int, explainer: Explainer) -> None:
        self.index, self._explainer, self._passes = index, explainer, explainer.passes
        self._edge = edge = self._passes.edge(index)
        self.phase: Phase = "backward" if edge else "forward"
        self.node: Node = edge.node if edge else self._passes.results[index]
        self.via: Node | None = edge.via if edge else None

    @property
    def value(self) -> Any:
        """What the node held in the forward pass."""
        return self._passes.graph.value(self.node)

    @property
    def contribution(self) -> Any:
        """What this step adds to the node's gradient. None going forward."""
        return self._passes.contribution(self.index) if self._edge else None

    @property
    def total(self) -> Any:
        """The node's gradient so far, with this contribution. None going forward."""
        return self._passes.gradient(self.node, self.index) if self._edge else None

    @property
    def local(self) -> float | None:
        """The local derivative ∂via/∂node, where both are single numbers."""
        return self._explainer.slope(self._edge) if self._edge else None

    @cached_property
    def explanation(self) -> Explanation:
        return self._explainer(self.index)

    @property
    def latex(self) -> str:
        """The step's equation in LaTeX, without dollar signs."""
        return self.explanation.equation.latex

    def lines(self) -> list[str]:
        """The equation, and under it the reasons and the entries."""
        said = self.explanation
        first = said.equation.text
        first += f",  {said.shapes}" if said.shapes else ""
        first += f"     now {said.now}" if said.now else ""
        entries = array_working.as_lines(said.entries, self._explainer.names.digits)
        return [first, *filter(None, [said.reason()]), *entries]

    def __repr__(self) -> str:
        return self.phase.ljust(_INDENT) + ("\n" + " " * _INDENT).join(self.lines())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[int, int]:
        return id(self._passes), self.index
