"""Random tensors, all drawn from one generator that `manual_seed` resets."""

from __future__ import annotations

import os
import random
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.axes import whole_numbers
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import Settings, as_tensor

_seeded: np.random.Generator | None = None
# Without a seed each process makes its own, or forked workers would all draw the same numbers.
_unseeded: dict[int, np.random.Generator] = {}


def current_generator() -> np.random.Generator:
    """The generator itself, of which no tracer is told."""
    if _seeded is not None:
        return _seeded
    if (process := os.getpid()) not in _unseeded:
        _unseeded[process] = np.random.default_rng()
    return _unseeded[process]


def generator() -> np.random.Generator:
    """The generator behind random tensors, initial weights and dropout."""
    if tracer := active_tracer():
        tracer.on_generator("draws a plain array of random numbers")
    return current_generator()


def manual_seed(seed: int) -> None:
    """Make what follows repeatable. This also seeds `random`, which scalar networks draw from."""
    global _seeded
    if tracer := active_tracer():
        tracer.on_generator("calls manual_seed")
    _seeded = np.random.default_rng(seed)
    random.seed(int(seed))


def _drawn(draw: Callable[[np.random.Generator], Any], settings: Settings) -> Tensor:
    leaf = Tensor(draw(current_generator()), **settings)
    if tracer := active_tracer():
        tracer.on_draw(leaf, lambda: draw(current_generator()))
    return leaf


def rand(*shape: Any, **settings: Unpack[Settings]) -> Tensor:
    """Numbers drawn uniformly from [0, 1)."""
    size = whole_numbers(shape)
    return _drawn(lambda source: source.random(size), settings)


def randn(*shape: Any, **settings: Unpack[Settings]) -> Tensor:
    """Numbers drawn from the standard normal distribution."""
    size = whole_numbers(shape)
    return _drawn(lambda source: source.standard_normal(size), settings)


def rand_like(x: Operand, **settings: Unpack[Settings]) -> Tensor:
    """Uniform numbers of x's shape."""
    return rand(np.shape(x), **_like(x, settings))


def randn_like(x: Operand, **settings: Unpack[Settings]) -> Tensor:
    """Standard normal numbers of x's shape."""
    return randn(np.shape(x), **_like(x, settings))


def _like(x: Operand, settings: Settings) -> Settings:
    dtype = as_tensor(x).dtype
    return {"dtype": dtype if dtype.kind == "f" else None, **settings}


def randint(low: int, high: Any = None, size: Any = None, **settings: Unpack[Settings]) -> Tensor:
    """Integers from low up to, but not including, high. randint(high, size) starts at 0."""
    if size is None and isinstance(high, tuple | list):
        high, size = None, high
    return _drawn(lambda source: source.integers(low, high, size), settings)


def randperm(n: int) -> Tensor:
    """The integers from 0 to n − 1 in a random order."""
    return _drawn(lambda source: source.permutation(n), {})
