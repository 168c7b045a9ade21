"""Errors for the PyTorch arguments that chalkgrad lacks, which name the nearest way."""

import re
import sys
from collections.abc import Callable
from functools import update_wrapper, wraps
from inspect import unwrap
from types import FunctionType
from typing import Any, NoReturn

from chalkgrad.autograd.pytorch.advice import FOR_ARGUMENTS, advice_on
from chalkgrad.autograd.pytorch.names import ARGUMENTS


def refuse_argument(function: str, name: str) -> NoReturn:
    raise TypeError(f"{function}() got an unexpected keyword argument {name!r}{_about(name)}")


def _about(name: str) -> str:
    """What to add to the error for an unexpected keyword: nothing, unless it is PyTorch's."""
    if f" {name} " not in ARGUMENTS:
        return ""
    way = advice_on(name, FOR_ARGUMENTS) or "Use help() to see the arguments that there are"
    return f". PyTorch has an argument of that name, and chalkgrad lacks it here. {way}"


def _explaining_arguments(function: Callable[..., Any]) -> Any:
    """The function, with advice added to Python's own error for an unexpected keyword."""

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


def _is_explaining(function: Any) -> bool:
    return isinstance(function, FunctionType) and function.__code__.co_filename == __file__


def explain_method(kind: type, name: str) -> None:
    """Wrap the method once, in the class that defines it."""
    home = next(base for base in kind.__mro__ if name in vars(base))
    method = vars(home)[name]
    if isinstance(method, FunctionType) and not _is_explaining(method):
        setattr(home, name, _explaining_arguments(method))


def explain_function(function: Any, defined: Any) -> Any:
    """A wrapper that explains the function's arguments. Every namespace gets the same one.

    `defined` is the function as it was written, before aliases.py gave it other keywords. The
    wrapper takes its place in its own module, because that is where pickle looks for it.
    """
    home, name = vars(sys.modules[defined.__module__]), defined.__name__
    if _is_explaining(home.get(name)) and unwrap(home[name]) is unwrap(defined):
        return home[name]
    wrapper = _explaining_arguments(function)
    if home.get(name) is defined:
        home[name] = update_wrapper(wrapper, home[name])
    return wrapper
