"""One op that is stepped by entry: its arrays, and the numbers of each entry in both passes."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.ops.entries import Entries, Index, Part
from chalkgrad.autograd.vjp import vjp
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.units import form_of
from chalkgrad.viz.stepper.by_entry.arrays import GridArray, places, spread
from chalkgrad.viz.stepper.by_entry.reshapes import looked_through, passed_on_to
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.passes import Passes


class Operation:
    """The result's entries are numbered from 0, row by row. Inputs go by their positions."""

    def __init__(self, node: Node, passes: Passes, names: StepNames) -> None:
        assert node.op is not None and node.op.entries is not None
        self.node, self.passes, self.names = node, passes, names
        self._values = [np.asarray(x) for x in node.operands]
        shapes = [x.shape for x in self._values]
        self.entries: Entries = node.op.entries(shapes, node.shape, **node.params)
        self.bias, self.size = node.op.notation.bias, math.prod(node.shape)
        self.factors = [i for i in range(len(shapes)) if i != self.bias]
        operands = names.graph.operands[node]
        self.sources = [looked_through(names, x) if isinstance(x, Node) else [] for x in operands]
        self.results = passed_on_to(names, node)
        self.is_product = form_of(node) in ("juxtapose", "affine")
        self._is_one_example = form_of(node) == "affine" and len(node.shape) == 1

    @cached_property
    def inputs(self) -> list[GridArray]:
        arrays, window = [], self.entries.window
        for position, (chain, values) in enumerate(zip(self.sources, self._values, strict=True)):
            node = chain[-1] if chain else None
            name = self.names.number(values) if node is None else self.names[node]
            padding = window.padding if window and position == 0 else ()
            is_turned, counts = self._is_turned(position), self.entries.counts_padding
            arrays.append(GridArray(node, name, values, is_turned, padding, counts))
        return arrays

    @cached_property
    def result(self) -> GridArray:
        node, values = self.results[-1], np.asarray(self.names.graph.value(self.node))
        is_column = self._is_one_example or (self.is_product and self._values[1].ndim == 1)
        return GridArray(node, self.names[node], values, is_column and values.ndim == 1)

    def _is_turned(self, position: int) -> bool:
        """Arrays stand as in the op's formula: Av, XWᵀ + b, and Wx + b for one example."""
        ndim = self._values[position].ndim
        if form_of(self.node) == "affine":
            return (position == 1) != self._is_one_example
        return ndim == 1 and position == (1 if self.is_product else self.bias)

    @property
    def order(self) -> list[int]:
        """The positions of the inputs, from left to right in the op's formula."""
        positions = list(range(len(self._values)))
        return [1, 0, *positions[2:]] if self._is_one_example else positions

    @cached_property
    def definition(self) -> Term:
        return self.names.write(self.node, [array.name for array in self.inputs])

    def index(self, entry: int) -> Index:
        return tuple(map(int, np.unravel_index(entry, self.node.shape)))

    def parts(self, entry: int) -> tuple[Part, ...]:
        """What the entry is made from, in each input."""
        return self.entries.parts(self.index(entry))

    def parts_inside(self, entry: int) -> list[Part]:
        """The same without the padding, and without what is only multiplied by padding."""
        parts = self.parts(entry)
        kept = []
        for at, length in zip(parts[0], self._values[0].shape, strict=True):
            if isinstance(at, range):
                before = sum(i < 0 for i in at)
                kept.append(slice(before, before + sum(0 <= i < length for i in at)))
        return [
            _cut(part, kept) if position in self.factors else part
            for position, part in enumerate(parts)
        ]

    def terms(self, entry: int) -> list[tuple[Index, ...]]:
        """For each term of the entry's sum, the places of its factors."""
        parts = self.parts(entry) if self.entries.counts_padding else self.parts_inside(entry)
        return list(zip(*[places(parts[position]) for position in self.factors], strict=True))

    def winner(self, entry: int) -> Index | None:
        """The place of the first largest entry, if the op takes that. A nan is the largest."""
        if not self.entries.takes_largest or not (terms := self.terms(entry)):
            return None
        return terms[int(np.argmax([self._values[0][place] for (place,) in terms]))][0]

    def divisor(self, entry: int) -> int | None:
        return self.entries.divisor(self.index(entry)) if self.entries.divisor else None

    @cached_property
    def incoming(self) -> Array:
        """The gradient of the result."""
        return np.asarray(self.passes.gradient(self.node, len(self.passes)))

    def partner(self, position: int) -> int | None:
        """The input that this one is multiplied by."""
        others = [other for other in self.factors if other != position]
        return others[0] if others and position != self.bias else None

    def reached(self, entry: int, position: int) -> Part:
        """The part of an input that gets some of the entry's gradient."""
        return self.winner(entry) or self.parts_inside(entry)[position]

    def contribution(self, entry: int, position: int) -> Array:
        """What the entry adds to the gradient of an input, in that input's shape."""
        amount = self.incoming[self.index(entry)] / (self.divisor(entry) or 1)
        added = np.zeros(self._values[position].shape, amount.dtype)
        key = key_of(self.reached(entry, position))
        if (partner := self.partner(position)) is not None:
            slopes = self._values[partner][key_of(self.reached(entry, partner))]
            with np.errstate(all="ignore"):
                amount = amount * slopes.reshape(added[key].shape)
        added[key] = amount
        return added

    @np.errstate(all="ignore")
    def contributions(self, entries: int, position: int) -> Array:
        """The sum of what so many entries, from the first, add to the gradient of an input."""
        if not self._is_finite:  # The zeros that stand for the other entries would give 0 · inf.
            zeros = np.zeros(self._values[position].shape)
            return sum((self.contribution(entry, position) for entry in range(entries)), zeros)
        is_done = np.arange(self.size).reshape(self.node.shape) < entries
        return np.asarray(vjp(self.node, np.where(is_done, self.incoming, 0), [position])[0][1])

    def gradients_on_the_way(self, position: int, samples: int) -> list[Array]:
        """What an input's gradient holds at some time, or the result's if the position is −1.

        Of a result with more entries than ``samples``, only that many running totals are taken.
        """
        node = self.results[-1] if position < 0 else self.sources[position][-1]
        arrivals = self.passes.arrivals[node]
        found = [np.ravel(self.passes.gradient(node, step)) for step in arrivals]
        if position < 0:
            return found
        counts = range(self.size, 0, -math.ceil(self.size / samples))
        running = [np.ravel(self.contributions(count, position)) for count in counts]
        return [*found, *running, *(earlier + part for earlier in found[:-1] for part in running)]

    @cached_property
    def _is_finite(self) -> bool:
        factors = [self._values[position] for position in self.factors]
        return len(factors) == 1 or all(np.isfinite(x).all() for x in factors)


def key_of(part: Part) -> tuple[Array, ...]:
    """The NumPy key of a part that has no padding. It keeps every axis."""
    return np.ix_(*[np.array(at, dtype=np.intp) for at in spread(part)])


def _cut(part: Part, kept: Sequence[slice]) -> Part:
    remaining = iter(kept)
    return tuple([at[next(remaining)] if isinstance(at, range) else at for at in part])
