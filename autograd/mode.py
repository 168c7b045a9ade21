"""Whether ops are being recorded, and whether a tracer is listening. Each thread has its own."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, Token, copy_context
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops.logits import forget_all_but_logits
from chalkgrad.autograd.tracer import Tracer


@dataclass(frozen=True, slots=True)
class Mode:
    records: bool = True
    tracer: Tracer | None = None

    def on_result(self, result: Node) -> None:
        if self.tracer:
            self.tracer.on_result(result)
        if not self.records:
            forget_all_but_logits(result)


USUAL_MODE = Mode()
_mode = ContextVar("mode", default=USUAL_MODE)
current_mode = _mode.get

F = TypeVar("F", bound=Callable[..., Any])


def set_recording(records: bool) -> Token[Mode]:
    tracer = active_tracer()
    return _mode.set(USUAL_MODE if records and not tracer else Mode(records, tracer))


@contextmanager
def _recording(records: bool) -> Iterator[None]:
    token = set_recording(records)
    try:
        yield
    finally:
        _mode.reset(token)


@overload
def no_grad() -> AbstractContextManager[None]: ...
@overload
def no_grad(function: F) -> F: ...
def no_grad(function: Any = None) -> Any:
    """Record nothing inside this block, or in the function that it decorates.

    >>> x = Value(3.0)
    >>> with cg.no_grad():
    ...     y = x * x
    >>> y.requires_grad
    False
    """
    return _recording(False) if function is None else _recording(False)(function)


@overload
def enable_grad() -> AbstractContextManager[None]: ...
@overload
def enable_grad(function: F) -> F: ...
def enable_grad(function: Any = None) -> Any:
    """Record again, inside a `no_grad` block."""
    return _recording(True) if function is None else _recording(True)(function)


def is_grad_enabled() -> bool:
    """Whether ops are being recorded, as they are outside `no_grad`."""
    return current_mode().records


def active_tracer() -> Tracer | None:
    return current_mode().tracer


def run_traced(tracer: Tracer | None, function: Callable[[], Any]) -> Any:
    """Call the function while `tracer` listens. Nothing outside that call changes."""
    context = copy_context()
    context.run(_mode.set, Mode(is_grad_enabled(), tracer))
    return context.run(function)
