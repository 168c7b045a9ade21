"""When a loss or a gradient is inf or nan, find the op where that began."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import is_finite
from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.autograd.op import Elementwise

_muted = ContextVar("muted", default=False)


@contextmanager
def quietly() -> Iterator[None]:
    """Give no warnings about inf and nan in this thread, for a caller that reports them itself."""
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)


def warn_about_loss(loss: Node) -> None:
    warn(f"backward from a loss that is {_show(loss._numbers)}: {first_non_finite(loss)}")


def first_non_finite(loss: Node) -> str:
    """Say where the inf or nan in `loss` came from."""
    # Follow only non-finite nodes: a nan in a branch that `where` dropped is not to blame.
    reached = {loss}
    for node in reversed(ancestors(loss)):
        if node in reached:
            reached.update(
                x for x in node.inputs if isinstance(x, Node) and not is_finite(x._numbers)
            )
    # A masked logit is −inf on purpose, so an op that made a non-finite number comes before a leaf.
    made = [node for node in reached if node.op and all(map(is_finite, node.operands))]
    origin = min(made or [node for node in reached if node.op] or reached, key=lambda n: n.serial)
    if origin.op is None:
        return "it is a leaf that was set to that"
    return f"the first op to go non-finite was {_describe(origin, origin._numbers)}"


def warn_about_gradients(root: Node) -> None:
    """Name the op at which a leaf's gradient became inf or nan, unless the loss itself is."""
    if not is_finite(root._numbers):
        return
    nodes = ancestors(root)
    spoilt = {node for node in nodes if node.is_leaf and not is_finite(node._grad)}
    for node in nodes:
        if any(isinstance(x, Node) and x in spoilt for x in node.inputs) and node._needs_grad:
            if is_finite(node._grad):
                warn(f"the gradient is not finite at {_describe(node, node._numbers)}")
                return
            spoilt.add(node)


def _describe(node: Node, out: Any) -> str:
    """The call, as name(inputs) = result. For arrays, one entry that went wrong."""
    assert node.op is not None
    operands, place = node.operands, ""
    if isinstance(node.op, Elementwise) and np.ndim(out) and not is_finite(out):
        at = tuple(np.argwhere(~np.isfinite(out))[0].tolist())
        operands = tuple(np.broadcast_to(x, out.shape)[at] for x in operands)
        out, place = out[at], f" at index {list(at)}"
    shown = [
        f"{source.label}={_show(x)}" if getattr(source, "label", None) else _show(x)
        for source, x in zip(node.inputs[:6], operands, strict=False)
    ]
    more = ", …" if len(operands) > len(shown) else ""
    return f"{node.op.name}({', '.join(shown)}{more}) = {_show(out)}{place}"


def _show(x: Any) -> str:
    if not np.ndim(x):
        return f"{float(x):g}"
    entries = np.array2string(x, precision=4, separator=", ", threshold=8, edgeitems=2)
    return " ".join(entries.split())


def warn(message: str, category: type[Warning] = RuntimeWarning) -> None:
    """Warn at the user's line, however deep in chalkgrad we are."""
    if category is RuntimeWarning and _muted.get():
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("chalkgrad."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
