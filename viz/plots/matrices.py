"""A matrix as coloured cells, with its numbers if they can be read and a colour bar if not."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, Unpack

import numpy as np
from matplotlib.axes import Axes

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.formula.terms import format_number, format_shape
from chalkgrad.viz.plots.arguments import numbers, texts
from chalkgrad.viz.plots.array_panels import GAP, ArrayPanel, color_bar, range_in_words, scale_for
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.matrix_parts import Mask, masks, outline
from chalkgrad.viz.plots.number_formats import check_precision, written_alike
from chalkgrad.viz.plots.options import Labelled, with_shared_options
from chalkgrad.viz.plots.panel import Handles, Room
from chalkgrad.viz.plots.style import TICK_PX, Style, has_maths
from chalkgrad.viz.plots.ticks import round_ticks
from chalkgrad.viz.scene import heat
from chalkgrad.viz.scene.heat import BEHIND_TEXT, Scale, finite_range, heat_map, ink_on
from chalkgrad.viz.scene.shapes import (
    LEGIBLE_PX,
    Bounds,
    Image,
    Line,
    Shape,
    Text,
    grouped,
    measure,
)
from chalkgrad.viz.scene.styling import is_grey, mix
from chalkgrad.viz.themes import Theme

_CELL, _NUMBER_PX, _NAME_PX = 84.0, 34.0, 30.0  # where there is room
_PADDING = 13.0  # in a cell, around its number
_WIDEST, _TALLEST, _THINNEST = 1700.0, 900.0, 260.0  # of the frame
_NAMED_CELL, _RULED_CELL = 42.0, 22.0
_LONGEST_NAME = 28  # characters
_MOST_NUMBERED = 26, 60  # More rows or columns never have room for their numbers.
_MOST_IN_TEXT = 16


@with_shared_options
def matrix(
    A: Any,
    rows: Sequence[object] | None = None,
    columns: Sequence[object] | None = None,
    *,
    highlight: Any = None,
    values: bool = True,
    limits: Any = None,
    digits: int | None = None,
    decimals: int | None = None,
    **options: Unpack[Labelled],
) -> Plot:
    """A matrix or a vector as a heat map, with its numbers in the cells.

    If the numbers would be too small to read, a colour bar takes their place.

    A          an array, a tensor, nested lists or a DataFrame
    rows       a name for each row. A vector is drawn as a row, unless you give only these.
    columns    a name for each column. A DataFrame brings its own names.
    highlight  what to outline: an index such as (1, 2) or np.s_[0:2, 1:3], the name of a row or a
               column, a boolean mask, or a list of those
    values     False leaves the numbers out
    limits     the numbers at the two ends of the colour scale, as (low, high). Give several
               matrices the same limits to compare them.
    digits     how many significant digits the largest entry gets. The others get as many decimals.
    decimals   how many decimals every entry gets, in place of ``digits``

    >>> cg.plot.matrix([[8, 2], [1, 9]], ["cat", "dog"], ["cat", "dog"], highlight=(0, 1))
    A 2 × 2 matrix, with the highlighted entries in brackets.
         cat  dog
    cat    8  [2]
    dog    1    9
    <Drawing 'Plot'; try .show() or .save('figure.svg')>
    """
    if hasattr(A, "to_numpy") and hasattr(A, "index"):  # a DataFrame or a Series
        is_frame = hasattr(A, "columns")
        rows = A.index if rows is None and (is_frame or columns is None) else rows
        columns = A.columns if columns is None and is_frame else columns
    array = np.atleast_1d(numbers(A, "A"))
    if not array.size or math.prod(array.shape[:-2]) != 1:
        hint = "; pick one with A[0], or use plot.images" if array.size else ""
        raise ValueError(f"A must be a matrix or a vector, but has shape {array.shape}{hint}")
    shape = array.shape[-2:]
    is_column = array.ndim == 1 and rows is not None and columns is None
    array = array.reshape(-1, 1 if is_column else shape[-1])
    row_names = texts(rows, "rows", array.shape[0], "rows")
    column_names = texts(columns, "columns", array.shape[1], "columns")
    parts = masks(highlight, shape, row_names, column_names)
    given: dict[str, Any] = dict(options)
    panel = Matrix(
        array,
        scale_for(array, limits),
        _written(array, digits, decimals) if values else (),
        tuple(map(_shortened, row_names)),
        tuple(map(_shortened, column_names)),
        tuple(mask.reshape(array.shape) for mask in parts),
        xlabel=str(given.pop("xlabel", "") or ""),
        ylabel=str(given.pop("ylabel", "") or ""),
    )
    return Plot._of_panels([panel], 1, given)


def _written(array: Array, digits: int | None, decimals: int | None) -> tuple[str, ...]:
    """The entries row by row, with the same decimals. Only an exact zero is written as 0."""
    is_few = all(n <= most for n, most in zip(array.shape, _MOST_NUMBERED, strict=True))
    entries = array.ravel().tolist() if is_few else []
    largest = max(map(abs, finite_range(array)))
    check_precision(3 if digits is None else digits, decimals)
    if decimals is None and 1e-3 <= largest < 1e6:
        finite = np.array([x for x in entries if math.isfinite(x)])
        most = max(0, (digits or 3) - 1 - math.floor(math.log10(largest)))
        exact = (n for n in range(most + 1) if np.allclose(finite.round(n), finite, 1e-6, 0))
        decimals = next(exact, most - (digits is None and largest < 1))
    written = written_alike(entries, digits or 3, decimals)
    pairs = zip(entries, written, strict=True)
    return tuple(text if x and math.isfinite(x) else format_number(x + 0.0) for x, text in pairs)


def _shortened(name: str) -> str:
    is_long = max(map(len, name.split("\n"))) > _LONGEST_NAME and not has_maths(name)
    return name[: _LONGEST_NAME - 1] + "…" if is_long else name


@dataclass(frozen=True, eq=False)
class Matrix(ArrayPanel):
    array: Array
    scale: Scale
    written: tuple[str, ...]  # row by row, or none
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    highlights: tuple[Mask, ...]
    reserved: tuple[str, ...] = ()  # numbers of other frames, for which the cells keep room

    @property
    def kind(self) -> object:
        return Matrix, self.array.shape

    @classmethod
    def steadied(cls, frames: Sequence[Self]) -> Sequence[Self]:
        scale = Scale.spanning([panel.scale for panel in frames])
        widest = max(frames, key=lambda panel: panel._widest_number if panel.written else 0)
        return [
            replace(panel, scale=scale, reserved=widest.written if panel.written else ())
            for panel in frames
        ]

    @cached_property
    def _widest_number(self) -> float:
        """In ems. Digits are all as wide, so one number of each pattern is enough to measure."""
        every = self.written + self.reserved
        patterns = {text.translate(str.maketrans("123456789", "0" * 9)) for text in every}
        return max((measure(text, 1.0, "serif")[0] for text in patterns), default=math.inf)

    def _number_px(self, width: float, height: float) -> float:
        """The size of the numbers in a frame of this size, or 0 if they would be illegible."""
        rows, columns = self.array.shape
        across = (width / columns - _PADDING) / self._widest_number
        size = min(_NUMBER_PX, across, height / rows - _PADDING)
        return size if size >= LEGIBLE_PX + 0.2 else 0.0

    def room(self) -> Room:
        rows, columns = self.array.shape
        down = min(_CELL, _TALLEST / rows)
        needed = self._widest_number * min(_NUMBER_PX, down / 1.8) + 2 * _PADDING
        names = max((measure(name, TICK_PX)[0] + 2 * GAP for name in self.columns), default=0.0)
        across = min(max(down, needed, names if names < 2 * down else 0), _WIDEST / columns)
        width, height = across * columns, min(down, 1.2 * across) * rows
        if not self._number_px(width, height):
            side = min(down, 0.9 * _WIDEST / columns)
            width = _side(columns, side, 0.9 * _WIDEST if self.columns else _THINNEST)
            height = _side(rows, side, _TALLEST if self.rows else _THINNEST)
        return Room(width=width, height=height, shrinks=True)

    def draw(self, ax: Axes, style: Style) -> Handles:
        # As with imshow, entry (i, j) is at x = j and y = i, for whatever the user adds.
        ax.set(xlim=(-0.5, self.array.shape[1] - 0.5), ylim=(self.array.shape[0] - 0.5, -0.5))
        return super().draw(ax, style)

    def inside(self, frame: Bounds, theme: Theme) -> list[Shape]:
        if size := self._number_px(frame.width, frame.height):
            cells = list(self._numbered_cells(frame, size, theme))
        else:
            cells = heat_map(self.array, frame, self.scale, theme)
        shapes = [cells[0], *grouped("rules", self._rules(frame, theme)), *cells[1:]]
        for i, mask in enumerate(self.highlights):
            shapes += grouped(f"highlight-{i}", outline(mask, frame, theme))
        return shapes

    def _numbered_cells(self, frame: Bounds, size: float, theme: Theme) -> Iterator[Shape]:
        rows, columns = self.array.shape
        pixels = self.scale.pixels(self.array, theme)
        if is_grey(theme):  # The numbers tell the sign, so a pale grey can tell the size.
            sizes = Scale(0.0, max(-self.scale.low, self.scale.high))
            pixels = sizes.pixels(np.abs(self.array), theme, BEHIND_TEXT)
        yield Image(*frame.centre, frame.width, frame.height, pixels, id="cells")
        yield heat.frame(frame, theme.wire)
        fills = [f"#{rgb.tobytes().hex()}" for rgb in pixels.reshape(-1, 3)]
        inks = {fill: ink_on(fill, theme) for fill in set(fills)}
        for (i, j), text, fill in zip(np.ndindex(rows, columns), self.written, fills, strict=True):
            x, y = (j + 0.5) * frame.width / columns, (i + 0.5) * frame.height / rows
            yield Text(x, y, text, size, inks[fill], face="serif", id=f"entry-{i}-{j}")

    def _rules(self, frame: Bounds, theme: Theme) -> Iterator[Line]:
        rows, columns = self.array.shape
        color = mix(theme.paper, theme.faint, 0.6)
        if frame.height / rows >= _RULED_CELL:
            for y in np.linspace(0, frame.height, rows + 1)[1:-1].tolist():
                yield Line([(0, y), (frame.width, y)], color, 1.0)
        if frame.width / columns >= _RULED_CELL:
            for x in np.linspace(0, frame.width, columns + 1)[1:-1].tolist():
                yield Line([(x, 0), (x, frame.height)], color, 1.0)

    def around(self, frame: Bounds, theme: Theme) -> list[Shape]:
        has_numbers = bool(self._number_px(frame.width, frame.height))
        names: list[Shape] = [*self._names(frame, not has_numbers, theme)]
        bar = [] if has_numbers else color_bar(self.scale, self.array, frame, theme)
        return [*names, *self.axis_labels(frame, names, theme), *bar]

    def _names(self, frame: Bounds, counts: bool, theme: Theme) -> Iterator[Text]:
        """The names that have room. If it ``counts``, an axis without names has indices."""
        rows, columns = self.array.shape
        down, across = frame.height / rows, frame.width / columns
        size = min(max(min(down, across) / 2.6, TICK_PX), _NAME_PX)
        left = _spaced(self.rows, down, size)
        if counts and not self.rows:
            left = _indices(rows, frame.height, False)
        for i, name in left.items():
            yield Text(-GAP, (i + 0.5) * down, name, size, theme.ink, "right", id=f"row-{i}")
        widest = max((measure(name, 1.0)[0] for name in self.columns), default=0.0)
        is_level = widest * TICK_PX + 8 <= across or not self.columns
        size = min(size, (across - 8) / widest) if is_level and widest else size
        above = dict(enumerate(self.columns)) if is_level else _spaced(self.columns, across, size)
        if counts and not self.columns:
            above = _indices(columns, frame.width, True)
        for j, name in above.items():
            at = (j + 0.5) * across, -GAP, name, size, theme.ink
            if is_level:
                yield Text(*at, valign="bottom", id=f"column-{j}")
            else:
                yield Text(*at, "left", angle=90, id=f"column-{j}")

    def describe(self) -> str:
        return " ".join(
            " ".join(line.split()).rstrip(".") + "." for line in self.as_text().split("\n")
        )

    def as_text(self) -> str:
        subject = f"A {format_shape(self.array.shape)} matrix"
        if not self.written or max(self.array.shape) > _MOST_IN_TEXT:
            axes = {"Rows": self.rows, "Columns": self.columns}
            lists = (f"{axis}: {_listed(names)}." for axis, names in axes.items() if names)
            return "\n".join([f"{subject}, {range_in_words(self.array)}.", *lists])
        cells = np.array([plain(text) for text in self.written], object).reshape(self.array.shape)
        if self.highlights:
            subject += ", with the highlighted entries in brackets"
            lit = np.any(self.highlights, axis=0)
            cells[lit] = "[" + cells[lit] + "]"
        rows, columns = ([" ".join(plain(x).split()) for x in n] for n in (self.rows, self.columns))
        table = [columns, *cells.tolist()] if columns else cells.tolist()
        if rows:
            names = [""] * bool(columns) + rows
            table = [[name, *row] for name, row in zip(names, table, strict=True)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join([f"{subject}.", *("  ".join(map(str.rjust, r, widths)) for r in table)])


def _listed(names: Sequence[str]) -> str:
    more = ["…"] if len(names) > _MOST_IN_TEXT else []
    return ", ".join([*map(plain, names[:_MOST_IN_TEXT]), *more])


def _side(count: int, cell: float, most: float) -> float:
    """Square cells, stretched up to ``most`` if they are too thin to see or to name."""
    return max(count * cell, min(count * _NAMED_CELL, most))


def _spaced(names: Sequence[str], cell: float, size: float) -> dict[int, str]:
    """Every name, or if they would touch, every second or third."""
    tallest = max((measure(name, size)[1] for name in names[:200]), default=0.0)
    return dict([*enumerate(names)][:: max(1, math.ceil(tallest / cell))])


def _indices(count: int, length: float, across: bool) -> dict[int, str]:
    if count == 1:
        return {}
    ticks = round_ticks((-0.5, count - 0.5), round(length), across, whole=True)
    return {round(i): str(round(i)) for i in ticks}
