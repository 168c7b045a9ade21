"""Convolution, as deep learning means it: the kernel slides over the input without being flipped.

With each window of the input unfolded into a column, a convolution is the matrix product
kernels @ columns. Its two VJPs are those of a matrix product, and each is an op here. The
derivatives of any of the three are the other two.
"""

from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Operand, Shape
from chalkgrad.autograd.notation import function
from chalkgrad.autograd.ops.entries import of_convolution, of_transposed_convolution
from chalkgrad.autograd.ops.reductions import sum_over
from chalkgrad.autograd.ops.structural import Structural
from chalkgrad.autograd.ops.windows import (
    USUAL_WINDOW,
    Window,
    examples_first,
    examples_last,
    fold,
    stops,
    unfold,
    window_of,
)

_SCRATCH = 1 << 22  # entries. A batch whose columns would be larger is taken in parts.


def _parts(weight_shape: Shape, result: Shape, groups: int) -> Iterator[tuple[Any, slice]]:
    """Keys that split the examples, given the shape of a convolution's result."""
    *_, examples = result
    per_example = groups * prod(weight_shape) // result[0] * prod(result[1:-1])
    step = max(_SCRATCH // per_example, 1)
    return ((..., slice(start, start + step)) for start in range(0, examples, step))


def _kernels(weight: Array, window: Window, groups: int) -> Array:
    """For each group, a matrix with one kernel in each row."""
    outputs = len(weight) if weight.ndim > len(window.size) else 1
    return weight.reshape(groups, outputs // groups, -1)


def _columns(x: Array, window: Window, groups: int) -> Array:
    """For each group, a matrix with one window in each column."""
    return unfold(x, window).reshape(groups, len(x) // groups * prod(window.size), -1)


def _rows(y: Array, groups: int) -> Array:
    """For each group, a matrix with one channel in each row."""
    return y.reshape(groups, len(y) // groups, -1)


def _with_bias(out: Array, bias: Any) -> Array:
    return out if bias is None else out + np.reshape(bias, (-1,) + (1,) * (out.ndim - 1))


def _joined(parts: list[Array], shape: Shape, dtype: Any) -> Array:
    if not parts:
        return np.zeros(shape, dtype)
    return parts[0] if len(parts) == 1 else np.concatenate(parts, -1)


def _convolve(x: Any, weight: Any, bias: Any = None, *, groups: int, **settings: Any) -> Array:
    window = window_of(**settings)
    images, kernels = examples_last(x, window), _kernels(weight, window, groups)
    shape = (groups * kernels.shape[1], *stops(window, images.shape[1:-1]), images.shape[-1])
    parts = [
        (kernels @ _columns(images[part], window, groups)).reshape(*shape[:-1], -1)
        for part in _parts(weight.shape, shape, groups)
    ]
    out = _joined(parts, shape, np.result_type(x, weight))
    return examples_first(_with_bias(out, bias), x.ndim)


def _convolve_transposed(
    y: Any, weight: Any, bias: Any = None, *, lengths: Shape, groups: int, **settings: Any
) -> Array:
    window = window_of(**settings)
    maps, kernels = examples_last(y, window), _kernels(weight, window, groups)
    channels = groups * kernels.shape[2] // prod(window.size)
    parts = []
    for part in _parts(weight.shape, maps.shape, groups):
        columns = kernels.mT @ _rows(maps[part], groups)
        windows = columns.reshape(channels, *window.size, *maps.shape[1:-1], -1)
        parts.append(fold(windows, window, lengths))
    out = _joined(parts, (channels, *lengths, 0), np.result_type(y, weight))
    return examples_first(_with_bias(out, bias), y.ndim)


def _kernel_gradient(x: Any, y: Any, *, shape: Shape, groups: int, **settings: Any) -> Array:
    window = window_of(**settings)
    images, maps = examples_last(x, window), examples_last(y, window)
    total = np.zeros(shape, np.result_type(x, y))
    for part in _parts(shape, maps.shape, groups):
        product = _columns(images[part], window, groups) @ _rows(maps[part], groups).mT
        total += product.mT.reshape(shape)
    return total


def _transposed_like(x: Operand, y: Operand, weight: Operand, settings: Any) -> Operand:
    """The transposed convolution of y, with the shape of x."""
    return conv_transpose(y, weight, lengths=x.shape[-len(settings["size"]) :], **settings)


def _to_bias(g: Operand, x: Operand, weight: Operand, bias: Operand, *_: Any, **params: Any) -> Any:
    """A channel's bias was added to every entry of that channel."""
    channel = g.ndim - len(params["size"]) - 1
    sums = sum_over(g, axis=tuple([i for i in range(g.ndim) if i != channel]), keepdims=False)
    return sums if channel >= 0 else sums.reshape(bias.shape)  # A plain matrix has no channels.


# A formula leaves out a setting that has its default, and always one whose default is `...`.
_SETTINGS = {**USUAL_WINDOW, "groups": 1, "size": ..., "shape": ..., "lengths": ...}
_KERNELS = [[0, 1], [2, 0]]
_EXAMPLE = {"size": (2,), "stride": 2, "padding": 1, "dilation": 1, "groups": 1}

conv: Structural = Structural(
    "conv",
    _convolve,
    lambda g, x, weight, *_, **settings: _transposed_like(x, g, weight, settings),
    lambda g, x, weight, *_, **settings: kernel_gradient(x, g, shape=weight.shape, **settings),
    _to_bias,
    entries=of_convolution,
    notation=function("conv", "convolve")._replace(form="convolution", bias=2),
    defaults=_SETTINGS,
    example=lambda x, y: conv(x, y[:, _KERNELS], y[:, 2], **_EXAMPLE),
)
conv_transpose: Structural = Structural(
    "conv_transpose",
    _convolve_transposed,
    lambda g, y, weight, *_, lengths, **settings: conv(g, weight, **settings),
    lambda g, y, weight, *_, lengths, **settings: kernel_gradient(
        g, y, shape=weight.shape, **settings
    ),
    _to_bias,
    entries=of_transposed_convolution,
    notation=function("conv_transpose", "convolve, transposed")._replace(bias=2),
    defaults=_SETTINGS,
    example=lambda x, y: conv_transpose(x, y[:, _KERNELS], y[:, 2], lengths=(4,), **_EXAMPLE),
)
kernel_gradient: Structural = Structural(
    "kernel_gradient",
    _kernel_gradient,
    lambda g, x, y, out, shape, **settings: _transposed_like(x, y, g, settings),
    lambda g, x, y, out, shape, **settings: conv(x, g, **settings),
    is_linear=True,
    defaults=_SETTINGS,
    example=lambda x, y: kernel_gradient(x, y[:, :2], shape=(2, 2, 2), **_EXAMPLE),
)
