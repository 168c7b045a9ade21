"""A network as the chain of MIT's lectures, x → W¹ → f¹ → … → g → ℒ: a card for each function."""

from collections.abc import Hashable
from dataclasses import replace

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.symbols import labelled, symbol
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.distinct import Symbols
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.units import Unit, is_loss
from chalkgrad.viz.layout.schematic import Card, Note, Role, Schematic, Tone, Wire
from chalkgrad.viz.views import gates
from chalkgrad.viz.views.card_numbers import Notes
from chalkgrad.viz.views.legend import with_legend
from chalkgrad.viz.views.options import Options


def spine(names: Names) -> list[Node] | None:
    """The nodes from the input to the result, or None if the graph is no chain of layers."""
    graph = names.graph
    weights = {parameter for unit in names.units for parameter in unit.parameters}
    if (
        len(graph.roots) > 1
        or not names.units
        or any(u.form == "weighted_sum" for u in names.units)
    ):
        return None
    nodes = [graph.roots[0]]
    while sources := [x for x in graph.inputs(nodes[-1]) if x not in weights]:
        computed = list(dict.fromkeys(x for x in sources if x.op is not None))
        if len(computed) > 1:
            return None
        nodes.append((computed or sources)[0])
    has_shortcut = any(len(graph.users[node]) > 1 for node in nodes)
    return None if has_shortcut else nodes[::-1]


def chain_schematic(
    nodes: list[Node], names: Names, options: Options, outer_layers: int = 0
) -> Schematic:
    """The chain along a ``spine``. With ``outer_layers``, only so many at each end are shown."""
    return _Chain(nodes, names, options).schematic(outer_layers)


class _Chain:
    def __init__(self, nodes: list[Node], names: Names, options: Options) -> None:
        self.nodes, self.names, self.options = nodes, names, options
        self.notes = Notes(names, nodes, replace(options, values=options.values or None))
        self.unit_of = {node: unit for unit in names.units for node in unit.nodes}
        self.cards: dict[Hashable, Card] = {}
        self.wires: list[Wire] = []
        self.last: Hashable = None
        self.carried = Note()  # the name of what leaves the last card
        self.symbols = Symbols([self._letter(name).text for name in "xgℒ"])
        self.leaves: dict[Node, Term] = {}  # the names of weights, and of what joins the chain
        # Tied weights keep one number, but what they compute differs at each use.
        self.stages = {unit: i for i, unit in enumerate(names.units, 1)}

    def schematic(self, outer_layers: int) -> Schematic:
        units = list(dict.fromkeys(self.unit_of[n] for n in self.nodes if n in self.unit_of))
        hidden_units = units[outer_layers:-outer_layers] if outer_layers else []
        place = {node: i for i, node in enumerate(self.nodes)}
        hidden = range(0)
        if len(hidden_units) > 1:
            hidden = range(place[hidden_units[0].nodes[0]], place[hidden_units[-1].nodes[-1]] + 1)
        guess = next((i - 1 for i, node in enumerate(self.nodes) if is_loss(node)), None)
        if guess is None:  # A scalar at the end is a loss that was written out by hand.
            guess = place[self.nodes[-1] if self.nodes[-1].shape else units[-1].nodes[-1]]
        for i, node in enumerate(self.nodes):
            if not i:
                self._append(node, Card(self._letter("x").markup, "input", self._size(node)))
            elif i not in hidden:
                self._step(node, self.nodes[i - 1])
            elif i == hidden[-1]:
                detail = Note(f"{len(hidden_units)} layers")
                self._append(node, Card(r"$\cdots$", "folded", detail, stacked=True))
            if i == guess:
                role: Role = "output" if node is self.nodes[-1] else "result"
                self.carried = Note()
                self._append(node, Card(self._letter("g").markup, role, self._size(node)), "g")
        schematic = Schematic(self.cards, tuple(self.wires), self.options.title)
        return with_legend(schematic) if self.options.legend else schematic

    def _letter(self, name: str, above: object = "") -> Term:
        ndim = int(name in "xWzag")  # Arrays are bold, and functions are not.
        if name in self.names.symbols and above == "":
            return labelled(self.names.symbols[name], ndim)
        return symbol(name, ndim, above=above)

    def _name(self, leaf: Node, usual: Term) -> str:
        """The user's own g is primed, since the chain has a g already."""
        if leaf not in self.leaves:
            self.leaves[leaf] = self.symbols.take_like(usual)
        return self.leaves[leaf].markup

    def _size(self, node: Node) -> Note:
        return self.notes.shape(node)

    def _step(self, node: Node, before: Node) -> None:
        assert node.op is not None
        unit = self.unit_of.get(node)
        if unit is not None and node is unit.activation:
            title = self._letter("f", self.stages[unit]).markup
            self._append(node, Card(title, detail=Note(gates.words(node, 0))))
            self.carried = Note(self._letter("a", self.stages[unit]).markup, "ink")
        elif unit is not None and node is unit.nodes[0]:
            self._append(node, self._weights(unit))
            self.carried = Note(self._letter("z", self.stages[unit]).markup, "ink")
        elif unit is None:
            self._function(node, before)

    def _weights(self, unit: Unit) -> Card:
        # The lecture writes z = Wᵀx + w₀, so its W has a row for each input.
        is_on_the_left = self.names.graph.operands[unit.nodes[0]][0] is unit.weights[0]
        shape = unit.weights[0].shape[:: -1 if unit.form == "affine" or is_on_the_left else 1]
        size = " × ".join(map(str, shape)) + ("\n+ bias" if unit.bias is not None else "")
        detail = Note(size if self.options.shapes else "")
        lit = not self.options.highlight.isdisjoint(unit.parameters)
        title = self._name(unit.weights[0], self._letter("W", unit.layer))
        return Card(
            title,
            "parameter",
            detail,
            lit="highlight" if lit else None,
            nodes=tuple(unit.parameters),
        )

    def _function(self, node: Node, before: Node) -> None:
        is_root = node is self.nodes[-1] and (is_loss(node) or not node.shape)  # or else g follows
        others = [x for x in self.names.graph.inputs(node) if x is not before]
        for leaf in others:
            role: Role = "parameter" if leaf.requires_grad else "input"
            lit: Tone | None = "highlight" if leaf in self.options.highlight else None
            title, size = self._name(leaf, self.names[leaf]), self._size(leaf)
            self.cards[id(leaf)] = Card(title, role, size, aside=True, lit=lit, nodes=(leaf,))
        if is_loss(node):
            title = self._letter("ℒ").markup
        elif others and gates.is_ordered(node):  # A lone − would not say which comes first.
            title = gates.with_names(node, self.names, self.leaves)
        else:
            title = gates.gate(node, self.names)
        card = Card(title, "output" if is_root else "result")
        if is_root and not node.shape:
            if not is_loss(node):
                is_plain = len(node.inputs) == 1  # Words would leave out the 2 of ×2.
                name = self.symbols.take_like(self.names.given(node) or self._letter("J"))
                self.carried = Note(gates.words(node, 0)) if is_plain else Note(title, "ink")
                card = replace(card, title=name.markup)
            card = replace(card, value=self.notes.value(node))
        else:
            card = replace(card, detail=self._size(node))
        self._append(node, card)
        self.wires += [Wire(id(leaf), id(node), 1) for leaf in others]

    def _append(self, node: Node, card: Card, key: Hashable = None) -> None:
        key = key or id(node)
        card = replace(card, nodes=(*card.nodes, node))
        lit = node in self.options.highlight
        self.cards[key] = replace(card, lit="highlight") if lit else card
        if self.last is not None:
            both = lit and self.cards[self.last].lit
            self.wires.append(Wire(self.last, key, 0, self.carried, "highlight" if both else None))
        self.last, self.carried = key, Note()
