"""What users pass to a plot, checked and turned into arrays of floats."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Node

Span = tuple[float, float]


def _unwrapped(data: Any) -> Any:
    if isinstance(data, Node):
        return data.value
    if isinstance(data, np.ndarray) and data.dtype == object:
        data = data.tolist()
    if isinstance(data, list | tuple):
        return [x if type(x) is float else _unwrapped(x) for x in data]
    return data


def numbers(data: Any, name: str) -> Array:
    """A copy of numbers, Values or Tensors, in any nesting."""
    try:
        if data is None or np.iscomplexobj(plain := np.asarray(_unwrapped(data))):
            raise TypeError
        return np.array(plain, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} must be real numbers, in rows of one length, but got {data!r:.60}"
        ) from None


def by_column(data: Any) -> Any:
    """A data frame as a dict of its columns, and anything else as it is."""
    return dict(data.items()) if hasattr(data, "columns") else data


def column(data: Any, name: str) -> Array:
    """A list of numbers. A table of one column will do."""
    array = numbers(data, name)
    if array.size != len(array := np.atleast_1d(array)) or not array.size:
        raise ValueError(f"{name} must be a list of numbers, but has shape {array.shape}")
    return array.ravel()


def examples(X: Any, name: str = "X") -> Array:
    """Points with one or two features, a row each."""
    array = numbers(X, name)
    rows = array[:, None] if array.ndim == 1 else array
    if rows.ndim != 2 or rows.shape[1] not in (1, 2) or not len(rows):
        is_wide = rows.ndim == 2 and rows.shape[1] > 2
        raise ValueError(
            f"{name} must have a row for each point and 1 or 2 columns, not shape {array.shape}"
            + "; pick two columns, or project onto two directions from cg.linalg.svd" * is_wide
        )
    return finite(rows, name)


def finite(array: Array, name: str) -> Array:
    if not (good := np.isfinite(array)).all():
        raise ValueError(f"{name} has {array[~good][0]} in row {np.argwhere(~good)[0][0]}")
    return array


def one_each(things: Any, name: str, count: int, owners: str = "points") -> None:
    if len(things) != count:
        raise ValueError(f"{name} has {len(things)} entries, but there are {count} {owners}")


def texts(given: Sequence[object] | None, name: str, count: int, owners: str) -> tuple[str, ...]:
    """A text for each of several things, or none at all."""
    if given is None:
        return ()
    if isinstance(given, Mapping):
        given = _names_in(given, name)
    found = (
        (given,) if isinstance(given, str) else tuple("" if x is None else str(x) for x in given)
    )
    one_each(found, name, count, owners)
    return found


def _names_in(table: Mapping[Any, Any], name: str) -> list[object]:
    """The words of a vocabulary, which may map numbers to words or words to anything."""
    values = list(table.values())
    if all(isinstance(key, Integral) and isinstance(table[key], str) for key in table):
        return [table[key] for key in sorted(table)]
    places = list(range(len(table)))
    if all(isinstance(x, Integral) for x in values) and values != sorted(values) == places:
        raise ValueError(
            f"{name} is a dict whose values number its keys in another order. Give sorted(d, "
            "key=d.get) to follow the numbers, or list(d) to follow the keys"
        )
    return list(table)


def span(given: Any, name: str) -> Span:
    ends = numbers(given, name)
    if ends.shape != (2,) or not np.isfinite(ends).all() or ends[0] >= ends[1]:
        raise ValueError(f"{name} must be (low, high), two finite numbers, not {given!r}")
    return float(ends[0]), float(ends[1])


def around(values: Array, margin: float) -> Span:
    """The range of the finite values, with this share of it to spare at each end."""
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    if high - low <= 1e-12 * max(abs(low), abs(high)):
        spare = abs(low) / 2 or 1.0
    else:
        spare = margin * (high - low)
    return low - spare, high + spare


def union(spans: Iterable[Span]) -> Span:
    lows, highs = zip(*spans, strict=True)
    return min(lows), max(highs)


def span_or_around(given: Any, name: str, values: Array, margin: float = 0.1) -> Span:
    return around(values, margin) if given is None else span(given, name)


def class_labels(y: Any, count: int) -> tuple[list[Any], Array]:
    """The distinct labels in order, and each point's place among them."""
    labels = np.asarray(_unwrapped(y))
    if labels.dtype.kind in "USO":
        labels = labels.astype(str).ravel()
    else:
        labels = finite(column(labels, "y"), "y")
        if (odd := labels[labels != np.round(labels)]).size:
            raise ValueError(
                f"y must hold class labels, but has {odd[0]:g}; to plot a regression, use plot.fit"
            )
        labels = labels.astype(np.int64)
    one_each(labels, "y", count)
    distinct, places = np.unique(labels, return_inverse=True)
    return distinct.tolist(), places
