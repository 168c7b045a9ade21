"""Write statements, and decide how each result lies in memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import bool_, float32, float64, int64
from chalkgrad.autograd.compiler.kernels import lines
from chalkgrad.autograd.compiler.kernels.build import Kernel
from chalkgrad.autograd.compiler.kernels.cursors import Operand
from chalkgrad.autograd.compiler.kernels.formulas import Formula
from chalkgrad.autograd.compiler.kernels.processor import lanes_of
from chalkgrad.autograd.compiler.kernels.transposes import Transpose
from chalkgrad.autograd.compiler.lowering.listing import assignment, written
from chalkgrad.autograd.compiler.lowering.memory import Buffer
from chalkgrad.autograd.compiler.lowering.places import Place, merged_shape
from chalkgrad.autograd.compiler.lowering.statements import (
    AddTo,
    Alone,
    Gather,
    Map,
    Reduce,
    Statement,
)
from chalkgrad.autograd.node import Shape
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.arithmetic import add, mul
from chalkgrad.autograd.ops.choices import maximum, minimum

_LONG_COLUMN = 64  # entries. Going down longer columns one by one would waste the cache.
_LONG_SUM = 4096  # entries. Longer sums would lose digits in float32.


class Writer:
    """A growing list of statements. Each method returns the place of its result.

    reuse      for the op in hand, how many ops like it read each buffer
    generator  where a replay puts the two addresses that `Uniform` needs
    """

    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self.reuse: dict[Buffer, int] = {}
        self.generator = Place.new("generator", (2,), int64, is_kept=True)
        self._numbers = count(1)
        self._known: dict[Any, Place] = {}

    def once(self, key: Any, write: Callable[[], Place]) -> Place:
        """Nothing is computed twice, as softmax and cross-entropy would both compute exp."""
        if key not in self._known:
            self._known[key] = write()
        return self._known[key]

    def new(self, shape: Shape, dtype: Any, order: Sequence[int] = ()) -> Place:
        return Place.new(f"t{next(self._numbers)}", shape, dtype, order)

    def filled(self, shape: Shape, dtype: Any, number: float, order: Sequence[int] = ()) -> Place:
        return self.copy(Place.holding(number, dtype), self.new(shape, dtype, order))

    def bordered(self, shape: Shape, dtype: Any, number: float, order: Sequence[int] = ()) -> Place:
        """A place that is filled once and for all, for a border that is never written to."""
        out = self.new(shape, dtype, order)
        out.buffer.initial, out.buffer.is_kept = number, True
        return out

    def alone(
        self,
        action: Kernel | Callable[..., object],
        out: Place,
        tables: Sequence[Place],
        text: str,
    ) -> Place:
        line = assignment(out, text) + ", by NumPy" * callable(action)
        self.statements.append(
            Alone(out=out, tables=tables, lines=[line], action=action, count=out.size)
        )
        return out

    def map(
        self,
        action: lines.Action,
        settings: tuple[Any, ...],
        inputs: Sequence[Place],
        dtype: Any,
        text: str,
        out: Place | None = None,
    ) -> Place:
        """Apply an action to each entry. A new result lies as its inputs do."""
        if out is None:
            shape = np.broadcast_shapes(*[x.unbroadcast().shape for x in inputs])
            small = [x.unbroadcast().broadcast(shape) for x in inputs]

            def write() -> Place:
                out = self.new(shape, dtype, _order_for(small))
                return self.map(action, settings, small, dtype, text, out)

            result = self.once((action, settings, *[_identity(x) for x in small]), write)
            return result.broadcast(np.broadcast_shapes(*[x.shape for x in inputs]))
        inputs = [self.alongside(x.broadcast(out.shape), out) for x in inputs]
        line = assignment(out, text)
        self.statements.append(
            Map(out=out, inputs=inputs, lines=[line], action=action, settings=settings)
        )
        return out

    def apply(
        self,
        op: Elementwise,
        *operands: Place | float,
        working: Any = None,
        dtype: Any = None,
        out: Place | None = None,
    ) -> Place:
        """An elementwise op, computed in the dtype `working` and stored as `dtype`."""
        if working is None:
            working = np.result_type(*[x.dtype for x in operands if isinstance(x, Place)])
        if dtype is None:
            dtype = bool_ if op.kind == "comparison" else working
        inputs = [x if isinstance(x, Place) else Place.holding(x, working) for x in operands]
        settings = Formula(op.on_floats, working), dtype
        return self.map(
            lines.apply, settings, inputs, dtype, written(op, [x.name for x in inputs]), out
        )

    def converted(self, x: Place, dtype: Any) -> Place:
        return x if x.dtype == dtype else self.map(lines.convert, (dtype,), [x], dtype, x.name)

    def check(self, holds: Callable[..., Any], x: Place, text: str) -> None:
        """Stop the program unless a function is true of every entry."""
        if x.size:
            settings = (Formula(holds, x.dtype),)
            self.statements.append(
                Map(
                    out=None,
                    inputs=[x.unbroadcast()],
                    lines=[text],
                    action=lines.require,
                    settings=settings,
                )
            )

    def copy(self, source: Place, out: Place, updates: bool = False) -> Place:
        if not out.size:
            return out
        line, source = assignment(out, source.name), source.broadcast(out.shape)
        if turning := _transposing(source, out):
            kernel, turned, table = turning
            statement: Statement = Alone(out=turned, tables=[table], lines=[line], action=kernel)
        else:
            action, settings = lines.convert, (out.dtype,)
            statement = Map(
                out=out, inputs=[source], lines=[line], action=action, settings=settings
            )
        statement.updates = updates
        self.statements.append(statement)
        return out

    def arranged(self, x: Place, order: Sequence[int]) -> Place:
        """x with no gaps, and its axes in this order in memory. It is copied only if it must be."""
        small = x.unbroadcast()
        if small.permuted(order).is_packed:
            return x

        def write() -> Place:
            if not x.buffer.is_constant:
                return self.copy(small, self.new(small.shape, x.dtype, order))
            entries = small.constant().transpose(order)
            return Place.holding(entries, x.dtype, x.name).permuted(np.argsort(order).tolist())

        return self.once((small.entries, *order), write).broadcast(x.shape)

    def packed(self, x: Place) -> Place:
        """x with all its entries, row by row."""
        if x.is_broadcast:
            return self.once(x.entries, lambda: self.copy(x, self.new(x.shape, x.dtype)))
        return self.arranged(x, range(x.ndim))

    def reshaped(self, x: Place, shape: Shape) -> Place:
        return x.reshaped(shape) or self.packed(x).split(shape)

    def alongside(self, x: Place, other: Place) -> Place:
        """x, rearranged if a vector of the other's entries would meet scattered ones of x."""
        order = other.order
        return self.arranged(x, order) if order and x.steps[order[-1]] not in (0, 1) else x

    def gather(self, table: Place, offsets: Place, text: str, out: Place | None = None) -> Place:
        out = out or self.new(table.shape, table.dtype)
        inputs, line = [offsets.broadcast(out.shape)], assignment(out, text)
        self.statements.append(Gather(out=out, inputs=inputs, tables=[table], lines=[line]))
        return out

    def add_to(self, out: Place, values: Place, *offsets: Place, text: str = "") -> None:
        inputs = [x.broadcast(out.shape) for x in (values, *offsets)]
        line = f"{out.name} += {text or values.name}"
        self.statements.append(AddTo(out=out, inputs=inputs, lines=[line], updates=True))

    def reduce(self, op: Elementwise, x: Place, axis: Sequence[int]) -> Place:
        """Combine the entries along these axes, each of which stays with length 1."""
        shape = tuple([1 if i in axis else n for i, n in enumerate(x.shape)])
        if shape == x.shape:
            return x

        def write() -> Place:
            name, start = _REDUCTIONS[op]
            text = f"{name}({x.name}, axis={axis[0] if len(axis) == 1 else tuple(axis)})"
            length, goes_down_columns = x.size // np.prod(shape), x.order[-1] not in axis
            if op is add and goes_down_columns and length > _LONG_COLUMN:
                out = self.filled(shape, x.dtype, 0, x.order)
                self.add_to(out.broadcast(x.shape), x, text=text)
                return out
            out = self.new(shape, x.dtype, x.order)
            is_long = op is add and x.dtype == float32 and length > _LONG_SUM
            if x.dtype.kind != "f" and np.isinf(start):
                start = np.iinfo(x.dtype).max if start > 0 else np.iinfo(x.dtype).min
            self.statements.append(
                Reduce(
                    out=out.broadcast(x.shape),
                    inputs=[x],
                    lines=[assignment(out, text)],
                    combine=Formula(op.on_floats, float64 if is_long else x.dtype),
                    start=start,
                )
            )
            return out

        return self.once((op, x.entries, *axis), write)


# The name of each reduction, and the number that leaves its result as it is.
_REDUCTIONS: dict[Elementwise, tuple[str, float]] = {
    add: ("sum", 0),
    mul: ("prod", 1),
    maximum: ("max", -np.inf),
    minimum: ("min", np.inf),
}


def _identity(x: Place) -> Any:
    if x.buffer.is_constant and not any(x.steps):
        return x.dtype, x.shape, x.unbroadcast().constant().tobytes()
    return x.entries


def is_true(x: Any) -> Any:
    return x != 0


def is_narrow(shape: Shape) -> bool:
    """Many short rows go faster as a few long columns."""
    return len(shape) == 2 and shape[1] < min(shape[0], 16)


def _order_for(inputs: Sequence[Place]) -> Sequence[int]:
    whole = [x for x in inputs if not x.is_broadcast]
    if whole:
        return min(whole, key=lambda x: x.buffer.is_constant).order
    return (1, 0) if is_narrow(inputs[0].shape) else ()


def _transposing(source: Place, out: Place) -> tuple[Transpose, Place, Place] | None:
    """The kernel that turns the source a square at a time, and its two places, if that fits."""
    if source.dtype != out.dtype or out.dtype == bool_ or out.ndim < 2:
        return None
    places = [x.permuted(out.order) for x in (out, source)]
    out, source = (x.split(merged_shape(places)) for x in places)
    *others, columns = range(out.ndim)
    rows = next((axis for axis in others if source.steps[axis] == 1), None)
    if rows is None or out.steps[-1] != 1 or source.steps[-1] in (0, 1):
        return None
    side = 1 << min(out.shape[rows], out.shape[-1], lanes_of(out.dtype)).bit_length() - 1
    order = [*[axis for axis in others if axis != rows], rows, columns]
    out, source = out.permuted(order), source.permuted(order)
    operands = Operand(out.dtype, out.steps), Operand(source.dtype, source.steps)
    return Transpose(out.shape, side, operands), out, source
