"""`torch.autograd.functional`: the transforms, applied at once to a tensor or a tuple of them."""

from collections.abc import Callable
from typing import Any

from chalkgrad.autograd.mode import enable_grad, no_grad
from chalkgrad.autograd.transforms import derivatives

__all__ = ["hessian", "jacobian"]


def _at(transform: Any, func: Callable[..., Any], inputs: Any, create_graph: bool) -> Any:
    are_several = isinstance(inputs, tuple)
    with enable_grad() if create_graph else no_grad():
        if are_several:
            return transform(func, tuple(range(len(inputs))))(*inputs)
        return transform(func)(inputs)


def jacobian(
    func: Callable[..., Any], inputs: Any, create_graph: bool = False, *, vectorize: bool = False
) -> Any:
    """`cg.jacobian(func)` at `inputs`. It vectorizes by itself wherever that is quicker."""
    return _at(derivatives.jacobian, func, inputs, create_graph)


def hessian(
    func: Callable[..., Any], inputs: Any, create_graph: bool = False, *, vectorize: bool = False
) -> Any:
    """`cg.hessian(func)` at `inputs`. It vectorizes by itself wherever that is quicker."""
    return _at(derivatives.hessian, func, inputs, create_graph)
