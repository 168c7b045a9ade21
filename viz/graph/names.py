"""What each node is called: its label, else its place in a module, else its variable, else its
formula. A formula that grows too long gives way to a short name."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.symbols import labelled, variable
from chalkgrad.viz.formula.terms import Term, number
from chalkgrad.viz.graph import conventions
from chalkgrad.viz.graph.short_names import Naming
from chalkgrad.viz.graph.snapshot import Snapshot
from chalkgrad.viz.graph.units import Unit, find_units, form_of, starts_a_sum
from chalkgrad.viz.graph.variables import Scope, Variable, look_around


class Names:
    """The names of all the nodes behind ``roots``, from the variables that the caller has now.

    ``symbols`` renames ops, variables and nodes. Without ``formulas``, every unnamed node gets a
    short name. With ``matrix``, a layer is written XU rather than XWᵀ.
    """

    def __init__(
        self,
        roots: Sequence[Node],
        symbols: Mapping[Any, str] | None = None,
        digits: int = 3,
        formulas: bool = True,
        matrix: bool = False,
        modules: Iterable[Any] = (),
    ) -> None:
        self.symbols, self.digits = dict(symbols or {}), digits
        recorded = {id(node): node for node in ancestors(*roots)}
        scope = look_around(recorded)
        named = [*self.symbols, *(recorded[key] for key in scope.nodes)]
        self.graph = Snapshot(roots, named, recorded.values(), scope.array_name)
        self.uses_formulas, self._matrix = formulas, matrix
        self._shown = self.graph.nodes
        self.batch_axis = False  # whether the first axis of the data is written n
        self.variables = self._variables(scope)
        self.paths: dict[Node, str] = {}  # such as "0.weight"
        self.owners: dict[Node, Any] = {}  # the outermost module that holds each parameter
        self._module_names = {id(module): name for name, module in reversed(scope.modules)}
        for module in [*modules, *(module for _, module in scope.modules)]:
            self._read(module)

    def _variables(self, scope: Scope) -> dict[Node, Variable]:
        found = {n: scope.nodes[id(n)] for n in self.graph.nodes if id(n) in scope.nodes}
        found |= {leaf: Variable(k) for k, leaf in self.graph.constants.items() if type(k) is str}
        return found

    def _read(self, module: Any) -> None:
        for path, parameter in module.named_parameters():
            deeper = path.count(".") >= self.paths.get(parameter, "").count(".")
            if parameter in self.graph.operands and (parameter not in self.paths or deeper):
                self.paths[parameter], self.owners[parameter] = path, module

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
        known = {x: t for x in inputs if isinstance(x, Node) and (t := self._written(x))}
        return conventions.layer_names(self.units, known, self._holders())

    def _holders(self) -> dict[Node, str]:
        """The attribute or, among several models, the variable that holds each weight's layer."""
        several = len(set(map(id, self.owners.values()))) > 1
        holders = {}
        for node, path in self.paths.items():
            owner = self._module_names.get(id(self.owners[node]), "") if several else ""
            holder = [owner, *path.split(".")][-2]
            if holder and not holder.isdigit():
                holders[node] = holder
        return holders

    @cached_property
    def in_use(self) -> set[str]:
        """What the user calls things in this graph, whether or not a picture shows them."""
        labels = {str(node.label) for node in self.graph.nodes if node.label}
        held = {
            (v.name, v.indices and (0,)) for n, v in self.variables.items() if n not in self.paths
        }
        names = [*map(labelled, labels | set(self.symbols.values()))]
        return {term.text for term in names + [variable(name, 0, at) for name, at in held]}

    def spare_letter(self, choices: str) -> str:
        """A letter that no name in the picture uses, if possible one of these."""
        return self._all.letters.take(choices)

    def is_transposed(self, node: Node) -> bool:
        """Whether the node is a layer's weight that is shown as the U in XU."""
        return node in self._matrix_names[0] and len(node.shape) == 2

    def given(self, node: Node) -> Term | None:
        """The name that the user's code gives the node, if any."""
        if node in self.paths and node not in self.symbols and not node.label:
            path = self.paths[node]
            if path in self.symbols:
                return labelled(self.symbols[path], len(node.shape))
            usual = self._conventional.get(node)
            if usual and usual.text not in self.in_use:
                return usual
            return self._named(_as_variable(path), node)
        return self._written(node)

    def _written(self, node: Node) -> Term | None:
        if label := self.symbols.get(node) or node.label:
            return labelled(self.symbols.get(label, str(label)), len(node.shape))
        return self._named(self.variables[node], node) if node in self.variables else None

    def _named(self, name: Variable, node: Node) -> Term:
        if name.name in self.symbols and not name.indices:
            return labelled(self.symbols[name.name], len(node.shape))
        return variable(self.symbols.get(name.name, name.name), len(node.shape), name.indices)

    def has_name(self, node: Node) -> bool:
        """Whether the user's code names this very node, rather than a list that holds it."""
        own = node in self.variables and not self.variables[node].indices
        return own or bool(node.label) or node in self.symbols

    def family(self, node: Node) -> str:
        """The name of the list that holds the node, such as "scores", or else ""."""
        name = self.variables.get(node)
        return name.name if name and name.indices and node not in self.paths else ""

    def module_name(self, module: Any) -> str:
        """The variable or attribute that holds a module, or else its class."""
        held: dict[int, str] = {
            id(child): path
            for owner in {id(owner): owner for owner in self.owners.values()}.values()
            for path, child in owner.named_modules()
            if path and not path.isdigit()
        }
        return (held | self._module_names).get(id(module), type(module).__name__)

    def among(self, nodes: Iterable[Node]) -> "Names":
        """These names for a picture that shows only some nodes, given inputs first."""
        names = copy(self)
        names._shown = list(nodes)
        names.__dict__.pop("_all", None)
        return names

    @cached_property
    def _all(self) -> Naming:
        return Naming(self, self._shown, self._conventional, self.uses_formulas)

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
        if form_of(node) == "affine" and self.is_transposed(self.graph.operands[node][1]):
            product = notation.juxtapose(*operands[:2])
            return notation.add(product, operands[2]) if operands[2:] else product
        return notation.write(node, operands, symbols)


def _as_variable(path: str) -> Variable:
    """The last name in a module path, with the numbers after it: "block.w.0" is w₀."""
    parts = path.split(".")
    last = max((i for i, part in enumerate(parts) if not part.isdigit()), default=0)
    return Variable(parts[last], tuple(parts[last + 1 :]))
