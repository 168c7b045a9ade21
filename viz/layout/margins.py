"""The words around a graph: a title above it, and a caption and a legend below."""

from collections.abc import Iterator, Sequence

from chalkgrad.viz.formula.markup import wrapped
from chalkgrad.viz.layout.cards import LIT_WIDTH, NOTE_PX, color_of, note_shapes, note_size
from chalkgrad.viz.layout.columns import Size
from chalkgrad.viz.layout.schematic import Key, Note
from chalkgrad.viz.layout.thumbnails import ramp_shapes
from chalkgrad.viz.scene import legend
from chalkgrad.viz.scene.shapes import Box, Shape, Text, measure
from chalkgrad.viz.scene.styling import bounds_of
from chalkgrad.viz.themes import LIGHT, Theme

HEADING_PX, CAPTION_PX = 38.0, 30.0

_HEADING_LETTERS = 90
_CAPTION_GAP = 12.0
_SWATCH = 34.0, 22.0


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


def _sample(key: Key, theme: Theme) -> list[Shape]:
    if key.is_ramp:
        return ramp_shapes(theme)
    if key.sample.text:
        return note_shapes(key.sample, 0, 0, theme)
    if not key.role:
        return [Box(0, 0, *_SWATCH, None, color_of(key.sample.tone, theme), LIT_WIDTH, radius=5)]
    look = theme.roles[key.role]
    shifts = (2.5, -2.5) if key.role == "folded" else (0.0,)  # a fold is a stack
    return [Box(x, -x, *_SWATCH, look.fill, look.stroke, look.width, 5, key.dashed) for x in shifts]


def legend_shapes(keys: Sequence[Key], limit: float, theme: Theme) -> list[Shape]:
    """A legend, centred below the origin."""
    painted = [legend.Key(key.meaning, _sample(key, theme)) for key in keys]
    return legend.legend(painted, limit, theme.muted, NOTE_PX)


def legend_size(keys: Sequence[Key], limit: float) -> Size:
    if not keys:
        return 0.0, 0.0
    bounds = bounds_of(legend_shapes(keys, limit, LIGHT))  # Every theme takes the same room.
    return bounds.width, bounds.top + bounds.bottom
