"""A trace table as text, Markdown and LaTeX."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from chalkgrad.autograd.files import replacing
from chalkgrad.viz.formula.notation import in_lines
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.homework.sheet import Sheet
from chalkgrad.viz.homework.worksheet import Worksheet
from chalkgrad.viz.live.page import Page
from chalkgrad.viz.live.picture import show_finished

_NUMBERS = ("value", "result")  # the columns that are set flush right
_BLANK_LETTERS = {"rule": 24}  # room to write in; a blank's size must not give its answer away
_BLANK_NUMBER = 8
_LONGEST_LINE = 22  # characters of a sum in LaTeX, so that five columns fit across a page
_PAGE_ROWS = 14  # They fit on a page of a 12 pt article, under a heading.
_MOST_SHOWN_ROWS = 200
_STRUT = r"\rule[-2.6ex]{0pt}{6.4ex}"  # room for a fraction in each row


class Cell(NamedTuple):
    term: Term | None
    blank: bool = False
    lines: tuple[str, ...] = ()  # in plain text, the rows of a matrix
    entries: tuple[tuple[Term, ...], ...] = ()  # of a small array, by row


@dataclass(frozen=True, repr=False)
class TraceTable(Worksheet):
    """What ``trace_table`` returns. It prints as text, and a notebook typesets it."""

    header: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    sheet: Sheet | None = field(default=None, compare=False)

    @property
    def key(self) -> "TraceTable":
        """The answer key: the same table with its blanks filled in."""
        rows = (tuple(cell._replace(blank=False) for cell in row) for row in self.rows)
        return TraceTable(self.header, tuple(rows))

    def _cells(self, written: str) -> list[list[str]]:
        def text(cell: Cell, column: str) -> str:
            letters = _BLANK_LETTERS.get(column, _BLANK_NUMBER)
            if cell.blank:
                line = rf"\rule[-1ex]{{{_blank_ems(column)}em}}{{0.4pt}}"
                return {"text": "_" * letters, "markdown": r"\_" * letters, "latex": line}[written]
            if cell.term is None:
                return ""
            if written == "markdown":
                return _markdown(cell.term)
            if written == "latex":
                return _latex(cell.term)
            return "\n".join(cell.lines) or cell.term.text

        return [list(map(text, row, self.header)) for row in self.rows]

    def __repr__(self) -> str:
        from rich.cells import cell_len  # 权 is two columns wide, and a hat takes none

        cells: list[Sequence[str]] = [self.header]
        for row in self._cells("text"):
            cells += zip_longest(*(text.split("\n") for text in row), fillvalue="")
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["─" * width for width in widths])

        def padded(text: str, width: int, column: str) -> str:
            space = " " * (width - cell_len(text))
            return space + text if column in _NUMBERS else text + space

        return "\n".join("  ".join(map(padded, row, widths, self.header)).rstrip() for row in cells)

    @property
    def markdown(self) -> str:
        """A pipe table with $…$ maths, for Quarto, Jupyter and GitHub."""
        rule = ["--:" if column in _NUMBERS else ":--" for column in self.header]
        rows = [list(self.header), rule, *self._cells("markdown")]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    @property
    def latex(self) -> str:
        """A ``tabular`` for each page that the rows fill. It needs the amsmath package."""
        columns = "".join("r" if column in _NUMBERS else "l" for column in self.header)
        head = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", " & ".join(self.header) + r" \\"]
        # A longtable would break by itself, but it needs a package that documents may not load.
        pages: list[list[str]] = [[]]
        used = 0
        for row in self._cells("latex"):
            height = max(1 + cell.count(r"\\") for cell in row)
            if pages[-1] and used + height > _PAGE_ROWS:
                pages.append([])
                used = 0
            pages[-1].append(_STRUT + " & ".join(row) + r" \\")
            used += height
        tabulars = ([*head, r"\hline", *rows, r"\hline", r"\end{tabular}"] for rows in pages)
        return "\n\\par\\bigskip\n".join("\n".join(lines) for lines in tabulars)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write .txt, .md or .tex, by the extension, and return the path."""
        path = Path(path).expanduser()
        formats = {".txt": str(self), ".md": self.markdown, ".tex": self.latex}
        if path.suffix.lower() not in formats:
            raise ValueError(f"can't save a table as '{path}'; use {', '.join(formats)}")
        with replacing(path) as file:
            file.write(f"{formats[path.suffix.lower()]}\n".encode())
        return path

    def show(self) -> None:
        """Typeset the table: inline in a notebook, and otherwise on slides in a browser tab."""
        show_finished(self, self._page)

    def _page(self) -> Page:
        # matplotlib is slow to load.
        from chalkgrad.viz.stepper.typeset_slides import Content, table_page

        if len(self.rows) > _MOST_SHOWN_ROWS:
            raise ValueError(
                f"this table has {len(self.rows):,} rows, and show's limit is {_MOST_SHOWN_ROWS}; "
                "print it, or use by='named'"
            )

        def content(cell: Cell, column: str) -> Content:
            return _blank_ems(column) if cell.blank else cell.entries or cell.term or 0

        rows = [list(map(content, row, self.header)) for row in self.rows]
        return table_page(self.header, rows, [column in _NUMBERS for column in self.header])

    def _repr_markdown_(self) -> str:
        return self.markdown


def _blank_ems(column: str) -> int:
    return _BLANK_LETTERS.get(column, _BLANK_NUMBER) * 3 // 8


def _latex(term: Term) -> str:
    lines = [rf"\displaystyle {line.latex}" for line in in_lines(term, _LONGEST_LINE)]
    if len(lines) == 1:
        return f"${lines[0]}$"
    stacked = r" \\ ".join(_STRUT + line for line in lines)
    return rf"$\begin{{array}}{{@{{}}l@{{}}}}{stacked}\end{{array}}$"


def _markdown(term: Term) -> str:
    # MathJax doesn't know LaTeX's escapes for text, so a label that needs them stays plain text.
    if re.search(r"\\text[a-z]|\\[$&#%{}]", term.latex):
        return re.sub(r"[!-/:-@\[-`{-~]", lambda sign: f"&#{ord(sign[0])};", term.text)
    # A bare | would end the cell, and a bare < might open a tag.
    latex = term.latex.replace(r"\|", r"\Vert ").replace("|", r"\vert ").replace("<", r"\lt ")
    return f"${latex.strip()}$"
