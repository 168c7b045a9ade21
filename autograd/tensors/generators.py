"""Where random numbers come from: one generator, which `manual_seed` resets, or your own."""

from __future__ import annotations

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

import numpy as np

from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.pytorch.devices import check_device


class Generator:
    """A stream of random numbers of your own, for any function that takes `generator=`.

    As in PyTorch, a new one always starts from the same seed.

    >>> a, b = cg.Generator().manual_seed(7), cg.Generator().manual_seed(7)
    >>> cg.rand(2, generator=a).tolist() == cg.rand(2, generator=b).tolist()
    True
    """

    def __init__(self, device: Any = None) -> None:
        check_device(device)
        self.manual_seed(0)

    @property
    def source(self) -> np.random.Generator:
        """The NumPy generator that makes the numbers."""
        return self._source

    def manual_seed(self, seed: int) -> Self:
        """Start again from this seed, and return the generator."""
        self._source = np.random.default_rng(int(seed) % 2**64)
        return self

    def __repr__(self) -> str:
        return "<Generator>"


_stand_in: ContextVar[Generator | None] = ContextVar("stand_in", default=None)


class _DefaultGenerator(Generator):
    """The generator that is used where none is given."""

    def __init__(self) -> None:
        # Until it is seeded each process has its own, or forked workers would all draw alike.
        self._unseeded: dict[int, np.random.Generator] = {}

    @property
    def source(self) -> np.random.Generator:
        if (stand_in := _stand_in.get()) is not None:
            return stand_in.source
        if hasattr(self, "_source"):
            return self._source
        if (process := os.getpid()) not in self._unseeded:
            self._unseeded[process] = np.random.default_rng()
        return self._unseeded[process]


default_generator = _DefaultGenerator()


def current_generator() -> np.random.Generator:
    """The default generator's source, of which no tracer is told."""
    return default_generator.source


def generator() -> np.random.Generator:
    """The generator behind random tensors, initial weights and dropout."""
    if tracer := active_tracer():
        tracer.on_generator("draws a plain array of random numbers")
    return current_generator()


def manual_seed(seed: int) -> Generator:
    """Make what follows repeatable, and return the default generator.

    This also seeds `random`, which scalar networks draw from.
    """
    if tracer := active_tracer():
        tracer.on_generator("calls manual_seed")
    random.seed(int(seed))
    return default_generator.manual_seed(seed)


class Bookmark:
    """The default generator's present place in its stream, to which it can be rewound."""

    def __init__(self) -> None:
        self.bits = current_generator().bit_generator
        self._state = self.bits.state

    def rewind(self) -> bool:
        """Go back, and tell whether any numbers had been drawn."""
        has_drawn: bool = self.bits.state != self._state
        self.bits.state = self._state
        return has_drawn


@contextmanager
def random_state_kept() -> Iterator[None]:
    """Afterwards, our default generator, `random` and `np.random` go on as if nothing was drawn."""
    attributes, bookmark = dict(vars(default_generator)), Bookmark()
    pythons, numpys = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        default_generator.__dict__ = attributes  # `manual_seed` replaces the source.
        bookmark.rewind()
        random.setstate(pythons)
        np.random.set_state(numpys)


@contextmanager
def drawing_from(own: Generator) -> Iterator[None]:
    """In this block `own` stands in for the default generator, which other threads still use."""
    token = _stand_in.set(own)
    try:
        yield
    finally:
        _stand_in.reset(token)
