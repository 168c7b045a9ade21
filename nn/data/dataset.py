"""Datasets: collections of examples, and ways to join and split them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from math import floor, isclose
from typing import Any, Generic, TypeVar

from chalkgrad.autograd.diagnosis import warn
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.tensors.generators import Generator
from chalkgrad.nn.arguments import amount, count, listed, source_of

Example = TypeVar("Example", covariant=True)


class Dataset(Generic[Example]):
    """Subclass this, and write `__len__` and `__getitem__`, which gives one example.

    >>> class Squares(cg.utils.data.Dataset):
    ...     def __len__(self):
    ...         return 3
    ...
    ...     def __getitem__(self, i):
    ...         return i, i * i
    >>> next(iter(cg.utils.data.DataLoader(Squares(), batch_size=3)))
    [Tensor([0, 1, 2]), Tensor([0, 1, 4])]
    """

    def __getitem__(self, index: Any) -> Example:
        raise NotImplementedError(f"{type(self).__name__} needs a __getitem__(self, index) method")

    def __add__(self, other: Dataset[Any]) -> ConcatDataset:
        return ConcatDataset([self, other])


class IterableDataset(Dataset[Example]):
    """A stream of examples with no indices. Subclass this, and write `__iter__`."""

    def __iter__(self) -> Iterator[Example]:
        raise NotImplementedError(f"{type(self).__name__} needs an __iter__(self) method")


class TensorDataset(Dataset[tuple[Tensor, ...]]):
    """Tensors with a row for each example, such as X and y. Example i is the tuple (X[i], y[i]).

    >>> cg.utils.data.TensorDataset([[1.0, 2.0], [3.0, 4.0]], [0, 1])[1]
    (Tensor([3., 4.]), Tensor(1))
    """

    def __init__(self, *tensors: Any) -> None:
        self.tensors = tuple(map(as_tensor, tensors))
        shapes = [x.shape for x in self.tensors]
        if len({shape[:1] for shape in shapes}) != 1 or () in shapes:
            raise ValueError(
                f"a TensorDataset needs tensors with one row for each example, not shapes {shapes}"
            )

    def __len__(self) -> int:
        return len(self.tensors[0])

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple([x[index] for x in self.tensors])


class Subset(Dataset[Any]):
    """The examples of a dataset that are at these indices."""

    def __init__(self, dataset: Any, indices: Any) -> None:
        self.dataset, self.indices = dataset, listed(indices)

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, list):
            return self.dataset[[self.indices[i] for i in index]]
        return self.dataset[self.indices[index]]


class ConcatDataset(Dataset[Any]):
    """Several datasets, one after another. `a + b` makes one too."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        if not self.datasets or any(isinstance(x, IterableDataset) for x in self.datasets):
            raise ValueError("a ConcatDataset needs one or more datasets, each with indices")
        self.cumulative_sizes = list(accumulate(map(len, self.datasets)))

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]

    def __getitem__(self, index: int) -> Any:
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no example {index} among these {len(self)}")
        index = int(index) % len(self)
        part = bisect_right(self.cumulative_sizes, index)
        return self.datasets[part][index - (self.cumulative_sizes[part - 1] if part else 0)]


def random_split(
    dataset: Any, lengths: Sequence[float], generator: Generator | None = None
) -> list[Subset]:
    """Deal a dataset at random into Subsets of these lengths, or these fractions of the whole.

    For the same split every time, pass generator=cg.Generator().manual_seed(0).

    >>> [len(part) for part in cg.utils.data.random_split(range(10), [0.8, 0.2])]
    [8, 2]
    """
    n, lengths = len(dataset), listed(lengths)
    if isclose(sum(lengths), 1):
        lengths = _shares(n, lengths)
    if sum(lengths) != n:
        raise ValueError(
            f"the lengths {lengths} add up to {sum(lengths):g}, but there are {n} examples. Give"
            " lengths that add up to that, or fractions that add up to 1"
        )
    ends = accumulate([count("each length", length, 0) for length in lengths], initial=0)
    order = source_of(generator).permutation(n).tolist()
    return [Subset(dataset, order[start:end]) for start, end in pairwise(ends)]


def _shares(n: int, fractions: Sequence[float]) -> list[int]:
    """Each share is rounded down, and the first parts get one each of what is left over."""
    lengths = [floor(n * amount("each fraction", fraction, 1)) for fraction in fractions]
    for i in range(n - sum(lengths)):
        lengths[i % len(lengths)] += 1
    if 0 in lengths:
        warn(f"part {lengths.index(0)} of this split of {n} examples is empty", UserWarning)
    return lengths
