"""The text of a note or a brace: the ways to wrap it, and what each place for it costs.

A cost is in pixels of leader: a place that costs 100 is as bad as one 100 pixels further away.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from chalkgrad.viz.adjust.free_space import Floats, FreeSpace
from chalkgrad.viz.formula.markup import escaped, split_maths
from chalkgrad.viz.scene.shapes import LEGIBLE_PX, SLIDE, Bounds, Text, measure

Side = Literal["above", "below", "left", "right"]
OUTWARD: dict[Side, tuple[int, int]] = {
    "above": (0, -1),
    "below": (0, 1),
    "right": (1, 0),
    "left": (-1, 0),
}

_CLEARANCE, _COMFORT = 9.0, 20.0  # the least gap around a label, and one that doesn't look tight
_LINE_EMS = (24.0, 17.0, 12.0, 8.0, 5.0)
_PER_LINE, _PER_PX_SMALLER, _TIGHT, _PER_HALVING, _ILLEGIBLE = 22.0, 25.0, 40.0, 700.0, 900.0


class Label(NamedTuple):
    text: str
    size: float
    width: float
    height: float
    cost: float

    def at(self, bounds: Bounds, facing: float, color: str) -> Text:
        """The text in its place. Its lines are flush with the side that faces its nodes."""
        x, y = bounds.centre
        if not facing:
            return Text(x, y, self.text, self.size, color, id="text")
        if facing > 0:
            return Text(bounds.right, y, self.text, self.size, color, "right", id="text")
        return Text(bounds.left, y, self.text, self.size, color, "left", id="text")


def labels(text: str, sizes: Sequence[float]) -> list[Label]:
    """The text at each size and in several widths. Large text in few lines costs least."""
    lines = [_words(line) for line in text.split("\n")]
    wrappings = ("\n".join(_balanced(words, ems) for words in lines) for ems in _LINE_EMS)
    found = []
    for wrapping in dict.fromkeys(wrappings):
        for size in sizes:
            cost = _PER_LINE * wrapping.count("\n") + _PER_PX_SMALLER * (sizes[0] - size)
            cost += _ILLEGIBLE * (size < LEGIBLE_PX)
            found.append(Label(wrapping, size, *measure(wrapping, size), cost))
    return found


def _words(line: str) -> list[str]:
    """The pieces between which a line may break. A formula is never broken."""
    words = [""]
    for piece, is_maths in split_maths(line):
        first, *others = [f"${piece}$"] if is_maths else re.split(" ", escaped(piece))
        words[-1] += first
        words += others
    return words


def _balanced(words: list[str], ems: float) -> str:
    """As few lines as fit the width, of even lengths so that no word is left alone on the last."""
    widths = [measure(word, 1.0)[0] + 0.3 for word in words]
    lines = list(_filled(words, widths, ems))
    while ems > 1 and len(narrower := list(_filled(words, widths, ems := ems - 0.5))) == len(lines):
        lines = narrower
    return "\n".join(lines)


def _filled(words: list[str], widths: list[float], ems: float) -> Iterator[str]:
    start = 0
    for end in range(1, len(words)):
        if sum(widths[start : end + 1]) > ems:
            yield " ".join(words[start:end])
            start = end
    yield " ".join(words[start:])


@dataclass(frozen=True)
class Page:
    """Where labels may go. Unless it is fixed, it grows for one that lies outside ``inner``."""

    space: FreeSpace
    frame: Bounds
    inner: Bounds  # the frame without its margins, its title and its legend
    is_fixed: bool
    smallest_px: float  # of the text that is there already

    @property
    def sizes(self) -> tuple[float, ...]:
        """The sizes of text to try, the best first."""
        return (32.0, 28.0, LEGIBLE_PX, 20.0) if self.is_fixed else (26.0,)

    def costs(self, rectangles: Floats) -> Floats:
        """For each (left, top, right, bottom) of a label, its cost. It is infinite if taken."""
        before = np.maximum(np.array(self.inner[:2]) - rectangles[..., :2], 0)
        growth = before + np.maximum(rectangles[..., 2:] - np.array(self.inner[2:]), 0)
        scale = (SLIDE / (growth + np.array([self.frame.width, self.frame.height]))).min(axis=-1)
        costs = _PER_HALVING * np.log2(self.frame.slide_scale / scale) + 0.1 * growth.sum(axis=-1)
        costs += _ILLEGIBLE * (scale < min(LEGIBLE_PX / self.smallest_px, self.frame.slide_scale))
        costs += _TIGHT * ~self.space.is_empty(rectangles, _COMFORT)
        is_free = self.space.is_empty(rectangles, _CLEARANCE)
        if self.is_fixed:
            is_free &= ~growth.any(axis=-1)
        return np.where(is_free, costs, np.inf)


def rectangles_at(x: Floats, y: Floats, label: Label) -> Floats:
    """The bounds of the label when it is centred on each point."""
    across, down = label.width / 2, label.height / 2
    return np.stack(np.broadcast_arrays(x - across, y - down, x + across, y + down), axis=-1)
