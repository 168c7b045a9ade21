"""Check before each replay that the variables which the function names still hold the same."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from keyword import iskeyword
from typing import Any

from chalkgrad.autograd.compiler.guards.search import Search
from chalkgrad.autograd.compiler.guards.side_effects import SideEffects
from chalkgrad.autograd.compiler.guards.variables import ABSENT, TupleEntry, Variable, snapshot
from chalkgrad.autograd.node import Node
from chalkgrad.autograd.tensor import Tensor


class Guards:
    """What a recording took for granted. `broken()` names something that has changed."""

    def __init__(
        self,
        variables: Sequence[Variable],
        search: Search,
        is_used: Callable[[Node], bool],
        effects: SideEffects,
    ) -> None:
        self._tables, self._absent = search.tables, search.absent
        self._caches = [(f, f.cache_info().misses, path) for f, _, path in search.caches]
        # Hiding a variable shows every use of it but one, which is the test `is None`.
        self._filled = [x for x in effects.set if x.value is not None and x.value is not ABSENT]
        # Of a node whose numbers it never used, a function can have seen only the likeness.
        self._unused = [
            (x, _likeness(x.value))
            for x in variables
            if isinstance(x.value, Node) and not is_used(x.value)
        ]
        # If two names hold one such node, the function may have run `a = b` and left no trace.
        holders = {id(x.value): x for x, _ in self._unused}
        pairs = [(x, holders[id(x.value)]) for x, _ in self._unused]
        self._aliases = [(x, other) for x, other in pairs if x.identity != other.identity]
        unused = {x.identity for x, _ in self._unused}
        self._variables = [x for x in variables if x.identity not in unused]
        self._unused += [(x, _likeness(x.value)) for x in effects.carried if not is_used(x.value)]

    def broken(self) -> str | None:
        changed = [variable.path for variable in self._variables if variable.has_changed()]
        changed += [name for name, variables in self._absent if name in variables]
        changed += [x.path for x, likeness in self._unused if _likeness(x.read()) != likeness]
        changed += [x.path for x in self._filled if x.read() is None or x.read() is ABSENT]
        changed += [path for f, misses, path in self._caches if f.cache_info().misses != misses]
        changed += [x.path for x, other in self._aliases if x.read() is not other.read()]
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
            if isinstance(variable, TupleEntry):
                return f"{name(variable)}.read()"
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
        clauses += [f"{read(x)} is not None" for x in self._filled]
        clauses += [f"{name(f)}.cache_info().misses == {n}" for f, n, _ in self._caches]
        clauses += [f"{read(x)} is {read(other)}" for x, other in self._aliases]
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
