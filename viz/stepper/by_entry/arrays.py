"""An input or the result of an op as grids of numbers, and how a part of it is written."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from chalkgrad.autograd.node import Array, Node, Shape
from chalkgrad.autograd.ops.entries import Index, Part
from chalkgrad.viz.formula import notation
from chalkgrad.viz.formula.terms import Term


def spread(part: Part) -> list[range]:
    """The places of a part along each axis."""
    return [range(at, at + 1) if isinstance(at, int) else at for at in part]


def places(part: Part) -> Iterator[Index]:
    return product(*spread(part))


def count(part: Part) -> int:
    return prod(map(len, spread(part)))


@dataclass(frozen=True, eq=False)
class GridArray:
    """The last two axes make a grid, and the array has one grid for each index of the others.

    Indexes are those of the op. ``node`` is what the user calls the array, and may differ from what
    the op saw by axes of length 1. It is None for a plain number.
    """

    node: Node | None
    name: Term
    values: Array
    is_turned: bool = False  # A matrix is shown transposed, and a vector as a column.
    padding: Shape = ()  # around its last axes
    counts_padding: bool = False  # as zeros

    @property
    def shape(self) -> Shape:
        return tuple(self.values.shape)

    @property
    def size(self) -> tuple[int, int]:
        """The rows and columns of a grid, without its border."""
        rows, columns = (1, 1, *self.shape)[-2:]
        return (columns, rows) if self.is_turned else (rows, columns)

    @property
    def border(self) -> tuple[int, int]:
        """The rows and columns of padding on each side of a grid."""
        rows, columns = (0, 0, *self.padding)[-2:]
        return rows, columns

    def grid(self, data: Array, which: Index) -> Array:
        """One grid of the values, or of any other array of their shape."""
        grid = np.atleast_2d(data[which])
        return grid.T if self.is_turned else grid

    def grids(self, part: Part) -> list[Index]:
        """The grids in which a part lies."""
        return list(places(part[:-2]))

    def cells(self, part: Part) -> tuple[range, range]:
        """The rows and columns of a part within its grids."""
        rows, columns = spread((0, 0, *part))[-2:]
        return (columns, rows) if self.is_turned else (rows, columns)

    def holds(self, index: Index) -> bool:
        return all(0 <= i < length for i, length in zip(index, self.shape, strict=True))

    def at(self, index: Index) -> float:
        return float(self.values[index]) if self.holds(index) else 0.0

    def among_first(self, entries: int, which: Index) -> Array:
        """For each cell of a grid, whether it is among the array's first so many entries."""
        cells = prod(self.shape[-2:])
        before = cells * int(np.ravel_multi_index(which, self.shape[:-2])) if which else 0
        return self.grid(np.arange(cells).reshape(self.shape[-2:]) < entries - before, ())

    def written(self, part: Part) -> Term:
        """A part without padding as Python would index it: X[0:2, 1:3], or X for all of it."""
        if self.node is None or (count(part) == self.values.size and self.values.size > 1):
            return self.name
        own = iter([at for at, n in zip(spread(part), self.shape, strict=True) if n != 1])
        key = [0 if length == 1 else _as_key(next(own), length) for length in self.node.shape]
        while len(self.node.shape) > 2 and key[-1] == slice(None):
            key.pop()
        return notation.bracketed(self.name, key) if key else self.name


def _as_key(at: range, length: int) -> int | slice:
    if len(at) == 1:
        return at[0]
    if at == range(length):
        return slice(None)
    stop = at[-1] + (1 if at.step > 0 else -1)
    return slice(at[0], stop if stop >= 0 else None, None if at.step == 1 else at.step)
