"""Let NumPy's own functions, such as np.exp and np.sum, record our ops when given a node."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import plain
from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.op import OPS
from chalkgrad.autograd.ops import choices, joining, matrices, reductions, shapes, statistics
from chalkgrad.autograd.ops.arithmetic import div, pow, square
from chalkgrad.autograd.ops.steps import abs


def _along(reduction: Callable[..., Operand]) -> Callable[..., Operand]:
    return lambda a, axis=None, *, keepdims=False: reduction(a, axis=axis, keepdims=keepdims)


def _spread(measure: Callable[..., Operand]) -> Callable[..., Operand]:
    """NumPy divides by n where PyTorch divides by n − 1."""
    return lambda a, axis=None, *, ddof=0, keepdims=False: measure(
        a, axis=axis, ddof=ddof, keepdims=keepdims
    )


def _norm(x: Operand, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Operand:
    of_matrix = len(x.shape if axis is None else np.atleast_1d(axis)) > 1
    if ord not in (None, "fro") and (of_matrix or not ord >= 1):
        raise TypeError("np.linalg.norm is recorded for vector norms with ord ≥ 1, and Frobenius")
    return statistics.norm(x, 2 if ord in (None, "fro") else ord, axis=axis, keepdims=keepdims)


def _concatenate(arrays: Sequence[Operand], axis: int | None = 0) -> Operand:
    return joining.cat(map(shapes.ravel, arrays) if axis is None else arrays, axis)


def _hstack(tup: Sequence[Operand]) -> Operand:
    parts = [part if np.ndim(part) else shapes.ravel(part) for part in tup]
    return joining.cat(parts, 0 if np.ndim(parts[0]) == 1 else 1)


def _as_matrices(parts: Sequence[Operand], shape: tuple[int, int]) -> list[Operand]:
    return [part if np.ndim(part) > 1 else shapes.reshape(part, shape) for part in parts]


def _squeeze(a: Operand, axis: Any = None) -> Operand:
    return shapes.reshape(a, np.squeeze(a._numbers, axis).shape)


RECORDED: dict[Any, Any] = {
    **{op.forward: op for op in OPS.values() if isinstance(op.forward, np.ufunc)},
    np.power: pow,
    np.fabs: abs,
    np.positive: shapes.clone,
    np.square: square,
    np.reciprocal: lambda x: div(1, x),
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
    np.linalg.norm: _norm,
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
    np.hstack: _hstack,
    np.vstack: lambda tup: joining.cat(_as_matrices(tup, (1, -1)), 0),
    np.column_stack: lambda tup: joining.cat(_as_matrices(tup, (-1, 1)), 1),
    np.copy: lambda a: shapes.clone(a),
}

# Their answers have no gradient to lose, so they may look at any node's numbers.
_ABOUT_SHAPE = {np.shape, np.ndim, np.size, np.zeros_like, np.ones_like, np.result_type}
_ABOUT_NUMBERS = {np.allclose, np.isclose, np.array_equal, np.isinf, np.argsort}


def array_ufunc(self: Node, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
    function = ufunc if method == "__call__" else getattr(ufunc, method)
    out = array_function(self, function, (), args, kwargs)
    # `np.float64(1) < value` comes here too, and must give what `1.0 < value` does.
    is_comparison = getattr(RECORDED.get(ufunc), "kind", None) == "comparison"
    is_value = isinstance(out, Node) and type(out._numbers) is float
    return bool(out) if is_comparison and is_value and not active_tracer() else out


def array_function(
    self: Node, function: Any, types: object, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    if function in _ABOUT_SHAPE or function in _ABOUT_NUMBERS:
        read = "_numbers" if function in _ABOUT_SHAPE else "value"
        return _on_numbers(function, args, kwargs, lambda node: getattr(node, read))
    reason = "it has no gradient rule"
    if function in RECORDED:
        try:
            return RECORDED[function](*args, **kwargs)
        except TypeError as error:
            reason = "it would write into an array" if "out" in kwargs else str(error)

    def constant(node: Node) -> Any:
        if node._needs_grad:
            raise TypeError(
                f"np.{function.__name__} cannot be recorded here: {reason}. Build it from"
                " chalkgrad's ops, add it with cg.elementwise, or pass .data to leave the graph"
            )
        return plain(node.data)

    return _on_numbers(function, args, kwargs, constant)


def _on_numbers(
    function: Any, args: Sequence[Any], kwargs: dict[str, Any], read: Callable[[Node], Any]
) -> Any:
    def unwrap(x: Any) -> Any:
        if type(x) is list or type(x) is tuple:
            return type(x)(map(unwrap, x))
        return read(x) if isinstance(x, Node) else x

    return function(*map(unwrap, args), **{name: unwrap(x) for name, x in kwargs.items()})
