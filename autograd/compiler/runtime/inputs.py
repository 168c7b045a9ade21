"""Bring each call's numbers into the program. `load` returns False for what doesn't fit it."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any

from chalkgrad.autograd.compiler.lowering.memory import SharedArray
from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.pytorch.arrays import ARRAY_TYPES
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value


class Input:
    """One argument's worth of numbers.

    target  where the program reads them, or None if it never does
    latest  the node that was loaded last, if it needs a gradient
    """

    target: Any = None
    latest: Any = None
    gets_gradient = False  # whether a backward pass reaches it

    def load(self, x: Any) -> bool:
        raise NotImplementedError


class _NodeInput(Input):
    def __init__(self, example: Node, trained: Container[Node] = ()) -> None:
        self._needs_grad, self._trained = example._needs_grad, trained

    def _takes_gradient(self, x: Node) -> bool:
        """Note which node a step's gradient belongs to. It can't go further back from there."""
        self.latest = x
        return x not in self._trained and (x.op is None or not self.gets_gradient)


class TensorInput(_NodeInput):
    target: SharedArray | None

    def __init__(self, example: Node, trained: Container[Node] = ()) -> None:
        super().__init__(example, trained)
        self._shape, self._dtype = example.shape, example._numbers.dtype

    def load(self, x: Any) -> bool:
        if not isinstance(x, Tensor) or x._needs_grad is not self._needs_grad:
            return False
        if x._needs_grad and not self._takes_gradient(x):
            return False
        numbers, target = x._numbers, self.target
        if numbers.shape != self._shape or numbers.dtype != self._dtype:
            return False
        if target is not None and numbers is not target.source:
            target.entries[...] = numbers
            target.source = numbers if numbers is x._saved else None  # A saved array never changes.
        return True


class ArrayInput(Input):
    target: SharedArray | None

    def __init__(self, example: Array) -> None:
        self._shape, self._dtype = example.shape, example.dtype

    def load(self, x: Any) -> bool:
        if type(x) not in ARRAY_TYPES or x.shape != self._shape or x.dtype != self._dtype:
            return False
        if self.target is not None:
            self.target.entries[...], self.target.source = x, None
        return True


class ValueInput(_NodeInput):
    def load(self, x: Any) -> bool:
        if not isinstance(x, Value) or x._needs_grad != self._needs_grad:
            return False
        if self.target is not None:
            self.target[()] = x._numbers
        return not x._needs_grad or self._takes_gradient(x)


class NumberInput(Input):
    def __init__(self, example: float) -> None:
        self._type = type(example)

    def load(self, x: Any) -> bool:
        if type(x) is not self._type:
            return False
        if self.target is not None:
            self.target[()] = x
        return True


class Numbers:
    """Python numbers that lie side by side in the program: Values, then entries of dictionaries."""

    def __init__(
        self, values: Sequence[Node], entries: Sequence[tuple[dict[str, Any], str]], place: Array
    ) -> None:
        self._values = list(enumerate(values))
        self._entries = [(i, *entry) for i, entry in enumerate(entries, len(values))]
        self._place: Any = place.data  # A memoryview takes single numbers faster than an array.

    def load(self) -> bool:
        place = self._place
        try:
            for i, value in self._values:
                place[i] = value._numbers
            for i, holder, key in self._entries:
                place[i] = holder[key]
        except (TypeError, KeyError):  # One of them is no longer a number.
            return False
        return True
