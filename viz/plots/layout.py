"""Where panels go: in a grid, with their frames in line and as large as a slide allows.

matplotlib's layout engines fit axes into a figure of a given size, and are slow. Here the figure
takes the size of its panels, which is worked out from their texts before any axes are made.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalkgrad.viz.formula.markup import wrapped
from chalkgrad.viz.plots.legends import Block, block, shared_keys
from chalkgrad.viz.plots.panel import Panel, Room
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


class Cell(NamedTuple):
    """A panel's place. Everything but ``corner`` is measured from the frame's top left corner."""

    panel: Panel
    width: float
    height: float
    reach: Bounds  # with its labels, title and legend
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


def lay_out(
    panels: Sequence[Panel], columns: int, heading: str, size: tuple[float, float] | None = None
) -> Layout:
    """The panels row by row, within a size that is by default a slide's."""
    rooms = [panel.room() for panel in panels]
    share = _SHARE_OF_SLIDE.get(sum(not room.width for room in rooms), 1.0)
    if any(r.width > _SIGN_WIDTH for r in rooms) or any(isinstance(p, Grid) for p in panels):
        share = 1.0
    width, height = size or (share * side - 2 * MARGIN for side in SLIDE)
    heading = wrapped(heading, _HEADING_LETTERS)
    heading_width, heading_height = measure(heading, HEADING_PX)
    legend = block(shared_keys([panel.keys() for panel in panels]), width)
    above = heading_height + _GAP if heading else 0.0
    below = legend.height + _LEGEND_GAP if legend.keys else 0.0
    height -= above + below

    # How much the labels take depends on the frames' sizes, so go round until they settle.
    spare = np.array([width, height])
    for _ in range(4):
        sizes = _frame_sizes(rooms, columns, *spare.tolist())
        pairs = zip(panels, sizes, strict=True)
        cells = [_cell(panel, *size, own_legend=not legend.keys) for panel, size in pairs]
        xs, right = _centres([(c.width, c.reach.left, c.reach.right) for c in cells], columns, True)
        ys, bottom = _centres([(c.height, c.reach.top, c.reach.bottom) for c in cells], columns)
        frames = _totals(sizes, columns)
        spare, before = np.array([width - right, height - bottom]) + frames, spare
        if np.abs(spare - before).max() < 2:
            break

    for i, cell in enumerate(cells):
        corner = xs[i % columns] - cell.width / 2, ys[i // columns] - cell.height / 2
        cells[i] = cell._replace(corner=corner)
    middle = (cells[0].frame.left + cells[columns - 1].frame.right) / 2
    half = max(heading_width, legend.width) / 2
    bounds = Bounds(min(0, middle - half), -above, max(right, middle + half), bottom + below)
    return Layout(cells, bounds, middle, heading, legend)


def _cell(panel: Panel, width: float, height: float, own_legend: bool) -> Cell:
    reach, inner = panel.reach(width, height), None
    if isinstance(panel, Grid):
        inner = lay_out(panel.parts, panel.columns, "", (width, height))
        needed = Bounds.centred(*reach.centre, inner.bounds.width, inner.bounds.height)
        reach = Bounds.around([reach, needed])
    limit = max(width + 50, 260)
    title, legend = _broken(panel.title, limit), block(panel.keys() if own_legend else [], limit)
    title_width, title_height = measure(title, LABEL_PX)
    title_bottom, legend_top = min(-_TITLE_GAP, reach.top - 4), reach.bottom + _LEGEND_GAP
    half = max(title_width, legend.width) / 2
    top = title_bottom - title_height if title else 0.0
    bottom = legend_top + legend.height if legend.keys else height
    reach = Bounds.around([reach, Bounds(width / 2 - half, top, width / 2 + half, bottom)])
    return Cell(panel, width, height, reach, title, title_bottom, legend, legend_top, inner)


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
    spans: Sequence[tuple[float, float, float]], columns: int, across: bool = False
) -> tuple[list[float], float]:
    """The middle of each row or column, and the end, from each frame's size, start and end."""
    if across:
        lines = [spans[i::columns] for i in range(columns)]
    else:
        lines = [spans[i : i + columns] for i in range(0, len(spans), columns)]
    centres, edge = [], 0.0
    for line in lines:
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
