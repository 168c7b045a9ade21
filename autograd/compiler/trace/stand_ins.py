"""Nodes that stand for plain numbers and arrays, and for what is computed from those alone.

A stand-in raises an error where it would not act as the real thing does.
"""

import sys
from collections.abc import Iterable
from functools import partial
from typing import Any, NoReturn

import numpy as np

from chalkgrad.autograd.compiler.errors import is_ours, is_users, refusal
from chalkgrad.autograd.compiler.trace.fingerprint import are_close
from chalkgrad.autograd.mode import active_tracer, run_traced
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.transforms.trees import entries_of, map_tree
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

    # NumPy and PyTorch disagree on these: `std` divides by n in one, and by n − 1 in the other.
    std = var = max = min = transpose = view = _differs
    _update = __setitem__ = _differs


class PlainNumbers(PlainArray):
    """The same, where an integer entry is a number too, and so can't be an index."""

    __slots__ = ()
    entries_are_numbers = "fi"


class RuleArray(PlainArray):
    """An array in an optimizer's `update`.

    A function that needs an argument's numbers can be recorded again with the real array, but a
    rule can't. So this has NumPy's meaning for more methods, and it is a copy that may be changed.
    """

    __slots__ = ()
    std: Any = np.std
    var: Any = np.var
    max: Any = np.max
    min: Any = np.min
    _update, __setitem__ = Tensor._update, Tensor.__setitem__  # type: ignore[assignment]


class GradientArray(RuleArray):
    """`p.grad`, which in eager code is a NumPy array that also has a Tensor's methods.

    The function can't be run again with real gradients, so each method that it calls is checked.
    """

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        if name[0] == "_" or not is_users(sys._getframe(1)):
            return super().__getattribute__(name)
        if name == "data":
            return self
        found = super().__getattribute__(name)
        is_in_place = name.endswith("_")  # NumPy has no such methods.
        return partial(self._checked, name) if callable(found) and not is_in_place else found

    def __setattr__(self, name: str, given: Any) -> None:
        if name != "data":
            super().__setattr__(name, given)
        elif given is not self:
            self[...] = given

    def _checked(self, name: str, /, *args: Any, **settings: Any) -> Any:
        """Call the method on this node and on a real array, and refuse if the results differ."""
        found = getattr(self, name)(*args, **settings)
        array = np.array(self._numbers).view(self._array_type)
        args, settings = map_tree(lambda x: x._numbers if is_plain(x) else x, (args, settings))
        eager = run_traced(None, lambda: getattr(array, name)(*args, **settings))
        ours, theirs = entries_of(found), entries_of(eager)
        if not are_close(numbers_of(ours), numbers_of(theirs)):
            raise refusal(
                f"calls {name}() on a gradient, with another result on nodes than on numbers",
                "Use operators and chalkgrad's functions",
            )
        recorder: Any = active_tracer()
        for node, twin in zip(ours, theirs, strict=True):
            if isinstance(node, Tensor) and node is not self:
                recorder.mark(node, Tensor if isinstance(twin, Tensor) else GradientArray)
        return found


def numbers_of(entries: Iterable[Any]) -> list[Any]:
    """The entries, with each node's numbers in its place."""
    return [getattr(x, "_numbers", x) for x in entries]


def leaf_of(data: Any) -> Node:
    return Tensor(data) if isinstance(data, np.ndarray) else Value(data).detach()


def is_plain(x: Any) -> bool:
    return isinstance(x, (PlainNumber, PlainArray))
