"""Bring each call's numbers into the program. `load` returns False for what doesn't fit it."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value


class Input:
    """One node's worth of numbers.

    node     what the function was given, or found, while it was recorded
    entries  where the program reads them; until it is linked, or if it never does, a spare array
    """

    def __init__(self, node: Node, example: Any, trained: Container[Node] = ()) -> None:
        self.node = self.latest = node
        self.entries: Array = np.empty(node.shape, np.result_type(node._data))
        self._kind, self._needs_grad, self._trained = type(example), node._needs_grad, trained

    def load(self, x: Any) -> bool:
        raise NotImplementedError

    def _takes_gradient(self, x: Node) -> bool:
        """Note which node a step's gradient belongs to. It can't go further back from there."""
        self.latest = x
        return not self._trained or (x.op is None and x not in self._trained)


class TensorInput(Input):
    def __init__(self, node: Node, example: Any, trained: Container[Node] = ()) -> None:
        super().__init__(node, example, trained)
        self._shape, self._dtype = node.shape, node._data.dtype
        self._loaded: Array | None = None

    def load(self, x: Any) -> bool:
        if not isinstance(x, Tensor) or x._needs_grad is not self._needs_grad:
            return False
        if x._needs_grad and not self._takes_gradient(x):
            return False
        data = x._data
        if data is not self._loaded:
            if data.shape != self._shape or data.dtype != self._dtype:
                return False
            self.entries[...] = data
            # While we hold an array that isn't lent, anyone who would write to it gets a copy.
            self._loaded = None if x._lent else data
        return True


class ArrayInput(Input):
    def __init__(self, node: Node, example: Array) -> None:
        super().__init__(node, example)
        self._shape, self._dtype = example.shape, example.dtype

    def load(self, x: Any) -> bool:
        if type(x) is not np.ndarray or x.shape != self._shape or x.dtype != self._dtype:
            return False
        self.entries[...] = x
        return True


class ValueInput(Input):
    def load(self, x: Any) -> bool:
        if not isinstance(x, Value) or x._needs_grad != self._needs_grad:
            return False
        self.entries[()] = x._data
        return not x._needs_grad or self._takes_gradient(x)


class NumberInput(Input):
    def load(self, x: Any) -> bool:
        if type(x) is not self._kind:
            return False
        self.entries[()] = x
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
                place[i] = value._data
            for i, holder, key in self._entries:
                place[i] = holder[key]
        except (TypeError, KeyError):  # One of them is no longer a number.
            return False
        return True
