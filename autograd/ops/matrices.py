"""Products of vectors and matrices."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy import ndarray

from chalkgrad.autograd.node import Array, Operand
from chalkgrad.autograd.notation import Notation
from chalkgrad.autograd.ops.entries import of_linear, of_matmul
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.shapes import ravel
from chalkgrad.autograd.ops.structural import Structural


def _times(a: Operand, b: Operand) -> Operand:
    """a @ b. NumPy's `dot` is quicker on small matrices, and on a batch with its rows stacked."""
    if type(a) is type(b) is ndarray and b.ndim == 2:
        if a.ndim == 2:
            return a.dot(b)
        if a.ndim > 2:
            return _rows(a).dot(b).reshape(*a.shape[:-1], b.shape[1])
    return a @ b


def _matmul(a: Any, b: Any) -> Any:
    try:
        return np.matmul(a, b)
    except ValueError:
        raise ValueError(_misfit(np.shape(a), np.shape(b))) from None


def _misfit(a: tuple[int, ...], b: tuple[int, ...]) -> str:
    start = f"cannot multiply shapes {a} @ {b}"
    if not a or not b:
        return f"{start}: use * to multiply by a single number"
    rows = b[-2] if len(b) > 1 else b[0]
    if a[-1] != rows:
        return f"{start}: the inner sizes {a[-1]} and {rows} differ"
    return f"{start}: the batch shapes {a[:-2]} and {b[:-2]} don't broadcast"


def _to_left(g: Operand, a: Operand, b: Operand, out: Operand) -> Operand:
    """The gradient at a is g @ bᵀ. The other cases are for vectors."""
    if b.ndim == 1:
        return g * b if a.ndim == 1 else outer_product(g, b)
    if a.ndim == 1:
        return b @ g if b.ndim == 2 else (b @ g[..., None])[..., 0]
    return _times(g, b.mT)


def _to_right(g: Operand, a: Operand, b: Operand, out: Operand) -> Operand:
    """The gradient at b is aᵀ @ g. The other cases are for vectors and batches."""
    if a.ndim == 1:
        if b.ndim == 1:
            return g * a
        return outer_product(a, g) if b.ndim == 2 else outer_product(g, a).mT
    if a.ndim > 2 and b.ndim <= 2:  # One b served the whole batch, so stack the batch's rows.
        return _rows(a).T @ (ravel(g) if b.ndim == 1 else _rows(g))
    return _times(a.mT, g)


def _rows(x: Operand) -> Operand:
    """x as one matrix, with all its axes but the last merged."""
    return x if x.ndim == 2 else x.reshape(prod(x.shape[:-1]), x.shape[-1])


def _linear(x: Any, weight: Any, bias: Any = None) -> Any:
    try:
        product = _times(x, weight.T)
    except ValueError:
        size = weight.shape[-1]
        takes = "1 feature" if size == 1 else f"{size} features"
        fix = "; use x.reshape(-1, 1)" if size == 1 else ""
        raise ValueError(
            f"this layer takes {takes}, but the input has shape {np.shape(x)}: its last axis must"
            f" count the features{fix}"
        ) from None
    return product if bias is None else product + bias


def _matmul_in_batches(
    op: Structural, positions: Sequence[int], g: Array, a: Array, b: Array, out: Array
) -> dict[int, Array] | None:
    """The extra axis becomes a batch of matrices. A vector is one row, or one column."""
    if a.ndim > 2 or b.ndim > 2:
        return None
    shapes, size = (a.shape, b.shape), g.shape[-1]
    a, b = np.atleast_2d(a), np.atleast_2d(b.T).T
    batch = np.moveaxis(g, -1, 0).reshape(size, len(a), b.shape[1]).copy()
    parts = op.vjps(positions, (batch, a, b, None), {})
    return {i: np.moveaxis(parts[i].reshape(size, *shapes[i]), 0, -1) for i in positions}


def _linear_in_batches(
    op: Structural, positions: Sequence[int], g: Array, *args: Array
) -> dict[int, Array] | None:
    """The rules for the input and the bias take any number of leading axes."""
    if 1 in positions:
        return None
    parts = op.vjps(positions, (np.moveaxis(g, -1, 0).copy(), *args), {})
    return {i: np.moveaxis(parts[i], 0, -1) for i in positions}


matmul = Structural(
    "matmul",
    _matmul,
    _to_left,
    _to_right,
    is_linear=True,
    batched=_matmul_in_batches,
    entries=of_matmul,
    is_sum=True,
    notation=Notation("matrix multiply", "", "", "juxtapose"),
    example=lambda x, y: x @ y.T,
    doc="matmul(a, b): the matrix product a @ b, for vectors, matrices and batches of them.",
)
outer_product: Structural = Structural(
    "outer",
    lambda a, b: a[..., None] * b,
    lambda g, a, b, out: g @ b,
    lambda g, a, b, out: ravel(a) @ _rows(g) if a.ndim > 1 else a @ g,
    is_linear=True,
    notation=Notation("outer product", "⊗", r"\otimes", "product"),
    example=lambda x, y: outer(x[:, 0], y[0]),
)
linear: Structural = Structural(
    "linear",
    _linear,
    lambda g, x, weight, *others: _times(g, weight),
    lambda g, x, weight, *others: _times(_rows(g).T, _rows(x)),
    lambda g, x, weight, bias, out: g,
    jvps=[
        lambda t, x, weight, *others: linear(t, weight),
        lambda t, x, weight, *others: linear(x, t),
        lambda t, *others: t,
    ],
    batched=_linear_in_batches,
    entries=of_linear,
    is_sum=True,
    notation=Notation("matrix multiply", "", "", "affine", bias=2),
    example=lambda x, y: linear(x, y, y[:, 0]),
    doc="linear(x, weight, bias): x @ weight.T + bias as one op. The bias is optional.",
)


def outer(a: Operand, b: Operand) -> Operand:
    """The matrix of every product aᵢbⱼ of two vectors."""
    a, b = as_operand(a), as_operand(b)
    if len(a.shape) != 1 or len(b.shape) != 1:
        raise ValueError(f"outer takes two vectors, but got shapes {a.shape} and {b.shape}")
    return outer_product(a, b)


def dot(a: Operand, b: Operand) -> Operand:
    """The dot product of two vectors. Matrices are multiplied, as in NumPy."""
    a, b = as_operand(a), as_operand(b)
    if not a.shape or not b.shape:
        return a * b
    if len(b.shape) > 2:
        raise ValueError(f"dot takes vectors and matrices, not shape {b.shape}; use matmul")
    return matmul(a, b)
