"""``Plot``, which every plotting function returns, and the options that they share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict

from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.plots.arguments import span
from chalkgrad.viz.plots.chart import Axis, Chart
from chalkgrad.viz.plots.in_axes import paint_in_data_coordinates
from chalkgrad.viz.plots.slide import Panel, lay_out
from chalkgrad.viz.themes import Theme, get_theme

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Plot(Drawing):
    """A ``Drawing`` of one or more panels. ``a + b`` lays b's curves and points over a's.

    ``accuracy`` is that of a classifier on the points shown, and otherwise None.

    >>> cg.plot.curves(cg.sin, title="waves") + cg.plot.curves(cg.cos)
    <Drawing 'waves'; write it with .save('figure.svg')>
    """

    accuracy: float | None = None

    def __init__(
        self,
        parts: Sequence[Panel],
        columns: int = 1,
        *,
        title: str = "",
        theme: str | Theme = "light",
        ax: "Axes | None" = None,
    ) -> None:
        self.parts, self.columns, theme = tuple(parts), columns, get_theme(theme)
        self.heading = str(title or "")
        if title and len(parts) == 1 and not parts[0].title:
            self.parts, title = (replace(parts[0], title=str(title)),), ""
        self._slide = lay_out(self.parts, columns, str(title or ""), theme)
        super().__init__(self._slide, theme)
        if ax is not None:
            self.paint(ax)

    def paint(self, ax: "Axes") -> None:
        """Fill matplotlib axes with the picture. They take a single plot's coordinates."""
        match self.parts:
            case (Chart() as chart,):
                paint_in_data_coordinates(self._slide, *chart.scales(), ax)
            case _:
                super().paint(ax)

    def __add__(self, other: "Plot") -> "Plot":
        if not isinstance(other, Plot):
            return NotImplemented
        match self.parts, other.parts:
            case (Chart() as below,), (Chart() as above,):
                return Plot([below.overlaid(above)], theme=self.theme)
        raise TypeError("only single plots with axes can be overlaid; try plot.panels(a, b)")


class Common(TypedDict, total=False):
    """What every plot takes."""

    title: str
    theme: str | Theme
    ax: "Axes | None"


class Labelled(Common, total=False):
    xlabel: str
    ylabel: str


class Limited(Labelled, total=False):
    xlim: Any
    ylim: Any


def finish(chart: Chart, options: Labelled) -> Plot:
    """The chart as a plot, with the user's labels and limits in place of its own."""
    given: dict[str, Any] = dict(options)

    def changed(axis: Axis, letter: str) -> Axis:
        label, limits = given.pop(f"{letter}label", None), given.pop(f"{letter}lim", None)
        axis = axis if label is None else replace(axis, label=str(label))
        return axis if limits is None else replace(axis, limits=span(limits, f"{letter}lim"))

    x, y = changed(chart.x, "x"), changed(chart.y or Axis(), "y")
    title = str(given.pop("title", chart.title) or "")
    return on_slide([replace(chart, x=x, y=chart.y and y, title=title)], 1, given)


def on_slide(parts: Sequence[Panel], columns: int, options: Any) -> Plot:
    if unknown := options.keys() - Common.__annotations__:
        raise TypeError(f"this plot has no option {min(unknown)!r}")
    return Plot(parts, columns, **options)
