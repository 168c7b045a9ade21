"""The graph as it stands after each step: what is lit, what is known, and what is still dim."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, Literal

from chalkgrad.autograd.node import Node, by_serial
from chalkgrad.viz.formula.notation import equal
from chalkgrad.viz.formula.small_arrays import is_small
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.folding.parts import Part
from chalkgrad.viz.layout.schematic import Card, Note, Schematic, Wire
from chalkgrad.viz.layout.thumbnails import Thumbnail
from chalkgrad.viz.stepper.explanations import Explainer
from chalkgrad.viz.stepper.named_lines import LineNames
from chalkgrad.viz.stepper.passes import Edge
from chalkgrad.viz.stepper.updates import Update
from chalkgrad.viz.views.card_numbers import entries, unknown
from chalkgrad.viz.views.flow_and_circuit import schematic_of
from chalkgrad.viz.views.options import Options

View = Literal["flow", "circuit"]

INCOMING = Term("δ", r"\delta")  # on a wire, the gradient that comes in along it
_LONGEST_LABEL, _LONGEST_SUM = 24, 14  # characters


class Schematics:
    """A schematic for every step. They all have the same cards and wires."""

    def __init__(
        self,
        explainer: Explainer,
        update: Update | None,
        parts: list[Part],
        view: View,
        with_entries: bool = True,
        terse: bool = False,
        with_formulas: bool = True,
        heat_maps: Literal["full", "compact"] | None = None,
    ) -> None:
        """These options save room, and the caption still says what they leave out.

        terse          wires don't name their ops, and carry only short rules; between lines, none
        with_formulas  False leaves only the name on a line's card
        """
        self._terse, self._update, self._with_formulas = terse, update, with_formulas
        self._longest = _LONGEST_LABEL // 2 if terse else _LONGEST_LABEL
        self._explainer, self._passes, self._names = explainer, explainer.passes, explainer.names
        self.view, self._in_lines = view, isinstance(self._names, LineNames)
        options = Options(view, grads=False, entries=with_entries, digits=self._names.digits)
        if heat_maps:
            options = replace(options, values=True, compact_maps=heat_maps == "compact")
        if self._in_lines and with_entries and all(is_small(x.shape) for x in self._names.shown):
            options = replace(options, values=True)
        root = self._passes.root
        self._plain = schematic_of([root], self._names, replace(options, legend=False), parts)
        if self._in_lines:  # A name that a line uses twice has one step, and so one wire.
            wires = {(w.source, w.target): replace(w, label=Note()) for w in self._plain.wires}
            cards = {k: replace(c, aside=not c.nodes[-1].op) for k, c in self._plain.cards.items()}
            self._plain = replace(self._plain, cards=cards, wires=tuple(wires.values()))
        if not with_formulas:
            cards = {key: self._bare(card) for key, card in self._plain.cards.items()}
            self._plain = replace(self._plain, cards=cards)
        self.has_heat_maps = self._plain.has_heat_maps
        self._parts = dict(zip(self._plain.cards, parts, strict=True))
        self._keys = {node: key for key, part in self._parts.items() for node in part.nodes}
        self._first = {k: min(p.nodes, key=self._when) for k, p in self._parts.items()}
        self._last = {k: max(p.nodes, key=by_serial) for k, p in self._parts.items()}
        self._crossings: dict[tuple[Hashable, Hashable, int | None], list[int]] = {}
        for step, edge in enumerate(self._passes.edges, len(self._passes.results)):
            if edge.via is not None:
                route = self._route(self._keys[edge.node], self._keys[edge.via], edge.position)
                self._crossings.setdefault(route, []).append(step)
        self._labels = {wire: self._label(wire) for wire in self._plain.wires}

    def _bare(self, card: Card) -> Card:
        return replace(card, title=self._names[card.nodes[-1]].markup, formula=Note())

    @staticmethod
    def _when(node: Node) -> tuple[bool, int]:
        return node.op is None, node.serial

    def _node(self, key: Hashable) -> Node | None:
        """The node of a card, unless the card folds several."""
        part = self._parts[key]
        return part.nodes[0] if part.kind == "node" else None

    def _result(self, key: Hashable) -> Node | None:
        """The node whose numbers a card shows, as h₁ = tanh(wh₀ + u) shows those of h₁."""
        has_one = not self._parts[key].hides or self._plain.cards[key].value.text
        return self._last[key] if has_one else None

    def names(self, node: Node) -> bool:
        """Whether a card is titled with the node's name."""
        title, name = self._plain.cards[self._keys[node]].title, self._names[node]
        return title == name.markup or title.startswith(f"${name.latex} = ")

    def shows(self, node: Node) -> bool:
        """Whether the node has a card, or goes by a formula that can be read on one."""
        part = self._parts[self._keys[node]]
        is_spelt_out = not part.hides and self._names.is_formula(node)
        return part.kind == "node" or is_spelt_out or self.names(node)

    def formula(self, node: Node) -> Term | None:
        """A result as its card spells it out, in names that the picture has."""
        part = self._parts[self._keys[node]]
        if part.hides or node.op is None:
            return None
        return self._names.spelt_out(node, set(part.nodes), self._names.__getitem__)

    def _route(
        self, source: Hashable, target: Hashable, position: int
    ) -> tuple[Hashable, Hashable, int | None]:
        """A wire to or from a folded card stands for every edge between the two."""
        is_single = self._node(source) is not None and self._node(target) is not None
        return source, target, position if is_single and not self._in_lines else None

    def _steps_along(self, wire: Wire) -> list[int]:
        return self._crossings.get(self._route(wire.source, wire.target, wire.position), [])

    def _label(self, wire: Wire) -> str:
        """The local derivative, for a wire that is one edge."""
        steps = self._steps_along(wire)
        ends = self._parts[wire.source], self._parts[wire.target]
        is_plain = all(not p.hides if self._in_lines else p.kind == "node" for p in ends)
        if not steps or not is_plain or (self._terse and self._in_lines):
            return ""
        edge = self._passes.edge(steps[0])
        assert edge is not None and edge.via is not None
        if not self._explainer.is_scalar(edge.via):
            rule = self._explainer.rule(edge, INCOMING)
            return rule.term.displayed if rule and len(rule.term.text) <= self._longest else ""
        slope = self._names.number(self._explainer.slope(edge))
        local = self._explainer.local(edge)
        if self.is_factor(local):
            return rf"${{\times}}{slope.tight().latex}$"
        return equal(local, slope).displayed

    def is_factor(self, local: Term) -> bool:
        """Whether a wire says ×2, for want of room to say ∂c/∂b = 2."""
        return self.view == "circuit" or len(local.text) > self._longest / 2

    def at(self, step: int) -> Schematic:
        """The schematic once this step is done. Step −1 has only the inputs."""
        if self._update and step >= len(self._passes):
            return self._updated(self._update, step - len(self._passes) + 1)
        edge = self._passes.edge(step)
        cards = {key: self._card(key, step, edge) for key in self._plain.cards}
        return Schematic(cards, tuple(self._wire(wire, step) for wire in self._plain.wires))

    def _updated(self, update: Update, count: int) -> Schematic:
        """The end of the backward pass, with the first so many changes marked."""
        end = len(self._passes)
        cards = {key: self._card(key, end, None) for key in self._plain.cards}
        for node in update.nodes[:count]:
            key = self._keys[node]
            if node is self._last[key] and self._result(key) is not None:
                cards[key] = self._changed(cards[key], node, update)
        key = self._keys[update.nodes[count - 1]]
        cards[key] = replace(cards[key], lit="highlight")
        return Schematic(cards, tuple(self._wire(wire, end) for wire in self._plain.wires))

    def _changed(self, card: Card, node: Node, update: Update) -> Card:
        """old → new or, where that would take too much room, only → new."""
        shown, digits = card.value.text, update.digits(node)
        if not shown or (not self._with_formulas and node.op is None):
            said = "updated" if node.shape else f"→ {entries(update.new(node), digits)}"
            return replace(card, gradient=Note(said, "highlight"))
        if isinstance(shown, Thumbnail):
            thumbnail = Thumbnail.of(update.new(node), shown.is_compact)
            return replace(card, value=Note(thumbnail, "highlight", "new "))
        is_upright = len(node.shape) == 1 and self.view == "flow"
        ends = (update.old(node), update.new(node))
        old, new = (entries(x[:, None] if is_upright else x, digits) for x in ends)
        if isinstance(old, str):
            return replace(card, value=Note(f"{old} → {new}", "highlight"))
        if not is_small(node.shape):
            return replace(card, value=Note(new, "highlight", "→ "))
        rows = zip(old, new, strict=True)
        grid = tuple(tuple(f"{a} → {b}" for a, b in zip(*row, strict=True)) for row in rows)
        return replace(card, value=Note(grid, "highlight"))

    def _card(self, key: Hashable, step: int, edge: Edge | None) -> Card:
        card, node, passes = self._plain.cards[key], self._result(key), self._passes
        if edge is not None:
            ends = (self._keys[end] for end in (edge.node, edge.via) if end is not None)
            card = replace(card, lit="gradient") if key in ends else card
        elif 0 <= step < len(passes.results) and self._keys[passes.results[step]] == key:
            card = replace(card, lit="value")
        if card.value.text and not passes.is_computed(self._last[key], step):
            card = replace(card, value=Note(unknown(card.value), "faint"))
        if not passes.is_computed(self._first[key], step):
            card = replace(card, dimmed=True)
        if node is not None and node in passes.arrivals:
            card = replace(card, gradient=self._gradient(node, step))
        return card

    def _gradient(self, node: Node, step: int) -> Note:
        gradient = self._passes.gradient(node, step)
        sign = "∇ " if self.view == "flow" else ""
        value = self._plain.cards[self._keys[node]].value
        if gradient is None:
            blank = unknown(value)
            if isinstance(blank, str):
                return Note(sign + blank, "faint")
            return Note(blank, "faint", sign)
        if not node.shape:
            edge = self._passes.edge(step)
            grows = edge is not None and edge.node is node and self.view == "flow"
            now = self._explainer.now(step) if grows else None
            now = now if now and len(now.text) <= _LONGEST_SUM else None
            return Note(sign + (now.text if now else self._digits(gradient)), "gradient")
        if isinstance(value.text, Thumbnail):
            return Note(Thumbnail.of(gradient, value.text.is_compact), "gradient", sign)
        if not value.text:
            is_complete = step >= self._passes.arrivals[node][-1]
            return Note(sign + (r"$\checkmark$" if is_complete else r"$\cdots$"), "gradient")
        upright = gradient[:, None] if gradient.ndim == 1 and self.view == "flow" else gradient
        return Note(entries(upright, self._names.digits), "gradient", sign)

    def _digits(self, x: Any) -> str:
        return str(entries(x, self._names.digits))

    def _wire(self, wire: Wire, step: int) -> Wire:
        label, steps = self._labels[wire], self._steps_along(wire)
        if self._terse or not self._names.has_arrays:
            wire = replace(wire, label=Note())  # The card or the gate says what the op is.
        if step >= len(self._passes.results):
            if step in steps:
                note = Note(label or wire.label.text, "gradient")
                return replace(wire, label=note, lit="gradient", backward=True)
            # On a circuit's wire, a label that stayed would run into the value beside it.
            stays = label and steps[0] < step and self.view == "flow"
            return replace(wire, label=Note(label)) if stays else wire
        if not self._passes.is_computed(self._first[wire.target], step):
            return replace(wire, dimmed=True)
        active = self._passes.results[step]
        sources = {self._keys[x] for x in self._names.inputs(active)}
        is_used = wire.target == self._keys[active] and wire.source in sources
        return replace(wire, lit="value") if is_used else wire

    def largest(self) -> Iterator[Schematic]:
        """Schematics that between them hold the largest text of every card and wire."""
        yield self.at(-1)
        last = self.at(len(self._passes) - 1)
        yield last
        if self._update:
            yield self._updated(self._update, len(self._update))
        longest = {
            key: self._longest_gradients(node)
            for key in self._plain.cards
            if (node := self._result(key)) in self._passes.arrivals
        }
        pairs = zip(last.wires, self._labels.values(), strict=True)
        lit = tuple(replace(w, label=Note(text or w.label.text, "gradient")) for w, text in pairs)
        for rank in range(4):
            cards = dict(last.cards)
            for key, ranked in longest.items():
                cards[key] = replace(cards[key], gradient=ranked[min(rank, len(ranked) - 1)])
            yield Schematic(cards, lit)

    def _longest_gradients(self, node: Node) -> list[Note]:
        """All that a card says of the node's gradient in any step, longest first."""
        arrivals = self._passes.arrivals[node]
        steps = [*arrivals, *(step + 1 for step in arrivals)]  # By then "3 + 2 = 5" has become "5".
        notes = {self._gradient(node, step) for step in steps if step < len(self._passes)}
        return sorted(notes, key=lambda note: (-len(str(note.text)), str(note)))
