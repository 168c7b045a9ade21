"""Layers that cover the plane: a classifier's regions, a neuron's output, a loss's contours."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path

from chalkgrad.autograd.node import Array
from chalkgrad.viz.plots.layers import AREAS, Layer
from chalkgrad.viz.plots.style import Style
from chalkgrad.viz.scene.styling import is_grey

_HUGE = 1e150
_BANDS, _LEVELS = 7, 14
_CONTOUR: dict[str, Any] = {"algorithm": "serial", "corner_mask": True, "zorder": AREAS}


@dataclass(frozen=True, eq=False)
class Contours(Layer):
    """Values on the grid of x and y, with a row for each y."""

    values: Array = field(kw_only=True)

    def fill(self, ax: Axes, z: Array, levels: Any, colors: list[str]) -> None:
        bands = ax.contourf(self.x, self.y, z, levels, colors=colors, antialiased=True, **_CONTOUR)
        # Each band runs on under the next, or a pale seam would show between them.
        paths = bands.get_paths()
        bands.set_paths([Path.make_compound_path(*paths[i : i + 2]) for i in range(len(paths))])

    def zero_line(self, ax: Axes, z: Array, style: Style, width: float) -> None:
        pen: dict[str, Any] = {"linewidths": width * style.pt, "linestyles": "solid"}
        pen |= _CONTOUR | {"colors": style.theme.ink, "zorder": AREAS + 0.1}
        ax.contour(self.x, self.y, z, [0.0], **pen)


class Regions(Contours):
    """``values`` has a score for each class along its last axis, and the highest wins."""

    def draw(self, ax: Axes, style: Style) -> None:
        scores = np.clip(self.values, -_HUGE, _HUGE)
        ranked = np.sort(scores, axis=-1)
        winner = scores.argmax(axis=-1)
        winners = np.unique(winner).tolist()
        for k in winners:
            lead = scores[..., k] - np.where(winner == k, ranked[..., -2], ranked[..., -1])
            # A tie goes to the first class, even where it fills a whole region, as after a ReLU.
            lead = np.where(lead == 0, np.where(winner == k, 1, -1) / _HUGE, lead)
            strength = (0.2, 0.04, 0.45)[k % 3] if is_grey(style.theme) else 0.2
            self.fill(ax, lead, [0, 4 * _HUGE], [style.tint(style.color(k), strength)])
            if k != winners[-1]:
                self.zero_line(ax, lead, style, 3.0)

    def describe(self) -> str:
        return "the regions where each class is predicted"


class Levels(Contours):
    """Contour lines, with a tint that deepens downhill."""

    def levels(self) -> Array:
        """The k-th of n lines encloses (k/n)² of the area.

        A bowl then gets evenly spaced rings, and a ravine gets lines along its floor, where even
        steps of height would crowd them all onto its walls.
        """
        known = self.values[np.isfinite(self.values)].clip(-_HUGE, _HUGE)
        if not known.size:
            return known
        levels = np.unique(np.quantile(known, (np.arange(1, _LEVELS + 1) / (_LEVELS + 0.3)) ** 2))
        return np.asarray(levels[(known.min() < levels) & (levels < known.max())])

    def draw(self, ax: Axes, style: Style) -> None:
        if not len(levels := self.levels()):
            return
        z, theme = self.values.clip(-_HUGE, _HUGE), style.theme
        deepest = 0.1 if is_grey(theme) else 0.22
        colors = [style.tint(theme.wire, x) for x in np.linspace(deepest, 0, len(levels) + 1)]
        self.fill(ax, z, [-2 * _HUGE, *levels, 2 * _HUGE], colors)
        pen: dict[str, Any] = {"linewidths": 1.3 * style.pt, "linestyles": "solid"}
        pen |= _CONTOUR | {"colors": style.tint(theme.wire, 0.42), "zorder": AREAS + 0.1}
        ax.contour(self.x, self.y, z, levels, **pen)

    def describe(self) -> str:
        return "the contours of the function"


class ZeroLine(Contours):
    """The line along which ``values`` is 0."""

    def draw(self, ax: Axes, style: Style) -> Line2D:
        self.zero_line(ax, self.values, style, 2.5)
        return Line2D([], [], **style.line(style.theme.ink, 2.5))

    def describe(self) -> str:
        return "the line where a neuron's sum is 0"


@dataclass(frozen=True, eq=False)
class Shades(Contours):
    """The values whose sign is ``color``, 1 or −1, in bands that deepen away from 0."""

    largest: float = 0.0  # the size that gets the deepest shade, if no value here is larger

    @property
    def _deepest(self) -> float:
        return float(np.abs(self.values[np.isfinite(self.values)]).max(initial=self.largest))

    @classmethod
    def steadied(cls, layers: Sequence[Self]) -> Sequence[Self]:
        largest = max(layer._deepest for layer in layers)
        return [replace(layer, largest=largest) for layer in layers]

    def draw(self, ax: Axes, style: Style) -> tuple[Patch, ...]:
        levels = (self._deepest or 1.0) * (np.arange(_BANDS + 1) + 0.02) / _BANDS
        color = style.theme.positive if self.color > 0 else style.theme.negative
        colors = [style.tint(color, 0.6 * (band + 1) / _BANDS) for band in range(_BANDS)]
        self.fill(ax, self.color * self.values, levels, colors)
        return tuple(Patch(facecolor=color, linewidth=0) for color in colors[::3])

    def describe(self) -> str:
        return f"a neuron's {'positive' if self.color > 0 else 'negative'} output as shades"
