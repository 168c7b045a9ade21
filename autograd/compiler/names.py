"""Read from the user's bytecode which names it uses, and how."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from dis import get_instructions
from functools import lru_cache
from itertools import pairwise
from types import CodeType


@dataclass(slots=True)
class Names:
    """The names in some code. Strings count too, since they may be keys or attributes."""

    every: set[str] = field(default_factory=set)
    globals: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    assigned: set[str] = field(default_factory=set)  # with =, rather than with += or its kin
    loads: Counter[str] = field(default_factory=Counter)

    def add(self, other: Names) -> None:
        self.every |= other.every
        self.globals |= other.globals
        self.imports |= other.imports
        self.assigned |= other.assigned
        self.loads.update(other.loads)

    def is_read(self, name: str) -> bool:
        """For a variable that the code changes. `t += 1` and `d["t"] = 1` load the name once."""
        return self.loads[name] > (0 if name in self.assigned else 1)


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> Names:
    names = Names(set(code.co_names))
    for previous, step in pairwise(get_instructions(code)):
        name, action = step.argval, step.opname
        if isinstance(name, CodeType):
            names.add(names_in(name))
        elif action == "IMPORT_NAME":
            names.imports.add(name)
        elif action in ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"):
            # In `self.t += 1`, a SWAP comes between the sum and the store.
            if previous.opname != "SWAP" and not previous.argrepr.endswith("="):
                names.assigned.add(name)
        elif action.startswith("LOAD_") and isinstance(name, str):
            names.every.add(name)
            if action in ("LOAD_GLOBAL", "LOAD_NAME"):
                names.globals.add(name)
            if not action.startswith(("LOAD_FAST", "LOAD_CLOSURE")):
                names.loads[name] += 1
    return names
