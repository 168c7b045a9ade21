"""Check before each replay that the variables which the function names still hold the same."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Set
from keyword import iskeyword
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.errors import refusal
from chalkgrad.autograd.compiler.reach import Reach, Variable
from chalkgrad.autograd.node import Node

_IMMUTABLE = (float, int, str, bytes, complex, range, slice, np.generic, np.dtype)


def is_same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and isinstance(a, _IMMUTABLE) and bool(a == b))


def snapshot(table: Any) -> tuple[Any, ...]:
    if isinstance(table, set):
        return (frozenset(table),)
    array = np.asarray(table)
    labels = [list(axis) for axis in getattr(table, "axes", ())]  # pandas picks entries by these
    return (
        array.shape,
        array.dtype,
        array.tolist() if array.dtype == object else array.tobytes(),
        labels,
    )


class Guards:
    """The variables that a recording depends on. `broken()` names one that has changed."""

    def __init__(self, before: Reach, after: Reach, used: Set[Node], drawn: Set[Node]) -> None:
        """What the function itself changed must be no input to it. It is then left unguarded."""
        old = {variable.identity: variable for variable in before.variables + before.containers}
        self._variables: list[Variable] = []
        self._tables = [(table, snapshot(table), path) for table, path in after.tables]
        logs = set()
        for new in after.containers + after.variables:
            was = old.get(new.identity)
            if id(new.holder) in logs:
                continue
            if isinstance(new.value, Node) and new.value in drawn:
                raise _carries_state(new.path)
            if was is None or (was.value is None and isinstance(new.value, _IMMUTABLE)):
                if new.key is not len and isinstance(new.value, _IMMUTABLE):
                    self._variables.append(new)  # a setting that was filled in on first use
            elif is_same(was.value, new.value):
                self._variables.append(new)
            elif _feeds_back(was, new, after, used):
                raise _carries_state(new.path)
            elif new.key is len and not isinstance(new.holder, dict):
                logs.add(id(new.holder))
        if after.iterators:
            raise _carries_state(f"the iterator {after.iterators[0]}")

    def add(self, variables: Iterable[Variable]) -> None:
        self._variables += variables

    def broken(self) -> str | None:
        for variable in self._variables:
            try:
                if not is_same(variable.read(), variable.value):
                    return variable.path
            except (LookupError, AttributeError, ValueError):
                return variable.path
        return next((path for x, entries, path in self._tables if snapshot(x) != entries), None)

    def test(self) -> Callable[[], bool]:
        """A function for `broken() is None`, written out as one expression, which is far faster.

        It looks like `h0[k0] is v0 and h1.training is v1 and len(h2) == v2`.
        """
        names: dict[str, Any] = {"snapshot": snapshot}
        clauses = ["True"]
        for i, variable in enumerate(self._variables):
            names |= {f"h{i}": variable.holder, f"k{i}": variable.key, f"v{i}": variable.value}
            if variable.key is len:
                clauses.append(f"len(h{i}) == v{i}")
            elif variable.is_attribute and _is_plain_name(variable.key):
                clauses.append(f"h{i}.{variable.key} is v{i}")
            else:
                read = f"getattr(h{i}, k{i})" if variable.is_attribute else f"h{i}[k{i}]"
                clauses.append(f"{read} is v{i}")
        for i, (table, entries, _) in enumerate(self._tables):
            names |= {f"t{i}": table, f"e{i}": entries}
            clauses.append(f"snapshot(t{i}) == e{i}")
        are_identical = eval("lambda: " + " and ".join(clauses), names)

        def hold() -> bool:
            try:
                return are_identical() or self.broken() is None
            except (LookupError, AttributeError, ValueError):
                return False

        return hold


def _is_plain_name(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not iskeyword(name)


def _feeds_back(was: Variable, new: Variable, reach: Reach, used: Set[Node]) -> bool:
    """Whether what the function changed would make its next call compute something else."""
    if new.key is len:
        additions = max(reach.loads["append"] + reach.loads["extend"], 1)  # A log is only added to.
        is_read = reach.loads[new.word] > additions and not isinstance(new.holder, dict)
        return new.value < was.value or is_read
    if isinstance(was.value, Node) and was.value in used:
        return True
    # A counter that is read only to be added to can't affect the result.
    return isinstance(was.value, float | int) and reach.loads[new.word] > 1


def _carries_state(path: str) -> Exception:
    return refusal(
        f"both uses and changes {path}",
        "A replay runs no Python, so it would not repeat the change. Pass the current value in as"
        " an argument, and return the new one",
    )
