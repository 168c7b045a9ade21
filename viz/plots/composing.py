"""Several plots, drawings and signs on one slide."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeGuard

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.plots.arguments import union
from chalkgrad.viz.plots.axes import AxesPanel
from chalkgrad.viz.plots.backend import record
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.image_grids import Images
from chalkgrad.viz.plots.layout import Grid
from chalkgrad.viz.plots.matrices import Matrix
from chalkgrad.viz.plots.panel import Panel, Picture, Room
from chalkgrad.viz.plots.surfaces import Surface
from chalkgrad.viz.scene.heat import Scale
from chalkgrad.viz.scene.shapes import Bounds, Scene, Text, measure
from chalkgrad.viz.themes import Theme

Part = Drawing | Figure | str

MOST_PANELS = 36

_INSET_PX = 25.0


@dataclass(frozen=True, eq=False)
class Words(Picture):
    """A sign or a few words between two panels."""

    text: str

    def _size(self) -> float:
        return 52.0 if len(plain(self.text)) <= 2 else 31.0

    def room(self) -> Room:
        width, height = measure(self.text or " ", self._size(), "serif")
        return Room(width=width, height=height)

    def scene(self, theme: Theme) -> Scene:
        text = Text(0, 0, self.text or " ", self._size(), theme.ink, face="serif")
        return Scene([text], frame=text.bounds)

    def describe(self) -> str:
        return plain(self.text)


@dataclass(frozen=True, eq=False)
class Inset(Picture):
    """A drawing or a figure. It is just large enough to be legible, and plots take the rest."""

    picture: Scene
    smallest: float = math.inf  # of the texts in the other frames of an animation

    @property
    def _smallest(self) -> float:
        return min([self.smallest, *(text.size for text in self.picture.texts)])

    @classmethod
    def steadied(cls, frames: Sequence[Self]) -> Sequence[Self]:
        page = Bounds.around(inset.picture.bounds for inset in frames)
        smallest = min(inset._smallest for inset in frames)
        return [
            replace(inset, picture=replace(inset.picture, frame=page), smallest=smallest)
            for inset in frames
        ]

    def room(self) -> Room:
        bounds = self.picture.bounds
        if self._smallest == math.inf:
            return Room(bounds.width / bounds.height, bounds.width / bounds.height)
        scale = _INSET_PX / self._smallest
        return Room(width=bounds.width * scale, height=bounds.height * scale)

    def scene(self, theme: Theme) -> Scene:
        return self.picture

    def describe(self) -> str:
        return f"{self.picture.title}. {self.picture.description}"


def panels(
    *parts: Part | Iterable[Part],
    columns: int | None = None,
    share: bool = False,
    title: str = "",
    theme: str | Theme | None = None,
    ax: Axes | None = None,
) -> Plot:
    """Several plots on one slide, row by row, with their frames in line.

    parts    up to 36 plots, drawings, matplotlib figures and short texts such as "+" or "→", one
             by one or in lists
    columns  how many parts to a row, texts included. By default up to three plots stand in one
             row, and so does anything with a text in it.
    share    True gives curves, bars and surfaces one vertical range, plots of the plane such as
             decision boundaries one area, and grey images or matrices one colour scale
    title    a heading over them all
    theme    "light", "dark" or "print"; by default that of the first part. Drawings and
             matplotlib figures keep their own colours.
    ax       matplotlib axes to draw into

    Returns a ``Plot``, which can itself be a part of another.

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
    found = _with_shared_axes(found, columns) if share else found
    return Plot(found, min(columns, len(found)), title=title, theme=theme, ax=ax)


def columns_for(count: int) -> int:
    rows = 1 if count <= 3 else max(2, round(math.sqrt(count / 2)))
    return math.ceil(count / rows)


def _panels_in(part: object, has_company: bool) -> Sequence[Panel]:
    if isinstance(part, Plot) and not part.is_edited:
        is_block = len(part.parts) > part.columns or (len(part.parts) > 1 and part.heading)
        is_kept = is_block and has_company
        return [Grid(part.parts, part.columns, title=part.heading)] if is_kept else part.parts
    if isinstance(part, Drawing):
        return [Inset(part.scene)]
    if isinstance(part, Figure):
        return [Inset(scene_of(part))]
    if isinstance(part, str):
        return [Words(part)]
    raise TypeError(f"panels takes plots, drawings, matplotlib figures and texts, not {part!r:.60}")


def scene_of(figure: Figure) -> Scene:
    """A matplotlib figure of the user's own, as it is now."""
    scene = record(figure, is_ours=False)
    scene.title = "A figure"
    scene.description = "; ".join(plain(text.text) for text in scene.texts)
    return scene


def _with_shared_axes(parts: Sequence[Panel], columns: int) -> list[Panel]:
    shared = [_shared(part, parts) for part in parts]
    for i in reversed(range(len(shared))):  # An axis that repeats its neighbour's is left out.
        left, part = shared[i - 1], shared[i]
        if not (i % columns and isinstance(left, AxesPanel) and isinstance(part, AxesPanel)):
            continue
        if part.y and part.y == left.y:
            shared[i] = replace(part, y=replace(part.y, hidden=True))
    return shared


def _shared(part: Panel, parts: Sequence[Panel]) -> Panel:
    if isinstance(part, Surface):
        zlim = union(p.box.limits[2] for p in parts if isinstance(p, Surface))
        return replace(part, box=replace(part.box, limits=(*part.box.limits[:2], zlim)))
    if isinstance(part, Matrix):
        scale = Scale.spanning([p.scale for p in parts if isinstance(p, Matrix)])
        return replace(part, scale=scale)
    if _is_one_grey_scale(part):
        scale = Scale.spanning([p.scales[0] for p in parts if _is_one_grey_scale(p)])
        return replace(part, scales=[scale] * len(part.scales))
    if not isinstance(part, AxesPanel) or part.y is None:
        return part
    kind = part.plane, part.y.log
    alike = [p for p in parts if isinstance(p, AxesPanel) and p.y and (p.plane, p.y.log) == kind]
    xlim, ylim = (union(panel.limits[axis] for panel in alike) for axis in (0, 1))
    if not part.plane:
        return replace(part, y=replace(part.y, limits=ylim))
    if not all(panel.can_fill(xlim, ylim) for panel in alike):
        raise ValueError(
            "these plots cover areas too different to share; give each the same xlim= and ylim="
        )
    return replace(part, x=replace(part.x, limits=xlim), y=replace(part.y, limits=ylim))


def _is_one_grey_scale(part: Panel) -> TypeGuard[Images]:
    return isinstance(part, Images) and part.is_shared and part.tiles.ndim == 3
