"""Where panels go: in a grid, with their frames in line and as large as a slide allows.

matplotlib's layout engines fit axes into a figure of a given size, and are slow. Here the figure
takes the size of its panels, which is worked out from their texts before any axes are made.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from chalkgrad.viz.formula.markup import wrapped
from chalkgrad.viz.plots.legends import Block, block, shared_keys
from chalkgrad.viz.plots.panel import Panel, Picture, Room
from chalkgrad.viz.plots.style import LABEL_PX
from chalkgrad.viz.scene.shapes import MARGIN, SLIDE, Bounds, Point, measure

HEADING_PX = 38.0

_HEADING_LETTERS = 90
_GAP, _TITLE_GAP, _LEGEND_GAP = 34.0, 16.0, 18.0
_LEAST_HEIGHT = 130.0
_SIGN_WIDTH = 150.0  # A panel of fixed size that is wider than this is a table or a drawing.
_SHARE_OF_SLIDE = {1: 0.72, 2: 0.84}  # Few panels are set small, so their text grows on a slide.
_WORD = re.compile(r"(?:\$[^$]*\$|\S)+")


@dataclass(frozen=True, eq=False)
class Grid(Panel):
    """Rows of panels, in the place of one."""

    parts: tuple[Panel, ...]
    columns: int

    def room(self) -> Room:
        aspect = self.columns / math.ceil(len(self.parts) / self.columns)
        return Room(1.25 * aspect, 1.6 * aspect)

    def describe(self) -> str:
        return " ".join(part.describe() for part in self.parts)

    @property
    def kind(self) -> object:
        return Grid, self.columns, tuple(part.kind for part in self.parts)

    @classmethod
    def steadied(cls, frames: Sequence[Self]) -> Sequence[Self]:
        places = zip(*(grid.parts for grid in frames), strict=True)
        steady = zip(*(place[0].steadied(place) for place in places), strict=True)
        return [replace(grid, parts=parts) for grid, parts in zip(frames, steady, strict=True)]


class Cell(NamedTuple):
    """A panel's place. Everything but ``corner`` is measured from the frame's top left corner."""

    panel: Panel
    width: float
    height: float
    outer: Bounds  # with its labels, title and legend
    title: str
    title_bottom: float
    legend: Block
    legend_top: float
    inner: "Layout | None"  # of a Grid
    corner: Point = (0.0, 0.0)

    @property
    def frame(self) -> Bounds:
        x, y = self.corner
        return Bounds(x, y, x + self.width, y + self.height)


class Layout(NamedTuple):
    """In pixels, with y down. The heading and the shared legend are centred on ``middle``."""

    cells: list[Cell]
    bounds: Bounds
    middle: float
    heading: str
    legend: Block  # at the bottom


def lay_out(grids: Sequence[Grid], size: tuple[float, float] | None = None) -> list[Layout]:
    """Each grid's panels row by row under its title, within a size that is by default a slide's.

    Several grids are the frames of an animation. They are of one kind, and each panel gets the
    room that it needs in any of them, so that nothing moves.
    """
    columns, places = grids[0].columns, list(zip(*(grid.parts for grid in grids), strict=True))
    rooms = [Room(*map(max, zip(*(p.room() for p in place), strict=True))) for place in places]
    share = _SHARE_OF_SLIDE.get(sum(not room.width for room in rooms), 1.0)
    if any(r.width > _SIGN_WIDTH for r in rooms) or any(isinstance(p[0], Grid) for p in places):
        share = 1.0
    width, height = size or (share * side - 2 * MARGIN for side in SLIDE)
    headings = [wrapped(grid.title, _HEADING_LETTERS) for grid in grids]
    heading_width, heading_height = map(max, *[measure(h, HEADING_PX) for h in headings], (0, 0))
    shared = [shared_keys([panel.keys() for panel in grid.parts]) for grid in grids]
    legends = [block(keys if all(shared) else [], width) for keys in shared]
    above = heading_height + _GAP if any(headings) else 0.0
    below = max(legend.height for legend in legends) + _LEGEND_GAP if all(shared) else 0.0
    height -= above + below

    # How much the labels take depends on the frames' sizes, so go round until they settle.
    spare = np.array([width, height])
    for _ in range(4):
        sizes = _frame_sizes(rooms, columns, *spare.tolist())
        pairs = zip(places, sizes, strict=True)
        cells = [_cells(place, *size, own_legend=not below) for place, size in pairs]
        across = [[(c.width, c.outer.left, c.outer.right) for c in place] for place in cells]
        down = [[(c.height, c.outer.top, c.outer.bottom) for c in place] for place in cells]
        (xs, right), (ys, bottom) = _centres(across, columns, True), _centres(down, columns)
        frames = _totals(sizes, columns)
        spare, before = np.array([width - right, height - bottom]) + frames, spare
        if np.abs(spare - before).max() < 2:
            break

    for i, place in enumerate(cells):
        x, y = xs[i % columns], ys[i // columns]
        cells[i] = [c._replace(corner=(x - c.width / 2, y - c.height / 2)) for c in place]
    middle = (xs[0] - sizes[0][0] / 2 + (xs[-1] + sizes[columns - 1][0] / 2)) / 2
    half = max(heading_width, *(legend.width for legend in legends)) / 2
    bounds = Bounds(min(0, middle - half), -above, max(right, middle + half), bottom + below)
    return [
        Layout([place[i] for place in cells], bounds, middle, headings[i], legends[i])
        for i in range(len(grids))
    ]


def _cells(place: Sequence[Panel], width: float, height: float, own_legend: bool) -> list[Cell]:
    """A panel's cell in each frame. A picture keeps its own size."""
    inners: Sequence[Layout | None] = [None] * len(place)
    if grids := [replace(panel, title="") for panel in place if isinstance(panel, Grid)]:
        inners = lay_out(grids, (width, height))
    cells = []
    for panel, inner in zip(place, inners, strict=True):
        room = panel.room() if isinstance(panel, Picture) else Room()
        cells.append(_cell(panel, room.width or width, room.height or height, own_legend, inner))
    return cells


def _cell(
    panel: Panel, width: float, height: float, own_legend: bool, inner: Layout | None
) -> Cell:
    outer = panel.outer_bounds(width, height)
    if inner:
        needed = Bounds.centred(*outer.centre, inner.bounds.width, inner.bounds.height)
        outer = Bounds.around([outer, needed])
    limit = max(width + 50, 260)
    title, legend = _broken(panel.title, limit), block(panel.keys() if own_legend else [], limit)
    title_width, title_height = measure(title, LABEL_PX)
    title_bottom, legend_top = min(-_TITLE_GAP, outer.top - 4), outer.bottom + _LEGEND_GAP
    half = max(title_width, legend.width) / 2
    top = title_bottom - title_height if title else 0.0
    bottom = legend_top + legend.height if legend.keys else height
    outer = Bounds.around([outer, Bounds(width / 2 - half, top, width / 2 + half, bottom)])
    return Cell(panel, width, height, outer, title, title_bottom, legend, legend_top, inner)


def _totals(sizes: Sequence[tuple[float, float]], columns: int) -> tuple[float, float]:
    width = sum(max(w for w, _ in sizes[i::columns]) for i in range(columns))
    starts = range(0, len(sizes), columns)
    return width, sum(max(h for _, h in sizes[i : i + columns]) for i in starts)


def _frame_sizes(
    rooms: Sequence[Room], columns: int, width: float, height: float
) -> list[tuple[float, float]]:
    """The tallest frames that fit, and then the widest."""
    full_size = max([4 * _LEAST_HEIGHT, *(room.height for room in rooms if room.shrinks)])

    def sizes(tall: float, stretch: float) -> list[tuple[float, float]]:
        aspects = (room.narrowest + stretch * (room.widest - room.narrowest) for room in rooms)
        pairs = zip(rooms, aspects, strict=True)
        share = min(1.0, tall / full_size)  # the same for all, so that matrices keep equal cells
        return [
            (room.width * share, room.height * share)
            if room.shrinks
            else (room.width + aspect * tall, room.height or tall)
            for room, aspect in pairs
        ]

    def fit(tall: float, stretch: float) -> bool:
        across, down = _totals(sizes(tall, stretch), columns)
        return across <= width and (down <= height or stretch > 0)

    tall = next((t for t in range(int(height), 0, -4) if fit(t, 0)), 0.0)
    tall = max(tall, _LEAST_HEIGHT)
    return sizes(tall, next((s / 100 for s in range(100, 0, -1) if fit(tall, s / 100)), 0.0))


def _centres(
    spans: Sequence[list[tuple[float, float, float]]], columns: int, across: bool = False
) -> tuple[list[float], float]:
    """The middle of each row or column, and the end, from each frame's size, start and end."""
    if across:
        lines = [spans[i::columns] for i in range(columns)]
    else:
        lines = [spans[i : i + columns] for i in range(0, len(spans), columns)]
    centres, edge = [], 0.0
    for places in lines:
        line = [span for place in places for span in place]
        centres.append(edge + max(size / 2 - start for size, start, _ in line))
        edge = centres[-1] + max(end - size / 2 for size, _, end in line) + _GAP
    return centres, edge - _GAP


def _broken(title: str, limit: float) -> str:
    """A title in lines that fit, broken after a colon if that is enough, and never in maths."""
    if measure(title, LABEL_PX)[0] <= limit:
        return title
    words = _WORD.findall(title)
    for i, word in enumerate(words[:-1], start=1):
        two_lines = f"{' '.join(words[:i])}\n{' '.join(words[i:])}"
        if word.endswith(":") and "\n" not in title and measure(two_lines, LABEL_PX)[0] <= limit:
            return two_lines
    lines: list[str] = []
    for paragraph in title.split("\n"):
        lines.append("")
        for word in _WORD.findall(paragraph):
            if lines[-1] and measure(f"{lines[-1]} {word}", LABEL_PX)[0] > limit:
                lines.append("")
            lines[-1] = f"{lines[-1]} {word}".lstrip()
    return "\n".join(lines)
