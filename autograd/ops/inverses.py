"""Inverses, linear systems and determinants, of one matrix or of a batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import float32
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Function
from chalkgrad.autograd.ops.choices import where
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.reductions import product_of_others
from chalkgrad.autograd.ops.structural import Structural


def _unless_singular(forward: Function) -> Function:
    def checked(*matrices: Any) -> Any:
        try:
            return forward(*matrices)
        except np.linalg.LinAlgError:
            raise np.linalg.LinAlgError(
                "the matrix is singular, so it has no inverse. For the least-squares answer, use"
                " linalg.lstsq or linalg.pinv"
            ) from None

    return checked


def _to_system(g: Operand, a: Operand, b: Operand, out: Operand) -> Sequence[Operand]:
    """For out = a⁻¹b, the gradient at b is a⁻ᵀg, and the one at a is −(a⁻ᵀg)·outᵀ."""
    to_b = solution(a.mT, g)
    return -to_b @ out.mT, to_b


def _pseudo_inverse_of(a: Any) -> Any:
    """A singular value counts as 0 if rounding in this dtype could have made it, as in PyTorch."""
    a = 1.0 * a
    return np.linalg.pinv(a, max(a.shape[-2:]) * np.finfo(a.dtype).eps)


def _to_pseudo_inverted(g: Operand, a: Operand, out: Operand) -> Operand:
    """The inverse's rule, plus terms for what lies outside a's columns and outside its rows."""
    left, right = g.mT @ (out @ out.mT), (out.mT @ out) @ g.mT
    return -(out.mT @ (g @ out.mT)) + left - a @ (out @ left) + right - (right @ out) @ a


def _cofactors_of(a: Any) -> Any:
    determinant = np.linalg.det(a)
    is_singular = np.abs(determinant) < np.finfo(determinant.dtype).tiny
    if not is_singular.any():
        return determinant[..., None, None] * np.linalg.inv(a).mT
    # A singular matrix has no inverse, but it has cofactors. They follow from a = U·diag(s)·Vᵀ.
    u, s, vt = np.linalg.svd(a)
    sign = np.sign(np.linalg.det(u @ vt))
    return sign[..., None, None] * (u * product_of_others(s.T).T[..., None, :]) @ vt


def _to_cofactors(g: Operand, a: Operand, out: Operand) -> Operand:
    """Σ g·cofactors(a) is the sum over i of det(a with row i taken from g), singular or not."""
    is_row_i = np.eye(a.shape[-1], dtype=bool)[:, :, None]
    mixed = where(is_row_i, g[..., None, :, :], a[..., None, :, :])
    return where(is_row_i, 0.0, _cofactors(mixed)).sum(-3)


def _regular(x: Operand) -> Operand:
    """An invertible matrix for the examples."""
    return x[:, :2] + 4 * np.eye(2, dtype=float32)


_inverse = Structural(
    "inv",
    _unless_singular(np.linalg.inv),
    lambda g, a, out: -(out.mT @ g @ out.mT),
    notation=function("inv", "inverse"),
    example=lambda x, y: inv(_regular(x)),
)
_pseudo_inverse = Structural(
    "pinv",
    _pseudo_inverse_of,
    _to_pseudo_inverted,
    notation=function("pinv", "pseudo-inverse"),
    example=lambda x, y: pinv(x + 4 * np.eye(2, 3, dtype=float32)),
)
solution: Structural = Structural(
    "solve",
    _unless_singular(np.linalg.solve),
    _to_system,
    variadic=True,  # One rule serves both inputs, as they share their costly part.
    example=lambda x, y: solve(_regular(x), y),
)
_determinant = Structural(
    "det",
    np.linalg.det,
    lambda g, a, out: g[..., None, None] * _cofactors(a),
    notation=Notation("determinant", "det", r"\det"),
    example=lambda x, y: det(x.T @ y + np.eye(3, dtype=float32)),
)
_cofactors: Structural = Structural(
    "cofactors",
    _cofactors_of,
    _to_cofactors,
    notation=function("cof", "cofactors"),
    example=lambda x, y: _cofactors(x.T @ y),
)


def _square(a: Operand, name: str) -> Operand:
    a = as_operand(a)
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise ValueError(f"{name} takes a square matrix or a batch of them, not shape {a.shape}")
    return a


def inv(A: Operand) -> Operand:
    """The inverse of a square matrix. For inv(A) @ B, `solve` is quicker and more accurate."""
    return _inverse(_square(A, "inv"))


def pinv(A: Operand) -> Operand:
    """The pseudo-inverse, which any matrix has. Its gradient assumes that the rank stays fixed."""
    A = as_operand(A)
    if A.ndim < 2:
        raise ValueError(f"pinv takes a matrix or a batch of them, not shape {A.shape}")
    return _pseudo_inverse(A)


def det(A: Operand) -> Operand:
    """The determinant. Its derivatives are right at a singular matrix too."""
    return _determinant(_square(A, "det"))


def on_columns(solver: Function, A: Operand, B: Operand) -> Operand:
    """solver(A, B) for a B that is a matrix, a vector, or a vector for each matrix of a batch."""
    is_vector = B.ndim == 1 or B.shape == A.shape[:-1]
    if A.ndim < 2 or not B.ndim or B.shape[-1 if is_vector else -2] != A.shape[-2]:
        raise ValueError(f"AX = B needs as many rows in B as in A, but got {A.shape} and {B.shape}")
    return solver(A, B[..., None])[..., 0] if is_vector else solver(A, B)


def solve(A: Operand, B: Operand) -> Operand:
    """The X with A @ X = B, for a square A. B is a vector or a matrix.

    >>> cg.linalg.solve(cg.tensor([[2.0, 0.0], [1.0, 1.0]]), cg.tensor([2.0, 3.0])).tolist()
    [1.0, 2.0]
    """
    return on_columns(solution, _square(A, "solve"), as_operand(B))
