"""Read and write entries at positions along one axis. `gather` itself is an op."""

import numpy as np

from chalkgrad.autograd.functions.masks import as_entries_of
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.axes import along, one_axis
from chalkgrad.autograd.ops.choices import where
from chalkgrad.autograd.ops.gathering import added_at, gather
from chalkgrad.autograd.ops.indexing import ARRAY, assign, pick
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.shapes import broadcast_to, ravel, reshape


def index_select(x: Operand, dim: int, index: Operand) -> Operand:
    """The slices along `dim` at a vector of positions. For dim=1, that is x[:, index]."""
    x, index = as_operand(x), as_operand(index)
    if index.ndim > 1 or index.dtype.kind not in "iu":
        raise TypeError(f"the index is a vector of integers, not {index.dtype} of {index.shape}")
    return pick(x, index if index.ndim else ravel(index), key=along(one_axis(x.shape, dim), ARRAY))


def take_along_dim(x: Operand, indices: Operand, dim: int | None = None) -> Operand:
    """The entries at `indices` along `dim`: for dim=1, out[i, j] = x[i, indices[i, j]].

    Unlike in `gather`, the other axes broadcast, and a negative position counts from the end. With
    no `dim`, x is flattened first.
    """
    x, indices = (ravel(x), ravel(indices)) if dim is None else map(as_operand, (x, indices))
    axis = one_axis(x.shape, dim or 0)
    indices = where(indices < 0, indices + x.shape[axis], indices)
    if x.ndim == indices.ndim:  # If not, `gather` explains.
        before = np.broadcast_shapes(x.shape[:axis], indices.shape[:axis])
        after = np.broadcast_shapes(x.shape[axis + 1 :], indices.shape[axis + 1 :])
        x, indices = (broadcast_to(t, (*before, t.shape[axis], *after)) for t in (x, indices))
    return gather(x, axis, indices)


def _one_for_each(index: Operand, src: Operand, x: Operand) -> Operand:
    """What is stored at each index. As in PyTorch, the rest of a larger `src` is left out."""
    src = as_entries_of(x, as_operand(src) if isinstance(src, list) else src)
    if not np.ndim(src):
        return broadcast_to(src, index.shape)
    if src.ndim != index.ndim or any(np.less(src.shape, index.shape)):
        raise ValueError(f"src of shape {src.shape} can't fill an index of shape {index.shape}")
    return src if src.shape == index.shape else src[tuple(map(slice, index.shape))]


def scatter(
    x: Operand, dim: int, index: Operand, src: Operand = None, *, value: Operand = None
) -> Operand:
    """A copy of x with `src`, a tensor or a number, written at positions `index` along `dim`.

    For dim=1, out[i, index[i, j]] = src[i, j]. At a repeated position, the last one stays.

    >>> cg.zeros(2, 3).scatter(1, cg.tensor([[2], [0]]), 1.0).tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """
    if (src is None) == (value is None):
        raise TypeError("scatter needs one thing to write: src, or value=")
    x, index = as_operand(x), as_operand(index)
    entries = ravel(x)
    places = gather(np.arange(len(entries)).reshape(x.shape), dim, index)
    values = _one_for_each(index, value if src is None else src, x)
    return reshape(assign(entries, values, places, key=(ARRAY,)), x.shape)


def scatter_add(x: Operand, dim: int, index: Operand, src: Operand) -> Operand:
    """A copy of x with `src` added at positions `index` along `dim`.

    For dim=1, out[i, index[i, j]] += src[i, j]. A repeated position gets them all.
    """
    x, index = as_operand(x), as_operand(index)
    values = _one_for_each(index, src if np.ndim(src) else as_operand(src), x)
    return x + added_at(values, index, axis=one_axis(x.shape, dim), shape=x.shape)


def index_add(
    x: Operand, dim: int, index: Operand, source: Operand, *, alpha: float = 1
) -> Operand:
    """A copy of x with slices of `source` added: for dim=0, out[index[i]] += alpha · source[i]."""
    x, index, source = as_operand(x), as_operand(index), as_operand(source)
    axis = one_axis(x.shape, dim)
    shape = (*x.shape[:axis], *index.shape, *x.shape[axis + 1 :])
    if index.ndim != 1 or source.shape != shape:
        raise ValueError(
            f"a vector of positions needs a source of shape {shape}, not {source.shape}"
        )
    places = broadcast_to(reshape(index, -1, *[1] * (x.ndim - axis - 1)), shape)
    return scatter_add(x, axis, places, alpha * source)
