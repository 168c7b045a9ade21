"""A place is to a program what a NumPy view is to eager code: a shape, laid over some memory."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.autograd.compiler.lowering.memory import Buffer, Viewer
from chalkgrad.autograd.node import Array, Shape


class Place(NamedTuple):
    """`start` and `steps` count entries. An axis of length 1 always has step 0."""

    buffer: Buffer
    start: int
    shape: Shape
    steps: tuple[int, ...]
    name: str

    @classmethod
    def new(
        cls, name: str, shape: Shape, dtype: Any, order: Sequence[int] = (), is_kept: bool = False
    ) -> Place:
        """`order` has the axes from the slowest to the fastest. By default it is row by row."""
        steps, size = [0] * len(shape), 1
        for axis in reversed(order or range(len(shape))):
            steps[axis] = size if shape[axis] > 1 else 0
            size *= shape[axis]
        dtype = np.dtype(dtype)
        return cls(
            Buffer(name, dtype, size * dtype.itemsize, is_kept), 0, shape, tuple(steps), name
        )

    @classmethod
    def holding(cls, data: Any, dtype: Any, name: str | None = None) -> Place:
        array = np.asarray(data, dtype, order="C")
        default = f"constant{list(array.shape)}" if array.ndim else f"{array:g}"
        place = cls.new(name or default, array.shape, dtype, is_kept=True)
        place.buffer.initial, place.buffer.is_constant = array.ravel(), True
        return place

    def view(self, shape: Sequence[int], steps: Sequence[int], skipped: int = 0) -> Place:
        steps = tuple([step if n > 1 else 0 for n, step in zip(shape, steps, strict=True)])
        return Place(self.buffer, self.start + skipped, tuple(shape), steps, self.name)

    def named(self, name: str) -> Place:
        return self._replace(name=name)

    @property
    def entries(self) -> tuple[Any, ...]:
        """Equal for two places that have the very same entries."""
        return self[:4]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.buffer.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def order(self) -> list[int]:
        """The axes from the slowest to the fastest. Those that stay at one entry come first."""
        return sorted(range(self.ndim), key=lambda axis: -abs(self.steps[axis] or np.inf))

    @property
    def is_broadcast(self) -> bool:
        return self.steps.count(0) > self.shape.count(1)

    @property
    def is_packed(self) -> bool:
        """Whether the entries lie row by row, with no gaps."""
        flat = self.reshaped((self.size,))
        return flat is not None and (flat.steps == (1,) or self.size <= 1)

    @property
    def T(self) -> Place:
        name = self.name.removesuffix(".T") if self.name.endswith(".T") else f"{self.name}.T"
        return Place(self.buffer, self.start, self.shape[::-1], self.steps[::-1], name)

    def permuted(self, axes: Sequence[int]) -> Place:
        shape, steps = [self.shape[i] for i in axes], [self.steps[i] for i in axes]
        return Place(self.buffer, self.start, tuple(shape), tuple(steps), self.name)

    def broadcast(self, shape: Shape) -> Place:
        if shape == self.shape:
            return self
        extra = len(shape) - self.ndim  # An assignment may drop leading axes of length 1.
        return self.view(shape, (0,) * extra + self.steps[max(-extra, 0) :])

    def unbroadcast(self) -> Place:
        """Each entry once: an axis that stays at one entry gets length 1."""
        shape = [n if step else min(n, 1) for n, step in zip(self.shape, self.steps, strict=True)]
        return self._replace(shape=tuple(shape))

    def part(self, *key: Any) -> Place:
        """What NumPy's x[key] gives for integers, slices, None and `...`."""
        shape, steps, skipped = [], [], 0
        axes = zip(self.shape, self.steps, strict=True)
        for part in spelled_out(key, self.ndim):
            length, step = (1, 0) if part is None else next(axes)
            chosen = range(length)[slice(None) if part is None else part]
            if isinstance(chosen, range):
                shape.append(len(chosen))
                steps.append(step * chosen.step)
            skipped += step * (chosen if isinstance(chosen, int) else chosen[0] if chosen else 0)
        return self.view(shape, steps, skipped)

    def reshaped(self, shape: Shape) -> Place | None:
        """The same entries in another shape, or None if they would have to be copied."""
        if shape == self.shape:
            return self
        runs, steps = merged_axes([self]), []
        left, step = 1, 0
        for length in reversed(shape):
            if left == 1 and length > 1:
                left, step = runs.pop()
            if not length or left % length:
                return None
            steps.append(step)
            left, step = left // length, step * length
        return self.view(shape, steps[::-1])

    def split(self, shape: Shape) -> Place:
        """`reshaped`, where that is known to need no copy."""
        place = self.reshaped(shape)
        assert place is not None
        return place

    def constant(self) -> Array:
        """The entries of a constant."""
        initial, size = self.buffer.initial, self.dtype.itemsize
        strides = [step * size for step in self.steps]
        return np.ndarray(self.shape, self.dtype, initial, self.start * size, strides)

    @property
    def offset(self) -> int:
        """The first entry's distance in bytes from the start of the region."""
        return self.buffer.offset + self.start * self.dtype.itemsize

    def viewer(self) -> Viewer:
        """A function that finds this place, given the scratch memory and the two banks."""
        layout = self.shape, self.dtype, self.offset, [n * self.dtype.itemsize for n in self.steps]
        if shared := self.buffer.shared:
            entries = shared.view(*layout)
            return lambda blocks: entries
        region = self.buffer.region
        return lambda blocks: blocks[region].view(*layout)


def spelled_out(key: Sequence[Any], ndim: int) -> list[Any]:
    """The key with a part for every axis, in place of `...`."""
    parts = [*key] if Ellipsis in key else [*key, ...]
    at, missing = parts.index(...), ndim - (len(parts) - 1 - parts.count(None))
    return parts[:at] + [slice(None)] * missing + parts[at + 1 :]


def merged_axes(places: Sequence[Place]) -> list[list[int]]:
    """[length, each place's step] for each axis, joining axes wherever all the places allow it."""
    axes: list[list[int]] = []
    for length, *steps in zip(places[0].shape, *[x.steps for x in places], strict=True):
        if length == 1:
            continue
        if axes and axes[-1][1:] == [step * length for step in steps]:
            axes[-1] = [axes[-1][0] * length, *steps]
        else:
            axes.append([length, *steps])
    return axes


def merged_shape(places: Sequence[Place]) -> Shape:
    return tuple([axis[0] for axis in merged_axes(places)]) or (1,)
