"""One grid in a picture: its numbers or colours, its dashed padding, and its lit cells."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from matplotlib.colors import to_rgb

from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.scene import heat
from chalkgrad.viz.scene.shapes import Bounds, Box, Image, Line, Point, Shape, Text, grouped
from chalkgrad.viz.scene.styling import is_grey, mix
from chalkgrad.viz.stepper.by_entry.layout import NUMBER_PX, TITLE_PX, Slot, title_of
from chalkgrad.viz.stepper.by_entry.moment import RESULT, Moment, Subject
from chalkgrad.viz.themes import Theme

_LIT_WIDTH = 3.0
_DIGITS_DROP = 2.0  # Digits have no descenders, so a centred line of them looks too high.


class Grid:
    """Rows and columns are those of the array, so the padding starts below 0."""

    def __init__(self, slot: Slot, moment: Moment, theme: Theme) -> None:
        self.slot, self._moment, self._theme = slot, moment, theme
        self._array = array = slot.subject.array(moment.op)
        self._which = slot.which(moment)
        part = moment.lit.get(slot.subject)
        is_lit = part is not None and self._which in array.grids(part)
        self._lit = array.cells(part) if part is not None and is_lit else (range(0), range(0))
        self._rows, self._columns = (
            range(-border, n + border) for n, border in zip(array.size, array.border, strict=True)
        )
        if slot.is_enlarged:
            self._rows, self._columns = array.cells(moment.part(0))
        self._colour = theme.gradient if slot.subject.is_gradient else theme.value
        self._colour = theme.highlight if moment.is_update and is_lit else self._colour

    def _cell(self, i: int, j: int) -> Bounds:
        (width, height), corner = self.slot.cell, self.slot.bounds
        left = corner.left + self._columns.index(j) * width
        top = corner.top + self._rows.index(i) * height
        return Bounds(left, top, left + width, top + height)

    def _around(self, rows: range, columns: range) -> Bounds:
        return Bounds.around([self._cell(rows[0], columns[0]), self._cell(rows[-1], columns[-1])])

    @property
    def window(self) -> Bounds | None:
        """What holds the lit cells, if there are any."""
        return self._around(*self._lit) if all(self._lit) else None

    def port(self, lane: float) -> Point:
        """Where a wire meets the window. It runs between two columns if numbers are in its way."""
        window, whole = self.window, self.slot.bounds
        assert window is not None
        is_above = whole.bottom < lane
        y, edge = (window.bottom, whole.bottom) if is_above else (window.top, whole.top)
        is_clear = abs(y - edge) < 1 or self.slot.is_heat or self.slot.subject == Subject(RESULT)
        width = self.slot.cell[0]
        between = window.left + width * (round(window.width / width) // 2)
        between += width * (between < whole.left + 1)  # On the frame it would not be seen.
        return window.centre[0] if is_clear else between, y

    def shapes(self, scale: heat.Scale | None) -> list[Shape]:
        slot, theme = self.slot, self._theme
        colour = self._colour if slot.subject.is_gradient else theme.ink
        colour = theme.muted if slot.is_enlarged else colour
        title = Text(*slot.title, title_of(slot, self._moment), TITLE_PX, colour, face="serif")
        shapes = grouped("title", [title])
        if scale and slot.is_heat:
            shapes += grouped("colours", self._colours(scale))
        else:
            shapes += grouped("lit", self._fills()) + grouped("numbers", self._numbers())
        shapes += grouped("rules", self._rules()) + grouped("window", self._outline())
        return grouped(slot.id, shapes)

    def _is_inside(self, i: int, j: int) -> bool:
        rows, columns = self._array.size
        return 0 <= i < rows and 0 <= j < columns

    def _is_winner(self, i: int, j: int) -> bool:
        winner = self._moment.winner
        if winner is None or self.slot.subject.position != 0 or not all(self._lit):
            return False
        rows, columns = self._array.cells(winner)
        return i in rows and j in columns

    def _fills(self) -> Iterator[Box]:
        theme, moment = self._theme, self._moment
        is_target = self.slot.subject == moment.target
        tint = mix(theme.paper, self._colour, 0.14 if is_grey(theme) else 0.18)
        if is_target and not self.slot.subject.is_gradient:
            tint = theme.roles["output"].fill
        for i, j in product(*self._lit):
            is_used = self._is_inside(i, j) or (self._array.counts_padding and not is_target)
            if self._is_winner(i, j) or (is_used and not (is_target and moment.winner)):
                fill, cell = self._colour if self._is_winner(i, j) else tint, self._cell(i, j)
                size = cell.width - 1, cell.height - 1
                yield Box(*cell.centre, *size, fill, radius=0, id=f"{i},{j}")

    def _numbers(self) -> Iterator[Text]:
        subject, moment, theme = self.slot.subject, self._moment, self._theme
        if subject not in moment.numbers:
            return
        numbers = self._array.grid(moment.numbers[subject], self._which)
        known = moment.known(subject, self._which)
        ink = self._colour if subject.is_gradient or subject.position == RESULT else theme.ink
        for i, j in product(self._rows, self._columns):
            if self._is_inside(i, j) and known[i, j]:
                text = format_number(numbers[i, j], moment.op.names.digits)
                colour = theme.paper if self._is_winner(i, j) else ink
            elif (
                not self._is_inside(i, j) and self._array.counts_padding and not subject.is_gradient
            ):
                text, colour = "0", mix(theme.muted, theme.faint, 0.5)
            else:
                continue
            x, y = self._cell(i, j).centre
            yield Text(x, y + _DIGITS_DROP, text, NUMBER_PX, colour, id=f"{i},{j}")

    def _colours(self, scale: heat.Scale) -> Iterator[Shape]:
        subject, moment, theme = self.slot.subject, self._moment, self._theme
        inside, known = (
            self._around(*map(range, self._array.size)),
            moment.known(subject, self._which),
        )
        if known.any():
            numbers = np.where(known, self._array.grid(moment.numbers[subject], self._which), 0)
            # Wires cross the frame, which is therefore drawn with the other rules.
            yield from (x for x in heat.heat_map(numbers, inside, scale, theme) if x.id != "frame")
        if not known.all():
            cover = np.zeros((*known.shape, 4), np.uint8)
            cover[~known] = np.round(255 * np.array([*to_rgb(heat.off_scale(theme)), 1]))
            yield Image(*inside.centre, inside.width, inside.height, cover, id="not-yet")

    def _rules(self) -> Iterator[Line]:
        """The lines between cells. Those of the padding are dashed."""
        theme, whole = self._theme, self._around(self._rows, self._columns)
        rows = [i for i in self._rows if 0 <= i < self._array.size[0]]
        columns = [j for j in self._columns if 0 <= j < self._array.size[1]]
        corners = product(rows[:1] + rows[-1:], columns[:1] + columns[-1:])
        inside = Bounds.around(self._cell(i, j) for i, j in corners) if rows and columns else None
        if not self.slot.is_heat:
            for i in self._rows[1:]:
                y = self._cell(i, self._columns[0]).top
                solid = inside[::2] if inside and inside.top - 1 < y < inside.bottom + 1 else None
                for start, end, dashed in _pieces(whole[::2], solid):
                    yield Line([(start, y), (end, y)], theme.faint, 1.0, dashed=dashed)
            for j in self._columns[1:]:
                x = self._cell(self._rows[0], j).left
                solid = inside[1::2] if inside and inside.left - 1 < x < inside.right + 1 else None
                for start, end, dashed in _pieces(whole[1::2], solid):
                    yield Line([(x, start), (x, end)], theme.faint, 1.0, dashed=dashed)
        if inside != whole:
            yield _rectangle(whole, theme.wire, 1.2, dashed=True)
        if inside:
            yield _rectangle(inside, theme.wire, 1.5)

    def _outline(self) -> Iterator[Line]:
        if window := self.window:
            colour = self._colour
            if self.slot.is_heat:  # It must stand out from every colour, however small it is.
                window = Bounds.around([window, Bounds.centred(*window.centre, 8, 8)])
                colour = self._theme.ink
                yield _rectangle(window, self._theme.paper, 2 * _LIT_WIDTH)
            yield _rectangle(window, colour, _LIT_WIDTH)


def _pieces(
    whole: tuple[float, ...], solid: tuple[float, ...] | None
) -> list[tuple[float, float, bool]]:
    """The start and end of each piece of a rule, and whether it is dashed."""
    start, end = solid or (whole[0], whole[0])
    pieces = [(whole[0], start, True), (start, end, False), (end, whole[1], True)]
    return [piece for piece in pieces if piece[1] - piece[0] > 1]


def _rectangle(at: Bounds, colour: str, width: float, dashed: bool = False) -> Line:
    left, top, right, bottom = at
    start = at.centre[0], top
    corners = [(right, top), (right, bottom), (left, bottom), (left, top)]
    return Line([start, *corners, start], colour, width, dashed=dashed)
