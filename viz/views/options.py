"""What a view of a graph should show."""

from dataclasses import dataclass
from typing import Literal

from chalkgrad.autograd.node import Node


@dataclass(frozen=True, eq=False)
class Options:
    """What one schematic shows. ``draw`` tries several, and None leaves a choice to the view."""

    view: Literal["flow", "circuit"] = "flow"
    values: bool | None = None
    grads: bool | None = None
    shapes: bool = True
    entries: bool = True  # whether a graph of small arrays shows their entries unasked
    compact_maps: bool = False  # whether heat maps are smaller, and without their range
    products: bool = False  # whether a circuit has a gate for each product of a weighted sum
    signed: bool = False  # whether a circuit marks gradients with ∇, as colour would not tell
    digits: int = 3
    title: str = ""
    legend: bool = True
    highlight: frozenset[Node] = frozenset()
    # In a folded picture: one card for each leaf, or also a card at each use, or a list below.
    leaves: Literal["once", "repeated", "listed"] = "once"
