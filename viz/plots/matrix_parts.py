"""The highlighted parts of a matrix: which entries an index means, and the line around them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalkgrad.autograd.node import Node
from chalkgrad.viz.scene.heat import pooled, runs
from chalkgrad.viz.scene.shapes import Bounds, Line, Point, Shape
from chalkgrad.viz.themes import Theme

Mask = NDArray[np.bool_]
Names = Sequence[str]

_LINE, _HALO, _FINEST = 5.5, 9.0, 5.0


def masks(highlight: Any, shape: tuple[int, ...], rows: Names, columns: Names) -> list[Mask]:
    """A mask of this shape for each part. A list is several parts, unless it is itself a mask."""
    if highlight is None:
        return []
    if isinstance(highlight, list) and not _is_mask(highlight):
        return [mask for part in highlight for mask in masks(part, shape, rows, columns)]
    names = [rows, columns] if len(shape) == 2 else [rows or columns]
    if isinstance(highlight, str) and len(shape) == 2 and highlight not in rows:
        highlight, names = (slice(None), highlight), [rows, columns or rows]
    key = list(highlight) if isinstance(highlight, tuple) else [highlight]
    key = [part.value if isinstance(part, Node) else part for part in key]
    named = [axis for axis, part in enumerate(key[: len(shape)]) if isinstance(part, str)]
    for axis in named:
        key[axis] = _places(key[axis], names[axis])
    if len(named) == 2:  # A name that is repeated means each of its rows or columns.
        key[0] = key[0][:, None]
    mask = np.zeros(shape, dtype=bool)
    try:
        mask[tuple(key)] = True
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(
            f"highlight={highlight!r:.60} is not a part of an array of shape {shape}: {error}"
        ) from None
    return [mask]


def _is_mask(given: Any) -> bool:
    if isinstance(given, list):
        return bool(given) and all(map(_is_mask, given))
    return isinstance(given, bool | np.bool_)


def _places(name: str, names: Names) -> NDArray[np.intp]:
    if name not in names:
        known = f"the names are {list(names)!r:.200}" if names else "give rows= or columns="
        raise ValueError(f"can't highlight {name!r}, as nothing has that name; {known}")
    return np.flatnonzero([name == other for other in names])


def outline(mask: Mask, frame: Bounds, theme: Theme) -> list[Shape]:
    """A line around the entries, edged with the paper's colour so that it shows on any cell."""
    most = (max(1, int(side / _FINEST)) for side in (frame.height, frame.width))
    edges = list(_edges(pooled(mask.astype(np.uint8), *most), frame))
    looks = (theme.paper, _HALO), (theme.highlight, _LINE)
    return [Line(edge, color, width) for color, width in looks for edge in edges]


def _edges(mask: Any, frame: Bounds) -> Iterator[list[Point]]:
    ys = np.linspace(frame.top, frame.bottom, mask.shape[0] + 1).tolist()
    xs = np.linspace(frame.left, frame.right, mask.shape[1] + 1).tolist()
    for y, changes in zip(ys, np.diff(mask, axis=0, prepend=0, append=0), strict=True):
        yield from ([(xs[start], y), (xs[end], y)] for start, end in runs(changes))
    for x, changes in zip(xs, np.diff(mask.T, axis=0, prepend=0, append=0), strict=True):
        yield from ([(x, ys[start]), (x, ys[end])] for start, end in runs(changes))
