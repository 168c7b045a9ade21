"""Ops that move entries by a fixed pattern. Most only change how the same memory is read."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.compiler.lowering.writer import Writer
from chalkgrad.autograd.node import Shape
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops import joining, padding, shapes
from chalkgrad.autograd.ops.reductions import Axes


def _transpose(writer: Writer, term: Term, x: Place, axes: Axes) -> Place:
    return x.T if axes == (1, 0) else x.permuted(axes).named(f"{x.name}.permute{axes}")


def _reshape(writer: Writer, term: Term, x: Place, shape: Shape) -> Place:
    return writer.reshaped(x, term.shape)


def _broadcast(writer: Writer, term: Term, x: Place, shape: Shape) -> Place:
    return x.broadcast(term.shape)


def _cast(writer: Writer, term: Term, x: Place, dtype: Any) -> Place:
    return writer.converted(x, term.dtype)


def _cat(writer: Writer, term: Term, *parts: Place, axis: int) -> Place:
    first = parts[0]
    out = writer.new(term.shape, term.dtype, first.order if 0 not in first.steps else ())
    for part, end in zip(parts, accumulate(part.shape[axis] for part in parts), strict=True):
        writer.copy(part, out.part(*[slice(None)] * axis, slice(end - part.shape[axis], end)))
    return out


def _stack(writer: Writer, term: Term, *parts: Place, axis: int) -> Place:
    return _cat(writer, term, *[x.part(*[slice(None)] * axis, None) for x in parts], axis=axis)


def _pad(writer: Writer, term: Term, x: Place, widths: padding.Widths, value: float) -> Place:
    out = writer.bordered(term.shape, term.dtype, value, x.order)
    writer.copy(x, out.part(*padding.inside(x, widths)))
    return out


NATIVE: dict[Op, Callable[..., Place | None]] = {
    shapes.reshaped: _reshape,
    shapes.reordered: _transpose,
    shapes.broadcast: _broadcast,
    shapes.cast: _cast,
    joining.joined: _cat,
    joining.stacked: _stack,
    padding.pad: _pad,
}
