"""A window that slides over a signal or an image: what convolution and pooling have in common.

Users' arrays have the shape (examples, channels, *lengths). Here the examples' axis comes last,
because NumPy is quick only along long runs of memory, and a row of an image is short.
"""

from functools import lru_cache
from math import prod
from operator import gt, mul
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


def covered(window: Window, stop: Shape, lengths: Shape) -> tuple[range, ...]:
    """Along each axis, the places under the window at one of its stops. Padding is below 0 or
    beyond the length, and a last window that hangs over the padding too is cut short."""
    places = []
    for axis, span in enumerate(window.spans()):
        start = stop[axis] * window.stride[axis] - window.padding[axis]
        end = min(start + span, lengths[axis] + window.padding[axis])
        places.append(range(start, end, window.dilation[axis]))
    return tuple(places)


def covering(
    window: Window, place: Shape, counts: Shape
) -> tuple[tuple[range, ...], tuple[range, ...]]:
    """Along each axis, the stops at which the window covers a place, and with which entries."""
    found, offsets = [], []
    for axis, size in enumerate(window.size):
        stride, gap = window.stride[axis], window.dilation[axis]
        starts = {i: place[axis] + window.padding[axis] - i * gap for i in reversed(range(size))}
        hits = [i for i, at in starts.items() if at in range(0, counts[axis] * stride, stride)]
        found.append(_as_range([starts[i] // stride for i in hits]))
        offsets.append(_as_range(hits))
    return tuple(found), tuple(offsets)


def _as_range(evenly_spaced: list[int]) -> range:
    if not evenly_spaced:
        return range(0)
    first, *others = evenly_spaced
    step = others[0] - first if others else 1
    return range(first, evenly_spaced[-1] + step, step)


def examples_last(x: Array, window: Window) -> Array:
    """x with the shape (channels, *lengths, examples). A missing axis gets length 1."""
    ndim = len(window.size) + 2
    x = x if x.ndim == ndim else x[(None,) * (ndim - x.ndim)]
    return x.transpose(*range(1, ndim), 0)


def examples_first(x: Array, ndim: int) -> Array:
    """Undo `examples_last` for an array that had `ndim` axes."""
    x = x.transpose(-1, *range(x.ndim - 1))
    return x if x.ndim == ndim else x[(0,) * (x.ndim - ndim)]


def unfold(x: Array, window: Window, fill: Any = 0) -> Array:
    """Every window of x, as a view with the shape (channels, *size, *stops, examples)."""
    layout = layout_of(window, x.shape, x.itemsize)
    if layout.padded == x.shape:
        return layout.windows(np.ascontiguousarray(x))
    padded = np.full(layout.padded, fill, x.dtype)
    padded[layout.inside] = x
    return layout.windows(padded)


def fold(parts: Array, window: Window, lengths: Shape) -> Array:
    """Put windows back where `unfold` took them from. Where they overlap, they add up."""
    layout = layout_of(window, (len(parts), *lengths, parts.shape[-1]), parts.itemsize)
    total = np.zeros(layout.padded, parts.dtype)
    places = layout.windows(total)
    if layout.overlaps:
        for entry in entries(window):
            place = places[entry]
            place += parts[entry]
    else:
        places[...] = parts
    return total[layout.inside]


@lru_cache(maxsize=256)
def entries(window: Window) -> list[tuple[Any, ...]]:
    """Row by row, the key that takes one entry from every window that `unfold` gives."""
    return [(slice(None), *offset) for offset in np.ndindex(window.size)]


class _Layout(NamedTuple):
    """Where the windows lie in the memory of a padded array."""

    padded: Shape  # with room for every window
    inside: tuple[slice, ...]  # the key of the part that is not padding
    shape: Shape
    strides: Shape
    overlaps: bool

    def windows(self, padded: Array) -> Array:
        """Nothing is copied: each new axis only steps through the same memory at another pace."""
        return np.ndarray(self.shape, padded.dtype, padded, 0, self.strides)


@lru_cache(maxsize=256)
def layout_of(window: Window, shape: Shape, itemsize: int) -> _Layout:
    channels, *lengths, examples = shape
    counts, spans = stops(window, tuple(lengths)), window.spans()
    padded, inside = [channels], [slice(None)]
    for axis, (length, padding) in enumerate(zip(lengths, window.padding, strict=True)):
        padded.append(max((counts[axis] - 1) * window.stride[axis] + spans[axis], padding + length))
        inside.append(slice(padding, padding + length))
    padded.append(examples)

    # NumPy's strides: the bytes from one entry to the next, along each axis of the padded array.
    channel, *along, example = (itemsize * prod(padded[i + 1 :]) for i in range(len(padded)))
    within = map(mul, along, window.dilation)  # to the next entry of one window
    between = map(mul, along, window.stride)  # to the next window
    return _Layout(
        padded=tuple(padded),
        inside=tuple(inside),
        shape=(channels, *window.size, *counts, examples),
        strides=(channel, *within, *between, example),
        overlaps=any(map(gt, spans, window.stride)),
    )
