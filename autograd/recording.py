"""Turn the recording of operations off and on."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

# A context variable, so that each thread has its own switch.
_switch = ContextVar("recording", default=True)
is_grad_enabled = _switch.get


@contextmanager
def _recording(on: bool) -> Iterator[None]:
    token = _switch.set(on)
    try:
        yield
    finally:
        _switch.reset(token)


def no_grad() -> AbstractContextManager[None]:
    """Record nothing inside this block, or in the function that it decorates.

    >>> x = Value(3.0)
    >>> with cg.no_grad():
    ...     y = x * x
    >>> y.requires_grad
    False
    """
    return _recording(False)


def enable_grad() -> AbstractContextManager[None]:
    """Record again, inside a `no_grad` block."""
    return _recording(True)
