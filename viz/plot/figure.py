"""``Plot``, which every plotting function returns, and ``panels``, which puts several on a slide."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypedDict

from chalkgrad.viz.canvas.scene import Scene, Shape, Text, measure
from chalkgrad.viz.diagrams.styling import moved
from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.maths.markup import plain
from chalkgrad.viz.plot.arguments import span
from chalkgrad.viz.plot.chart import Axis, Chart
from chalkgrad.viz.plot.landscape import Landscape
from chalkgrad.viz.plot.slide import Panel, Room, lay_out
from chalkgrad.viz.themes import Theme, get_theme

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_PANELS = 36

_INSET_PX = 25.0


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
        if title and len(parts) == 1 and not parts[0].title:
            self.parts, title = (replace(parts[0], title=str(title)),), ""
        super().__init__(lay_out(self.parts, columns, str(title or ""), theme), theme)
        if ax is not None:
            self.paint(ax)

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


@dataclass(frozen=True, eq=False)
class Words(Panel):
    """A sign or a few words between two panels."""

    text: str

    def _size(self) -> float:
        return 52.0 if len(plain(self.text)) <= 2 else 31.0

    def room(self) -> Room:
        width, height = measure(self.text or " ", self._size(), "serif")
        return Room(width=width, height=height)

    def body(self, width: float, height: float, theme: Theme) -> Iterator[Shape]:
        yield Text(width / 2, height / 2, self.text, self._size(), theme.ink, face="serif")

    def describe(self) -> str:
        return plain(self.text)


@dataclass(frozen=True, eq=False)
class Inset(Panel):
    """A drawing beside plots. It is just large enough to be legible, and they take the rest."""

    scene: Scene

    def _scale(self) -> float:
        return _INSET_PX / min((text.size for text in self.scene.texts), default=_INSET_PX)

    def room(self) -> Room:
        bounds, scale = self.scene.bounds, self._scale()
        return Room(width=bounds.width * scale, height=bounds.height * scale)

    def body(self, width: float, height: float, theme: Theme) -> Iterator[Shape]:
        bounds, scale = self.scene.bounds, self._scale()
        return moved(self.scene.shapes, -bounds.left * scale, -bounds.top * scale, scale)

    def describe(self) -> str:
        return f"{self.scene.title}. {self.scene.description}"


def panels(
    *parts: Drawing | str | Sequence[Drawing | str],
    columns: int | None = None,
    share: bool = False,
    title: str = "",
    theme: str | Theme | None = None,
    ax: "Axes | None" = None,
) -> Plot:
    """Plots, tables, drawings and short texts on one slide, row by row.

    columns  how many to a row, texts included; by default up to three plots stand in one row
    share    give curves, bars and surfaces one vertical range
    theme    by default that of the first part. A picture from ``draw`` keeps its own.

    >>> up, down = cg.plot.curves(cg.relu), cg.plot.curves(lambda x: cg.relu(-x))
    >>> slide = cg.plot.panels(up, "+", down, "=", cg.plot.curves(cg.abs), share=True)
    """
    given = [x for part in parts for x in (part if isinstance(part, list | tuple) else [part])]
    found = [panel for part in given for panel in _panels_in(part)]
    if not 1 <= len(found) <= MOST_PANELS:
        raise ValueError(f"a slide takes 1 to {MOST_PANELS} panels, but got {len(found)}")
    if columns is None:
        one_row = any(isinstance(panel, Words) for panel in found)
        columns = len(found) if one_row else columns_for(len(found))
    elif not isinstance(columns, int) or columns < 1:
        raise ValueError(f"columns must be a whole number from 1 up, not {columns!r}")
    theme = theme or next((part.theme for part in given if isinstance(part, Drawing)), "light")
    found = _with_one_range(found) if share else found
    return Plot(found, min(columns, len(found)), title=title, theme=theme, ax=ax)


def columns_for(count: int) -> int:
    rows = 1 if count <= 3 else max(2, round(math.sqrt(count / 2)))
    return math.ceil(count / rows)


def _panels_in(part: object) -> Sequence[Panel]:
    if isinstance(part, Plot):
        return part.parts
    if isinstance(part, Drawing):
        return [Inset(part.scene)]
    if isinstance(part, str):
        return [Words(part)]
    raise TypeError(f"panels takes plots, drawings and texts, not {part!r:.60}")


def _has_heights(chart: Chart) -> bool:
    return chart.y is not None and not chart.plane


def _with_one_range(parts: Sequence[Panel]) -> list[Panel]:
    ys = [part.scales()[1] for part in parts if isinstance(part, Chart) and _has_heights(part)]
    zs = [part.z for part in parts if isinstance(part, Landscape)]
    shared: list[Panel] = []
    for part in parts:
        if isinstance(part, Chart) and part.y and _has_heights(part):
            alike = [y for y in ys if y.log == part.y.log]
            limits = min(y.low for y in alike), max(y.high for y in alike)
            part = replace(part, y=replace(part.y, limits=limits))
        elif isinstance(part, Landscape):
            low, high = min(z.low for z in zs), max(z.high for z in zs)
            part = replace(part, z=replace(part.z, low=low, high=high))
        shared.append(part)
    return shared
