"""Several numbers that the processor handles at once. Each operator writes one instruction."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from chalkgrad.autograd.arrays import bool_

_LANE = ir.IntType(32)


class Unsupported(Exception):
    """We have no instructions for this, so NumPy will have to do it."""


@cache
def llvm_type(dtype: np.dtype[Any], width: int = 1, in_memory: bool = False) -> Any:
    if dtype.kind == "f":
        entry = ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    else:
        entry = ir.IntType(1 if dtype == bool_ and not in_memory else 8 * dtype.itemsize)
    return entry if width == 1 else ir.VectorType(entry, width)


def constant(builder: Any, number: float, dtype: np.dtype[Any], width: int = 1) -> Vector:
    if dtype.kind != "f" and not float(number).is_integer():
        raise Unsupported
    text = repr(float(number) if dtype.kind == "f" else int(number))  # It tells −0 from 0.
    return Vector(builder, _literal(text, dtype, width), dtype, width)


@lru_cache(maxsize=4096)
def _literal(text: str, dtype: np.dtype[Any], width: int) -> Any:
    entry = llvm_type(dtype)(float(text) if dtype.kind == "f" else int(text))
    return entry if width == 1 else llvm_type(dtype, width)([entry] * width)


@cache
def _lane_numbers(*lanes: int) -> Any:
    return ir.VectorType(_LANE, len(lanes))(list(lanes))


def _arithmetic(on_floats: str, on_integers: str = "", reflected: bool = False) -> Any:
    def method(self: Vector, other: Vector | float) -> Vector:
        a, b = alike(other, self) if reflected else alike(self, other)
        if not (name := on_floats if a.dtype.kind == "f" else on_integers):
            raise Unsupported
        return a.holding(getattr(a.builder, name)(a.value, b.value))

    return method


def _comparison(symbol: str) -> Any:
    def method(self: Vector, other: Vector | float) -> Vector:
        a, b = alike(self, other)
        if a.dtype.kind != "f":
            compare = a.builder.icmp_signed if a.dtype.kind == "i" else a.builder.icmp_unsigned
        else:  # Only != is true of a nan.
            compare = a.builder.fcmp_unordered if symbol == "!=" else a.builder.fcmp_ordered
        return a.holding(compare(symbol, a.value, b.value), bool_)

    return method


class Vector:
    """It has `width` lanes. One of width 1 is a single number, and is repeated where it must be."""

    __slots__ = ("builder", "dtype", "value", "width")

    def __init__(self, builder: Any, value: Any, dtype: np.dtype[Any], width: int = 1) -> None:
        self.builder, self.value, self.dtype, self.width = builder, value, dtype, width

    def holding(self, value: Any, dtype: np.dtype[Any] | None = None) -> Vector:
        return Vector(self.builder, value, self.dtype if dtype is None else dtype, self.width)

    __add__ = __radd__ = _arithmetic("fadd", "add")
    __mul__ = __rmul__ = _arithmetic("fmul", "mul")
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", reflected=True)
    __and__, __or__ = _arithmetic("", "and_"), _arithmetic("", "or_")
    __lshift__, __rshift__ = _arithmetic("", "shl"), _arithmetic("", "ashr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ["<", "<=", ">", ">="])
    __eq__, __ne__ = map(_comparison, ["==", "!="])

    def __neg__(self) -> Vector:
        return self.holding(self.builder.fneg(self.value)) if self.dtype.kind == "f" else 0 - self

    def __abs__(self) -> Vector:
        return intrinsic("fabs", self) if self.dtype.kind == "f" else where(self < 0, -self, self)

    def __bool__(self) -> bool:
        """The answer differs from lane to lane. formulas.py follows both branches of an `if`."""
        answer: bool = self.builder.decide(self.astype(bool_))
        return answer

    def astype(self, dtype: np.dtype[Any]) -> Vector:
        if dtype == self.dtype:
            return self
        if dtype == bool_:
            is_true: Vector = self != 0
            return is_true
        grows = self.dtype == bool_ or dtype.itemsize > self.dtype.itemsize
        if self.dtype.kind == dtype.kind == "f":
            name = "fpext" if grows else "fptrunc"
        elif dtype.kind == "f":
            name = "sitofp" if self.dtype.kind == "i" else "uitofp"
        elif self.dtype.kind == "f":
            name = "fptosi" if dtype.kind == "i" else "fptoui"
        else:
            name = "trunc" if not grows else "sext" if self.dtype.kind == "i" else "zext"
        convert = getattr(self.builder, name)
        return self.holding(convert(self.value, llvm_type(dtype, self.width)), dtype)

    def view(self, dtype: np.dtype[Any]) -> Vector:
        """The same bits, read as another type."""
        return self.holding(self.builder.bitcast(self.value, llvm_type(dtype, self.width)), dtype)

    def lane(self, i: int) -> Vector:
        if self.width == 1:
            return self
        return Vector(self.builder, self.builder.extract_element(self.value, _LANE(i)), self.dtype)

    def repeated(self, width: int) -> Vector:
        if width == self.width:
            return self
        return from_lanes([self], width).shuffled([0] * width)

    def shuffled(self, lanes: Sequence[int], other: Vector | None = None) -> Vector:
        """These lanes, where the other vector's are numbered on from this one's."""
        if len(lanes) == 1:
            return self.lane(lanes[0])
        second = self if other is None else other
        value = self.builder.shuffle_vector(self.value, second.value, _lane_numbers(*lanes))
        return Vector(self.builder, value, self.dtype, len(lanes))

    def padded(self, width: int, fill: float) -> Vector:
        """This vector, with `fill` in further lanes."""
        if width == self.width:
            return self
        x = self.repeated(max(self.width, 2))
        lanes = [i if i < self.width else x.width for i in range(width)]
        return x.shuffled(lanes, constant(x.builder, fill, x.dtype, x.width))


def alike(*operands: Vector | float) -> list[Vector]:
    """The operands as vectors of one width. A Python number takes on the dtype of the first."""
    vectors = [x for x in operands if isinstance(x, Vector)]
    first, width = vectors[0], max(x.width for x in vectors)
    return [
        x.repeated(width)
        if isinstance(x, Vector)
        else constant(first.builder, x, first.dtype, width)
        for x in operands
    ]


def where(condition: Vector, a: Vector | float, b: Vector | float) -> Vector:
    a, b = alike(a, b)
    condition, a, b = alike(condition, a, b)
    return a.holding(a.builder.select(condition.value, a.value, b.value))


def from_lanes(numbers: Sequence[Vector], width: int) -> Vector:
    first = numbers[0]
    value = llvm_type(first.dtype, width)(ir.Undefined)
    for i, number in enumerate(numbers):
        value = first.builder.insert_element(value, number.value, _LANE(i))
    return Vector(first.builder, value, first.dtype, width)


def call(name: str, *operands: Vector) -> Vector:
    """Call a function, of LLVM's or of the C library's, whose result is like its operands."""
    first, module = operands[0], operands[0].builder.module
    if name not in module.globals:
        ir.Function(
            module, ir.FunctionType(first.value.type, [x.value.type for x in operands]), name
        )
    return first.holding(first.builder.call(module.globals[name], [x.value for x in operands]))


def intrinsic(name: str, *operands: Vector | float) -> Vector:
    vectors = alike(*operands)
    width, dtype = vectors[0].width, vectors[0].dtype
    if dtype.kind != "f":
        raise Unsupported
    return call(f"llvm.{name}.{f'v{width}' * (width > 1)}f{8 * dtype.itemsize}", *vectors)


def multiply_add(a: Vector | float, b: Vector | float, c: Vector | float) -> Vector:
    """a·b + c, in one instruction and with one rounding if the processor can."""
    return intrinsic("fmuladd", a, b, c)


def width_for(length: int, lanes: int) -> int:
    """The narrowest vector for totals along that many entries. `across_lanes` can halve it."""
    return min(lanes, 1 << (length - 1).bit_length())


def across_lanes(combine: Any, x: Vector) -> Vector:
    """One number from all the lanes, by `combine(a, b)`. The width must be a power of two."""
    while x.width > 1:
        half = x.width // 2
        x = combine(x.shuffled(range(half)), x.shuffled(range(half, x.width)))
    return x


class Address(NamedTuple):
    """Where an entry lies in memory."""

    builder: Any
    value: Any
    dtype: np.dtype[Any]

    def moved(self, entries: int | Vector) -> Address:
        if isinstance(entries, Vector):
            return self._replace(value=self.builder.gep(self.value, [entries.value]))
        if entries == 0:
            return self
        return self._replace(value=self.builder.gep(self.value, [ir.IntType(64)(entries)]))

    def _of_vector(self, width: int) -> Any:
        if width == 1:
            return self.value
        pointer = llvm_type(self.dtype, width, in_memory=True).as_pointer()
        return self.builder.bitcast(self.value, pointer)

    def load(self, width: int = 1) -> Vector:
        """This entry and its neighbours."""
        value = self.builder.load(self._of_vector(width), align=self.dtype.itemsize)
        stored = np.dtype(np.uint8) if self.dtype == bool_ else self.dtype
        return Vector(self.builder, value, stored, width).astype(self.dtype)

    def store(self, x: Vector) -> None:
        x = x.astype(self.dtype)
        x = x.astype(np.dtype(np.uint8)) if self.dtype == bool_ else x
        self.builder.store(x.value, self._of_vector(x.width), align=self.dtype.itemsize)
