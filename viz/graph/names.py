"""The one place that names nodes. No two share a symbol, unless the user labels them so.

A node goes by its label, else its place in a module, else its variable, else its formula. A formula
that grows too long, or that another node has already, gives way to a short name.
"""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.symbols import labelled
from chalkgrad.viz.formula.terms import Term, number
from chalkgrad.viz.graph import conventions
from chalkgrad.viz.graph.given_names import as_term, given_names
from chalkgrad.viz.graph.modules import Modules
from chalkgrad.viz.graph.short_names import ShortNames
from chalkgrad.viz.graph.snapshot import Snapshot
from chalkgrad.viz.graph.units import Unit, find_units, form_of, starts_a_sum
from chalkgrad.viz.graph.variables import Namespace, Variable, look_around


class Names:
    """The names of all the nodes behind ``roots``, from the variables that the caller has now.

    ``symbols`` renames ops, variables and nodes. Without ``formulas``, every unnamed node gets a
    short name. With ``matrix``, a layer is written XU rather than XWᵀ. ``namespaces`` take the
    place of the caller's variables.
    """

    def __init__(
        self,
        roots: Sequence[Node],
        symbols: Mapping[Any, str] | None = None,
        digits: int = 3,
        formulas: bool = True,
        matrix: bool = False,
        namespaces: Iterable[Namespace] | None = None,
    ) -> None:
        self.symbols, self.digits = dict(symbols or {}), digits
        recorded = {id(node): node for node in ancestors(*roots)}
        scope = look_around(recorded, namespaces)
        named = [*self.symbols, *(recorded[key] for key in scope.nodes)]
        self.graph = graph = Snapshot(roots, named, recorded.values(), scope.array_name)
        self.variables = {n: scope.nodes[id(n)] for n in graph.nodes if id(n) in scope.nodes}
        self.variables |= {x: Variable(k) for k, x in graph.constants.items() if type(k) is str}
        self.modules = Modules(graph, scope.modules)
        self.paths = self.modules.paths
        self.uses_formulas, self._matrix = formulas, matrix
        self.batch_axis = False  # whether the data is a stand-in, whose first axis is written n
        self.numbers_by_place = False  # whether an unnamed node is named only when it is asked for
        self._shown = graph.nodes
        self._outside = scope.names
        conventional = self._conventional if self.paths else {}
        self._given = given_names(graph, self.symbols, self.variables, self.modules, conventional)

    @cached_property
    def units(self) -> list[Unit]:
        return find_units(self.graph)

    @cached_property
    def _matrix_names(self) -> tuple[dict[Node, Term], dict[Node, str]]:
        return conventions.matrix_names(self.units if self._matrix else [])

    @cached_property
    def _conventional(self) -> dict[Node, Term]:
        if self._matrix and self._matrix_names[0]:
            return self._matrix_names[0]
        inputs = (x for unit in self.units if unit.depth == 1 for x in unit.inputs)
        named = (x for x in inputs if isinstance(x, Node) and (x.label or x in self.variables))
        known = {
            x: labelled(str(x.label)) if x.label else as_term(x, self.variables[x], self.symbols)
            for x in named
        }
        paths = {node: ["", *self.modules.full_path(node)] for node in self.paths}
        holders = {node: path[-2] for node, path in paths.items() if path[-2].isidentifier()}
        return conventions.layer_names(self.units, known, holders)

    @cached_property
    def _taken(self) -> set[str]:
        return {term.text for term in self._given.values()}

    def spare_letter(self, choices: str) -> str:
        """A letter that no name in the picture uses, if possible one of these."""
        return self._all.letters.take(choices)

    def is_transposed(self, node: Node) -> bool:
        """Whether the node is a layer's weight that is shown as the U in XU."""
        return node in self._matrix_names[0] and len(node.shape) == 2

    def given(self, node: Node) -> Term | None:
        """The name that the user's code gives the node, if any."""
        return self._given.get(node)

    def insist(self, node: Node, letters: str) -> None:
        """Give the node the first of these letters that is free, unless it has a name."""
        taken = {term.text for term in self._given.values()} | set(self.symbols.values())
        free = [letter for letter in letters if letter not in taken]
        if free and node not in self._given:
            self.symbols[node] = free[0]
            self._given[node] = labelled(free[0], len(node.shape))

    def has_name(self, node: Node) -> bool:
        """Whether the user's code names this very node, rather than a list that holds it."""
        own = node in self.variables and not self.variables[node].indices
        return (own and node in self._given) or bool(node.label) or node in self.symbols

    def family(self, node: Node) -> str:
        """The name of the list that holds the node, such as "scores", or else ""."""
        name = self.variables.get(node)
        return name.name if name and name.indices and node not in self.paths else ""

    def among(self, nodes: Iterable[Node]) -> "Names":
        """These names for a picture that shows only some nodes, given inputs first."""
        names = copy(self)
        names._shown = list(nodes)
        names.__dict__.pop("_all", None)
        return names

    @cached_property
    def _all(self) -> ShortNames:
        own = {term.text for node, term in self._given.items() if node not in self.paths}
        own |= {labelled(symbol).text for symbol in self.symbols.values()}
        usual = {} if self.numbers_by_place else conventions.unmistakable(self._conventional, own)
        letters = conventions.Letters([*own, *map(str, self._given.values())], self._outside)
        names = ShortNames(self.graph, self._given, usual, letters, self.digits)
        if self.numbers_by_place:
            names.number_by_place()
        else:
            names.name_in_order(self._shown, self.write if self.uses_formulas else None)
        return names

    def __getitem__(self, node: Node) -> Term:
        return self._all.name(node)

    def is_formula(self, node: Node) -> bool:
        """Whether the node goes by its formula, for want of a name."""
        return node in self._all.formulas

    def operands(self, node: Node) -> list[Term]:
        """The names of the node's operands, with plain numbers as they are."""
        return self._all.operands(node)

    def definition(self, node: Node) -> Term:
        """The node's op on the names of its operands."""
        return self.write(node, self.operands(node))

    def spelt_out(self, node: Node, inside: Container[Node], name: Callable[[Node], Term]) -> Term:
        """The node's formula, with those of the nodes ``inside`` it written out, not named."""

        def term(x: Node) -> Term:
            return self.spelt_out(x, inside, name) if x in inside else name(x)

        operands = self.graph.operands[node]
        if starts_a_sum(node):
            return term(operands[1])
        terms = [term(x) if isinstance(x, Node) else number(x, self.digits) for x in operands]
        return self.write(node, terms)

    def write(self, node: Node, operands: list[Term]) -> Term:
        """The node's op on these terms, in the chosen notation."""
        assert node.op is not None
        symbols = self.symbols
        if node in self._matrix_names[1]:
            symbols = {node.op.notation.symbol: self._matrix_names[1][node]} | symbols
        flipped = [i for i, x in self.graph.edges(node) if self._matrix and self.is_transposed(x)]
        if form_of(node) == "affine" and flipped == [1]:
            product = notation.juxtapose(*operands[:2])
            return notation.add(product, operands[2]) if operands[2:] else product
        # Outside its layer, as when it is tied, the weight itself is Uᵀ.
        operands = [notation.transpose(x) if i in flipped else x for i, x in enumerate(operands)]
        return notation.write(node, operands, symbols, taken=self._taken)
