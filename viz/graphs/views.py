"""The flow and circuit views: which cards and wires stand for the parts of a graph."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from chalkgrad.autograd.node import Node
from chalkgrad.viz.graphs import gates
from chalkgrad.viz.graphs.fold_cards import MOST_NAMED_RESULTS, FoldCards
from chalkgrad.viz.graphs.folding import Part, unfolded
from chalkgrad.viz.graphs.legend import with_legend
from chalkgrad.viz.graphs.notes import Notes, is_small
from chalkgrad.viz.graphs.options import Options
from chalkgrad.viz.graphs.sheet import Card, Note, Role, Sheet, Wire
from chalkgrad.viz.maths.layers import form_of
from chalkgrad.viz.maths.names import Names

_ONE_LINE = 12  # characters, for "c = a + b"
_LONGEST_REMINDER = 16  # A longer formula is left off a card that the user has named.


def sheet_of(
    roots: Iterable[Node], names: Names, options: Options, parts: list[Part] | None = None
) -> Sheet:
    """The sheet for these parts, or for the whole graph. A node's card has the key ``id(node)``."""
    return _View(set(roots), names, options, parts or unfolded(names)).sheet()


class _View:
    def __init__(self, roots: set[Node], names: Names, options: Options, parts: list[Part]) -> None:
        self.roots, self.options, self.parts = roots, options, parts
        self.part_of = {node: part for part in parts for node in part.nodes}
        self.shown = [part.nodes[0] for part in parts if part.kind == "node"]
        self.names = names.among(self.shown) if len(self.shown) < len(self.part_of) else names
        self.notes = Notes(self.names, self.shown, options)
        self.folds = FoldCards(self.names, self.part_of, roots)
        self.named_folds: set[Part] = set()  # those whose cards name all their results
        self.weights = {p for unit in names.units for p in unit.parameters} | set(names.paths)
        self.arrays = any(node.shape for node in self.part_of)

    def sheet(self) -> Sheet:
        cards = {_key(part): self._card(part) for part in self.parts}
        wires = tuple(wire for part in self.parts for wire in self._wires(part))
        sheet = Sheet(cards, wires, self.options.title)
        return with_legend(sheet) if self.options.legend else sheet

    def _role(self, node: Node) -> Role:
        if node.op is not None:
            return "output" if node in self.roots else "result"
        # Every Value has a gradient, so among scalars only a neuron's weights are parameters.
        trained = node.requires_grad and (self.arrays or node in self.weights)
        return "parameter" if trained else "input"

    def _card(self, part: Part) -> Card:
        node = part.nodes[-1]
        if part.kind != "node":
            card = self._fold_card(part)
        elif self.options.view == "circuit":
            card = self._gate_card(node)
        else:
            card = self._flow_card(node)
        return card if self.options.highlight.isdisjoint(part.nodes) else _lit(card)

    def _numbered(self, card: Card, node: Node) -> Card:
        value, gradient = self.notes.value(node), self.notes.gradient(node)
        if card.gate is None and gradient.text:
            is_number = isinstance(gradient.text, str)
            text = f"∇ {gradient.text}" if is_number else gradient.text
            gradient = Note(text, gradient.tone, "" if is_number else "∇ ")
        evident = value.text and is_small(node.shape)
        detail = card.detail if card.detail.text or evident else self.notes.shape(node)
        return replace(card, detail=detail, value=value, gradient=gradient)

    def _flow_card(self, node: Node) -> Card:
        name = self.names[node]
        card = Card(name.markup, self._role(node), aside=node.op is None and self.arrays)
        if self._needs_defining(node):
            definition = self.names.definition(node)
            length = len(definition.text)
            if len(name.text) + 3 + length <= _ONE_LINE and not name.words:
                card = replace(card, title=f"${name.latex} = {definition.latex}$")
            elif length <= _LONGEST_REMINDER or (not self.names.given(node) and length <= 48):
                card = replace(card, formula=Note(f"${{}}= {definition.latex}$", "ink"))
        return self._numbered(card, node)

    def _needs_defining(self, node: Node) -> bool:
        if node.op is None or self.names.is_formula(node):
            return False
        # A formula may only use names that the picture shows.
        sources = (self.part_of[source] for source in self.names.graph.inputs(node))
        return all(part.kind == "node" or part in self.named_folds for part in sources)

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
        card = self.folds.card(part, results)
        if self.options.view == "flow" and len(results) <= MOST_NAMED_RESULTS:
            card = replace(card, formula=self.folds.results_note(part, results))
            self.named_folds.add(part)
        if all(node.op is None for node in part.nodes):
            card = replace(card, role=self._role(part.nodes[0]), aside=True)
        elif not self.roots.isdisjoint(results):
            card = replace(card, role="output")
        return self._numbered(card, results[0]) if len(results) == 1 else card

    def _wires(self, part: Part) -> Iterator[Wire]:
        lit = self.options.highlight
        if part.kind != "node":
            feeding = (s for n in part.nodes if n in lit for s in self.names.graph.inputs(n))
            lit_from = {self.part_of[source] for source in feeding if source in lit}
            repeats = part.kind in ("alike", "sum") and part.inputs
            label = self._label(part.nodes[-1], 0) if repeats else Note()
            if label.text and any(form_of(node) == "product" for node in part.nodes[:4]):
                label = Note("weighted\nsum") if form_of(part.nodes[-1]) == "sum" else label
            for i, source in enumerate(part.inputs):
                wire = Wire(_key(source), _key(part), i, label)
                yield replace(wire, lit="highlight") if source in lit_from else wire
            return
        node = part.nodes[0]
        wires: dict[Hashable, Wire] = {}
        for position, operand in self.names.graph.edges(node):
            source = self.part_of[operand]
            wire = Wire(_key(source), id(node), position, self._label(node, position))
            if node in lit and operand in lit:
                wire = replace(wire, lit="highlight")
            wires.setdefault(position if source.kind == "node" else source, wire)
        yield from wires.values()

    def _label(self, node: Node, position: int) -> Note:
        return Note(gates.words(node, position) if self.options.view == "flow" else "")


def _key(part: Part) -> Hashable:
    return id(part.nodes[0]) if part.kind == "node" else part


def _lit(card: Card) -> Card:
    return replace(card, lit="highlight")
