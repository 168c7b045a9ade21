"""An array that is too large for its numbers, as a small heat map on its card."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.scene.heat import Scale, finite_range, frame, heat_map, pooled
from chalkgrad.viz.scene.shapes import Bounds, Shape, Text, grouped, measure
from chalkgrad.viz.themes import Theme

_PX, _LINE = 24.0, 31.0  # the text under a map, and the height of its line
_ROOM, _COMPACT_ROOM = (132.0, 92.0), (64.0, 60.0)  # for all the tiles
_CELL, _THINNEST, _GAP = 20.0, 16.0, 4.0
_MOST_TILES, _LONGEST_SIDE, _MOST_PIXELS = 6, 1024, 128
_RAMP = 64.0, 20.0


@dataclass(frozen=True)
class Thumbnail:
    """Matrices side by side. It holds bytes, so that notes can be compared and hashed."""

    shape: tuple[int, int, int]  # tiles, rows and columns
    extent: str  # the range of the entries
    part: str  # the index of what is shown, unless that is everything
    is_compact: bool  # one small tile without its range, for a crowded slide
    cells: bytes = field(default=b"", repr=False)  # none, if the array is not computed yet

    @classmethod
    def of(cls, data: Any, is_compact: bool = False) -> "Thumbnail":
        """The first few matrices of the first example, so that any array costs about the same."""
        array = np.asarray(data)
        most = _most(array.shape, 1 if is_compact else _MOST_TILES)
        shown = np.atleast_2d(array[tuple(map(slice, most))]).astype(np.float64)
        matrices = shown.reshape(-1, *shown.shape[-2:])
        tiles = np.array([pooled(matrix, _MOST_PIXELS, _MOST_PIXELS) for matrix in matrices])
        count, rows, columns = tiles.shape
        part = _shown_part(array.shape, most)
        return cls((count, rows, columns), _extent(shown), part, is_compact, tiles.tobytes())

    def unknown(self) -> "Thumbnail":
        """Empty frames in the same places."""
        return replace(self, extent="?", cells=b"")

    def __str__(self) -> str:
        subject = f"heat map of {self.part}" if self.part else "heat map"
        return f"{subject}, {plain(self.extent)}" if self.cells else "?"

    def _grid(self) -> tuple[int, int, float, float]:
        """The columns and rows of tiles that make them largest, and the size of each."""
        count, rows, columns = self.shape
        widest, tallest = _COMPACT_ROOM if self.is_compact else _ROOM

        def arranged(across: int) -> tuple[float, int, int]:
            down = math.ceil(count / across)
            width, height = (widest + _GAP) / across - _GAP, (tallest + _GAP) / down - _GAP
            return min(width / columns, height / rows, _CELL), across, down

        cell, across, down = max(map(arranged, range(1, count + 1)))
        return across, down, max(columns * cell, _THINNEST), max(rows * cell, _THINNEST)

    def _lines(self, prefix: str) -> tuple[str, str]:
        """The texts above and below the tiles."""
        part = f"at {self.part}" if self.part else ""  # Alone, [0, 0] would pass for a value.
        return ("", prefix.strip() or part) if self.is_compact else (part, prefix + self.extent)

    def size(self, prefix: str) -> tuple[float, float]:
        across, down, width, height = self._grid()
        above, below = self._lines(prefix)
        words = (measure(line, _PX, "serif")[0] for line in (above, below))
        lines = 2 if above else 1
        return max(across * (width + _GAP) - _GAP, *words), down * (height + _GAP) + lines * _LINE

    def shapes(self, prefix: str, x: float, y: float, color: str, theme: Theme) -> list[Shape]:
        """The tiles between their index and their range, centred on (x, y)."""
        across, down, width, height = self._grid()
        above, below = self._lines(prefix)
        top = y - self.size(prefix)[1] / 2 + _GAP + _LINE * bool(above)
        middle = top + down * (height + _GAP) + _LINE / 2 - _GAP / 2
        lines = (
            Text(x, top - _LINE / 2 - _GAP / 2, above, _PX, color, face="serif", id="above"),
            Text(x, middle, below, _PX, color, face="serif", id="below"),
        )
        shapes: list[Shape] = [line for line in lines if line.text]
        tiles = np.frombuffer(self.cells).reshape(-1, *self.shape[1:])
        # Both signs are always on the scale, so that one legend is true of every map, in grey too.
        farthest = max(map(abs, finite_range(tiles))) or 1.0
        for i in range(self.shape[0]):
            row, column = divmod(i, across)
            centre = x + (column - (across - 1) / 2) * (width + _GAP)
            at = Bounds.centred(centre, top + row * (height + _GAP) + height / 2, width, height)
            tile: list[Shape] = [frame(at, color)]
            if self.cells:
                tile = heat_map(tiles[i], at, Scale(-farthest, farthest), theme)
            shapes += grouped(f"tile-{i}", tile)
        return shapes


def _most(shape: tuple[int, ...], tiles: int) -> list[int]:
    """How much of each axis is shown. The last axis that holds several matrices gives the tiles."""
    tiled = max((axis for axis, length in enumerate(shape[:-2]) if length > 1), default=None)
    outer = [tiles if axis == tiled else 1 for axis in range(len(shape) - 2)]
    return outer + [_LONGEST_SIDE] * len(shape[-2:])


def _shown_part(shape: tuple[int, ...], kept: list[int]) -> str:
    """The index of what a thumbnail shows, such as [0, :6], or nothing if it shows everything."""
    pairs = list(zip(kept, shape, strict=True))
    while pairs and pairs[-1][1] <= pairs[-1][0]:
        pairs.pop()
    index = ["0" if most == 1 else ":" if length <= most else f":{most}" for most, length in pairs]
    return f"[{', '.join(index)}]" if index else ""


def _extent(array: Any) -> str:
    low, high = finite_range(array)
    least, greatest = format_number(low, 2), format_number(high, 2)
    if not np.isfinite(array).any():
        return "not finite"
    if low == high and np.isfinite(array).all():
        return f"all {format_number(low)}"
    if low < 0 < high:
        return "±" + format_number(max(-low, high), 2)
    return f"{least} to 0" if low < 0 else f"0 to {greatest}"


def ramp_shapes(theme: Theme) -> list[Shape]:
    """The colours from negative to positive, centred on the origin, for a legend."""
    at = Bounds.centred(0, 0, *_RAMP)
    return [
        Text(at.left - 5, 0, "−", _PX, theme.ink, "right", face="serif"),
        *heat_map(np.linspace(-1, 1, 7)[None], at, Scale(-1, 1), theme),
        Text(at.right + 5, 0, "+", _PX, theme.ink, "left", face="serif"),
    ]
