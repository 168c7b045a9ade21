"""Convolution and pooling. As in eager code, the examples' axis comes last.

The windows are a view of the images, with more axes over the same memory. They are never copied.
"""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.lowering.contractions import contract
from chalkgrad.autograd.compiler.lowering.ops.reductions import finite_or_0, first_place
from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.compiler.lowering.writer import Writer
from chalkgrad.autograd.node import Shape
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops import convolution, pooling
from chalkgrad.autograd.ops.arithmetic import add, div
from chalkgrad.autograd.ops.choices import equal, maximum, where
from chalkgrad.autograd.ops.windows import Window, layout_of, window_of


def _examples_last(writer: Writer, x: Place, window: Window, dtype: Any) -> Place:
    """x with the shape (channels, *lengths, examples). A missing axis gets length 1."""
    ndim = len(window.size) + 2
    return writer.converted(x, dtype).part(*[None] * (ndim - x.ndim)).permuted([*range(1, ndim), 0])


def _packed(writer: Writer, x: Place, window: Window, dtype: Any) -> Place:
    x = _examples_last(writer, x, window, dtype)
    return writer.arranged(x, range(x.ndim))


def _examples_first(writer: Writer, term: Term, x: Place, window: Window) -> Place:
    """Undo `_examples_last`. Any further axes of length 1, or of groups, are absorbed."""
    lengths = term.shape[-len(window.size) :]
    x = writer.reshaped(x, (x.size // prod(lengths) // x.shape[-1], *lengths, x.shape[-1]))
    return x.permuted([x.ndim - 1, *range(x.ndim - 1)]).split(term.shape)


def _unfold(writer: Writer, x: Place, window: Window, dtype: Any, fill: float = 0) -> Place:
    """Every window of x, with the shape (channels, *size, *stops, examples)."""
    x = _examples_last(writer, x, window, dtype)
    layout = layout_of(window, x.shape, 1)

    def pad() -> Place:
        padded = writer.bordered(layout.padded, dtype, fill)
        writer.copy(x, padded.part(*layout.inside))
        return padded

    if layout.padded == x.shape:
        return writer.packed(x).view(layout.shape, layout.strides)
    return writer.once((x.entries, window, fill), pad).view(layout.shape, layout.strides)


def _fold(
    writer: Writer, term: Term, parts: Callable[[Place], Place], y: Place, window: Window
) -> Place:
    """Put windows back where `_unfold` would take them from. Where they overlap, they add up."""
    layout = layout_of(window, (y.shape[0], *term.shape[-len(window.size) :], y.shape[-1]), 1)
    if not layout.overlaps and prod(layout.shape) == prod(layout.padded):
        total = writer.new(layout.padded, term.dtype)
        windows = total.view(layout.shape, layout.strides)
        writer.copy(parts(windows), windows)
    else:
        total = writer.filled(layout.padded, term.dtype, 0)
        windows = total.view(layout.shape, layout.strides)
        writer.add_to(windows, parts(windows))
    return _examples_first(writer, term, total.part(*layout.inside), window)


def _for_each_entry(y: Place, window: Window) -> Place:
    return y.part(slice(None), *[None] * len(window.size))


def _on_axes(x: Place, groups: int, own: str, wanted: str) -> Place:
    """Split x's first axis into groups, and arrange its axes by their letters, as einsum does.

    g is the group, o and i an output and an input channel, and n the example. The capitals are
    places in the kernel, and the other letters are the window's stops.
    """
    x = x.split((groups, x.shape[0] // groups, *x.shape[1:])).part(..., None)
    return x.permuted([own.index(letter) if letter in own else len(own) for letter in wanted])


def _letters(window: Window) -> tuple[str, str]:
    return "XYZ"[: len(window.size)], "xyz"[: len(window.size)]


def _kernels(writer: Writer, term: Term, weight: Place, window: Window) -> Place:
    """The weights, with the shape (output channels, input channels, *size)."""
    return writer.converted(weight, term.dtype).part(*[None] * (len(window.size) + 2 - weight.ndim))


def _with_bias(writer: Writer, term: Term, out: Place, window: Window, bias: Place | None) -> Place:
    out = _examples_first(writer, term, out, window)
    if bias is None:
        return out
    shape = (bias.size, *[1] * len(window.size))[-len(term.shape) :]
    return writer.apply(add, out, writer.reshaped(bias, shape), working=term.dtype)


def _conv(
    writer: Writer,
    term: Term,
    x: Place,
    weight: Place,
    bias: Place | None = None,
    *,
    groups: int,
    **settings: Any,
) -> Place:
    window = window_of(**settings)
    within, stops = _letters(window)
    axes = f"go{stops}ni{within}"
    kernels = _on_axes(_kernels(writer, term, weight, window), groups, f"goi{within}", axes)
    windows = _on_axes(_unfold(writer, x, window, term.dtype), groups, f"gi{within}{stops}n", axes)
    out = contract(writer, kernels, windows, 1 + len(within), f"conv({x.name}, {weight.name})")
    return _with_bias(writer, term, out, window, bias)


def _conv_transpose(
    writer: Writer,
    term: Term,
    y: Place,
    weight: Place,
    bias: Place | None = None,
    *,
    lengths: Shape,
    groups: int,
    **settings: Any,
) -> Place:
    window = window_of(**settings)
    within, stops = _letters(window)
    maps, kernels = _packed(writer, y, window, term.dtype), _kernels(writer, term, weight, window)
    layout = layout_of(window, (groups * kernels.shape[1], *lengths, maps.shape[-1]), 1)
    total = writer.filled(layout.padded, term.dtype, 0)
    # A row of the maps serves every place in the kernel while it is in the cache.
    axes = f"g{stops[:-1]}{within}i{stops[-1]}n"
    windows = _on_axes(
        total.view(layout.shape, layout.strides), groups, f"gi{within}{stops}n", axes
    )
    kernels = _on_axes(kernels, groups, f"goi{within}", f"{axes}o")
    maps = _on_axes(maps, groups, f"go{stops}n", f"{axes}o")
    contract(writer, kernels, maps, 1, f"conv_transpose({y.name}, {weight.name})", into=windows)
    return _with_bias(writer, term, total.part(*layout.inside), window, bias)


def _kernel_gradient(
    writer: Writer, term: Term, x: Place, y: Place, *, shape: Shape, groups: int, **settings: Any
) -> Place:
    window = window_of(**settings)
    within, stops = _letters(window)
    axes = f"goi{within}{stops}n"
    maps = _on_axes(_packed(writer, y, window, term.dtype), groups, f"go{stops}n", axes)
    windows = _on_axes(_unfold(writer, x, window, term.dtype), groups, f"gi{within}{stops}n", axes)
    out = contract(writer, maps, windows, len(stops) + 1, f"kernel_gradient({x.name}, {y.name})")
    return writer.reshaped(out, shape)


def _max_pool(writer: Writer, term: Term, x: Place, **settings: Any) -> Place:
    window = window_of(**settings)
    windows = _unfold(writer, x, window, x.dtype, -np.inf)
    out = writer.reduce(maximum, windows, pooling.within(window))
    return _examples_first(writer, term, out, window)


def _winners(writer: Writer, x: Place, largest: Place, window: Window) -> tuple[Place, Place]:
    """The place in its channel of each entry of each window, and of the first largest one."""
    places = pooling.places_in_windows(window, x.shape[-len(window.size) :])
    places = np.where(places < 0, np.inf, places)  # Padding never wins.
    windows = _unfold(writer, x, window, x.dtype, -np.inf)
    largest = _for_each_entry(_packed(writer, largest, window, x.dtype), window)
    winners = first_place(writer, windows, largest, places, pooling.within(window))
    return Place.holding(places, winners.dtype, "places"), winners


def _max_pool_indices(
    writer: Writer, term: Term, x: Place, largest: Place, **settings: Any
) -> Place:
    window = window_of(**settings)
    _, winners = _winners(writer, x, largest, window)
    winners = writer.apply(finite_or_0, winners)  # A dilated window may hold only padding.
    return _examples_first(writer, term, writer.converted(winners, term.dtype), window)


def _max_pool_gradient(
    writer: Writer, term: Term, g: Place, x: Place, largest: Place, **settings: Any
) -> Place:
    window = window_of(**settings)
    g = _packed(writer, g, window, term.dtype)
    places, winners = _winners(writer, x, largest, window)

    def parts(windows: Place) -> Place:
        wins = writer.apply(
            equal, places, winners, out=writer.new(windows.shape, bool, windows.order)
        )
        return writer.apply(where, wins, _for_each_entry(g, window), 0.0)

    return _fold(writer, term, parts, g, window)


def _avg_pool(
    writer: Writer, term: Term, x: Place, count_include_pad: bool, **settings: Any
) -> Place:
    window = window_of(**settings)
    sums = writer.reduce(add, _unfold(writer, x, window, term.dtype), pooling.within(window))
    counts = pooling.counts_in_windows(window, x.shape[-len(window.size) :], count_include_pad)
    sums = _examples_first(writer, term, sums, window)
    return writer.apply(div, sums, Place.holding(counts, term.dtype))


def _spread(writer: Writer, term: Term, y: Place, lengths: Shape, **settings: Any) -> Place:
    window = window_of(**settings)
    y = _packed(writer, y, window, term.dtype)
    return _fold(writer, term, lambda windows: _for_each_entry(y, window), y, window)


def _on_floats(lower: Callable[..., Place]) -> Callable[..., Place | None]:
    def lower_floats(writer: Writer, term: Term, x: Place, *others: Place, **params: Any) -> Any:
        return lower(writer, term, x, *others, **params) if x.dtype.kind == "f" else None

    return lower_floats


NATIVE: dict[Op, Callable[..., Place | None]] = {
    convolution.conv: _on_floats(_conv),
    convolution.conv_transpose: _on_floats(_conv_transpose),
    convolution.kernel_gradient: _on_floats(_kernel_gradient),
    pooling.max_pool: _on_floats(_max_pool),
    pooling.max_pool_indices: _on_floats(_max_pool_indices),
    pooling.max_pool_gradient: _on_floats(_max_pool_gradient),
    pooling.avg_pool: _on_floats(_avg_pool),
    pooling.spread: _on_floats(_spread),
}
