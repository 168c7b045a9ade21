"""Which entries of its inputs make each entry of an op's result, so that they can be shown.

An op's `entries` takes the shapes of the inputs and of the result, and the op's settings.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from chalkgrad.autograd.node import Shape
from chalkgrad.autograd.ops.windows import Window, covered, covering, window_of

Index = tuple[int, ...]
Part = tuple[int | range, ...]  # of an array, axis by axis. What lies beyond its edge is padding.


class Entries(NamedTuple):
    """An entry is the sum of the products of its parts of the inputs, plus its part of the bias.

    The ranges of one factor pair up with those of the other, in order.
    """

    parts: Callable[[Index], tuple[Part, ...]]  # for an entry of the result, one of each input
    window: Window | None = None  # if one slides over the first input
    counts_padding: bool = True  # as zeros. Otherwise it is left out.
    takes_largest: bool = False  # in place of the sum
    divisor: Callable[[Index], int] | None = None  # of the sum, for an average


def _broadcast(index: Index, shape: Shape) -> Index:
    """The entry of an array of this shape that broadcasting repeats at `index`."""
    own = index[len(index) - len(shape) :]
    return tuple([i if length > 1 else 0 for i, length in zip(own, shape, strict=True)])


def of_matmul(inputs: Sequence[Shape], result: Shape) -> Entries:
    a, b = inputs
    inner, has_rows, has_columns = range(a[-1]), len(a) > 1, len(b) > 1
    batch_axes = len(result) - has_rows - has_columns

    def parts(index: Index) -> tuple[Part, ...]:
        batch, own = index[:batch_axes], index[batch_axes:]
        row: Part = (*_broadcast(batch, a[:-2]), *own[:has_rows], inner)
        return row, (*_broadcast(batch, b[:-2]), inner, *own[has_rows:])

    return Entries(parts)


def of_linear(inputs: Sequence[Shape], result: Shape) -> Entries:
    x, weight, *bias = inputs
    inner = range(x[-1])

    def parts(index: Index) -> tuple[Part, ...]:
        example, output = _broadcast(index[:-1], x[:-1]), _broadcast(index, weight[:1])
        return (*example, inner), (*output, inner), *[_broadcast(index, b) for b in bias]

    return Entries(parts)


def of_convolution(inputs: Sequence[Shape], result: Shape, groups: int, **settings: Any) -> Entries:
    (x, weight, *bias), window = inputs, window_of(**settings)
    axes, whole = len(window.size), tuple(map(range, window.size))

    def parts(index: Index) -> tuple[Part, ...]:
        under = covered(window, index[-axes:], x[-axes:])
        if len(weight) == axes:  # plain matrices, as on the board
            return under, whole, *[(0,) * len(b) for b in bias]
        *example, output = index[:-axes]
        first = output // (weight[0] // groups) * weight[1]
        channels = range(first, first + weight[1])
        kernel: Part = (output, range(weight[1]), *whole)
        return (*example, channels, *under), kernel, *[(output,) * len(b) for b in bias]

    return Entries(parts, window)


def of_transposed_convolution(
    inputs: Sequence[Shape], result: Shape, groups: int, lengths: Shape, **settings: Any
) -> Entries:
    (y, weight, *bias), window = inputs, window_of(**settings)
    axes = len(window.size)

    def parts(index: Index) -> tuple[Part, ...]:
        sources, offsets = covering(window, index[-axes:], y[-axes:])
        if len(weight) == axes:
            return sources, offsets, *[(0,) * len(b) for b in bias]
        *example, output = index[:-axes]
        (group, within), count = divmod(output, weight[1]), weight[0] // groups
        channels = range(group * count, (group + 1) * count)
        kernel: Part = (channels, within, *offsets)
        return (*example, channels, *sources), kernel, *[(output,) * len(b) for b in bias]

    return Entries(parts)


def of_pooling(x: Shape, window: Window, **facts: Any) -> Entries:
    axes = len(window.size)

    def parts(index: Index) -> tuple[Part, ...]:
        return ((*index[:-axes], *covered(window, index[-axes:], x[-axes:])),)

    return Entries(parts, window, **facts)
