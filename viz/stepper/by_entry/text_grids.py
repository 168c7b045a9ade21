"""The grids of a step in plain text, with the lit cells in square brackets."""

from itertools import zip_longest

from chalkgrad.autograd.ops.entries import Index
from chalkgrad.viz.stepper.by_entry.moment import Moment, Subject

_MOST_ROWS, _MOST_COLUMNS = 7, 12  # A larger grid is cut down to those around the lit ones.
_MOST_GRIDS = 3  # of one array
_WIDEST = 88  # characters
_GAP = " " * 4


def as_lines(moment: Moment) -> list[str]:
    """The grids that have lit cells, side by side as far as they fit."""
    blocks = []
    for subject, part in moment.lit.items():
        grids = subject.array(moment.op).grids(part)
        blocks += [_block(moment, subject, which) for which in grids[:_MOST_GRIDS]]
        if len(grids) > _MOST_GRIDS:
            blocks.append([f"and {len(grids) - _MOST_GRIDS:,} more"])
    bands: list[list[list[str]]] = [[]]
    for block in blocks:
        if bands[-1] and sum(len(each[0] + _GAP) for each in bands[-1]) + len(block[0]) > _WIDEST:
            bands.append([])
        bands[-1].append(block)
    return [line for band in bands for line in _side_by_side(band)]


def _side_by_side(blocks: list[list[str]]) -> list[str]:
    widths = [len(block[0]) for block in blocks]
    rows = zip_longest(*blocks, fillvalue="")
    return [_GAP.join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _block(moment: Moment, subject: Subject, which: Index) -> list[str]:
    """A grid under its title, in lines of one length."""
    array = subject.array(moment.op)
    numbers, known = array.grid(moment.numbers[subject], which), moment.known(subject, which)
    lit_rows, lit_columns = lit = array.cells(moment.lit[subject])
    rows, columns = map(_in_sight, array.size, array.border, lit, (_MOST_ROWS, _MOST_COLUMNS))
    winner = array.cells(moment.winner) if moment.winner and subject.position == 0 else None

    def text(i: int | None, j: int | None) -> str:
        if i is None or j is None:
            return "⋯" if i is not None else "⋮" if j is not None else ""
        if not (0 <= i < len(numbers) and 0 <= j < numbers.shape[1]):
            return "0" if array.counts_padding and not subject.is_gradient else "·"
        mark = "*" if winner and i in winner[0] and j in winner[1] else ""
        return mark + moment.op.names.number(numbers[i, j]).text if known[i, j] else "·"

    cells = [[text(i, j) for j in columns] for i in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [" " + subject.title(moment.op, which).text]
    for i, row in zip(rows, cells, strict=True):
        line = ""
        for j, cell, width in zip(columns, row, widths, strict=True):
            is_lit = i is not None and j is not None and i in lit_rows and j in lit_columns
            opens = is_lit and j is not None and j - 1 not in lit_columns
            closes = is_lit and j is not None and j + 1 not in lit_columns
            line += ("[" if opens else " ") + cell.rjust(width) + ("]" if closes else " ")
        lines.append(line)
    return [line.ljust(max(map(len, lines))) for line in lines]


def _in_sight(length: int, border: int, lit: range, most: int) -> list[int | None]:
    """The rows or the columns to show, with None for each run that is left out."""
    every = range(-border, length + border)
    if len(every) <= most:
        return list(every)
    first, last = (min(lit), max(lit)) if lit else (0, 0)
    near = [i for i in range(first - 1, last + 2) if i in every]
    shown: list[int | None] = [*near]
    if len(near) > most + 2:
        shown = [*near[:3], None, *near[-2:]]
    return [None] * (near[0] > every[0]) + shown + [None] * (near[-1] < every[-1])
