"""The words around a graph: a title above it, and a caption and a legend below."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from chalkgrad.viz.canvas.scene import Box, Shape, Text, measure
from chalkgrad.viz.canvas.styling import even_rows
from chalkgrad.viz.graphs.cards import LIT_WIDTH, NOTE_PX, color_of, note_shapes, note_size
from chalkgrad.viz.graphs.columns import Size
from chalkgrad.viz.graphs.sheet import Key, Note
from chalkgrad.viz.maths.markup import wrapped
from chalkgrad.viz.themes import Theme

HEADING_PX, CAPTION_PX = 38.0, 30.0

_HEADING_LETTERS = 90
_CAPTION_GAP = 12.0
_SWATCH, _SWATCH_GAP, _KEY_GAP, _KEY_ROW = (34.0, 22.0), 10.0, 38.0, 36.0


def heading_size(title: str) -> Size:
    return measure(wrapped(title, _HEADING_LETTERS), HEADING_PX)


def heading_shape(title: str, x: float, top: float, theme: Theme) -> Text:
    return Text(x, top, wrapped(title, _HEADING_LETTERS), HEADING_PX, theme.ink, valign="top")


def _line_size(line: Note) -> Size:
    return measure(line.text, CAPTION_PX) if isinstance(line.text, str) else note_size(line)


def caption_size(caption: Sequence[Note]) -> Size:
    sizes = [_line_size(line) for line in caption]
    height = sum(height + _CAPTION_GAP for _, height in sizes) - _CAPTION_GAP
    return max((width for width, _ in sizes), default=0.0), max(height, 0.0)


def caption_shapes(caption: Sequence[Note], x: float, top: float, theme: Theme) -> Iterator[Shape]:
    for line in caption:
        height = _line_size(line)[1]
        if isinstance(line.text, str):
            yield Text(x, top + height / 2, line.text, CAPTION_PX, color_of(line.tone, theme))
        else:
            yield from note_shapes(line, x, top + height / 2, theme)
        top += height + _CAPTION_GAP


def _sample_width(key: Key) -> float:
    return note_size(key.sample)[0] if key.sample.text else _SWATCH[0]


def _row_width(row: Sequence[Key]) -> float:
    widths = (_sample_width(key) + _SWATCH_GAP + measure(key.meaning, NOTE_PX)[0] for key in row)
    return sum(widths) + _KEY_GAP * (len(row) - 1)


def legend_size(legend: Sequence[Key], limit: float) -> Size:
    rows = even_rows(legend, _row_width, limit)
    return max(map(_row_width, rows), default=0.0), _KEY_ROW * len(rows)


def legend_shapes(
    legend: Sequence[Key], limit: float, centre: float, top: float, theme: Theme
) -> Iterator[Shape]:
    for i, row in enumerate(even_rows(legend, _row_width, limit)):
        x, y = centre - _row_width(row) / 2, top + _KEY_ROW * (i + 0.5)
        for key in row:
            middle = x + _sample_width(key) / 2
            if key.sample.text:
                yield from note_shapes(key.sample, middle, y, theme)
            elif key.role:
                look = theme.roles[key.role]
                swatch = Box(middle, y, *_SWATCH, look.fill, look.stroke, look.width, radius=5)
                swatch = replace(swatch, dashed=key.dashed)
                shifts = (2.5, -2.5) if key.role == "folded" else (0.0,)  # a fold is a stack
                yield from (replace(swatch, x=middle + shift, y=y - shift) for shift in shifts)
            else:
                color = color_of(key.sample.tone, theme)
                yield Box(middle, y, *_SWATCH, None, color, LIT_WIDTH, radius=5)
            words = x + _sample_width(key) + _SWATCH_GAP
            yield Text(words, y, key.meaning, NOTE_PX, theme.muted, "left")
            x += _row_width([key]) + _KEY_GAP
