"""Laying out a legend, for graphs and network diagrams alike."""

from collections.abc import Sequence
from typing import NamedTuple

from chalkgrad.viz.scene.shapes import Shape, Text, measure
from chalkgrad.viz.scene.styling import bounds_of, moved

_SAMPLE_GAP, _KEY_GAP, _ROW_GAP = 10.0, 34.0, 10.0


class Key(NamedTuple):
    meaning: str
    sample: Sequence[Shape]  # centred on the origin


def legend(keys: Sequence[Key], limit: float, color: str, size: float = 26.0) -> list[Shape]:
    """Keys in the fewest even rows that are no wider than ``limit``, centred below the origin."""

    def width(row: Sequence[Key]) -> float:
        each = (_sample_width(key) + _SAMPLE_GAP + measure(key.meaning, size)[0] for key in row)
        return sum(each) + _KEY_GAP * (len(row) - 1)

    rows: list[Sequence[Key]] = []
    for count in range(1, len(keys) + 1):
        length = -(-len(keys) // count)
        rows = [keys[i : i + length] for i in range(0, len(keys), length)]
        if max(map(width, rows)) <= limit:
            break
    shapes: list[Shape] = []
    top = 0.0
    for row in rows:
        height = max(measure(key.meaning, size)[1] for key in row) + _ROW_GAP
        x, y = -width(row) / 2, top + height / 2
        for key in row:
            room = _sample_width(key)
            shapes += moved(key.sample, x + room / 2, y)
            shapes.append(Text(x + room + _SAMPLE_GAP, y, key.meaning, size, color, "left"))
            x += width([key]) + _KEY_GAP
        top += height
    return shapes


def _sample_width(key: Key) -> float:
    return bounds_of(key.sample).width + 4
