"""max and min as PyTorch calls them, where `dim=` also gives the positions."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np

from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops import choices, reductions
from chalkgrad.autograd.ops.axes import Dim
from chalkgrad.autograd.ops.reductions import Reduction
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.value import Value


class Extremes(Tensor):
    """What `t.max(dim)` gives: the pair (values, indices). In arithmetic it acts as the values."""

    __slots__ = ("indices", "values")
    values: Tensor
    indices: Tensor

    def __iter__(self) -> Iterator[Tensor]:
        return iter((self.values, self.indices))

    def __getitem__(self, key: Any) -> Operand:
        return (self.values, self.indices)[key] if type(key) is int else self.values[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return _with_positions, (self.values, self.indices)

    def __repr__(self) -> str:
        return f"Extremes(values={self.values!r}, indices={self.indices!r})"


def _with_positions(values: Tensor, indices: Tensor) -> Extremes:
    pair = object.__new__(Extremes)
    pair._start(values._save(), values.op, values._call)
    pair.values, pair.indices = values, indices
    pair._needs_grad, pair._depth = values._needs_grad, values._depth
    if tracer := active_tracer():
        tracer.on_copy(pair, values)
    return pair


def _extreme(reduce: Reduction, find: Reduction, of_two: Elementwise, doc: str) -> Reduction:
    def call(
        x: Operand,
        dim: Any = None,
        keepdim: bool = False,
        *,
        axis: Dim = None,
        keepdims: bool = False,
    ) -> Operand:
        has_no_axes = isinstance(x, Value | Real)  # so a second argument can't be an axis
        if isinstance(dim, Node | np.ndarray | float) or (has_no_axes and dim is not None):
            return of_two(x, dim)
        values = reduce(x, dim, keepdim, axis=axis, keepdims=keepdims)
        if isinstance(dim, Integral):
            positions = find(x, int(dim), keepdim or keepdims)
            return _with_positions(as_tensor(values), as_tensor(positions))
        return values

    call.__name__ = call.__qualname__ = of_two.name[:3]
    call.__doc__ = f"""The {doc} entry. Ties split the gradient evenly.

    With `dim`, the {doc} along that axis and their positions, as `.values` and `.indices`.
    With `axis`, the values alone. With a second tensor, the {doc} of each pair.
    """
    return call


max = Tensor.max = _extreme(reductions.max, reductions.argmax, choices.maximum, "largest")
min = Tensor.min = _extreme(reductions.min, reductions.argmin, choices.minimum, "smallest")
