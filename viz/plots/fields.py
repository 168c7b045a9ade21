"""Marks that cover the plane: a classifier's regions, and a function's values as shades."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from contourpy import contour_generator

from chalkgrad.autograd.node import Array
from chalkgrad.viz.plots.marks import Mark, color_of
from chalkgrad.viz.plots.scales import Frame
from chalkgrad.viz.plots.shapes import area, pieces
from chalkgrad.viz.scene.shapes import Line, Shape
from chalkgrad.viz.scene.styling import as_points, is_grey, mix
from chalkgrad.viz.themes import Theme

_HUGE = 1e150
_SHADES = 7


@dataclass(frozen=True, eq=False)
class Field(Mark):
    """Values on the grid of x and y, with a row for each y."""

    values: Array = field(kw_only=True)

    depth = 0

    def above(self, z: Array, level: float, frame: Frame, fill: str) -> Iterator[Shape]:
        contours = contour_generator(self.x, self.y, z, fill_type="ChunkCombinedOffset")
        (points,), (offsets,) = contours.filled(level, np.inf)  # type: ignore[misc]
        if points is not None and offsets is not None:
            pixels = np.clip(frame.place(*points.T), 0, (frame.width, frame.height))
            rings = [part for ring in np.split(pixels, offsets[1:-1]) for part in pieces(ring)]
            if rings:
                yield area(rings, fill)

    def level_line(self, z: Array, frame: Frame, color: str, width: float) -> Iterator[Shape]:
        for line in contour_generator(self.x, self.y, z, line_type="Separate").lines(0.0):
            for piece in pieces(frame.place(*np.asarray(line).T), (frame.width, frame.height)):
                yield Line(as_points(piece), color, width)


@dataclass(frozen=True, eq=False)
class Regions(Field):
    """``values`` has a score for each class along its last axis, and the highest wins."""

    def shapes(self, frame: Frame, theme: Theme) -> Iterator[Shape]:
        scores = np.clip(self.values, -_HUGE, _HUGE)
        ranked = np.sort(scores, axis=-1)
        winner = scores.argmax(axis=-1)
        leads = {}
        for k in np.unique(winner).tolist():
            lead = scores[..., k] - np.where(winner == k, ranked[..., -2], ranked[..., -1])
            # A tie goes to the first class, even where it fills a whole region, as after a ReLU.
            leads[k] = np.where(lead == 0, np.where(winner == k, 1, -1) / _HUGE, lead)
            strength = (0.2, 0.04, 0.45)[k % 3] if is_grey(theme) else 0.2
            tint = mix(theme.paper, color_of(k, theme), strength)
            yield from self.above(leads[k], 0.0, frame, tint)
        for k in list(leads)[:-1]:
            yield from self.level_line(leads[k], frame, theme.ink, 3.0)

    def describe(self) -> str:
        return "the regions where each class is predicted"


@dataclass(frozen=True, eq=False)
class Shades(Field):
    """``values`` in bands that deepen away from 0, with a line where ``crease`` is 0."""

    crease: Array = field(kw_only=True)

    def shapes(self, frame: Frame, theme: Theme) -> Iterator[Shape]:
        values = np.where(np.isfinite(self.values), self.values, np.nan)
        largest = np.abs(np.nan_to_num(values)).max()
        for sign in (1, -1) if largest else ():
            for band in range(_SHADES):
                level = largest * (band + 0.02) / _SHADES
                yield from self.above(sign * values, level, frame, shade(sign, band, theme))
        yield from self.level_line(self.crease, frame, theme.ink, 2.5)

    def describe(self) -> str:
        return "a neuron's output as shades"


def shade(sign: int, band: int, theme: Theme) -> str:
    color = theme.positive if sign > 0 else theme.negative
    return mix(theme.paper, color, 0.6 * (band + 1) / _SHADES)
