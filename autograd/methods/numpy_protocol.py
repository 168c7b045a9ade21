"""Let NumPy's own functions, such as np.exp and np.sum, record our ops when given a node."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import plain
from chalkgrad.autograd.methods.numpy_functions import RECORDED
from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Node

# Their answers have no gradient to lose, so they may look at any node's numbers.
_ABOUT_SHAPE = {np.shape, np.ndim, np.size, np.zeros_like, np.ones_like, np.result_type}
_ABOUT_NUMBERS = {np.allclose, np.isclose, np.array_equal, np.nonzero, np.count_nonzero}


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
