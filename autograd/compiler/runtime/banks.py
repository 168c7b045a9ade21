"""Keep a model's parameters, gradients and optimizer state in step with the program's memory.

Arrays are not copied. There are two banks: a step reads one and writes the other, and then each
parameter is pointed at its new entries. Until then nothing has changed, so a step that fails or is
interrupted leaves the model as it was. A bank is written to again only if no op has saved one of
its arrays and the user has not been handed one. Otherwise a new bank takes its place.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.lowering.assembly import BankLayout
from chalkgrad.autograd.compiler.lowering.memory import Block
from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.node import Array, serials


class Bank(Block):
    """One block of memory, and an array in it for each parameter, gradient and piece of state."""

    def __init__(self, layout: BankLayout) -> None:
        super().__init__(layout.size)

        def at(place: Place) -> Array:
            return self.view(place.shape, place.dtype, place.buffer.offset)

        self.parameters = [(p, at(x), at(gradient)) for p, x, gradient in layout.parameters]
        self.state = [(state, name, at(x)) for state, name, x in layout.state]

    def is_ours_alone(self) -> bool:
        """Whether the model holds these very arrays, and has shown them to no one."""
        for p, entries, _ in self.parameters:
            if p._numbers is not entries or p._saved is not None or p._is_lent:
                return False
        for state, name, entries in self.state:  # noqa: SIM110
            if state[name] is not entries:
                return False
        return True

    def fill(self) -> bool:
        """Copy in what the model holds now. Returns False if that no longer fits."""
        pairs = [(p._numbers, entries) for p, entries, _ in self.parameters]
        pairs += [(state[name], entries) for state, name, entries in self.state]
        for source, entries in pairs:
            if type(source) is not np.ndarray:
                return False
            if source.shape != entries.shape or source.dtype != entries.dtype:
                return False
            entries[...] = source
        return True


class Banks:
    """A step's recordings share these, so that going from one to another copies nothing."""

    def __init__(self, layout: BankLayout, optimizers: Sequence[Any]) -> None:
        self._layout, self._optimizers = layout, optimizers if layout.state else ()
        self.now, self.following = Bank(layout), Bank(layout)

    @staticmethod
    def key(layout: BankLayout) -> tuple[Any, ...]:
        """What is equal for two layouts that can use the same banks."""
        places = [(p, key, x) for p, *both in layout.parameters for key, x in enumerate(both)]
        return tuple(
            (id(owner), key, x.shape, x.dtype, x.buffer.offset)
            for owner, key, x in [*places, *layout.state]
        )

    def load(self) -> bool:
        """Get ready for a step. Returns False if the model no longer fits the layout."""
        is_ready = self.now.is_ours_alone()
        for optimizer in self._optimizers:
            is_ready = is_ready and not optimizer._state_is_lent
        if is_ready:
            return True
        self.now = Bank(self._layout)
        return self.now.fill()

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
        written_at = next(serials)
        for p, entries, gradient in bank.parameters:
            if p._is_lent:
                p._end_loans()
            p._numbers, p._saved, p._is_lent, p._grad = entries, None, False, gradient
            p._snapshot, p._writes = None, written_at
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
            value._numbers = data
            value._grad = gradient
        if self._state:
            for (state, name), number in zip(self._state, self._new_state.tolist(), strict=True):
                state[name] = number
