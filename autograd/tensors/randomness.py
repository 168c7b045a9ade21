"""Random tensors. They are drawn from one generator, which `manual_seed` resets, or from yours."""

from __future__ import annotations

import os
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from operator import index
from typing import Any, Self, Unpack

import numpy as np

from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops.sampling import sampled
from chalkgrad.autograd.pytorch.devices import check_device
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import Settings, as_tensor, shape_from, tensor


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


@contextmanager
def random_state_kept() -> Iterator[None]:
    """Afterwards, our default generator, `random` and `np.random` go on as if nothing was drawn."""
    source = current_generator()
    attributes, state = dict(vars(default_generator)), source.bit_generator.state
    pythons, numpys = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        default_generator.__dict__ = attributes  # `manual_seed` replaces the source.
        source.bit_generator.state = state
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


class RandomSettings(Settings, total=False):
    """The keywords that every random constructor takes."""

    generator: Generator | None


def _drawn(
    method: Callable[..., Any],
    *args: Any,
    generator: Generator | None = None,
    **settings: Unpack[Settings],
) -> Tensor:
    chosen = default_generator if generator is None else generator
    if not isinstance(chosen, Generator):
        raise TypeError(f"generator= takes a cg.Generator().manual_seed(…), not {chosen!r:.40}")
    tracer = active_tracer()
    if tracer and chosen is not default_generator:
        tracer.on_generator("draws with generator=, which has to be left out here")
    leaf = tensor(method(chosen.source, *args), **settings)
    if tracer:
        is_uniform = method is np.random.Generator.random
        tracer.on_draw(leaf, lambda: method(chosen.source, *args), is_uniform)
    return leaf


def rand(*shape: Any, size: Any = None, **settings: Unpack[RandomSettings]) -> Tensor:
    """Numbers drawn uniformly from [0, 1)."""
    return _drawn(np.random.Generator.random, shape_from(shape, size), **settings)


def randn(*shape: Any, size: Any = None, **settings: Unpack[RandomSettings]) -> Tensor:
    """Numbers drawn from the standard normal distribution."""
    return _drawn(np.random.Generator.standard_normal, shape_from(shape, size), **settings)


def rand_like(x: Operand, **settings: Unpack[RandomSettings]) -> Tensor:
    """Uniform numbers of x's shape."""
    return rand(np.shape(x), **_like(x, settings))


def randn_like(x: Operand, **settings: Unpack[RandomSettings]) -> Tensor:
    """Standard normal numbers of x's shape."""
    return randn(np.shape(x), **_like(x, settings))


def _like(x: Operand, settings: RandomSettings) -> RandomSettings:
    dtype = as_tensor(x).dtype
    return {"dtype": dtype if dtype.kind == "f" else None, **settings}


def randint(
    low: int = 0, high: Any = None, size: Any = None, **settings: Unpack[RandomSettings]
) -> Tensor:
    """Integers from low up to, but not including, high. randint(high, size) starts at 0."""
    if size is None and isinstance(high, tuple | list):
        high, size = None, high
    return _drawn(np.random.Generator.integers, low, high, size, **settings)


def randperm(n: int, **settings: Unpack[RandomSettings]) -> Tensor:
    """The integers from 0 to n − 1 in a random order."""
    return _drawn(np.random.Generator.permutation, n, **settings)


def _require(condition: Any, message: str) -> None:
    """Raise unless every entry is true. A compiled function checks it again in each call."""
    if not np.all(condition._numbers if isinstance(condition, Node) else condition):
        raise ValueError(message)
    if tracer := active_tracer():
        tracer.assume(condition)


def normal(
    mean: Operand = 0.0,
    std: Operand = 1.0,
    size: Any = None,
    *,
    generator: Generator | None = None,
    **settings: Unpack[Settings],
) -> Tensor:
    """A new leaf of normal numbers. `mean` and `std` are numbers, or have one for each entry.

    As in PyTorch, no gradient reaches them. For one that does, write mean + std * randn(…).
    """
    _require(std >= 0, "normal needs a std of at least 0")
    if size is None:
        size = np.broadcast_shapes(np.shape(mean), np.shape(std))
    dtypes = [x.dtype for x in (mean, std) if isinstance(x, Tensor) and x.dtype.kind == "f"]
    noise = randn(size, generator=generator, dtype=np.result_type(*dtypes) if dtypes else None)
    drawn = mean + std * noise
    if drawn.shape != noise.shape:
        raise ValueError(f"a mean and std of shape {drawn.shape} don't fit size={noise.shape}")
    return tensor(drawn.detach(), **settings)


def bernoulli(x: Operand, *, generator: Generator | None = None) -> Operand:
    """For each probability in x, 1 with that probability and otherwise 0."""
    x = as_tensor(x)
    _require((x >= 0) & (x <= 1), "bernoulli takes probabilities, which run from 0 to 1")
    return (rand(x.shape, generator=generator) < x).to(x.dtype)


def multinomial(
    x: Operand, num_samples: int, replacement: bool = False, *, generator: Generator | None = None
) -> Operand:
    """Draw positions, each as likely as its weight in x, from a vector or each row of a matrix.

    The weights need not add up to 1. A position can come up twice only with `replacement`.

    >>> cg.multinomial(cg.tensor([0.0, 2.0, 0.0]), 1).tolist()
    [1]
    """
    x, count = as_tensor(x), index(num_samples)
    if x.ndim not in (1, 2):
        raise ValueError(f"multinomial takes a vector or a matrix of weights, not shape {x.shape}")
    if count < 1:
        raise ValueError(f"multinomial draws at least 1 sample, not {count}")
    replacement = bool(replacement) or count == 1  # For one sample it is the same, and quicker.
    uniform = rand((*x.shape[:-1], count) if replacement else x.shape, generator=generator)
    return sampled(x, uniform, count=count, replacement=replacement)


Tensor.bernoulli, Tensor.multinomial = bernoulli, multinomial
