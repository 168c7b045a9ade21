"""Borders around signals and images."""

from collections.abc import Sequence
from operator import index
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops import padding as ops
from chalkgrad.autograd.ops.axes import along
from chalkgrad.autograd.ops.joining import cat
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.arguments import one_of
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel

# For each way to copy a border from the entries: NumPy's name, and the widest border for a length.
COPYING_MODES: dict[str, Any] = {
    "reflect": ("reflect", lambda length: length - 1),
    "replicate": ("edge", lambda length: np.inf),
    "circular": ("wrap", lambda length: length),
}


def pad(
    input: Operand, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Operand:
    """Add a border. `pad` is (left, right, top, bottom, …), from the last axis backwards.

    Each axis grows by its two widths, and a negative width cuts entries off. With a width of 2 on
    the left of 1 2 3, the modes give:

    "constant"   0 0 1 2 3, or `value` in place of 0
    "reflect"    3 2 1 2 3
    "replicate"  1 1 1 2 3
    "circular"   2 3 1 2 3

    >>> F.pad(cg.tensor([1.0, 2.0]), (1, 2))
    Tensor([0., 1., 2., 0., 0.])
    """
    x = as_tensor(input)
    if not isinstance(pad, Sequence) or len(pad) % 2 or len(pad) > 2 * x.ndim:
        raise ValueError(
            f"pad takes two widths for each padded axis, as in (left, right, top, bottom), and"
            f" the input has {x.ndim} axes; it was given {pad}"
        )
    widths = tuple(map(index, pad))
    added = tuple([max(width, 0) for width in widths])
    if one_of("mode", mode, "constant", *COPYING_MODES) == "constant":
        out = ops.pad(x, widths=added, value=_fill(x, value))
    elif value:
        raise ValueError(f"a border in mode {mode!r} is copied from the entries, so takes no value")
    else:
        out = _with_copied_border(x, added, mode)
    if added == widths:
        return out
    kept = [slice(max(-a, 0), b if b < 0 else None) for a, b in ops.by_axis(widths)]
    return out[..., *kept]


def _fill(x: Operand, value: Any) -> float:
    number = 0 if value is None else np.asarray(value).item()
    if x.dtype.kind != "f" and number % 1 != 0:
        raise TypeError(f"a tensor of {x.dtype} can't hold {number}; call .double() first")
    return number


def _with_copied_border(x: Operand, widths: ops.Widths, mode: str) -> Operand:
    numpy_mode, widest = COPYING_MODES[mode]
    for axis, pair in enumerate(ops.by_axis(widths), x.ndim - len(widths) // 2):
        if max(pair) > widest(x.shape[axis]):
            raise ValueError(
                f"a border of {max(pair)} in mode {mode!r} is too wide for {x.shape[axis]} entries"
            )
        if any(pair):
            sources = np.pad(np.arange(x.shape[axis]), pair, numpy_mode)
            before, _, after = np.split(sources, [pair[0], len(sources) - pair[1]])
            x = cat([x[along(axis, before)], x, x[along(axis, after)]], axis)
    return x


class _Pad(Module):
    axes: int
    mode = "constant"
    value: float = 0.0

    def __init__(self, padding: int | Sequence[int]) -> None:
        self.padding = (
            tuple(padding) if isinstance(padding, Sequence) else (padding,) * 2 * self.axes
        )

    def forward(self, x: Operand) -> Operand:
        return pad(x, self.padding, self.mode, self.value)

    def extra_repr(self) -> str:
        return f"{self.padding}, value={self.value}" if self.value else str(self.padding)

    def block_label(self) -> BlockLabel:
        return BlockLabel("pad", "reshape")


class ZeroPad1d(_Pad):
    """Zeros at both ends of a signal. `padding` is one width, or (left, right)."""

    axes = 1


class ZeroPad2d(_Pad):
    """Zeros around an image. `padding` is one width, or (left, right, top, bottom)."""

    axes = 2


class ConstantPad1d(_Pad):
    """`value` at both ends of a signal. `padding` is one width, or (left, right)."""

    axes = 1

    def __init__(self, padding: int | Sequence[int], value: float) -> None:
        super().__init__(padding)
        self.value = value


class ConstantPad2d(ConstantPad1d):
    """`value` around an image. `padding` is one width, or (left, right, top, bottom)."""

    axes = 2


class ReflectionPad2d(_Pad):
    """A border that mirrors the image. `padding` is one width, or (left, right, top, bottom)."""

    axes, mode = 2, "reflect"


class ReplicationPad2d(_Pad):
    """A border that repeats the edge. `padding` is one width, or (left, right, top, bottom)."""

    axes, mode = 2, "replicate"
