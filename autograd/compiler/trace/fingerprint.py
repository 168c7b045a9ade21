"""What one run of a function did, in a form that can be compared with another run.

Equal results prove little: at w = 0, a loss is the same with and without its weight penalty. So the
runs must also apply the same ops to the nodes that the function is given or finds, and to its
random numbers. Work on other numbers is left out, as one run may record it and another not.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Call, Node
from chalkgrad.autograd.op import Elementwise


class Fingerprint:
    """A list of steps. Each is an op, with its inputs named by where they came from."""

    def __init__(self) -> None:
        self._names: dict[int, object] = {}  # by serial; the same in every run
        self._steps: list[tuple[str, list[object]]] = []
        self._numbers: list[Any] = []
        self._is_paused = False

    def add_input(self, node: Node, name: object) -> None:
        self._names[node.serial] = ("input", name)

    def add_copy(self, leaf: Node, source: Node) -> None:
        if source.serial in self._names:
            self._names[leaf.serial] = self._names[source.serial]

    def add(self, result: Node, call: Call) -> None:
        op: Any = result.op
        names = [self._names.get(x.serial) if isinstance(x, Node) else None for x in call.inputs]
        if not any(names):
            return
        if self._is_paused or op.kind == "copy":
            self._names[result.serial] = "derived" if self._is_paused else names[0]
            return
        self._steps.append((op.name, [name for name in names if name]))
        self._names[result.serial] = len(self._steps)
        self._numbers.append(call.out)
        if isinstance(op, Elementwise):
            self._numbers += [x for x, name in zip(call.operands, names, strict=True) if not name]

    def note(self, deed: str, subject: object) -> None:
        """Add something that is not an op, such as a backward pass from this node."""
        if not self._is_paused:
            name = self._names.get(subject.serial) if isinstance(subject, Node) else id(subject)
            self._steps.append((deed, [name]))

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave out what the engine itself computes, such as a backward pass."""
        was_paused, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = was_paused

    def matches(self, other: "Fingerprint") -> bool:
        return self._steps == other._steps and are_close(self._numbers, other._numbers)


def are_close(ours: Sequence[Any], theirs: Sequence[Any]) -> bool:
    """Whether two lists of numbers and arrays are the same, to within rounding."""
    return len(ours) == len(theirs) and all(map(_is_close, ours, theirs))


def _is_close(a: Any, b: Any) -> bool:
    if type(a) is float and type(b) is float and a == b:
        return True
    a, b = np.asarray(a), np.asarray(b)
    if np.array_equal(a, b):
        return True
    if a.shape != b.shape or a.dtype.kind != "f" or b.dtype.kind != "f":
        return False
    precision = max(np.finfo(a.dtype).eps, np.finfo(b.dtype).eps)
    rounding = 1000 * precision * np.abs(a[np.isfinite(a)]).max(initial=0)
    return np.allclose(a, b, rtol=0, atol=rounding, equal_nan=True)
