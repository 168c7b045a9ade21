"""A place where Python keeps something, and how to tell whether that has changed."""

from __future__ import annotations

from dataclasses import dataclass
from types import ModuleType
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.tensor import Tensor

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
    def outermost(self) -> Variable:
        """This variable, or the one that holds the tuple of which it is an entry."""
        return self.holder.outermost if isinstance(self.holder, Variable) else self

    def keeps_layout(self) -> bool:
        """Whether a variable that held a tuple holds one of the same type and length."""
        now = self.read()
        return type(now) is type(self.value) and len(now) == len(self.value)

    @property
    def identity(self) -> tuple[Any, Any]:
        """Equal for two Variables that are the same place, whatever their paths and values."""
        return id(self.holder), self.key


@dataclass(slots=True)
class TupleEntry(Variable):
    """`state[i]`, where the variable `state` holds a tuple. A write gives `state` a new tuple.

    The holder is that variable. If it no longer holds a tuple like its first, the entry is absent.
    """

    def read(self) -> Any:
        return self.holder.read()[self.key] if self.holder.keeps_layout() else ABSENT

    def write(self, value: Any) -> None:
        entries = list(old := self.holder.read())
        entries[self.key] = value
        self.holder.write(getattr(type(old), "_make", tuple)(entries))  # It may be a namedtuple.

    @property
    def identity(self) -> tuple[Any, Any]:
        return self.holder.identity, self.key


def is_tuple_of_tensors(x: Any) -> bool:
    """Whether x is a tuple of tensors, or of such tuples, as the state of stacked LSTM cells is."""
    is_tuple = type(x) is tuple or (isinstance(x, tuple) and hasattr(x, "_make"))
    return is_tuple and bool(x) and all(isinstance(y, Tensor) or is_tuple_of_tensors(y) for y in x)


def is_same(a: Any, b: Any) -> bool:
    """Whether they are one object, or equal values of one immutable type."""
    if a is b:
        return True
    if type(a) is not type(b) or not isinstance(a, IMMUTABLE):
        return False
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
    latest = _latest.get(id(table))
    if latest is not None and latest == new:
        return latest
    _latest[id(table)] = new
    return new
