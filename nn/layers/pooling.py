"""Pooling layers, which shrink each channel by itself."""

from collections.abc import Callable, Sequence
from typing import Any

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.joining import cat
from chalkgrad.autograd.ops.pooling import avg_pool, max_pool, max_pool_indices
from chalkgrad.nn.layers.windows import Sizes, channels_of, per_axis, setting
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel, setting_text, window_text


def _window(axes: int, size: Any, stride: Any, padding: Any, ceil_mode: bool) -> dict[str, Any]:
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
        return x.mean(tuple(range(-axes, 0)), keepdim=True)
    if all(length % count == 0 for length, count in zip(lengths, counts, strict=True)):
        return pool(x, [length // count for length, count in zip(lengths, counts, strict=True)])
    # The windows differ in size, so each is cut out and pooled, one axis at a time.
    for axis in range(-1, -axes - 1, -1):
        length, count, pooled = lengths[axis], counts[axis], []
        for i in range(count):
            start, stop = i * length // count, -(-(i + 1) * length // count)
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
    """The largest entry of each window along a signal. The stride defaults to the kernel_size."""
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
    """The largest entry of each window of an image. The stride defaults to the kernel_size.

    At a tie, the first of them, row by row, gets the whole gradient.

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
    """The average of each window along a signal. The stride defaults to the kernel_size."""
    return _avg_pool(1, input, kernel_size, stride, padding, ceil_mode, count_include_pad)


def avg_pool2d(
    input: Operand,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Operand:
    """The average of each window of an image. The stride defaults to the kernel_size."""
    return _avg_pool(2, input, kernel_size, stride, padding, ceil_mode, count_include_pad)


def adaptive_avg_pool1d(input: Operand, output_size: Any) -> Operand:
    """Average over windows that are chosen to give an output of this length."""
    return _adaptive(avg_pool1d, 1, input, output_size)


def adaptive_avg_pool2d(input: Operand, output_size: Any) -> Operand:
    """Average over windows that are chosen to give an output of this size. None keeps an axis."""
    return _adaptive(avg_pool2d, 2, input, output_size)


def adaptive_max_pool1d(input: Operand, output_size: Any) -> Operand:
    """The largest entries of windows that are chosen to give an output of this length."""
    return _adaptive(max_pool1d, 1, input, output_size)


def adaptive_max_pool2d(input: Operand, output_size: Any) -> Operand:
    """The largest entries of windows that are chosen to give an output of this size."""
    return _adaptive(max_pool2d, 2, input, output_size)


class _Pool(Module):
    _name: str
    axes: int

    def __init__(self, size: Sizes, stride: Sizes | None, padding: Sizes, ceil_mode: bool) -> None:
        _window(self.axes, size, stride, padding, ceil_mode)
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
    """The largest entry of each window along a signal. The stride defaults to the kernel_size."""

    axes = 1


class MaxPool2d(_MaxPool):
    """The largest entry of each window of an image. The stride defaults to the kernel_size.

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
    """The average of each window along a signal. The stride defaults to the kernel_size."""

    axes = 1


class AvgPool2d(_AvgPool):
    """The average of each window of an image. The stride defaults to the kernel_size."""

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
    """Average over windows that are chosen to give an output of this length."""

    def forward(self, x: Operand) -> Operand:
        return adaptive_avg_pool1d(x, self.output_size)


class AdaptiveAvgPool2d(_AdaptivePool):
    """Average over windows that are chosen to give an output of this size.

    With the size 1, it takes the mean of each channel: global average pooling.
    """

    def forward(self, x: Operand) -> Operand:
        return adaptive_avg_pool2d(x, self.output_size)


class AdaptiveMaxPool1d(_AdaptivePool):
    """The largest entries of windows that are chosen to give an output of this length."""

    _name = "max pool"

    def forward(self, x: Operand) -> Operand:
        return adaptive_max_pool1d(x, self.output_size)


class AdaptiveMaxPool2d(_AdaptivePool):
    """The largest entries of windows that are chosen to give an output of this size."""

    _name = "max pool"

    def forward(self, x: Operand) -> Operand:
        return adaptive_max_pool2d(x, self.output_size)
