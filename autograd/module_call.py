"""Which module is being called, so that a node can know the call that made it."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any


class ModuleCall:
    """One call of a module, and the call inside which it was made, if any.

    It holds no nodes. Nodes point at it, so that would form a reference cycle at every step.
    """

    __slots__ = ("module", "parent")

    def __init__(self, module: Any, parent: ModuleCall | None) -> None:
        self.module = module
        self.parent = parent


running_call: ContextVar[ModuleCall | None] = ContextVar("running_call", default=None)
