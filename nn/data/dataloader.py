"""DataLoader: take indices from a sampler, look the examples up, and collate them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic

import numpy as np

from chalkgrad.autograd.tensors.generators import Generator
from chalkgrad.nn.arguments import count
from chalkgrad.nn.data.collate import default_collate, default_convert
from chalkgrad.nn.data.dataset import Example, IterableDataset, Subset, TensorDataset
from chalkgrad.nn.data.sampler import BatchSampler, RandomSampler, SequentialSampler
from chalkgrad.nn.features.splits import rows_of


class DataLoader(Generic[Example]):
    """A dataset's batches, with the examples stacked along a new first axis.

    Each loop over it is one epoch, and its length is the number of batches.

    dataset        anything with a length and indices, or an IterableDataset
    batch_size     the number of examples in a batch; None gives them singly, with no batch axis
    shuffle        take a new random order each epoch, from `generator` if there is one
    sampler        the indices to take, in place of `shuffle`
    batch_sampler  a list of indices for each batch, in place of the three above
    collate_fn     from a list of examples to a batch; by default `default_collate`
    drop_last      leave out a last batch that is short

    Everything runs in this process, so `num_workers`, `pin_memory`, `prefetch_factor` and
    `persistent_workers` are accepted and change no batch.

    >>> data = cg.utils.data.TensorDataset(cg.zeros(10, 2), cg.zeros(10))
    >>> [X.shape for X, y in cg.utils.data.DataLoader(data, batch_size=4)]
    [(4, 2), (4, 2), (2, 2)]
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[list[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        *,
        generator: Generator | None = None,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
    ) -> None:
        _check_order(dataset, shuffle, sampler, batch_sampler)
        if batch_sampler is not None and (batch_size != 1 or drop_last):
            raise ValueError("batch_sampler makes the batches: leave out batch_size and drop_last")
        if batch_size is None and drop_last:
            raise ValueError("drop_last needs a batch_size")

        if isinstance(dataset, IterableDataset):
            sampler = dataset  # It gives the examples themselves, in place of their indices.
        elif shuffle:
            sampler = RandomSampler(dataset, generator=generator)
        elif sampler is None:
            sampler = SequentialSampler(dataset)
        if batch_sampler is not None:
            batch_size = None
        elif batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)

        self.dataset, self.sampler, self.batch_sampler = dataset, sampler, batch_sampler
        self.batch_size, self.drop_last, self.generator = batch_size, drop_last, generator
        self.num_workers, self.pin_memory = count("num_workers", num_workers, 0), pin_memory
        usual = default_convert if batch_sampler is None else default_collate
        self.collate_fn: Callable[[Any], Any] = collate_fn or usual

    def __setattr__(self, name: str, given: Any) -> None:
        if name in ("dataset", "sampler", "batch_size", "drop_last") and name in vars(self):
            raise ValueError(f"a loader's {name} is fixed once it is made. Make a new DataLoader")
        super().__setattr__(name, given)

    def __len__(self) -> int:
        steps: Any = self.sampler if self.batch_sampler is None else self.batch_sampler
        return len(steps)

    def __iter__(self) -> Iterator[Any]:
        if self.batch_sampler is None:
            return (self.collate_fn(self._example(index)) for index in self.sampler)
        return map(self._batch, self.batch_sampler)

    def _example(self, index: Any) -> Any:
        return index if isinstance(self.dataset, IterableDataset) else self.dataset[index]

    def _batch(self, indices: list[Any]) -> Any:
        dataset, rows = self.dataset, indices
        while _is_plain(dataset, Subset):
            dataset, rows = dataset.dataset, [dataset.indices[i] for i in rows]
        if _is_plain(dataset, TensorDataset) and self.collate_fn is default_collate:
            return list(rows_of(dataset.tensors, np.array(rows)))  # one look-up for all
        return self.collate_fn([self._example(index) for index in indices])


def _is_plain(dataset: Any, kind: Any) -> bool:
    """Whether the dataset is of this kind, with no `__getitem__` of its own."""
    return isinstance(dataset, kind) and type(dataset).__getitem__ is kind.__getitem__


def _check_order(dataset: Any, shuffle: Any, sampler: Any, batch_sampler: Any) -> None:
    orders = {"shuffle": shuffle or None, "sampler": sampler, "batch_sampler": batch_sampler}
    given = [name for name, order in orders.items() if order is not None]
    if len(given) > 1:
        raise ValueError(f"{' and '.join(given)} each set the order of the examples, so pass one")
    if isinstance(dataset, IterableDataset):
        if given:
            raise ValueError(f"an IterableDataset sets its own order, so leave out {given[0]}")
    elif isinstance(dataset, type) or not hasattr(dataset, "__getitem__"):
        raise TypeError(
            f"a dataset has __len__ and __getitem__, or is an IterableDataset, not {dataset!r:.40}."
            " For tensors, write TensorDataset(X, y)"
        )
