"""The lengths of vectors and matrices, and the distances and angles between vectors."""

import math

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops import reductions, statistics
from chalkgrad.autograd.ops.activations import relu
from chalkgrad.autograd.ops.axes import Dim, axes_of, whole_numbers
from chalkgrad.autograd.ops.choices import clip
from chalkgrad.autograd.ops.exponentials import sqrt
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.shapes import broadcast_to, squeeze
from chalkgrad.autograd.ops.steps import abs, step

# For each of cdist's modes, the most rows for which it subtracts each pair, as PyTorch does.
_MOST_ROWS_TO_SUBTRACT = {
    "use_mm_for_euclid_dist_if_necessary": 25,
    "use_mm_for_euclid_dist": 0,
    "donot_use_mm_for_euclid_dist": math.inf,
}


def vector_norm(x: Operand, ord: float = 2, dim: Dim = None, keepdim: bool = False) -> Operand:
    """(Σ|x|ᵖ)^(1/p) for p = ord, over all the entries or along `dim`.

    ord=inf gives the largest |x| and −inf the smallest, and 0 counts the entries that are not 0.
    With `keepdim`, the axes that were summed over stay, with length 1.
    """
    if isinstance(ord, str) or ord >= 1:
        return statistics.norm(x, ord, dim, keepdim)
    if ord == -math.inf:
        return reductions.min(abs(x), dim, keepdim)
    if ord == 0:
        return reductions.sum(step(abs(x)), dim, keepdim)
    return reductions.sum(abs(x) ** ord, dim, keepdim) ** (1 / ord)


def norm(
    x: Operand, ord: float | str | None = None, dim: Dim = None, keepdim: bool = False
) -> Operand:
    """A vector's norm along one axis, or a matrix's over two. By default it is √Σx².

    For a matrix, ord=1 is the largest sum of |x| in a column, and inf the largest in a row.
    """
    x = as_operand(x)
    if ord is None or (ord == "fro" and len(axes_of(x.shape, dim)) == 2):
        return vector_norm(x, 2, dim, keepdim)
    axes = tuple(range(x.ndim)) if dim is None else whole_numbers([dim])
    if len(axes) == 1 and not isinstance(ord, str):
        return vector_norm(x, ord, axes, keepdim)
    if len(axes) != 2 or ord not in (1, -1, math.inf, -math.inf):
        raise TypeError(
            f"there is no norm with ord={ord!r} over {len(axes)} axes. A matrix takes 'fro', ±1 and"
            " ±inf, and vector_norm takes any number. For a norm of singular values, without a"
            " gradient, use np.linalg.norm(x.data, ord)"
        )
    summed, compared = axes if ord in (1, -1) else axes[::-1]
    extreme = reductions.max if float(ord) > 0 else reductions.min
    out = extreme(reductions.sum(abs(x), summed, True), compared, True)
    return out if keepdim else squeeze(out, axes)


def normalize(x: Operand, p: float = 2.0, dim: Dim = 1, eps: float = 1e-12) -> Operand:
    """x / max(‖x‖, eps): scale each vector along `dim` to length 1 in the p-norm."""
    x = as_operand(x)
    return x / clip(vector_norm(x, p, dim, keepdim=True), min=eps)


def cosine_similarity(x1: Operand, x2: Operand, dim: int = 1, eps: float = 1e-8) -> Operand:
    """x1 · x2 / (‖x1‖ ‖x2‖): the cosine of the angle between each pair of vectors along `dim`.

    Two inputs of shape (n, d) give (n,). A length below `eps` is taken as `eps`.
    """
    shape = np.broadcast_shapes(np.shape(x1), np.shape(x2))
    a, b = (x if np.shape(x) == shape else broadcast_to(x, shape) for x in (x1, x2))
    return reductions.sum(normalize(a, 2, dim, eps) * normalize(b, 2, dim, eps), dim)


def pairwise_distance(
    x1: Operand, x2: Operand, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Operand:
    """‖x1 − x2 + eps‖ in the p-norm, along the last axis: from each row to its partner."""
    return vector_norm(as_operand(x1) - as_operand(x2) + eps, p, -1, keepdim)


def cdist(
    x1: Operand,
    x2: Operand,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
) -> Operand:
    """The distance in the p-norm from each row of x1 to each row of x2.

    Shapes (…, n, d) and (…, m, d) give (…, n, m). For p=2 and over 25 rows it uses a matrix
    product, which is quick but rounds small distances coarsely.
    compute_mode="donot_use_mm_for_euclid_dist" subtracts each pair instead.
    """
    a, b = as_operand(x1), as_operand(x2)
    if a.ndim < 2 or b.ndim < 2 or a.shape[-1] != b.shape[-1]:
        raise ValueError(f"cdist takes rows of one length, but got shapes {a.shape} and {b.shape}")
    if compute_mode not in _MOST_ROWS_TO_SUBTRACT:
        modes = ", ".join(_MOST_ROWS_TO_SUBTRACT)
        raise ValueError(f"compute_mode is one of {modes}, not {compute_mode!r}")
    if p != 2 or max(a.shape[-2], b.shape[-2]) <= _MOST_ROWS_TO_SUBTRACT[compute_mode]:
        return vector_norm(a[..., :, None, :] - b[..., None, :, :], p, -1)
    # ‖a − b‖² = ‖a‖² − 2a·b + ‖b‖², which needs no array of all the differences.
    squares = (a * a).sum(-1)[..., :, None] + (-2 * a) @ b.mT + (b * b).sum(-1)[..., None, :]
    return sqrt(relu(squares))
