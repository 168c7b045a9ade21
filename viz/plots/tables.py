"""A small table, ruled as in a book."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, Unpack

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.plots.arguments import by_column, one_each
from chalkgrad.viz.plots.figure import Plot
from chalkgrad.viz.plots.number_formats import written_alike
from chalkgrad.viz.plots.options import Common, with_shared_options
from chalkgrad.viz.plots.panel import Picture, Room
from chalkgrad.viz.scene.shapes import Bounds, Line, Scene, Shape, Text, measure
from chalkgrad.viz.themes import Theme

MOST_ROWS, MOST_COLUMNS = 16, 16

_PX, _COLUMN_GAP, _ROW_GAP = 31.0, 52.0, 22.0


@dataclass(frozen=True, eq=False)
class Table(Picture):
    cells: tuple[tuple[str, ...], ...]
    has_header: bool
    numeric: tuple[bool, ...]  # Such columns are set flush right.

    @cached_property
    def _edges(self) -> tuple[list[float], list[float]]:
        sizes = np.array([[measure(cell, _PX, "serif") for cell in row] for row in self.cells])
        widths = sizes[..., 0].max(axis=0) + _COLUMN_GAP
        heights = np.maximum(sizes[..., 1].max(axis=1), 1.1 * _PX) + _ROW_GAP
        return [0.0, *accumulate(widths.tolist())], [0.0, *accumulate(heights.tolist())]

    def room(self) -> Room:
        xs, ys = self._edges
        return Room(width=xs[-1], height=ys[-1])

    def scene(self, theme: Theme) -> Scene:
        xs, ys = self._edges
        return Scene(list(self._shapes(theme)), frame=Bounds(0, 0, xs[-1], ys[-1]))

    def _shapes(self, theme: Theme) -> Iterator[Shape]:
        xs, ys = self._edges
        width, height = xs[-1], ys[-1]
        for y, weight in [(0.0, 2.6), (height, 2.6), *[(ys[1], 1.4)] * self.has_header]:
            yield Line([(0, y), (width, y)], theme.ink, weight)
        for i, row in enumerate(self.cells):
            for j, cell in enumerate(row):
                y, right = (ys[i] + ys[i + 1]) / 2, self.numeric[j]
                x = xs[j + 1] - _COLUMN_GAP / 2 if right else xs[j] + _COLUMN_GAP / 2
                yield Text(x, y, cell, _PX, theme.ink, "right" if right else "left", face="serif")

    def describe(self) -> str:
        return "A table. " + " ".join(" | ".join(map(plain, row)) + "." for row in self.cells)


@with_shared_options
def table(
    rows: Any,
    header: Sequence[object] | None = None,
    *,
    digits: int = 3,
    decimals: int | None = None,
    **options: Unpack[Common],
) -> Plot:
    """A table of up to 16 rows and 16 columns, ruled as in a book.

    rows      a list of rows, a dict of named columns, or a DataFrame. A cell is a text, a number,
              or a list of them, which is written with commas.
    header    a heading for each column
    digits    how many significant digits the largest number of a column gets. The others get as
              many decimals.
    decimals  how many decimals every column of floats gets, in place of ``digits``

    >>> squares = cg.plot.table([[x, x * x] for x in (-2, 1, 3)], header=["$x$", "$x^2$"])
    """
    if isinstance(rows := by_column(rows), Mapping):
        columns = {name: _entries(entries) for name, entries in rows.items()}
        for name, entries in columns.items():
            one_each(entries, f"column {name!r}", max(map(len, columns.values())), "rows")
        header, rows = header or list(columns), list(zip(*columns.values(), strict=True))
    body = [_entries(row) for row in _entries(rows)]
    width = len(body[0]) if body else 0
    if not 1 <= len(body) <= MOST_ROWS or not 1 <= width <= MOST_COLUMNS:
        raise ValueError(
            f"a table on a slide has 1 to {MOST_ROWS} rows and 1 to {MOST_COLUMNS} columns, "
            f"but this one has {len(body)} and {width}"
        )
    heads = [] if header is None else [_entries(header)]
    for i, row in enumerate(body + heads):
        one_each(row, f"row {i}" if i < len(body) else "the header", width, "columns")
    numeric = tuple(all(isinstance(row[j], int | float) for row in body) for j in range(width))
    for j in np.flatnonzero(numeric):
        if any(isinstance(row[j], float) for row in body):
            for row, text in zip(
                body, written_alike([row[j] for row in body], digits, decimals), strict=True
            ):
                row[j] = text
    cells = tuple(tuple(_written(cell, digits) for cell in row) for row in heads + body)
    return Plot._of_panels([Table(cells, bool(heads), numeric)], 1, options)


def _plain(cell: Any) -> Any:
    cell = cell.value if isinstance(cell, Node) else cell
    return cell.tolist() if hasattr(cell, "tolist") else cell


def _entries(row: Any) -> list[Any]:
    row = _plain(row)
    is_several = hasattr(row, "__iter__") and not isinstance(row, str)
    return [_plain(cell) for cell in row] if is_several else [row]


def _written(cell: Any, digits: int) -> str:
    if isinstance(cell, list | tuple):
        return ",  ".join(_written(entry, digits) for entry in _entries(cell))
    if isinstance(cell, float):
        return format_number(cell, digits)
    if type(cell) is int:
        return format(cell, "," if abs(cell) >= 10_000 else "").replace("-", "−")
    return "" if cell is None else str(cell)
