"""Factor a matrix of data, as for principal components. These give no gradient, and so refuse a
matrix that needs one."""

from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.methods.shared import SharedMethods
from chalkgrad.autograd.node import Operand


class SVD(NamedTuple):
    """What `svd` gives: A = U[:, :k] @ diag(S) @ Vh[:k], for the k singular values S."""

    U: Operand
    S: Operand
    Vh: Operand


class Eigen(NamedTuple):
    """The eigenvalues in rising order, and an eigenvector for each as a column."""

    eigenvalues: Operand
    eigenvectors: Operand


def _factors(function: Any, A: Operand, *settings: Any) -> list[Operand]:
    if getattr(A, "requires_grad", False):
        raise TypeError(
            f"{function.__name__} has no gradient here. Pass A.detach(), or add the op with"
            " cg.autograd.Function"
        )
    return list(map(SharedMethods._tensor_type, function(np.asarray(A), *settings)))


def svd(A: Operand, full_matrices: bool = True) -> SVD:
    """The singular value decomposition (U, S, Vh), with the largest of S first. It has no gradient.

    For A of shape (m, n) and k = min(m, n), S has k entries, U is (m, m) and Vh is (n, n). With
    full_matrices=False, U is (m, k) and Vh is (k, n), so that A = U @ diag(S) @ Vh.
    """
    return SVD(*_factors(np.linalg.svd, A, full_matrices))


def eigh(A: Operand, UPLO: str = "L") -> Eigen:
    """A symmetric matrix's eigenvalues, in rising order, and its eigenvectors, as columns.

    They have no gradient. Only the lower triangle of A is read, or with UPLO="U" the upper.
    """
    return Eigen(*_factors(np.linalg.eigh, A, UPLO))
