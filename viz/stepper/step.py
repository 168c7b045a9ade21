"""One step of a walk, and how it prints."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.stepper import array_working
from chalkgrad.viz.stepper.naming import StepNames

Phase = Literal["forward", "backward", "update"]

_INDENT = 10


@dataclass(frozen=True)
class Explanation:
    """The parts of what a step says. A terminal and a slide each arrange them in their own way."""

    equation: Term
    now: Term | None = None  # how the contribution adds to what came in earlier
    shapes: Term | None = None
    definition: Term | None = None  # of the result whose rule is applied
    slope: Term | None = None  # the local derivative that follows from it, or the learning rate
    remark: str = ""
    entries: Sequence[array_working.Piece] = ()
    unseen: Sequence[Term] = ()  # definitions of the names that a picture has folded away
    finals: Sequence[tuple[Term, Any]] = ()  # at the end of the backward pass, the gradients
    digits: int | None = None  # for entries that need more than the usual

    def reason(self, written: Callable[[Term], str] = str) -> str:
        """Why the equation holds, in words and in maths."""
        clauses = [f"as {written(self.definition)}"] if self.definition else []
        if self.slope:
            clauses.insert(0, f"where {written(self.slope)}")
        if unseen := [written(term) for term in self.unseen if term != self.definition]:
            clauses.append("with " + (" and " if len(unseen) == 2 else ", ").join(unseen))
        return ", ".join(filter(None, [*clauses, self.remark]))


class Step(ABC):
    """One step of a Stepper. It prints its own explanation."""

    # As a dict, this lets help() describe the attributes on every kind of step.
    __slots__ = {
        "__dict__": None,
        "index": "The step's place among the steps, from 0.",
        "node": "The node that gets its value, whose gradient grows, or that is updated.",
        "phase": 'One of "forward", "backward" and "update".',
        "via": "Going backward, the result whose rule is applied. None for ∂L/∂L = 1.",
    }

    def __init__(
        self, names: StepNames, index: int, phase: Phase, node: Node, via: Node | None = None
    ) -> None:
        self._names, self.index, self.phase, self.node, self.via = names, index, phase, node, via

    @abstractmethod
    def _explain(self) -> Explanation: ...

    @property
    def value(self) -> Any:
        """What the node held in the forward pass."""
        return self._names.graph.value(self.node)

    @property
    def contribution(self) -> Any:
        """What this step adds to the node's gradient. None unless it goes backward."""
        return None

    @property
    def total(self) -> Any:
        """The node's gradient so far, with this contribution. None unless it goes backward."""
        return None

    @property
    def local(self) -> float | None:
        """The local derivative ∂via/∂node, where both are single numbers."""
        return None

    @property
    def entry(self) -> tuple[int, ...] | None:
        """With by="entry", the index of the entry that is computed or passes its gradient back."""
        return None

    @property
    def new(self) -> Any:
        """What the node holds after the update. None unless this is a step of the update."""
        return None

    @cached_property
    def explanation(self) -> Explanation:
        """What the step says, in parts. Its ``equation`` has ``.text`` and ``.latex``."""
        return self._explain()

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
        entries = array_working.as_lines(said.entries, said.digits or self._names.digits)
        return [first, *filter(None, [said.reason()]), *entries]

    def __repr__(self) -> str:
        return self.phase.ljust(_INDENT) + ("\n" + " " * _INDENT).join(self.lines())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[int, int]:
        return id(self._names), self.index
