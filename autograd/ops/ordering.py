"""Find the positions of entries in order of size. Positions are integers, with no gradient."""

from typing import Any

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import function
from chalkgrad.autograd.ops.axes import one_axis
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.ops.structural import Structural


def _in_order(x: Any, axis: int, descending: bool) -> Any:
    if not descending:
        return x.argsort(axis, kind="stable")
    # Sorting the entries back to front, and reading that backwards, leaves ties in their order.
    return x.shape[axis] - 1 - np.flip(np.flip(x, axis).argsort(axis, kind="stable"), axis)


def _first_in_order(x: Any, axis: int, k: int, descending: bool) -> Any:
    """Partitioning finds the k entries in linear time, and then only they need sorting."""
    if k == 1 and descending:
        return x.argmax(axis, keepdims=True)
    x = x.swapaxes(axis, -1)
    length = x.shape[-1]
    if 4 * k >= length or k == 0:
        return _in_order(x, -1, descending)[..., :k].swapaxes(axis, -1)
    chosen = x.argpartition(-k)[..., -k:] if descending else x.argpartition(k - 1)[..., :k]
    chosen.sort()
    order = _in_order(np.take_along_axis(x, chosen, -1), -1, descending)
    return np.take_along_axis(chosen, order, -1).swapaxes(axis, -1)


_argsort = Structural(
    "argsort",
    _in_order,
    defaults={"axis": -1, "descending": False},
    example=lambda x, y: argsort(x, descending=True),
)
top_positions: Structural = Structural(
    "argtopk",
    _first_in_order,
    notation=function("argtopk", "top positions"),
    defaults={"axis": -1, "descending": True},
    example=lambda x, y: top_positions(x, axis=1, k=2, descending=True),
)


def argsort(x: Operand, dim: int = -1, descending: bool = False, *, stable: bool = True) -> Operand:
    """The positions that would sort x along `dim`. It is always stable, and nan is largest."""
    x = as_operand(x)
    return _argsort(x, axis=one_axis(x.shape, dim), descending=bool(descending))
