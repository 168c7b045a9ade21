"""Run the recorded graph again in place of f. Where the two differ, f works outside the graph."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from chalkgrad.autograd.check.differences import FIRST_STEP
from chalkgrad.autograd.check.subject import Subject, numbers, uneven
from chalkgrad.autograd.check.variables import Variable
from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.value import Value

# A node's number, its op as a function, the operands it saw, and (position, number) for each input.
Step = tuple[int, Callable[..., Any], tuple[Any, ...], list[tuple[int, int]]]


class Replay:
    """The graph on bare numbers. It records nothing, and repeats only what a change reaches."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._steps = [_step(node) for node in subject.nodes if node.op is not None]
        self._variable: Variable | None = None
        self._run: Callable[[], list[Any]] = list

    def moved(self, entry: int, to: float) -> Array:
        """What `Subject.moved` gives, if all of f is in the graph."""
        variable = self._subject.entries[entry][0]
        if variable is not self._variable:
            self._variable, self._run = variable, self._after_changing([variable])
        return self._subject.moved(entry, to, self._run)

    def is_faithful(self, scale: Array) -> bool:
        """Whether it matches f to the last bit when every entry moves, one way and the other."""
        subject = self._subject
        run, step = self._after_changing(subject.variables), FIRST_STEP * scale * uneven(scale)
        return all(
            np.array_equal(subject.at(point, subject.run), subject.at(point, run))
            for point in (subject.point + step, subject.point - step)
        )

    def _after_changing(self, variables: list[Variable]) -> Callable[[], list[Any]]:
        changed = {x.node.serial for x in variables}
        steps = []
        for serial, function, operands, sources in self._steps:
            if moving := [pair for pair in sources if pair[1] in changed]:
                changed.add(serial)
                steps.append((serial, function, list(operands), moving))
        outputs = [(getattr(x, "serial", -1), numbers(x)) for x in self._subject.outputs]

        def run() -> list[Any]:
            fresh = {x.node.serial: x.node._numbers for x in variables}
            for serial, function, operands, moving in steps:
                for position, source in moving:
                    operands[position] = fresh[source]
                fresh[serial] = function(*operands)
            return [fresh.get(serial, before) for serial, before in outputs]

        return run


def _step(node: Node) -> Step:
    op, call = node.op, node.call
    assert op is not None
    sources = [(i, x.serial) for i, x in enumerate(call.inputs) if isinstance(x, Node)]
    function = partial(op.forward, **call.params) if call.params else op.forward
    if isinstance(op, Elementwise):
        function = partial(_on_floats, op) if isinstance(node, Value) else function
    elif not all(call.inputs[i].shape for i, _ in sources):  # Structural ops take arrays only.
        function = partial(_on_arrays, function)
    return node.serial, function, node.operands, sources


def _on_floats(op: Elementwise, *operands: float) -> float:
    return float(op.evaluate(operands))


def _on_arrays(function: Callable[..., Any], *operands: Any) -> Any:
    return function(*map(np.asarray, operands))
