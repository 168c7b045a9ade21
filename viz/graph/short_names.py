"""Names for what the user has not named: its formula, or if that is too long, a short name."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import TYPE_CHECKING

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.terms import Term, number
from chalkgrad.viz.graph import conventions

if TYPE_CHECKING:
    from chalkgrad.viz.graph.names import Names

LONGEST_FORMULA = 20  # characters


class Naming:
    """One pass over the nodes, inputs first, that settles which keep their formulas."""

    def __init__(
        self, names: "Names", nodes: list[Node], conventional: Mapping[Node, Term], formulas: bool
    ) -> None:
        self._names = names
        self._short = {node: term for node in nodes if (term := names.given(node))}
        self._conventional = conventions.unmistakable(conventional, names.in_use)
        self._short = {
            n: self._conventional[n] for n in nodes if n in self._conventional
        } | self._short
        weights = {term.text for node in names.paths if (term := names.given(node))}
        self.letters = conventions.Letters(names.in_use | weights)
        self._series: dict[bool, tuple[str, Iterator[int]]] = {}  # for arrays, and for numbers
        self.formulas: dict[Node, Term] = {}
        self._spelt_out: set[Node] = set()  # formulas that stand inside other formulas
        leaves = [node for node in nodes if node.op is None and node not in self._short]
        self._short |= conventions.leaf_names(names.graph, leaves, self.letters)
        for node in nodes:
            if node not in self._short:
                keeps = formulas and not notation.is_abridged(node)
                self._try_formula(node) if keeps else self._shorten(node)

    def name(self, node: Node) -> Term:
        if node not in self._short and node not in self.formulas:  # It is folded away.
            if term := self._names.given(node) or self._conventional.get(node):
                return term
            self._shorten(node)
        return self._short.get(node) or self.formulas[node]

    def operands(self, node: Node) -> list[Term]:
        operands, digits = self._names.graph.operands[node], self._names.digits
        return [self.name(x) if isinstance(x, Node) else number(x, digits) for x in operands]

    def _try_formula(self, node: Node) -> None:
        inputs = self._names.graph.inputs(node)
        formula = self._names.write(node, self.operands(node))
        # Name the longest operands until the rest is short enough to read.
        nameable = [x for x in dict.fromkeys(inputs) if x in self.formulas]
        nameable = [x for x in nameable if x not in self._spelt_out]
        nameable.sort(key=lambda x: len(self.formulas[x].text))
        while len(formula.text) > LONGEST_FORMULA and nameable:
            self._shorten(nameable.pop())
            formula = self._names.write(node, self.operands(node))
        if len(formula.text) > LONGEST_FORMULA:
            self._shorten(node)
        else:
            self.formulas[node] = formula
            self._spelt_out.update(inputs)

    def _shorten(self, node: Node) -> None:
        self.formulas.pop(node, None)
        is_array = bool(node.shape)
        if is_array not in self._series:
            self._series[is_array] = self.letters.take("hvuts" if is_array else "vuts"), count(1)
        name, numbers = self._series[is_array]
        self._short[node] = conventions.letter(name, node, [next(numbers)])
