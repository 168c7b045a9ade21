"""Layers that only rearrange their input."""

from collections.abc import Sequence
from math import prod

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops import shapes
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.arguments import count, refuse_input
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel


class Flatten(Module):
    """Merge the axes from start_dim to end_dim: by default, each example becomes one row.

    >>> nn.Flatten()(cg.zeros(5, 3, 4, 4)).shape
    (5, 48)
    """

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        refuse_input(self, start_dim)
        self.start_dim, self.end_dim = start_dim, end_dim

    def forward(self, x: Operand) -> Operand:
        return shapes.flatten(as_tensor(x), self.start_dim, self.end_dim)

    def extra_repr(self) -> str:
        return f"start_dim={self.start_dim}, end_dim={self.end_dim}"

    def block_label(self) -> BlockLabel:
        return BlockLabel("flatten", "reshape")


class Unflatten(Module):
    """Split the axis `dim` into several, of the given sizes. One may be −1, for what is left over.

    >>> nn.Unflatten(1, (1, 8, 8))(cg.zeros(5, 64)).shape
    (5, 1, 8, 8)
    """

    def __init__(self, dim: int, unflattened_size: Sequence[int]) -> None:
        self.dim, self.unflattened_size = dim, tuple(unflattened_size)

    def forward(self, x: Operand) -> Operand:
        return shapes.unflatten(as_tensor(x), self.dim, self.unflattened_size)

    def extra_repr(self) -> str:
        return f"dim={self.dim}, unflattened_size={self.unflattened_size}"

    def block_label(self) -> BlockLabel:
        return BlockLabel("unflatten", "reshape")


def pixel_shuffle(input: Operand, upscale_factor: int) -> Operand:
    """Spread each r² channels over r × r pixels: (…, C·r², H, W) becomes (…, C, H·r, W·r)."""
    x: Operand = as_tensor(input)
    r = count("upscale_factor", upscale_factor)
    if x.ndim < 3 or x.shape[-3] % r**2:
        raise ValueError(
            f"to upscale by {r}, give (…, channels, height, width) with a multiple of {r**2}"
            f" channels, not shape {x.shape}"
        )
    *batch, channels, height, width = x.shape
    blocks = x.reshape(prod(batch) * channels // r**2, r, r, height, width)
    return blocks.permute(0, 3, 1, 4, 2).reshape(*batch, channels // r**2, height * r, width * r)


class PixelShuffle(Module):
    """Enlarge an image r = `upscale_factor` times, by spreading each r² channels over r × r pixels.

    It maps (…, C·r², H, W) to (…, C, H·r, W·r).

    >>> nn.PixelShuffle(2)(cg.zeros(5, 12, 8, 8)).shape
    (5, 3, 16, 16)
    """

    def __init__(self, upscale_factor: int) -> None:
        self.upscale_factor = count("upscale_factor", upscale_factor)

    def forward(self, x: Operand) -> Operand:
        return pixel_shuffle(x, self.upscale_factor)

    def extra_repr(self) -> str:
        return f"upscale_factor={self.upscale_factor}"

    def block_label(self) -> BlockLabel:
        return BlockLabel("pixel shuffle", "reshape")
