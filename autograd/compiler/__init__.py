"""Record a function once, and replay it natively. `docs/compile.md` says what to read first."""

from __future__ import annotations

from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from chalkgrad.autograd.compiler.errors import CompileError

if TYPE_CHECKING:
    from chalkgrad.autograd.compiler.compiled import Compiled
    from chalkgrad.autograd.compiler.trace.training import Optimizer

__all__ = ["CompileError", "compile"]


def compile(loss_fn: Callable[..., Any], optimizer: Optimizer | None = None) -> Compiled:
    """A much faster `loss_fn`, which is recorded once per input shape and then replayed natively.

    With an optimizer, one call is a whole training step (zero_grad, the loss, backward and step),
    and returns the loss as a detached node. Without one, any function of nodes can be compiled,
    even one that makes those calls itself, as it must to clip the gradients. Print the result to
    see its program.

    New arguments, parameters, learning rates and variables that the function names take effect,
    and buffers are updated. Other Python state is fixed when it is recorded, and side effects
    happen only then. What a replay can't repeat, such as an `if` on a node's value, raises
    CompileError.

    >>> w = cg.tensor(0.0, requires_grad=True)
    >>> step = cg.compile(lambda y: (w - y) ** 2, cg.optim.SGD([w], lr=0.25))
    >>> [step(4.0).item() for _ in range(3)]
    [16.0, 4.0, 1.0]

    >>> w = cg.tensor([3.0], requires_grad=True)
    >>> step = cg.compile(lambda x: ((w - x) ** 2).sum(), cg.optim.SGD([w], lr=0.25))
    >>> [step(1.0).item() for _ in range(3)]
    [4.0, 1.0, 0.25]
    """
    if not callable(loss_fn):
        raise TypeError(
            f"compile takes the function that computes the loss, not a {type(loss_fn).__name__}:"
            " cg.compile(lambda X, y: loss(model(X), y), optimizer)"
        )
    if optimizer is not None and (isinstance(optimizer, type) or not hasattr(optimizer, "update")):
        raise TypeError(
            f"compile takes an optimizer such as cg.optim.SGD(model.parameters(), lr=0.1), not"
            f" {optimizer!r:.60}"
        )
    if find_spec("llvmlite") is None:
        raise ImportError(
            'cg.compile needs llvmlite. Install it with: pip install "chalkgrad[compile]"'
        )
    from chalkgrad.autograd.compiler.compiled import Compiled

    return Compiled(loss_fn, optimizer)
