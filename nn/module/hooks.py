"""Hooks: the user's functions that run just before or just after each call of a module."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self


class Hook(NamedTuple):
    function: Callable[..., Any]
    is_before: bool
    with_kwargs: bool


class RemovableHandle:
    """Takes a hook off its module, by `remove()` or at the end of a `with` block."""

    def __init__(self, module: Any, hook: Hook) -> None:
        self._module, self._hook = module, hook

    def remove(self) -> None:
        """Take the hook off. Doing so twice does no harm."""
        others = [hook for hook in self._module._hooks if hook is not self._hook]
        vars(self._module)["_hooks"] = tuple(others)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()


def add_hook(module: Any, hook: Hook, prepend: bool) -> RemovableHandle:
    if not callable(hook.function):
        raise TypeError(f"a hook is a function, not {hook.function!r:.40}")
    # Each change makes a new tuple, which is how a compiled step notices it.
    vars(module)["_hooks"] = (hook, *module._hooks) if prepend else (*module._hooks, hook)
    return RemovableHandle(module, hook)


def run_with_hooks(module: Any, run: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    """A hook that returns anything but None replaces the arguments, or the output."""
    for hook in [hook for hook in module._hooks if hook.is_before]:
        if hook.with_kwargs:
            args, kwargs = hook.function(module, args, kwargs) or (args, kwargs)
        elif (changed := hook.function(module, args)) is not None:
            args = changed if isinstance(changed, tuple) else (changed,)
    output = run(*args, **kwargs)
    for hook in [hook for hook in module._hooks if not hook.is_before]:
        inputs = (args, kwargs) if hook.with_kwargs else (args,)
        if (changed := hook.function(module, *inputs, output)) is not None:
            output = changed
    return output
