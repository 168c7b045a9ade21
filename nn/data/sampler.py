"""Samplers: the order in which a loader takes the examples, as a stream of indices."""

from collections.abc import Iterable, Iterator, Sized
from itertools import islice
from typing import Any, Generic, TypeVar

import numpy as np

from chalkgrad.autograd.tensors.generators import Generator
from chalkgrad.nn.arguments import count, listed, numbers_in, source_of

Index = TypeVar("Index", covariant=True)

_INDICES_AT_ONCE = 2**16


class Sampler(Generic[Index]):
    """Subclass this, and write `__iter__`, which gives one epoch's indices, and `__len__`."""

    def __iter__(self) -> Iterator[Index]:
        raise NotImplementedError(f"{type(self).__name__} needs an __iter__(self) method")


class SequentialSampler(Sampler[int]):
    """Every index, in order."""

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __len__(self) -> int:
        return len(self.data_source)

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))


class RandomSampler(Sampler[int]):
    """Every index of the dataset `data_source`, in a new order each epoch.

    replacement  draw each index independently, so that some come twice and others not at all
    num_samples  how many indices an epoch has; by default the dataset's length
    """

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Generator | None = None,
    ) -> None:
        if not len(data_source):
            raise ValueError("this dataset has no examples to shuffle")
        self.data_source, self.replacement, self.generator = data_source, replacement, generator
        self._num_samples = None if num_samples is None else count("num_samples", num_samples)

    @property
    def num_samples(self) -> int:
        """How many indices an epoch has."""
        return self._num_samples or len(self.data_source)

    def __len__(self) -> int:
        return self.num_samples

    def __iter__(self) -> Iterator[int]:
        n, random = len(self.data_source), source_of(self.generator)
        # A batch of indices at a time, since a huge num_samples is the way to sample without end.
        step = _INDICES_AT_ONCE if self.replacement else n
        for left in range(len(self), 0, -step):
            size = min(left, step)
            order = random.integers(n, size=size) if self.replacement else random.permutation(n)
            yield from order[:size].tolist()


class SubsetRandomSampler(Sampler[int]):
    """These indices, in a new order each epoch."""

    def __init__(self, indices: Any, generator: Generator | None = None) -> None:
        self.indices, self.generator = listed(indices), generator

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[int]:
        order = source_of(self.generator).permutation(len(self)).tolist()
        return (self.indices[i] for i in order)


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` indices, each drawn with a probability in proportion to its weight.

    `weights` has a number for each example, not for each class. With replacement=False, no index
    comes twice in an epoch.
    """

    def __init__(
        self,
        weights: Any,
        num_samples: int,
        replacement: bool = True,
        generator: Generator | None = None,
    ) -> None:
        self.weights = w = numbers_in(weights, float)
        self.num_samples = count("num_samples", num_samples)
        self.replacement, self.generator = replacement, generator
        if w.ndim != 1 or not (np.isfinite(w) & (w >= 0)).all() or not w.any():
            raise ValueError("weights has a finite number ≥ 0 for each example, and some above 0")
        if not replacement and num_samples > np.count_nonzero(w):
            raise ValueError(
                f"cannot draw {num_samples} different examples, as only {np.count_nonzero(w)} have"
                " a weight above 0. Draw fewer, or pass replacement=True"
            )

    def __len__(self) -> int:
        return self.num_samples

    def __iter__(self) -> Iterator[int]:
        p = self.weights / self.weights.sum()
        drawn = source_of(self.generator).choice(len(p), len(self), self.replacement, p)
        yield from drawn.tolist()


class BatchSampler(Sampler[list[Any]]):
    """Another sampler's indices in lists of `batch_size`. `drop_last` omits a short last one."""

    def __init__(self, sampler: Iterable[Any], batch_size: int, drop_last: bool) -> None:
        self.sampler, self.drop_last = sampler, drop_last
        self.batch_size = count("batch_size", batch_size)

    def __len__(self) -> int:
        full, rest = divmod(len(self.sampler), self.batch_size)  # type: ignore[arg-type]
        return full + bool(rest and not self.drop_last)

    def __iter__(self) -> Iterator[list[Any]]:
        stream = iter(self.sampler)
        while batch := list(islice(stream, self.batch_size)):
            if len(batch) == self.batch_size or not self.drop_last:
                yield batch
