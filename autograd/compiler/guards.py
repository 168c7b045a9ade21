"""Check before each replay that the variables which the function names still hold the same."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Set
from keyword import iskeyword
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.errors import refusal
from chalkgrad.autograd.compiler.names import Names
from chalkgrad.autograd.compiler.reach import Reach
from chalkgrad.autograd.compiler.variables import IMMUTABLE, Variable, is_same, is_table, snapshot
from chalkgrad.autograd.node import Node
from chalkgrad.autograd.tensor import Tensor


class Guards:
    """The variables that a recording depends on. `broken()` names one that has changed.

    unsettled  a variable that the function both read and set, so that its next run may differ
    modes      each module that it puts in train or eval mode, and which; a replay must do so too
    """

    def __init__(self, before: Reach, after: Reach, used: Set[Node], drawn: Set[Node]) -> None:
        _refuse_carried_state(before, after, used, drawn)
        self.unsettled: str | None = None
        self.modes: list[tuple[Any, bool]] = []
        self._variables: list[Variable] = []
        self._tables, self._absent = after.tables, after.absent
        self._shapes = [  # The function may have asked for one, and never used the numbers.
            (x, x.shape, path)
            for x, path in after.nodes.items()
            if isinstance(x, Tensor) and x not in used and x in before.nodes
        ]
        old = {variable.identity: variable.value for variable in before.variables}
        lengths = {id(variable.holder): variable.value for variable in before.containers}
        logs = set()
        for new in after.containers:
            length = lengths.get(id(new.holder))
            if length == new.value:
                self._variables.append(new)
            elif length is not None and not isinstance(new.holder, Mapping):
                if new.value < length or not _is_only_added_to(new.word, after.names):
                    raise carries_state(new.path)
                logs.add(id(new.holder))
        made = after.seen.keys() - before.seen.keys()
        for new in after.variables:
            was = old.get(new.identity)
            if id(new.holder) in logs:
                continue
            if new.identity in old and is_same(was, new.value):
                self._variables.append(new)
                continue
            if new.key == "training" and new.is_attribute and type(was) is bool:
                self.modes.append((new.holder, new.value))
                new.holder.training = new.value = was
                self._variables.append(new)
                continue
            # The function set it. If it never reads it, that is no input, and is left unguarded.
            if was is None and isinstance(new.value, IMMUTABLE):
                self._variables.append(new)  # a setting that was filled in on first use
            if id(new.holder) not in made and _may_feed_back(was, new, after.names):
                self.unsettled = new.path

    def add(self, variables: Iterable[Variable]) -> None:
        self._variables += variables

    def broken(self) -> str | None:
        changed = [variable.path for variable in self._variables if variable.has_changed()]
        changed += [name for name, variables in self._absent if name in variables]
        changed += [path for x, shape, path in self._shapes if x.shape != shape]
        changed += [path for x, entries, path in self._tables if snapshot(x) != entries]
        return changed[0] if changed else None

    def test(self) -> Callable[[], bool]:
        """A function for `broken() is None`, written out as one expression, which is far faster.

        It looks like `x0["k"] is x1 and x2.training is x3 and len(x4) == 2`.
        """
        names: dict[str, Any] = {"snapshot": snapshot}
        known: dict[int, str] = {}

        def name(x: Any) -> str:
            if x is None or type(x) is bool:
                return repr(x)
            names[known.setdefault(id(x), f"x{len(known)}")] = x
            return known[id(x)]

        clauses = ["True"]
        for variable in self._variables:
            holder, key = name(variable.holder), variable.key
            if key is len:
                clauses.append(f"len({holder}) == {variable.value}")
                continue
            if not variable.is_attribute:
                read = f"{holder}[{repr(key) if type(key) in (int, str) else name(key)}]"
            else:
                read = f"{holder}.{key}" if _is_plain_name(key) else f"getattr({holder}, {key!r})"
            clauses.append(f"{read} is {name(variable.value)}")
        clauses += [f"{key!r} not in {name(holder)}" for key, holder in self._absent]
        clauses += [f"{name(x)}._data.shape == {shape}" for x, shape, _ in self._shapes]
        clauses += [f"snapshot({name(x)}) == {name(entries)}" for x, entries, _ in self._tables]
        are_identical = eval("lambda: " + " and ".join(clauses), names)

        def hold() -> bool:
            try:
                return are_identical() or self.broken() is None
            except (LookupError, AttributeError, ValueError):
                return False

        return hold


def _is_plain_name(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not iskeyword(name)


def _may_feed_back(was: Any, new: Variable, names: Names) -> bool:
    if was is None:
        return names.loads[new.word] > 0 if new.is_attribute else names.is_read(new.word)
    if isinstance(was, np.ndarray):
        return names.is_read(new.word) and not (
            is_table(new.value) and snapshot(was) == snapshot(new.value)
        )
    return isinstance(was, IMMUTABLE) and names.is_read(new.word)


def _is_only_added_to(name: str, names: Names) -> bool:
    return names.loads[name] <= max(names.loads["append"] + names.loads["extend"], 1)


def _refuse_carried_state(before: Reach, after: Reach, used: Set[Node], drawn: Set[Node]) -> None:
    carried = [f"the iterator {path}" for path in after.iterators]
    carried += [path for x, entries, path in before.tables if snapshot(x) != entries]
    carried += [path for node, path in after.nodes.items() if node in drawn]
    carried += [path for x, path in before.nodes.items() if x in used and x not in after.nodes]
    for variable in before.variables:  # A node may have been replaced here, yet kept elsewhere.
        if isinstance(variable.value, Node) and variable.value in used and variable.has_changed():
            carried.append(variable.path)
    if carried:
        raise carries_state(carried[0])


def carries_state(path: str) -> Exception:
    return refusal(
        f"both uses and changes {path}",
        "A replay runs no Python, so it would not repeat the change. Pass the current value in as"
        " an argument, and return the new one",
    )
