"""Errors for the PyTorch names that chalkgrad lacks, which name the nearest way.

A namespace calls `explain_module` or `explain_class` once, at its end.
"""

import sys
from collections.abc import Callable, Container, Iterable
from types import FunctionType
from typing import Any

from chalkgrad.autograd.pytorch.advice import FOR_NAMES, advice_on
from chalkgrad.autograd.pytorch.missing_arguments import explain_function, explain_method
from chalkgrad.autograd.pytorch.names import NAMES


class _Explanation:
    """The text of an error. It is worked out only if it is shown, so that `hasattr` stays quick."""

    def __init__(self, space: str, name: str, owner: Any) -> None:
        self.space, self.name, self.owner = space, name, owner

    def __str__(self) -> str:
        from difflib import get_close_matches

        ours = [x for x in _without_lacking(self.owner, dir(self.owner)) if x[0] != "_"]
        way = advice_on(self.name, FOR_NAMES)
        if not way and self.name.endswith("_") and self.name[:-1] in ours:
            way = f"Use the result of {self.name[:-1]}"
        if not way:
            way = "Write it from the ops that there are, or add it with cg.autograd.Function"
            if close := get_close_matches(self.name, ours):
                way += f". The closest names here are {', '.join(close)}"
        return f"{self.space}.{self.name} is PyTorch's, and chalkgrad lacks it. {way}"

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
            if member.__module__ == module_name and hasattr(member, "__wrapped__"):  # by aliases.py
                members[name] = explain_function(member, member.__wrapped__)
            elif is_pytorchs:
                members[name] = explain_function(member, member)
        elif is_pytorchs and isinstance(member, type) and not isinstance(member, HidesLacking):
            explain_method(member, "__init__")  # Tensor is left out, as it is made so often.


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


def _is_importing(frame: Any) -> bool:
    from opcode import opmap

    return bool(frame.f_code.co_code[frame.f_lasti] == opmap["IMPORT_FROM"])


class _Lacking:
    """Stands in a class for a PyTorch method. A `__getattr__` would slow every other attribute."""

    def __init__(self, space: str, name: str) -> None:
        self.space, self.name = space, name
        self.__doc__ = "This is PyTorch's, and chalkgrad lacks it."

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
        explain_method(kind, name)
