"""Check the rule of one recorded op by itself, on the numbers that the op saw.

This names the op behind a wrong gradient. It is also far more precise than a check of all of f,
since no other op's rounding gets in the way.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkgrad.autograd.chain_rule import Totals, contributions
from chalkgrad.autograd.check.comparison import compare
from chalkgrad.autograd.check.differences import (
    EPSILON,
    FIRST_STEP,
    Slopes,
    Verdict,
    exact,
    glance,
    typical_size,
)
from chalkgrad.autograd.check.ladder import measure
from chalkgrad.autograd.check.subject import Subject, index_of, uneven
from chalkgrad.autograd.node import Array, Node, ancestors
from chalkgrad.autograd.op import OPS, Elementwise, Op, Structural
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value


@dataclass(frozen=True, slots=True)
class Use:
    """An op in the graph, and the positions of its inputs that depend on the variables."""

    node: Node
    op: Op
    positions: list[int]

    @property
    def is_custom(self) -> bool:
        return OPS.get(self.op.name) is not self.op

    def run(self, operands: Sequence[Any]) -> Any:
        """The op again, with the same settings. It is recorded if any operand is a node."""
        assert isinstance(self.op, Elementwise | Structural)
        return self.op(*operands, **self.node.params)

    def leaves(self) -> list[Any]:
        """The op's operands, with new float64 leaves at `positions`."""
        operands = list(self.node.operands)
        for i in self.positions:
            is_value = isinstance(self.node.call.inputs[i], Value)
            operands[i] = Value(operands[i]) if is_value else Tensor(operands[i], float, True)
        return operands


@dataclass(frozen=True, slots=True)
class Finding:
    """An input of an op whose rule is wrong, or could not be confirmed."""

    use: Use
    position: int
    verdict: Verdict
    analytic: Array  # at each entry that has this verdict
    numeric: Array
    index: tuple[int, ...]  # of the first such entry
    operands: tuple[float, ...]  # what an elementwise op saw there


def uses_in(subject: Subject) -> list[Use]:
    """The ops that carry a gradient from the variables, or should. Users' own ops come first."""
    depends = {x.node for x in subject.variables}
    uses = []
    for node in ancestors(*[x for x in subject.outputs if isinstance(x, Node)]):
        if node.op is not None and np.result_type(node._data).kind == "f":
            inputs = enumerate(node.call.inputs)
            positions = [i for i, x in inputs if isinstance(x, Node) and x in depends]
            if positions:
                uses.append(Use(node, node.op, positions))
                if node.requires_grad:
                    depends.add(node)
    return sorted(uses, key=lambda use: not use.is_custom)


def findings(uses: Sequence[Use]) -> Iterator[Finding]:
    for use in uses:
        leaves = use.leaves()
        node = use.run(leaves)
        check = _check_partial if isinstance(use.op, Elementwise) else _check_product
        for position in use.positions:
            if np.size(node._data):
                yield from check(use, node, position)


def _given_by_rule(use: Use, node: Node, position: int, g: Any) -> Array:
    source = node.call.inputs[position]
    if not use.op.differentiates(position):
        return np.zeros(source.shape)
    totals = Totals()
    totals.add(source, contributions(node, g, [position])[0])
    return np.asarray(totals[source], float)


def _forward(use: Use, operands: Sequence[Any], position: int, shape: Any) -> Callable[..., Array]:
    """The op as a function of one operand, which gives nan outside its domain."""

    def run(x: Any) -> Array:
        moved = [*operands[:position], x, *operands[position + 1 :]]
        try:
            return np.asarray(use.op.forward(*moved, **use.node.params), float).reshape(shape)
        except (ArithmeticError, ValueError, IndexError):
            return np.full(shape, np.nan)

    return run


def _check_partial(use: Use, node: Node, position: int) -> Iterator[Finding]:
    """An elementwise op's entries are independent, so they can all be moved at once."""
    assert isinstance(use.op, Elementwise)
    operands, shape = node.operands, node.shape
    partial = 0.0
    if use.op.differentiates(position):
        partial = use.op.partials([position], *operands, node.value)[0]
    x, analytic, centre = (
        np.broadcast_to(np.asarray(a, float), shape).ravel()
        for a in (operands[position], partial, node._data)
    )
    forward = _forward(use, operands, position, x.shape)

    def line(to: Array) -> Array:
        return forward(to.reshape(shape)[()])

    scale = np.where(x == 0, 1.0, np.abs(x))
    h = exact(FIRST_STEP * scale, x)
    slopes = glance(line(x - h), centre, line(x + h), h, analytic)
    # An inf or nan here is in a branch that was dropped, or else shows in f itself.
    slopes.verdict[~(np.isfinite(x) & np.isfinite(centre))] = Verdict.AGREES
    doubts = np.flatnonzero(slopes.verdict)
    if doubts.size:

        def doubtful_line(to: Array) -> Array:
            moved = x.copy()
            moved[doubts] = to
            return line(moved)[doubts]

        at = [a[doubts] for a in (x, scale, centre, analytic)]
        slopes.adopt(doubts, measure(doubtful_line, *at, epsilon=precision(node)))
        yield from _worst(use, position, slopes, analytic, shape, operands)


def _check_product(use: Use, node: Node, position: int) -> Iterator[Finding]:
    """A structural rule gives the gradient of Σ g·out, for any weights g."""
    x = np.array(node.operands[position], float)
    counts = np.isfinite(node._data)
    g = np.where(counts, uneven(node._data), 0.0).astype(node._data.dtype)
    analytic = _given_by_rule(use, node, position, g).ravel()
    forward = _forward(use, node.operands, position, node.shape)

    def weighed(x: Array) -> Array:
        return np.array([np.vdot(g, np.where(counts, forward(x), 0.0))])

    def moved(entry: int, to: float) -> Array:
        entries = x.copy()
        entries.flat[entry] = to
        return weighed(entries)

    scale = typical_size(x)
    if x.size > 16:  # One step of all the entries together clears nearly every large op.
        step = FIRST_STEP * scale * uneven(x).ravel()
        rise = weighed(x + step.reshape(x.shape)) - weighed(x - step.reshape(x.shape))
        if abs(rise[0] / 2 - analytic @ step) < 1e-8 * np.linalg.norm(analytic * step):
            return
    slopes = compare(moved, x.ravel(), scale, weighed(x), analytic[:, None], precision(node))
    yield from _worst(use, position, slopes, analytic, x.shape, ())


def precision(node: Node) -> float:
    is_single = np.result_type(node._data) == np.float32
    return float(np.finfo(np.float32).eps) if is_single else EPSILON


def _worst(
    use: Use,
    position: int,
    slopes: Slopes,
    analytic: Array,
    shape: tuple[int, ...],
    operands: Sequence[Any],
) -> Iterator[Finding]:
    if verdict := Verdict(slopes.verdict.max(initial=0)):
        entries = np.flatnonzero(slopes.verdict == verdict)
        index = index_of(entries[0], shape)
        seen = tuple(float(np.broadcast_to(x, shape)[index]) for x in operands)
        numeric = slopes.numeric.ravel()[entries]
        yield Finding(use, position, verdict, analytic[entries], numeric, index, seen)
