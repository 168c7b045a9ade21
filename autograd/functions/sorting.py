"""Put entries in order. Each function finds their positions and gathers them from there, so a
gradient goes back to where its entry came from."""

from math import prod
from operator import index
from typing import NamedTuple

import numpy as np

from chalkgrad.autograd.functions.lookups import index_select
from chalkgrad.autograd.functions.masks import nonzero
from chalkgrad.autograd.functions.reordering import movedim
from chalkgrad.autograd.functions.splitting import narrow
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops import reductions
from chalkgrad.autograd.ops.axes import one_axis
from chalkgrad.autograd.ops.choices import isnan, where
from chalkgrad.autograd.ops.gathering import added_at, gather
from chalkgrad.autograd.ops.joining import as_operand, cat
from chalkgrad.autograd.ops.ordering import argsort, top_positions
from chalkgrad.autograd.ops.shapes import ravel, reshape, squeeze


class Ranked(NamedTuple):
    """Some entries, and the positions at which they were found."""

    values: Operand
    indices: Operand


def sort(x: Operand, dim: int = -1, descending: bool = False, *, stable: bool = True) -> Ranked:
    """The entries in order along `dim`, and their old positions. The sort is always stable.

    >>> values, indices = cg.tensor([3, 1, 2]).sort()
    >>> values.tolist(), indices.tolist()
    ([1, 2, 3], [1, 2, 0])
    """
    positions = argsort(x, dim, descending)
    return Ranked(gather(x, dim, positions), positions)


def topk(x: Operand, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Ranked:
    """The k largest entries along `dim`, and their positions, as `.values` and `.indices`.

    With largest=False they are the smallest. They always come in order, the most extreme first.

    >>> values, indices = cg.tensor([3, 1, 2]).topk(2)
    >>> values.tolist(), indices.tolist()
    ([3, 2], [0, 2])
    """
    x = as_operand(x)
    axis = one_axis(x.shape, dim)
    if not 0 <= k <= x.shape[axis]:
        raise ValueError(f"cannot take the top {k} of an axis of length {x.shape[axis]}")
    positions = top_positions(x, axis=axis, k=index(k), descending=bool(largest))
    return Ranked(gather(x, axis, positions), positions)


def median(x: Operand, dim: int | None = None, keepdim: bool = False) -> Operand:
    """The middle entry, or the lower of the middle two. With `dim`, also the positions."""
    if dim is None:
        return median(ravel(x), 0).values
    order = argsort(x, dim)
    if not order.shape[dim]:
        raise ValueError("median needs at least one entry")
    middle, last = narrow(order, dim, (order.shape[dim] - 1) // 2, 1), narrow(order, dim, -1, 1)
    positions = where(isnan(gather(x, dim, last)), last, middle)  # A nan, if any, comes last.
    found = gather(x, dim, positions), positions
    return Ranked(*(found if keepdim else [squeeze(part, dim) for part in found]))


def quantile(x: Operand, q: Operand, dim: int | None = None, keepdim: bool = False) -> Operand:
    """The number below which a share q of the entries lie, on the line between the nearest two.

    For a vector of shares, the results lie along a new first axis.
    """
    x, shares = as_operand(x), np.asarray(q, float)
    ordered = sort(ravel(x) if dim is None else movedim(x, dim, 0), 0).values
    if not len(ordered) or shares.ndim > 1 or not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError("quantile takes some entries, and one or a vector of shares from 0 to 1")
    places = shares * (len(ordered) - 1)
    below, above = np.floor(places).astype(int), np.ceil(places).astype(int)
    part = np.reshape(places - below, shares.shape + (1,) * (ordered.ndim - 1))
    part = part.astype(np.result_type(x.dtype, 1.0))
    found = ordered[below] + (ordered[above] - ordered[below]) * part
    found = where(isnan(ordered[-1]), np.nan, found)  # A nan, if any, comes last.
    kept = [1 if dim is None or i == dim % x.ndim else n for i, n in enumerate(x.shape)]
    return reshape(found, (*shares.shape, *kept)) if keepdim else found


def mode(x: Operand, dim: int = -1, keepdim: bool = False) -> Ranked:
    """The commonest entry along `dim`, or the smallest of those that tie, and its last position."""
    ordered, order = sort(movedim(as_operand(x), dim, -1))
    # Each run of equal entries gets a number, and each entry the length of its run.
    is_last = cat(
        [ordered[..., 1:] != ordered[..., :-1], np.ones((*order.shape[:-1], 1), bool)], -1
    )
    runs = reductions.cumsum(is_last, -1) - is_last
    lengths = added_at(np.ones(order.shape, int), runs, axis=order.ndim - 1, shape=order.shape)
    best = reductions.argmax(gather(lengths, -1, runs) * is_last, -1)[..., None]
    found = [movedim(gather(part, -1, best), -1, dim) for part in (ordered, order)]
    return Ranked(*(found if keepdim else [squeeze(part, dim) for part in found]))


def unique(
    x: Operand,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Operand:
    """The distinct entries, or slices along `dim`, always in order.

    return_inverse  also gives each entry's position in the result
    return_counts   also gives how often each occurs
    """
    shape = np.shape(x)
    x = ravel(x) if dim is None else as_operand(x)
    slices = movedim(x, dim or 0, 0)
    n = len(slices)
    rows = reshape(slices, n, prod(slices.shape[1:]))
    order = argsort(rows[:, -1])
    # Stable sorts from the last column to the first put the rows in lexicographic order.
    for column in reversed(range(rows.shape[1] - 1)):
        order = order[argsort(rows[order, column])]
    rows = rows[order]
    is_new = cat([np.ones(min(n, 1), bool), reductions.any(rows[1:] != rows[:-1], 1)])
    starts = nonzero(is_new)[:, 0]
    results = [index_select(x, dim or 0, order[starts])]
    if return_inverse:
        inverse = added_at(reductions.cumsum(is_new) - 1, order, axis=0, shape=(n,))
        results.append(reshape(inverse, shape) if dim is None else inverse)
    if return_counts:
        results.append(cat([starts, [n]])[1:] - starts)
    return tuple(results) if len(results) > 1 else results[0]
