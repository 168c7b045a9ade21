"""Hold examples out of training, to see how a model does on data that it has not met."""

from collections.abc import Callable, Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.arguments import amount, count, numbers_in, seeded

Data = tuple[Tensor, ...]  # X and y


def examples(X: Any, y: Any) -> Data:
    """X and y as Tensors with one row for each example."""
    X, y = as_tensor(X), as_tensor(y)
    if not X.shape or X.shape[:1] != y.shape[:1] or not len(X):
        raise ValueError(
            f"X and y need one row for each example, but have shapes {X.shape} and {y.shape}"
        )
    return X, y


def rows_of(data: Sequence[Tensor], rows: Array) -> tuple[Tensor, ...]:
    """Those examples, as data in their own right: with no history, unless a gradient needs it."""
    return tuple([x[rows] if x.requires_grad else Tensor(x.value[rows]) for x in data])


def split(
    X: Any,
    y: Any,
    validation: float = 0.2,
    *,
    seed: int | None = None,
    shuffle: bool = True,
    stratify: bool = False,
) -> tuple[Data, Data]:
    """Hold examples out at random. It returns (X_train, y_train), (X_val, y_val).

    validation  how many to hold out, as a fraction or a number of examples
    seed        gives the same split every time
    shuffle     with False, the last rows are held out
    stratify    keep each class's share the same in both parts

    >>> (X_train, y_train), (X_val, y_val) = cg.features.split(*cg.datasets.moons(100), seed=0)
    >>> len(X_train), len(X_val)
    (80, 20)
    """
    data = examples(X, y)
    n = len(data[0])
    is_count = isinstance(validation, Integral)
    held = int(validation) if is_count else round(n * amount("validation", validation, 1))
    if not 0 < held < n:
        raise ValueError(
            f"validation={validation} holds out {held} of {n} examples, but both parts need some"
        )
    order = _order(data, seed, shuffle, stratify)
    if stratify:  # Take evenly spaced examples from an order that has each class together.
        return _parted(data, order, (2 * np.arange(held) + 1) * n // (2 * held))
    return _parted(data, order, np.arange(n - held, n))


def k_fold(
    X: Any,
    y: Any,
    k: int = 5,
    *,
    seed: int | None = None,
    shuffle: bool = True,
    stratify: bool = False,
) -> Iterator[tuple[Data, Data]]:
    """k splits, each (X_train, y_train), (X_val, y_val), that hold out every example once.

    `seed`, `shuffle` and `stratify` are as for `split`.
    """
    data = examples(X, y)
    n = len(data[0])
    if count("k", k, 2) > n:
        raise ValueError(f"{n} examples can't be dealt into {k} folds")
    order = _order(data, seed, shuffle, stratify)
    folds = [np.arange(i, n, k) for i in range(k)] if stratify else np.array_split(np.arange(n), k)
    return (_parted(data, order, fold) for fold in folds)


def cross_validate(
    error: Callable[[Tensor, Tensor, Tensor, Tensor], Any],
    X: Any,
    y: Any,
    k: int = 5,
    *,
    seed: int | None = None,
    shuffle: bool = True,
    stratify: bool = False,
) -> Array:
    """`error(X_train, y_train, X_val, y_val)` for each of k folds. It should train a new model.

    Give every candidate the same seed, so that they are compared on the same folds.

    >>> def error_of_the_mean(X_train, y_train, X_val, y_val):
    ...     return F.mse_loss(y_val, y_train.mean())
    >>> cg.features.cross_validate(error_of_the_mean, [[0], [1], [2]], [1, 1, 4], 3, shuffle=False)
    array([2.25, 2.25, 9.  ])
    """
    errors = []
    for training, held_out in k_fold(X, y, k, seed=seed, shuffle=shuffle, stratify=stratify):
        result = error(*training, *held_out)
        errors.append(numbers_in(result, float).item())
    return np.array(errors)


def _order(data: Data, seed: int | None, shuffle: bool, stratify: bool) -> Array:
    labels = data[1].value
    order = seeded(seed).permutation(len(labels)) if shuffle else np.arange(len(labels))
    if not stratify:
        return order
    _, classes = np.unique(labels, axis=0, return_inverse=True)
    return order[np.argsort(classes.ravel()[order], kind="stable")]


def _parted(data: Data, order: Array, held: Array) -> tuple[Data, Data]:
    is_held = np.zeros(len(order), bool)
    is_held[order[held]] = True
    return rows_of(data, np.flatnonzero(~is_held)), rows_of(data, np.flatnonzero(is_held))
