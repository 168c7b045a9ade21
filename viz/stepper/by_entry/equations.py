"""What a step says about one entry: its sum written out, or where its gradient goes."""

from typing import NamedTuple

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.notation import ELLIPSIS, GROWS_BY, dotted, equal
from chalkgrad.viz.formula.terms import Binding, Term, number
from chalkgrad.viz.stepper import array_working
from chalkgrad.viz.stepper.by_entry.arrays import count, spread
from chalkgrad.viz.stepper.by_entry.operation import Operation, key_of
from chalkgrad.viz.stepper.step import Explanation

_MOST_TERMS = 100  # A longer sum is written with ⋯.
_MAX, _TIMES = Term("max", r"\mathrm{max}"), Term(" · ", r"\cdot")


class WrittenSum(NamedTuple):
    """name = terms = value, where the terms are added and divided, or their largest is taken."""

    name: Term
    terms: list[list[Term]]  # each with its factors
    bias: Term | None
    divisor: int | None
    takes_largest: bool
    value: Term

    def abridged(self, most: int) -> "WrittenSum":
        if len(self.terms) <= most:
            return self
        return self._replace(terms=[*self.terms[: most - 2], [ELLIPSIS], self.terms[-1]])

    def listed(self) -> list[Term]:
        """The terms and the bias. A negative number in a sum or a product is in parentheses."""
        if self.takes_largest:
            return [factors[0] for factors in self.terms]
        terms = [*self.terms, [self.bias]] if self.bias else self.terms
        return [_product(factors) for factors in terms] or [number(0)]

    @property
    def equation(self) -> Term:
        if self.takes_largest:
            return equal(self.name, notation.call(_MAX, *self.listed(), in_full=True), self.value)
        total = notation.add(*self.listed())
        total = notation.divide(total, number(self.divisor)) if self.divisor else total
        return equal(self.name, total, self.value)


def _product(factors: list[Term]) -> Term:
    each = [notation.after_sign(factor, Binding.POWER) for factor in factors]
    text, latex = "·".join(x.text for x in each), r" \cdot ".join(x.latex for x in each)
    return each[0] if len(each) == 1 else Term(text, latex, Binding.PRODUCT)


def written_sum(op: Operation, entry: int) -> WrittenSum:
    written, index = op.names.number, op.index(entry)
    order = [position for position in op.order if position in op.factors]
    terms = [[written(op.inputs[i].at(term[i])) for i in order] for term in op.terms(entry)]
    bias = None
    if op.bias is not None and op.bias < len(op.inputs):
        bias = written(op.inputs[op.bias].values[key_of(op.parts(entry)[op.bias])].item())
    name, value = op.result.written(index), written(op.result.at(index))
    said = WrittenSum(name, terms, bias, op.divisor(entry), op.entries.takes_largest, value)
    return said.abridged(6) if len(terms) > _MOST_TERMS else said


def forward(op: Operation, entry: int) -> Explanation:
    remark = ""
    if (winner := op.winner(entry)) is not None:
        x = op.inputs[0]
        if sum(x.at(place) == x.at(winner) for (place,) in op.terms(entry)) > 1:
            remark = "and at a tie the first wins"
    if any(len(at) > 1 and at.step < 0 for part in op.parts(entry) for at in spread(part)):
        remark = "which reads the kernel from its end"
    definition = equal(op.result.name, op.definition)
    return Explanation(written_sum(op, entry).equation, definition=definition, remark=remark)


def backward(op: Operation, entry: int, position: int, before: Array | None) -> Explanation:
    """``before`` is the input's gradient so far, in the shape that the op saw."""
    names, target, part = op.names, op.inputs[position], op.reached(entry, position)
    loss, index = names[op.passes.root], op.index(entry)
    if not count(part):
        return _nothing_added(op, entry, position)
    amount = notation.derivative(loss, op.result.written(index))
    g = in_numbers = names.number(op.incoming[index])
    added = op.contribution(entry, position)[key_of(part)]
    pieces: list[array_working.Piece] = []
    if (partner := op.partner(position)) is not None:
        other, its_part = op.inputs[partner], op.reached(entry, partner)
        amount, slopes = dotted(amount, other.written(its_part)), other.values[key_of(its_part)]
        in_numbers = dotted(
            g, names.number(slopes.item()) if slopes.size == 1 else other.written(its_part)
        )
        pieces = [g, _TIMES, _as_shown(op, position, slopes.reshape(added.shape))]
    elif divisor := op.divisor(entry):
        amount = dotted(amount, notation.divide(number(1), number(divisor), stacked=True))
        in_numbers = notation.divide(g, number(divisor))

    old = None if before is None else before[key_of(part)]
    sides, now, entries = [amount, in_numbers], None, []
    if added.size == 1 or partner is None:
        sides.append(names.number(added.flat[0]))
    if added.size > 1:
        earlier = None if old is None else _as_shown(op, position, old)
        entries = array_working.with_entries(pieces, _as_shown(op, position, added), earlier)
    elif old is not None:
        a, b = old.item(), added.item()
        now = equal(notation.add(names.number(a), names.number(b)), names.number(a + b))
    grows = notation.derivative(loss, target.written(part))
    equation = notation.related(GROWS_BY, grows, equal(*sides))
    return Explanation(equation, now, remark=_remark(op, entry, position), entries=entries)


def _nothing_added(op: Operation, entry: int, position: int) -> Explanation:
    node, name = op.inputs[position].node, op.result.written(op.index(entry))
    assert node is not None
    unused = notation.derivative(name, op.inputs[position].name)
    equation = notation.related(GROWS_BY, op.names.gradient(node), number(0))
    return Explanation(equation, slope=equal(unused, number(0)))


def _as_shown(op: Operation, position: int, block: Array) -> Array:
    """Some entries of an input as a matrix that stands as they do, if they lie in one grid."""
    if block.size > np.prod(block.shape[-2:]):
        return block
    return op.inputs[position].grid(block, (0,) * (block.ndim - 2))


def _remark(op: Operation, entry: int, position: int) -> str:
    remarks, target = [], op.inputs[position]
    if op.entries.takes_largest:
        remarks.append("only the winner gets the gradient")
    elif position in op.factors and spread(op.parts(entry)[0]) != spread(op.parts_inside(entry)[0]):
        remarks.append("padding gets no gradient" if position == 0 else "padding adds nothing")
    if len(op.passes.arrivals[op.sources[position][-1]]) > 1:
        remarks.append(f"{target.name} is also used elsewhere, and its gradient adds up every use")
    return "; ".join(remarks)
