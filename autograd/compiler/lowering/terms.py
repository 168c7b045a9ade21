"""Turn each term into instructions.

Elementwise ops get their kernel from the op table. A small core of structural ops is spelled out
in `structural`. Any other op calls its own NumPy forward, so a new op needs nothing here.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import bool_, float32, float64
from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.kernels.elementwise import ONE_BY_ONE, elementwise
from chalkgrad.autograd.compiler.lowering.instructions import Writer
from chalkgrad.autograd.compiler.lowering.memory import Place
from chalkgrad.autograd.compiler.lowering.products import rectified
from chalkgrad.autograd.compiler.lowering.scalars import Scalars
from chalkgrad.autograd.compiler.lowering.structural import NATIVE
from chalkgrad.autograd.compiler.passes.sums import is_scalar
from chalkgrad.autograd.node import Array
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.joining import stacked


class ShapeChanged(Exception):
    """A result's shape depends on the numbers, as that of x[x > 0] does."""


def stored_as(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Masks are kept as the floats 0 and 1, so that one kernel per op and dtype is enough."""
    return float64 if dtype == bool_ else dtype


class Lowering:
    """Call `lower` on each term in order. `place` then says where a term's entries are."""

    def __init__(self, most_scalars: int) -> None:
        self.writer = Writer()
        self.scalars = Scalars(self.writer, self.place, most_scalars)
        self.places: dict[Term, Place] = {}

    def place(self, term: Term) -> Place:
        if term not in self.places:
            if term.constant is None:
                self.places[term] = self.scalars.place(term)
            else:
                self.places[term] = _constant(np.asarray(term.constant, stored_as(term.dtype)))
        return self.places[term]

    def lower(self, term: Term) -> None:
        assert term.op is not None
        if is_scalar(term):
            self.scalars.add(term)
        elif term.op is stacked and _are_floats(term):
            self.places[term] = self.scalars.gather(term.inputs)
        else:
            inputs = [self.place(x) for x in term.inputs]
            self.places[term] = self._native(term, inputs) or self._by_numpy(term, inputs)

    def _native(self, term: Term, inputs: list[Place]) -> Place | None:
        op = term.op
        assert op is not None
        if not inputs or 0 in term.shape or any(0 in x.shape for x in inputs):
            return None
        if op in NATIVE:
            return NATIVE[op](self.writer, term, *inputs, **term.params)
        if term.inputs[0].only_feeds_relu and (place := rectified(self.writer, inputs[0])):
            return place
        if isinstance(op, Elementwise):
            if op.on_floats in ONE_BY_ONE and math.prod(term.shape) >= 512:
                return None
            dtype = _working_dtype(op, term, inputs)
            if dtype is not None and elementwise(op, dtype):
                return self.writer.elementwise(op, inputs, dtype)
        return None

    def _by_numpy(self, term: Term, inputs: list[Place]) -> Place:
        assert term.op is not None
        forward, params = term.op.forward, term.params
        readers = [_reader(x, isinstance(term.op, Elementwise)) for x in term.inputs]

        def run(out: Array, *arrays: Array) -> None:
            operands = [read(x) for read, x in zip(readers, arrays, strict=True)]
            if isinstance(forward, np.ufunc):
                forward(*operands, out=out)
                return
            result = forward(*operands, **params)
            if np.shape(result) != out.shape:
                raise ShapeChanged
            out[...] = result

        shown = [x.name for x in inputs] + [f"{name}={x}" for name, x in params.items()]
        out = self.writer.new(term.shape, stored_as(term.dtype))
        return self.writer.numpy(run, [out, *inputs], f"{term.op.name}({', '.join(shown)})")


def _constant(array: Array) -> Place:
    if array.size > 1 and (array == array.flat[0]).all():  # as the gradient of a sum or mean is
        return Place.holding(array.flat[0], array.dtype).view(
            lambda x: np.broadcast_to(x, array.shape)
        )
    return Place.holding(array, array.dtype)


def _are_floats(term: Term) -> bool:
    return term.dtype == float64 and not any(x.shape for x in term.inputs)


def _working_dtype(op: Elementwise, term: Term, inputs: Sequence[Place]) -> np.dtype[Any] | None:
    """The floats to compute in, or None for whole numbers, which floats can't always hold."""
    if term.dtype.kind == "f":
        return term.dtype
    if term.dtype != bool_ or any(op.rules):
        return None
    if any(x.dtype.kind == "i" and not x.is_number for x in term.inputs):
        small = any(x.is_number and abs(x.constant or 0) < 2**53 for x in term.inputs)
        return float64 if small else None  # Rounding can't change a comparison with that.
    dtypes = [x.dtype for x in term.inputs if x.dtype.kind == "f" and not x.is_number]
    return float32 if all(x == float32 for x in dtypes or [x.dtype for x in inputs]) else float64


def _reader(term: Term, takes_numbers: bool) -> Callable[[Array], Any]:
    """From how an input is stored to what its op gets in eager code."""
    if term.constant is not None:
        return lambda stored: term.constant
    if term.is_number and takes_numbers:
        return float
    return lambda stored: stored.astype(term.dtype, copy=False)
