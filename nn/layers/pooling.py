"""Pooling layers, which shrink each channel by itself."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.joining import cat
from chalkgrad.autograd.ops.pooling import avg_pool, max_pool, max_pool_indices
from chalkgrad.nn.layers.windows import Sizes, channels_of, per_axis, setting
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel, setting_text, window_text


def _window(axes: int, size: Any, stride: Any, padding: Any, ceil_mode: bool) -> dict[str, Any]:
    """The checked settings, under the names that the pooling ops give them."""
    size = per_axis("kernel_size", size, axes)
    for length, width in zip(size, per_axis("padding", padding, axes, 0), strict=True):
        if 2 * width > length:
            raise ValueError(f"padding {width} is more than half of the kernel_size {length}")
    return {
        "size": size,
        "stride": setting("stride", size if stride in (None, (), []) else stride, axes),
        "padding": setting("padding", padding, axes, 0),
        "ceil_mode": bool(ceil_mode),
    }


def _max_pool(
    axes: int,
    input: Operand,
    size: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    ceil_mode: bool,
    return_indices: bool,
) -> Operand:
    x = channels_of(input, axes, "max_pool", may_be_plain=True)
    window = _window(axes, size, stride, padding, ceil_mode)
    window["dilation"] = setting("dilation", dilation, axes)
    out = max_pool(x, **window)
    return (out, max_pool_indices(x, out, **window)) if return_indices else out


def _avg_pool(
    axes: int,
    input: Operand,
    size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Operand:
    x = channels_of(input, axes, "avg_pool", may_be_plain=True)
    window = _window(axes, size, stride, padding, ceil_mode)
    return avg_pool(x, count_include_pad=bool(count_include_pad), **window)


def _adaptive(pool: Callable[..., Operand], axes: int, input: Operand, output_size: Any) -> Operand:
    x: Operand = channels_of(input, axes, "adaptive_pool", may_be_plain=True)
    lengths = x.shape[-axes:]
    if isinstance(output_size, Sequence) and len(output_size) == axes:
        output_size = [a if b is None else b for a, b in zip(lengths, output_size, strict=True)]
    counts = per_axis("output_size", output_size, axes)
    if pool in (avg_pool1d, avg_pool2d) and max(counts) == 1 <= min(lengths):
        return x.mean(tuple(range(-axes, 0)), keepdim=True)  # global average pooling
    if all(length % count == 0 for length, count in zip(lengths, counts, strict=True)):
        return pool(x, [length // count for length, count in zip(lengths, counts, strict=True)])
    # The windows differ in size, so each is cut out and pooled, one axis at a time.
    for axis in range(-1, -axes - 1, -1):
        length, count, pooled = lengths[axis], counts[axis], []
        for i in range(count):
            start, stop = i * length // count, ceil((i + 1) * length / count)
            size = [stop - start if other == axis else 1 for other in range(-axes, 0)]
            pooled.append(pool(x[..., start:stop, *[slice(None)] * (-axis - 1)], size))
        x = cat(pooled, axis)
    return x


def max_pool1d(
    input: Operand,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Operand:
    """The largest entry of each window along a signal.

    It maps (examples, channels, length) to (examples, channels, new length). The arguments and the
    new length are as for `max_pool2d`.
    """
    return _max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


def max_pool2d(
    input: Operand,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Operand:
    """The largest entry of each window of an image, channel by channel.

    input           (examples, channels, height, width); the first one or two axes may be left out
    kernel_size     the size of a window. This and the next three are a number, or (height, width).
    stride          how far the window moves at each step; by default kernel_size
    padding         the width of a border that never holds the largest entry
    dilation        how far apart the entries of a window lie
    ceil_mode       keep a last window that hangs over the edge
    return_indices  also return where each largest entry was, as row · width + column

    A length n becomes ⌊(n + 2·padding − dilation·(kernel_size − 1) − 1) / stride⌋ + 1. At a tie,
    the first of the largest entries, row by row, gets the whole gradient.

    >>> F.max_pool2d([[1.0, 2.0, 0.0, 1.0], [4.0, 3.0, 0.0, 0.0]], 2)
    Tensor([[4., 1.]])
    """
    return _max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


def avg_pool1d(
    input: Operand,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Operand:
    """The average of each window along a signal.

    It maps (examples, channels, length) to (examples, channels, new length). The arguments and the
    new length are as for `avg_pool2d`.
    """
    return _avg_pool(1, input, kernel_size, stride, padding, ceil_mode, count_include_pad)


def avg_pool2d(
    input: Operand,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Operand:
    """The average of each window of an image, channel by channel.

    input              (examples, channels, height, width); the first one or two may be left out
    kernel_size        the size of a window. This and the next two are a number, or (height, width).
    stride             how far the window moves at each step; by default kernel_size
    padding            the width of a border of zeros
    ceil_mode          keep a last window that hangs over the edge
    count_include_pad  whether the border's zeros count in an average

    A length n becomes ⌊(n + 2·padding − kernel_size) / stride⌋ + 1.

    >>> F.avg_pool2d([[1.0, 2.0], [3.0, 6.0]], 2)
    Tensor([[3.]])
    """
    return _avg_pool(2, input, kernel_size, stride, padding, ceil_mode, count_include_pad)


def adaptive_avg_pool1d(input: Operand, output_size: Any) -> Operand:
    """Average over windows that take (examples, channels, length) to a length of `output_size`.

    With n inputs and m outputs, window i runs from ⌊i·n/m⌋ up to, but not including, ⌈(i + 1)·n/m⌉.
    """
    return _adaptive(avg_pool1d, 1, input, output_size)


def adaptive_avg_pool2d(input: Operand, output_size: Any) -> Operand:
    """Average over windows that take (examples, channels, height, width) to a given size.

    `output_size` is a number or (height, width), in which None keeps a length. With n inputs and m
    outputs along an axis, window i runs from ⌊i·n/m⌋ up to, but not including, ⌈(i + 1)·n/m⌉.
    """
    return _adaptive(avg_pool2d, 2, input, output_size)


def adaptive_max_pool1d(input: Operand, output_size: Any) -> Operand:
    """The largest entry of each window, with the windows and shapes of `adaptive_avg_pool1d`."""
    return _adaptive(max_pool1d, 1, input, output_size)


def adaptive_max_pool2d(input: Operand, output_size: Any) -> Operand:
    """The largest entry of each window, with the windows and shapes of `adaptive_avg_pool2d`."""
    return _adaptive(max_pool2d, 2, input, output_size)


class _Pool(Module):
    _name: str
    axes: int

    def __init__(self, size: Sizes, stride: Sizes | None, padding: Sizes, ceil_mode: bool) -> None:
        _window(self.axes, size, stride, padding, ceil_mode)  # to refuse a wrong setting early
        self.kernel_size, self.stride = size, size if stride is None else stride
        self.padding, self.ceil_mode = padding, ceil_mode

    def extra_repr(self) -> str:
        settings = f"kernel_size={self.kernel_size}, stride={self.stride}, padding={self.padding}"
        return f"{settings}, ceil_mode=True" if self.ceil_mode else settings

    def block_label(self) -> BlockLabel:
        text = window_text(self._name, self.kernel_size, self.axes)
        text += setting_text("stride", self.stride or self.kernel_size, self.kernel_size)
        text += setting_text("dilation", getattr(self, "dilation", 1))
        return BlockLabel(text, "pooling")


class _MaxPool(_Pool):
    _name = "max pool"

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.dilation, self.return_indices = dilation, return_indices

    def forward(self, x: Operand) -> Operand:
        window = (self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode)
        return _max_pool(self.axes, x, *window, self.return_indices)

    def extra_repr(self) -> str:
        return super().extra_repr() + f", dilation={self.dilation}" * (self.dilation != 1)


class MaxPool1d(_MaxPool):
    """The largest entry of each window along a signal.

    It maps (examples, channels, length) to (examples, channels, new length). The arguments and the
    new length are as for `MaxPool2d`.
    """

    axes = 1


class MaxPool2d(_MaxPool):
    """The largest entry of each window of an image, channel by channel. It has no parameters.

    It maps (examples, channels, height, width) to (examples, channels, new height, new width),
    where a length n becomes ⌊(n + 2·padding − dilation·(kernel_size − 1) − 1) / stride⌋ + 1.

    kernel_size     the size of a window. This and the next three are a number, or (height, width).
    stride          how far the window moves at each step; by default kernel_size
    padding         the width of a border that never holds the largest entry
    dilation        how far apart the entries of a window lie
    return_indices  also return where each largest entry was, as row · width + column
    ceil_mode       keep a last window that hangs over the edge

    >>> nn.MaxPool2d(2)(cg.zeros(5, 3, 8, 8)).shape
    (5, 3, 4, 4)
    """

    axes = 2


class _AvgPool(_Pool):
    _name = "avg pool"

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.count_include_pad = count_include_pad

    def forward(self, x: Operand) -> Operand:
        window = (self.kernel_size, self.stride, self.padding, self.ceil_mode)
        return _avg_pool(self.axes, x, *window, self.count_include_pad)


class AvgPool1d(_AvgPool):
    """The average of each window along a signal.

    It maps (examples, channels, length) to (examples, channels, new length). The arguments and the
    new length are as for `AvgPool2d`.
    """

    axes = 1


class AvgPool2d(_AvgPool):
    """The average of each window of an image, channel by channel. It has no parameters.

    It maps (examples, channels, height, width) to (examples, channels, new height, new width),
    where a length n becomes ⌊(n + 2·padding − kernel_size) / stride⌋ + 1.

    kernel_size        the size of a window. This and the next two are a number, or (height, width).
    stride             how far the window moves at each step; by default kernel_size
    padding            the width of a border of zeros
    ceil_mode          keep a last window that hangs over the edge
    count_include_pad  whether the border's zeros count in an average
    """

    axes = 2


class _AdaptivePool(Module):
    _name = "avg pool"

    def __init__(self, output_size: Any) -> None:
        self.output_size = output_size

    def extra_repr(self) -> str:
        return f"output_size={self.output_size}"

    def block_label(self) -> BlockLabel:
        is_global = self.output_size in (1, (1,), (1, 1), [1], [1, 1])
        return BlockLabel(f"{'global' if is_global else 'adaptive'}\n{self._name}", "pooling")


class AdaptiveAvgPool1d(_AdaptivePool):
    """Average over windows that take (examples, channels, length) to a length of `output_size`."""

    def forward(self, x: Operand) -> Operand:
        return adaptive_avg_pool1d(x, self.output_size)


class AdaptiveAvgPool2d(_AdaptivePool):
    """Average over windows that take (examples, channels, height, width) to a given size.

    `output_size` is a number or (height, width), in which None keeps a length. With the size 1, it
    takes the mean of each channel: global average pooling.

    >>> nn.AdaptiveAvgPool2d(1)(cg.zeros(5, 3, 7, 9)).shape
    (5, 3, 1, 1)
    """

    def forward(self, x: Operand) -> Operand:
        return adaptive_avg_pool2d(x, self.output_size)


class AdaptiveMaxPool1d(_AdaptivePool):
    """The largest entries of windows that take (examples, channels, length) to `output_size`."""

    _name = "max pool"

    def forward(self, x: Operand) -> Operand:
        return adaptive_max_pool1d(x, self.output_size)


class AdaptiveMaxPool2d(_AdaptivePool):
    """The largest entries of windows that take (examples, channels, height, width) to a given size.

    `output_size` is a number or (height, width), in which None keeps a length.
    """

    _name = "max pool"

    def forward(self, x: Operand) -> Operand:
        return adaptive_max_pool2d(x, self.output_size)
