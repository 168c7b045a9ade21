"""Pooling: the largest entry of each window, or the average, channel by channel."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import has_nan
from chalkgrad.autograd.node import Array, Operand, Shape
from chalkgrad.autograd.notation import function
from chalkgrad.autograd.ops.chain import chain
from chalkgrad.autograd.ops.entries import Entries, of_pooling
from chalkgrad.autograd.ops.gathering import gathered
from chalkgrad.autograd.ops.structural import Structural
from chalkgrad.autograd.ops.windows import (
    USUAL_WINDOW,
    Window,
    entries,
    examples_first,
    examples_last,
    fold,
    stops,
    unfold,
    window_of,
)

_FEW_EXAMPLES = 8


def within(window: Window) -> tuple[int, ...]:
    """The axes that run through one window, in what `unfold` gives."""
    return tuple(range(1, 1 + len(window.size)))


def _lengths(x: Operand, window: Window) -> Shape:
    return tuple(x.shape[-len(window.size) :])


def _laid_out(x: Array, window: Window) -> Array:
    """x as `unfold` takes it, with the examples last.

    NumPy is slow if that last axis is short. So in a small batch, each channel acts as an example.
    """
    axes = len(window.size)
    if x.ndim < axes + 2 or len(x) < _FEW_EXAMPLES:
        x = x.reshape(prod(x.shape[:-axes]), 1, *x.shape[-axes:])
    return examples_last(x, window)


def _laid_back(y: Array, like: Array) -> Array:
    """Undo `_laid_out` for the examples and channels of `like`."""
    lengths = y.shape[1:-1]
    return examples_first(y, y.ndim).reshape(*like.shape[: -len(lengths)], *lengths)


def _for_each_entry(y: Array, window: Window) -> Array:
    """A number for each window, shaped to broadcast against what `unfold` gives."""
    return np.ascontiguousarray(_laid_out(y, window))[:, *[None] * len(window.size)]


def _candidates(x: Array, window: Window) -> Array:
    lowest = -np.inf if x.dtype.kind == "f" else x.min(initial=0)  # so that padding never wins
    return unfold(_laid_out(x, window), window, lowest)


def _largest(x: Any, **settings: Any) -> Array:
    window = window_of(**settings)
    return _laid_back(np.maximum.reduce(_candidates(x, window), within(window)), x)


@lru_cache(maxsize=64)
def places_in_windows(window: Window, lengths: Shape) -> Array:
    """For each entry of each window, its place in a flattened channel; −1 for padding."""
    return unfold(np.arange(prod(lengths)).reshape(1, *lengths, 1), window, -1)


def _winners(x: Array, largest: Array, window: Window) -> Array:
    """A mask of the first largest entry of each window. A nan counts as the largest."""
    candidates = _candidates(x, window)
    wins = np.equal(candidates, _for_each_entry(largest, window), order="C")
    if has_nan(largest):
        wins |= np.isnan(candidates)
    if any(window.padding):
        wins &= places_in_windows(window, _lengths(x, window)) >= 0
    if np.count_nonzero(wins) == largest.size:  # There are no ties.
        return wins
    first, *others = entries(window)
    undecided = ~wins[first]  # the windows that have no winner yet
    for entry in others:
        mask = wins[entry]  # This is a view, so the next line changes `wins`.
        mask &= undecided
        undecided ^= mask
    return wins


def _places_of_largest(x: Any, largest: Any, **settings: Any) -> Array:
    window = window_of(**settings)
    places = _winners(x, largest, window) * places_in_windows(window, _lengths(x, window))
    return _laid_back(places.sum(within(window)), x)


def _to_winners(g: Any, x: Any, largest: Any, **settings: Any) -> Array:
    """Each window's gradient goes to its largest entry alone."""
    window = window_of(**settings)
    parts = chain(_winners(x, largest, window), _for_each_entry(g, window))
    return _laid_back(fold(parts, window, _lengths(x, window)), x)


def _from_winners(
    h: Operand, g: Operand, x: Operand, largest: Operand, *_: Any, **settings: Any
) -> Any:
    """Undo `_to_winners`: each window takes the entry of h that lies at its largest."""
    axes = len(settings["size"])
    channels, channel_size = x.shape[:-axes], prod(x.shape[-axes:])
    starts = np.arange(prod(channels)).reshape(*channels, *[1] * axes) * channel_size
    places = max_pool_indices(x, largest, **settings) + starts
    return gathered(h.reshape(-1), places.reshape(-1), axis=0).reshape(largest.shape)


@lru_cache(maxsize=64)
def counts_in_windows(window: Window, lengths: Shape, count_include_pad: bool) -> Any:
    """What each window's sum is divided by. The part that hangs beyond the padding never counts."""
    if count_include_pad and not window.ceil_mode:
        return prod(window.size)
    counts = np.ones((), np.float32)  # Small whole numbers are exact, and keep float32 as it is.
    for axis, count in enumerate(stops(window, lengths)):
        starts = np.arange(count) * window.stride[axis] - window.padding[axis]
        margin = window.padding[axis] if count_include_pad else 0
        ends = np.minimum(starts + window.size[axis], lengths[axis] + margin)
        counts = counts[..., None] * (ends - np.maximum(starts, -margin)).astype(np.float32)
    return counts


def _average(x: Any, count_include_pad: bool, **settings: Any) -> Any:
    window = window_of(**settings)
    sums = _laid_back(unfold(_laid_out(x, window), window).sum(within(window)), x)
    return sums / counts_in_windows(window, _lengths(x, window), count_include_pad)


def _spread(y: Any, lengths: Shape, **settings: Any) -> Array:
    window = window_of(**settings)
    each = _for_each_entry(y, window)
    parts = np.broadcast_to(each, (len(each), *window.size, *each.shape[1 + len(lengths) :]))
    return _laid_back(fold(parts, window, lengths), y)


def _share_out(
    g: Operand, x: Operand, out: Operand, count_include_pad: bool, **settings: Any
) -> Operand:
    """Each window's gradient is shared equally among its entries."""
    window = window_of(**settings)
    lengths = _lengths(x, window)
    share = g / counts_in_windows(window, lengths, count_include_pad)
    return spread(share, lengths=lengths, **settings)


def _window_sums(g: Operand, y: Operand, out: Operand, lengths: Shape, **settings: Any) -> Operand:
    """A number that was spread over a window gets the sum of the gradients there."""
    averages = avg_pool(g, count_include_pad=True, **settings)
    return averages * counts_in_windows(window_of(**settings), lengths, True)


def _entries_of_largest(inputs: Sequence[Shape], result: Shape, **settings: Any) -> Entries:
    return of_pooling(inputs[0], window_of(**settings), counts_padding=False, takes_largest=True)


def _entries_of_average(
    inputs: Sequence[Shape], result: Shape, count_include_pad: bool, **settings: Any
) -> Entries:
    (x,), window = inputs, window_of(**settings)
    counts = np.broadcast_to(
        counts_in_windows(window, x[-len(window.size) :], count_include_pad), result
    )
    return of_pooling(x, window, counts_padding=count_include_pad, divisor=lambda i: int(counts[i]))


_SETTINGS = {**USUAL_WINDOW, "count_include_pad": True, "lengths": ...}
del _SETTINGS["stride"]  # Pooling's usual stride is not 1, so a formula always shows it.
_EXAMPLE = {"size": (2,), "stride": 1, "padding": 1}

max_pool: Structural = Structural(
    "max_pool",
    _largest,
    lambda g, x, out, **settings: max_pool_gradient(g, x, out, **settings),
    entries=_entries_of_largest,
    notation=function("maxpool", "max pool"),
    defaults=_SETTINGS,
    example=lambda x, y: max_pool(x, **_EXAMPLE),
)
max_pool_indices: Structural = Structural(
    "max_pool_indices",
    _places_of_largest,
    defaults=_SETTINGS,
    example=lambda x, y: max_pool_indices(x, max_pool(x, **_EXAMPLE), **_EXAMPLE),
    doc="Where in its flattened channel the first largest entry of each window lies.",
)
max_pool_gradient: Structural = Structural(
    "max_pool_gradient",
    _to_winners,
    _from_winners,
    is_linear=True,
    notation=function("unpool", "send to the largest"),
    defaults=_SETTINGS,
    example=lambda x, y: max_pool_gradient(
        x[:, [0, 1, 2, 0]], y, max_pool(y, **_EXAMPLE), **_EXAMPLE
    ),
    doc="Each entry of g, put where the first largest entry of its window lies in x.",
)
avg_pool: Structural = Structural(
    "avg_pool",
    _average,
    _share_out,
    is_linear=True,
    entries=_entries_of_average,
    notation=function("avgpool", "average pool"),
    defaults=_SETTINGS,
    example=lambda x, y: avg_pool(x, count_include_pad=False, **_EXAMPLE),
)
spread: Structural = Structural(
    "spread",
    _spread,
    _window_sums,
    is_linear=True,
    notation=function("spread", "fill each window"),
    defaults=_SETTINGS,
    example=lambda x, y: spread(x, lengths=(2,), **_EXAMPLE),
    doc="Each entry, added to every place in its window.",
)
