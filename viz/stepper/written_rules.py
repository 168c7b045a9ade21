"""One op's derivative rules, written with the names of its inputs."""

from collections import ChainMap
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.shapes import reordered
from chalkgrad.autograd.vjp import dense, vjp
from chalkgrad.viz.formula import algebra, notation
from chalkgrad.viz.formula.expressions import Expression
from chalkgrad.viz.formula.from_graph import Reader
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.rule_recording import (
    leaf_copy,
    recording_rules,
    result_copy,
    tangent_share,
)

LONGEST_RULE = 110  # characters. A longer one is written as a Jacobian.


def is_scalar(node: Node) -> bool:
    """Whether the node's op took numbers and gave a number, and so has plain local derivatives."""
    return isinstance(node.op, Elementwise) and not node.shape


def unread(term: Term, node: Node) -> Expression:
    """A rule that is too long to write out, as one term of a sum."""
    return algebra.symbol(term.text, term, node.shape)


class Rules:
    """The rules of the op that made ``node``, run on copies of its inputs."""

    def __init__(self, node: Node, names: StepNames) -> None:
        self.node, self._names = node, names
        self._sources = names.graph.operands[node]
        pairs = list(zip(self._sources, node.operands, strict=True))
        self._inputs = [leaf_copy(seen, isinstance(source, Node)) for source, seen in pairs]
        self._out = result_copy(node, self._inputs)
        copies = zip([*self._inputs, self._out], [*self._sources, node], strict=True)
        self._originals: dict[Node, Node] = {t: x for t, x in copies if isinstance(x, Node)}
        self._named: dict[Node, Callable[[], Expression]] = {
            copy: partial(self._name, copy) for copy in self._originals
        }

    def _name(self, copy: Node) -> Expression:
        node, names = self._originals[copy], self._names
        if node.op is reordered and node.params["axes"] == (1, 0) and names.is_formula(node):
            (matrix,) = names.graph.inputs(node)  # so that (Kᵀ)ᵀ can become K
            return algebra.transpose(self._symbol(matrix), node.shape)
        if names.is_a_batch_of_one(node) and names.is_formula(node):
            example = self._symbol(names.graph.inputs(node)[0])
            if example.shape:
                return algebra.as_matrix(example, node.shape)
            return algebra.multiply(example, shape=node.shape)
        return self._symbol(node)

    def _symbol(self, node: Node) -> Expression:
        return algebra.symbol(id(node), self._names[node], node.shape)

    def _number(self, copy: Node) -> Expression:
        return algebra.symbol(id(self._originals[copy]), self._names.number(copy.value))

    @cached_property
    def _partials(self) -> dict[int, Operand]:
        op, positions = self._out.op, self.node.call.wanted
        assert isinstance(op, Elementwise)
        with recording_rules():
            found = op.slopes(positions, (*self._inputs, self._out))
        return {position: found[position] for position in positions}

    @cached_property
    def _readers(self) -> tuple[Reader, Reader]:
        numbers = {copy: partial(self._number, copy) for copy in self._originals}
        return Reader(self._named, self._names.symbols), Reader(numbers, self._names.symbols)

    def slope(self, position: int) -> Any:
        """An elementwise op's local derivative, as a number or an array."""
        found = self._partials[position]
        data = np.asarray(found.value if isinstance(found, Node) else found, float)
        return data if data.ndim else float(data)

    def slope_terms(self, position: int) -> list[Term]:
        """A scalar op's local derivative: in symbols, with the numbers put in, and worked out."""
        found = (read.if_short(self._partials[position], LONGEST_RULE) for read in self._readers)
        return [*(x.term for x in found if x), self._names.number(self.slope(position))]

    def backward(self, g: Any, positions: list[int]) -> tuple[Node, dict[int, Operand]]:
        """A copy of the gradient g, and what the rules record as they pass it to the inputs."""
        copy = leaf_copy(g)
        with recording_rules():
            parts = [dense(part, x) for x, part in vjp(self._out, copy, positions, on_nodes=True)]
        return copy, dict(zip(positions, parts, strict=True))

    def forward(self, position: int, tangent: Any) -> tuple[Node, Operand]:
        """A copy of one input's tangent, and its share in the tangent of the result."""
        copy = leaf_copy(np.asarray(tangent, float))
        return copy, tangent_share(self._out, position, copy)

    def read(self, recorded: Operand, copy: Node, name: Term) -> Expression | None:
        """What ``backward`` or ``forward`` recorded, with a name for its copy. None if too long."""
        own: dict[Node, Callable[[], Expression]] = {}
        own[copy] = lambda: algebra.derivative(name, copy.shape)
        reader = Reader(ChainMap(own, self._named), self._names.symbols)
        rule = reader.if_short(recorded, LONGEST_RULE)
        has_one_example = any(map(self._names.is_a_batch_of_one, self._originals.values()))
        if rule and has_one_example and len(rule.shape) == 2 and rule.shape[0] == 1 < rule.shape[1]:
            vector = algebra.for_one_example(rule)
            return algebra.as_matrix(vector, rule.shape) if vector else rule
        return rule

    def by_jacobian(self, position: int, name: Term, backward: bool = True) -> Term:
        """The rule in the form that fits every op."""
        jacobian = self._names.derivative(self.node, self._sources[position])
        return notation.dotted(notation.transpose(jacobian) if backward else jacobian, name)
