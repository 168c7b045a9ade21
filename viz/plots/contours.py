"""Layers that cover the plane: a classifier's regions, and a neuron's output as shades."""

from dataclasses import dataclass, field
from typing import Any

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
_BANDS = 7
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


class ZeroLine(Contours):
    """The line along which ``values`` is 0."""

    def draw(self, ax: Axes, style: Style) -> Line2D:
        self.zero_line(ax, self.values, style, 2.5)
        return Line2D([], [], **style.line(style.theme.ink, 2.5))

    def describe(self) -> str:
        return "the line where a neuron's sum is 0"


class Shades(Contours):
    """The values whose sign is ``color``, 1 or −1, in bands that deepen away from 0."""

    def draw(self, ax: Axes, style: Style) -> tuple[Patch, ...]:
        largest = np.abs(self.values[np.isfinite(self.values)]).max(initial=0) or 1.0
        levels = largest * (np.arange(_BANDS + 1) + 0.02) / _BANDS
        color = style.theme.positive if self.color > 0 else style.theme.negative
        colors = [style.tint(color, 0.6 * (band + 1) / _BANDS) for band in range(_BANDS)]
        self.fill(ax, self.color * self.values, levels, colors)
        return tuple(Patch(facecolor=color, linewidth=0) for color in colors[::3])

    def describe(self) -> str:
        return f"a neuron's {'positive' if self.color > 0 else 'negative'} output as shades"
