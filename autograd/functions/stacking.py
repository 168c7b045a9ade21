"""Join vectors and matrices side by side, or one below another."""

from collections.abc import Sequence

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.joining import as_operand, cat
from chalkgrad.autograd.ops.shapes import ravel, reshape


def _as_matrices(parts: Sequence[Operand], shape: tuple[int, int]) -> list[Operand]:
    return [part if part.ndim > 1 else reshape(part, shape) for part in map(as_operand, parts)]


def hstack(tensors: Sequence[Operand]) -> Operand:
    """Join matrices side by side, or vectors end to end."""
    parts = [part if np.ndim(part) else ravel(part) for part in tensors]
    return cat(parts, 0 if parts and np.ndim(parts[0]) == 1 else 1)


def vstack(tensors: Sequence[Operand]) -> Operand:
    """Join matrices one below another. A vector counts as a row."""
    return cat(_as_matrices(tensors, (1, -1)), 0)


def column_stack(tensors: Sequence[Operand]) -> Operand:
    """Join matrices side by side. A vector counts as a column."""
    return cat(_as_matrices(tensors, (-1, 1)), 1)
