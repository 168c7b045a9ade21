"""Folding the nodes that lead to a result into it, as a line of code does."""

import re
from collections.abc import Iterator

from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.viz.formula.notation import is_abridged
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.folding.parts import Group, Part, merged, users_of
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.units import form_of, is_activation, is_loss

_LONGEST_LINE = 32  # characters, with a subscript of any length as two, and ⁽¹⁾ as one
_LONGEST_TOTAL = 48  # A sum of names is easy to read, and would be tangled in two lines.
_SHORT_NAME = Term("v₁", "v_1")  # as long as the one that a result will get


def by_formula(parts: list[Part], names: Names) -> list[Part]:
    """Write unnamed results that are used once into the formula that uses them. Nothing is hidden:
    the four nodes behind h₁ become the one card h₁ = tanh(Wh₀ + Ux₀)."""
    plain = [part.nodes[0] for part in parts if part.kind == "node" and part.inputs]
    lines = _Lines(names, [node for node in plain if not is_abridged(node)])
    groups: dict[Part, Group] = {}
    heads: dict[Node, Node] = {}
    for part in reversed(parts):
        node = part.nodes[0]
        if node in lines.nodes:
            heads[node] = heads[names.graph.users[node][0]] if node in lines.inlined else node
            groups[part] = "formula", id(heads[node])
    return merged(parts, groups)


class _Lines:
    """Breaks a calculation into lines where a lecturer would: after each layer, before two long
    branches meet, and wherever else a line would grow too long."""

    def __init__(self, names: Names, nodes: list[Node]) -> None:
        self._names, self._graph = names, names.graph
        self._weighings = {unit.nodes[0] for unit in names.units}
        self._roots = set(names.graph.roots)
        self.nodes = set(nodes)
        self.inlined: set[Node] = set()  # those that stand inside their user's formula
        self._totals: set[Node] = set()  # sums of other lines
        for node in nodes:
            self._add(node)

    def _add(self, node: Node) -> None:
        operands = [x for x in self._graph.inputs(node) if self._may_inline(x)]
        if node in self._weighings or is_loss(node):
            operands = [x for x in operands if self._weighings.isdisjoint(self._line(x))]
        branches = {x for x in operands if x in self._totals or len([*self._line(x)]) > 1}
        if len(branches) > 1:  # Each gets a line, but a total grows in one: v₁ + v₂ + v₃.
            operands = [x for x in operands if x in self._totals or x not in branches]
            if form_of(node) == "sum":
                self._totals.add(node)
        self.inlined.update(operands)
        # An activation stays with its sum, even if that makes the line a little long.
        longest = _LONGEST_LINE + (10 if self._activates_a_sum(node) else 0)
        if all(form_of(x) in ("sum", "fraction") for x in self._line(node)):
            longest = _LONGEST_TOTAL
        while (inner := [*self._line(node)][1:]) and self._length(node) > longest:
            if is_activation(node, self._graph) and form_of(inner[0]) == "affine":
                inner = inner[1:] or inner  # A layer stays whole, and its input gets a name.
            self.inlined.remove(max(inner, key=self._worth_a_name))

    def _may_inline(self, node: Node) -> bool:
        used_once = len(self._graph.users[node]) == 1 and node not in self._roots
        return used_once and node in self.nodes and not self._names.given(node)

    def _line(self, node: Node) -> Iterator[Node]:
        """The node, and those written into its formula."""
        yield node
        for source in self._graph.inputs(node):
            if source in self.inlined:
                yield from self._line(source)

    def _activates_a_sum(self, node: Node) -> bool:
        return is_activation(node, self._graph) and form_of(self._graph.inputs(node)[0]) == "sum"

    def _worth_a_name(self, node: Node) -> tuple[bool, int]:
        return self._activates_a_sum(node), self._length(node)

    def _length(self, node: Node) -> int:
        formula = self._names.spelt_out(node, self.inlined, self._name)
        return len(formula.text)

    def _name(self, node: Node) -> Term:
        name = self._names.given(node) or _SHORT_NAME
        return Term(
            re.sub(r"(?<=^.)_.*", "__", re.sub("[⁽⁾]", "", name.text)), name.latex, name.binding
        )


def by_name(parts: list[Part], names: Names) -> list[Part]:
    """Hide the unnamed results in the named ones that they lead to, however many they are."""
    nodes = names.graph.nodes
    named = {node for node in nodes if node.op and names.has_name(node)}
    unnamed = {node for node in nodes if not names.has_name(node) and node not in names.variables}
    if len(named) < 3:  # Too little would be left to make a picture.
        return parts
    # Layers keep their own cards.
    unnamed -= {n for p in parts if p.kind in ("layer", "module", "weights") for n in p.nodes}
    return _into(parts, names, named, unnamed - set(names.paths))


def one_result(parts: list[Part], names: Names, result: Node) -> list[Part]:
    """Hide in this result all that serves only to make it."""
    return _into(parts, names, {result}, set(ancestors(result)))


def _into(parts: list[Part], names: Names, heads: set[Node], foldable: set[Node]) -> list[Part]:
    users, roots = users_of(parts), set(names.graph.roots)
    groups: dict[Part, Group] = {}
    for part in reversed(parts):
        node = part.nodes[-1]
        homes = {groups.get(user) for user in users[part]}
        if node in heads:
            groups[part] = "step", id(node)
        elif node in foldable and node not in roots and len(homes) == 1 and (home := homes.pop()):
            groups[part] = home
    return merged(parts, groups)
