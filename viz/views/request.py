"""The arguments of ``draw``, checked once and then handed to a view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.adjust.choices import Choices
from chalkgrad.viz.homework.sheet import wants_blanks
from chalkgrad.viz.layout.compose import Direction
from chalkgrad.viz.themes import Theme

View = Literal["flow", "circuit", "neuron", "network", "blocks"]
Notation = Literal["layers", "matrix", "chain"]

# The options that only some views have. Each is None or False unless it was given.
_VIEWS_WITH: dict[str, tuple[View, ...]] = {
    "depth": ("blocks",),
    "weights": ("neuron", "network"),
    "generic": ("neuron", "network"),
    "inputs": ("neuron", "network"),
    "outputs": ("neuron", "network"),
    "max_neurons": ("neuron", "network"),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Request:
    """``draw`` explains each field. A view checks those whose meaning depends on the graph."""

    view: View | None  # None lets the graph choose between flow and circuit
    symbols: Mapping[Any, str]
    theme: Theme
    title: str
    digits: int
    values: bool | None
    grads: bool | None
    shapes: bool
    legend: bool
    highlight: Any
    path: Any
    choices: Choices  # hide= and colors=
    blanks: Any
    notation: Notation | None
    fold: Any
    direction: Direction | None
    rows: int | None
    x: Any
    depth: int | None
    weights: bool
    generic: bool
    inputs: Sequence[str] | None
    outputs: Sequence[str] | None
    max_neurons: int | None

    def __post_init__(self) -> None:
        if isinstance(self.view, Node):
            raise TypeError("to draw several results, put them in a list: draw([a, b])")
        _require_one_of("view", self.view, get_args(View))
        _require_one_of("notation", self.notation, get_args(Notation))
        _require_one_of("direction", self.direction, get_args(Direction))
        if not _is_whole(self.digits) or not 1 <= self.digits <= 17:
            raise ValueError(f"digits must be a whole number from 1 to 17, not {self.digits!r}")
        if self.rows is not None and (not _is_whole(self.rows) or self.rows < 1):
            raise ValueError(f"rows must be a whole number from 1 up, not {self.rows!r}")
        depth = self.depth
        if depth is not None and (type(depth) is bool or not _is_whole(depth) or depth < 0):
            raise ValueError(f"depth must be a whole number from 0 up, not {depth!r}")
        symbols = self.symbols
        if not isinstance(symbols, Mapping) or not all(
            isinstance(text, str) for text in symbols.values()
        ):
            raise TypeError(
                f"symbols maps names to text, as in {{'relu': 'α'}}, but got {symbols!r}"
            )

    @property
    def flow_options(self) -> list[str]:
        """The options in use that ask for numbers or formulas, which no block diagram has."""
        is_auto = isinstance(self.fold, str) and self.fold == "auto"
        in_use = {
            "values": self.values,
            "grads": self.grads,
            "notation": self.notation,
            "fold": self.fold is not False and not is_auto,
            "blanks": wants_blanks(self.blanks),
        }
        return [option for option, is_used in in_use.items() if is_used]

    def refuse_options_of_other_views(self) -> None:
        for option, views in _VIEWS_WITH.items():
            choice = getattr(self, option)
            if choice is not None and choice is not False and self.view not in views:
                raise TypeError(
                    f"draw() has no option {option!r} for this view; "
                    f"it is for view={' or '.join(map(repr, views))}"
                )


def as_switch(option: str, choice: Any) -> bool | None:
    """True, False or None. A list of nodes would be truthy, so it is refused."""
    if choice is not None and not (isinstance(choice, int | np.bool_) and choice in (0, 1)):
        raise TypeError(f"{option}= is True or False, not {choice!r}")
    return None if choice is None else bool(choice)


def _require_one_of(option: str, choice: Any, choices: Sequence[str]) -> None:
    if choice is not None and choice not in choices:
        raise ValueError(f"unknown {option} {choice!r}; choose from {', '.join(choices)}")


def _is_whole(number: Any) -> bool:
    return isinstance(number, int | np.integer)
