"""A step's explanation, typeset under the graph."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.layout.cards import NOTE_PX, color_of, note_shapes
from chalkgrad.viz.layout.schematic import Note, Tone
from chalkgrad.viz.scene.shapes import LEGIBLE_PX, Bounds, Shape, Text
from chalkgrad.viz.scene.styling import bounds_of, fitted, moved
from chalkgrad.viz.stepper.array_working import Piece, split_at_now
from chalkgrad.viz.stepper.step import Explanation
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.card_numbers import entries, is_small

_EQUATION_PX, _REASON_PX, _ENTRY_PX = 48.0, 36.0, 30.0
_EQUATION_ROOM, _ROW_GAP, _WIDE_GAP = 120.0, 14.0, 70.0

Group = list[Shape]  # shapes that move together


def _in_a_row(groups: Sequence[Group], gap: float) -> Group:
    row: Group = []
    x = 0.0
    for group in filter(None, groups):
        bounds = bounds_of(group)
        row += moved(group, x - bounds.left, 0)
        x += bounds.width + gap
    return row


def _words(text: str, size: float, colour: str) -> Group:
    """A line whose fraction bars and equals signs lie at y = 0."""
    if not text:
        return []
    line = Text(0, 0, text, size, colour, face="serif")
    _, _, baseline = next(line.lines())
    return [replace(line, y=size / 4 - baseline)]


def _matrices(row: Sequence[Piece], digits: int, tone: Tone, theme: Theme) -> Iterator[Group]:
    for i, piece in enumerate(row, 1):
        if isinstance(piece, Term):
            yield _words(piece.displayed, _ENTRY_PX + 2, theme.muted)
        else:
            note = Note(entries(piece, digits), tone if i == len(row) else "ink")
            yield list(moved(note_shapes(note, 0, 0, theme), 0, 0, _ENTRY_PX / NOTE_PX))


def caption(said: Explanation, room: Bounds, tone: Tone, digits: int, theme: Theme) -> list[Shape]:
    """The equation, and under it the reason or the entries."""
    equation = _words(said.equation.displayed, _EQUATION_PX, theme.ink)
    now = _words(
        f"now  {said.now.displayed}" if said.now else "", _EQUATION_PX, color_of(tone, theme)
    )
    shapes = _words(said.shapes.displayed if said.shapes else "", _REASON_PX, theme.muted)
    reason = _words(said.reason(lambda term: term.displayed), _REASON_PX, theme.muted)
    if said.entries:  # There is room for only one aside, and the entries show most shapes.
        first = _in_a_row([equation, reason if said.unseen else shapes, now], _WIDE_GAP)
        for row in (said.entries, split_at_now(said.entries)[1] or said.entries):
            second = _in_a_row(list(_matrices(row, digits, tone, theme)), 12)
            if _ENTRY_PX * room.width / bounds_of(second).width >= LEGIBLE_PX:
                break  # Otherwise only the sum is shown, and not how its new term was found.
    else:
        first = _in_a_row([equation, now], _WIDE_GAP)
        second = _in_a_row([shapes, reason], _WIDE_GAP)

    # The equation keeps its height from step to step, unless matrices need the room.
    x, axis = room.centre[0], room.top + _EQUATION_ROOM / 2
    stacked = _centred(first, room.width, x, axis)
    if second:
        second = _centred(second, room.width, x, 0)
        top = max(bounds_of(stacked).bottom, room.top + _EQUATION_ROOM) + _ROW_GAP
        stacked += moved(second, 0, top - bounds_of(second).top)
    bounds = bounds_of(stacked)
    fits = room.top <= bounds.top and bounds.bottom <= room.bottom
    stacked = stacked if fits else list(fitted(stacked, bounds, room))
    is_large = any(not isinstance(x, Term) and not is_small(x.shape) for x in said.entries)
    if is_large and any(isinstance(x, Text) and x.size < LEGIBLE_PX for x in stacked):
        return caption(replace(said, entries=[]), room, tone, digits, theme)
    return stacked


def _centred(row: Group, widest: float, x: float, y: float) -> Group:
    bounds = bounds_of(row)
    scale = min(1.0, widest / bounds.width)
    return list(moved(row, x - scale * bounds.centre[0], y, scale))
