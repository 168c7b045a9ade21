"""A window that slides over a signal or an image: what convolution and pooling have in common.

Users' arrays have the shape (examples, channels, *lengths). Here the examples' axis comes last,
because NumPy is quick only along long runs of memory, and a row of an image is short.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.node import Array, Shape

PerAxis = int | tuple[int, ...]  # one number for every axis, or one for each

# A formula leaves out these settings when they have their usual values.
USUAL_WINDOW = {"stride": 1, "padding": 0, "dilation": 1, "ceil_mode": False}


class Window(NamedTuple):
    """Each field but the last has a number for each axis that the window slides along."""

    size: Shape
    stride: Shape  # how far it moves each time
    padding: Shape  # how far beyond each edge it may reach
    dilation: Shape  # the distance between its entries
    ceil_mode: bool  # whether a last window may hang over the far edge

    def spans(self) -> Shape:
        """The distance from the window's first entry to its last, both included."""
        return tuple([(n - 1) * gap + 1 for n, gap in zip(self.size, self.dilation, strict=True)])


@lru_cache(maxsize=256)
def window_of(
    size: Shape,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
) -> Window:
    stride, padding, dilation = (
        (x,) * len(size) if isinstance(x, int) else x for x in (stride, padding, dilation)
    )
    return Window(size, stride, padding, dilation, ceil_mode)


@lru_cache(maxsize=256)
def stops(window: Window, lengths: Shape) -> Shape:
    """At how many places the window stops along each axis."""
    counts = []
    axes = zip(lengths, window.spans(), window.stride, window.padding, strict=True)
    for length, span, stride, padding in axes:
        room = length + 2 * padding - span
        count = room // stride + 1
        if window.ceil_mode and room % stride and count * stride < length + padding:
            count += 1
        counts.append(count)
    if min(counts) < 1:
        raise ValueError(
            f"a window that spans {_by(window.spans())} doesn't fit in an input of {_by(lengths)}"
            f" with padding {_by(window.padding)}. Use a smaller kernel, or fewer layers that"
            " shrink the input"
        )
    return tuple(counts)


def _by(lengths: Shape) -> str:
    return "×".join(map(str, lengths))


def examples_last(x: Array, window: Window) -> Array:
    """x with the shape (channels, *lengths, examples). A missing axis gets length 1."""
    ndim = len(window.size) + 2
    return x[(None,) * (ndim - x.ndim)].transpose(*range(1, ndim), 0)


def examples_first(x: Array, ndim: int) -> Array:
    """Undo `examples_last` for an array that had `ndim` axes."""
    return x.transpose(-1, *range(x.ndim - 1))[(0,) * (x.ndim - ndim)]


def unfold(x: Array, window: Window, fill: Any = 0) -> Array:
    """Every window of x, as a view with the shape (channels, *size, *stops, examples)."""
    shape, inside = _padded(window, x.shape)
    if shape == x.shape:
        return _windows(np.ascontiguousarray(x), window, x.shape)
    padded = np.full(shape, fill, x.dtype)
    padded[inside] = x
    return _windows(padded, window, x.shape)


def fold(parts: Array, window: Window, lengths: Shape) -> Array:
    """Put windows back where `unfold` took them from. Where they overlap, they add up."""
    unpadded = (len(parts), *lengths, parts.shape[-1])
    shape, inside = _padded(window, unpadded)
    total = np.zeros(shape, parts.dtype)
    places = _windows(total, window, unpadded)
    if all(map(int.__le__, window.spans(), window.stride)):  # They don't overlap.
        places[...] = parts
    else:
        for entry in entries(window):
            places[entry] += parts[entry]
    return total[inside]


@lru_cache(maxsize=256)
def entries(window: Window) -> list[tuple[Any, ...]]:
    """Row by row, the key that takes one entry from every window that `unfold` gives."""
    return [(slice(None), *offset) for offset in np.ndindex(window.size)]


@lru_cache(maxsize=256)
def _padded(window: Window, shape: Shape) -> tuple[Shape, tuple[slice, ...]]:
    """The shape with room for every window, and the key of the part that is not padding."""
    channels, *lengths, examples = shape
    counts = stops(window, tuple(lengths))
    padded, inside = [], []
    for axis, (length, padding) in enumerate(zip(lengths, window.padding, strict=True)):
        reach = (counts[axis] - 1) * window.stride[axis] + window.spans()[axis]
        padded.append(max(reach, padding + length))
        inside.append(slice(padding, padding + length))
    return (channels, *padded, examples), (slice(None), *inside)


def _windows(padded: Array, window: Window, unpadded: Shape) -> Array:
    """Nothing is copied: each new axis only steps through the same memory at another pace."""
    channel, *along, example = padded.strides
    within = map(int.__mul__, along, window.dilation)
    between = map(int.__mul__, along, window.stride)
    shape = (unpadded[0], *window.size, *stops(window, unpadded[1:-1]), unpadded[-1])
    return np.ndarray(shape, padded.dtype, padded, 0, (channel, *within, *between, example))
