"""Run the recorded graph again in place of f. Where the two differ, f works outside the graph."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chalkgrad.autograd.check.subject import Subject
from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.value import Value


def replay_of(subject: Subject) -> Callable[[], list[Any]]:
    """A function that gives the graph's outputs for the numbers that the variables now hold."""
    nodes = ancestors(*[x for x in subject.outputs if isinstance(x, Node)])
    steps = [(x, x.op, x.call, x.operands) for x in nodes if x.op is not None]

    def replay() -> list[Any]:
        fresh = {x.node: x.node._data for x in subject.variables}

        def now(source: Any, before: Any) -> Any:
            return fresh.get(source, before) if isinstance(source, Node) else before

        for node, op, call, operands in steps:
            args = list(map(now, call.inputs, operands))
            if isinstance(node, Value) and isinstance(op, Elementwise):
                fresh[node] = float(op.evaluate(*args))
            else:
                args = args if isinstance(op, Elementwise) else list(map(np.asarray, args))
                fresh[node] = np.asarray(op.forward(*args, **call.params))
        return [now(x, x) for x in subject.outputs]

    return replay
