"""Boxes to write answers in. Their size follows from ``digits`` alone, and gives nothing away."""

import re

from chalkgrad.viz.layout.columns import Size
from chalkgrad.viz.scene.shapes import Bounds, Box, Line, Shape, Text, measure
from chalkgrad.viz.scene.styling import mix
from chalkgrad.viz.themes import Theme

BLANK = "□"  # an empty box, in a description, DOT and Mermaid
HEIGHT = 46.0  # of a box and the space around it

ANSWER_PX, _PREFIX_PX = 24.0, 26.0
_SPACE, _PREFIX_WIDTH, _BRACKET = 3.0, 29.0, 7.0

Entries = str | tuple[tuple[str, ...], ...]


def box_width(digits: int) -> float:
    return ANSWER_PX * (3.0 + digits / 2) + 2 * _SPACE


def fitting(written: str, number: float, digits: int) -> str:
    """A number as it is written, or as 1.23e-5 if that is too long for its box."""
    short = (re.sub(r"e\+?(-?)0?", r"e\1", f"{number:.{d}e}") for d in reversed(range(digits)))
    choices = [written, *(re.sub("^-", "−", text) for text in short)]
    room = box_width(digits) - 4 * _SPACE
    return next((x for x in choices if measure(x, ANSWER_PX, "serif")[0] <= room), choices[-1])


def boxes_size(entries: Entries, prefix: str, digits: int) -> Size:
    before = _PREFIX_WIDTH if prefix else 0.0
    if isinstance(entries, str):
        return before + box_width(digits), HEIGHT
    return before + len(entries[0]) * box_width(digits) + 2 * _BRACKET, len(entries) * HEIGHT + 8


def boxes(
    entries: Entries, prefix: str, digits: int, x: float, y: float, color: str, theme: Theme
) -> list[Shape]:
    """A box for each entry, centred on (x, y). In a key, the answer is in it and it is tinted."""
    left, top, right, bottom = Bounds.centred(x, y, *boxes_size(entries, prefix, digits))
    shapes: list[Shape] = []
    if prefix.strip():
        shapes.append(Text(left, y, prefix.strip(), _PREFIX_PX, color, "left", face="serif"))
    left += _PREFIX_WIDTH if prefix else 0.0
    if not isinstance(entries, str):
        for side, lip in ((left + 1, 5), (right - 1, -5)):
            corners = [(side, top + 3), (side, bottom - 3)]
            shapes.append(
                Line([(side + lip, top + 3), *corners, (side + lip, bottom - 3)], color, 1.3)
            )
        left, top = left + _BRACKET, top + 4
    step = box_width(digits)
    for i, row in enumerate(((entries,),) if isinstance(entries, str) else entries):
        for j, entry in enumerate(row):
            at = left + step * (j + 0.5), top + HEIGHT * (i + 0.5)
            fill = theme.paper if entry == BLANK else mix(theme.paper, color, 0.1)
            shapes.append(Box(*at, step - 2 * _SPACE, HEIGHT - 2 * _SPACE, fill, color, 1.5, 4))
            if entry != BLANK:
                shapes.append(Text(*at, entry, ANSWER_PX, color, face="serif"))
    return shapes
