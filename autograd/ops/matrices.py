"""Products of vectors and matrices."""

from typing import Any

import numpy as np
from numpy import asarray, ndarray

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import Notation
from chalkgrad.autograd.op import Structural
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.shapes import ravel


def _product(a: Any, b: Any) -> Any:
    """a @ b. For vectors and matrices `dot` is the same, and starts sooner."""
    small = type(a) is ndarray is type(b) and 0 < a.ndim <= 2 and 0 < b.ndim <= 2
    return a.dot(b) if small else a @ b


def _matmul(a: Any, b: Any) -> Any:
    try:
        return _product(asarray(a), b)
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
    if b.ndim == 1:
        return g * b if a.ndim == 1 else _outer(g, b)
    if a.ndim == 1:
        return b @ g if b.ndim == 2 else (b @ g[..., None])[..., 0]
    return _product(g, b.mT)


def _to_right(g: Operand, a: Operand, b: Operand, out: Operand) -> Operand:
    if a.ndim == 1:
        return g * a if b.ndim == 1 else _outer(g, a).mT if b.ndim > 2 else _outer(a, g)
    if a.ndim > 2 and b.ndim <= 2:  # One b served the whole batch, so stack the batch's rows.
        return _rows(a).T @ (ravel(g) if b.ndim == 1 else _rows(g))
    return _product(a.mT, g)


def _rows(x: Operand) -> Operand:
    return x if x.ndim == 2 else x.reshape(int(np.prod(x.shape[:-1])), x.shape[-1])


def _linear(x: Any, weight: Any, bias: Any = None) -> Any:
    try:
        product = x.dot(weight.T) if x.ndim == 2 else x @ weight.T
    except ValueError:
        size = weight.shape[-1]
        takes, fix = (
            ("1 feature", "; use x.reshape(-1, 1)") if size == 1 else (f"{size} features", "")
        )
        raise ValueError(
            f"this layer takes {takes}, but the input has shape {np.shape(x)}: its last axis must"
            f" count the features{fix}"
        ) from None
    return product if bias is None else product + bias


def _to_input(g: Operand, x: Operand, weight: Operand, *others: Operand) -> Operand:
    return g.dot(weight) if type(weight) is ndarray and g.ndim == 2 else g @ weight


def _to_weight(g: Operand, x: Operand, *others: Operand) -> Operand:
    return g.T.dot(x) if type(x) is ndarray and x.ndim == 2 else _rows(g).T @ _rows(x)


matmul = Structural(
    "matmul",
    _matmul,
    _to_left,
    _to_right,
    is_linear=True,
    notation=Notation("matrix multiply", "", "", "juxtapose"),
    example=lambda x, y: x @ y.T,
    doc="matmul(a, b): the matrix product a @ b, for vectors, matrices and batches of them.",
)
_outer: Structural = Structural(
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
    _to_input,
    _to_weight,
    lambda g, x, weight, bias, out: g,
    notation=Notation("linear", "", "", "affine"),
    example=lambda x, y: linear(x, y, y[:, 0]),
    doc="linear(x, weight, bias): x @ weight.T + bias as one op. The bias is optional.",
)


def outer(a: Operand, b: Operand) -> Operand:
    """The matrix of every product aᵢbⱼ of two vectors."""
    a, b = as_operand(a), as_operand(b)
    if len(a.shape) != 1 or len(b.shape) != 1:
        raise ValueError(f"outer takes two vectors, but got shapes {a.shape} and {b.shape}")
    return _outer(a, b)


def dot(a: Operand, b: Operand) -> Operand:
    """The dot product of two vectors. Matrices are multiplied, as in NumPy."""
    a, b = as_operand(a), as_operand(b)
    if not a.shape or not b.shape:
        return a * b
    if len(b.shape) > 2:
        raise ValueError(f"dot takes vectors and matrices, not shape {b.shape}; use matmul")
    return matmul(a, b)
