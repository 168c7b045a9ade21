"""Join tensors, or Values, into one tensor."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.notation import function
from chalkgrad.autograd.op import holds_nodes
from chalkgrad.autograd.ops.axes import along, either
from chalkgrad.autograd.ops.structural import Structural, ignores_last_axis


def _split(g: Operand, *parts_and_out: Operand, axis: int) -> Sequence[Operand]:
    pieces, stop = [], 0
    for part in parts_and_out[:-1]:
        start, stop = stop, stop + part.shape[axis]
        pieces.append(g[along(axis, slice(start, stop))])
    return pieces


def _stack_forward(*parts: Any, axis: int) -> Any:
    try:
        return np.moveaxis(np.array(parts), 0, axis) if axis else np.array(parts)
    except ValueError:
        shapes = " and ".join(map(str, dict.fromkeys(map(np.shape, parts))))
        raise ValueError(f"stack needs equal shapes, but got {shapes}") from None


joined = Structural(
    "cat",
    lambda *parts, axis: np.concatenate(parts, axis),
    _split,
    kind="rearrangement",
    is_linear=True,
    batched=ignores_last_axis(),
    variadic=True,
    notation=function("cat", "concatenate"),
    defaults={"axis": 0},
    example=lambda x, y: cat([x, y[:, :2]], dim=1),
)
stacked = Structural(
    "stack",
    _stack_forward,
    lambda g, *parts_and_out, axis: [g[along(axis, i)] for i in range(g.shape[axis])],
    kind="rearrangement",
    is_linear=True,
    batched=ignores_last_axis(),
    variadic=True,
    defaults={"axis": 0},
    example=lambda x, y: stack([x, y], dim=1),
)


def as_operand(x: Operand) -> Operand:
    """A list of numbers as an array, a list that holds nodes as a Tensor, and a node as it is."""
    if isinstance(x, (Node, np.ndarray)):
        return x
    return stack(x) if holds_nodes(x) else np.asarray(x)


def _parts(tensors: Iterable[Operand], name: str) -> list[Operand]:
    parts = list(map(as_operand, tensors))
    if not parts:
        raise ValueError(f"{name} needs at least one tensor, but the list is empty")
    return parts


def cat(tensors: Iterable[Operand], dim: int | None = None, *, axis: int | None = None) -> Operand:
    """Join tensors end to end along an axis that they have, by default the first."""
    parts = _parts(tensors, "cat")
    for part in parts:
        if not part.ndim:
            raise ValueError("cat cannot join single numbers, which have no axis; use cg.stack")
    return joined(*parts, axis=normalize_axis_index(either(dim, axis, 0), parts[0].ndim))


def stack(
    tensors: Iterable[Operand], dim: int | None = None, *, axis: int | None = None
) -> Operand:
    """Join tensors of one shape, or Values, along a new axis, by default the first.

    >>> cg.stack([Value(1.0), Value(2.0)])
    Tensor([1., 2.], op=stack)
    """
    parts = _parts(tensors, "stack")
    return stacked(*parts, axis=normalize_axis_index(either(dim, axis, 0), parts[0].ndim + 1))
