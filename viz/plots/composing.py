"""Several plots, drawings and signs on one slide."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.sharing import with_shared_axes
from chalkgrad.viz.plots.slide import Panel, Room, lay_out
from chalkgrad.viz.scene.shapes import MARGIN, Bounds, Scene, Shape, Text, measure
from chalkgrad.viz.scene.styling import fitted, moved
from chalkgrad.viz.themes import Theme

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_PANELS = 36

_INSET_PX = 25.0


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


@dataclass(frozen=True, eq=False)
class Grid(Panel):
    """Rows of panels, in the place of one."""

    parts: tuple[Panel, ...]
    columns: int

    def room(self) -> Room:
        aspect = self.columns / math.ceil(len(self.parts) / self.columns)
        return Room(1.25 * aspect, 1.6 * aspect, is_dense=True)

    def body(self, width: float, height: float, theme: Theme) -> Iterator[Shape]:
        scene = lay_out(self.parts, self.columns, "", theme, (width, height))
        return fitted(scene.shapes, scene.bounds.grown(-MARGIN), Bounds(0, 0, width, height))

    def describe(self) -> str:
        return " ".join(part.describe() for part in self.parts)


def panels(
    *parts: Drawing | str | Iterable[Drawing | str],
    columns: int | None = None,
    share: bool = False,
    title: str = "",
    theme: str | Theme | None = None,
    ax: "Axes | None" = None,
) -> Plot:
    """Plots, tables, drawings and short texts on one slide, row by row.

    columns  how many to a row, texts included; by default up to three plots stand in one row
    share    give curves, bars and surfaces one vertical range, and maps of the plane one area
    theme    by default that of the first part. A picture from ``draw`` keeps its own.

    >>> up, down = cg.plot.curves(cg.relu), cg.plot.curves(lambda x: cg.relu(-x))
    >>> slide = cg.plot.panels(up, "+", down, "=", cg.plot.curves(cg.abs), share=True)
    """
    given = [
        x for part in parts for x in (part if isinstance(part, list | tuple | Iterator) else [part])
    ]
    found = [panel for part in given for panel in _panels_in(part, len(given) > 1)]
    if not 1 <= len(found) <= MOST_PANELS:
        raise ValueError(f"a slide takes 1 to {MOST_PANELS} panels, but got {len(found)}")
    if columns is None:
        one_row = any(isinstance(panel, Words) for panel in found)
        columns = len(found) if one_row else columns_for(len(found))
    elif not isinstance(columns, int) or columns < 1:
        raise ValueError(f"columns must be a whole number from 1 up, not {columns!r}")
    theme = theme or next((part.theme for part in given if isinstance(part, Drawing)), "light")
    found = with_shared_axes(found, columns) if share else found
    return Plot(found, min(columns, len(found)), title=title, theme=theme, ax=ax)


def columns_for(count: int) -> int:
    rows = 1 if count <= 3 else max(2, round(math.sqrt(count / 2)))
    return math.ceil(count / rows)


def _panels_in(part: object, has_company: bool) -> Sequence[Panel]:
    if isinstance(part, Plot):
        is_block = len(part.parts) > part.columns or (len(part.parts) > 1 and part.heading)
        is_kept = is_block and has_company
        return [Grid(part.parts, part.columns, title=part.heading)] if is_kept else part.parts
    if isinstance(part, Drawing):
        return [Inset(part.scene)]
    if isinstance(part, str):
        return [Words(part)]
    raise TypeError(f"panels takes plots, drawings and texts, not {part!r:.60}")
