"""Find the variables that a function can reach by name, and what each holds.

The search follows globals, closures and defaults, the user's other functions, the entries of lists
and dicts, and those attributes of an object whose names occur in the code. Python lists the names
of globals and of attributes together, so each name in the code is tried as both.
"""

from __future__ import annotations

import builtins
import operator
import random
import sys
from argparse import Namespace
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from inspect import getattr_static
from pathlib import Path
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.errors import is_ours, refusal
from chalkgrad.autograd.compiler.guards.hiding import WriteOnly
from chalkgrad.autograd.compiler.guards.variables import (
    Snapshot,
    TupleEntry,
    Variable,
    is_table,
    is_tuple_of_tensors,
    kept_snapshot,
)
from chalkgrad.autograd.module_call import is_module
from chalkgrad.autograd.node import Node
from chalkgrad.autograd.op import Op

GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_INSTALLED = {"site-packages", "dist-packages"}
_CLASS_OF_AN_OBJECT = "__class__"  # the path of a class that was reached through an instance
_MOST_VARIABLES = 100_000
_CONTAINERS = (list, deque, UserList, dict, UserDict, ChainMap, MappingProxyType)

# Code can run these methods without naming them, as `model(x)` runs forward and `a + b` __add__.
_SPECIAL = [*operator.__all__, "iter", "len", "getattr", "enter", "exit", "float", "bool"]
_CALLED_UNNAMED = {"forward", *[f"__{side}{name}__" for name in _SPECIAL for side in ("", "r")]}
_CONSTRUCTORS = ("__init__", "__post_init__")

# Code that has one of these names can use attributes that it doesn't name.
_REACH_ANY_ATTRIBUTE = {"getattr", "vars", "__dict__", "asdict", "astuple"}
_SEE_NEW_ATTRIBUTES = (*_REACH_ANY_ATTRIBUTE, "hasattr", "parameters", "modules", "children")


class Search:
    """What the search found.

    variables   every variable
    lengths     the length of every list and dict, as a variable
    absent      each name of a builtin or a method, with the dict in which an entry would hide it
    nodes       the path of every node, by its id
    buffers     the ids of the tensors that modules have registered as buffers
    tables      every array and set, with its snapshot and its path
    generators  every random generator, by its path
    iterators   every variable that holds an iterator
    bound       the path of every other iterator, such as one in a tuple
    caches      every function under `functools.cache`, with its count of misses and its path
    optimizers  every optimizer
    code        the user's functions
    """

    def __init__(
        self, function: Any, roots: Mapping[str, Any], skipped: Iterable[Any] = ()
    ) -> None:
        self.variables: list[Variable] = []
        self.lengths: list[Variable] = []
        self.absent: list[tuple[str, Mapping[str, Any]]] = []
        self.nodes: dict[int, str] = {}
        self.buffers: set[int] = set()
        self.tables: list[tuple[Any, Snapshot, str]] = []
        self.generators: dict[str, Any] = {}
        self.iterators: list[Variable] = []
        self.bound: list[str] = []
        self.caches: list[tuple[Any, int, str]] = []
        self.optimizers: list[Any] = []
        self.code: list[CodeType] = []
        self._names = set(_CALLED_UNNAMED)
        self._package = (getattr(function, "__module__", None) or "").partition(".")[0]
        self._seen = {id(x): x for x in skipped}
        self._keys: dict[int, set[Any]] = {}  # what each object and dict held, by its id
        self._objects: list[tuple[Any, str, set[str]]] = []  # with path and attributes visited
        self._queue = deque([(function, "self"), *[(x, name) for name, x in roots.items()]])

        while self._queue:
            while self._queue:
                self._visit(*self._queue.popleft())
            for holder, path, done in self._objects:  # New code may have named more attributes.
                for name in sorted(self._attributes(holder) - done):
                    done.add(name)
                    self._visit_attribute(holder, name, f"{path}.{name}")

        if any(name.endswith(_SEE_NEW_ATTRIBUTES) for name in self._names):
            for x, path, _ in self._objects:
                if hasattr(x, "__dict__") and not isinstance(x, type):
                    self.lengths.append(Variable.of(vars(x), len, False, path))

    def lacks(self, variable: Variable) -> bool:
        """Whether the search saw the variable's holder, and that had no such entry then."""
        holder, keys = variable.holder, self._keys.get(id(variable.holder))
        own = getattr(holder, "__dict__", ()) if variable.is_attribute else holder
        return keys is not None and variable.key in own and variable.key not in keys

    def _found(self, holder: Any, key: Any, is_attribute: bool, path: str) -> None:
        """Note a variable, and go on to what it holds."""
        if len(self.variables) == _MOST_VARIABLES:
            raise refusal(
                f"can reach over {_MOST_VARIABLES:,} Python objects, such as {path}",
                "Each call would have to check them all. Keep large data in a tensor",
            )
        kind = TupleEntry if isinstance(holder, Variable) else Variable
        variable = kind.of(holder, key, is_attribute, path)
        self.variables.append(variable)
        if _is_iterator(variable.value):
            self.iterators.append(variable)
        elif is_tuple_of_tensors(variable.value) and not isinstance(holder, tuple):
            for i in range(len(variable.value)):
                self._found(variable, i, False, f"{path}[{i}]")
        else:
            self._queue.append((variable.value, path))

    def _visit(self, x: Any, path: str) -> None:
        if isinstance(x, Node):
            self.nodes.setdefault(id(x), path)
        if isinstance(x, type) and path != _CLASS_OF_AN_OBJECT:  # The code may make one.
            self._queue += [(getattr(x, name, None), path) for name in _CONSTRUCTORS]
        if isinstance(x, Node | float | int | str) or id(x) in self._seen:
            return
        self._seen[id(x)] = x
        if isinstance(x, FunctionType):
            self._visit_function(x, path)
            self._keys[id(x)] = set(vars(x))
            if vars(x):
                self._objects.append((x, path, set()))
        elif isinstance(x, MethodType):
            self._names.add(getattr(x, "__name__", ""))  # as in `take = batches.get`
            self._queue += [(x.__func__, path), (x.__self__, path)]
        elif isinstance(x, property):
            self._queue += [(x.fget, path), (x.fset, path)]
        elif isinstance(x, cached_property):
            self._queue.append((x.func, path))
        elif isinstance(x, partial):
            self._queue += [(part, path) for part in (x.func, x.args, x.keywords)]
        elif isinstance(x, Op):
            if not x.built_in:
                self._queue.append(((x.forward, *x.rules), path))
        elif callable(x) and "__wrapped__" in getattr(x, "__dict__", ()):
            self._queue.append((x.__wrapped__, path))  # It is cached, or compiled.
            if hasattr(x, "cache_info"):
                self.caches.append((x, x.cache_info().misses, path))
        elif isinstance(x, tuple):
            for i, entry in enumerate(x):
                if isinstance(entry, Node):
                    self._found(x, i, False, f"{path}[{i}]")
                self._queue.append((entry, f"{path}[{i}]"))
        elif isinstance(x, _CONTAINERS):
            self.lengths.append(Variable.of(x, len, False, path))
            if isinstance(x, Mapping):
                self._keys[id(x)] = set(x)
            for key in list(x) if isinstance(x, Mapping) else range(len(x)):
                self._found(x, key, False, f"{path}[{key!r}]")
        elif isinstance(x, GENERATORS):
            self.generators[path] = x
        elif isinstance(x, BuiltinMethodType | MethodWrapperType):  # as in `get = settings.get`
            self._queue.append((x.__self__, path))
        elif is_table(x) or isinstance(x, set):
            self.tables.append((x, kept_snapshot(x), path))
        elif _is_iterator(x):
            self.bound.append(path)
        elif not isinstance(x, type | ModuleType) or self._is_users(x):
            self._visit_object(x, x.__name__ if path == _CLASS_OF_AN_OBJECT else path)

    def _visit_object(self, x: Any, path: str) -> None:
        self._objects.append((x, path, set()))
        self._keys[id(x)] = {*getattr(x, "__dict__", ())}
        classes = x.__mro__ if isinstance(x, type) else type(x).__mro__
        self._queue += [(kind, _CLASS_OF_AN_OBJECT) for kind in classes]
        if is_module(x):
            self.buffers.update(map(id, x.buffers()))
            for name, parameter in x.named_parameters():
                self.nodes.setdefault(id(parameter), f"{path}.{name}")
        elif _is_optimizer(x):
            self.optimizers.append(x)
            if not is_ours(x.update.__module__):
                self._queue.append((x.update, path))

    def _visit_function(self, function: FunctionType, path: str) -> None:
        code, variables = function.__code__, function.__globals__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            self._found(cell, "cell_contents", True, name)
        if not self._is_users_module(variables):
            return
        self.code.append(code)
        names, strings = _names_in(code)
        self._names |= names | strings
        self._keys.setdefault(id(variables), set(variables))
        self.variables.append(Variable.of(function, "__code__", True, path))  # for %autoreload
        self._queue.append(((function.__defaults__, function.__kwdefaults__), "a default"))
        for name in sorted(names):
            if name in variables:
                self._found(variables, name, False, name)
            elif hasattr(builtins, name):
                self.absent.append((name, variables))
            if name in sys.modules:  # The function may import it.
                self._queue.append((sys.modules[name], name))

    def _attributes(self, x: Any) -> set[str]:
        """The attributes that may matter. The library's modules look at all of their own."""
        own, names = getattr(x, "__dict__", {}), self._names
        if names & _REACH_ANY_ATTRIBUTE and self._holds_settings(x):
            names = names | {name for name in own if name[:2] != "__" and not callable(own[name])}
        if is_module(x):
            is_library = is_ours(type(x).__module__)
            parts = [k for k, v in own.items() if is_library or isinstance(v, Node) or is_module(v)]
            names = names | {"training", "_hooks", *parts}
        elif own and not isinstance(x, type | ModuleType):
            names = names | _containers_behind(x, names) | self._attributes_behind(x, names)
        return names.intersection(dir(x) if isinstance(x, type) else object.__dir__(x))

    def _attributes_behind(self, x: Any, names: set[str]) -> set[str]:
        """What another library's methods of these names use, such as the deque in a Queue."""
        methods = set(dir(type(x)))
        queue, used = sorted(names & methods), set()
        for name in queue:
            method = _method_of(x, name)
            if not isinstance(method, FunctionType) or is_ours(method.__module__ or ""):
                continue
            if not self._is_users_module(method.__globals__):
                used |= _names_in(method.__code__)[0]
                queue += sorted((used & methods).difference(queue))
        return used.intersection(vars(x))

    def _visit_attribute(self, holder: Any, name: str, path: str) -> None:
        """An object's methods and properties are left to the visit of its class."""
        is_own = name in getattr(holder, "__dict__", ())
        found = vars(holder)[name] if is_own else getattr_static(holder, name, None)
        if isinstance(found, MemberDescriptorType):  # a slot
            if not isinstance(holder, type) and hasattr(holder, name):
                self._found(holder, name, True, path)
        elif isinstance(found, classmethod):
            self._queue.append((found.__func__, path))
        elif is_own or not hasattr(found, "__get__"):
            self._found(holder, name, True, path)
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
        if is_ours(name) or package == "numpy" or package in sys.stdlib_module_names:
            return False
        is_installed = not _INSTALLED.isdisjoint(Path(variables.get("__file__") or "").parts)
        return package == self._package or not is_installed


def _containers_behind(x: Any, names: set[str]) -> set[str]:
    """The private dicts and lists used by the library's methods of these names, as `state_of`."""
    found: set[str] = set()
    queue = list(names.intersection(dir(type(x))))
    for name in queue:
        method = _method_of(x, name)
        if isinstance(method, FunctionType) and is_ours(method.__module__):
            queue += [n for n in method.__code__.co_names if n[0] == "_" and n not in queue]
        elif name[0] == "_" and isinstance(vars(x).get(name), dict | list):
            found.add(name)
    return found


def _method_of(x: Any, name: str) -> Any:
    """The method of this name, or the getter of a property, found without running either."""
    method = getattr_static(type(x), name, None)
    return method.fget if isinstance(method, property) else method


def _is_iterator(x: Any) -> bool:
    """An open file is an iterator too. It is left out, so that a function can log to it."""
    return isinstance(x, Iterator) and not isinstance(x, WriteOnly) and not hasattr(x, "write")


def _is_optimizer(x: Any) -> bool:
    return hasattr(type(x), "_filled_state") and "param_groups" in vars(x)


def _names_in(code: CodeType) -> tuple[set[str], set[str]]:
    """The names in the code and its inner functions, and their strings, which may be keys."""
    names = set(code.co_names)
    strings = {x for x in code.co_consts if isinstance(x, str)}
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            inner_names, inner_strings = _names_in(inner)
            names, strings = names | inner_names, strings | inner_strings
    return names, strings
