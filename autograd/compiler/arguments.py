"""Stand-ins for a function's arguments, and the test of whether a later call's fit them.

Nodes always get stand-ins. Plain numbers and arrays get them too, so that new ones need no new
recording. But a function may do with those what it can't do with a node, such as `range(n)`. Then
it is recorded again at a lower `Level`, where they are constants that each call must match.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Container, Mapping, Sequence
from copy import copy
from enum import IntEnum
from typing import Any, NoReturn

import numpy as np

from chalkgrad.autograd.compiler.errors import refusal
from chalkgrad.autograd.compiler.inputs import (
    ArrayInput,
    Input,
    NumberInput,
    TensorInput,
    ValueInput,
)
from chalkgrad.autograd.compiler.variables import is_same, is_table, snapshot
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops.shapes import cast, clone, fresh
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value, _result

Load = Callable[[Any], bool]


class Level(IntEnum):
    """What gets a stand-in."""

    NODES = 0
    FLOATS = 1  # also floats and arrays
    INTEGERS = 2  # also the integers in a list; and an integer array's entries act as numbers


class Keywords(dict[str, Any]):
    """A call's keyword arguments, which travel as its last argument."""


class PlainArray(Tensor):
    """Stands for a NumPy array, or for a result that NumPy would have computed from such arrays."""

    __slots__ = ()
    entries_are_numbers = "f"  # the kinds of dtype whose entries come out as Values

    @classmethod
    def _record(cls, op: Op, args: Sequence[Operand], params: Mapping[str, Any]) -> Operand:
        out = Tensor._record(op, args, params)
        met_tensor = any(isinstance(x, Tensor) and type(x) is not cls for x in args)
        if not (met_tensor or out._needs_grad or op in (clone, fresh, cast)):  # New variables.
            out.__class__ = cls
        return out

    def __getitem__(self, key: Any) -> Operand:
        picked = super().__getitem__(key)
        is_number = not picked.shape and picked.dtype.kind in self.entries_are_numbers
        if not is_number or type(picked) is Tensor:
            return picked
        return _result(picked.op, float(picked._data), False, None, picked.call, None)

    def _differs(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("this means one thing for an array and another for a Tensor")

    std = var = max = min = transpose = view = _differs
    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = __setitem__ = _differs


class _PlainNumbers(PlainArray):
    __slots__ = ()
    entries_are_numbers = "fi"


class Arguments:
    """One call's arguments.

    stand_ins  what to call the function with
    loads      for each argument, a function that takes a later one in, and says whether it fits
    inputs     each stand-in's Input and name
    plain      the stand-ins that are not for nodes
    fixed      the other objects, by name, which every call must pass again
    """

    def __init__(
        self, args: Sequence[Any], names: Sequence[str], level: Level, trained: Container[Node]
    ) -> None:
        self._level, self._trained = level, trained
        self.inputs: list[tuple[Input, str]] = []
        self.plain: set[Node] = set()
        self.fixed: dict[str, Any] = {}
        self._copies: list[tuple[Any, object, str]] = []  # which the function must leave alone
        pairs = [self._stand_in(x, name, False) for x, name in zip(args, names, strict=True)]
        self.stand_ins, self.loads = [x for x, _ in pairs], [load for _, load in pairs]

    def refuse_if_changed(self) -> None:
        for x, contents, name in self._copies:
            if _contents(x) != contents:
                raise refusal(
                    f"changes its argument {name} in place",
                    f"A replay would not repeat the change. Make a new one, as in {name} = …",
                )

    def _watched(self, x: Any, name: str) -> Any:
        self._copies.append((x, _contents(x), name))
        return x

    def _stand_in(self, x: Any, name: str, is_in_list: bool) -> tuple[Any, Load]:
        if type(x) in (list, dict, OrderedDict, Keywords, tuple) or hasattr(x, "_make"):
            return self._container(x, name)
        source = self._input(x, is_in_list)
        if source is None:
            return self._constant(x, name)
        self.inputs.append((source, name))
        if not isinstance(x, Node):
            self.plain.add(source.node)
        return source.node, source.load

    def _input(self, x: Any, is_in_list: bool) -> Input | None:
        if isinstance(x, Node):
            if x in self._trained:
                return None
            refuse_if_history_matters(x, self._trained)
            node = _like(x._data, x._needs_grad, x.label)
            return (TensorInput if isinstance(x, Tensor) else ValueInput)(node, x, self._trained)
        if self._level is Level.NODES:
            return None
        if type(x) is np.ndarray and (x.dtype.kind in "bi" or x.dtype in (np.float32, np.float64)):
            array = Tensor(x)
            array.__class__ = _PlainNumbers if self._level is Level.INTEGERS else PlainArray
            return ArrayInput(array, x)
        is_small = type(x) in (int, np.int64) and abs(x) <= 2**53
        if isinstance(x, float) or (is_small and is_in_list and self._level is Level.INTEGERS):
            return NumberInput(_like(x, False, None), x)
        return None

    def _constant(self, x: Any, name: str) -> tuple[Any, Load]:
        if not is_table(x):
            self.fixed[name] = x
            return x, lambda later: is_same(later, x)
        kind, entries = type(x), snapshot(x)
        twin = self._watched(copy(x), name)
        return twin, lambda later: type(later) is kind and snapshot(later) == entries

    def _container(self, x: Any, name: str) -> tuple[Any, Load]:
        kind, is_dict = type(x), isinstance(x, dict)
        keys: Sequence[Any] = list(x) if is_dict else range(len(x))
        pairs = [
            self._stand_in(x[key], key if kind is Keywords else f"{name}[{key!r}]", kind is list)
            for key in keys
        ]
        entries, loads = [entry for entry, _ in pairs], [load for _, load in pairs]

        def load_all(later: Any) -> bool:
            if type(later) is not kind or len(later) != len(loads):
                return False
            if is_dict and list(later) != keys:
                return False
            for load, entry in zip(loads, later.values() if is_dict else later):  # noqa: B905
                if not load(entry):
                    return False
            return True

        make = getattr(kind, "_make", kind)
        twin = make(zip(keys, entries, strict=True) if is_dict else entries)
        return self._watched(twin, name), load_all


def _contents(x: Any) -> object:
    if is_table(x):
        return snapshot(x)
    return [id(entry) for entry in ([*x, *x.values()] if isinstance(x, dict) else x)]


def _like(data: Any, needs_grad: bool, label: str | None) -> Node:
    node = Tensor(data, label=label) if isinstance(data, np.ndarray) else Value(data, label)
    node._needs_grad = needs_grad
    return node


def refuse_if_history_matters(node: Node, trained: Container[Node]) -> None:
    if trained and not node.is_leaf:
        raise refusal(
            "uses a result that needs a gradient but was computed outside it",
            "A replay could not go back through that history. Compute the result inside the"
            " function, or .detach() it",
        )
