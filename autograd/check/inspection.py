"""Ask a function for its arguments, and a module, ours or the user's own, for its parameters."""

from collections.abc import Callable
from inspect import Parameter, getclosurevars, isfunction, signature
from typing import Any

from chalkgrad.autograd.module_call import is_module
from chalkgrad.autograd.node import Node
from chalkgrad.autograd.tensor import Tensor


def has_parameters(x: Any) -> bool:
    """Whether x is a module, or an object of the user's with `parameters()`, as in micrograd."""
    return is_module(x) or callable(getattr(x, "parameters", None))


def parameters_of(module: Any) -> list[tuple[str, Node]]:
    if is_module(module):
        return list(module.named_parameters())
    return [(x.label or f"parameter {i}", x) for i, x in enumerate(module.parameters())]


def buffers_of(module: Any) -> list[Tensor]:
    """Running statistics and the like, which each run of a module may update."""
    return list(module.buffers()) if hasattr(module, "buffers") else []


def modules_named_by(f: Callable[..., Any]) -> list[Any]:
    """The modules that a function reaches through its closure or its globals."""
    if not isfunction(f):
        return []
    try:
        named = getclosurevars(f)
    except ValueError:  # A variable in its closure has no value yet.
        return []
    found = [*named.nonlocals.values(), *named.globals.values()]
    return [x for x in found if is_module(x)]


def takes_nothing(f: Callable[..., Any]) -> bool:
    code = getattr(f, "__code__", None)
    return code is not None and not code.co_argcount and not signature(f).parameters


def argument_names(f: Callable[..., Any], count: int) -> list[str]:
    """What f calls its arguments, or else x, or x1, x2 and so on."""
    try:
        parameters = signature(getattr(f, "forward", f) if has_parameters(f) else f).parameters
    except ValueError:  # Some built-in functions don't tell.
        parameters = signature(lambda *args: None).parameters
    positional = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    names = [name for name, p in parameters.items() if p.kind in positional]
    if 0 < len(names) == len(parameters) < count:
        raise TypeError(
            f"f takes {len(names)} argument(s), but inputs holds {count}. A list or tuple is read"
            " as one entry per argument; to pass a vector, use np.array([...])"
        )
    spare = ["x"] if count == 1 else [f"x{i + 1}" for i in range(count)]
    return names[:count] + spare[len(names) :]
