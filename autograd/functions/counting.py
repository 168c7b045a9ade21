"""Count how many entries fall in each bin. Weights get gradients, and the entries do not."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.arrays import float64, numbers_of
from chalkgrad.autograd.functions.lookups import scatter_add
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor, tensor, zeros


class Histogram(NamedTuple):
    """What is in each bin, and where the bins begin and end."""

    hist: Tensor
    bin_edges: Tensor


def bincount(x: Operand, weights: Operand = None, minlength: int = 0) -> Operand:
    """How often each of 0, 1, 2, … occurs in a vector of integers, as at least `minlength` counts.

    With `weights`, each entry counts as its weight and not as 1.
    """
    x = as_tensor(x)
    if x.ndim != 1 or x.dtype.kind != "i":
        raise TypeError(f"bincount takes a vector of integers, not {x.dtype} of shape {x.shape}")
    if weights is None:
        return tensor(np.bincount(x.value, minlength=minlength))
    weights = 1.0 * as_tensor(weights)
    if weights.shape != x.shape:
        raise ValueError(f"bincount got weights of shape {weights.shape} for {len(x)} entries")
    length = max(x.value.max(initial=-1) + 1, minlength)
    return scatter_add(zeros(length, dtype=weights.dtype), 0, x, weights)


def histogram(
    x: Operand,
    bins: Operand = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Operand = None,
    density: bool = False,
) -> Histogram:
    """The count in each bin, and the bins' edges, as `.hist` and `.bin_edges`.

    bins     how many equal bins there are, or their edges
    range    (lowest, highest) edge; by default the smallest and the largest entry
    weight   what each entry counts as, in place of 1
    density  scale the counts so that the area under them is 1

    >>> cg.histogram(cg.tensor([0.0, 0.2, 1.0]), 2).hist.tolist()
    [2.0, 1.0]
    """
    entries = np.ravel(as_tensor(x).value)
    dtype = entries.dtype if entries.dtype.kind == "f" else float64
    limits: Any = numbers_of(range)
    counts, edges = np.histogram(entries, numbers_of(bins), limits)
    hist = tensor(counts, dtype)
    if weight is not None:
        inside = (edges[0] <= entries) & (entries <= edges[-1])
        places = edges[1:-1].searchsorted(entries[inside], "right")
        hist = bincount(places, as_tensor(weight).ravel()[inside], len(counts))
    if density:
        hist = hist / (hist.sum() * np.diff(edges).astype(dtype))
    return Histogram(hist, tensor(edges, dtype))


def histc(x: Operand, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """The count in each of `bins` equal bins from min to max, or over the entries' own range."""
    return histogram(x, bins, range=None if min == max else (min, max)).hist


Tensor.bincount, Tensor.histogram, Tensor.histc = bincount, histogram, histc
