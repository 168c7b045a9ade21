"""Make signals and images larger, by repeating their entries."""

from collections.abc import Sequence
from math import floor
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Operand, Shape
from chalkgrad.autograd.ops.pooling import spread
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.layers.windows import Sizes, per_axis, setting
from chalkgrad.nn.module import Module

Factors = float | Sequence[float]


def _check(size: Any, scale_factor: Any, mode: str, align_corners: bool | None) -> None:
    if mode != "nearest" or align_corners is not None:
        raise ValueError(
            f"chalkgrad lacks PyTorch's mode={mode!r} with align_corners={align_corners}. Use"
            ' mode="nearest" alone, or learn the enlargement with nn.ConvTranspose2d'
        )
    if (size is None) == (scale_factor is None):
        raise ValueError("give the new size or a scale_factor, and not both")


def _new_lengths(lengths: Shape, size: Any, factors: Any) -> tuple[Shape, list[float]]:
    """The output's lengths, and for each axis how far one of its steps goes in the input."""
    if size is not None:
        new = per_axis("size", size, len(lengths))
        return new, [a / b for a, b in zip(lengths, new, strict=True)]
    factors = factors if isinstance(factors, Sequence) else [factors] * len(lengths)
    if len(factors) != len(lengths):
        raise ValueError(f"scale_factor has {len(factors)} numbers for {len(lengths)} axes")
    new = tuple([floor(length * factor) for length, factor in zip(lengths, factors, strict=True)])
    if min(new) < 1:
        raise ValueError(f"scale_factor {factors} leaves nothing of an input of size {lengths}")
    return new, [1 / factor for factor in factors]


def interpolate(
    input: Operand,
    size: Sizes | None = None,
    scale_factor: Factors | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Operand:
    """Resize each channel. Every output is a copy of the nearest input at or before its place.

    >>> F.interpolate(cg.tensor([[[1.0, 2.0]]]), scale_factor=2)
    Tensor([[[1., 1., 2., 2.]]])
    """
    _check(size, scale_factor, mode, align_corners)
    x = as_tensor(input)
    if x.ndim < 3:
        raise ValueError(
            f"interpolate takes the shape (examples, channels, *lengths), not {x.shape}"
        )
    new, steps = _new_lengths(x.shape[2:], size, scale_factor)
    repeats = tuple([a // b for a, b in zip(new, x.shape[2:], strict=True)])
    if all(n and step == 1 / n for n, step in zip(repeats, steps, strict=True)):
        return spread(x, lengths=new, size=repeats, stride=setting("scale", repeats, len(new)))
    for axis, (length, step) in enumerate(zip(new, steps, strict=True), 2):
        # PyTorch finds the source in float32, which decides the entries that lie on a boundary.
        sources = (np.arange(length, dtype=np.float32) * np.float32(step)).astype(int)
        x = x[*[slice(None)] * axis, np.minimum(sources, x.shape[axis] - 1)]
    return x


class Upsample(Module):
    """Resize each channel to `size`, or by `scale_factor`, by repeating its entries.

    >>> nn.Upsample(scale_factor=2)(cg.zeros(5, 3, 4, 4)).shape
    (5, 3, 8, 8)
    """

    def __init__(
        self,
        size: Sizes | None = None,
        scale_factor: Factors | None = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
    ) -> None:
        _check(size, scale_factor, mode, align_corners)
        self.size, self.scale_factor, self.mode = size, scale_factor, mode

    def forward(self, x: Operand) -> Operand:
        return interpolate(x, self.size, self.scale_factor, self.mode)

    def extra_repr(self) -> str:
        return f"scale_factor={self.scale_factor}" if self.size is None else f"size={self.size}"
