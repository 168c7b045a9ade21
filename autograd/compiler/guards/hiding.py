"""Hide variables from a function, to learn whether it reads them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from types import BuiltinMethodType, MethodWrapperType
from typing import Any, NoReturn

from chalkgrad.autograd.compiler.errors import carries_state
from chalkgrad.autograd.compiler.guards.variables import Variable


def owner_of(x: Any) -> Any:
    """The list, whether x is that or one of its methods, as after `note = log.append`."""
    return x.__self__ if isinstance(x, BuiltinMethodType | MethodWrapperType) else x


@contextmanager
def replaced(variables: Sequence[Variable], make: Callable[[Variable], Any]) -> Iterator[None]:
    """Put something else in each of the variables for a while."""
    variables = [replace(x, value=x.read()) for x in variables]
    try:
        for variable in variables:
            variable.write(make(variable))
        yield
    finally:
        for variable in variables:
            if variable.has_changed():
                variable.write(variable.value)


@contextmanager
def hidden(variables: Sequence[Variable]) -> Iterator[None]:
    """If a function runs while these variables are hidden, it only writes to them."""
    stand_ins: list[WriteOnly] = []

    def hide(variable: Variable) -> Any:
        stand_in, value = WriteOnly(variable.path, type(variable.value)), variable.value
        stand_ins.append(stand_in)
        is_append = owner_of(value) is not value and value.__name__ in ("append", "extend")
        return stand_in.append if is_append else stand_in

    try:
        with replaced(variables, hide):
            yield
    finally:
        for stand_in in stand_ins:
            if stand_in.was_read:  # The function may have caught the error.
                raise carries_state(stand_in.path) from None


class WriteOnly:
    """Stands for a log, a counter or a cache. It can be added to, and any other use is an error."""

    def __init__(self, path: str, kind: type) -> None:
        self.path = f"the iterator {path}" if issubclass(kind, Iterator) else path
        self.was_read = False
        self._is_counter = kind in (int, float, str)

    def append(self, entry: object) -> None:
        """Take an entry, as a list would."""

    extend = append

    def __add__(self, other: object) -> WriteOnly:
        is_count = self._is_counter and type(other) in (int, float, str)
        return self if is_count else self._read()

    def __iadd__(self, other: object) -> WriteOnly:
        return self if type(other) is list else self + other

    def _read(self, *args: Any, **kwargs: Any) -> NoReturn:
        self.was_read = True
        raise carries_state(self.path)

    def __getattr__(self, name: str) -> NoReturn:
        self._read()

    # Every object has these. Any other operator fails by itself.
    __bool__ = __eq__ = __ne__ = __hash__ = __repr__ = __format__ = _read
    __iter__ = __next__ = __call__ = _read  # These only give a better message.
