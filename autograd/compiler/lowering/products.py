"""Matrix products, and the reductions that are kin to them.

There are two kernels, and each can compute a @ b or its transpose. Which of the four is fastest
depends on the shapes and on how the factors lie, so we estimate each one's cycles and choose.
"""

import math
from collections.abc import Sequence

import numpy as np

from chalkgrad.autograd.compiler.kernels import matrices, structural
from chalkgrad.autograd.compiler.lowering.instructions import Writer
from chalkgrad.autograd.compiler.lowering.listing import assignment
from chalkgrad.autograd.compiler.lowering.memory import Place
from chalkgrad.autograd.ops.arithmetic import add

_LARGE = 2**22  # multiplications; beyond this BLAS wins, with its blocking and its threads


def matmul(writer: Writer, a: Place, b: Place, bias: Place | None = None, text: str = "") -> Place:
    """a @ b + bias, for two matrices of one dtype and a vector."""
    (m, k), n = a.shape, b.shape[1]
    text = text or f"{a.name} @ {b.name}"
    if m * n * k > _LARGE and min(m, n, k) > 16:
        out = writer.new((m, n), a.dtype)
        writer.numpy(lambda out, a, b: np.matmul(a, b, out=out), [out, a, b], text)
        return writer.elementwise(add, [out, bias], a.dtype) if bias else out

    # A wide result that lies in columns will probably have to be turned for some later op.
    turning = m * n * (m > 1 and n > 1) * (1 if n > 16 else 0.3)
    adding = 30 + m * n / 2 if bias else 0
    _, by_dots, is_flipped = min(
        (_cycles_by_rows(a, b), False, False),
        (_cycles_by_dots(a, b) + turning, True, False),
        (_cycles_by_rows(b.T, a.T) + turning + adding, False, True),
        (_cycles_by_dots(b.T, a.T) + adding, True, True),
    )
    out = writer.new((m, n), a.dtype, in_columns=by_dots != is_flipped)
    if is_flipped:
        _write(writer, by_dots, out, b.T, a.T, None, text)
        return writer.elementwise(add, [out, bias], a.dtype) if bias else out
    _write(writer, by_dots, out, a, b, bias, f"{text} + {bias.name}" if bias else text)
    return out


def _write(
    writer: Writer, by_dots: bool, out: Place, a: Place, b: Place, bias: Place | None, text: str
) -> None:
    (m, k), n = a.shape, b.shape[1]
    bias = writer.packed(bias) if bias else Place.holding(np.zeros(n), a.dtype)
    if by_dots:
        a, b = _with_whole_rows(writer, a), _with_whole_rows(writer, b.T).T
        kernel, sizes = matrices.by_dots(a.dtype), [m, n, k, a.steps[0], b.steps[1]]
    else:
        b = _with_whole_rows(writer, b)
        kernel, sizes = matrices.by_rows(a.dtype), [m, n, k, *a.steps, b.steps[0], False]
    writer.native(kernel, [out, a, b, bias], sizes, text)


def rectified(writer: Writer, product: Place) -> Place | None:
    """Have the product that was just written apply a ReLU as it stores, if its kernel can."""
    last = writer.instructions[-1] if writer.instructions else None
    if last is None or last.places[0].buffer is not product.buffer:
        return None
    if last.action != matrices.by_rows(product.dtype):
        return None
    last.sizes = [*last.sizes[:-1], True]
    last.lines = [*last.lines, assignment(product, f"relu({product.name})")]
    return product


def _has_whole_rows(x: Place) -> bool:
    """Whether each row's entries lie side by side."""
    return x.shape[1] == 1 or x.steps[1] == 1


def _with_whole_rows(writer: Writer, x: Place) -> Place:
    if _has_whole_rows(x):
        return x
    rows, n = x.shape
    if n * x.dtype.itemsize % 512:
        return writer.packed(x)
    # Rows that are a round number of bytes apart would all compete for one part of the cache.
    roomy = writer.new((rows, n + matrices.lanes(x.dtype)), x.dtype)
    return writer.copy(x, roomy.view(lambda roomy: roomy[:, :n]))


def _cycles_to_turn(x: Place) -> float:
    """The cost of `_with_whole_rows`."""
    return 0 if _has_whole_rows(x) else 30 + x.model.size * (0.5 if min(x.shape) >= 8 else 1.5)


def _cycles_by_rows(a: Place, b: Place) -> float:
    (m, k), n = a.shape, b.shape[1]
    vectors = math.ceil(n / matrices.lanes(a.dtype))
    return _cycles_to_turn(b) + max(m, 3) * vectors * (0.6 * k + 1)


def _cycles_by_dots(a: Place, b: Place) -> float:
    (m, k), n = a.shape, b.shape[1]
    dots, vectors = (m + -m % matrices.DOTS) * (n + n % 2), math.ceil(k / matrices.lanes(a.dtype))
    return _cycles_to_turn(a) + _cycles_to_turn(b.T) + dots * (0.5 * vectors + 2)


def reduce(writer: Writer, name: str, x: Place, axis: Sequence[int]) -> Place:
    """The "sum" or the "max" of x along these axes, each of which stays with length 1."""
    text = f"{name}({x.name}, axis={axis[0] if len(axis) == 1 else tuple(axis)})"
    others = [i for i in range(len(x.shape)) if i not in axis]
    shape = tuple(1 if i in axis else n for i, n in enumerate(x.shape))
    length, results = math.prod(x.shape[i] for i in axis), math.prod(shape)

    columns = x.view(lambda x: x.transpose(*axis, *others))
    if columns.is_packed and results > 1:
        table = columns.view(lambda x: x.reshape(length, results))
        loop, sizes = structural.column_maxima, [length, results]
    else:
        rows = x.view(lambda x: x.transpose(*others, *axis))
        table = writer.packed(rows.T if results == 1 and rows.is_in_columns else rows)
        loop = structural.row_sums if name == "sum" else structural.row_maxima
        sizes = [results, length]
    if name == "sum" and loop is structural.column_maxima:
        out = matmul(writer, Place.holding(np.ones((1, length)), x.dtype), table, text=text)
    else:
        kernel = structural.structural(loop, x.dtype)
        out = writer.native(kernel, [writer.new(shape, x.dtype), table], sizes, text)
    return out.view(lambda out: out.reshape(shape))
