"""Painting cards and wires in the colours that the user chose, in any view."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from chalkgrad.viz.layout.cards import LIT_WIDTH
from chalkgrad.viz.layout.schematic import Card, Schematic, Wire
from chalkgrad.viz.scene.shapes import Box, Line, Shape, Text, enclosing
from chalkgrad.viz.scene.styling import mix
from chalkgrad.viz.scene.tints import look_in
from chalkgrad.viz.themes import Theme

_HALO_WIDTH, _HALO_OPACITY = 12.0, 0.35


def with_colors(shapes: Iterable[Shape], schematic: Schematic, theme: Theme) -> Iterator[Shape]:
    """The shapes, with those of each card and wire that has a ``color`` painted in it."""
    colored = {name: part for name, part in schematic.parts().items() if part.color}
    for shape in shapes:
        name = next((x for x in enclosing(shape.id) if x in colored), "") if colored else ""
        if name and isinstance(shape, Box) and _is_outline(shape, name):
            yield _box(shape, colored[name], theme)
        elif name and isinstance(shape, Line) and isinstance(colored[name], Wire):
            yield from _line(shape, colored[name].color, theme)
        elif name and isinstance(shape, Text) and shape.color == theme.roles["parameter"].stroke:
            yield replace(shape, color=theme.ink)  # This weight's blue would clash with its edge.
        else:
            yield shape


def _is_outline(box: Box, group: str) -> bool:
    """Other boxes are a worksheet's blanks or the frames of heat maps."""
    return box.id == group or box.id.endswith(("/outline", "/activation"))


def _box(box: Box, part: Card | Wire, theme: Theme) -> Box:
    look = look_in(part.color, theme)
    if part.lit:  # The outline says that it is lit.
        return replace(box, fill=look.fill)
    if part.dimmed:
        fill, stroke = (mix(theme.paper, color, 0.4) for color in (look.fill, look.stroke))
        return replace(box, fill=fill, stroke=stroke)
    width = max(box.stroke_width, look.width)
    return replace(box, fill=look.fill, stroke=look.stroke, stroke_width=width)


def _line(line: Line, color: str, theme: Theme) -> list[Line]:
    """If a line's colour has a meaning already, such as a weight's sign, it gets a halo instead."""
    color = look_in(color, theme).stroke
    if line.color in (theme.wire, mix(theme.paper, theme.wire, 0.7)):
        return [replace(line, color=color, width=LIT_WIDTH)]
    width = line.width + _HALO_WIDTH
    halo = replace(line, color=color, width=width, head=False, dashed=False, opacity=_HALO_OPACITY)
    return [halo, line]
