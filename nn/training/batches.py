"""The data for `fit`: check it, hold some of it out, and deal the rest into batches."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from chalkgrad.autograd.tensors.generators import Generator
from chalkgrad.nn.arguments import count
from chalkgrad.nn.data import DataLoader, TensorDataset
from chalkgrad.nn.features.splits import Data, examples, split

Batches = Iterable[Any]  # Each loop over it is an epoch.


def read_data(
    X: Any, y: Any, validation: Any, batch_size: int | None, shuffle: bool, seed: int | None
) -> tuple[Batches, Batches | None]:
    """The batches to train on, and those to hold out, if any."""
    if isinstance(X, DataLoader):
        if y is not None or batch_size is not None or not shuffle or seed is not None:
            raise TypeError(
                "a DataLoader has its own y, batch_size, shuffle and seed, so leave them out:"
                " write cg.fit(model, loader, loss=…)"
            )
        if not isinstance(validation, DataLoader | tuple | list | None):
            raise TypeError("to hold out part of a DataLoader's examples, use random_split")
        return X, _held_out(validation, None, None)
    if y is None or callable(y):
        raise TypeError(
            "fit takes X and y, or a DataLoader in place of both. For an autoencoder, y is X"
        )
    data = _finite(examples(X, y), "")
    if isinstance(validation, DataLoader | tuple | list | None):
        held_out = _held_out(validation, X, y)
    else:
        data, rest = split(data[0], data[1], validation, seed=seed)
        held_out = [rest]
    if isinstance(held_out, list) and held_out[0][0].shape[1:] != data[0].shape[1:]:
        raise ValueError(f"X has shape {data[0].shape}, but X_val has {held_out[0][0].shape}")
    if batch_size is None or count("batch_size", batch_size) >= len(data[0]):
        return [data], held_out
    generator = None if seed is None else Generator().manual_seed(seed)
    return DataLoader(TensorDataset(*data), batch_size, shuffle, generator=generator), held_out


def _held_out(validation: Any, X: Any, y: Any) -> Batches | None:
    if validation is None or isinstance(validation, DataLoader):
        return validation
    if len(validation) != 2:
        raise ValueError("validation is the pair (X_val, y_val), or a fraction to hold out")
    X_val, y_val = validation
    return [_finite(examples(_columns_like(X, X_val), _columns_like(y, y_val)), "_val")]


def _columns_like(table: Any, other: Any) -> Any:
    """A model reads columns by position, so put a DataFrame's in the order of training."""
    names, other_names = (list(getattr(x, "columns", ())) for x in (table, other))
    return other[names] if names != other_names and set(names) == set(other_names) else other


def _finite(data: Data, suffix: str) -> Data:
    for name, x in zip("Xy", data, strict=True):
        if len(wrong := np.argwhere(~np.isfinite(x.value))):
            at = wrong[0].tolist()
            raise ValueError(
                f"{name}{suffix}{at} is {x.value[*at]}; drop or fill in the missing numbers first"
            )
    return data


def pairs_in(batches: Batches) -> Iterator[Data]:
    """One epoch's batches, each as X and y."""
    is_empty = True
    for batch in batches:
        if not isinstance(batch, tuple | list) or len(batch) != 2:
            raise TypeError(f"fit needs batches that are pairs (X, y), not {batch!r:.60}")
        is_empty = False
        yield examples(*batch)
    if is_empty:
        raise ValueError("the DataLoader has no batches. With drop_last, use a smaller batch_size")
