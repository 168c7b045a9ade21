"""Make signals and images larger, by repeating their entries or by blending them."""

from collections.abc import Sequence
from math import floor
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Operand, Shape
from chalkgrad.autograd.ops.axes import along
from chalkgrad.autograd.ops.pooling import spread
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.layers.windows import Sizes, per_axis, setting
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel

Factors = float | Sequence[float]
_LINEAR_MODES = {"linear": 1, "bilinear": 2, "trilinear": 3}  # and how many axes each resizes


def _check(size: Any, scale_factor: Any, mode: str, align_corners: bool | None) -> None:
    if mode != "nearest" and mode not in _LINEAR_MODES:
        raise ValueError(
            f'chalkgrad lacks mode={mode!r}. Use "nearest", "linear", "bilinear" or "trilinear",'
            " or learn the enlargement with nn.ConvTranspose2d"
        )
    if mode == "nearest" and align_corners is not None:
        raise ValueError('align_corners is for the linear modes, so leave it out with "nearest"')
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


def _nearest(x: Operand, new: Shape, steps: list[float]) -> Operand:
    """Resize every axis. Each output is a copy of the input at or before its place."""
    repeats = tuple([a // b for a, b in zip(new, x.shape[2:], strict=True)])
    # If every entry is repeated equally often, one op does it all.
    if all(n and step == 1 / n for n, step in zip(repeats, steps, strict=True)):
        return spread(x, lengths=new, size=repeats, stride=setting("scale", repeats, len(new)))
    for axis, (length, step) in enumerate(zip(new, steps, strict=True), 2):
        # PyTorch finds the source in float32, which decides the entries that lie on a boundary.
        sources = (np.arange(length, dtype=np.float32) * np.float32(step)).astype(int)
        x = x[along(axis, np.minimum(sources, x.shape[axis] - 1))]
    return x


def _blended(x: Operand, axis: int, length: int, step: float, align_corners: bool) -> Operand:
    """Resize one axis. Each output lies on the line between the two inputs around its place."""
    last = x.shape[axis] - 1
    centres = (np.arange(length) + 0.5) * step - 0.5
    places = np.linspace(0, last, length) if align_corners else centres.clip(0, last)
    below = places.astype(int)
    above = np.minimum(below + 1, last)
    share = (places - below).astype(np.result_type(x.dtype, 1.0))
    share = share.reshape(-1, *[1] * (x.ndim - axis - 1))
    return x[along(axis, below)] * (1 - share) + x[along(axis, above)] * share


def interpolate(
    input: Operand,
    size: Sizes | None = None,
    scale_factor: Factors | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Operand:
    """Resize each channel of an input of shape (examples, channels, *lengths).

    size           the new lengths, as one number or one for each axis
    scale_factor   in place of `size`: a length n becomes ⌊n · scale_factor⌋
    mode           "nearest" copies the input at or before each output's place. "linear", "bilinear"
                   and "trilinear", for one, two and three lengths, blend the inputs around it.
    align_corners  in the linear modes, put the first and last outputs on the first and last inputs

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
    if mode == "nearest":
        return _nearest(x, new, steps)
    if len(new) != _LINEAR_MODES[mode]:
        raise ValueError(f"mode={mode!r} takes {_LINEAR_MODES[mode] + 2} axes, not {x.shape}")
    for axis, (length, step) in enumerate(zip(new, steps, strict=True), 2):
        x = _blended(x, axis, length, step, bool(align_corners))
    return x


class Upsample(Module):
    """Resize each channel of an input of shape (examples, channels, *lengths). It learns nothing.

    size           the new lengths, as one number or one for each axis
    scale_factor   in place of `size`: a length n becomes ⌊n · scale_factor⌋
    mode           "nearest" repeats entries; "linear", "bilinear" and "trilinear" blend them
    align_corners  in the linear modes, put the first and last outputs on the first and last inputs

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
        self.align_corners = align_corners

    def forward(self, x: Operand) -> Operand:
        return interpolate(x, self.size, self.scale_factor, self.mode, self.align_corners)

    def extra_repr(self) -> str:
        size = f"scale_factor={self.scale_factor}" if self.size is None else f"size={self.size}"
        return size if self.mode == "nearest" else f"{size}, mode={self.mode!r}"

    def block_label(self) -> BlockLabel:
        return BlockLabel("upsample", "pooling")
