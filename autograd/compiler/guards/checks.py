"""Check before each replay that the variables which the function names still hold the same."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from keyword import iskeyword
from typing import Any

from chalkgrad.autograd.compiler.guards.search import Search
from chalkgrad.autograd.compiler.guards.variables import Variable, snapshot
from chalkgrad.autograd.node import Node
from chalkgrad.autograd.tensor import Tensor


class Guards:
    """What a recording took for granted. `broken()` names something that has changed."""

    def __init__(
        self, variables: Sequence[Variable], search: Search, is_used: Callable[[Node], bool]
    ) -> None:
        self._tables, self._absent = search.tables, search.absent
        # Of a node whose numbers it never used, a function can have seen only the likeness.
        self._unused = [
            (x, _likeness(x.value))
            for x in variables
            if isinstance(x.value, Node) and not is_used(x.value)
        ]
        unused = {x.identity for x, _ in self._unused}
        self._variables = [x for x in variables if x.identity not in unused]

    def broken(self) -> str | None:
        changed = [variable.path for variable in self._variables if variable.has_changed()]
        changed += [name for name, variables in self._absent if name in variables]
        changed += [x.path for x, likeness in self._unused if _likeness(x.read()) != likeness]
        changed += [path for x, entries, path in self._tables if snapshot(x) != entries]
        return changed[0] if changed else None

    def test(self) -> Callable[[], bool]:
        """A function for `broken() is None`, written out as one expression, which is far faster.

        It looks like `x0["k"] is x1 and x2.training is x3 and len(x4) == 2`.
        """
        names: dict[str, Any] = {"snapshot": snapshot, "likeness": _likeness}
        known: dict[int, str] = {}

        def name(x: Any) -> str:
            if x is None or type(x) is bool:
                return repr(x)
            names[known.setdefault(id(x), f"x{len(known)}")] = x
            return known[id(x)]

        def read(variable: Variable) -> str:
            holder, key = name(variable.holder), variable.key
            if not variable.is_attribute:
                return f"{holder}[{repr(key) if type(key) in (int, str) else name(key)}]"
            return f"{holder}.{key}" if _is_plain_name(key) else f"getattr({holder}, {key!r})"

        clauses = ["True"]
        for x in self._variables:
            is_length = x.key is len
            clauses.append(
                f"len({name(x.holder)}) == {x.value}"
                if is_length
                else f"{read(x)} is {name(x.value)}"
            )
        clauses += [f"{key!r} not in {name(holder)}" for key, holder in self._absent]
        clauses += [f"likeness({read(x)}) == {name(likeness)}" for x, likeness in self._unused]
        clauses += [f"snapshot({name(x)}) == {name(entries)}" for x, entries, _ in self._tables]
        are_identical = eval("lambda: " + " and ".join(clauses), names)

        def hold() -> bool:
            try:
                return are_identical() or self.broken() is None
            except (LookupError, AttributeError, ValueError):
                return self.broken() is None

        return hold


def _likeness(x: Any) -> object:
    if not isinstance(x, Node):
        return None
    return type(x), x.shape, isinstance(x, Tensor) and x.dtype.char, x._needs_grad


def _is_plain_name(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not iskeyword(name)
