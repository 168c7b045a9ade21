"""The boxes and frames of an architecture diagram: their sizes, colours and shapes."""

from collections.abc import Iterator

from chalkgrad.viz.layout.cards import LIT_WIDTH, NOTE_PX, color_of
from chalkgrad.viz.layout.columns import Size
from chalkgrad.viz.layout.routes import Pen
from chalkgrad.viz.layout.schematic import Card
from chalkgrad.viz.scene.shapes import Bounds, Box, Line, Shape, Text, circle, measure
from chalkgrad.viz.scene.styling import is_grey, mix
from chalkgrad.viz.themes import Look, Theme

FRAME_PADDING = 14.0
FRAME_HEADING = 44.0  # the band that holds a frame's title

_TITLE_PX, _FRAME_PX = 28.0, 26.0
_GATE, _ARM = 42.0, 12.0  # a gate's diameter, and half the width of its +
_ROW_GAP = 3.0
_TINT = 0.2
# Places in a theme's palette. Two kinds share one only if they seldom meet.
_COLOURS = {
    "linear": 0,
    "normalization": 1,
    "convolution": 2,
    "pooling": 3,
    "embedding": 3,
    "block": 4,
    "attention": 5,
    "recurrent": 5,
    "loss": 5,
}


def is_layer(card: Card) -> bool:
    """Whether the card is a coloured box, rather than a small one for an op or an activation."""
    return card.kind in _COLOURS


def _rows(card: Card) -> list[tuple[str, str, float]]:
    """The id, the text and the size of each thing that a card says."""
    name, *settings = card.title.split("\n")
    size = _TITLE_PX if is_layer(card) or card.role in ("input", "output") else NOTE_PX
    rows = [("name", name, size), ("settings", "\n".join(settings), NOTE_PX)]
    rows += [("detail", str(card.detail.text), NOTE_PX), ("value", str(card.value.text), NOTE_PX)]
    return [row for row in rows if row[1]]


def _text_size(card: Card) -> Size:
    sizes = [measure(text, size) for _, text, size in _rows(card)] or [(0.0, 0.0)]
    return max(width for width, _ in sizes), sum(h + _ROW_GAP for _, h in sizes) - _ROW_GAP


def block_size(card: Card) -> Size:
    if card.gate:
        return _GATE, _GATE
    width, height = _text_size(card)
    return max(width + 24, 48), height + (22 if is_layer(card) else 18)


def _look(card: Card, theme: Theme) -> Look:
    if not is_layer(card) or is_grey(theme):
        return theme.roles[card.role]
    colour = theme.palette[_COLOURS[card.kind] % len(theme.palette)]
    return Look(mix(theme.paper, colour, _TINT), colour)


def block_shapes(card: Card, body: Bounds, theme: Theme) -> Iterator[Shape]:
    look, (x, y) = _look(card, theme), body.centre
    stroke, width = look.stroke, look.width
    if card.lit:
        stroke, width = color_of(card.lit, theme), LIT_WIDTH + 1
    if card.gate:
        yield circle(x, y, _GATE / 2, look.fill, stroke, width)
        arm = _ARM * 0.75
        arms = [(_ARM, 0.0), (0.0, _ARM)] if card.gate == "+" else [(arm, arm), (arm, -arm)]
        for dx, dy in arms:
            yield Line([(x - dx, y - dy), (x + dx, y + dy)], theme.ink, 2.4, id="sign")
        return
    if card.kind != "ellipsis" or card.lit:
        radius = 9.0 if is_layer(card) else 14.0
        size = body.width, body.height
        yield Box(x, y, *size, look.fill, stroke, width, radius, card.shared, id="outline")
    y -= _text_size(card)[1] / 2
    for name, text, px in _rows(card):
        colour = theme.ink if name in ("name", "settings") else theme.muted
        yield Text(x, y, text, px, colour, valign="top", id=name)
        y += measure(text, px)[1] + _ROW_GAP


def frame_length(title: str) -> float:
    """The length of the shortest frame that holds this title."""
    return measure(title, _FRAME_PX)[0] + 2 * FRAME_PADDING


def frame_shapes(title: str, pieces: list[Bounds], theme: Theme, down: bool) -> Iterator[Shape]:
    """A frame that goes on in the next row is left open at that end."""
    for number, piece in enumerate(pieces):
        left, top, right, bottom = (piece[i] for i in ((1, 0, 3, 2) if down else (0, 1, 2, 3)))
        middle = (left + right) / 2
        for end, is_closed in ((left, number == 0), (right, number == len(pieces) - 1)):
            pen = Pen((middle, top))
            if is_closed:
                pen.turn_through((end, top), (end, bottom), (middle, bottom))
            else:
                pen.line_to((end, top))
                pen.skip_to((middle, bottom))
                pen.line_to((end, bottom))
            for stroke in pen.strokes:
                points = [(y, x) for x, y in stroke] if down else stroke
                name = f"outline/{number}"
                yield Line(points, theme.muted, 1.5, curved=True, dashed=True, id=name)
    # The title is in the first piece that has room for it.
    lengths = [piece.height if down else piece.width for piece in pieces]
    piece = pieces[next((i for i, n in enumerate(lengths) if n + 1 >= frame_length(title)), 0)]
    inset = FRAME_HEADING / 2
    if down:
        x, y = piece.left + inset, piece.top + FRAME_PADDING
        yield Text(x, y, title, _FRAME_PX, theme.ink, "right", angle=90, id="name")
    else:
        x, y = piece.left + FRAME_PADDING, piece.top + inset
        yield Text(x, y, title, _FRAME_PX, theme.ink, "left", id="name")
