"""Hide, keep or find the entries that a mask of booleans marks."""

import numpy as np

from chalkgrad.autograd.arrays import bool_
from chalkgrad.autograd.functions.splitting import unbind
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops import choices, reductions
from chalkgrad.autograd.ops.axes import Dim
from chalkgrad.autograd.ops.indexing import ARRAY, pick
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.shapes import in_dtype


def as_entries_of(x: Operand, value: Operand) -> Operand:
    """`value` in x's dtype, so that it can be stored among x's entries. It is never rounded."""
    if isinstance(value, Node | np.ndarray):
        fits = x.dtype.kind == "f" or getattr(value, "dtype", None) in (x.dtype, bool_)
        stored = in_dtype(value, x.dtype)
    else:
        fits = x.dtype.kind == "f" or float(value).is_integer()
        stored = x.dtype.type(value).item() if fits and x.dtype.kind != "f" else float(value)
    if not fits:
        raise TypeError(
            f"a tensor of {x.dtype} can't hold {value!r:.40}; call .float() on it first"
        )
    return stored


def masked_fill(x: Operand, mask: Operand, value: Operand) -> Operand:
    """A copy of x with `value` wherever the boolean mask, which broadcasts, is true.

    Those entries of x get no gradient.

    >>> scores = cg.zeros(2, 2).masked_fill(cg.ones(2, 2).tril() == 0, -cg.inf)
    >>> scores.softmax(-1).tolist()
    [[1.0, 0.0], [0.5, 0.5]]
    """
    x, mask = as_operand(x), as_operand(mask)
    if mask.dtype != bool_:
        raise TypeError(f"a mask holds booleans, not {mask.dtype}; write mask == 0 or mask.bool()")
    return choices.where(mask, as_entries_of(x, value), x)


def _up_to_diagonal(x: Operand, diagonal: int) -> Operand:
    if np.ndim(x) < 2:
        raise ValueError(f"a triangle is part of a matrix, but the shape is {np.shape(x)}")
    rows, columns = np.shape(x)[-2:]
    return np.tri(rows, columns, diagonal, bool)


def tril(x: Operand, diagonal: int = 0) -> Operand:
    """The lower triangle of each matrix, with zeros above. diagonal=−1 also clears the diagonal."""
    return masked_fill(x, ~_up_to_diagonal(x, diagonal), 0)


def triu(x: Operand, diagonal: int = 0) -> Operand:
    """The upper triangle of each matrix, with zeros below. diagonal=1 also clears the diagonal."""
    return masked_fill(x, _up_to_diagonal(x, diagonal - 1), 0)


def nonzero(x: Operand, *, as_tuple: bool = False) -> Operand:
    """The position of each entry that is not 0, as a row each. `as_tuple` gives the columns."""
    positions = np.moveaxis(np.indices(np.shape(x)), 0, -1)
    rows = pick(positions, choices.not_equal(as_operand(x), 0), key=(ARRAY,))
    return unbind(rows, 1) if as_tuple else rows


def count_nonzero(x: Operand, dim: Dim = None) -> Operand:
    """How many entries are not 0, in all or along `dim`."""
    return reductions.sum(choices.not_equal(x, 0), dim)


def where(condition: Operand, input: Operand = None, other: Operand = None) -> Operand:
    """`input` where the condition holds, and `other` elsewhere.

    With the condition alone, the positions at which it holds, as a vector for each axis.
    """
    if input is None and other is None:
        return nonzero(condition, as_tuple=True)
    if input is None or other is None:
        raise TypeError("where takes a condition and both choices, or the condition alone")
    return choices.where(condition, input, other)
