"""The passes as a lecturer takes them: a line at a time, and back to each name in each line."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial, reduce
from operator import add
from typing import Any

import numpy as np

from chalkgrad.autograd.gradients import Gradients, walk_back
from chalkgrad.autograd.node import Node, Operand, read_only
from chalkgrad.autograd.ops.matrices import matmul, outer_product
from chalkgrad.autograd.vjp import dense, vjp
from chalkgrad.viz.formula import algebra, notation
from chalkgrad.viz.formula.expressions import Expression
from chalkgrad.viz.formula.from_graph import Reader
from chalkgrad.viz.formula.notation import dotted, equal
from chalkgrad.viz.formula.small_arrays import WRITTEN_OUT, fits
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.units import starts_a_sum
from chalkgrad.viz.stepper import array_working
from chalkgrad.viz.stepper.explanations import Explainer, Tangents
from chalkgrad.viz.stepper.named_lines import LineNames
from chalkgrad.viz.stepper.passes import Edge, Passes
from chalkgrad.viz.stepper.rule_recording import (
    copy_results,
    leaf_copy,
    recorded_gradient,
    recording_rules,
    tangent_share,
)
from chalkgrad.viz.stepper.step import Explanation
from chalkgrad.viz.stepper.written_rules import LONGEST_RULE, is_scalar, unread


class LinePasses(Passes):
    """The ``results`` are those of the lines, and an edge leads from a line to a name in it.

    No step is spent on ∂L/∂L = 1.
    """

    def __init__(self, names: LineNames, wrt: Sequence[Node] | None) -> None:
        super().__init__(names.graph, wrt)
        self._names, self.results = names, list(names.lines)

    @cached_property
    def edges(self) -> list[Edge]:
        return [Edge(x, line) for line in self._lines_back for x in self._reached(line)]

    @cached_property
    def _lines_back(self) -> list[Node]:
        return [x for x in reversed(self.results) if self.goes_back and x in self._positions]

    @cached_property
    def _waiting(self) -> Iterator[Node]:
        return iter(self._lines_back)

    def _reached(self, line: Node) -> list[Node]:
        """The names in a line that get a gradient from it."""
        reached = {line}
        for node in reversed(self._names.lines[line]):
            positions = self._positions.get(node, ()) if node in reached else ()
            reached.update(self.graph.operands[node][i] for i in positions)
        return [x for x in self._names.inputs(line) if x in reached]

    @cached_property
    def arrivals(self) -> dict[Node, list[int]]:
        seed = {self.root: [len(self.results)]} if self.edges else {}
        return seed | super().arrivals

    def is_computed(self, node: Node, step: int) -> bool:
        return super().is_computed(self._names.line_of.get(node, node), step)

    def gradient(self, node: Node, step: int) -> Any:
        if node is self.root:
            return read_only(self._seed) if self.edges and step >= len(self.results) else None
        return super().gradient(node, step)

    def _start(self) -> None:
        self._running.sums[self.root] = self._seed

    def _pass_back(self, via: Node) -> None:
        shares = self.through(via, self._running.total(via))
        for node in self._reached(via):
            self._add(shares.total(node))

    def through(self, line: Node, g: Any) -> Gradients:
        """What a line passes back to its names, if its own gradient is g."""
        shares = Gradients()
        shares.add([(line, g)])

        def pass_back(node: Node) -> None:
            if node in self._positions and (total := shares.total(node)) is not None:
                positions = self._positions[node]
                for i, (_, part) in zip(positions, vjp(node, total, positions), strict=True):
                    source = self.graph.operands[node][i]
                    shares.add([(source, dense(part, source))])

        walk_back(self._names.lines[line][::-1], pass_back)
        return shares


class _Line:
    """A copy of a line, on which the ops' rules can be recorded and then read as formulas."""

    def __init__(self, result: Node, names: LineNames) -> None:
        self.result, self._names = result, names
        graph = names.graph
        self._copies: dict[Node, Node] = {
            x: leaf_copy(graph.value(x)) for x in names.inputs(result)
        }
        self._named = [*self._copies, result]
        copy_results(names.lines[result], graph, self._copies)

    def recorded(self, node: Node, g: Node | None = None) -> Operand:
        """What the line passes back to a name. Without g, that is its local derivative."""
        return recorded_gradient(self._copies[self.result], self._copies[node], g)

    @recording_rules()
    def tangent(self, source: Node, tangent: Node) -> Operand:
        """What the tangent of one name adds to the tangent of the line."""
        found: dict[Node, Operand] = {self._copies[source]: tangent}
        for copy in map(self._copies.__getitem__, self._names.lines[self.result]):
            moving = [i for i in copy.call.wanted if copy.inputs[i] in found]
            if shares := [tangent_share(copy, i, found[copy.inputs[i]]) for i in moving]:
                found[copy] = reduce(add, shares)
        return found.get(self._copies[self.result], np.zeros(self.result.shape))

    def read(
        self, recorded: Operand, g: tuple[Node, Term] | None = None, in_numbers: bool = False
    ) -> Expression | None:
        """What was recorded, as a formula, if it is short. g is a copied gradient and its name."""
        known: dict[Node, Callable[[], Expression]] = {
            self._copies[x]: partial(self._symbol, x, in_numbers) for x in self._named
        }
        if g:
            known[g[0]] = partial(algebra.derivative, g[1], g[0].shape)
        taken = {self._names[x].text for x in self._named}
        reader = Reader(known, self._names.symbols, frozenset(self._copies.values()), taken)
        return reader.if_short(recorded, LONGEST_RULE)

    def _symbol(self, node: Node, in_numbers: bool) -> Expression:
        names = self._names
        symbol = algebra.symbol(id(node), names[node], node.shape)
        if in_numbers:
            return algebra.in_place_of(symbol, names.number(names.graph.value(node)))
        return symbol


class LineExplainer(Explainer):
    """Explains a whole line as one op. A name with one use gets =, where an edge has +=."""

    names: LineNames
    passes: LinePasses

    def __init__(self, passes: LinePasses, names: LineNames) -> None:
        super().__init__(passes, names)
        self._latest_line: _Line | None = None

    def _line(self, edge: Edge) -> _Line:
        assert edge.via is not None
        if self._latest_line is None or self._latest_line.result is not edge.via:
            self._latest_line = _Line(edge.via, self.names)
        return self._latest_line

    def is_scalar(self, result: Node) -> bool:
        return all(map(is_scalar, self.names.lines[result]))

    def slope(self, edge: Edge) -> float | None:
        if edge.via is None or not self.is_scalar(edge.via):
            return None
        return float(self.passes.through(edge.via, 1.0).total(edge.node))

    def local(self, edge: Edge) -> Term:
        return self.names.derivative(self._line(edge).result, edge.node)

    def _recorded(self, edge: Edge, g: Term) -> tuple[Operand, Expression | None]:
        line = self._line(edge)
        if line.result is self.passes.root:  # Its own gradient is 1, which is not written.
            recorded = line.recorded(edge.node)
            return recorded, line.read(recorded)
        copy = leaf_copy(self.passes.gradient(line.result, len(self.passes)))
        recorded = line.recorded(edge.node, copy)
        return recorded, line.read(recorded, (copy, g))

    def rule(self, edge: Edge, g: Term) -> Expression | None:
        return self._recorded(edge, g)[1]

    def long_rule(self, edge: Edge, g: Term) -> Term:
        local = self.local(edge)
        return local if edge.via is self.passes.root else dotted(notation.transpose(local), g)

    def tangent_shares(self, node: Node, tangents: Tangents) -> Iterator[tuple[Expression, Any]]:
        line = _Line(node, self.names)
        for source, (name, tangent) in tangents.items():
            copy = leaf_copy(np.asarray(tangent, float))
            share = line.tangent(source, copy)
            long = dotted(self.names.derivative(node, source), name)
            written = line.read(share, (copy, name)) or unread(long, node)
            yield written, share.value if isinstance(share, Node) else share

    def _forward(self, node: Node) -> Explanation:
        names, out = self.names, self.names.graph.value(node)
        if len(names.lines[node]) == 1:
            return super()._forward(node)
        if self.is_scalar(node):
            numbers = self._in_numbers(node)
            return Explanation(equal(names.equation(node), numbers, names.number(out)))
        if not node.shape:
            return Explanation(equal(names.equation(node), names.number(out)))
        entries = array_working.with_entries([], out)
        entries = [names[node], array_working.EQUALS, *entries] if entries else []
        shapes = array_working.with_shapes([], out)
        return Explanation(names.equation(node), shapes=shapes, entries=entries)

    def _in_numbers(self, node: Node) -> Term:
        if starts_a_sum(node):  # The formula leaves out the 0 with which `sum` begins.
            return self._number_for(self.names.graph.operands[node][1], node.operands[1])
        return super()._in_numbers(node)

    def _is_spelt_out(self, operand: Operand) -> bool:
        is_result = isinstance(operand, Node) and operand.op is not None
        return is_result and operand not in self.names.lines

    def _name_for(self, operand: Node) -> Term:
        names = self.names
        return names.definition(operand) if self._is_spelt_out(operand) else names[operand]

    def _number_for(self, operand: Operand, seen: Any) -> Term:
        return self._in_numbers(operand) if self._is_spelt_out(operand) else self.names.number(seen)

    def _adding(self, edge: Edge, amount: Term) -> Term:
        if len(self.passes.arrivals[edge.node]) > 1:
            return super()._adding(edge, amount)
        return equal(self.names.gradient(edge.node), amount)

    def _scalar(self, step: int, edge: Edge) -> Explanation:
        names, line, local = self.names, self._line(edge), self.local(edge)
        recorded = line.recorded(edge.node)
        read = [line.read(recorded, in_numbers=in_numbers) for in_numbers in (False, True)]
        slope = [*(x.term for x in read if x), names.number(self.slope(edge))]
        g, added = names.gradient(line.result), names.number(self.passes.contribution(step))
        definition = names.equation(line.result)
        if line.result is self.passes.root:
            amount = equal(*slope)
            return Explanation(self._adding(edge, amount), self.now(step), definition=definition)
        if read[0] and read[0].is_number and abs(read[0].coefficient) == 1:
            amount = equal(g if read[0].coefficient > 0 else notation.negate(g), added)
        else:
            incoming = names.number(self.passes.gradient(line.result, step))
            amount = equal(dotted(g, local), dotted(incoming, slope[-1]), added)
        return Explanation(
            self._adding(edge, amount),
            self.now(step),
            definition=definition,
            slope=equal(local, *slope),
        )

    def _array(self, step: int, edge: Edge) -> Explanation:
        names, via = self.names, self._line(edge).result
        g, added = names.gradient(via), self.passes.contribution(step)
        recorded, rule = self._recorded(edge, g)
        amount = rule.term if rule else self.long_rule(edge, g)
        entries: list[array_working.Piece] = []
        if not edge.node.shape:
            amount = equal(amount, names.number(added))
        elif fits(edge.node.shape, WRITTEN_OUT):
            before = self.passes.gradient(edge.node, step - 1)
            entries = array_working.with_entries(self._pieces(via, recorded), added, before)
            entries = [array_working.EQUALS, *entries] if len(entries) == 1 else entries
        return Explanation(
            self._adding(edge, amount),
            self.now(step),
            array_working.with_shapes([], added),
            names.equation(via),
            remark=self._scatter_remark(amount),
            entries=entries,
        )

    def _pieces(self, via: Node, recorded: Operand) -> list[array_working.Piece]:
        """The last op of a rule with its operands, unless tidying the formula has done it away."""
        is_plain = len(self.names.lines[via]) == 1 and via is not self.passes.root
        is_matrix_product = isinstance(recorded, Node) and recorded.op in (matmul, outer_product)
        is_kept = is_plain or is_matrix_product
        return array_working.pieces_of(recorded, self.names) if is_kept else []
