"""How the entries of arrays are spread, such as the activations or gradients of each layer."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes

from chalkgrad.autograd.node import Array, Node
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.plots.arguments import Span, around, by_column, numbers, span
from chalkgrad.viz.plots.array_panels import range_in_words
from chalkgrad.viz.plots.axes import AxesPanel, Axis
from chalkgrad.viz.plots.composing import columns_for
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.layers import AREAS, Curve
from chalkgrad.viz.plots.options import Limited, with_shared_options
from chalkgrad.viz.plots.style import Style

MOST_ARRAYS, MOST_BINS = 12, 1000

_BARS = " ▁▂▃▄▅▆▇█"


@with_shared_options
def histogram(
    arrays: Any,
    *,
    bins: int | None = None,
    share: bool = True,
    overlay: bool = False,
    **options: Unpack[Limited],
) -> Plot:
    """How the entries of arrays are spread, such as the activations or gradients of each layer.

    The height of a bar is the percentage of the entries that fall in its bin.

    arrays   an array or a tensor, or up to 12 in a list or a dict. Each gets a panel of its own.
    bins     how many bins; by default it depends on the number of entries
    share    False gives each array its own horizontal range, for arrays of very different sizes
    overlay  True draws them all in one pair of axes

    >>> cg.plot.histogram({"layer 1": [0, 1, 1, 2, 2, 2]})
    layer 1: ▃▆█  6 entries from 0 to 2; mean 1.33, std 0.745
    <Drawing 'layer 1'; try .show() or .save('figure.svg')>
    """
    named = _by_name(arrays)
    if bins is not None and not (isinstance(bins, int | np.integer) and 1 <= bins <= MOST_BINS):
        raise ValueError(f"bins must be a whole number from 1 to {MOST_BINS}, not {bins!r}")
    if overlay and not share:
        raise ValueError("overlay=True has one pair of axes, so it can't go with share=False")
    given: dict[str, Any] = dict(options)
    xlim, ylim = (given.pop(name, None) for name in ("xlim", "ylim"))
    xlim = None if xlim is None else span(xlim, "xlim")
    shared = _edges(list(named.values()), bins, xlim) if share else None
    layers = [
        _counted(values, _edges([values], bins, xlim) if shared is None else shared, name)
        for name, values in named.items()
    ]
    xlabel, ylabel = str(given.pop("xlabel", "")), str(given.pop("ylabel", "% of entries"))

    def panel(*shown: Histogram, title: str = "", ylabel: str = ylabel) -> AxesPanel:
        tallest = max(float(layer.y.max()) for layer in shown) or 1.0
        x = Axis(xlabel, xlim or around(shown[0].x, 0.03))
        y = Axis(ylabel, (0.0, 1.08 * tallest) if ylim is None else span(ylim, "ylim"))
        return AxesPanel(shown, x, y, title=title)

    if overlay:
        colored = (replace(h, color=i, label=_heading(h, ", ")) for i, h in enumerate(layers))
        return Plot._of_panels([panel(*colored)], 1, given)
    columns = min(columns_for(len(layers)), 4)  # Narrower panels have no room for their ticks.
    panels = [
        panel(replace(h, label=""), title=_heading(h, "\n"), ylabel="" if i % columns else ylabel)
        for i, h in enumerate(layers)
    ]
    return Plot._of_panels(panels, columns, given)


def _by_name(arrays: Any) -> dict[str, Array]:
    arrays = by_column(arrays)
    is_list = isinstance(arrays, list | tuple) and len(arrays) > 0
    if is_list and all(isinstance(x, Node | np.ndarray) and x.shape for x in arrays):
        arrays = dict(enumerate(arrays, 1))
    pairs = arrays.items() if isinstance(arrays, Mapping) else [("", arrays)]
    if not 1 <= len(pairs) <= MOST_ARRAYS:
        raise ValueError(f"a slide takes 1 to {MOST_ARRAYS} histograms, but got {len(pairs)}")
    named = {}
    for name, array in pairs:
        subject = repr(name) if name != "" else "the array"
        if array is None:
            raise ValueError(f"{subject} is None; if it is a gradient, call backward() first")
        named[str(name)] = values = numbers(array, subject).ravel()
        if not values.size:
            raise ValueError(f"{subject} has no entries")
    return named


def _edges(arrays: list[Array], bins: int | None, xlim: Span | None) -> Array:
    """Equal bins over all the arrays. Whole numbers get one each, if they are few."""
    finite = np.concatenate([array[np.isfinite(array)] for array in arrays]).clip(-1e300, 1e300)
    low, high = xlim or around(finite, 0.0)
    is_narrow = finite.size and np.ptp(finite) > 0 and high - low <= 50 and abs(low) < 1e9
    if bins is None and is_narrow and (finite == finite.round()).all():
        return np.arange(np.floor(low) - 0.5, np.ceil(high) + 1)
    usual = int(np.clip(2 * np.cbrt(max(map(len, arrays))), 9, 50))
    return np.linspace(low, high, (bins or usual | 1) + 1)  # An odd count has a bin in the middle.


def _counted(values: Array, edges: Array, name: str) -> "Histogram":
    finite = values[np.isfinite(values)]
    counts, _ = np.histogram(finite.clip(-1e300, 1e300), edges)
    summary = f"{len(values):,} entries {range_in_words(values)}"
    if finite.size:
        unit = float(np.abs(finite).max()) or 1.0  # The squares of exploding gradients overflow.
        mean, std = (plain(format_number(f(finite / unit) * unit)) for f in (np.mean, np.std))
        summary += f"; mean {mean}, std {std}"
    shares = 100 * counts / len(values)
    return Histogram(edges, shares, name, summary=summary, left_out=len(values) - len(finite))


def _heading(layer: "Histogram", separator: str) -> str:
    left_out = f"{layer.left_out:,} nan or ∞ left out" if layer.left_out else ""
    return separator.join(filter(None, [layer.label, left_out]))


@dataclass(frozen=True, eq=False)
class Histogram(Curve):
    """``x`` has the edges of the bins, and ``y`` their heights."""

    summary: str = ""
    left_out: int = 0

    def draw(self, ax: Axes, style: Style) -> Any:
        color, xs = style.color(self.color), np.repeat(self.x, 2)
        ys = np.concatenate([[0], np.repeat(self.y, 2), [0]])
        ax.fill(xs, ys, facecolor=color, alpha=0.3, linewidth=0, zorder=AREAS)
        return Curve(xs, ys, self.label, self.color, self.dashed, width=3.0).draw(ax, style)

    def describe(self) -> str:
        return f"a histogram of {self.summary}"

    def as_text(self) -> str:
        heights = np.ceil(8 * self.y / (self.y.max() or 1.0)).astype(int)
        name = f"{plain(self.label)}: " if self.label else ""
        return f"{name}{''.join(_BARS[height] for height in heights)}  {self.summary}"
