"""Stand-ins for a function's arguments, and the test of whether a later call's fit them.

Nodes always get stand-ins. Plain numbers and arrays get them too, so that new ones need no new
recording. But a function may do with those what it can't do with a node, such as `range(n)`. Then
it is recorded again at a lower `Level`, where they are constants that each call must match.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Container, Sequence
from copy import copy
from enum import IntEnum
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.errors import refusal
from chalkgrad.autograd.compiler.guards.variables import is_same, is_table, kept_snapshot, snapshot
from chalkgrad.autograd.compiler.runtime.inputs import (
    ArrayInput,
    Input,
    NumberInput,
    TensorInput,
    ValueInput,
)
from chalkgrad.autograd.compiler.trace.stand_ins import PlainArray, PlainNumber, PlainNumbers
from chalkgrad.autograd.node import Node
from chalkgrad.autograd.pytorch.arrays import ARRAY_TYPES
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value

Load = Callable[[Any], bool]


class Level(IntEnum):
    """What gets a stand-in."""

    NODES = 0
    FLOATS = 1  # also floats and arrays
    INTEGERS = 2  # also the integers in a list; and an integer array's entries act as numbers


class Keywords(dict[str, Any]):
    """A call's keyword arguments, which travel as its last argument."""


class Arguments:
    """One call's arguments.

    stand_ins  what to call the function with
    loads      for each argument, a function that takes a later one in, and says whether it fits
    inputs     each stand-in, with its name and the Input that loads later numbers for it
    originals  what each stand-in stands for
    fixed      the other objects, by name, which every call must pass again
    """

    def __init__(
        self, args: Sequence[Any], names: Sequence[str], level: Level, trained: Container[Node]
    ) -> None:
        self._level, self._trained = level, trained
        self.inputs: list[tuple[Node, str, Input]] = []
        self.originals: list[Any] = []
        self.fixed: dict[str, Any] = {}
        self._copies: list[tuple[Any, object, str]] = []  # which the function must leave alone
        pairs = [self._stand_in(x, name) for x, name in zip(args, names, strict=True)]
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

    def _stand_in(self, x: Any, name: str, is_in_list: bool = False) -> tuple[Any, Load]:
        is_namedtuple = hasattr(x, "_make")
        if type(x) in (list, dict, OrderedDict, Keywords, tuple) or is_namedtuple:
            return self._container(x, name)
        found = self._input(x, is_in_list)
        if found is None:
            return self._constant(x, name)
        node, source = found
        self.inputs.append((node, name, source))
        self.originals.append(x)
        return node, source.load

    def _input(self, x: Any, is_in_list: bool) -> tuple[Node, Input] | None:
        """A stand-in for x and its Input, or None if x is to be a constant."""
        if isinstance(x, Node):
            if x in self._trained:
                return None
            is_tensor = isinstance(x, Tensor)
            node = Tensor(x.value, label=x.label) if is_tensor else Value(x.value, x.label)
            node._needs_grad = x._needs_grad
            return node, (TensorInput if is_tensor else ValueInput)(x, self._trained)
        if self._level is Level.NODES:
            return None
        if type(x) in ARRAY_TYPES and (x.dtype.kind in "bi" or x.dtype in (np.float32, np.float64)):
            array_type = PlainNumbers if self._level is Level.INTEGERS else PlainArray
            return array_type(x), ArrayInput(x)
        fits_a_float = type(x) in (int, np.int64) and abs(x) <= 2**53
        if isinstance(x, float) or (fits_a_float and is_in_list and self._level is Level.INTEGERS):
            number = PlainNumber(x)
            number._needs_grad = False
            return number, NumberInput(x)
        return None

    def _constant(self, x: Any, name: str) -> tuple[Any, Load]:
        if not is_table(x):
            self.fixed[name] = x
            return x, lambda later: is_same(later, x)
        kind, entries = type(x), kept_snapshot(x)
        own_copy = self._watched(copy(x), name)
        return own_copy, lambda later: type(later) is kind and snapshot(later) == entries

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
        container = make(zip(keys, entries, strict=True) if is_dict else entries)
        return self._watched(container, name), load_all


def _contents(x: Any) -> object:
    if is_table(x):
        return snapshot(x)
    return [id(entry) for entry in ([*x, *x.values()] if isinstance(x, dict) else x)]
