"""Nodes that stand for plain numbers and arrays, and for what is computed from those alone.

A stand-in raises an error where it would not act as the real thing does.
"""

import sys
from typing import Any, NoReturn

import numpy as np

from chalkgrad.autograd.compiler.errors import is_ours
from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value


def _hash(self: Node) -> int:
    """A number is a key by its value, as in `x in {3, 5}`, and a node by its identity."""
    tracer = active_tracer()
    if tracer and not is_ours(sys._getframe(1).f_globals.get("__name__", "")):
        tracer.on_read(self)
    return object.__hash__(self)


def _differs(self: Node, *args: Any, **kwargs: Any) -> NoReturn:
    raise TypeError("this means one thing for an array and another for a Tensor")


class PlainNumber(Value):
    __slots__ = ()
    __hash__ = _hash


class PlainArray(Tensor):
    __slots__ = ()
    __hash__ = _hash
    entries_are_numbers = "f"  # the kinds of dtype whose single entries come out as Values

    def __getitem__(self, key: Any) -> Operand:
        picked = super().__getitem__(key)
        is_number = not picked.shape and picked.dtype.kind in self.entries_are_numbers
        tracer = active_tracer()
        return tracer.as_plain(picked) if tracer and is_number and is_plain(picked) else picked

    std = var = max = min = transpose = view = _differs
    _update = __setitem__ = _differs


class PlainNumbers(PlainArray):
    """The same, where an integer entry is a number too, and so can't be an index."""

    __slots__ = ()
    entries_are_numbers = "fi"


class RuleArray(PlainArray):
    """A gradient, or an array in an optimizer's `update`.

    A function that needs an argument's numbers can be recorded again with the real array, but a
    rule can't. So this has NumPy's meaning for more methods, and it is a copy that may be changed.
    """

    __slots__ = ()
    std: Any = np.std
    var: Any = np.var
    max: Any = np.max
    min: Any = np.min
    _update, __setitem__ = Tensor._update, Tensor.__setitem__  # type: ignore[assignment]


def leaf_of(data: Any) -> Node:
    return Tensor(data) if isinstance(data, np.ndarray) else Value(data).detach()


def is_plain(x: Any) -> bool:
    return isinstance(x, (PlainNumber, PlainArray))
