"""Text for a slide program to set: its runs, the room it takes, and its breaks between slides.

Sizes are in pixels of a 1920×1080 slide, which is two to a point.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from rich.cells import cell_len

from chalkgrad.viz.files.svg import NOT_IN_XML
from chalkgrad.viz.formula.markup import escaped
from chalkgrad.viz.scene.shapes import Bounds, measure

Role = Literal["cover", "subtitle", "title", "text", "caption", "code", "output"]
MONOSPACED: tuple[Role, ...] = ("code", "output")

LEADING = 1.2  # from one baseline to the next, in ems
PARAGRAPH_GAP = 0.5  # after each paragraph of a slide's main text, in ems
MONOSPACED_EM = 0.605  # no letter of a usual monospaced font is wider
_WIDER_THAN_OURS = 1.13  # The slide's font is Arial, and we measure with Computer Modern.
_WORD = re.compile(r"\S{1,30}\s*|\s+")


class Run(NamedTuple):
    """Plain text in one colour, which by default is that of its placeholder."""

    text: str
    color: str | None = None


Paragraph = tuple[Run, ...]


class TextBox(NamedTuple):
    role: Role
    paragraphs: Sequence[Paragraph]
    bounds: Bounds
    size: float


def writable(text: str) -> str:
    """Text with a visible stand-in for each character that XML forbids."""
    return NOT_IN_XML.sub("\ufffd", text)


def paragraphs_of(runs: Iterable[Run]) -> list[Paragraph]:
    """A paragraph for each line of the runs, and none if they are empty."""
    lines: list[list[Run]] = [[]]
    for text, color in runs:
        for i, piece in enumerate(re.split(r"\r\n?|\n", writable(text))):
            if i:
                lines.append([])
            if piece:
                lines[-1].append(Run(piece, color))
    return [_joined(line) for line in lines] if any(lines) else []


def text_of(paragraph: Paragraph) -> str:
    return "".join(run.text for run in paragraph)


def _lines(paragraph: Paragraph, size: float, width: float) -> list[str]:
    """About where the slide program will break a paragraph."""
    lines, used = [""], 0.0
    for word in _WORD.findall(text_of(paragraph)):
        # A full stop stands in for the space, which has no ink to measure.
        length = _WIDER_THAN_OURS * measure(escaped(re.sub(r"\s", ".", word)), size)[0]
        if used and used + length > width:
            lines.append("")
            used = 0.0
        lines[-1] += word
        used += length
    return lines


def height_of(paragraphs: Sequence[Paragraph], size: float, width: float, gap: float = 0) -> float:
    lines = sum(len(_lines(each, size, width)) for each in paragraphs)
    return size * (LEADING * lines + gap * len(paragraphs[1:]))


def largest_size(
    texts: Sequence[Sequence[Paragraph]], room: Bounds, sizes: range, gap: float = 0
) -> int:
    """The first of the sizes at which each of the texts fits the room, or else the last."""
    fits = (s for s in sizes if all(height_of(t, s, room.width, gap) <= room.height for t in texts))
    return next(fits, sizes[-1])


def prose_pages(
    paragraphs: Sequence[Paragraph], size: float, room: Bounds
) -> Iterator[list[Paragraph]]:
    """As much as fits the room at a time. Only a paragraph that is too long for it is split."""
    most = math.floor(room.height / (LEADING * size))
    page: list[Paragraph] = []
    used = 0.0
    for paragraph in paragraphs:
        lines = _lines(paragraph, size, room.width)
        for start in range(0, len(lines), most):
            some = lines[start : start + most]
            if used + len(some) > most:
                yield page
                page, used = [], 0.0
            page.append(paragraph if len(lines) <= most else (Run("".join(some).rstrip()),))
            used += len(some) + PARAGRAPH_GAP / LEADING
    yield page


def columns_of(lines: Iterable[Paragraph]) -> int:
    """How many columns the longest of some monospaced lines takes."""
    return max((cell_len(text_of(line)) for line in lines), default=0)


def folded(line: Paragraph, columns: int) -> Iterator[Paragraph]:
    """A monospaced line in pieces of up to so many columns, broken after a space if one is near."""
    letters = [Run(letter, run.color) for run in line for letter in run.text]
    start, used, space = 0, 0, 0
    for i, letter in enumerate(letters):
        if used + cell_len(letter.text) > columns:
            end = space if space - start > columns / 2 else i
            yield _joined(letters[start:end])
            start, used = end, cell_len(text_of(tuple(letters[end:i])))
        used += cell_len(letter.text)
        if letter.text == " ":
            space = i + 1
    yield _joined(letters[start:])


def _joined(runs: Iterable[Run]) -> Paragraph:
    alike = groupby(runs, lambda run: run.color)
    return tuple(Run(text_of(tuple(some)), color) for color, some in alike)
