"""Check the rule of one recorded op by itself, on the numbers that the op saw.

This names the op behind a wrong gradient. It is also far more precise than a check of all of f,
since no other op's rounding gets in the way.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import float32, float64
from chalkgrad.autograd.check.comparison import blocks, compare
from chalkgrad.autograd.check.differences import (
    EPSILON,
    FIRST_STEP,
    Slopes,
    Verdict,
    central_difference,
    rounded_step,
    step_scale,
)
from chalkgrad.autograd.check.ladder import Line, measure
from chalkgrad.autograd.check.subject import UNDEFINED, Subject, index_of, uneven
from chalkgrad.autograd.node import Array, Node, Shape
from chalkgrad.autograd.op import Elementwise, Op
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value
from chalkgrad.autograd.vjp import dense, vjp


@dataclass(frozen=True, slots=True)
class Use:
    """An op in the graph, and the positions of its inputs that depend on the variables."""

    node: Node
    op: Op
    positions: list[int]

    @property
    def is_custom(self) -> bool:
        return not self.op.built_in

    def run(self, operands: Sequence[Any]) -> Any:
        """The op again, with the same settings. It is recorded if any operand is a node."""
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
    for node in subject.nodes:
        if node.op is not None and _dtype(node).kind == "f":
            inputs = enumerate(node.call.inputs)
            positions = [i for i, x in inputs if isinstance(x, Node) and x in depends]
            if positions:
                uses.append(Use(node, node.op, positions))
                if node.requires_grad:
                    depends.add(node)
    return sorted(uses, key=lambda use: not use.is_custom)


def findings(uses: Sequence[Use]) -> Iterator[Finding]:
    """Check each op's rule for each of its inputs, and give those that are not confirmed."""
    for use in uses:
        node = use.run(use.leaves())
        check = _check_partial if isinstance(use.op, Elementwise) else _check_product
        if np.size(node._numbers):
            for position in use.positions:
                yield from check(use, node, position)


def _given_by_rule(use: Use, node: Node, position: int, g: Any) -> Array:
    source = node.call.inputs[position]
    if position not in use.op.differentiable:
        return np.zeros(source.shape)
    ((_, part),) = vjp(node, g, [position])
    return np.asarray(dense(part, source), float)


def _forward(use: Use, operands: Sequence[Any], position: int, x: Any, shape: Shape) -> Array:
    """The op's result with x for one operand, or nan outside its domain."""
    moved = [*operands[:position], x, *operands[position + 1 :]]
    try:
        return np.asarray(use.op.forward(*moved, **use.node.params), float).reshape(shape)
    except UNDEFINED:
        return np.full(shape, np.nan)


def _check_partial(use: Use, node: Node, position: int) -> Iterator[Finding]:
    """An elementwise op's entries are independent, so they can all be moved at once."""
    op, operands, shape = use.op, node.operands, node.shape
    assert isinstance(op, Elementwise)

    def entries(operand: Any) -> Array:
        return np.broadcast_to(np.asarray(operand, float), shape).ravel()

    def forward(x: Array) -> Array:
        return _forward(use, operands, position, x.reshape(shape)[()], shape).ravel()

    def slope(x: Array) -> Array:
        moved = [*operands[:position], x.reshape(shape)[()], *operands[position + 1 :]]
        out = forward(x).reshape(shape)[()]
        return entries(
            op.slopes([position], (*moved, out))[position] if position in op.differentiable else 0
        )

    x, centre = entries(operands[position]), entries(node._numbers)
    analytic, scale = slope(x), np.where(x == 0, 1.0, np.abs(x))
    h = rounded_step(FIRST_STEP * scale, x)
    slopes = central_difference(forward(x - h), centre, forward(x + h), h, analytic)
    # An inf or nan here is in a branch that was dropped, or else shows in f itself.
    slopes.verdict[~(np.isfinite(x) & np.isfinite(centre))] = Verdict.AGREES

    def of_some(function: Callable[[Array], Array], some: Array, to: Array) -> Array:
        moved = x.copy()
        moved[some] = to
        return function(moved)[some]

    for some in blocks(np.flatnonzero(slopes.verdict), 2048):
        f, formula = (partial(of_some, function, some) for function in (forward, slope))
        line = Line(f, x[some], scale[some], centre[some], analytic[some], precision(node), formula)
        if not use.is_custom:  # In 1e20 + x, only a very long step shows the slope.
            line.longest = np.abs(line.centre)
        slopes.adopt(some, measure(line))
    yield from _worst(use, position, slopes, analytic, shape, operands)


def _check_product(use: Use, node: Node, position: int) -> Iterator[Finding]:
    """A structural rule gives the gradient of Σ g·out, for any weights g."""
    x = np.array(node.operands[position], float)
    is_finite = np.isfinite(node._numbers)
    g = np.where(is_finite, uneven(node._numbers), 0.0).astype(node._numbers.dtype)
    analytic = _given_by_rule(use, node, position, g).ravel()
    operands = node.operands

    def weighed(x: Array) -> Array:
        out = _forward(use, operands, position, x, node.shape)
        return np.array([np.vdot(g, np.where(is_finite, out, 0.0))])

    def moved(entry: int, to: float) -> Array:
        entries = x.copy()
        entries.flat[entry] = to
        return weighed(entries)

    scale = step_scale(x)
    if x.size > 16:  # One step of all the entries together clears nearly every large op.
        step = FIRST_STEP * scale * uneven(x).ravel()
        rise = weighed(x + step.reshape(x.shape)) - weighed(x - step.reshape(x.shape))
        if abs(rise[0] / 2 - analytic @ step) < 1e-8 * np.linalg.norm(analytic * step):
            return
    slopes = compare(moved, x.ravel(), scale, weighed(x), analytic[:, None], precision(node))
    yield from _worst(use, position, slopes, analytic, x.shape, ())


def precision(node: Node) -> float:
    """The relative rounding error of the node's dtype."""
    return float(np.finfo(float32).eps) if _dtype(node) == float32 else EPSILON


def _dtype(node: Node) -> np.dtype[Any]:
    return node.dtype if isinstance(node, Tensor) else float64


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
