"""Panels set in a grid, with their frames in line and as large as a slide allows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.layout.margins import heading_shape, heading_size
from chalkgrad.viz.scene.legend import Key, legend
from chalkgrad.viz.scene.shapes import MARGIN, SLIDE, Bounds, Scene, Shape, Text, measure
from chalkgrad.viz.scene.styling import moved
from chalkgrad.viz.themes import Theme

_TITLE_PX = 31.0
_GAP = 34.0
_LEAST_HEIGHT = 130.0
_SIGN_WIDTH = 150.0  # A panel of fixed size that is wider than this is a table or a drawing.
_SHARE_OF_SLIDE = {1: 0.72, 2: 0.84}  # Few panels are set small, so their text grows on a slide.
_WORD = re.compile(r"(?:\$[^$]*\$|\S)+")


class Room(NamedTuple):
    """A frame's size: fixed in pixels, or else as tall as the others and within two aspects."""

    narrowest: float = 0.0
    widest: float = 0.0
    width: float = 0.0
    height: float = 0.0
    is_dense: bool = False  # it holds panels of its own


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    """One part of a slide. It draws itself in a frame whose top left corner is the origin."""

    title: str = ""

    def room(self) -> Room:
        raise NotImplementedError

    def body(self, width: float, height: float, theme: Theme) -> Iterable[Shape]:
        """What lies within the frame."""
        return ()

    def border(self, width: float, height: float, theme: Theme) -> Iterable[Shape]:
        """What may stick out of it, such as the axes. Layout asks for this several times."""
        return ()

    def keys(self, theme: Theme) -> list[Key]:
        return []

    def describe(self) -> str:
        raise NotImplementedError


class Slide(Scene):
    """A scene that knows where the frame of each of its panels lies."""

    frames: tuple[Bounds, ...] = ()


class _Cell(NamedTuple):
    width: float
    height: float
    border: list[Shape]
    reach: Bounds  # of the frame and its border


def lay_out(
    panels: Sequence[Panel],
    columns: int,
    title: str,
    theme: Theme,
    size: tuple[float, float] | None = None,
) -> Slide:
    """The panels row by row, within a size that is by default a slide's."""
    rooms = [panel.room() for panel in panels]
    share = _SHARE_OF_SLIDE.get(sum(not room.width for room in rooms), 1.0)
    if any(room.width > _SIGN_WIDTH or room.is_dense for room in rooms):
        share = 1.0
    width, height = size or (share * side - 2 * MARGIN for side in SLIDE)
    keys = [panel.keys(theme) for panel in panels]
    footer = legend(shared := _shared(keys), width, theme.ink)
    height -= (heading_size(title)[1] + _GAP if title else 0) + _depth(footer)

    # How much the borders take depends on the frames' sizes, so go round until they settle.
    spare = np.array([width, height])
    for _ in range(4):
        sizes = _frame_sizes(rooms, columns, *spare.tolist())
        cells = [
            _cell(panel, *size, [] if shared else own, theme)
            for panel, size, own in zip(panels, sizes, keys, strict=True)
        ]
        xs, right = _centres([(c.width, c.reach.left, c.reach.right) for c in cells], columns, True)
        ys, bottom = _centres([(c.height, c.reach.top, c.reach.bottom) for c in cells], columns)
        frames = _totals(sizes, columns)
        spare, before = np.array([width - right, height - bottom]) + frames, spare
        if np.abs(spare - before).max() < 2:
            break

    scene = Slide()
    reaches = []
    for i, (panel, cell) in enumerate(zip(panels, cells, strict=True)):
        x, y = xs[i % columns] - cell.width / 2, ys[i // columns] - cell.height / 2
        scene.add(*moved([*panel.body(cell.width, cell.height, theme), *cell.border], x, y))
        scene.frames += (Bounds(x, y, x + cell.width, y + cell.height),)
        reaches.append(Bounds(*np.add(cell.reach, (x, y, x, y)).tolist()))
    middle = (xs[0] - cells[0].width / 2 + xs[-1] + cells[columns - 1].width / 2) / 2
    margins = list(moved(footer, middle, bottom + 16))
    if title:
        margins.append(heading_shape(title, middle, -_GAP - heading_size(title)[1], theme))
    scene.add(*margins)
    scene.frame = Bounds.around([*reaches, *(shape.bounds for shape in margins)]).grown(MARGIN)
    titles = [plain(panel.title).replace("\n", " ") for panel in panels]
    scene.title = plain(title) or "; ".join(filter(None, titles)) or "Plot"
    scene.description = " ".join(
        f"{name}: {panel.describe()}" if name else panel.describe()
        for name, panel in zip(titles, panels, strict=True)
    )
    return scene


def _depth(shapes: Sequence[Shape]) -> float:
    return max((shape.bounds.bottom + 16 for shape in shapes), default=0.0)


def _shared(keys: Sequence[list[Key]]) -> list[Key]:
    """One legend for the slide, where keys repeat and none has two meanings."""
    every = [key for own in keys for key in own]
    distinct = {(key.look, key.meaning): key for key in every}
    is_clear = len({key.look for key in every}) == len(distinct)
    return list(distinct.values()) if is_clear and len(distinct) < len(every) else []


def _totals(sizes: Sequence[tuple[float, float]], columns: int) -> tuple[float, float]:
    width = sum(max(w for w, _ in sizes[i::columns]) for i in range(columns))
    starts = range(0, len(sizes), columns)
    return width, sum(max(h for _, h in sizes[i : i + columns]) for i in starts)


def _frame_sizes(
    rooms: Sequence[Room], columns: int, width: float, height: float
) -> list[tuple[float, float]]:
    """The tallest frames that fit, and then the widest."""

    def sizes(tall: float, stretch: float) -> list[tuple[float, float]]:
        aspects = (room.narrowest + stretch * (room.widest - room.narrowest) for room in rooms)
        pairs = zip(rooms, aspects, strict=True)
        return [(room.width + aspect * tall, room.height or tall) for room, aspect in pairs]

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


def _cell(panel: Panel, width: float, height: float, keys: list[Key], theme: Theme) -> _Cell:
    border = list(panel.border(width, height, theme))

    def reach() -> Bounds:
        return Bounds.around([Bounds(0, 0, width, height), *(shape.bounds for shape in border)])

    limit = max(width + 50, 260)
    if panel.title:
        lines = _broken(panel.title, limit)
        top = min(-16, reach().top - 4)
        border.append(Text(width / 2, top, lines, _TITLE_PX, theme.ink, valign="bottom"))
    border += moved(legend(keys, limit, theme.ink), width / 2, reach().bottom + 12)
    return _Cell(width, height, border, reach())


def _broken(title: str, limit: float) -> str:
    """A title in lines that fit, broken after a colon if that is enough, and never in maths."""
    if measure(title, _TITLE_PX)[0] <= limit:
        return title
    words = _WORD.findall(title)
    for i, word in enumerate(words[:-1], start=1):
        two_lines = f"{' '.join(words[:i])}\n{' '.join(words[i:])}"
        if word.endswith(":") and "\n" not in title and measure(two_lines, _TITLE_PX)[0] <= limit:
            return two_lines
    lines: list[str] = []
    for paragraph in title.split("\n"):
        lines.append("")
        for word in _WORD.findall(paragraph):
            if lines[-1] and measure(f"{lines[-1]} {word}", _TITLE_PX)[0] > limit:
                lines.append("")
            lines[-1] = f"{lines[-1]} {word}".lstrip()
    return "\n".join(lines)
