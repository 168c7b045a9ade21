"""An entry's sum under the grids, in as many lines as it needs."""

from itertools import pairwise

from chalkgrad.viz.formula.notation import ELLIPSIS
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.scene.shapes import LEGIBLE_PX, Bounds, Shape, measure
from chalkgrad.viz.scene.styling import bounds_of, fitted, moved
from chalkgrad.viz.stepper.by_entry.equations import WrittenSum
from chalkgrad.viz.stepper.captions import words
from chalkgrad.viz.themes import Theme

_SIZES = (48.0, 42.0, 36.0, 32.0, 28.0, LEGIBLE_PX)
_REASON_PX, _LEADING = 32.0, 1.3


def sum_caption(
    said: WrittenSum, reason: str, channels: int, room: Bounds, theme: Theme
) -> list[Shape]:
    """The sum at the largest size that fits, with a line for each channel if there is room."""
    why = words(reason, _REASON_PX, theme.muted)
    height = room.height - bounds_of(why).height - 16
    head, tail = f"{said.name.displayed} = ", f" = {_markup(said.value)}"
    for each in (said, said.abridged(12), said.abridged(4)):
        pieces, count = _pieces(each), len(each.terms)
        ways = [[pieces]]
        if channels > 1 and [ELLIPSIS] not in each.terms and count >= 2 * channels:
            ways = [_split(pieces, count // channels, channels), *ways]
        ways += [_split(pieces, -(-count // lines), lines) for lines in range(2, min(count, 5) + 1)]
        texts = [["".join(line) for line in way] for way in ways]
        for lines in texts:
            width = _width(head) + max(map(_width, lines)) + _width(tail)
            largest = min(room.width / width, height / (len(lines) * _LEADING))
            if fitting := [size for size in _sizes_for(lines) if size <= largest]:
                return _placed(head, lines, tail, fitting[0], why, room, theme)
    return _placed(head, texts[0], tail, LEGIBLE_PX, why, room, theme)


def _sizes_for(lines: list[str]) -> tuple[float, ...]:
    """Rather than grow small on one line, a sum takes a second."""
    return _SIZES[:4] if len(lines) == 1 else _SIZES[2:]


def _pieces(said: WrittenSum) -> list[str]:
    """Each term, with the signs that go with it. Numbers are set as text, which is far quicker."""
    first, *others = terms = list(map(_markup, said.listed()))
    if any("." in term for term in terms):  # Close up, a product's dot looks like a decimal point.
        first, *others = (term.replace("·", " · ") for term in terms)
    if said.takes_largest:
        pieces = [f"{term}, " for term in (f"max({first}", *others)]
        return [*pieces[:-1], pieces[-1].removesuffix(", ") + ")"]
    pieces = [first, *(f" + {term}" for term in others)]
    if said.divisor:
        pieces[0] = "(" + pieces[0]
        pieces[-1] += f") / {said.divisor}"
    return pieces


def _markup(term: Term) -> str:
    return term.markup if "^" in term.latex or term == ELLIPSIS else term.text


def _split(pieces: list[str], each: int, lines: int) -> list[list[str]]:
    """So many pieces to a line, and all that are left on the last."""
    starts = [*range(0, each * lines, each), len(pieces)]
    return [pieces[a:b] for a, b in pairwise(starts) if pieces[a:b]]


def _width(text: str) -> float:
    return measure(text, 1.0, "serif")[0]


def _placed(
    head: str,
    lines: list[str],
    tail: str,
    size: float,
    why: list[Shape],
    room: Bounds,
    theme: Theme,
) -> list[Shape]:
    def from_left(text: str, x: float, y: float, colour: str) -> list[Shape]:
        return list(moved(words(text, size, colour), x + size * _width(text) / 2, y))

    shapes = from_left(head, -size * _width(head), 0, theme.ink)
    for row, line in enumerate(lines):
        x, y = -size * _width(" + ") * line.startswith(" + "), row * size * _LEADING
        shapes += from_left(line, x, y, theme.ink)
    shapes += from_left(tail, x + size * _width(lines[-1]), y, theme.value)
    bounds = bounds_of(shapes)
    top = bounds.bottom + (26 if len(lines) == 1 else 10)
    shapes += moved(why, bounds.centre[0], top - bounds_of(why).top)
    return list(fitted(shapes, bounds_of(shapes), room))
