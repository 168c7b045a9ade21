"""The flow and circuit views: which cards and wires stand for the parts of a graph."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.notation import is_abridged
from chalkgrad.viz.formula.settings import settings_of
from chalkgrad.viz.formula.small_arrays import is_small
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.folding.parts import Part, unfolded
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.units import form_of
from chalkgrad.viz.layout.schematic import Card, Note, Role, Schematic, Wire
from chalkgrad.viz.views import gates
from chalkgrad.viz.views.card_numbers import Notes
from chalkgrad.viz.views.fold_cards import FoldCards
from chalkgrad.viz.views.legend import with_legend
from chalkgrad.viz.views.options import Options
from chalkgrad.viz.views.products import with_products
from chalkgrad.viz.views.shared_leaves import (
    with_inputs_joined,
    with_leaves_listed,
    with_leaves_repeated,
)

_ONE_LINE = 12  # characters, for "c = a + b"
_LONGEST_REMINDER = 16  # A longer formula is left off a card that the user has named.
_LONGEST_DEFINITION = 64


def schematic_of(
    roots: Iterable[Node], names: Names, options: Options, parts: list[Part] | None = None
) -> Schematic:
    """The schematic for these parts, or the whole graph. A node's card has the key ``id(node)``."""
    return _View(set(roots), names, options, parts or unfolded(names)).schematic()


class _View:
    def __init__(self, roots: set[Node], names: Names, options: Options, parts: list[Part]) -> None:
        self.roots, self.options, self.parts = roots, options, parts
        self.part_of = {node: part for part in parts for node in part.nodes}
        self.numbers = {node: i for i, node in enumerate(names.graph.nodes)}
        self.is_folded = len(parts) < len(self.part_of)
        shown = [part.nodes[-1] for part in parts if not part.hides]
        # In a folded picture each result is a line, such as h₁ = tanh(Wh₀), named in its turn.
        has_formulas = any(part.kind == "formula" for part in parts)
        self.in_lines = has_formulas or (self.is_folded and options.view == "flow")
        settled = [node for node in shown if node.op is None] if self.in_lines else shown
        self.names = names.among(settled) if self.is_folded else names
        self.notes = Notes(self.names, shown, options)
        self.folds = FoldCards(self.names, self.part_of)
        self.weights = {p for unit in names.units for p in unit.parameters} | set(names.paths)
        self.arrays = any(node.shape for node in self.part_of)

    def schematic(self) -> Schematic:
        cards = {_key(part): self._card(part) for part in self.parts}
        into = (self._wires_into_fold(p) if p.hides else self._wires(p) for p in self.parts)
        wires = tuple(chain.from_iterable(into))
        schematic = Schematic(cards, wires, self.options.title)
        if self.options.products and self.options.view == "circuit":
            schematic = with_products(schematic, self._sums_in_sight(), self.names)
        if self.in_lines and self.options.leaves != "once":
            trained = {_key(part) for part in self.parts if part.nodes[0].requires_grad}
            schematic = with_leaves_repeated(self.folds.with_plain_inputs(schematic), trained)
            schematic = with_inputs_joined(schematic)
            schematic = (
                with_leaves_listed(schematic) if self.options.leaves == "listed" else schematic
            )
        schematic = replace(schematic, caption=schematic.caption + self._whose_gradients(cards))
        return with_legend(schematic) if self.options.legend else schematic

    def _sums_in_sight(self) -> list[Node]:
        """The weighted sums that have a gate, and a wire for each operand that is a node."""
        shown = [p for p in self.parts if p.kind == "node" and not self._is_line(p)]
        plain = [p.nodes[0] for p in shown if all(x.kind == "node" for x in p.inputs)]
        return [node for node in plain if form_of(node) == "weighted_sum" and not node.shape]

    def _whose_gradients(self, cards: Mapping[Hashable, Card]) -> tuple[Note, ...]:
        root = self.names.graph.differentiated
        has_gradients = any(card.gradient.tone == "gradient" for card in cards.values())
        if root is None or len(self.roots) == 1 or not has_gradients:
            return ()
        name = self.names.given(root) or self.names[root]
        return (Note(f"The gradients are those of {name.markup}.", "ink"),)

    def _role(self, node: Node) -> Role:
        if node.op is not None:
            return "output" if node in self.roots else "result"
        # Every Value has a gradient, so among scalars only a neuron's weights are parameters.
        trained = node.requires_grad and (self.arrays or node in self.weights)
        return "parameter" if trained else "input"

    def _card(self, part: Part) -> Card:
        node = part.nodes[-1]
        if part.hides:
            card = self._fold_card(part)
        elif self._is_line(part):
            card = self._line_card(part)
        elif self.options.view == "circuit":
            card = self._gate_card(node)
        else:
            card = self._flow_card(node)
        kind = "fold" if part.hides else "node"
        card = replace(card, id=f"{kind}-{self.numbers[node]}", nodes=tuple(part.nodes))
        return card if self.options.highlight.isdisjoint(part.nodes) else _lit(card)

    def _numbered(self, card: Card, node: Node) -> Card:
        value, gradient = self.notes.value(node), self.notes.gradient(node)
        if (card.gate is None or self.options.signed) and gradient.text:
            is_number = isinstance(gradient.text, str)
            text = f"∇ {gradient.text}" if is_number else gradient.text
            gradient = Note(text, gradient.tone, "" if is_number else "∇ ")
        evident = value.text and is_small(node.shape)
        detail = card.detail if card.detail.text or evident else self.notes.shape(node)
        return replace(card, detail=detail, value=value, gradient=gradient)

    def _flow_card(self, node: Node) -> Card:
        name = self.names[node]
        aside = node.op is None and (self.arrays or self.is_folded)
        card = Card(name.markup, self._role(node), aside=aside)
        if node.op is not None and not self.names.is_formula(node) and self._is_definable(node):
            definition = self.names.definition(node)
            # The wires tell the rest, but only the formula can show a plain number or a setting.
            is_told = all(isinstance(x, Node) for x in self.names.graph.operands[node])
            is_reminder = self.names.given(node) and is_told and not settings_of(node)
            longest = _LONGEST_REMINDER if is_reminder else _LONGEST_DEFINITION
            if len(definition.text) <= longest:
                card = _defined(card, name, definition)
        return self._numbered(card, node)

    def _is_definable(self, node: Node) -> bool:
        """A formula with ⋯ says no more than its wires do, unless its operands are in sight."""
        sources = (self.part_of[source] for source in self.names.graph.inputs(node))
        return not (is_abridged(node) and any(part.hides for part in sources))

    def _is_line(self, part: Part) -> bool:
        node = part.nodes[-1]
        if part.kind != "node":
            return part.kind == "formula"
        return self.in_lines and node.op is not None and not is_abridged(node)

    def _line_card(self, part: Part) -> Card:
        result = part.nodes[-1]
        formula = self.names.spelt_out(result, set(part.nodes), self.names.__getitem__)
        card = Card(formula.markup, self._role(result))
        if self.names.given(result) or self.names.graph.users[result]:
            name = self.names[result]
            card = card if name == formula else _defined(card, name, formula)
        return self._numbered(card, result)

    def _gate_card(self, node: Node) -> Card:
        if node.op is None:
            return self._numbered(Card(self.names[node].markup, self._role(node), gate=""), node)
        name = self.names.given(node) if self.names.uses_formulas else self.names[node]
        card = Card(
            name.markup if name else "",
            self._role(node),
            gate=gates.gate(node, self.names),
            ordered=gates.is_ordered(node),
        )
        return self._numbered(card, node)

    def _fold_card(self, part: Part) -> Card:
        results = self.folds.results(part)
        card = self.folds.card(part, results, self.in_lines)
        shape = self.notes.shape(results[0]).text if len(results) == 1 else ""
        if part.kind == "module" and shape:
            card = replace(card, detail=Note(f"{shape}\n{card.detail.text}"))
        if all(node.op is None for node in part.nodes):
            card = replace(card, role=self._role(part.nodes[0]), aside=True)
        elif not self.roots.isdisjoint(results):
            card = replace(card, role="output")
        return self._numbered(card, results[0]) if len(results) == 1 else card

    def _wires_into_fold(self, part: Part) -> Iterator[Wire]:
        lit, graph, last = self.options.highlight, self.names.graph, part.nodes[-1]
        feeding = (source for node in part.nodes if node in lit for source in graph.inputs(node))
        lit_from = {self.part_of[source] for source in feeding if source in lit}
        positions = {self.part_of[source]: i for i, source in graph.edges(last)}
        is_weighted = form_of(last) == "sum" and "product" in map(form_of, part.nodes[:4])
        for i, source in enumerate(part.inputs):
            label = Note()
            if part.kind in ("alike", "sum"):
                label = self._label(last, positions.get(source, 0))
            label = Note("weighted\nsum") if label.text and is_weighted else label
            yield Wire(
                _key(source), _key(part), i, label, "highlight" if source in lit_from else None
            )

    def _wires(self, part: Part) -> Iterator[Wire]:
        lit = self.options.highlight
        wires: dict[Hashable, Wire] = {}
        for node, position, operand in self._edges_into(part, part.nodes[-1]):
            source = self.part_of[operand]
            wire = Wire(_key(source), _key(part), position, self._label(node, position))
            # Between two plain nodes, each edge has its own wire, as the two in x * x do.
            key = position if source.kind == part.kind == "node" else source
            wires.setdefault(key, wire)
            if node in lit and operand in lit:
                wires[key] = replace(wires[key], lit="highlight")
        yield from wires.values()

    def _edges_into(self, part: Part, node: Node) -> Iterator[tuple[Node, int, Node]]:
        """The edges that enter a formula, in the order in which it is written."""
        for position, operand in self.names.graph.edges(node):
            if self.part_of[operand] is part:
                yield from self._edges_into(part, operand)
            else:
                yield node, position, operand

    def _label(self, node: Node, position: int) -> Note:
        is_said = self.options.view == "circuit" or self._is_line(self.part_of[node])
        return Note("" if is_said else gates.words(node, position))


def _defined(card: Card, name: Term, definition: Term) -> Card:
    if len(name.text) + 3 + len(definition.text) <= _ONE_LINE and not name.words:
        return replace(card, title=f"${name.latex} = {definition.latex}$")
    return replace(card, title=name.markup, formula=Note(f"${{}}= {definition.latex}$", "ink"))


def _key(part: Part) -> Hashable:
    return id(part.nodes[0]) if part.kind == "node" else part


def _lit(card: Card) -> Card:
    return replace(card, lit="highlight")
