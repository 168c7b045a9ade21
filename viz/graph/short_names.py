"""Names for what the user has not named: its formula, or if that is too long, a short name."""

from collections.abc import Callable, Iterator, Mapping
from itertools import count

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.terms import Term, number
from chalkgrad.viz.graph import conventions
from chalkgrad.viz.graph.distinct import Symbols
from chalkgrad.viz.graph.snapshot import Snapshot

LONGEST_FORMULA = 20  # characters


class ShortNames:
    """Completes the ``given`` names. No name or formula is handed out twice.

    formulas  the nodes that go by their formulas
    """

    def __init__(
        self,
        graph: Snapshot,
        given: Mapping[Node, Term],
        conventional: Mapping[Node, Term],
        letters: conventions.Letters,
        digits: int,
    ) -> None:
        self._graph, self.letters, self._digits = graph, letters, digits
        self._short = dict(given)
        self._symbols = Symbols([term.text for term in given.values()])
        for node, term in conventional.items():
            if node not in self._short and self._symbols.take(term):
                self._short[node] = term
        self._series: dict[bool, tuple[str, Iterator[int]]] = {}  # for arrays, and for numbers
        self.formulas: dict[Node, Term] = {}
        self._spelt_out: set[Node] = set()  # formulas that stand inside other formulas
        self._places: dict[Node, int] = {}

    def name_in_order(
        self, nodes: list[Node], write: Callable[[Node, list[Term]], Term] | None
    ) -> None:
        """Name the nodes that a picture shows, inputs first. ``write`` gives their formulas."""
        leaves = [node for node in nodes if node.op is None and node not in self._short]
        for leaf, term in conventions.leaf_names(self._graph, leaves, self.letters).items():
            is_number = term.text[0].isdigit()
            self._short[leaf] = term if is_number else self._symbols.take_like(term)
        for node in nodes:
            if node in self._short:
                continue
            if write and not notation.is_abridged(node):
                self._try_formula(node, write)
            else:
                self._shorten(node)

    def number_by_place(self) -> None:
        """Let v₇ be the seventh node, so that a huge graph need not be named all at once."""
        self._places = {node: i for i, node in enumerate(self._graph.nodes, 1)}

    def name(self, node: Node) -> Term:
        if node not in self._short and node not in self.formulas:  # It is folded away.
            self._shorten(node)
        return self._short.get(node) or self.formulas[node]

    def operands(self, node: Node) -> list[Term]:
        operands = self._graph.operands[node]
        return [self.name(x) if isinstance(x, Node) else number(x, self._digits) for x in operands]

    def _try_formula(self, node: Node, write: Callable[[Node, list[Term]], Term]) -> None:
        inputs = self._graph.inputs(node)
        formula = write(node, self.operands(node))
        # Name the longest operands until the rest is short enough to read.
        nameable = [x for x in dict.fromkeys(inputs) if x in self.formulas]
        nameable = [x for x in nameable if x not in self._spelt_out]
        nameable.sort(key=lambda x: len(self.formulas[x].text))
        while len(formula.text) > LONGEST_FORMULA and nameable:
            self._shorten(nameable.pop())
            formula = write(node, self.operands(node))
        if len(formula.text) <= LONGEST_FORMULA and self._symbols.take(formula):
            self.formulas[node] = formula
            self._spelt_out.update(inputs)
        else:
            self._shorten(node)

    def _shorten(self, node: Node) -> None:
        self.formulas.pop(node, None)
        is_array = bool(node.shape) and not self._places
        if is_array not in self._series:
            self._series[is_array] = self.letters.take("hvuts" if is_array else "vuts"), count(1)
        name, numbers = self._series[is_array]
        term = conventions.letter(name, node, [self._places.get(node) or next(numbers)])
        self._short[node] = self._symbols.take_like(term)
