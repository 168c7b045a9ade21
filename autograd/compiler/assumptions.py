"""Let code that checks its numbers, as the losses do, go on checking them in every replay."""

from contextvars import ContextVar

from chalkgrad.autograd.node import Node, Operand

collected: ContextVar[list[Node] | None] = ContextVar("assumptions", default=None)


def assume(condition: Operand) -> None:
    """Note that the recording holds only while every entry of `condition` is true.

    A call for which it is false runs eagerly, and so meets the eager code's own error or branch.
    """
    assumptions = collected.get()
    if assumptions is not None and isinstance(condition, Node):
        assumptions.append(condition)
