"""Write instructions: choose a kernel for some places, and work out the sizes that it needs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.kernels import matrices, structural
from chalkgrad.autograd.compiler.kernels.build import Loop
from chalkgrad.autograd.compiler.kernels.elementwise import elementwise
from chalkgrad.autograd.compiler.lowering.listing import assignment, written
from chalkgrad.autograd.compiler.lowering.memory import Buffer, Place
from chalkgrad.autograd.node import Shape
from chalkgrad.autograd.op import Elementwise


@dataclass(slots=True)
class Instruction:
    """A kernel's address, or else a Python function of the arrays at `places`."""

    action: int | Callable[..., object]
    places: Sequence[Place]  # the result, and then the inputs
    sizes: Sequence[int]
    lines: Sequence[str]  # for the listing


class Writer:
    """A growing list of instructions. Each method returns the place of its result."""

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.shared: dict[Any, tuple[Place, ...]] = {}  # partial results that several ops use
        self._numbers = count(1)
        self._packed: dict[tuple[Buffer, int, Any, Any, Any], Place] = {}

    def new(self, shape: Shape, dtype: Any, in_columns: bool = False) -> Place:
        name = f"t{next(self._numbers)}"
        if in_columns:
            return Place.new(name, shape[::-1], dtype).view(np.transpose)
        return Place.new(name, shape, dtype)

    def native(
        self, kernel: int, places: Sequence[Place], sizes: Sequence[int], text: str
    ) -> Place:
        if places[0].model.size:
            self.instructions.append(
                Instruction(kernel, places, sizes, [assignment(places[0], text)])
            )
        return places[0]

    def numpy(self, function: Callable[..., object], places: Sequence[Place], text: str) -> Place:
        line = assignment(places[0], text) + ", by NumPy"
        self.instructions.append(Instruction(function, places, (), [line]))
        return places[0]

    def check(self, loop: Loop, x: Place, text: str) -> None:
        """Stop the program unless the loop is content with x."""
        x = self.packed(x.T if x.is_in_columns else x)
        kernel = structural.structural(loop, x.dtype)
        self.instructions.append(Instruction(kernel, [x, x], [x.model.size], [text]))

    def copy(self, source: Place, out: Place) -> Place:
        text = source.name
        source = source.view(lambda x: np.broadcast_to(x, out.shape))
        shown = out
        if out.is_in_columns:
            source, out = source.T, out.T
        axes = _merged_axes(out, source)
        kernel = None
        if len(axes) == 2 and out.dtype == source.dtype and out.dtype.kind == "f":
            (rows, out_step, row_step), (columns, out_moves, column_step) = axes
            if row_step == out_moves == 1 and min(rows, columns) >= matrices.lanes(out.dtype):
                kernel, sizes = (
                    matrices.transpose(out.dtype),
                    [columns, rows, column_step, out_step],
                )
        if kernel is None and len(axes) <= 3:
            if len(axes) > 1 and axes[-1][0] < min(8, axes[-2][0]):
                axes[-2:] = axes[:-3:-1]  # The inner loop should be the long one.
            kernel = structural.structural(structural.copy, out.dtype, source.dtype)
            sizes = [n for axis in [[1, 0, 0]] * (3 - len(axes)) + axes for n in axis]
        if kernel is None:
            self.numpy(lambda out, x: np.copyto(out, x, "unsafe"), [out, source], text)
        else:
            self.native(kernel, [shown, source], sizes, text)
        return shown

    def packed(self, x: Place, dtype: Any = None) -> Place:
        """x with its entries row by row, and in this dtype. It is copied only if it must be."""
        dtype = x.dtype if dtype is None else dtype
        if x.is_packed and x.dtype == dtype:
            return x
        if x.buffer.is_constant:
            return Place.holding(x.model, dtype, x.name)
        key = (x.buffer, x.start, x.shape, x.model.strides, dtype)
        if key not in self._packed:
            self._packed[key] = self.copy(x, self.new(x.shape, dtype))
        return self._packed[key]

    def converted(self, x: Place, dtype: Any) -> Place:
        if x.dtype == dtype:
            return x
        if x.model.size > 1 and not any(x.steps):  # One number, repeated.
            one = self.packed(x.view(lambda x: x[(0,) * x.ndim + (...,)]), dtype)
            return one.view(lambda one: np.broadcast_to(one, x.shape))
        return self.packed(x.T, dtype).T if x.is_in_columns else self.packed(x, dtype)

    def elementwise(
        self, op: Elementwise, inputs: Sequence[Place], dtype: Any, out: Place | None = None
    ) -> Place:
        kernel = elementwise(op, dtype)
        assert kernel is not None
        text = written(op, [x.name for x in inputs])
        shape = np.broadcast_shapes(*[x.shape for x in inputs])
        inputs = [
            self.converted(x, dtype).view(lambda x: np.broadcast_to(x, shape)) for x in inputs
        ]
        in_columns = out is None and _prefers_columns(inputs)
        out = out or self.new(shape, dtype, in_columns)
        rows = [x.T if in_columns else x for x in [out, *inputs]]
        if len(inputs) == 1:
            return self.native(kernel, [out, self.packed(rows[1])], [out.model.size], text)

        # Pack the inputs, most awkward first, until they all fit a table of rows.
        while not _is_table(axes := _merged_axes(*rows)):
            loose = [i for i, x in enumerate(rows) if not x.is_packed]
            worst = max(loose, key=lambda i: _awkwardness(rows[0], rows[i]))
            rows[worst] = self.packed(rows[worst])
        outer, inner = [[1] + [0] * len(rows)] * (2 - len(axes)) + axes
        steps = [step for pair in zip(outer[2:], inner[2:], strict=True) for step in pair]
        return self.native(kernel, [out, *rows[1:]], [outer[0], inner[0], *steps], text)


def _merged_axes(*places: Place) -> list[list[int]]:
    """[length, each place's step] for each axis, joining axes wherever all the places allow it."""
    axes: list[list[int]] = []
    for length, *steps in zip(places[0].shape, *[x.steps for x in places], strict=True):
        if axes and axes[-1][1:] == [step * length for step in steps]:
            axes[-1] = [axes[-1][0] * length, *steps]
        elif length != 1:
            axes.append([length, *steps])
    return axes or [[1] * (1 + len(places))]


def _is_table(axes: list[list[int]]) -> bool:
    steps = set(axes[-1][2:])
    return len(axes) <= 2 and steps <= {0, 1} and 1 in steps


def _awkwardness(out: Place, x: Place) -> tuple[bool, int, bool]:
    axes = _merged_axes(out, x)
    return axes[-1][2] not in (0, 1), len(axes), any(x.steps)


def _prefers_columns(inputs: Sequence[Place]) -> bool:
    """Follow the inputs' layout. If they have none, make the inner loop the long one."""
    shape = inputs[0].shape
    if len(shape) != 2 or 1 in shape or any(x.is_packed for x in inputs):
        return False
    return any(x.is_in_columns for x in inputs) or shape[1] < min(shape[0], 32)
