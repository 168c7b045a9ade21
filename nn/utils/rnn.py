"""Make one batch from sequences of different lengths."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.joining import cat, stack
from chalkgrad.autograd.tensors.constructors import as_tensor, full
from chalkgrad.nn.arguments import one_of

__all__ = ["PackedSequence", "pack_padded_sequence", "pad_packed_sequence", "pad_sequence"]


def pad_sequence(
    sequences: Iterable[Operand],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Operand:
    """Fill each sequence up to the longest one's length, and stack them as (steps, batch, …).

    Each has the shape (its length, …). With `batch_first`, the result is (batch, steps, …).
    `padding_value` goes on the `padding_side`, "right" or "left".

    >>> nn.utils.rnn.pad_sequence([[1, 2, 3], [4]], batch_first=True).tolist()
    [[1, 2, 3], [4, 0, 0]]
    """
    one_of("padding_side", padding_side, "left", "right")
    tensors = list(map(as_tensor, sequences))
    if not tensors:
        raise ValueError("pad_sequence needs at least one sequence, but the list is empty")
    longest, padded = max(map(len, tensors)), []
    for x in tensors:
        padding = full((longest - len(x), *x.shape[1:]), padding_value, dtype=x.dtype)
        padded.append(cat([x, padding] if padding_side == "right" else [padding, x]))
    return stack(padded, 0 if batch_first else 1)


class PackedSequence(NamedTuple):
    """A batch with no padding, on which a recurrent layer stops at the end of each sequence.

    data              the entries of the first step, then of the second, and so on
    batch_sizes       how many sequences reach each step
    sorted_indices    the sequences from longest to shortest, which is their order within a step
    unsorted_indices  each sequence's place in that order
    """

    data: Operand
    batch_sizes: Operand
    sorted_indices: Operand
    unsorted_indices: Operand


def pack_padded_sequence(
    input: Operand, lengths: Operand, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """Drop the padding from a batch of shape (steps, batch, …), given each sequence's length.

    With `batch_first`, the input is (batch, steps, …). The longest sequences must come first,
    unless enforce_sorted=False. A recurrent layer takes the PackedSequence that comes back.
    """
    x: Operand = as_tensor(input)
    x = x.transpose(0, 1) if batch_first else x
    counts = np.array(as_tensor(lengths).tolist(), int)
    if counts.shape != x.shape[1:2] or counts.min() < 1 or counts.max() > len(x):
        raise ValueError(f"give {x.shape[1]} lengths from 1 to {len(x)}, not {counts.tolist()}")
    if enforce_sorted and (np.diff(counts) > 0).any():
        raise ValueError("put the longest sequences first, or pass enforce_sorted=False")
    order = np.argsort(-counts, kind="stable")
    steps, places = np.nonzero(np.arange(counts.max())[:, None] < counts[order])
    layout = np.bincount(steps), order, np.argsort(order)
    return PackedSequence(x[steps, order[places]], *map(as_tensor, layout))


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Operand, Operand]:
    """Undo `pack_padded_sequence`: give the padded batch, and each sequence's length.

    The batch is (steps, batch, …), or with `batch_first` (batch, steps, …). It has as many steps as
    the longest sequence, or `total_length`.
    """
    data, sizes = sequence.data, np.array(sequence.batch_sizes.tolist())
    if total_length is not None:
        if total_length < len(sizes):
            raise ValueError(f"total_length is {total_length}, but there are {len(sizes)} steps")
        sizes = np.pad(sizes, (0, total_length - len(sizes)))
    places = np.array(sequence.unsorted_indices.tolist())
    is_entry = places < sizes[:, None]
    # The row of `data` for each step and sequence. Padding reads an extra row after the last.
    rows = np.where(is_entry, (sizes.cumsum() - sizes)[:, None] + places, len(data))
    padding = full((1, *data.shape[1:]), padding_value, dtype=data.dtype)
    return cat([data, padding])[rows.T if batch_first else rows], as_tensor(is_entry.sum(0))
