"""Collating: from a list of examples to one batch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops.joining import stack
from chalkgrad.autograd.tensor import Tensor

_PADDING = "Make them alike, or pad them in a collate_fn of your own"


def default_collate(batch: Sequence[Any]) -> Any:
    """Stack examples along a new first axis. Tuples, lists and dicts are stacked field by field.

    >>> cg.utils.data.default_collate([(1.5, "a"), (2.5, "b")])
    [Tensor([1.5, 2.5]), ('a', 'b')]
    """
    first = batch[0]
    if isinstance(first, str | bytes):
        return batch
    if isinstance(first, Node | int | float) or hasattr(first, "__array__"):
        return _stacked(batch)
    if not isinstance(first, Mapping | Sequence):
        raise TypeError(
            f"cannot make a batch of {type(first).__name__}. Let the dataset give tensors, arrays,"
            " numbers or text, or tuples or dicts of them; or pass a collate_fn"
        )
    if len(lengths := set(map(len, batch))) > 1:
        raise ValueError(f"the examples in a batch have lengths {sorted(lengths)}. {_PADDING}")
    if isinstance(first, Mapping):
        return {key: default_collate([example[key] for example in batch]) for key in first}
    return _like(first, [default_collate(field) for field in zip(*batch, strict=True)])


def default_convert(example: Any) -> Any:
    """One example with its arrays as tensors, for a loader that makes no batches."""
    if isinstance(example, np.ndarray | np.generic) and example.dtype.kind in "biuf":
        return Tensor(example)
    if isinstance(example, Mapping):
        return {key: default_convert(field) for key, field in example.items()}
    if isinstance(example, list | tuple):
        return _like(example, [default_convert(field) for field in example])
    return example


def _like(example: Any, fields: list[Any]) -> Any:
    """A named tuple stays one. As in PyTorch, any other sequence becomes a list."""
    make: Callable[[list[Any]], Any] = getattr(example, "_make", list)
    return make(fields)


def _stacked(batch: Sequence[Any]) -> Any:
    numbers = [x.value if isinstance(x, Node) else x for x in batch]
    if len(shapes := {getattr(x, "shape", ()) for x in numbers}) > 1:
        raise ValueError(f"the examples in a batch have shapes {sorted(shapes)[:4]}. {_PADDING}")
    if any(isinstance(x, Node) and x.requires_grad for x in batch):
        return stack(list(batch))
    return Tensor(numbers)  # A batch of data has no history, so figures show it as one input.
