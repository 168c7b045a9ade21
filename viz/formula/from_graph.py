"""From recorded ops to tidy formulas."""

import math
from collections.abc import Callable, Container, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node, Operand, by_serial
from chalkgrad.autograd.op import Elementwise, Op
from chalkgrad.autograd.ops import (
    arithmetic,
    chain,
    choices,
    exponentials,
    indexing,
    losses,
    matrices,
    reductions,
    shapes,
    softmax,
    sums,
)
from chalkgrad.viz.formula import algebra, notation
from chalkgrad.viz.formula.expressions import Expression, Kind, TooLong
from chalkgrad.viz.formula.settings import settings_of, swaps_last_axes, word
from chalkgrad.viz.formula.terms import Term, format_shape, number
from chalkgrad.viz.graph.snapshot import passed_on

_LN = Term("ln", r"\mathrm{ln}")
_ZEROS = Term("𝟎", r"\mathbf{0}")
_MULTIPLES_OF_PI = (0.25, 0.5, 1, 2, 4, -0.5, -1, -2)
_LOGARITHMS = {math.log(base): base for base in (2, 10)}
_ROW_WISE = (softmax.softmax_over, losses.one_hot, reductions.sum_over)
_MOST_LISTED = 6  # entries of an array that has no name


class Reader:
    """Writes nodes as formulas.

    known       the nodes at which it stops, each with a function that gives its symbol
    symbols     the user's names for ops
    as_written  the user's own results, whose factors keep their order. Others come from rules
    taken       the names of nodes, for which an entry such as x₀ must not be mistaken
    """

    def __init__(
        self,
        known: Mapping[Node, Callable[[], Expression]],
        symbols: Mapping[Any, str],
        as_written: frozenset[Node] = frozenset(),
        taken: Container[str] = (),
    ) -> None:
        self._taken = taken
        self._known, self._symbols, self._as_written = known, symbols, as_written
        self._read: dict[Node, Expression] = {}

    def __call__(self, result: Operand) -> Expression:
        if not isinstance(result, Node):
            return _literal(result)
        found, seen = [result], {result}
        for node in found:  # The list grows as it is read, so there is no recursion.
            if node not in self._known and node not in self._read:
                new = {x: None for x in node.inputs if isinstance(x, Node) and x not in seen}
                found.extend(new)
                seen.update(new)
        for node in sorted(found, key=by_serial):
            if node not in self._read:
                self._read[node] = self._known[node]() if node in self._known else self._new(node)
        return self._read[result]

    def if_short(self, result: Operand, longest: int) -> Expression | None:
        """The formula, unless it has more than so many characters."""
        try:
            expression = self(result)
        except TooLong:
            return None
        return expression if len(expression.term.text) <= longest else None

    def _new(self, node: Node) -> Expression:
        if node.op is None:
            return _literal(node.value)
        parts = list(map(self._operand, node.inputs))
        if node not in self._as_written and (plain := self._without_safeguard(node)):
            return plain
        tidy = None
        if node.op.built_in and node.op.name not in self._symbols:
            if node.op.kind == "copy" and node.op.differentiable and _is_float(node):
                tidy = parts[0]
            elif isinstance(node.op, Elementwise):
                tidy = _entrywise(node.op, parts, node in self._as_written)
            else:
                tidy = _structural(node, parts, node in self._as_written)
        if tidy is None and all(part.is_number for part in parts) and not node.shape:
            is_whole = float(node.value).is_integer()  # ln 1 is worked out, but not ln 2
            tidy = _literal(node.value) if is_whole else None
        return tidy or self._as_it_stands(node, parts)

    def _without_safeguard(self, node: Node) -> Expression | None:
        """Some rules take a detour for the sake of floats, which a blackboard can do without."""
        if (position := passed_on(node)) is not None:
            return self._read[node.inputs[position]]
        return self._divisor(node) or self._centred(node) or self._softmax_entry(node)

    def _divisor(self, node: Node) -> Expression | None:
        """x + [x = 0] keeps a rule from dividing by 0. Where x is not 0, it is x."""
        if not (terms := self._inputs(node, arithmetic.add)):
            return None
        x, test = terms
        compared = self._inputs(test, choices.equal)
        return self._read[x] if compared and compared[0] is x and not test.value.any() else None

    def _centred(self, node: Node) -> Expression | None:
        """(x − c) − mean(x − c) loses fewer digits than x − mean(x), which it equals."""
        if not (terms := self._inputs(node, arithmetic.sub)):
            return None
        shifted, mean = terms
        shift = self._inputs(shifted, arithmetic.sub)
        averaged = self._inputs(mean, reductions.mean_over)
        if not (shift and averaged and averaged[0] is shifted and mean.params["keepdims"]):
            return None
        x, c = shift
        if not isinstance(x, Node) or (x.shape, np.shape(c)) != (node.shape, mean.shape):
            return None
        return algebra.add(self._read[x], algebra.negate(self._as_it_stands(mean, [self._read[x]])))

    def _softmax_entry(self, node: Node) -> Expression | None:
        """exp(b − m)/(exp(a − m) + exp(b − m)) can't overflow, and is softmax(a, b)[1]."""
        if node.shape or not (ratio := self._inputs(node, arithmetic.div)):
            return None
        powers = self._inputs(ratio[1], sums.total)
        place = next((i for i, power in enumerate(powers) if power is ratio[0]), None)
        exponents = [x for power in powers for x in self._inputs(power, exponentials.exp)]
        pairs = [pair for x in exponents if (pair := self._inputs(x, arithmetic.sub))]
        if place is None or len(pairs) < len(powers) or len({id(m) for _, m in pairs}) > 1:
            return None
        logits = [self._operand(z) for z, _ in pairs]
        every = notation.call(notation.SOFTMAX, *(z.term for z in logits))
        return algebra.other(f"softmax{place}", logits, (), notation.bracketed(every, [place]))

    def _inputs(self, x: Operand, op: Op) -> Sequence[Operand]:
        """The inputs of x, if this op made it and it has no name. Otherwise there are none."""
        return x.inputs if isinstance(x, Node) and x.op is op and x not in self._known else ()

    def _operand(self, x: Operand) -> Expression:
        return self._read[x] if isinstance(x, Node) else _literal(x)

    def _as_it_stands(self, node: Node, parts: list[Expression]) -> Expression:
        assert node.op is not None
        name = f"{id(node.op.forward)}{node.params}"
        # A plain 0 would make Σ(cos(0)) a single number.
        terms = [_ZEROS if part.shape and not part.coefficient else part.term for part in parts]
        term = notation.write(node, terms, self._symbols, in_full=True, taken=self._taken)
        if node.op.notation.form == "compare":  # Iverson's brackets: 1 if it holds, and 0 if not
            return algebra.other(name, parts, node.shape, term.enclosed("[", "]"), "test")
        return algebra.other(name, parts, node.shape, term, _kind_of_call(node))


def _kind_of_call(node: Node) -> Kind:
    return "row-wise" if node.op in _ROW_WISE and not settings_of(node) else "other"


def _is_float(node: Node) -> bool:
    return np.result_type(node.value).kind == "f"


def _literal(data: Any) -> Expression:
    array = np.asarray(data)
    first = float(array.flat[0]) if array.size else 0.0
    if not array.ndim and not math.isfinite(first):
        return algebra.symbol(first, number(first))
    if not array.ndim and first / math.pi in _MULTIPLES_OF_PI:
        times = algebra.constant(Fraction(first / math.pi))
        return algebra.multiply(times, algebra.symbol("π", Term("π", r"\pi")))
    if not array.ndim and first in _LOGARITHMS:
        return algebra.other(f"ln {first}", [], (), notation.call(_LN, number(_LOGARITHMS[first])))
    if math.isfinite(first) and (array == first).all():
        return algebra.constant(first, array.shape)
    short = array.size <= _MOST_LISTED
    text = str(array.tolist()) if short else f"array({format_shape(array.shape)})"
    return algebra.symbol(id(data), word(text), array.shape)


def _entrywise(op: Op, parts: list[Expression], as_written: bool) -> Expression | None:
    """An elementwise op in the algebra's terms, or None if the algebra has no rule for it."""
    first, last = parts[0], parts[-1]
    match op:
        case arithmetic.add | sums.total:
            return algebra.add(*parts)
        case arithmetic.sub:
            return algebra.add(first, algebra.negate(last))
        case arithmetic.neg:
            return algebra.negate(first)
        case arithmetic.mul | chain.chain_product:
            return algebra.multiply(first, last, ordered=as_written)
        case arithmetic.div:
            return algebra.multiply(first, algebra.power(last, -1.0), ordered=as_written)
        case arithmetic.pow if last.is_number and not last.shape:
            return algebra.power(first, last.coefficient)
        case sums.average:
            return algebra.multiply(algebra.constant(Fraction(1, len(parts))), algebra.add(*parts))
        case sums.weighted_sum:
            n = len(parts) // 2
            pairs = zip(parts[:n], parts[n : 2 * n], strict=True)
            return algebra.add(
                *(algebra.multiply(*p, ordered=True) for p in pairs), *parts[2 * n :]
            )
        case choices.logical_and if first.kind == last.kind == "test":
            return algebra.multiply(first, last)
        case choices.not_equal if first.kind == "test" and not last.coefficient:
            return first
        case choices.equal if first.kind == "test" and not last.coefficient:
            return algebra.add(algebra.constant(1.0), algebra.negate(first))
    return None


def _structural(node: Node, parts: list[Expression], as_written: bool) -> Expression | None:
    """The same for an op that moves, multiplies or adds up the entries of arrays."""
    assert node.op is not None
    op, shape, first, last = node.op, node.shape, parts[0], parts[-1]
    scalar, array = algebra.split(first)
    rearranges_one = op.kind == "rearrangement" and not op.variadic
    if rearranges_one and (array.kind == "ones" or not first.shape):
        return algebra.multiply(scalar, shape=shape)
    if op is shapes.broadcast:
        return algebra.multiply(first, shape=shape)
    if op is shapes.reshaped and shape == first.shape:
        return first
    only_reshapes = op is shapes.reshaped or (
        op in (indexing.pick, indexing.scatter) and _only_adds_axes(node.params["key"])
    )
    if only_reshapes and len(shape) == 1 and first.shape == (1, *shape):
        return algebra.for_one_example(first)
    if only_reshapes and len(first.shape) == 1 and len(shape) == 2 and 1 in shape:
        return algebra.as_matrix(first, shape)
    if op is shapes.reordered and swaps_last_axes(node.params["axes"]):
        return algebra.transpose(first, shape)
    if op is shapes.reordered and len(shape) == 1:
        return first
    if op is matrices.outer_product and len(shape) == 2:
        return algebra.outer(first, last)
    if op is matrices.matmul:
        if len(first.shape) == 1 and len(last.shape) == 2:  # Vectors are columns: Wᵀx.
            first, last = algebra.transpose(last, last.shape[::-1]), first
        return algebra.matmul(first, last, shape)
    if op is matrices.linear:
        weight = parts[1]
        transposed = algebra.transpose(weight, weight.shape[::-1])
        sides = (weight, first) if len(shape) == 1 else (first, transposed)
        return algebra.add(algebra.matmul(*sides, shape), *parts[2:])
    if op in (reductions.sum_over, reductions.mean_over) and not first.shape:
        return first
    if op is reductions.sum_over and array.kind == "ones":
        count = algebra.constant(float(math.prod(first.shape[i] for i in node.params["axis"])))
        return algebra.multiply(count, scalar, shape=shape)
    if op is reductions.sum_over and not as_written:
        term = notation.write(node, [array.term], in_full=True)
        total = algebra.other(f"Σ{node.params}", [array], shape, term, _kind_of_call(node))
        return algebra.multiply(scalar, total, ordered=True)
    return None


def _only_adds_axes(key: Sequence[Any]) -> bool:
    return all(part is None or part is Ellipsis or part == slice(None) for part in key)
