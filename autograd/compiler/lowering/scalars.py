"""Run a graph of single numbers many nodes at a time.

All the numbers live in one array, `v`. Nodes of equal depth can't depend on each other, so those
that also have the same op make up one instruction, whose results lie side by side.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from chalkgrad.autograd.arrays import float64, int64
from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.kernels.formulas import Formula, functions_called
from chalkgrad.autograd.compiler.kernels.serial import POSITIONS, Sums
from chalkgrad.autograd.compiler.lowering.listing import sum_of_products, written
from chalkgrad.autograd.compiler.lowering.memory import Buffer
from chalkgrad.autograd.compiler.lowering.ops.softmax import cross_entropy
from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.compiler.lowering.writer import Writer, is_true
from chalkgrad.autograd.compiler.passes.sums import SUM_OF_PRODUCTS
from chalkgrad.autograd.node import Array
from chalkgrad.autograd.op import Elementwise, Op
from chalkgrad.autograd.ops import arithmetic, choices, losses

FEW = 12  # So many numbers are listed one by one.


class Scalars:
    """The array `v`, and the instructions that fill it."""

    def __init__(self, writer: Writer, place_of: Callable[[Term], Place]) -> None:
        self._writer, self._place_of = writer, place_of
        self._all = Place.new("v", (0,), float64, is_kept=True)  # Its buffer grows.
        self._positions: dict[Term, int] = {}
        self._depths: dict[Term, int] = {}  # of the terms that wait for an instruction
        self.constants: dict[int, float] = {}
        self._names: dict[int, str] = {}  # for the listing

    def reserve(self, terms: Sequence[Term], names: Sequence[str] = ()) -> Place:
        """Room for these terms, side by side."""
        start = self._all.buffer.size // 8
        self._all.buffer.size += 8 * len(terms)
        self._positions.update(zip(terms, range(start, start + len(terms)), strict=True))
        self._names.update(enumerate(names, start))
        return self._span(start, len(terms))

    def _name(self, position: int) -> str:
        return self._names.get(position) or f"v[{position}]"

    def _span(self, start: int, n: int) -> Place:
        name = self._name(start) if n == 1 else f"v[{start}:{start + n}]"
        return self._all.view((n,), (1,), start).named(name)

    @property
    def whole(self) -> Place:
        return self._span(0, self._all.buffer.size // 8)

    def add(self, term: Term) -> None:
        """Accept a term. Its instruction can wait until something else needs the result."""
        depths = self._depths
        depths[term] = 1 + max([depths.get(x, 0) for x in term.inputs], default=0)

    def place(self, term: Term) -> Place:
        if term in self._depths:
            self.flush()
        return self._span(self._positions[term], 1).part(0)

    def flush(self) -> None:
        groups: dict[tuple[int, Any, Any, int], list[Term]] = defaultdict(list)
        for term, depth in self._depths.items():
            if term.op is SUM_OF_PRODUCTS:
                groups[depth, term.op, term.params["product"] or arithmetic.mul, 0].append(term)
            else:
                groups[depth, term.op, None, len(term.inputs)].append(term)
        self._depths = {}
        for (_, op, product, _), terms in sorted(groups.items(), key=lambda group: group[0][0]):
            inputs = self._find([x for term in terms for x in term.inputs])
            first = len(self._writer.statements)
            if product:
                self._sums(product, terms, inputs)
            else:
                self._apply(op, terms)
            if len(terms) <= FEW and len(inputs) <= 6 * FEW and (product or _is_native(op)):
                for step in self._writer.statements[first:]:
                    step.lines = []
                self._writer.statements[-1].lines = [self._spelled_out(term) for term in terms]

    def _spelled_out(self, term: Term) -> str:
        assert term.op is not None
        out, *names = [self._name(self._positions[x]) for x in (term, *term.inputs)]
        is_sum = term.op is SUM_OF_PRODUCTS
        return f"{out} = {sum_of_products(names) if is_sum else written(term.op, names)}"

    def _find(self, terms: Sequence[Term]) -> list[int]:
        """Each term's position. Constants, and results of tensor ops, are first brought in."""
        elsewhere: dict[Buffer, dict[Term, Place]] = defaultdict(dict)
        for term in dict.fromkeys(terms):
            if term in self._positions:
                continue
            if term.constant is None:
                source = self._place_of(term)
                elsewhere[source.buffer][term] = source
            else:
                self.reserve([term], [f"{term.constant:g}"])
                self.constants[self._positions[term]] = float(term.constant)
        for sources in elsewhere.values():
            places = list(sources.values())
            positions, names = [x.start for x in places], [x.name for x in places]
            self._gather(self.reserve(list(sources)), places[0], positions, names)
        return [self._positions[term] for term in terms]

    def gather(self, terms: Sequence[Term]) -> Place:
        """The terms as a vector."""
        if any(term in self._depths for term in terms):
            self.flush()
        positions = self._find(terms)
        if positions == list(range(positions[0], positions[0] + len(terms))):
            return self._span(positions[0], len(terms))
        names = [self._name(i) for i in positions[:4]]
        return self._gather(self._writer.new((len(terms),), float64), self._all, positions, names)

    def _gather(self, out: Place, source: Place, positions: list[int], names: list[str]) -> Place:
        """`positions` count from the start of the source's buffer."""
        shown = ", ".join(names[:3]) + (", …" if len(positions) > 3 else "")
        table = source.view(out.shape, (0,), -source.start)
        return self._writer.gather(table, Place.holding(positions, int64), f"[{shown}]", out)

    def _sums(self, product: Elementwise, terms: Sequence[Term], pairs: list[int]) -> None:
        lengths = [len(term.inputs) // 2 for term in terms]
        tables = [self.whole, *[Place.holding(table, POSITIONS) for table in (pairs, lengths)]]
        text = f"Σ v[i] * v[j], with {sum(lengths)} products in all"
        kernel = Sums(Formula(product.on_floats, float64))
        self._writer.alone(kernel, self.reserve(terms), tables, text)

    def _apply(self, op: Op, terms: Sequence[Term]) -> None:
        assert isinstance(op, Elementwise)
        if op is losses.scalar_cross_entropy:
            self._cross_entropy(terms)
            return
        inputs = [self._column(column) for column in zip(*[x.inputs for x in terms], strict=True)]
        out = self.reserve(terms)
        if _is_native(op):
            self._writer.apply(op, *inputs, dtype=float64, out=out)
            return

        def by_numpy(out: Array, *columns: Array) -> None:
            if len(out) > 1:
                with suppress(TypeError, ValueError):  # A user's op may take only single numbers.
                    out[:] = op.forward(*columns)
                    return
            out[:] = list(map(op, *[column.tolist() for column in columns]))

        self._writer.alone(by_numpy, out, inputs, written(op, [x.name for x in inputs]))

    def _cross_entropy(self, terms: Sequence[Term]) -> None:
        """Each term is one example's logits and label, so together they make a table."""
        writer, logits = self._writer, [x for term in terms for x in term.inputs[:-1]]
        table = self.gather(logits).split((len(terms), len(terms[0].inputs) - 1))
        labels = self.gather([term.inputs[-1] for term in terms])
        whole = writer.converted(labels, int64)
        are_whole = writer.apply(choices.equal, labels, whole)
        writer.check(is_true, are_whole, f"check {labels.name} is whole")
        each = cross_entropy(writer, terms[0], table, whole)
        writer.copy(each, self.reserve(terms))

    def _column(self, terms: Sequence[Term]) -> Place:
        if terms[0].constant is not None and len(set(terms)) == 1:
            return Place.holding(terms[0].constant, float64).broadcast((len(terms),))
        return self.gather(terms)


def _is_native(op: Elementwise) -> bool:
    if not op.built_in or op.variadic:
        return False
    return functions_called(Formula(op.on_floats, float64), len(op.rules)) is not None
