"""A legend whose samples are lines and markers."""

from collections.abc import Sequence
from typing import NamedTuple

from chalkgrad.viz.canvas.scene import Shape, Text, measure
from chalkgrad.viz.canvas.styling import bounds_of, even_rows, moved
from chalkgrad.viz.themes import Theme

_PX, _GAP = 26.0, 34.0


class Key(NamedTuple):
    meaning: str
    sample: Sequence[Shape]  # centred on the origin
    look: object = None  # equal for samples that look alike


def legend(keys: Sequence[Key], limit: float, theme: Theme) -> list[Shape]:
    """Keys in even rows no wider than ``limit``, centred below the origin."""
    shapes: list[Shape] = []
    top = 0.0
    for row in even_rows(keys, _width, limit):
        height = max(measure(key.meaning, _PX)[1] for key in row) + 10
        x, y = -_width(row) / 2, top + height / 2
        for key in row:
            shapes += moved(key.sample, x + _sample_width(key) / 2, y)
            shapes.append(Text(x + _sample_width(key) + 10, y, key.meaning, _PX, theme.ink, "left"))
            x += _width([key]) + _GAP
        top += height
    return shapes


def _sample_width(key: Key) -> float:
    return bounds_of(key.sample).width + 4


def _width(row: Sequence[Key]) -> float:
    widths = (_sample_width(key) + 10 + measure(key.meaning, _PX)[0] for key in row)
    return sum(widths) + _GAP * (len(row) - 1)
