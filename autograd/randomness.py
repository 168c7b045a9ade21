"""Random tensors, all drawn from one generator that `manual_seed` resets."""

from __future__ import annotations

import random
from typing import Any, Unpack

import numpy as np

from chalkgrad.autograd.constructors import Settings, as_tensor
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.axes import whole_numbers
from chalkgrad.autograd.tensor import Tensor

_generator: np.random.Generator | None = None  # made on first use: np.random is slow to import


def generator() -> np.random.Generator:
    """The generator behind random tensors, initial weights and dropout."""
    global _generator
    if _generator is None:
        _generator = np.random.default_rng()
    return _generator


def manual_seed(seed: int) -> None:
    """Make what follows repeatable. This also seeds `random`, which scalar networks draw from."""
    global _generator
    _generator = np.random.default_rng(seed)
    random.seed(int(seed))


def rand(*shape: Any, **settings: Unpack[Settings]) -> Tensor:
    """Numbers drawn uniformly from [0, 1)."""
    return Tensor(generator().random(whole_numbers(shape)), **settings)


def randn(*shape: Any, **settings: Unpack[Settings]) -> Tensor:
    """Numbers drawn from the standard normal distribution."""
    return Tensor(generator().standard_normal(whole_numbers(shape)), **settings)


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
    return Tensor(generator().integers(low, high, size), **settings)


def randperm(n: int) -> Tensor:
    """The integers from 0 to n − 1 in a random order."""
    return Tensor(generator().permutation(n))
