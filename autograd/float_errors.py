"""`np.errstate` as a decorator, at a third of its cost, for functions that take microseconds."""

from collections.abc import Callable
from contextvars import Context
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])


def on_float_errors(action: Callable[..., None] | None) -> Callable[[F], F]:
    """Call `action`, or do nothing, where NumPy would warn of an inf or a nan."""
    # NumPy keeps its settings in a context variable, so they can be made once and then reused.
    context = Context()
    context.run(np.seterr, all="call" if action else "ignore", under="ignore")
    context.run(np.seterrcall, action)
    ((variable, settings),) = context.items()

    def decorate(function: F) -> F:
        @wraps(function)
        def run(*args: Any) -> Any:
            token = variable.set(settings)
            try:
                return function(*args)
            finally:
                variable.reset(token)

        return cast(F, run)

    return decorate
