"""For each of NumPy's functions that can be recorded, how its arguments map to ours."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import numbers_of
from chalkgrad.autograd.functions import (
    diagonals,
    distances,
    formulas,
    lookups,
    masks,
    products,
    reordering,
    repeating,
    sorting,
    stacking,
)
from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.op import OPS
from chalkgrad.autograd.ops import (
    choices,
    inverses,
    joining,
    matrices,
    ordering,
    reductions,
    shapes,
    statistics,
)
from chalkgrad.autograd.ops.arithmetic import pow, square
from chalkgrad.autograd.ops.axes import along, one_axis
from chalkgrad.autograd.ops.steps import abs


def _along(reduction: Callable[..., Operand]) -> Callable[..., Operand]:
    return lambda a, axis=None, *, keepdims=False: reduction(a, axis=axis, keepdims=keepdims)


def _spread(measure: Callable[..., Operand]) -> Callable[..., Operand]:
    """NumPy divides by n where PyTorch divides by n − 1."""
    return lambda a, axis=None, *, ddof=0, keepdims=False: measure(
        a, axis=axis, ddof=ddof, keepdims=keepdims
    )


def _concatenate(arrays: Sequence[Operand], axis: int | None = 0) -> Operand:
    return joining.cat(map(shapes.ravel, arrays) if axis is None else arrays, axis)


def _squeeze(a: Operand, axis: Any = None) -> Operand:
    return shapes.reshape(a, np.squeeze(a._numbers, axis).shape)


def _flat_unless_axis(function: Callable[..., Operand]) -> Callable[..., Operand]:
    """With axis=None, NumPy works on all the entries as one vector."""
    return lambda a, axis: function(shapes.ravel(a), 0) if axis is None else function(a, axis)


def _argsort(a: Operand, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Operand:
    """A stable sort is right for every `kind`. The indices are plain, so they can be keys."""
    order = _flat_unless_axis(ordering.argsort)(a, axis)
    return tracer.as_plain(order) if (tracer := active_tracer()) else np.array(order.value)


def _sort(a: Operand, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Operand:
    return _flat_unless_axis(sorting.sort)(a, axis).values


def _unique(ar: Operand, *, return_inverse: bool = False, return_counts: bool = False) -> Operand:
    """Labels are mostly wanted as plain numbers, so this is recorded only to keep a gradient."""
    unique: Any = sorting.unique if ar._needs_grad else np.unique
    x = ar if ar._needs_grad else ar.value
    return unique(x, return_inverse=return_inverse, return_counts=return_counts)


def _split(ary: Operand, indices_or_sections: Any, axis: int = 0) -> list[Operand]:
    """NumPy takes the number of pieces, or the places to cut, where PyTorch takes their sizes."""
    axis, cuts = one_axis(ary.shape, axis), indices_or_sections
    if not np.ndim(cuts):
        size, left_over = divmod(ary.shape[axis], cuts)
        if left_over:
            raise ValueError(f"cannot split a length of {ary.shape[axis]} into {cuts} equal parts")
        cuts = [size * i for i in range(1, cuts)]
    return [ary[along(axis, slice(*ends))] for ends in pairwise([None, *cuts, None])]


def _roll(a: Operand, shift: Any, axis: Any = None) -> Operand:
    if axis is None:
        return reordering.roll(a, int(np.sum(shift)))
    return reordering.roll(a, *[np.ravel(x).tolist() for x in np.broadcast_arrays(shift, axis)])


def _as_square(m: Operand) -> Operand:
    """To take a triangle of a vector, NumPy first makes it every row of a matrix."""
    return shapes.broadcast_to(m, m.shape * 2) if m.ndim == 1 else m


def _solve(a: Operand, b: Operand) -> Operand:
    """To NumPy, b is a vector only if it has one axis."""
    return inverses.solve(a, b) if np.ndim(b) == 1 or np.ndim(a) < 3 else inverses.solution(a, b)


RECORDED: dict[Any, Any] = {
    **{op.forward: op for op in OPS.values() if isinstance(op.forward, np.ufunc)},
    np.power: pow,
    np.fabs: abs,
    np.positive: shapes.clone,
    np.square: square,
    np.reciprocal: formulas.reciprocal,
    np.matmul: matrices.matmul,
    np.dot: matrices.dot,
    np.outer: lambda a, b: matrices.outer(shapes.ravel(a), shapes.ravel(b)),
    np.where: choices.where,
    np.clip: lambda a, a_min=None, a_max=None, *, min=None, max=None: choices.clip(
        a, min if a_min is None else a_min, max if a_max is None else a_max
    ),
    np.sum: _along(reductions.sum),
    np.mean: _along(reductions.mean),
    np.prod: _along(reductions.prod),
    np.max: _along(reductions.max),
    np.amax: _along(reductions.max),
    np.min: _along(reductions.min),
    np.amin: _along(reductions.min),
    np.argmax: _along(reductions.argmax),
    np.argmin: _along(reductions.argmin),
    np.any: _along(reductions.any),
    np.all: _along(reductions.all),
    np.var: _spread(statistics.var),
    np.std: _spread(statistics.std),
    np.linalg.norm: lambda x, ord=None, axis=None, keepdims=False: distances.norm(
        x, ord, axis, keepdims
    ),
    np.linalg.vector_norm: lambda x, *, axis=None, keepdims=False, ord=2: distances.vector_norm(
        x, ord, axis, keepdims
    ),
    np.linalg.inv: lambda a: inverses.inv(a),
    np.linalg.pinv: lambda a: inverses.pinv(a),
    np.linalg.det: lambda a: inverses.det(a),
    np.linalg.solve: _solve,
    np.einsum: lambda *equation_and_operands, optimize=True: products.einsum(
        *equation_and_operands
    ),
    np.sort: _sort,
    np.argsort: _argsort,
    np.unique: _unique,
    np.histogram: lambda a, bins=10, range=None, density=None: np.histogram(
        numbers_of(a), numbers_of(bins), numbers_of(range), density
    ),
    np.cumprod: lambda a, axis=None: _flat_unless_axis(reductions.cumprod)(a, axis),
    np.nan_to_num: lambda x, *, nan=0.0, posinf=None, neginf=None: formulas.nan_to_num(
        x, nan, posinf, neginf
    ),
    np.cumsum: lambda a, axis=None: reductions.cumsum(a, axis),
    np.reshape: lambda a, shape: shapes.reshape(a, shape),
    np.ravel: lambda a: shapes.ravel(a),
    np.squeeze: _squeeze,
    np.expand_dims: lambda a, axis: shapes.unsqueeze(a, axis),
    np.transpose: lambda a, axes=None: (
        shapes.transpose(a) if axes is None else shapes.permute(a, axes)
    ),
    np.swapaxes: lambda a, axis1, axis2: shapes.transpose(a, axis1, axis2),
    np.broadcast_to: lambda array, shape: shapes.broadcast_to(array, shape),
    np.concatenate: _concatenate,
    np.stack: lambda arrays, axis=0: joining.stack(arrays, axis),
    np.hstack: lambda tup: stacking.hstack(tup),
    np.vstack: lambda tup: stacking.vstack(tup),
    np.column_stack: lambda tup: stacking.column_stack(tup),
    np.split: _split,
    np.moveaxis: lambda a, source, destination: reordering.movedim(a, source, destination),
    np.flip: lambda m, axis=None: reordering.flip(m, dims=range(m.ndim) if axis is None else axis),
    np.roll: _roll,
    np.tile: lambda A, reps: repeating.tile(A, reps),
    np.repeat: lambda a, repeats, axis=None: repeating.repeat_interleave(a, repeats, axis),
    np.take_along_axis: lambda arr, indices, axis=-1: lookups.take_along_dim(arr, indices, axis),
    np.tril: lambda m, k=0: masks.tril(_as_square(m), k),
    np.triu: lambda m, k=0: masks.triu(_as_square(m), k),
    np.diag: lambda v, k=0: diagonals.diag(v, k),
    np.diagonal: lambda a, offset=0, axis1=0, axis2=1: diagonals.diagonal(a, offset, axis1, axis2),
    np.trace: lambda a, offset=0, axis1=0, axis2=1: diagonals.diagonal(a, offset, axis1, axis2).sum(
        -1
    ),
    np.copy: lambda a: shapes.clone(a),
}
