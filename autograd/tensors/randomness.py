"""Tensors of random numbers."""

from __future__ import annotations

from collections.abc import Callable
from operator import index
from typing import Any, Unpack

import numpy as np

from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops.sampling import sampled
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import (
    Settings,
    as_tensor,
    lists_keywords,
    shape_from,
    tensor,
)
from chalkgrad.autograd.tensors.generators import Generator, default_generator


class RandomSettings(Settings, total=False):
    """The keywords that every random constructor takes."""

    generator: Generator | None


_constructor = lists_keywords("`dtype`, `requires_grad`, `label`, and a `generator` to draw from")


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


@_constructor
def rand(*shape: Any, size: Any = None, **settings: Unpack[RandomSettings]) -> Tensor:
    """Numbers drawn uniformly from [0, 1): rand(2, 3) or rand((2, 3))."""
    return _drawn(np.random.Generator.random, shape_from(shape, size), **settings)


@_constructor
def randn(*shape: Any, size: Any = None, **settings: Unpack[RandomSettings]) -> Tensor:
    """Numbers drawn from the standard normal distribution: randn(2, 3) or randn((2, 3))."""
    return _drawn(np.random.Generator.standard_normal, shape_from(shape, size), **settings)


@_constructor
def rand_like(x: Operand, **settings: Unpack[RandomSettings]) -> Tensor:
    """Uniform numbers of x's shape."""
    return rand(np.shape(x), **_like(x, settings))


@_constructor
def randn_like(x: Operand, **settings: Unpack[RandomSettings]) -> Tensor:
    """Standard normal numbers of x's shape."""
    return randn(np.shape(x), **_like(x, settings))


def _like(x: Operand, settings: RandomSettings) -> RandomSettings:
    dtype = as_tensor(x).dtype
    return {"dtype": dtype if dtype.kind == "f" else None, **settings}


@_constructor
def randint(
    low: int = 0, high: Any = None, size: Any = None, **settings: Unpack[RandomSettings]
) -> Tensor:
    """Integers from low up to, but not including, high. randint(high, size) starts at 0."""
    if size is None and isinstance(high, tuple | list):
        high, size = None, high
    return _drawn(np.random.Generator.integers, low, high, size, **settings)


@_constructor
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
