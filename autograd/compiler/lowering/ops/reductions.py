"""Sums, extremes and lengths along some axes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import bool_, float64, int64
from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.compiler.lowering.writer import Writer
from chalkgrad.autograd.op import OPS, Elementwise, Op
from chalkgrad.autograd.ops import steps
from chalkgrad.autograd.ops.arithmetic import add, div, mul, pow
from chalkgrad.autograd.ops.choices import maximum, minimum
from chalkgrad.autograd.ops.exponentials import sqrt
from chalkgrad.autograd.ops.reductions import Axes, count


def formula(name: str, on_floats: Callable[..., Any]) -> Elementwise:
    """An elementwise step of some larger op, which exists only in compiled programs."""
    return Elementwise(name, on_floats, on_floats=on_floats, built_in=False)


_if_equal = formula(
    "place_if_equal", lambda x, extreme, place: place if (x == extreme) | (x != x) else math.inf
)
finite_or_0 = formula("finite_or_0", lambda x: x if math.isfinite(x) else 0.0)
_unit = formula("unit", lambda largest: largest if 0 < largest < math.inf else 1.0)


def first_place(writer: Writer, x: Place, extreme: Place, places: Any, axis: Axes) -> Place:
    """The least of the `places` at which x has its extreme, or a nan."""
    dtype = x.dtype if x.dtype.kind == "f" and x.size < 2**24 else float64  # It must not round.
    numbered = Place.holding(places, dtype, "places")
    hits = writer.new(x.shape, dtype, x.order)
    writer.apply(_if_equal, x, extreme, numbered, working=dtype, out=hits)
    return writer.reduce(minimum, hits, axis)


def _combined(op: Elementwise) -> Callable[..., Place]:
    def lower(writer: Writer, term: Term, x: Place, axis: Axes, keepdims: bool) -> Place:
        x = writer.converted(x, term.dtype)
        out = writer.reduce(op, writer.converted(x, int64) if x.dtype == bool_ else x, axis)
        return writer.reshaped(writer.converted(out, term.dtype), term.shape)

    return lower


def _mean(writer: Writer, term: Term, x: Place, axis: Axes, keepdims: bool) -> Place:
    total = writer.reduce(add, writer.converted(x, term.dtype), axis)
    return writer.reshaped(writer.apply(div, total, count(x.shape, axis)), term.shape)


def _position(op: Elementwise) -> Callable[..., Place | None]:
    def lower(writer: Writer, term: Term, x: Place, axis: Axes, keepdims: bool) -> Place | None:
        if x.dtype.kind != "f":
            return None
        shape = [n if i in axis else 1 for i, n in enumerate(x.shape)]
        places = np.arange(math.prod(shape)).reshape(shape)
        found = first_place(writer, x, writer.reduce(op, x, axis), places, axis)
        return writer.reshaped(writer.converted(found, term.dtype), term.shape)

    return lower


def _norm(writer: Writer, term: Term, x: Place, axis: Axes, keepdims: bool, p: float) -> Place:
    """It measures in units of the largest entry, so that no power leaves the range of floats."""
    sizes = writer.apply(steps.abs, writer.converted(x, term.dtype))
    unit = writer.apply(_unit, writer.reduce(maximum, sizes, axis))
    scaled = writer.apply(div, sizes, unit)
    if p == 2:
        length = writer.apply(sqrt, writer.reduce(add, writer.apply(mul, scaled, scaled), axis))
    elif p == 1:
        length = writer.reduce(add, scaled, axis)
    else:
        length = writer.apply(pow, writer.reduce(add, writer.apply(pow, scaled, p), axis), 1 / p)
    return writer.reshaped(writer.apply(mul, unit, length), term.shape)


NATIVE: dict[Op, Callable[..., Place | None]] = {
    OPS["sum"]: _combined(add),
    OPS["prod"]: _combined(mul),
    OPS["max"]: _combined(maximum),
    OPS["min"]: _combined(minimum),
    OPS["any"]: _combined(maximum),
    OPS["all"]: _combined(minimum),
    OPS["mean"]: _mean,
    OPS["argmax"]: _position(maximum),
    OPS["argmin"]: _position(minimum),
    OPS["norm"]: _norm,
}
