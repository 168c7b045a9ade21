"""One call of the user's function, with the stepper's names, passes and explanations for it."""

import inspect
import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from numbers import Real
from types import FrameType
from typing import Any

import numpy as np

from chalkgrad.autograd.diagnosis import first_non_finite, quietly
from chalkgrad.autograd.mode import enable_grad
from chalkgrad.autograd.node import Node, Operand, ancestors
from chalkgrad.autograd.tensors.generators import Generator, drawing_from, random_state_kept
from chalkgrad.autograd.value import Value
from chalkgrad.viz.formula.terms import Term, number
from chalkgrad.viz.graph.variables import Namespace, is_users, public
from chalkgrad.viz.live.explore.lettering import in_a_field
from chalkgrad.viz.stepper.explanations import Explainer
from chalkgrad.viz.stepper.naming import StepNames
from chalkgrad.viz.stepper.passes import Passes
from chalkgrad.viz.stepper.written_rules import is_scalar

MOST_NODES = 30

_MOST_FRAMES = 200


class _Names(StepNames):
    """Marks the numbers that a slider can change. A constant, as in b + 1, is not one of them."""

    def number(self, x: Any) -> Term:
        return in_a_field(super().number(x))

    def operands(self, node: Node) -> list[Term]:
        operands = self.graph.operands[node]
        return [self[x] if isinstance(x, Node) else number(x, self.digits) for x in operands]


class _Explainer(Explainer):
    def _number_for(self, operand: Operand, seen: Any) -> Term:
        is_node = isinstance(operand, Node)
        return self.names.number(seen) if is_node else number(seen, self.names.digits)


class Run:
    """``f`` at some values. It raises what ``f`` raises, or says why the result can't be shown."""

    def __init__(
        self,
        f: Callable[..., Any],
        values: Mapping[str, float],
        symbols: Mapping[str, str] | None,
        digits: int,
    ) -> None:
        self.inputs = {name: Value(x) for name, x in values.items()}
        noise = drawing_from(Generator().manual_seed(0))  # so that only a slider moves a number
        with noise, random_state_kept(), enable_grad(), quietly(), np.errstate(all="ignore"):
            result, frames = _watched(f, self.inputs)
        self.root = _checked(result)
        namespaces = _namespaces(f, self.inputs, frames, self.root)
        self.names = _Names(self.root, symbols, digits, namespaces=namespaces)
        self.passes = Passes(self.names.graph)
        self.explainer = _Explainer(self.passes, self.names)

    @property
    def steps(self) -> int:
        """How many there are. A function that returns an input or a constant has none."""
        return len(self.passes) if self.root.op else 0

    @property
    def result(self) -> float:
        return float(self.names.graph.value(self.root))

    @cached_property
    def gradients(self) -> dict[str, float]:
        return self.gradients_at(self.steps - 1)

    def gradients_at(self, step: int) -> dict[str, float]:
        """The inputs' gradients so far. At the end, one that nothing has reached is 0."""
        is_last = step == self.steps - 1
        step = len(self.passes) if is_last else step
        found = {name: self.passes.gradient(x, step) for name, x in self.inputs.items()}
        return {name: float(g or 0) for name, g in found.items() if is_last or g is not None}

    @cached_property
    def outline(self) -> str:
        """All that a picture says, but for its numbers. Runs can share one only if this agrees."""
        names, graph = self.names, self.names.graph
        places = {node: i for i, node in enumerate(graph.nodes)}
        return repr(
            [
                (
                    names[node].markup,
                    node.op and (node.op.name, names.definition(node).latex),
                    [(position, places[x]) for position, x in graph.edges(node)],
                    node in self.passes.arrivals,
                )
                for node in graph.nodes
            ]
        )

    def numbers(self, step: int) -> dict[str, Term]:
        """The numbers that a picture may show once this step is done, by the names of its slots."""
        graph, passes, digits = self.names.graph, self.passes, self.names.digits
        found = {}
        for i, node in enumerate(graph.nodes):
            if passes.is_computed(node, step):
                found[f"value-{i}"] = number(graph.value(node), digits)
            if (gradient := passes.gradient(node, step)) is not None:
                found[f"gradient-{i}"] = number(gradient, digits)
        for i, edge in enumerate(passes.edges, len(passes.results)):
            if i <= step and (slope := self.explainer.slope(edge)) is not None:
                found[f"slope-{i}"] = number(slope, digits)
                found[f"factor-{i}"] = number(slope, digits).tight()
        return found

    def warning(self) -> str:
        """What a reader should know about these numbers, if anything."""
        name = self.names[self.root]
        if not np.isfinite(self.result):
            cause = f": {first_non_finite(self.root)}" if self.root.op else ""
            return f"{name} is {number(self.result)} here{cause}."
        if spoilt := [name for name, g in self.gradients.items() if not np.isfinite(g)]:
            return f"The gradient for {', '.join(spoilt)} is not finite here."
        if any(x is self.root for x in self.inputs.values()):
            return f"Here the result is {name} itself, so there are no steps."
        if not any(x in self.passes.arrivals for x in self.inputs.values()):
            return f"Here no gradient leads from {name} to an input, so they are all 0."
        return ""


def _watched(f: Callable[..., Any], inputs: Mapping[str, Value]) -> tuple[Any, list[FrameType]]:
    """What f returns, and the frames of the user's code that ran, which keep their variables."""
    parameters = inspect.signature(f).parameters.values()
    by_place = [p for p in parameters if p.kind is p.POSITIONAL_ONLY]
    keywords = dict(inputs)
    arguments = [keywords.pop(p.name, p.default) for p in by_place]
    frames: list[FrameType] = []

    def note(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and len(frames) < _MOST_FRAMES and is_users(frame):
            # What the library calls, such as a named tuple's constructor, may look typed in too.
            is_known = any(frame.f_globals is x.f_globals for x in frames[:1])
            if not frames or is_known or frame.f_back in frames:
                frames.append(frame)

    before: Any = sys.getprofile()
    sys.setprofile(note)
    try:
        return f(*arguments, **keywords), frames
    finally:
        if before is None or callable(before):
            sys.setprofile(before)
        else:  # cProfile, before Python 3.12
            before.enable()


def _namespaces(
    f: Callable[..., Any], inputs: Mapping[str, Value], frames: list[FrameType], root: Node
) -> list[Namespace]:
    """Where names come from. The caller's variables play no part, as a page outlives them."""
    found: list[dict[str, Any]] = [dict(inputs)]
    for frame in dict.fromkeys(frames):
        used = {x: frame.f_globals[x] for x in frame.f_code.co_names if x in frame.f_globals}
        variables = public({**frame.f_locals, **used})
        ours = {k: x for k, x in variables.items() if k not in inputs}
        # Plain numbers come and go with f's branches, and must not change which letters are free.
        found.append({k: x for k, x in ours.items() if not isinstance(x, Real | np.ndarray)})
    found.append(public({getattr(f, "__name__", ""): root} | ({} if root.op else {"f": root})))
    return [(variables, ()) for variables in found]


def _checked(result: Any) -> Node:
    if isinstance(result, Real):  # as in `x if x > 0 else 0`
        result = Value(float(result))
        result.requires_grad = False
    if not isinstance(result, Node):
        raise TypeError(f"f must return one number, such as a loss, not {result!r:.60}")
    nodes = ancestors(result)
    if any(node.shape or (node.op and not is_scalar(node)) for node in nodes):
        raise ValueError(
            "explore shows single numbers, but f computes with arrays. Write the sum out, as in "
            "sum((w * x - y) ** 2 for x, y in data), or use cg.Stepper or cg.playground"
        )
    if len(nodes) > MOST_NODES:
        raise ValueError(
            f"f's graph has {len(nodes):,} nodes, and explore's limit is {MOST_NODES}. "
            "Use fewer examples, or use cg.Stepper or cg.playground"
        )
    return result
