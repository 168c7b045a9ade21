"""What each step says: its equation in symbols, and then in numbers."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops.indexing import scatter
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.expressions import Expression
from chalkgrad.viz.formula.notation import dotted, equal
from chalkgrad.viz.formula.small_arrays import WRITTEN_OUT, fits
from chalkgrad.viz.formula.terms import Term, number
from chalkgrad.viz.graph.units import form_of
from chalkgrad.viz.stepper import array_working
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.passes import Edge, Passes
from chalkgrad.viz.stepper.step import Explanation
from chalkgrad.viz.stepper.written_rules import Rules, is_scalar, unread

Tangents = Mapping[Node, tuple[Term, Any]]  # for some nodes, the name and the numbers

_SCATTER = "scatter puts 0 everywhere else"


class _Op:
    """What the edges into one result share. They come in a row, so it is worked out once."""

    def __init__(self, node: Node, passes: Passes, names: StepNames) -> None:
        self.node, self.rules, self._passes = node, Rules(node, names), passes
        self.definition = None if names.is_formula(node) else names.equation(node)
        self.uses = Counter(map(id, names.graph.operands[node]))
        self.g = passes.gradient(node, len(passes))

    @cached_property
    def recorded(self) -> tuple[Node, dict[int, Operand]]:
        return self.rules.backward(self.g, list(self.node.call.wanted))


class Explainer:
    """Gives the Explanation of a step, when it is called with the step's number."""

    def __init__(self, passes: Passes, names: StepNames) -> None:
        self.passes, self.names = passes, names
        self._latest: _Op | None = None

    def __call__(self, step: int) -> Explanation:
        edge = self.passes.edge(step)
        if edge is None:
            return self._forward(self.passes.results[step])
        if edge.via is None:
            seed = equal(self.names.gradient(edge.node), number(1))
            return Explanation(seed, remark="the backward pass starts here")
        return self._scalar(step, edge) if self.is_scalar(edge.via) else self._array(step, edge)

    def is_scalar(self, result: Node) -> bool:
        """Whether the result's step takes numbers and gives a number."""
        return is_scalar(result)

    def _op(self, edge: Edge) -> _Op:
        assert edge.via is not None
        if self._latest is None or self._latest.node is not edge.via:
            self._latest = _Op(edge.via, self.passes, self.names)
        return self._latest

    def slope(self, edge: Edge) -> float | None:
        """The local derivative along an edge between two numbers."""
        if edge.via is None or not is_scalar(edge.via):
            return None
        return float(self._op(edge).rules.slope(edge.position))

    def local(self, edge: Edge) -> Term:
        """∂c/∂b. Each edge of x·x has its own, marked with its place."""
        op = self._op(edge)
        term = self.names.derivative(op.node, edge.node)
        if op.uses[id(edge.node)] == 1:
            return term
        return notation.subscripted(term, number(edge.position + 1))

    def rule(self, edge: Edge, g: Term) -> Expression | None:
        """What the edge passes back of a gradient called g. None if it is too long to read."""
        op = self._op(edge)
        copy, parts = op.recorded
        return op.rules.read(parts[edge.position], copy, g)

    def long_rule(self, edge: Edge, g: Term) -> Term:
        """The same as a Jacobian times g, which fits every op."""
        return self._op(edge).rules.by_jacobian(edge.position, g)

    def tangent_shares(self, node: Node, tangents: Tangents) -> Iterator[tuple[Expression, Any]]:
        """In forward mode, what each input adds to the node's tangent: a formula and numbers."""
        rules, sources = Rules(node, self.names), self.names.graph.operands[node]
        for position in (i for i in node.call.wanted if sources[i] in tangents):
            name, tangent = tangents[sources[position]]
            copy, share = rules.forward(position, tangent)
            written = rules.read(share, copy, name)
            written = written or unread(rules.by_jacobian(position, name, backward=False), node)
            yield written, share.value if isinstance(share, Node) else share

    def _forward(self, node: Node) -> Explanation:
        names, out = self.names, self.names.graph.value(node)
        if is_scalar(node):
            numbers = self._in_numbers(node)
            return Explanation(equal(names.equation(node), numbers, names.number(out)))
        pieces = array_working.pieces_of(node, names, as_written=True)
        equation = names.equation(node)
        entries = array_working.with_entries(pieces, out)
        if not node.shape:
            equation = equal(equation, names.number(out))
            entries = entries if len(entries) > 1 else []
        return Explanation(equation, shapes=array_working.with_shapes(pieces, out), entries=entries)

    def _in_numbers(self, node: Node) -> Term:
        """The op on its numbers. x * 2 is written 2x, and its numbers must keep that order."""
        names = self.names
        operands = names.graph.operands[node]
        terms = list(map(self._number_for, operands, node.operands))
        if form_of(node) == "product" and not isinstance(operands[1], Node):
            first = self._name_for(operands[0])
            terms = terms[::-1] if notation.is_coefficient(terms[1], first) else terms
        return names.write(node, terms)

    def _name_for(self, operand: Node) -> Term:
        return self.names[operand]

    def _number_for(self, operand: Operand, seen: Any) -> Term:
        return self.names.number(seen)

    def _adding(self, edge: Edge, amount: Term) -> Term:
        return notation.related(notation.GROWS_BY, self.names.gradient(edge.node), amount)

    def now(self, step: int) -> Term | None:
        """3 + 2 = 5, if the step adds to a number that an earlier step began."""
        edge = self.passes.edge(step)
        if edge is None or edge.node.shape:
            return None
        if (before := self.passes.gradient(edge.node, step - 1)) is None:
            return None
        amounts = before, self.passes.contribution(step), self.passes.gradient(edge.node, step)
        old, added, new = map(self.names.number, amounts)
        return equal(notation.add(old, added), new)

    def _which_input(self, edge: Edge) -> str:
        """Tells the two edges of x·x apart."""
        is_repeated = self._op(edge).uses[id(edge.node)] > 1
        return f"counting only input {edge.position + 1}" if is_repeated else ""

    def _scatter_remark(self, rule: Term) -> str:
        return _SCATTER if scatter.notation.symbol in rule.symbols else ""

    def _scalar(self, step: int, edge: Edge) -> Explanation:
        """The chain rule between numbers: the incoming gradient times the local derivative."""
        names, op = self.names, self._op(edge)
        local, slope = self.local(edge), op.rules.slope_terms(edge.position)
        amount = equal(
            dotted(names.gradient(op.node), local),
            dotted(names.number(op.g), slope[-1]),
            names.number(self.passes.contribution(step)),
        )
        return Explanation(
            self._adding(edge, amount),
            self.now(step),
            definition=op.definition,
            slope=equal(local, *slope),
            remark=self._which_input(edge),
        )

    def _array(self, step: int, edge: Edge) -> Explanation:
        """The op's vector-Jacobian product, with its shapes and, if they are few, its entries."""
        op, g = self._op(edge), self.names.gradient(self._op(edge).node)
        rule, added = self.rule(edge, g), self.passes.contribution(step)
        amount = rule.term if rule else self.long_rule(edge, g)
        pieces = array_working.pieces_of(op.recorded[1][edge.position], self.names) if rule else []
        if edge.node.shape:
            few = fits(edge.node.shape, WRITTEN_OUT)
            before = self.passes.gradient(edge.node, step - 1) if few else None
            entries = array_working.with_entries(pieces, added, before)
        else:
            amount, entries = equal(amount, self.names.number(added)), []
        return Explanation(
            self._adding(edge, amount),
            self.now(step),
            array_working.with_shapes(pieces, added),
            op.definition,
            remark=self._scatter_remark(amount) or self._which_input(edge),
            entries=entries,
        )
