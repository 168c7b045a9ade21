"""Keep a model's parameters, gradients and optimizer state in step with the program's memory.

Arrays are not copied. There are two banks: a step reads one and writes the other, and then each
parameter is pointed at its new entries. Until then nothing has changed, so a step that fails or is
interrupted leaves the model as it was.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from sys import getrefcount
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.memory import Block, Place
from chalkgrad.autograd.node import Array


@dataclass(slots=True)
class Layout:
    """Where the arrays lie in a bank."""

    parameters: list[tuple[Any, Place, Place]]  # a tensor, its entries and its gradient
    state: list[tuple[dict[str, Any], str, Place]]
    size: int = 0


class Bank(Block):
    """One block of memory, and an array in it for each parameter, gradient and piece of state."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout.size)

        def at(place: Place) -> Array:
            return self.view(place.shape, place.dtype, place.buffer.offset)

        self.parameters = [(p, at(x), at(gradient)) for p, x, gradient in layout.parameters]
        self.state = [(state, name, at(x)) for state, name, x in layout.state]
        self._arrays = [self.memory]  # A view of a view refers to this.
        self._arrays += [x for _, *pair in self.parameters for x in pair]
        self._arrays += [x for _, _, x in self.state]
        self._ours = sum(map(getrefcount, self._arrays))

    def is_held(self) -> bool:
        """Whether anything else, such as an eager graph, still uses one of the arrays."""
        return sum(map(getrefcount, self._arrays)) != self._ours

    def is_current(self) -> bool:
        for p, entries, _ in self.parameters:
            if p._data is not entries:
                return False
        for state, name, entries in self.state:  # noqa: SIM110
            if state[name] is not entries:
                return False
        return True

    def fill(self) -> bool:
        """Copy in what the model holds now. Returns False if that no longer fits."""
        pairs = [(p._data, entries) for p, entries, _ in self.parameters]
        pairs += [(state[name], entries) for state, name, entries in self.state]
        for source, entries in pairs:
            if type(source) is not np.ndarray:
                return False
            if source.shape != entries.shape or source.dtype != entries.dtype:
                return False
            entries[...] = source
        return True


class Banks:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.now, self.following = Bank(layout), Bank(layout)

    def load(self) -> bool:
        """Get ready for a step. Returns False if the model no longer fits the layout."""
        if not self.now.is_current():
            if self.now.is_held():
                self.now = Bank(self._layout)
            if not self.now.fill():
                return False
        if self.following.is_held():
            self.following = Bank(self._layout)
        return True

    def repeat(self, run: Callable[[Block, Block], bool], times: int) -> bool:
        """Run steps that go back and forth between two banks, and leave `now` untouched."""
        spare = Bank(self._layout)
        if not (spare.fill() and run(spare, self.following)):
            return False
        if times % 2 == 0:
            self.following = spare
        return True

    def publish(self) -> None:
        bank = self.following
        self.now, self.following = bank, self.now
        for p, entries, gradient in bank.parameters:
            p._data = entries
            p._lent = False
            p._grad = gradient
        for state, name, entries in bank.state:
            state[name] = entries


class Floats:
    """The same for what is kept as Python numbers: Values, and the state that goes with them."""

    def __init__(
        self, values: Sequence[Any], state: Sequence[tuple[dict[str, Any], str]], results: Array
    ) -> None:
        """`results` has the values' new data, then the new state, and then the gradients."""
        self._values, self._state = values, state
        parts = np.split(results, [len(values), len(values) + len(state)])
        self._data, self._new_state, self._gradients = parts

    def publish(self) -> None:
        for value, data, gradient in zip(  # noqa: B905
            self._values, self._data.tolist(), self._gradients.tolist()
        ):
            value._data = data
            value._grad = gradient
        if self._state:
            for (state, name), number in zip(self._state, self._new_state.tolist(), strict=True):
                state[name] = number
