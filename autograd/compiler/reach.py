"""Find the variables that a function can reach by name, and what each holds.

The search follows globals, closures and defaults, the user's other functions, the entries of lists
and dicts, and those attributes of an object whose names occur in the code.
"""

from __future__ import annotations

import sys
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from dis import get_instructions
from functools import cache, partial
from inspect import getattr_static
from sysconfig import get_paths
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.chance import GENERATORS
from chalkgrad.autograd.compiler.errors import is_ours, refusal
from chalkgrad.autograd.node import Node
from chalkgrad.autograd.op import OPS, Op

_INSTALLED = tuple({get_paths()[kind] for kind in ("stdlib", "purelib", "platlib")})
_MISSING = object()
_MOST_VARIABLES = 100_000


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

    @property
    def identity(self) -> tuple[int, Any]:
        return id(self.holder), self.key


def is_table(x: Any) -> bool:
    """Whether x is an array, or something like a pandas table that converts to one."""
    return hasattr(type(x), "__array__") and not isinstance(x, Node | np.generic)


class Reach:
    """What the search found.

    variables   every variable found
    containers  every list and dict, as a variable whose value is its length
    nodes       every node, with its path
    tables      every array and set, with its path
    generators  every random generator
    iterators   the path of every iterator
    loads       how often the user's code reads each name
    """

    def __init__(self, function: Any, roots: Mapping[str, Any]) -> None:
        self.variables: list[Variable] = []
        self.containers: list[Variable] = []
        self.nodes: dict[Node, str] = {}
        self.tables: list[tuple[Any, str]] = []
        self.generators: list[Any] = []
        self.iterators: list[str] = []
        self.loads: Counter[str] = Counter()
        self._package = (getattr(function, "__module__", None) or "").partition(".")[0]
        self._seen: dict[int, Any] = {}
        self._names = {"__call__", "__getitem__", "__iter__", "__len__", "__getattr__", "forward"}
        self._objects: list[tuple[Any, str, set[str]]] = []
        self._queue = deque(
            [(function, "self", ""), *[(x, name, name) for name, x in roots.items()]]
        )

        while self._queue:
            while self._queue:
                self._visit(*self._queue.popleft())
            for holder, path, done in self._objects:  # New code may have named more attributes.
                for name in sorted(self._attributes(holder) - done):
                    done.add(name)
                    self._visit_attribute(holder, name, f"{path}.{name}")

        if any(name.endswith(("parameters", "modules", "children")) for name in self._names):
            modules = [(x, path) for x, path, _ in self._objects if _is_module(x)]
            self.containers += [Variable.of(vars(x), len, False, path) for x, path in modules]

    def _found(self, holder: Any, key: Any, is_attribute: bool, path: str, word: str) -> None:
        if len(self.variables) == _MOST_VARIABLES:
            raise refusal(
                f"can reach over {_MOST_VARIABLES:,} Python objects, such as {path}",
                "Each call would have to check them all. Keep large data in a tensor",
            )
        self.variables.append(Variable.of(holder, key, is_attribute, path, word))
        self._queue.append((self.variables[-1].value, path, word))

    def _visit(self, x: Any, path: str, word: str) -> None:
        if isinstance(x, Node):
            self.nodes.setdefault(x, path)
        if isinstance(x, Node | float | int | str) or id(x) in self._seen:
            return
        self._seen[id(x)] = x
        if isinstance(x, FunctionType):
            self._visit_function(x)
            self._objects += [(x, path, set())] if vars(x) else []
        elif isinstance(x, MethodType):
            self._queue += [(x.__func__, path, word), (x.__self__, "self", word)]
        elif isinstance(x, partial):
            self._queue += [(part, path, word) for part in (x.func, x.args, x.keywords)]
        elif isinstance(x, Op):
            if OPS.get(x.name) is not x:
                self._queue.append(((x.forward, *x.rules), path, word))
        elif callable(x) and "__wrapped__" in getattr(x, "__dict__", ()):
            self._queue.append((x.__wrapped__, path, word))  # cached, or compiled
        elif isinstance(x, tuple):
            self._queue += [(entry, f"{path}[{i}]", word) for i, entry in enumerate(x)]
        elif isinstance(x, list | dict | deque):
            self.containers.append(Variable.of(x, len, False, path, word))
            for key in list(x) if isinstance(x, dict) else range(len(x)):
                self._found(x, key, False, f"{path}[{key!r}]", key if type(key) is str else word)
        elif isinstance(x, GENERATORS):
            self.generators.append(x)
        elif isinstance(x, BuiltinMethodType):  # as in `get = settings.get`
            self._queue.append((x.__self__, path, word))
        elif is_table(x) or isinstance(x, set):
            self.tables.append((x, path))
        elif isinstance(x, Iterator) and not hasattr(x, "write"):
            self.iterators.append(path)
        elif not isinstance(x, type | ModuleType) or self._is_users(x):
            self._objects.append((x, path, set()))
            for name, parameter in x.named_parameters() if _is_module(x) else ():
                self.nodes.setdefault(parameter, f"{path}.{name}")

    def _visit_function(self, function: FunctionType) -> None:
        code = function.__code__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if _is_filled(cell):
                self._found(cell, "cell_contents", True, name, name)
        if self._is_users_module(function.__globals__):
            self._queue.append(((function.__defaults__, function.__kwdefaults__), "a default", ""))
            names, global_names, loads = _names_in(code)
            self._names |= names
            self.loads += loads
            for name in sorted(global_names & function.__globals__.keys()):
                self._found(function.__globals__, name, False, name, name)

    def _attributes(self, x: Any) -> set[str]:
        """The attributes that may matter. The library's modules look at all of their own."""
        if isinstance(x, type) or not _is_module(x):
            return self._names
        own = getattr(x, "__dict__", {})
        if is_ours(type(x).__module__):
            return self._names | {"training", *own}
        parts = [
            name for name, value in own.items() if isinstance(value, Node) or _is_module(value)
        ]
        return self._names | {"training", *parts}

    def _visit_attribute(self, holder: Any, name: str, path: str) -> None:
        found = getattr_static(holder, name, _MISSING)
        if isinstance(found, property | staticmethod | classmethod):
            code = found.fget if isinstance(found, property) else found.__func__
            self._queue.append((code, path, name))
        elif isinstance(found, FunctionType) and name not in getattr(holder, "__dict__", ()):
            self._queue.append((found, path, name))  # a method, and those that it overrides
            self._queue += [(vars(base).get(name), path, name) for base in type(holder).__mro__]
        elif isinstance(found, MemberDescriptorType):
            if not isinstance(holder, type) and hasattr(holder, name):
                self._found(holder, name, True, path, name)
        elif found is not _MISSING and (
            name in getattr(holder, "__dict__", ()) or not hasattr(found, "__get__")
        ):
            self._found(holder, name, True, path, name)

    def _is_users(self, x: type | ModuleType) -> bool:
        module = x if isinstance(x, ModuleType) else sys.modules.get(x.__module__)
        return module is None or self._is_users_module(vars(module))

    def _is_users_module(self, variables: Mapping[str, Any]) -> bool:
        name = variables.get("__name__") or ""
        package = name.partition(".")[0]
        if is_ours(name) or package in sys.stdlib_module_names:
            return False
        is_installed = (variables.get("__file__") or "").startswith(_INSTALLED)
        return package == self._package or not is_installed


def _is_module(x: Any) -> bool:
    """Whether x is an nn.Module, a class that we can't import from here."""
    return hasattr(type(x), "named_parameters")


def _is_filled(cell: Any) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return False
    return True


@cache
def _names_in(code: CodeType) -> tuple[set[str], set[str], Counter[str]]:
    """All the names and strings in the code, the globals among them, and each one's reads."""
    names, global_names, loads = set(code.co_names), set[str](), Counter[str]()
    for step in get_instructions(code):
        if isinstance(step.argval, CodeType):
            inner = _names_in(step.argval)
            names, global_names, loads = names | inner[0], global_names | inner[1], loads + inner[2]
        elif isinstance(step.argval, str) and step.opname.startswith("LOAD_"):
            names.add(step.argval)
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                global_names.add(step.argval)
            if not step.opname.startswith(("LOAD_FAST", "LOAD_CLOSURE")):
                loads[step.argval] += 1
    return names, global_names, loads
