"""Check before each replay that the variables which the function names have not changed.

Each guard is written as Python source, such as `x0.training is True`, and compiled with `eval`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from keyword import iskeyword
from typing import Any

from chalkgrad.autograd.compiler.guards.search import Search
from chalkgrad.autograd.compiler.guards.side_effects import SideEffects
from chalkgrad.autograd.compiler.guards.variables import (
    ABSENT,
    IMMUTABLE,
    TupleEntry,
    Variable,
    is_same,
    snapshot,
)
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
        # If the function never used a node's numbers, another with the same likeness will do.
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
        names: dict[str, Any] = {}
        return next(
            (path for path, test in self._tests(names) if not _function(test, names)()), None
        )

    def test(self) -> Callable[[], bool]:
        """A function for `broken() is None`. As one expression, it is far faster than a loop."""
        names: dict[str, Any] = {}
        tests = dict.fromkeys(test for _, test in self._tests(names))
        return _function(" and ".join(["True", *tests]), names)

    def _tests(self, names: dict[str, Any]) -> list[tuple[str, str]]:
        """Each path, with a test such as `x0.training is True`. This fills in `names`."""
        names |= {"snapshot": snapshot, "likeness": _likeness, "is_same": is_same}
        known: dict[int, str] = {}

        def name(x: Any) -> str:
            """What the source calls this object: x0, x1, and so on."""
            if x is None or type(x) is bool:
                return repr(x)
            names[known.setdefault(id(x), f"x{len(known)}")] = x
            return known[id(x)]

        def read(x: Variable) -> str:
            """Source that reads the variable."""
            if isinstance(x, TupleEntry) or x.value is ABSENT:
                return f"{name(x)}.read()"
            holder, key = name(x.holder), x.key
            if not x.is_attribute:
                return f"{holder}[{repr(key) if type(key) in (int, str) else name(key)}]"
            return f"{holder}.{key}" if _is_plain_name(key) else f"getattr({holder}, {key!r})"

        def is_unchanged(x: Variable) -> str:
            if x.key is len:
                return f"len({name(x.holder)}) == {x.value}"
            if x.value is ABSENT and type(x.holder) is dict:
                return f"{name(x.key)} not in {name(x.holder)}"
            now, then = read(x), name(x.value)
            may_be_a_copy = isinstance(x.value, IMMUTABLE) and type(x.value) is not bool
            if may_be_a_copy:
                return f"({now} is {then} or is_same({now}, {then}))"
            return f"{now} is {then}"

        tests = [(x.path, is_unchanged(x)) for x in self._variables]
        tests += [(key, f"{key!r} not in {name(holder)}") for key, holder in self._absent]
        tests += [(x.path, f"likeness({read(x)}) == {name(like)}") for x, like in self._unused]
        tests += [(x.path, f"{read(x)} is not None") for x in self._filled]
        tests += [
            (x.path, f"{read(x)} is not {name(ABSENT)}")
            for x in self._filled
            if isinstance(x, TupleEntry)
        ]
        tests += [(path, f"{name(f)}.cache_info().misses == {n}") for f, n, path in self._caches]
        tests += [(x.path, f"{read(x)} is {read(other)}") for x, other in self._aliases]
        tests += [(path, f"snapshot({name(x)}) == {name(old)}") for x, old, path in self._tables]
        return tests


def _function(test: str, names: dict[str, Any]) -> Callable[[], bool]:
    """The test as a function, which is False if a variable that it reads no longer exists."""
    evaluate = eval(f"lambda: {test}", names)

    def holds() -> bool:
        try:
            return evaluate()  # type: ignore[no-any-return]
        except (LookupError, AttributeError, ValueError):
            return False

    return holds


def _likeness(x: Any) -> object:
    """What a function can learn about a node without using its numbers."""
    if not isinstance(x, Node):
        return None
    return type(x), x.shape, isinstance(x, Tensor) and x.dtype.char, x._needs_grad


def _is_plain_name(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not iskeyword(name)
