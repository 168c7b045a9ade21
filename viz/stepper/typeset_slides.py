"""A formula or a table, typeset on slides for ``show``."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.formula.notation import in_lines
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.layout.cards import NOTE_PX, note_shapes
from chalkgrad.viz.layout.schematic import Note
from chalkgrad.viz.live.page import Page
from chalkgrad.viz.live.picture import PicturePage
from chalkgrad.viz.scene.shapes import SLIDE, Bounds, Line, Scene, Shape, grouped
from chalkgrad.viz.scene.styling import bounds_of, fitted, moved
from chalkgrad.viz.slideshow import Animation
from chalkgrad.viz.stepper.captions import broken, words
from chalkgrad.viz.themes import LIGHT

_SLIDE = Bounds(0, 0, *SLIDE)
_ROOM = _SLIDE.grown(-50)
_PX, _ENTRY_PX, _LEAST_PX, _FORMULA_PX = 36.0, 32.0, 30.0, 72.0
_LARGEST_TABLE = 1.3
_COLUMN_GAP, _ROW_GAP, _LEAST_ROW = 56.0, 20.0, 44.0
_LONGEST_LINE = 30  # characters of a sum in a cell

# What a cell holds: a term, an array's entries by row, or a blank that is so many ems wide.
Content = Term | tuple[tuple[Term, ...], ...] | int
Block = list[Shape]  # Its left edge is at x = 0, and its first line's equals signs at y = 0.


def formula_slide(equation: Term) -> Drawing:
    block = _block(broken(equation), _FORMULA_PX)
    shapes = grouped("formula", fitted(block, bounds_of(block), _ROOM))
    return Drawing(Scene(shapes, "Formula", equation.text, _SLIDE))


class _TableSlides(Animation[Drawing]):
    def _said(self, index: int) -> str:
        return self[index].scene.description

    def _title(self) -> str:
        return "Trace table"


def table_page(
    header: Sequence[str], rows: Sequence[Sequence[Content]], flush_right: Sequence[bool]
) -> Page:
    slides = table_slides(header, rows, flush_right)
    return _TableSlides(slides)._live_page() if slides[1:] else PicturePage(slides[0])


def table_slides(
    header: Sequence[str], rows: Sequence[Sequence[Content]], flush_right: Sequence[bool]
) -> list[Drawing]:
    """As many slides as the rows need."""
    blocks = [[words(name, _PX, LIGHT.muted) for name in header]]
    blocks += [list(map(_cell, row)) for row in rows]
    widths = [max(map(_width, column)) for column in zip(*blocks, strict=True)]
    lefts = [0.0, *accumulate(width + _COLUMN_GAP for width in widths)]
    width = lefts[-1] - _COLUMN_GAP

    def line(cells: Sequence[Block]) -> Block:
        shapes: Block = []
        for cell, left, room, is_right in zip(cells, lefts, widths, flush_right, strict=False):
            spare = room - _width(cell) if is_right else 0
            shapes += moved(cell, left + spare - bounds_of(cell).left, 0) if cell else []
        return shapes

    head, *lines = map(line, blocks)
    heights = [_height(x) + _ROW_GAP for x in (head, *lines)]
    scale = min(_ROOM.width / width, _LARGEST_TABLE, _ROOM.height / sum(heights))
    scale = min(max(scale, _LEAST_PX / _PX), _ROOM.width / width)
    pages = list(_pages(heights[1:], _ROOM.height / scale - heights[0]))
    slides = []
    for page in pages:
        shapes, y = [], 0.0
        for name, row in [("header", head), *((f"row-{i + 1}", lines[i]) for i in page)]:
            centre = y + (_height(row) + _ROW_GAP) / 2
            shapes += grouped(name, moved(row, 0, centre - bounds_of(row).centre[1]))
            y += _height(row) + _ROW_GAP
            colour, weight = (LIGHT.ink, 2.0) if row is head else (LIGHT.faint, 1.0)
            shapes.append(Line([(0, y), (width, y)], colour, weight))
        top = _ROOM.top if pages[1:] else _SLIDE.centre[1] - scale * y / 2
        shapes = list(moved(shapes, _SLIDE.centre[0] - scale * width / 2, top, scale))
        said = ".\n".join(_said(header, rows[i]) for i in page)
        title = f"Trace table, rows {page[0] + 1:,} to {page[-1] + 1:,} of {len(rows):,}"
        slides.append(Drawing(Scene(shapes, title, said, _SLIDE)))
    return slides


def _cell(content: Content) -> Block:
    if isinstance(content, int):
        return [Line([(0, _PX / 2), (content * _PX, _PX / 2)], LIGHT.ink)] if content else []
    if isinstance(content, tuple):
        grid = tuple(tuple(entry.markup for entry in row) for row in content)
        return list(moved(note_shapes(Note(grid, "ink"), 0, 0, LIGHT), 0, 0, _ENTRY_PX / NOTE_PX))
    return _block(in_lines(content, _LONGEST_LINE), _PX)


def _block(lines: Sequence[Term], size: float) -> Block:
    block: Block = []
    for line in filter(None, (words(term.displayed, size, LIGHT.ink) for term in lines)):
        bounds = bounds_of(line)
        down = bounds_of(block).bottom + size / 3 - bounds.top if block else 0.0
        block += moved(line, -bounds.left, down)
    return block


def _width(block: Block) -> float:
    return bounds_of(block).width if block else 0.0


def _height(block: Block) -> float:
    return max(bounds_of(block).height, _LEAST_ROW)


def _pages(heights: Sequence[float], room: float) -> Iterator[range]:
    start, used = 0, 0.0
    for row, height in enumerate(heights):
        if used + height > room + 1e-6 and row > start:
            yield range(start, row)
            start, used = row, 0.0
        used += height
    yield range(start, len(heights))


def _said(header: Sequence[str], row: Sequence[Content]) -> str:
    def text(content: Content) -> str:
        if isinstance(content, tuple):
            return "; ".join(" ".join(map(str, entries)) for entries in content)
        return "blank" if isinstance(content, int) else content.text

    return ", ".join(f"{name} {text(x)}" for name, x in zip(header, row, strict=True) if x)
