"""Linear systems that have no exact solution, or many."""

from typing import NamedTuple

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.inverses import on_columns, pinv
from chalkgrad.autograd.ops.joining import as_operand


class LeastSquares(NamedTuple):
    """What `lstsq` gives. PyTorch's also has the residuals, the rank and the singular values."""

    solution: Operand


def lstsq(A: Operand, B: Operand) -> LeastSquares:
    """The X that makes ‖A @ X − B‖ smallest, as `.solution`. If many do, it is the shortest."""
    return LeastSquares(on_columns(lambda A, B: pinv(A) @ B, as_operand(A), as_operand(B)))
