"""Which call of which module is running. Each new node notes that, for names and figures."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any


class ModuleCall:
    """One call of a module, and the `parent` call inside which it was made, if any.

    It holds no nodes. They point at it, so that would form a reference cycle at every step.
    """

    __slots__ = ("module", "parent")

    def __init__(self, module: Any, parent: ModuleCall | None) -> None:
        self.module, self.parent = module, parent


# A node's module call, its label, and the seed of the latest backward pass that began at it. Few
# nodes have the last two, so the rest share one tuple, which keeps a Value within 200 bytes.
Origin = tuple[ModuleCall | None, str | None, Any]

NO_ORIGIN: Origin = (None, None, None)
current_origin: ContextVar[Origin] = ContextVar("origin", default=NO_ORIGIN)


def running_call() -> ModuleCall | None:
    return current_origin.get()[0]


def is_module(x: object) -> bool:
    """Whether x is an `nn.Module`. The class itself is in `nn`, which is loaded later or never."""
    return hasattr(type(x), "named_parameters")
