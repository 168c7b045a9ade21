"""How large a card is, and the shapes that draw it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from chalkgrad.viz.layout.answer_boxes import boxes, boxes_size
from chalkgrad.viz.layout.columns import Size
from chalkgrad.viz.layout.schematic import Card, Grid, Note, Tone
from chalkgrad.viz.layout.thumbnails import Thumbnail
from chalkgrad.viz.scene.fonts import Face
from chalkgrad.viz.scene.shapes import Bounds, Box, Line, Shape, Text, grouped, measure
from chalkgrad.viz.themes import Theme

TITLE_PX, GATE_PX, NUMBER_PX, NOTE_PX = 34.0, 30.0, 26.0, 24.0
WIRE_WIDTH, LIT_WIDTH = 2.0, 3.6
CLEARANCE = 5.0  # between a wire and the text beside it

_FORMULA_PX = 28.0
_PADDING = (16.0, 9.0)
_ROW_GAP = 2.5
_GATE = 58.0  # the smallest diameter
_STACK = 5.0  # how far each card of a stack shows behind the one before
_ENTRY_GAP, _BRACKET, _ROW = 18.0, 10.0, NOTE_PX + 4  # in a matrix
_TAIL_PADDING = 11.0
_ARROW = 24.0  # room for the arrow into a circuit's output


class Room(NamedTuple):
    """The sizes of a card's parts. Only a circuit's cards have more than a body."""

    body: Size
    beside: Size = (0.0, 0.0)  # the larger of the texts on either side of the outgoing wire
    end: Size = (0.0, 0.0)  # the box that names an output


class Place(NamedTuple):
    """Where a card's parts are. ``tail`` is the stretch of wire that carries its numbers."""

    body: Bounds
    tail: Bounds
    end: Bounds

    @classmethod
    def of_box(cls, body: Bounds) -> "Place":
        """For a card that is only a body, as all are outside a circuit."""
        nothing = Bounds.centred(*body.centre, 0, 0)
        return cls(body, nothing, nothing)


def largest(*sizes: Size) -> Size:
    return max(width for width, _ in sizes), max(height for _, height in sizes)


def room_for(card: Card) -> Room:
    if card.gate is None:
        return Room(_box_size(card))
    name, value, gradient = _circuit_texts(card)
    above = measure(name, GATE_PX, "serif"), note_size(value)
    beside = largest((above[0][0] + above[1][0], largest(*above)[1]), note_size(gradient))
    if not card.gate:
        return Room(_name_size(card.title), beside)
    width, height = measure(card.gate, GATE_PX, "serif")
    diameter = max(_GATE, height + 20)
    gate = (diameter if width < diameter - 14 else width + 28, diameter)
    if card.role != "output":
        return Room(gate, beside)
    return Room(gate, beside, _name_size(card.title) if card.title else (1.0, 1.0))


def tail_length(room: Room, down: bool) -> float:
    """How much wire a circuit's card needs after its body."""
    length = room.beside[down] + 2 * _TAIL_PADDING if room.beside[0] else 0.0
    return length + (_ARROW if room.end[0] else 0.0)


def _name_size(title: str) -> Size:
    width, height = measure(title, TITLE_PX)
    return max(width + 24, 56), max(height + 16, 52)


def _box_size(card: Card) -> Size:
    rows = [measure(card.title, TITLE_PX), *map(_row_size, _rows(card))]
    stack = 2 * _STACK if card.stacked else 0.0
    width = max(largest(*rows)[0] + 2 * _PADDING[0], 76) + stack
    height = sum(height for _, height in rows) + _ROW_GAP * (len(rows) - 1)
    return width, max(height + 2 * _PADDING[1], 62) + stack


def _rows(card: Card) -> list[dict[str, Note]]:
    """The notes under the title, by their ids. A gradient's heat map is beside the value's."""
    notes = {name: getattr(card, name) for name in ("formula", "detail", "value", "gradient")}
    maps = {name: note for name, note in notes.items() if isinstance(note.text, Thumbnail)}
    rows = [{name: note} for name, note in notes.items() if note.text and name not in maps]
    return [*rows, maps] if maps else rows


def _row_size(row: dict[str, Note]) -> Size:
    width, height = largest(*map(note_size, row.values()))
    return len(row) * (width + _ENTRY_GAP) - _ENTRY_GAP, height


def _circuit_texts(card: Card) -> tuple[str, Note, Note]:
    """The name that stands on the wire, if it has no box, then the value and the gradient."""
    value = card.value if card.value.text else card.detail
    if not (card.gate and card.title and card.role != "output"):
        return "", value, card.gradient
    equals = " = " if isinstance(card.value.text, str) and card.value.text else "  "
    return card.title + (equals if value.text else ""), value, card.gradient


def _font(note: Note) -> tuple[float, Face]:
    """Numbers are set like maths, and words in the sans serif of slides."""
    if note.tone == "ink":
        return _FORMULA_PX, "serif"
    words = isinstance(note.text, str) and re.search(r"[^\W\d]{2}", note.text)
    if note.tone in ("value", "gradient") or not words:
        return (NOTE_PX if note.tone == "muted" else NUMBER_PX), "serif"
    return NOTE_PX, "sans"


def note_size(note: Note) -> Size:
    if note.boxed and isinstance(note.text, str | tuple):
        return boxes_size(note.text, note.prefix, note.boxed)
    if isinstance(note.text, str):
        return measure(note.text, *_font(note))
    if isinstance(note.text, Thumbnail):
        return note.text.size(note.prefix)
    widths = _column_widths(note.text)
    width = sum(widths) + _ENTRY_GAP * (len(widths) - 1) + 2 * _BRACKET
    return width + _prefix_width(note), _ROW * len(note.text) + 6


def _prefix_width(note: Note) -> float:
    return measure(note.prefix, NUMBER_PX, "serif")[0]


def _column_widths(grid: Grid) -> list[float]:
    columns = zip(*grid, strict=True)
    return [max(measure(entry, NOTE_PX, "serif")[0] for entry in column) for column in columns]


def color_of(tone: Tone, theme: Theme) -> str:
    color: str = getattr(theme, tone)
    return color


def note_shapes(note: Note, x: float, y: float, theme: Theme, dimmed: bool = False) -> list[Shape]:
    """A note centred on (x, y)."""
    color = color_of("faint" if dimmed else note.tone, theme)
    if note.boxed and isinstance(note.text, str | tuple):
        return boxes(note.text, note.prefix, note.boxed, x, y, color, theme)
    if isinstance(note.text, str):
        size, face = _font(note)
        return [Text(x, y, note.text, size, color, face=face)] if note.text else []
    if isinstance(note.text, Thumbnail):
        return note.text.shapes(note.prefix, x, y, color, theme)
    left, top, right, bottom = Bounds.centred(x, y, *note_size(note))
    prefix = Text(left, y, note.prefix, NUMBER_PX, color, "left", face="serif")
    left, top, bottom = left + _prefix_width(note), top + 2, bottom - 2
    shapes: list[Shape] = [
        Line([(side + lip, top), (side, top), (side, bottom), (side + lip, bottom)], color, 1.3)
        for side, lip in ((left + 1, 5), (right - 1, -5))
    ]
    edge = left + _BRACKET
    for column, width in zip(zip(*note.text, strict=True), _column_widths(note.text), strict=True):
        edge += width
        for i, entry in enumerate(column):
            middle = top + 2 + _ROW * (i + 0.5)
            shapes.append(Text(edge, middle, entry, NOTE_PX, color, "right", face="serif"))
        edge += _ENTRY_GAP
    return [prefix, *shapes] if note.prefix else shapes


def card_shapes(card: Card, place: Place, theme: Theme, down: bool) -> Iterator[Shape]:
    ink = theme.faint if card.dimmed else theme.ink
    if card.gate is None:
        yield from _box_shapes(card, place.body, ink, theme)
        return
    if card.gate:
        ring = _outline(card, "result", place.body, theme, radius=min(_sides(place.body)) / 2)
        sign = Text(*place.body.centre, card.gate, GATE_PX, ink, face="serif", id="sign")
        yield from grouped("gate", [ring, sign])
    named = place.end if card.gate else place.body
    if not card.gate or (card.role == "output" and card.title):
        yield _outline(card, card.role, named, theme)
        yield Text(*named.centre, card.title, TITLE_PX, ink, id="name")
    yield from _tail_shapes(card, place.tail, ink, theme, down)


def _sides(bounds: Bounds) -> Size:
    return bounds.width, bounds.height


def _outline(card: Card, role: str, at: Bounds, theme: Theme, radius: float = 9.0) -> Box:
    look = theme.roles[role]
    fill, stroke, width = look.fill, look.stroke, look.width
    if card.dimmed:
        fill, stroke, width = theme.roles["result"].fill, theme.faint, 1.6
    if card.lit:
        stroke, width = color_of(card.lit, theme), max(LIT_WIDTH, width + 1.5)
    return Box(
        *at.centre, *_sides(at), fill, stroke, width, radius, dashed=card.shared, id="outline"
    )


def _box_shapes(card: Card, body: Bounds, ink: str, theme: Theme) -> Iterator[Shape]:
    if card.stacked:
        (x, y), size = body.centre, _sides(body.grown(-_STACK))
        for shift in (_STACK, 0.0):
            yield _outline(card, card.role, Bounds.centred(x + shift, y - shift, *size), theme)
        body = Bounds.centred(x - _STACK, y + _STACK, *size)
    yield _outline(card, card.role, body, theme)
    x, middle = body.centre
    rows = _rows(card)
    title_height = measure(card.title, TITLE_PX)[1]
    y = middle - (title_height + sum(_row_size(row)[1] + _ROW_GAP for row in rows)) / 2
    yield Text(x, y, card.title, TITLE_PX, ink, valign="top", id="name")
    y += title_height
    for row in rows:
        height = _row_size(row)[1]
        # The card's width places the notes, so they stay put as their texts change.
        step = (body.width - 2 * _PADDING[0] + _ENTRY_GAP) / len(row)
        for i, (name, note) in enumerate(row.items()):
            at = x + step * (i - (len(row) - 1) / 2), y + _ROW_GAP + height / 2
            yield from grouped(name, note_shapes(note, *at, theme, card.dimmed))
        y += _ROW_GAP + height


def _tail_shapes(card: Card, tail: Bounds, ink: str, theme: Theme, down: bool) -> Iterator[Shape]:
    """The value above the wire and the gradient below it; left and right if the wire runs down."""
    name, value, gradient = _circuit_texts(card)
    x, y = tail.centre
    if card.gate and card.role == "output":
        x, y = (x, y - _ARROW / 2) if down else (x - _ARROW / 2, y)
    name_width, name_height = measure(name, GATE_PX, "serif")
    width, height = note_size(value)
    if down:
        right, middle = x - 2 * CLEARANCE, y
    else:
        right, middle = x + width / 2, y - CLEARANCE - max(height, name_height) / 2
    if name:  # It keeps its place, however the number after it changes from frame to frame.
        left = tail.left + (0.0 if down else _TAIL_PADDING)
        yield Text(left, middle, name, GATE_PX, ink, "left", face="serif", id="name")
        right = left + name_width + width
    # A name is larger than its number, which drops to share its baseline.
    drop = (
        (GATE_PX - NUMBER_PX) / 4
        if name and isinstance(value.text, str) and not value.boxed
        else 0.0
    )
    above = note_shapes(value, right - width / 2, middle + drop, theme, card.dimmed)
    yield from grouped("value" if card.value.text else "detail", above)
    width, height = note_size(gradient)
    if value.boxed and gradient.boxed and not down:  # One box stands under the other.
        x = min(right, tail.right - _TAIL_PADDING) - width / 2 if name else x
    x, y = (x + 2 * CLEARANCE + width / 2, y) if down else (x, y + CLEARANCE + 2 + height / 2)
    yield from grouped("gradient", note_shapes(gradient, x, y, theme, card.dimmed))
