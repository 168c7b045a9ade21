"""The lines in the body of a loop. Each has a number, by which later lines take its result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from chalkgrad.autograd.arrays import int64
from chalkgrad.autograd.compiler.kernels.cursors import Cursor
from chalkgrad.autograd.compiler.kernels.formulas import Formula
from chalkgrad.autograd.compiler.kernels.vectors import Vector, where

Action: TypeAlias = Callable[..., Vector | None]


class Line(NamedTuple):
    """It stands for `action(cursor, *settings, *results of the inputs)`."""

    number: int
    action: Action
    settings: tuple[Any, ...]
    inputs: tuple[int, ...] = ()


def write_lines(lines: Sequence[Line], cursor: Cursor, results: dict[int, Any]) -> None:
    for number, action, settings, inputs in lines:
        results[number] = action(cursor, *settings, *[results[i] for i in inputs])


load, store, add_to = Cursor.load, Cursor.store, Cursor.add_to


def number(cursor: Cursor, dtype: np.dtype[Any], bits: bytes) -> Vector:
    """A constant. It is given as bytes, since nan ≠ nan and 0 = −0 would confuse two kernels."""
    return cursor.code.constant(np.frombuffer(bits, dtype).item(), dtype)


def apply(cursor: Cursor, formula: Formula, dtype: np.dtype[Any], *inputs: Vector) -> Vector:
    return formula(*inputs).astype(dtype)


def convert(cursor: Cursor, dtype: np.dtype[Any], x: Vector) -> Vector:
    return x.astype(dtype)


def require(cursor: Cursor, formula: Formula, *inputs: Vector) -> None:
    cursor.code.require(formula(*inputs))


def checked_offset(cursor: Cursor, lowest: int, length: int, step: int, index: Vector) -> Vector:
    """How many entries into an axis an index points. The program stops at one that is outside."""
    index = index.astype(int64)
    cursor.code.require((index >= lowest) & (index < length))
    offset: Vector = (where(index < 0, index + length, index) if lowest else index) * step
    return offset
