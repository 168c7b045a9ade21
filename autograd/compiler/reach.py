"""Find the variables that a function can reach by name, and what each holds.

The search follows globals, closures and defaults, the user's other functions, the entries of lists
and dicts, and those attributes of an object whose names occur in the code.
"""

from __future__ import annotations

import operator
import sys
from argparse import Namespace
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from inspect import getattr_static
from sysconfig import get_paths
from types import (
    BuiltinMethodType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from chalkgrad.autograd.compiler.chance import GENERATORS
from chalkgrad.autograd.compiler.errors import is_ours, refusal
from chalkgrad.autograd.compiler.names import Names, names_in
from chalkgrad.autograd.compiler.variables import Variable, is_table, snapshot
from chalkgrad.autograd.node import Node
from chalkgrad.autograd.op import OPS, Op

_INSTALLED = tuple({get_paths()[kind] for kind in ("stdlib", "purelib", "platlib")})
_MOST_VARIABLES = 100_000
_CONTAINERS = (list, deque, UserList, dict, UserDict, ChainMap, MappingProxyType)
_SPECIAL = [*operator.__all__, "iter", "len", "getattr", "enter", "exit", "float", "bool"]
_CALLED_UNNAMED = {"forward", *[f"__{side}{name}__" for name in _SPECIAL for side in ("", "r")]}
_CONSTRUCTORS = ("__init__", "__post_init__")
_REACH_ANY_ATTRIBUTE = {"getattr", "vars", "__dict__", "asdict", "astuple"}
_SEE_NEW_ATTRIBUTES = (*_REACH_ANY_ATTRIBUTE, "hasattr", "parameters", "modules", "children")


class Reach:
    """What the search found.

    variables   every variable found
    containers  every list and dict, as a variable whose value is its length
    absent      each name of a builtin or a method, with the dict in which an entry would hide it
    seen        every object, by its id
    nodes       every node, with its path
    tables      every array and set, with its snapshot and its path
    generators  every random generator
    iterators   the path of every iterator
    names       those in the user's code
    """

    def __init__(self, function: Any, roots: Mapping[str, Any]) -> None:
        self.variables: list[Variable] = []
        self.containers: list[Variable] = []
        self.absent: list[tuple[str, Mapping[str, Any]]] = []
        self.nodes: dict[Node, str] = {}
        self.tables: list[tuple[Any, object, str]] = []
        self.generators: list[Any] = []
        self.iterators: list[str] = []
        self.names = Names(set(_CALLED_UNNAMED))
        self._package = (getattr(function, "__module__", None) or "").partition(".")[0]
        self.seen: dict[int, Any] = {}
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

        if any(name.endswith(_SEE_NEW_ATTRIBUTES) for name in self.names.every):
            for x, path, _ in self._objects:
                if hasattr(x, "__dict__") and not isinstance(x, type):
                    self.containers.append(Variable.of(vars(x), len, False, path))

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
        if isinstance(x, type) and word != "__class__":  # The code may make one.
            self._queue += [(getattr(x, name, None), path, "") for name in _CONSTRUCTORS]
        if isinstance(x, Node | float | int | str) or id(x) in self.seen:
            return
        self.seen[id(x)] = x
        if isinstance(x, FunctionType):
            self._visit_function(x, path)
            self._objects += [(x, path, set())] if vars(x) else []
        elif isinstance(x, MethodType):
            self._queue += [(x.__func__, path, word), (x.__self__, "self", word)]
        elif isinstance(x, property | cached_property):
            self._queue.append((x.fget if isinstance(x, property) else x.func, path, word))
        elif isinstance(x, partial):
            self._queue += [(part, path, word) for part in (x.func, x.args, x.keywords)]
        elif isinstance(x, Op):
            if OPS.get(x.name) is not x:
                self._queue.append(((x.forward, *x.rules), path, word))
        elif callable(x) and "__wrapped__" in getattr(x, "__dict__", ()):
            self._queue.append((x.__wrapped__, path, word))  # cached, or compiled
        elif isinstance(x, tuple):
            self._queue += [(entry, f"{path}[{i}]", word) for i, entry in enumerate(x)]
        elif isinstance(x, _CONTAINERS):
            self.containers.append(Variable.of(x, len, False, path, word))
            for key in list(x) if isinstance(x, Mapping) else range(len(x)):
                self._found(x, key, False, f"{path}[{key!r}]", key if type(key) is str else word)
        elif isinstance(x, GENERATORS):
            self.generators.append(x)
        elif isinstance(x, BuiltinMethodType):  # as in `get = settings.get`
            self._queue.append((x.__self__, path, word))
        elif is_table(x) or isinstance(x, set):
            self.tables.append((x, snapshot(x), path))
        elif isinstance(x, Iterator) and not hasattr(x, "write"):
            self.iterators.append(path)
        elif not isinstance(x, type | ModuleType) or self._is_users(x):
            self._visit_object(x, path)

    def _visit_object(self, x: Any, path: str) -> None:
        self._objects.append((x, path, set()))
        classes = x.__mro__ if isinstance(x, type) else type(x).__mro__
        self._queue += [(kind, kind.__name__, "__class__") for kind in classes]
        for name, parameter in x.named_parameters() if _is_module(x) else ():
            self.nodes.setdefault(parameter, f"{path}.{name}")

    def _visit_function(self, function: FunctionType, path: str) -> None:
        code, variables = function.__code__, function.__globals__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if _is_filled(cell):
                self._found(cell, "cell_contents", True, name, name)
        if not self._is_users_module(variables):
            return
        names = names_in(code)
        self.names.add(names)
        self.variables.append(Variable.of(function, "__code__", True, path))  # for %autoreload
        self._queue.append(((function.__defaults__, function.__kwdefaults__), "a default", ""))
        self._queue += [(sys.modules.get(name), name, name) for name in sorted(names.imports)]
        for name in sorted(names.globals):
            if name in variables:
                self._found(variables, name, False, name, name)
            else:
                self.absent.append((name, variables))

    def _attributes(self, x: Any) -> set[str]:
        """The attributes that may matter. The library's modules look at all of their own."""
        own, names = getattr(x, "__dict__", {}), self.names.every
        if names & _REACH_ANY_ATTRIBUTE and self._holds_settings(x):
            names = names | {name for name in own if name[:2] != "__" and not callable(own[name])}
        if _is_module(x):
            is_library = is_ours(type(x).__module__)
            parts = [
                k for k, v in own.items() if is_library or isinstance(v, Node) or _is_module(v)
            ]
            names = names | {"training", *parts}
        return names.intersection(dir(x) if isinstance(x, type) else object.__dir__(x))

    def _visit_attribute(self, holder: Any, name: str, path: str) -> None:
        """An object's methods and properties are left to the visit of its class."""
        found = getattr_static(holder, name, None)
        if isinstance(found, MemberDescriptorType):  # a slot
            if not isinstance(holder, type) and hasattr(holder, name):
                self._found(holder, name, True, path, name)
        elif isinstance(found, classmethod):
            self._queue.append((found.__func__, path, name))
        elif name in getattr(holder, "__dict__", ()) or not hasattr(found, "__get__"):
            self._found(holder, name, True, path, name)
        elif hasattr(holder, "__dict__") and not name.startswith("__"):
            self.absent.append((name, vars(holder)))

    def _holds_settings(self, x: Any) -> bool:
        is_namespace = isinstance(x, type | ModuleType | SimpleNamespace | Namespace)
        return is_namespace or self._is_users(type(x))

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
