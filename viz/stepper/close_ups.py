"""A step inside a folded card: its nodes as small cards, and definitions of its other names."""

from collections.abc import Iterator
from typing import NamedTuple

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.notation import equal, in_a_row
from chalkgrad.viz.formula.settings import word
from chalkgrad.viz.formula.terms import Term, format_number, format_shape
from chalkgrad.viz.layout.cards import LIT_WIDTH, NOTE_PX, Place, card_shapes, color_of, room_for
from chalkgrad.viz.layout.schematic import Card, Note, Tone
from chalkgrad.viz.scene.shapes import Bounds, Line, Shape, Text, grouped
from chalkgrad.viz.stepper.explanations import Explainer
from chalkgrad.viz.stepper.step import Step
from chalkgrad.viz.stepper.step_schematics import Schematics
from chalkgrad.viz.themes import Theme

_MOST_INPUTS = 2  # cards, one above the other
_MOST_EXTRA = 2  # definitions of names that only the reason uses
_LONGEST_FORMULA = 22  # characters, on a card
_WIRE, _GAP = 64.0, 10.0


class CloseUp(NamedTuple):
    """The two ends of the wires that a step uses."""

    inputs: list[Node]
    result: Node


class CloseUps:
    def __init__(self, explainer: Explainer, schematics: Schematics) -> None:
        self._names, self._passes, self._schematics = explainer.names, explainer.passes, schematics

    def of(self, step: Step) -> CloseUp | None:
        """The step's close-up, unless the graph shows all its nodes."""
        if step.phase == "update":
            return None
        if step.phase == "forward":
            inputs, result = list(dict.fromkeys(self._names.inputs(step.node))), step.node
        else:
            inputs, result = ([], step.node) if step.via is None else ([step.node], step.via)
        inputs = inputs if len(inputs) <= _MOST_INPUTS else []
        is_shown = all(map(self._schematics.shows, [*inputs, result]))
        return None if is_shown else CloseUp(inputs, result)

    def definitions(self, step: Step, close_up: CloseUp | None) -> list[Term]:
        """What the step's names stand for, where no card says so."""
        if step.phase == "update":
            return []
        said, names = step.explanation, self._names
        op = step.via if step.via is not None else step.node
        on_cards = {*close_up.inputs, close_up.result} if close_up else set()
        if step.phase == "forward":
            on_cards.add(op)  # The equation defines it.
        nodes = self._named_in([*names.inputs(op), op, self._passes.root])
        missing = [x for x in nodes if x not in on_cards and not self._schematics.names(x)]
        in_equation = said.equation.symbols
        in_reason = {s for term in (said.definition, said.slope) if term for s in term.symbols}
        needed = [x for x in missing if names[x].text in in_equation]
        extra = [x for x in missing if names[x].text in in_reason - in_equation]
        chosen = needed + (extra if len(extra) <= _MOST_EXTRA else [])
        return [(x is op and said.definition) or self._defined(x) for x in chosen]

    def _named_in(self, nodes: list[Node]) -> list[Node]:
        """These nodes, but for one that goes by its formula, the nodes named in that."""
        found: list[Node] = []
        for node in nodes:
            is_formula = self._names.is_formula(node)
            found += self._named_in(self._names.inputs(node)) if is_formula else [node]
        return list(dict.fromkeys(found))

    def _defined(self, node: Node) -> Term:
        names = self._names
        if formula := self._schematics.formula(node):
            return equal(names[node], formula)
        if not node.shape:
            return equal(names[node], names.number(names.graph.value(node)))
        if node.op is not None:
            return names.equation(node)
        return in_a_row(names[node], word(f" of shape {format_shape(node.shape)}"))

    def shapes(self, close_up: CloseUp, step: Step, tone: Tone, theme: Theme) -> list[Shape]:
        """The cards from left to right, with the wires between them."""
        inputs = [self._card(node, step, tone) for node in close_up.inputs]
        result = self._card(close_up.result, step, tone)
        sizes = [room_for(card).body for card in inputs]
        right = max((width + _WIRE for width, _ in sizes), default=0.0)
        top = -(sum(height + _GAP for _, height in sizes) - _GAP) / 2
        width, height = room_for(result).body
        places = [Bounds.centred(right + width / 2, 0, width, height)]
        shapes = grouped("result", _placed(result, places[0], theme))
        for i, (card, (_, height)) in enumerate(zip(inputs, sizes, strict=True)):
            places.append(Bounds(0, top, right - _WIRE, top + height))
            ends = [(right - _WIRE, top + height / 2), (right, (top + height / 2) / 3)]
            ends = ends if step.phase == "forward" else ends[::-1]
            wire = Line(ends, color_of(tone, theme), LIT_WIDTH, head=True)
            shapes += grouped(f"input-{i + 1}", [wire, *_placed(card, places[-1], theme)])
            top += height + _GAP
        above = min(place.top for place in places) - NOTE_PX
        return [Text(0, above, "close-up", NOTE_PX, theme.muted, "left"), *shapes]

    def _card(self, node: Node, step: Step, tone: Tone) -> Card:
        names, formula = self._names, self._schematics.formula(node)
        title = names[node].markup
        if formula and not self._schematics.shows(node) and len(formula.text) <= _LONGEST_FORMULA:
            title = equal(names[node], formula).markup
        lit = tone if step.phase == "backward" or node is step.node else None
        if node.shape:
            return Card(title, detail=Note(format_shape(node.shape)), lit=lit)
        value = Note(format_number(names.graph.value(node), names.digits), "value")
        total = self._passes.gradient(node, step.index)
        gradient = "" if total is None else f"∇ {format_number(total, names.digits)}"
        return Card(title, value=value, gradient=Note(gradient, "gradient"), lit=lit)


def _placed(card: Card, body: Bounds, theme: Theme) -> Iterator[Shape]:
    return card_shapes(card, Place(body, body, body), theme, down=False)
