"""Make one batch from sequences of different lengths."""

from collections.abc import Iterable

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.joining import cat, stack
from chalkgrad.autograd.tensors.constructors import as_tensor, full


def pad_sequence(
    sequences: Iterable[Operand],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Operand:
    """Fill each sequence up to the longest one's length, and stack them as (steps, batch, …).

    >>> nn.utils.rnn.pad_sequence([[1, 2, 3], [4]], batch_first=True).tolist()
    [[1, 2, 3], [4, 0, 0]]
    """
    if padding_side not in ("left", "right"):
        raise ValueError(f'padding_side is "left" or "right", not {padding_side!r}')
    tensors = list(map(as_tensor, sequences))
    if not tensors:
        raise ValueError("pad_sequence needs at least one sequence, but the list is empty")
    longest, padded = max(map(len, tensors)), []
    for x in tensors:
        padding = full((longest - len(x), *x.shape[1:]), padding_value, dtype=x.dtype)
        padded.append(cat([x, padding] if padding_side == "right" else [padding, x]))
    return stack(padded, 0 if batch_first else 1)
