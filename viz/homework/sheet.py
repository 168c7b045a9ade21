"""What a worksheet gives and what it asks for, apart from how it looks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from chalkgrad.autograd.node import Array, Node
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.snapshot import Snapshot, as_roots

Kind = Literal["value", "adjoint", "tangent", "updated"]


class Quantity(NamedTuple):
    """A node's value, its adjoint ∂result/∂node, its tangent ∂node/∂input, or its value after a
    step of gradient descent."""

    node_id: int  # Nodes compare by value, so this tells two apart in a tuple.
    node: Node
    kind: Kind

    @classmethod
    def of(cls, node: Node, kind: Kind = "value") -> "Quantity":
        return cls(id(node), node, kind)


@dataclass(frozen=True, eq=False)
class Blank:
    """A place for an answer. With an ``index`` it asks for one entry, as a network's edge does."""

    quantity: Quantity
    names: Sequence[str]  # as the sheet prints it, and then other ways to write it
    nodes_names: Sequence[str]  # the same for the node alone
    index: tuple[int, ...] | None = None

    def part_of(self, numbers: Any) -> Array:
        return np.array(numbers if self.index is None else np.asarray(numbers)[self.index], float)


@dataclass(frozen=True, eq=False)
class Sheet:
    """The blanks in reading order, and the true ``numbers`` of all that is printed or blank.

    ``names`` has the nodes that a student can see, and ``digits`` is how numbers are printed.
    """

    graph: Snapshot
    blanks: Sequence[Blank]
    numbers: Mapping[Quantity, Any]
    names: Mapping[Node, str]
    digits: int
    rates: Mapping[Node, float] = field(default_factory=dict)  # of the leaves that are updated

    def answer(self, blank: Blank) -> Array:
        return blank.part_of(self.numbers[blank.quantity])


def left_blank(blanks: Any, graph: Snapshot) -> set[Node]:
    """The nodes that ``blanks=`` picks."""
    if isinstance(blanks, bool | np.bool_) or blanks is None:
        return set(graph.nodes) if blanks else set()
    if isinstance(blanks, str):
        raise TypeError(f"blanks= takes True or the nodes themselves, not the text {blanks!r}")
    nodes = set() if isinstance(blanks, list | tuple) and not blanks else set(as_roots(blanks))
    if not nodes.issubset(graph.operands):
        raise ValueError("blanks= has a node that the result was not computed from")
    return nodes


def wants_blanks(blanks: Any) -> bool:
    if isinstance(blanks, bool | np.bool_ | list | tuple):
        return bool(blanks)
    return blanks is not None


def spellings(node: Node, names: Names) -> list[str]:
    """A node's name as it is printed, and as the lecturer typed it."""
    variable = names.variables.get(node)
    found = [names[node].text, node.label, variable and variable.spelling, names.paths.get(node)]
    return [name for name in dict.fromkeys(found) if name and isinstance(name, str)]


def derivative_spellings(tops: Sequence[str], bottoms: Sequence[str]) -> list[str]:
    def tight(name: str) -> str:
        return f"({name})" if any(sign in name for sign in " ·/") else name

    return [f"∂{tight(top)}/∂{tight(bottom)}" for top in tops for bottom in bottoms]
