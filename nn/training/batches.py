"""The data for `fit`: check it, hold some of it out, and deal the rest into batches."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from chalkgrad.nn.features.splits import Data, examples, rows_of, split


def read_data(X: Any, y: Any, validation: Any, seed: int | None) -> tuple[Data, Data | None]:
    """The examples to train on, and those to hold out, if any."""
    data = _finite(examples(X, y), "")
    if validation is None:
        return data, None
    if not isinstance(validation, tuple | list):
        return split(*data, validation, seed=seed)
    if len(validation) != 2:
        raise ValueError("validation is the pair (X_val, y_val), or a fraction to hold out")
    X_val, y_val = validation
    held_out = _finite(examples(_columns_like(X, X_val), _columns_like(y, y_val)), "_val")
    if held_out[0].shape[1:] != data[0].shape[1:]:
        raise ValueError(f"X has shape {data[0].shape}, but X_val has {held_out[0].shape}")
    return data, held_out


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


def batches(data: Data, size: int | None, random: "np.random.Generator | None") -> Iterator[Data]:
    n = len(data[0])
    if size is None or size >= n:
        yield data
        return
    order = np.arange(n) if random is None else random.permutation(n)
    for start in range(0, n, size):
        yield rows_of(data, order[start : start + size])
