"""Products of vectors, of matrices, and of batches of them."""

from collections.abc import Callable

import numpy as np

from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.lowering.contractions import contract
from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.compiler.lowering.writer import Writer
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops import matrices
from chalkgrad.autograd.ops.arithmetic import add, mul

_LARGE = 2**25  # multiplications; beyond this BLAS wins, with its blocking and its threads


def _matmul(writer: Writer, term: Term, a: Place, b: Place) -> Place | None:
    if term.dtype.kind != "f":
        return None
    a, b = writer.converted(a, term.dtype), writer.converted(b, term.dtype)
    text = f"{a.name} @ {b.name}"
    a, b = a.part(None) if a.ndim == 1 else a, b.part(..., None) if b.ndim == 1 else b
    (m, k), n = a.shape[-2:], b.shape[-1]
    if m * n * k > _LARGE and min(m, n, k) > 128:
        out = writer.new((*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), m, n), term.dtype)
        return writer.alone(lambda out, a, b: np.matmul(a, b, out=out), out, [a, b], text)
    # The axes are the batch's, the row, the column, and the one that is summed.
    columns = b.permuted([*range(b.ndim - 2), b.ndim - 1, b.ndim - 2])
    rows, columns = a.part(..., None, slice(None)), columns.part(..., None, *[slice(None)] * 2)
    return writer.reshaped(contract(writer, rows, columns, 1, text), term.shape)


def _linear(writer: Writer, term: Term, x: Place, weight: Place, *bias: Place) -> Place | None:
    if term.shape != x.shape[:-1] + weight.shape[:-1]:  # The bias has made the result larger.
        return None
    out = _matmul(writer, term, x, weight.T)
    return writer.apply(add, out, *bias, working=term.dtype) if out and bias else out


def _outer(writer: Writer, term: Term, a: Place, b: Place) -> Place | None:
    if term.dtype.kind != "f":
        return None
    return writer.apply(mul, a.part(..., None), b, working=term.dtype)


NATIVE: dict[Op, Callable[..., Place | None]] = {
    matrices.matmul: _matmul,
    matrices.linear: _linear,
    matrices.outer_product: _outer,
}
