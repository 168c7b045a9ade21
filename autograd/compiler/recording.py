"""Run a function once on stand-ins, and keep all that is needed to build its program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from inspect import Parameter, signature
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.arguments import (
    Arguments,
    Keywords,
    Level,
    refuse_if_history_matters,
)
from chalkgrad.autograd.compiler.chance import OtherGenerators
from chalkgrad.autograd.compiler.errors import is_ours, refusal
from chalkgrad.autograd.compiler.guards import Guards, carries_state
from chalkgrad.autograd.compiler.reach import Reach
from chalkgrad.autograd.compiler.recorder import Recorder
from chalkgrad.autograd.compiler.terms import Terms
from chalkgrad.autograd.compiler.training import Optimizer, Training, parameters_of
from chalkgrad.autograd.compiler.variables import Variable
from chalkgrad.autograd.compiler.watch import watch
from chalkgrad.autograd.extremes import Extremes
from chalkgrad.autograd.node import Array, Node, Operand
from chalkgrad.autograd.tracing import Tree, entries_of
from chalkgrad.autograd.value import Value

_CONSTANTS = (float, int, str, bytes, np.generic, np.ndarray, type(None))


def call(function: Callable[..., Any], args: Sequence[Any]) -> Any:
    if args and type(args[-1]) is Keywords:
        return function(*args[:-1], **args[-1])
    return function(*args)


def record(
    function: Callable[..., Any], optimizer: Optimizer | None, args: Sequence[Any], level: Level
) -> Recording:
    """Where one run leaves a doubt, a second one must give the same result."""
    recording = Recording(function, optimizer, args, level)
    if path := recording.guards.unsettled:
        recording.recorder.finish()
        first, recording = recording, Recording(function, optimizer, args, level)
        if recording.guards.unsettled or not recording.agrees_with(first):
            raise carries_state(recording.guards.unsettled or path)
    if recording.arguments.plain:  # isinstance(x, float) and set(labels) can tell a stand-in.
        plain = Recording(function, None, args, Level.NODES)
        if not recording.agrees_with(plain):
            raise TypeError("the function tells a stand-in from a plain number or array")
        for x, eager in zip(entries_of(recording.output), entries_of(plain.output), strict=True):
            if isinstance(x, Node) and isinstance(eager, Node) and not plain.is_plain(eager):
                recording.converted.add(x)
    return recording


class Recording:
    """One run of the function.

    output     what the function returned
    results    the nodes in it
    converted  those that are nodes in eager code only since it converts what isn't one
    outside    the nodes that it used but was not given: parameters, and data in other variables
    names      what to call each input in a listing
    """

    def __init__(
        self,
        function: Callable[..., Any],
        optimizer: Optimizer | None,
        args: Sequence[Any],
        level: Level,
    ) -> None:
        trained = set(parameters_of(optimizer))
        self.arguments = Arguments(args, _names_of(function, args), level, trained)
        self.training = optimizer and Training(optimizer)
        self.recorder = Recorder(self.arguments.plain)
        roots = dict(self.arguments.fixed)
        if optimizer and not is_ours(optimizer.update.__module__):
            roots["optimizer"] = optimizer.update
        before = Reach(function, roots)
        generators = OtherGenerators(before.generators)

        def run() -> Tree:
            output = call(function, self.arguments.stand_ins)
            if self.training:
                self.training.record(output, self.recorder)
            return output

        self.output = watch(run, self.recorder)
        generators.refuse_if_used(lambda: call(function, args))
        self.arguments.refuse_if_changed()
        self.results = _nodes_in(self.output)
        self.converted: set[Node] = set()
        state = self.training.state_names() if self.training else {}
        self.roots = self._roots()
        self.terms = Terms(self.recorder, self.roots, state.keys())

        drawn = self.recorder.draws.nodes
        self.names = {source.node: name for source, name in self.arguments.inputs} | state
        self.names |= dict.fromkeys(self.training.rates if self.training else (), "lr")
        self.outside = [x for x in self.terms.inputs if x not in self.names and x not in drawn]
        for node in self.outside:
            refuse_if_history_matters(node, trained)

        after = Reach(function, roots)
        self.guards = Guards(before, after, set(self.outside), drawn)
        self.guards.add(self.training.variables() if self.training else ())
        values = [x for x in self.outside if isinstance(x, Value) and x not in trained]
        self.guards.add(Variable.of(x, "_needs_grad", True, "requires_grad") for x in values)
        for i, node in enumerate(self.outside):
            self.names[node] = node.label or after.nodes.get(node) or f"input{i}"

    def _roots(self) -> list[Operand]:
        recorder = self.recorder
        roots: list[Operand] = [*self.results, *recorder.assumptions, *recorder.differentiated]
        roots += [*recorder.draws.nodes, *recorder.risky]
        roots += self.training.other_gradients.values() if self.training else ()
        for update in self.training.updates if self.training else ():
            roots += [update.parameter, update.gradient, update.updated]
            roots += [*update.before.values(), *update.after.values()]
        return roots

    def agrees_with(self, other: Recording) -> bool:
        ours, theirs = (
            [np.asarray(x._data if isinstance(x, Node) else x) for x in entries_of(run.output)]
            for run in (self, other)
        )
        return len(ours) == len(theirs) and all(map(_are_close, ours, theirs))

    def is_plain(self, result: Node) -> bool:
        return not (self.training or result in self.converted) and self.recorder.is_plain(result)

    def needs_grad(self, result: Node) -> bool:
        if self.training or self.is_plain(result):
            return False
        return bool(self.recorder.variables_behind(result))


def _are_close(a: Array, b: Array) -> bool:
    if a.shape != b.shape or a.dtype.kind != "f" or b.dtype.kind != "f":
        return a.dtype.kind == b.dtype.kind and np.array_equal(a, b)
    rounding = 1000 * np.finfo(a.dtype).eps * np.abs(a[np.isfinite(a)]).max(initial=0)
    return np.allclose(a, b, rtol=0, atol=rounding, equal_nan=True)


def _nodes_in(output: Tree) -> list[Node]:
    nodes: list[Node] = []
    for entry in entries_of(output):
        if isinstance(entry, Node):
            nodes += entry if isinstance(entry, Extremes) else [entry]
        elif isinstance(entry, str) and ("Value(" in entry or "Tensor(" in entry):
            raise refusal("returns a node's numbers as text", "Return the node, and format it then")
        elif not isinstance(entry, _CONSTANTS) or getattr(entry, "dtype", None) == object:  # noqa: E721
            raise refusal(
                f"returns an object of type {type(entry).__name__}",
                "Return nodes and numbers, or lists, tuples and dicts of them",
            )
    return nodes


def _names_of(function: Callable[..., Any], args: Sequence[Any]) -> list[str]:
    try:
        parameters = signature(function).parameters.values()
    except ValueError:
        return [f"args[{i}]" for i in range(len(args))]
    names = [x.name for x in parameters if x.kind <= Parameter.POSITIONAL_OR_KEYWORD]
    return [names[i] if i < len(names) else f"args[{i}]" for i in range(len(args))]
