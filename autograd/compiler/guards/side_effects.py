"""What one run of a function changed among the variables that it can reach."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from chalkgrad.autograd.compiler.errors import carries_state
from chalkgrad.autograd.compiler.guards.hiding import owner_of
from chalkgrad.autograd.compiler.guards.search import Search
from chalkgrad.autograd.compiler.guards.variables import (
    ABSENT,
    TupleEntry,
    Variable,
    is_tuple_of_tensors,
    snapshot,
)
from chalkgrad.autograd.tensor import Tensor


class SideEffects:
    """Each Variable here has the value from before the run.

    carried    variables in which one tensor has replaced another, such as a running mean
    modes      the `training` of each module that was switched
    set        all the other variables that were set
    grown      the lists that were appended to, by id, with the lengths that they had
    cached     the paths of the cached functions that stored a result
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
        self.cached = [path for f, misses, path in before.caches if f.cache_info().misses != misses]
        known = {x.identity for x in before.variables}
        new = [x for x in after.variables if x.identity not in known]
        created = [replace(x, value=ABSENT) for x in new if before.lacks(x)]
        changed = [x for x in before.variables if x.has_changed()] + created
        for variable in self._tuples_or_their_entries(changed):
            self._kind_of(variable).append(variable)

        # A new entry or attribute also changes the length of the dict that holds it.
        touched = {x.identity for x in changed} | {(id(x.holder), len) for x in created}
        touched |= {(id(getattr(x.holder, "__dict__", None)), len) for x in created}
        self.unchanged = [
            x
            for x in [*after.variables, *after.lengths]
            if x.identity not in touched and id(x.holder) not in self.grown
        ]

    def _tuples_or_their_entries(self, changed: list[Variable]) -> list[Variable]:
        """A new tuple counts entry by entry if all that differs in it is carried tensors."""
        plain = [x for x in changed if not (is_tuple_of_tensors(x.value) and x.keeps_layout())]
        entries = [x for x in plain if isinstance(x, TupleEntry)]
        whole = {x.outermost.identity for x in entries if self._kind_of(x) is not self.carried}
        kept = [x for x in plain if x.outermost.identity not in whole]
        return kept + [x for x in changed if x.identity in whole]

    def _kind_of(self, variable: Variable) -> list[Variable]:
        """The list in which a changed variable belongs."""
        old, new = variable.value, variable.read()
        if variable.is_attribute and variable.key == "training" and type(old) is bool:
            return self.modes
        if not isinstance(old, Tensor) or not isinstance(new, Tensor) or old._needs_grad:
            return self.set
        return self.carried if not new._needs_grad or id(old) in self._before.buffers else self.set

    def __bool__(self) -> bool:
        """Whether the run left anything that a replay would not."""
        return bool(self.set or self.grown or self.cached)

    @property
    def first_path(self) -> str:
        """One thing that the run changed, to name in a refusal."""
        changed = [*self.set, *self.grown.values()]
        return changed[0].path if changed else self.cached[0]

    def refuse_if_consumed(self) -> None:
        """Refuse to use up an iterator or a list, or to change an array or a set."""
        before = self._before
        paths = [f"the iterator {path}" for path in before.bound]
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
            if isinstance(length.holder, Mapping):
                continue
            while len(length.holder) > length.value:
                length.holder.pop()
            while len(length.holder) < length.value:
                length.holder.append(None)  # The entry is a variable too, and is written below.
        for variable in self.set + self.carried + self.modes:
            if variable.has_changed():
                variable.write(variable.value)

    def written(self) -> list[Variable]:
        """The variables that the run set, and those through which it could have appended."""
        variables = self._before.variables
        return self.set + [x for x in variables if id(owner_of(x.value)) in self.grown]
