"""What one run of a function changed among the variables that it can reach."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NoReturn

from chalkgrad.autograd.compiler.errors import CompileError, refusal
from chalkgrad.autograd.compiler.guards.search import Search
from chalkgrad.autograd.compiler.guards.variables import ABSENT, Variable, snapshot
from chalkgrad.autograd.tensor import Tensor


class SideEffects:
    """Each Variable here has the value from before the run.

    carried    variables in which one tensor has replaced another, such as a running mean
    modes      the `training` of each module that was switched
    set        all the other variables that were set
    grown      the lists that were appended to, by id, with the lengths that they had
    unchanged  the rest
    """

    def __init__(self, before: Search, after: Search) -> None:
        self._before = before
        self.carried: list[Variable] = []
        self.modes: list[Variable] = []
        self.set: list[Variable] = []
        self.grown = {
            id(x.holder): x
            for x in before.lengths
            if not isinstance(x.holder, Mapping) and len(x.holder) > x.value
        }
        known = {x.identity for x in before.variables}
        new = [x for x in after.variables if x.identity not in known]
        created = [replace(x, value=ABSENT) for x in new if before.lacks(x)]
        changed = [x for x in before.variables if x.has_changed()] + created
        for variable in changed:
            self._kind_of(variable).append(variable)

        touched = {x.identity for x in changed} | {(id(x.holder), len) for x in created}
        touched |= {(id(getattr(x.holder, "__dict__", None)), len) for x in created}
        self.unchanged = [
            x
            for x in [*after.variables, *after.lengths]
            if x.identity not in touched and id(x.holder) not in self.grown
        ]

    def _kind_of(self, variable: Variable) -> list[Variable]:
        old, new = variable.value, variable.read()
        if variable.is_attribute and variable.key == "training" and type(old) is bool:
            return self.modes
        if not isinstance(old, Tensor) or not isinstance(new, Tensor) or old._needs_grad:
            return self.set
        return self.carried if not new._needs_grad or id(old) in self._before.buffers else self.set

    def __bool__(self) -> bool:
        """Whether the run left anything that a replay would not."""
        return bool(self.set or self.grown)

    @property
    def first_path(self) -> str:
        return [*self.set, *self.grown.values()][0].path

    def refuse_if_consumed(self) -> None:
        """Refuse to use up an iterator or a list, or to change an array or a set."""
        before = self._before
        paths = [f"the iterator {path}" for path in before.iterators]
        paths += [x.path for x in before.lengths if len(x.holder) < x.value]
        paths += [path for x, entries, path in before.tables if snapshot(x) != entries]
        if paths:
            raise carries_state(paths[0])

    def undo_state(self) -> None:
        """Put back what a replay sets by itself."""
        for variable in self.carried + self.modes:
            variable.write(variable.value)

    def undo(self) -> None:
        """Put back all the variables."""
        for length in self._before.lengths:
            while not isinstance(length.holder, Mapping) and len(length.holder) != length.value:
                if len(length.holder) > length.value:
                    length.holder.pop()
                else:  # The entry is among the variables, and is written below.
                    length.holder.append(None)
        for variable in self.set + self.carried + self.modes:
            if variable.has_changed():
                variable.write(variable.value)

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Hide what the run set or appended to. If a run works even so, it only writes to those."""
        logs = [x for x in self._before.variables if id(x.value) in self.grown]
        variables = [replace(x, value=x.read()) for x in self.set + logs]
        stand_ins = [WriteOnly(x.path, type(x.value) in (int, float)) for x in variables]
        try:
            for variable, stand_in in zip(variables, stand_ins, strict=True):
                variable.write(stand_in)
            yield
        finally:
            for variable in variables:
                if variable.has_changed():
                    variable.write(variable.value)
            for stand_in in stand_ins:
                if stand_in.was_read:  # The function may have caught the error.
                    raise carries_state(stand_in.path) from None


class WriteOnly:
    """Stands for a log, a counter or a cache. It can be added to, and any other use is an error."""

    def __init__(self, path: str, is_counter: bool) -> None:
        self.path, self.was_read, self._is_counter = path, False, is_counter

    def append(self, entry: object) -> None:
        """Take an entry, as a list would."""

    extend = append

    def __add__(self, other: object) -> WriteOnly:
        is_count = self._is_counter and type(other) in (int, float)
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


def carries_state(path: str) -> CompileError:
    return refusal(
        f"both uses and changes {path}",
        "A replay runs no Python, so it would not repeat the change. Keep the state in a tensor"
        " that needs no gradient, and update it under no_grad(); or pass it in as an argument, and"
        " return the new value",
    )
