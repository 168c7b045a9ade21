"""Where a step's printed text goes on the web page, so that it and the figure are both legible.

Lengths are in pixels of a 1920×1080 slide, and follow deck.css.
"""

import math
import unicodedata
from dataclasses import dataclass
from typing import Literal

from chalkgrad.runner.script import Step
from chalkgrad.runner.slide import Slide
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.scene.shapes import LEGIBLE_PX

_WIDTH, _HEIGHT = 1780, 885  # between the title and the footer
_TITLE_LETTERS, _TITLE_LINE = 60, 56
_CAPTION_LETTERS, _CAPTION_LINE = 120, 37
_LETTER, _LINE = 0.61, 1.3  # of a monospace font, in ems
_PADDING, _GAP = 50, 30  # around the text, both sides together; and between it and the figure
_LARGEST_PX = 36.0
_MOST_SHRINKING = 0.8  # what a figure that is short of room gives up for the text


@dataclass(frozen=True)
class Printout:
    """A remark goes under the caption. Text that is "apart" has slides of its own."""

    place: Literal["remark", "beside", "below", "apart"]
    pages: list[str]
    font_px: float = LEGIBLE_PX


def printout_of(slide: Slide) -> Printout:
    lines = slide.printed.split("\n") if slide.printed else []
    columns = max(map(_columns, lines), default=0)
    if not lines or (slide.drawings and len(lines) <= 2 and columns <= _CAPTION_LETTERS):
        return Printout("remark", [slide.printed] if lines else [])
    room = _room(slide.step)
    if slide.drawings:
        width = columns * _LETTER * LEGIBLE_PX + _PADDING
        height = len(lines) * _LINE * LEGIBLE_PX + _PADDING
        beside = _font_px(slide, _WIDTH - width - _GAP, room)
        below = _font_px(slide, _WIDTH, room - height - _GAP)
        enough = min(LEGIBLE_PX, _MOST_SHRINKING * _font_px(slide, _WIDTH, room))
        if width <= _WIDTH and height <= room and max(beside, below) >= enough:
            return Printout("beside" if beside >= below else "below", [slide.printed])
    return _apart(lines, _WIDTH - _PADDING, room - _PADDING)


def code_font_px(step: Step) -> float:
    """The size of a step's code on a slide that has nothing else to show."""
    return _apart(step.code.split("\n"), _WIDTH - _PADDING, _room(step) - _PADDING).font_px


def _room(step: Step) -> float:
    """The height that the title and the caption leave."""
    titles = math.ceil(len(plain(step.title)) / _TITLE_LETTERS)
    paragraphs = plain(step.caption).split("\n")
    captions = sum(math.ceil(len(line) / _CAPTION_LETTERS) for line in paragraphs)
    taken = _TITLE_LINE * max(titles - 1, 0) + _CAPTION_LINE * max(captions, 2)
    return max(_HEIGHT - taken, _HEIGHT / 2)


def _font_px(slide: Slide, width: float, height: float) -> float:
    """The size of the figure's smallest text in this much room."""
    bounds = [drawing.scene.bounds for drawing in slide.drawings.values()]
    scale = min(min(width / b.width, height / b.height) / b.slide_scale for b in bounds)
    # A figure that had to get very small would look lost, however large its text.
    return scale * min(slide.min_font_px, 2 * LEGIBLE_PX)


def _apart(lines: list[str], width: float, height: float) -> Printout:
    """As many pages as the text needs, of even length. The browser wraps the long lines."""
    most_columns = int(width / (_LETTER * LEGIBLE_PX))
    most_rows = int(height / (_LINE * LEGIBLE_PX))
    longest = most_columns * most_rows // 2  # so that no single line is more than a page
    lines = [line[i : i + longest] for line in lines for i in range(0, len(line) or 1, longest)]
    rows = [math.ceil(_columns(line) / most_columns) or 1 for line in lines]
    even = math.ceil(sum(rows) / math.ceil(sum(rows) / most_rows))
    limit = min(even + max(rows) - 1, most_rows)  # with room for a wrapped line to finish
    pages: list[list[str]] = [[]]
    used = 0
    for line, count in zip(lines, rows, strict=True):
        if used >= even or used + count > limit:
            pages.append([])
            used = 0
        pages[-1].append(line)
        used += count
    fitting = min(width / (_LETTER * max(map(_columns, lines))), height / (_LINE * limit))
    font = min(max(math.floor(fitting), LEGIBLE_PX), _LARGEST_PX)
    return Printout("apart", ["\n".join(page) for page in pages], font)


def _columns(line: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in line)
