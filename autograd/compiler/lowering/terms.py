"""Turn each term into statements.

An elementwise op gets its code from the op table, and the structural ops of a network are spelled
out in `ops`. Any other op calls its own NumPy forward, so a new op needs nothing here.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import bool_, float64, int64
from chalkgrad.autograd.compiler.ir import UNIFORM, Term, is_huge
from chalkgrad.autograd.compiler.kernels.formulas import Formula, functions_called
from chalkgrad.autograd.compiler.kernels.serial import Uniform
from chalkgrad.autograd.compiler.lowering.ops import NATIVE
from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.compiler.lowering.scalars import Scalars
from chalkgrad.autograd.compiler.lowering.writer import Writer
from chalkgrad.autograd.compiler.passes.sums import is_scalar
from chalkgrad.autograd.node import Array
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.joining import stacked

_MANY = 512  # entries. On more, NumPy's sin or pow beats calling the C library for each.


class ShapeChanged(Exception):
    """A result's shape depends on the numbers, as that of x[x > 0] does."""


class Lowering:
    """Call `lower` on each of the terms in order. `place` then says where a term's entries are."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.writer = Writer()
        self.scalars = Scalars(self.writer, self.place)
        self.places: dict[Term, Place] = {}
        self._uses = Counter((term.op, x) for term in terms if term.shape for x in term.inputs)

    def place(self, term: Term) -> Place:
        if term not in self.places:
            if term.constant is None:
                self.places[term] = self.scalars.place(term)
            else:
                self.places[term] = _constant(np.asarray(term.constant, term.dtype))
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
        op, writer = term.op, self.writer
        if 0 in term.shape or any(0 in x.shape for x in inputs):
            return None
        if op is UNIFORM:
            out = writer.new(term.shape, term.dtype)
            return writer.alone(Uniform(term.dtype), out, [writer.generator], "rand()")
        if op in NATIVE:
            pairs = zip(inputs, term.inputs, strict=True)
            writer.reuse = {place.buffer: max(self._uses[op, x], 1) for place, x in pairs}
            return NATIVE[op](writer, term, *inputs, **term.params)
        if not (isinstance(op, Elementwise) and op.built_in and not op.variadic):
            return None
        if (working := _working_dtype(term)) is None:
            return None
        called = functions_called(Formula(op.on_floats, working), len(inputs))
        if called is None or (called and math.prod(term.shape) >= _MANY):
            return None
        return writer.apply(op, *inputs, working=working, dtype=term.dtype)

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
        out = self.writer.new(term.shape, term.dtype)
        return self.writer.alone(run, out, inputs, f"{term.op.name}({', '.join(shown)})")


def _constant(array: Array) -> Place:
    # The gradient of a sum or mean is one number throughout. Its bits tell −0 from 0.
    bits = array.view(f"u{array.itemsize}")
    if array.size > 1 and (bits == bits.flat[0]).all():
        return Place.holding(array.flat[0], array.dtype).broadcast(array.shape)
    return Place.holding(array, array.dtype)


def _are_floats(term: Term) -> bool:
    return term.dtype == float64 and not any(x.shape for x in term.inputs)


def _working_dtype(term: Term) -> np.dtype[Any] | None:
    """The dtype in which to compute an elementwise op, or None if none holds all its numbers."""
    arrays = [x.dtype for x in term.inputs if not x.is_number]
    if term.dtype.kind == "f":
        return np.result_type(term.dtype, *[x for x in arrays if x.kind == "f"])
    numbers = [1.0 if x.constant is None else x.constant for x in term.inputs if x.is_number]
    if any(map(is_huge, numbers)):
        return None
    dtype = np.result_type(*arrays, *numbers)
    if dtype.kind == "f":
        return dtype if term.dtype == bool_ else None
    return int64 if np.can_cast(dtype, int64) else None


def _reader(term: Term, takes_numbers: bool) -> Callable[[Array], Any]:
    """From how an input is stored to what its op gets in eager code."""
    if term.constant is not None:
        return lambda stored: term.constant
    return float if term.is_number and takes_numbers else np.asarray
