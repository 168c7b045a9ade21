"""A place where Python keeps something, and how to tell whether that has changed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node

IMMUTABLE = (float, int, str, bytes, complex, range, slice, np.generic, np.dtype)


@dataclass(slots=True)
class Variable:
    """`holder[key]`, or the attribute of that name, and what it held."""

    holder: Any
    key: Any
    is_attribute: bool
    value: Any
    path: str  # how the user would write it
    word: str  # the last name in the path

    @classmethod
    def of(cls, holder: Any, key: Any, is_attribute: bool, path: str, word: str = "") -> Variable:
        variable = cls(holder, key, is_attribute, None, path, word)
        variable.value = variable.read()
        return variable

    def read(self) -> Any:
        """What it holds now. The key `len` stands for the holder's length."""
        if self.key is len:
            return len(self.holder)
        return getattr(self.holder, self.key) if self.is_attribute else self.holder[self.key]

    def has_changed(self) -> bool:
        try:
            return not is_same(self.read(), self.value)
        except (LookupError, AttributeError, ValueError):
            return True

    @property
    def identity(self) -> tuple[int, Any]:
        return id(self.holder), self.key


def is_same(a: Any, b: Any) -> bool:
    if a is b or type(a) is not type(b) or not isinstance(a, IMMUTABLE):
        return a is b
    return a.hex() == b.hex() if isinstance(a, float) else bool(a == b)  # 0.0 is not -0.0.


def is_table(x: Any) -> bool:
    """Whether x is an array, or something like a pandas table that converts to one."""
    return hasattr(type(x), "__array__") and not isinstance(x, Node | np.generic)


def snapshot(table: Any) -> object:
    """A copy of a table's or a set's entries, which == can compare with another."""
    if isinstance(table, set):
        return frozenset(table)
    array = np.asarray(table)
    entries = array.tolist() if array.dtype == object else array.tobytes()
    labels = [list(axis) for axis in getattr(table, "axes", ())]  # pandas picks entries by these
    return array.shape, array.dtype, entries, labels
