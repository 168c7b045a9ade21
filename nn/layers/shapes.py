"""Layers that only rearrange their input."""

from collections.abc import Sequence

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops import shapes
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.arguments import (
    refuse_input,
)
from chalkgrad.nn.module import Module


class Flatten(Module):
    """Merge the axes from start_dim to end_dim: by default, each example becomes one row."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        refuse_input(self, start_dim)
        self.start_dim, self.end_dim = start_dim, end_dim

    def forward(self, x: Operand) -> Operand:
        return shapes.flatten(as_tensor(x), self.start_dim, self.end_dim)

    def extra_repr(self) -> str:
        return f"start_dim={self.start_dim}, end_dim={self.end_dim}"


class Unflatten(Module):
    """Split one axis into several, of the given sizes. One of them may be −1.

    >>> nn.Unflatten(1, (1, 8, 8))(cg.zeros(5, 64)).shape
    (5, 1, 8, 8)
    """

    def __init__(self, dim: int, unflattened_size: Sequence[int]) -> None:
        self.dim, self.unflattened_size = dim, tuple(unflattened_size)

    def forward(self, x: Operand) -> Operand:
        return shapes.unflatten(as_tensor(x), self.dim, self.unflattened_size)

    def extra_repr(self) -> str:
        return f"dim={self.dim}, unflattened_size={self.unflattened_size}"
