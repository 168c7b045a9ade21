"""What happens around a module's `__call__`, and around a subclass's own methods."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import getattr_static, isfunction
from types import MethodType
from typing import Any

from chalkgrad.autograd.module_call import NO_ORIGIN, ModuleCall, current_origin, running_call
from chalkgrad.autograd.pytorch.devices import check_device
from chalkgrad.autograd.transforms.variables import is_in_transform
from chalkgrad.nn.arguments import is_built_in
from chalkgrad.nn.module.hooks import run_with_hooks
from chalkgrad.nn.module.kept import run_watched
from chalkgrad.nn.module.members import lies_in

Method = Callable[..., Any]


def module_call(override: Method | None = None) -> Method:
    """Make the `__call__` of a module class. Every call of every module passes through here.

    It runs `forward`, or else the `__call__` that a subclass has written, as micrograd's do.
    """

    def __call__(module: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Compute the module's output."""
        run = module.forward if override is None else MethodType(override, module)
        if type(module).__call__ is not __call__:  # `super().__call__` continues the same call.
            return run(*args, **kwargs)
        token = current_origin.set((ModuleCall(module, current_origin.get()[0]), None, None))
        try:
            if module._hooks:
                return run_with_hooks(module, run, args, kwargs)
            return run(*args, **kwargs)
        finally:
            current_origin.reset(token)

    return __call__


def wrap_methods(cls: type) -> None:
    """Wrap a subclass's `__init__`, and a user's `forward` or `__call__`, even from a mixin."""
    init, forward, call = (
        getattr_static(cls, name) for name in ("__init__", "forward", "__call__")
    )
    wrapped = {}
    if isfunction(init) and ("__init__" in vars(cls) or not is_built_in(init)):
        wrapped["__init__"] = wraps(init)(_checked_init(init))
    if isfunction(forward) and not is_built_in(forward):  # Our own layers keep no leaves.
        wrapped["forward"] = wraps(forward)(_watched(forward))
    if isfunction(call) and not is_built_in(call):
        wrapped["__call__"] = wraps(call)(module_call(_watched(call)))
    for name, method in wrapped.items():
        setattr(cls, name, method)


def _watched(method: Method) -> Method:
    """A user's `forward`, wrapped to note what it stores in the module. kept.py says why."""

    def watched(module: Any, /, *args: Any, **kwargs: Any) -> Any:
        call = running_call()
        if call is None or call.module is not module:  # `model.forward(x)` was called directly.
            call = ModuleCall(module, call)
        token = current_origin.set((call, None, None))
        try:
            return run_watched(module, partial(method, module, *args, **kwargs))
        finally:
            current_origin.reset(token)

    return watched


def _checked_init(init: Method) -> Method:
    """An `__init__` that takes `device=` if it is ours, and has its weights checked if a user's."""

    def checked(module: Any, /, *args: Any, **kwargs: Any) -> None:
        if "device" in kwargs and is_built_in(init):  # Every layer takes this, and none needs it.
            check_device(kwargs.pop("device"))
        # A layer that is built during a call still has weights.
        token = current_origin.set(NO_ORIGIN)
        try:
            init(module, *args, **kwargs)
        finally:
            current_origin.reset(token)
        if type(module).__init__ is checked and not is_built_in(init) and not is_in_transform():
            _refuse_results(module)

    return checked


def _refuse_results(module: Any) -> None:
    for path, node in module._own_nodes():
        if not node.is_leaf and not lies_in(path, module._kept_paths):
            raise untrainable(module, path)


def untrainable(module: Any, path: str) -> TypeError:
    return TypeError(
        f"{type(module).__name__}.{path} is the result of an op, and only leaves are trained. Do"
        " the arithmetic first, as in nn.Parameter(0.01 * cg.randn(2)) or Value(0.01 * x). Compute"
        " a derived weight in forward, and keep a constant with .detach()"
    )
