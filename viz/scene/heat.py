"""Heat maps: the one way in which numbers become colours.

Zero is the colour of the paper. Positive and negative numbers run from there to the theme's two
colours, at the same rate. Grey can't tell two sides apart, so there darker always means greater.
nan and ±inf are off the scale, and are hatched.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from numpy.typing import NDArray

from chalkgrad.autograd.node import Array
from chalkgrad.viz.scene.shapes import Bounds, Image, Line, Shape, grouped
from chalkgrad.viz.scene.styling import is_grey, mix
from chalkgrad.viz.scene.tints import contrast
from chalkgrad.viz.themes import Theme

Pixels = NDArray[np.uint8]

BEHIND_TEXT = 0.42  # a strength at which the theme's ink can be read on every cell

_MOST_PIXELS = 640  # along a side
_FINEST_HATCH = 9.0  # pixels


@dataclass(frozen=True)
class Scale:
    """The range of numbers that the colours span. Those beyond it get the colour of its end."""

    low: float
    high: float
    is_brightness: bool = False  # from black to white in every theme, as in a photograph

    @classmethod
    def of(cls, *arrays: Any) -> "Scale":
        """From 0 to the farthest finite entry, or as far each way if there are both signs."""
        low, high = finite_range(*arrays)
        if low < 0 < high:
            return cls(-max(-low, high), max(-low, high))
        return cls(low, 0.0) if low < 0 else cls(0.0, high or 1.0)

    @classmethod
    def spanning(cls, scales: Sequence["Scale"]) -> "Scale":
        """One scale in place of several, as the frames of an animation need."""
        low, high = min(scale.low for scale in scales), max(scale.high for scale in scales)
        is_brightness = all(scale.is_brightness for scale in scales)
        if low < 0 < high and len(set(scales)) > 1:
            low, high = -max(-low, high), max(-low, high)
        return cls(low, high, is_brightness)

    def pixels(self, values: Any, theme: Theme, strength: float = 1.0) -> Pixels:
        """The RGB of each entry, along a new last axis. A lower ``strength`` is paler."""
        values = np.asarray(values, dtype=np.float64)
        is_finite = np.isfinite(values)
        shares = self._shares(np.where(is_finite, values, 0).clip(self.low, self.high))
        places, colors = self._stops(theme)
        stops = np.array([to_rgb(color) for color in colors])
        if is_grey(theme):
            stops = stops[0] + strength * (stops - stops[0]) if strength < 1 else stops
        else:
            shares = shares * strength
        rgb = np.stack([np.interp(shares, places, channel) for channel in stops.T], axis=-1)
        rgb[~is_finite] = to_rgb(off_scale(theme))
        return np.asarray(np.round(255 * rgb), dtype=np.uint8)

    def fill(self, value: float, theme: Theme, strength: float = 1.0) -> str:
        """The colour of one number."""
        return "#" + self.pixels([value], theme, strength).tobytes().hex()

    def _shares(self, values: Array) -> Array:
        if self.is_brightness or self.low > 0:
            return (values - self.low) / (self.high - self.low)
        return values / max(-self.low, self.high)

    def _stops(self, theme: Theme) -> tuple[list[float], list[str]]:
        """Colours, and their places from −1 to 1."""
        if self.is_brightness:
            return [0, 1], ["#000000", "#ffffff"]
        if is_grey(theme):
            return [-1 if self.low < 0 else 0, 1], [theme.paper, theme.ink]
        negative, positive = theme.negative, theme.positive
        ends = mix(negative, theme.ink, 0.3), mix(positive, theme.ink, 0.35)
        return [-1, -0.75, 0, 0.75, 1], [ends[0], negative, theme.paper, positive, ends[1]]


def finite_range(*arrays: Any) -> tuple[float, float]:
    """The least and the greatest finite entry, or zeros if there is none."""
    finite = [array[np.isfinite(array)] for array in map(np.asarray, arrays)]
    ends = [float(end) for array in finite if array.size for end in (array.min(), array.max())]
    return min(ends, default=0.0), max(ends, default=0.0)


def off_scale(theme: Theme) -> str:
    """The colour behind nan and ±inf."""
    return theme.paper if is_grey(theme) else mix(theme.paper, theme.faint, 0.45)


def ink_on(fill: str, theme: Theme) -> str:
    """The theme's ink or its paper, whichever is easier to read on this colour."""
    return max((theme.ink, theme.paper), key=lambda color: contrast(color, fill))


def heat_map(values: Array, at: Bounds, scale: Scale, theme: Theme) -> list[Shape]:
    """A matrix as coloured cells in a thin frame, without numbers."""
    rows, columns = (min(math.ceil(2 * side), _MOST_PIXELS) for side in (at.height, at.width))
    pixels = scale.pixels(pooled(values, rows, columns), theme)
    return [
        Image(*at.centre, at.width, at.height, pixels, id="cells"),
        *grouped("hatching", hatching(values, at, theme)),
        frame(at, theme.wire),
    ]


def rgb_image(values: Array, at: Bounds, scale: Scale, theme: Theme) -> list[Shape]:
    """An image with red, green and blue along its last axis, each as bright as ``scale`` says."""
    every = math.ceil(max(values.shape) / _MOST_PIXELS)
    pixels = scale.pixels(values[::every, ::every], theme)[..., 0]
    return [
        Image(*at.centre, at.width, at.height, pixels, id="cells"),
        *grouped("hatching", hatching(np.where(np.isfinite(values).all(2), 0, np.nan), at, theme)),
        frame(at, theme.wire),
    ]


def runs(flags: Any) -> list[tuple[int, int]]:
    """The start and the end of each stretch of entries that are not 0."""
    changes = np.flatnonzero(np.diff(flags != 0, prepend=False, append=False)).tolist()
    return list(zip(changes[::2], changes[1::2], strict=True))


def frame(at: Bounds, color: str) -> Line:
    left, top, right, bottom = at
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    return Line(corners, color, 1.3, id="frame")


def pooled(values: Array, rows: int, columns: int) -> Array:
    """At most so many rows and columns. A block of entries gives the one farthest from 0."""
    for axis, most in enumerate((rows, columns)):
        if (length := values.shape[axis]) > most:
            starts = np.arange(most) * length // most
            low, high = (f.reduceat(values, starts, axis) for f in (np.minimum, np.maximum))
            values = np.where(np.abs(low) > np.abs(high), low, high)
    return values


def hatching(values: Array, at: Bounds, theme: Theme) -> Iterator[Line]:
    """A rising stroke through each −inf, a falling one through each inf, and both through nan."""
    if np.isfinite(values).all():
        return
    most = (max(1, math.floor(side / _FINEST_HATCH)) for side in (at.height, at.width))
    rows, columns = map(min, values.shape, most)
    across, down = at.width / columns, at.height / rows
    for infinity, start, step in ((-np.inf, at.bottom, -down), (np.inf, at.top, down)):
        marked = pooled((np.isnan(values) | (values == infinity)).astype(np.uint8), rows, columns)
        marked = marked[::-1] if step < 0 else marked
        # The strokes of cells along a diagonal join into one line.
        for offset in range(1 - rows, columns):
            for run in runs(marked.diagonal(offset)):
                ends = [(k + max(offset, 0), k + max(-offset, 0)) for k in run]
                yield Line(
                    [(at.left + j * across, start + i * step) for j, i in ends], theme.wire, 1.3
                )
