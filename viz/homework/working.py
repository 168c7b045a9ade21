"""Redo one step of a worksheet from the student's own earlier answers, with the engine's rules."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.check.subject import UNDEFINED
from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.transforms.forward_mode import tangent_of
from chalkgrad.autograd.vjp import dense, fitted, times_slope, vjp
from chalkgrad.viz.homework.sheet import Blank, Kind, Quantity, Sheet

Edge = tuple[int, int]  # the id of a result, and the position of one of its operands


class Habits(NamedTuple):
    """How a student handles numbers between one written answer and the next."""

    results: int | None = None  # the decimals to which results on the way are rounded
    slopes: int | None = None  # the same for local derivatives
    inputs: int | None = None  # and for the numbers that a step starts from
    reads_print: bool = False  # starts from the numbers as printed, rather than in full
    reuses_output: bool = True  # finds σ′ as a(1 − a), rather than afresh from z


EXACT = Habits()


@dataclass(frozen=True, eq=False)
class Link:
    """One use of the chain rule: ``incoming`` times the slope of ``via`` at an operand."""

    via: Node
    position: int
    operands: Sequence[Any]
    out: Any
    incoming: Any
    is_backward: bool
    decimals: int | None = None  # to which the slope is rounded

    @property
    def slope(self) -> Any:
        assert isinstance(self.via.op, Elementwise)
        return self.via.op.slopes([self.position], (*self.operands, self.out))[self.position]

    def share(self, slope: Any = None) -> Any:
        """What this adds to a derivative. An elementwise op may be given another slope."""
        op, position = self.via.op, self.position
        if isinstance(op, Elementwise):
            slope = self.slope if slope is None else slope
            share = times_slope(self.incoming, rounded(slope, self.decimals), op)
            like = self.operands[position] if self.is_backward else self.out
            full = np.broadcast_to(share, self.via.shape).astype(float)
            return fitted(full, np.asarray(like, float))
        assert op is not None
        leaves = list(self.operands)
        leaves[position] = Tensor(np.array(leaves[position], float), requires_grad=True)
        again = op(*leaves, **self.via.params)
        again._call = replace(again.call, out=np.asarray(self.out, float))
        incoming = np.asarray(self.incoming, float)
        if not self.is_backward:
            return tangent_of(again, {position: incoming}, on_nodes=False)
        ((source, share),) = vjp(again, incoming, [position])
        return dense(share, source)


@dataclass(frozen=True, eq=False)
class Change:
    """A departure from the right working: other numbers to start from, or other rules."""

    numbers: Mapping[Quantity, Any] = field(default_factory=dict)
    shares: Mapping[Edge, Callable[[Link], Any]] = field(default_factory=dict)
    values: Mapping[Node, Callable[[list[Any]], Any]] = field(default_factory=dict)
    rate: float | None = None


NO_CHANGE = Change()


class Working:
    """A step runs from the nearest numbers that are printed or answered to the one in question."""

    def __init__(self, sheet: Sheet, answers: Mapping[Blank, Array]) -> None:
        self.sheet, self.graph = sheet, sheet.graph
        self._asked = {blank.quantity for blank in sheet.blanks}
        self.written: dict[Quantity, np.ma.MaskedArray[Any, Any]] = {}
        for blank, answer in answers.items():
            unanswered = np.ma.zeros(blank.quantity.node.shape)
            unanswered[...] = np.ma.masked
            entries = self.written.setdefault(blank.quantity, unanswered)
            entries[... if blank.index is None else blank.index] = answer
        self._places = {node: i for i, node in enumerate(self.graph.nodes)}
        self._uses: dict[Node, list[tuple[Node, int]]] = {
            x.node: [] for x in sheet.numbers if x.kind == "adjoint"
        }
        for via in reversed(self.graph.nodes):
            for position in via.call.wanted if via.op and via in self._uses else ():
                self._uses.setdefault(self.graph.operands[via][position], []).append(
                    (via, position)
                )
        self.step = cache(self._step)

    def order(self, quantity: Quantity) -> tuple[int, int]:
        """Sorts quantities as they are worked out: forward, backward, and then the update."""
        place = self._places[quantity.node]
        if quantity.kind == "adjoint":
            return 1, -place
        if quantity.kind == "updated":
            return 2 + (quantity.node.op is not None), place
        return 0, 2 * place + (quantity.kind == "tangent")

    def links(self, quantity: Quantity) -> list[tuple[Node, int, Quantity]]:
        """For each term of a derivative: the result, its operand, and the derivative it takes."""
        node, kind = quantity.node, quantity.kind
        if kind == "adjoint":
            return [(via, i, Quantity.of(via, kind)) for via, i in self._uses.get(node, [])]
        if kind != "tangent" or node.op is None:
            return []
        operands = self.graph.operands[node]
        return [(node, i, Quantity.of(operands[i], kind)) for i in node.call.wanted]

    def _needs(self, quantity: Quantity) -> list[Quantity]:
        node, kind = quantity.node, quantity.kind
        if kind == "updated" and node.op is None:
            return [Quantity.of(node), *[Quantity.of(node, "adjoint")] * (node in self.sheet.rates)]
        if kind in ("value", "updated"):
            return [Quantity.of(x, kind) for x in self.graph.inputs(node)]
        needed = []
        for via, _, incoming in self.links(quantity):
            needed += [incoming, *map(Quantity.of, [via, *self.graph.inputs(via)])]
        return needed

    def _is_known(self, quantity: Quantity) -> bool:
        if quantity in self._asked:
            return quantity in self.written and not np.ma.is_masked(self.written[quantity])
        return quantity in self.sheet.numbers or not self._needs(quantity)

    def _step(self, target: Quantity) -> tuple[list[Quantity], list[Quantity]]:
        """The known quantities that a step starts from, and those that it works out, in order."""
        known: list[Quantity] = []
        worked, seen = [target], {target}
        for quantity in worked:
            for needed in self._needs(quantity):
                if needed not in seen:
                    seen.add(needed)
                    (known if self._is_known(needed) else worked).append(needed)
        return known, sorted(worked, key=self.order)

    def redo(self, target: Quantity, habits: Habits = EXACT, change: Change = NO_CHANGE) -> Array:
        """What the step comes to, or nan if the student's numbers are outside an op's domain."""
        known, worked = self.step(target)
        numbers = {x: rounded(self.start(x, habits), habits.inputs) for x in known}
        numbers.update(change.numbers)
        try:
            for quantity in worked[:-1]:
                result = rounded(self._result(quantity, numbers, habits, change), habits.results)
                if (entries := self.written.get(quantity)) is not None:
                    result = np.where(np.ma.getmaskarray(entries), result, entries.data)
                numbers.setdefault(quantity, result)
            result = np.asarray(self._result(target, numbers, habits, change), float)
            return result.reshape(target.node.shape)
        except UNDEFINED:
            return np.full(target.node.shape, np.nan)

    def start(self, quantity: Quantity, habits: Habits = EXACT) -> Any:
        """A known quantity, as the student has it."""
        if quantity in self.written:
            return self.written[quantity].data[()]
        if quantity not in self.sheet.numbers:
            is_value = quantity.kind == "value"
            return self.graph.value(quantity.node) if is_value else np.zeros(quantity.node.shape)
        number = self.sheet.numbers[quantity]
        return as_printed(number, self.sheet.digits) if habits.reads_print else number

    def _result(
        self, quantity: Quantity, numbers: Mapping[Quantity, Any], habits: Habits, change: Change
    ) -> Any:
        def operands_of(node: Node, kind: Kind = "value") -> list[Any]:
            operands = self.graph.operands[node]
            return [numbers[Quantity.of(x, kind)] if isinstance(x, Node) else x for x in operands]

        node, kind = quantity.node, quantity.kind
        if kind == "updated" and node.op is None:
            rate = self.sheet.rates.get(node, 0.0) if change.rate is None else change.rate
            return numbers[Quantity.of(node)] - rate * numbers.get(Quantity.of(node, "adjoint"), 0)
        if kind in ("value", "updated"):
            operands = operands_of(node, kind)
            return (
                change.values[node](operands) if node in change.values else applied(node, operands)
            )
        total = np.zeros(node.shape)
        for via, position, incoming in self.links(quantity):
            operands, is_backward = operands_of(via), quantity.kind == "adjoint"
            out = numbers[Quantity.of(via)] if habits.reuses_output else applied(via, operands)
            link = Link(via, position, operands, out, numbers[incoming], is_backward, habits.slopes)
            share = change.shares.get((id(via), position), Link.share)(link)
            if np.shape(share) != node.shape:  # A slip has led to an array that doesn't fit.
                return np.full(node.shape, np.nan)
            total = total + rounded(share, habits.results)
        return total


def applied(node: Node, operands: Sequence[Any]) -> Any:
    """The node's op on other numbers."""
    assert node.op is not None
    pairs = zip(node.call.inputs, operands, strict=True)
    arrays = [np.asarray(x) if isinstance(source, Node) else x for source, x in pairs]
    return node.op.forward(*arrays, **node.params)


def rounded(x: Any, decimals: int | None) -> Any:
    """Rounded as at school, where a half goes away from zero."""
    if decimals is None or np.result_type(x).kind != "f":
        return x
    return np.round(np.multiply(x, 1 + 1e-13), decimals)


def as_printed(x: Any, digits: int) -> Any:
    """Rounded to significant digits, with the whole part in full, as tables and figures are."""
    if np.result_type(x).kind != "f":
        return x
    entries = [
        round(entry) if 10**digits <= abs(entry) < 1e6 else float(f"{entry:.{digits}g}")
        for entry in np.ravel(x).tolist()
    ]
    return np.array(entries, float).reshape(np.shape(x))[()]
