"""A trace table as text, Markdown and LaTeX."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from chalkgrad.autograd.files import replacing
from chalkgrad.viz.formula.markup import LETTERS
from chalkgrad.viz.formula.terms import Term

_NUMBERS = ("value", "result")  # the columns that are set flush right
_BLANK_LETTERS = {"rule": 24}  # room to write in; a blank's size must not give its answer away
_BLANK_NUMBER = 8
_STRUT = r"\rule[-2.6ex]{0pt}{6.4ex}"  # room for a fraction in each row
_COMMANDS = {
    ord(sign): rf"\ensuremath{{\{name}}}"
    for name, sign in (LETTERS | {"partial": "∂", "nabla": "∇"}).items()
} | {ord("−"): r"\ensuremath{-}"}


class Cell(NamedTuple):
    term: Term | None
    blank: bool = False
    lines: tuple[str, ...] = ()  # in plain text, the rows of a matrix


@dataclass(frozen=True, repr=False)
class TraceTable:
    """What ``trace_table`` returns. It prints as text, and a notebook typesets it."""

    header: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]

    @property
    def key(self) -> "TraceTable":
        """The answer key: the same table with its blanks filled in."""
        rows = (tuple(cell._replace(blank=False) for cell in row) for row in self.rows)
        return TraceTable(self.header, tuple(rows))

    def _cells(self, written: str) -> list[list[str]]:
        def text(cell: Cell, column: str) -> str:
            letters = _BLANK_LETTERS.get(column, _BLANK_NUMBER)
            if cell.blank:
                line = rf"\rule[-1ex]{{{letters // 2}em}}{{0.4pt}}"
                return {"text": "_" * letters, "markdown": r"\_" * letters, "latex": line}[written]
            if cell.term is None:
                return ""
            if written == "markdown":
                return _markdown(cell.term)
            if written == "latex":
                return rf"$\displaystyle {_for_pdflatex(cell.term.latex)}$"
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
        """A ``tabular``. It needs the amsmath package."""
        columns = "".join("r" if column in _NUMBERS else "l" for column in self.header)
        return "\n".join(
            [
                rf"\begin{{tabular}}{{{columns}}}",
                r"\hline",
                " & ".join(self.header) + r" \\",
                r"\hline",
                *(_STRUT + " & ".join(row) + r" \\" for row in self._cells("latex")),
                r"\hline",
                r"\end{tabular}",
            ]
        )

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write .txt, .md or .tex, by the extension, and return the path."""
        path = Path(path).expanduser()
        formats = {".txt": str(self), ".md": self.markdown, ".tex": self.latex}
        if path.suffix.lower() not in formats:
            raise ValueError(f"can't save a table as '{path}'; use {', '.join(formats)}")
        with replacing(path) as file:
            file.write(f"{formats[path.suffix.lower()]}\n".encode())
        return path

    def _repr_markdown_(self) -> str:
        return self.markdown


def _for_pdflatex(latex: str) -> str:
    """pdflatex has ∂ and Greek letters only as commands, even in the text of a label."""
    return latex.translate(_COMMANDS)


def _markdown(term: Term) -> str:
    # MathJax doesn't know LaTeX's escapes for text, so a label that needs them stays plain text.
    if re.search(r"\\text[a-z]|\\[$&#%{}]", term.latex):
        return re.sub(r"[!-/:-@\[-`{-~]", lambda sign: f"&#{ord(sign[0])};", term.text)
    # A bare | would end the cell, and a bare < might open a tag.
    latex = term.latex.replace(r"\|", r"\Vert ").replace("|", r"\vert ").replace("<", r"\lt ")
    return f"${latex.strip()}$"
