"""Errors for the PyTorch names and arguments that chalkgrad lacks, which name the nearest way.

A namespace calls `explain_module` or `explain_class` once, at its end.
"""

import re
import sys
from collections.abc import Callable, Container, Iterable, Mapping
from functools import update_wrapper, wraps
from inspect import unwrap
from types import FunctionType
from typing import Any, NoReturn

from chalkgrad.autograd.pytorch.advice import FOR_ARGUMENTS, FOR_NAMES
from chalkgrad.autograd.pytorch.names import ARGUMENTS, NAMES

_HAS_NONE = "chalkgrad lacks it"


def _advice(name: str, table: Mapping[str, str]) -> str | None:
    for key, advice in table.items():
        if re.fullmatch(key.replace("*", ".*").replace(" ", "|"), name):
            return advice
    return None


class _Explanation:
    """The text of an error. It is worked out only if it is shown, so that `hasattr` stays quick."""

    def __init__(self, space: str, name: str, owner: Any) -> None:
        self.space, self.name, self.owner = space, name, owner

    def __str__(self) -> str:
        from difflib import get_close_matches

        ours = [x for x in _without_lacking(self.owner, dir(self.owner)) if x[0] != "_"]
        way = _advice(self.name, FOR_NAMES)
        if not way and self.name.endswith("_") and self.name[:-1] in ours:
            way = f"Use the result of {self.name[:-1]}"
        if not way:
            way = "Write it from the ops that there are, or add it with cg.autograd.Function"
            if close := get_close_matches(self.name, ours):
                way += f". The closest names here are {', '.join(close)}"
        return f"{self.space}.{self.name} is PyTorch's, and {_HAS_NONE}. {way}"

    def __repr__(self) -> str:
        return repr(str(self))


def lacking(space: str, name: str, owner: Any, otherwise: str) -> AttributeError:
    """The error for a name that `owner` lacks. If PyTorch does too, its text is `otherwise`."""
    if f" {name} " in NAMES[space]:
        return AttributeError(_Explanation(space, name, owner))
    return AttributeError(otherwise)


def explain_module(
    module_name: str, space: str, load: Callable[[str], Any] | None = None, hot: Container[str] = ()
) -> None:
    """Give these errors to a module that stands for PyTorch's `space`.

    `load` gives the names that the module loads on first use, and None for any other.
    Functions are wrapped to explain their arguments, except the `hot` ones, which lack none.
    """
    module, pytorchs = sys.modules[module_name], set(NAMES[space].split())

    def __getattr__(name: str) -> Any:
        if load and (found := load(name)) is not None:
            return found
        error = lacking(space, name, module, f"module {module_name!r} has no attribute {name!r}")
        # `from … import` would replace an AttributeError with a message of its own.
        if isinstance(error.args[0], _Explanation) and _is_importing(sys._getframe(1)):
            raise ImportError(str(error))
        raise error

    members = vars(module)
    members["__getattr__"] = __getattr__
    for name, member in list(members.items()):
        is_pytorchs = name in pytorchs and name not in hot
        if isinstance(member, FunctionType) and name[0] != "_":
            members[name] = _published(member, module_name, is_pytorchs)
        elif is_pytorchs and isinstance(member, type) and not isinstance(member, HidesLacking):
            _explain_method(member, "__init__")  # Tensor is left out, as it is made so often.


class LackingModules:
    """The last of Python's finders, which explains `import chalkgrad.func` and the like."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        parent, _, last = name.rpartition(".")
        package, _, inner = parent.partition(".")
        space = inner or "torch"
        if package != "chalkgrad" or f" {last} " not in NAMES.get(space, ""):
            return
        if last not in dir(sys.modules[parent]):
            explanation = _Explanation(space, last, sys.modules[parent])
            raise ModuleNotFoundError(str(explanation), name=name)


sys.meta_path.append(LackingModules)


def _published(function: Any, module_name: str, explains: bool) -> Any:
    """The public form of a function. It also takes the function's place in the module that
    defines it, so that every name for it, and every pickle of it, gives one object.
    """
    is_renaming = function.__module__ == module_name and hasattr(function, "__wrapped__")
    original: Any = function.__wrapped__ if is_renaming else function
    home, name = vars(sys.modules[original.__module__]), original.__name__
    if name in home and unwrap(home[name]) is unwrap(original) and _is_explaining(home[name]):
        return home[name]
    if not (explains or is_renaming):
        return function
    public = _explaining_arguments(function)
    if home.get(name) is original:
        home[name] = update_wrapper(public, home[name])
    return public


def _is_explaining(function: Any) -> bool:
    return isinstance(function, FunctionType) and function.__code__.co_filename == __file__


def _is_importing(frame: Any) -> bool:
    from opcode import opmap

    return bool(frame.f_code.co_code[frame.f_lasti] == opmap["IMPORT_FROM"])


class _Lacking:
    """Stands in a class for a PyTorch method. A `__getattr__` would slow every other attribute."""

    def __init__(self, space: str, name: str) -> None:
        self.space, self.name = space, name
        self.__doc__ = f"This is PyTorch's, and {_HAS_NONE}."

    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is None and not isinstance(owner, HidesLacking):
            return self  # What `dir` lists must be there, for `help` and the like.
        raise AttributeError(_Explanation(self.space, self.name, owner))


def _without_lacking(owner: Any, names: Iterable[str]) -> list[str]:
    bases = reversed(getattr(owner, "__mro__", ()))
    members = {name: x for base in bases for name, x in vars(base).items()}
    return [name for name in names if not isinstance(members.get(name), _Lacking)]


class HidesLacking(type):
    """The type of a class whose `dir` and `help` leave out the methods that it lacks."""

    def __dir__(cls) -> list[str]:
        return _without_lacking(cls, super().__dir__())


def explain_class(kind: Any, space: str, methods: str = "") -> None:
    """Give these errors to a class. `methods` are those to which PyTorch gives more arguments."""
    for name in NAMES[space].split():
        if not hasattr(kind, name):
            setattr(kind, name, _Lacking(space, name))
    kind.__dir__ = lambda self: _without_lacking(type(self), object.__dir__(self))
    for name in methods.split():
        _explain_method(kind, name)


def _explain_method(kind: type, name: str) -> None:
    """Wrap the method once, in the class that defines it."""
    home = next(base for base in kind.__mro__ if name in vars(base))
    method = vars(home)[name]
    if isinstance(method, FunctionType) and not _is_explaining(method):
        setattr(home, name, _explaining_arguments(method))


def _explaining_arguments(function: Callable[..., Any]) -> Any:
    @wraps(function)
    def call(*args: Any, **settings: Any) -> Any:
        try:
            return function(*args, **settings)
        except TypeError as error:
            found = re.search(r"unexpected keyword argument '(\w+)'$", str(error))
            if found and found[1] in settings:
                error.args = (f"{error}{_about(found[1])}",)
            raise

    return call


def refuse_argument(function: str, name: str) -> NoReturn:
    raise TypeError(f"{function}() got an unexpected keyword argument {name!r}{_about(name)}")


def _about(name: str) -> str:
    """What to add to the error for an unexpected keyword: nothing, unless it is PyTorch's."""
    if f" {name} " not in ARGUMENTS:
        return ""
    way = _advice(name, FOR_ARGUMENTS) or "Use help() to see the arguments that there are"
    return f". PyTorch has an argument of that name, and {_HAS_NONE} here. {way}"
