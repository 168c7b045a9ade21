"""A flow or a circuit as a worksheet: boxes in place of some numbers, empty or with the answers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.formula.small_arrays import is_small
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.snapshot import Snapshot
from chalkgrad.viz.homework.sheet import (
    Blank,
    Kind,
    Quantity,
    Sheet,
    derivative_spellings,
    left_blank,
    spellings,
)
from chalkgrad.viz.layout.answer_boxes import BLANK, fitting
from chalkgrad.viz.layout.schematic import Card, Note, Schematic


def with_gradients(graph: Snapshot, grads: bool | None) -> bool:
    """Whether a worksheet has gradients. It works them out if ``backward()`` has not."""
    if graph.differentiated is None and grads is not False:
        starts = (x for x in graph.roots if x.requires_grad and np.size(x.value) == 1)
        graph.differentiated = next(starts, None)
        if grads and graph.differentiated is None:
            raise ValueError(
                "blanks for gradients need a result that is one number, such as a loss"
            )
    return grads is not False and graph.differentiated is not None


class Blanks:
    """Turns any schematic of a graph into its worksheet, its key, and what marks them."""

    def __init__(self, blanks: Any, names: Names) -> None:
        self._names, self._graph = names, names.graph
        self._nodes = left_blank(blanks, names.graph)
        self._is_all = isinstance(blanks, bool | np.bool_)

    def emptied(self, schematic: Schematic) -> Schematic:
        return self._boxed(schematic, is_key=False)

    def filled(self, schematic: Schematic) -> Schematic:
        return self._boxed(schematic, is_key=True)

    def _boxed(self, schematic: Schematic, is_key: bool) -> Schematic:
        cards = dict(schematic.cards)
        for key, card in schematic.cards.items():
            notes = {"value": card.value, "gradient": card.gradient}
            for field, quantity, numbers in self._numbers_on(card):
                if self._is_asked(quantity):
                    notes[field] = self._box(notes[field], numbers, is_key)
            value, gradient = notes.values()
            if value.boxed and gradient.prefix and card.gate is None:
                value = replace(value, prefix=" ")  # so that one box stands above the other
            cards[key] = replace(card, value=value, gradient=gradient)
        return replace(schematic, cards=cards)

    def _numbers_on(self, card: Card) -> Iterator[tuple[str, Quantity, Any]]:
        """A folded card has the numbers of its one result that is used outside it."""
        graph, inside = self._graph, set(card.nodes)
        roots = set(graph.roots)
        ends = (x for x in card.nodes if x in roots or not inside.issuperset(graph.users[x]))
        if (node := next(ends, None)) is None:
            return
        if card.value.text:
            yield "value", Quantity.of(node), graph.value(node)
        if card.gradient.text and (gradient := graph.gradient(node)) is not None:
            yield "gradient", Quantity.of(node, "adjoint"), gradient

    def _is_asked(self, quantity: Quantity) -> bool:
        """The inputs' values and the result's own gradient are where the working starts."""
        node = quantity.node
        is_start = (
            node.op is None if quantity.kind == "value" else node is self._graph.differentiated
        )
        return node in self._nodes and not is_start

    def _box(self, note: Note, numbers: Any, is_key: bool) -> Note:
        digits, shape = self._names.digits, np.shape(numbers)
        if not is_small(shape):
            raise ValueError(
                f"a figure has blanks for arrays up to 4 × 4, but one has shape {shape}. Give "
                "blanks= the smaller nodes, or use trace_table"
            )

        def entry(x: float) -> str:
            return fitting(format_number(x, digits), float(x), digits) if is_key else BLANK

        if isinstance(note.text, str):
            prefix = note.prefix or "∇ " * note.text.startswith("∇")
            return Note(entry(numbers), note.tone, prefix, digits)
        assert isinstance(note.text, tuple)
        rows = np.reshape(numbers, (len(note.text), -1))
        return Note(tuple(tuple(map(entry, row)) for row in rows), note.tone, note.prefix, digits)

    def sheet(self, schematic: Schematic) -> Sheet:
        numbers: dict[Quantity, Any] = {}
        called: dict[Node, list[str]] = {}
        for card in schematic.cards.values():
            for _, quantity, data in self._numbers_on(card):
                numbers[quantity] = data
                called[quantity.node] = self._spellings(quantity.node, card)
        asked = [x for x in numbers if self._is_asked(x)]
        if not self._is_all:
            self._refuse_unseen({x.node for x in asked})
        if not asked:
            raise ValueError("this figure has no value or gradient to leave blank")
        tops = []
        if (root := self._graph.differentiated) is not None:
            numbers[Quantity.of(root, "adjoint")] = self._graph.gradient(root)
            tops = called.get(root) or spellings(root, self._names)
            if not self._names.given(root) and not any("L" in x for x in called.values()):
                tops = ["L", *tops]

        def names(node: Node, kind: Kind) -> list[str]:
            return called[node] if kind == "value" else derivative_spellings(tops, called[node])

        blanks = [Blank(x, names(x.node, x.kind), called[x.node]) for x in asked]
        shown = {node: names[0] for node, names in called.items()}
        return Sheet(self._graph, blanks, numbers, shown, self._names.digits)

    def _spellings(self, node: Node, card: Card) -> list[str]:
        typed = spellings(node, self._names)
        if self._names.given(node) or card.stacked or not card.title:
            return typed
        return [plain(card.title).split(" = ")[0]]  # A folded picture makes up names of its own.

    def _refuse_unseen(self, asked: set[Node]) -> None:
        for node in self._graph.nodes:
            if node in self._nodes and node not in asked:
                raise ValueError(
                    f"{self._names[node].text} has no number in this figure to leave blank: it is "
                    "given, hidden or folded away. Leave it out of blanks=, or try fold=False"
                )
