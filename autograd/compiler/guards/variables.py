"""A place where Python keeps something, and how to tell whether that has changed."""

from __future__ import annotations

from dataclasses import dataclass
from types import ModuleType
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from chalkgrad.autograd.node import Node

IMMUTABLE = (float, int, str, bytes, complex, range, slice, np.generic, np.dtype)
ABSENT: Any = object()  # what a variable holds while it doesn't exist


@dataclass(slots=True)
class Variable:
    """`holder[key]`, or the attribute of that name, and what it held."""

    holder: Any
    key: Any
    is_attribute: bool
    value: Any
    path: str  # how the user would write it

    @classmethod
    def of(cls, holder: Any, key: Any, is_attribute: bool, path: str) -> Variable:
        variable = cls(holder, key, is_attribute, None, path)
        variable.value = variable.read()
        return variable

    def read(self) -> Any:
        """What it holds now. The key `len` stands for the holder's length."""
        if self.key is len:
            return len(self.holder)
        try:
            return getattr(self.holder, self.key) if self.is_attribute else self.holder[self.key]
        except (LookupError, AttributeError, ValueError):
            return ABSENT

    def write(self, value: Any) -> None:
        """Set or delete it, without running a `__setattr__` of the user's."""
        kind: Any = type(self.holder) if isinstance(self.holder, type | ModuleType) else object
        if value is ABSENT and self.is_attribute:
            kind.__delattr__(self.holder, self.key)
        elif value is ABSENT:
            del self.holder[self.key]
        elif self.is_attribute:
            kind.__setattr__(self.holder, self.key, value)
        else:
            self.holder[self.key] = value

    def has_changed(self) -> bool:
        return not is_same(self.read(), self.value)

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


@dataclass(frozen=True)
class Snapshot:
    """A copy of a table's or a set's entries, which == compares with another."""

    entries: object
    layout: object = None


def snapshot(table: Any) -> Snapshot:
    if isinstance(table, set):
        return Snapshot(frozenset(table))
    array = np.asarray(table)
    labels = [list(axis) for axis in getattr(table, "axes", ())]  # pandas picks entries by these.
    entries = array.tolist() if array.dtype == object else array.tobytes()
    return Snapshot(entries, (array.shape, array.dtype, labels))


_latest: WeakValueDictionary[int, Snapshot] = WeakValueDictionary()


def kept_snapshot(table: Any) -> Snapshot:
    """A snapshot to keep. All the recordings that saw the same entries in a table share one."""
    new = snapshot(table)
    if (latest := _latest.get(id(table))) == new:
        return latest or new
    _latest[id(table)] = new
    return new
