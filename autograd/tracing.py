"""Run a function on fresh variables, so that it can be differentiated with respect to them."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.ops.shapes import fresh
from chalkgrad.autograd.pullback import Pullback
from chalkgrad.autograd.recording import enable_grad, is_grad_enabled
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value

Tree = Any  # a number, an array or a node, or lists, tuples and dicts of them

_NO_CHANGE = nullcontext()
_inside_transform = ContextVar("inside_transform", default=False)
# For callers that need a derivative's graph even where no gradient will flow through it.
always_on_nodes = ContextVar("always_on_nodes", default=False)
_exit_callbacks: ContextVar[list[Callable[[], object]]] = ContextVar("exit_callbacks")


def on_exit(callback: Callable[[], object]) -> None:
    """Run `callback` when the innermost transform's function returns or raises, newest first."""
    _exit_callbacks.get().append(callback)


def map_tree(function: Callable[..., Any], tree: Tree, *others: Tree) -> Tree:
    """Apply `function` to each entry of a tree, and to the matching entries of others like it."""
    if isinstance(tree, dict):
        return {key: map_tree(function, x, *[t[key] for t in others]) for key, x in tree.items()}
    if isinstance(tree, (list, tuple)):
        if others and any(not hasattr(t, "__len__") or len(t) != len(tree) for t in others):
            raise ValueError(f"expected {len(tree)} entries, one for each input, in {others!r:.60}")
        entries = list(map(map_tree, repeat(function), tree, *others))
        return getattr(tree, "_make", type(tree))(entries)
    return function(tree, *others)


def entries_of(tree: Tree) -> list[Any]:
    if isinstance(tree, dict):
        tree = list(tree.values())
    if not isinstance(tree, (list, tuple)):
        return [tree]
    entries = []
    for branch in tree:
        entries += entries_of(branch)
    return entries


def _variable(x: Operand) -> Node:
    """A new node for x. Being new is what keeps nested derivatives apart."""
    if isinstance(x, Node):
        variable: Node = x.double() if isinstance(x, Tensor) and x.dtype.kind != "f" else fresh(x)
        variable._needs_grad = True
        return variable
    is_number = type(x) is not np.ndarray and isinstance(x, (float, Real))
    return Value(x) if is_number else Tensor(x, requires_grad=True)


class Trace:
    """One run of f, with the arguments at `positions` turned into variables."""

    def __init__(
        self,
        f: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        positions: Sequence[int],
    ) -> None:
        for position in positions:
            if not -len(args) <= position < len(args):
                raise TypeError(f"argnums names argument {position}, but f was given {len(args)}")
        self._given_nodes = any(map(isinstance, entries_of(args), repeat(Node)))
        self._records = is_grad_enabled() and (self._given_nodes or _inside_transform.get())
        args = list(args)
        token = _inside_transform.set(True)
        callbacks_token = _exit_callbacks.set([])
        try:
            with _NO_CHANGE if is_grad_enabled() else enable_grad():
                for position in sorted({i % len(args) for i in positions}):
                    args[position] = map_tree(_variable, args[position])
                self.variables = tuple(map(args.__getitem__, positions))
                self.output = f(*args, **kwargs)
        finally:
            _inside_transform.reset(token)
            for callback in reversed(_exit_callbacks.get()):
                callback()
            _exit_callbacks.reset(callbacks_token)

    def pullback(self, output: Node) -> Pullback:
        return Pullback(output, entries_of(self.variables))

    def stays_recorded(self, pullback: Pullback) -> bool:
        """Whether the derivative may itself be differentiated, and so needs a graph."""
        return always_on_nodes.get() or (self._records and pullback.reaches_other)

    def like_variables(self, entries: Sequence[Operand]) -> tuple[Tree, ...]:
        remaining = iter(entries)
        return tuple([map_tree(lambda _: next(remaining), x) for x in self.variables])

    def deliver(self, result: Operand, recorded: bool) -> Operand:
        """A result for the caller: a node if they gave nodes, and plain numbers otherwise."""
        if isinstance(result, Node):
            if recorded:
                return result
            result = result._data
        if self._given_nodes:
            return Tensor(result) if isinstance(result, np.ndarray) else Value(result).detach()
        return np.array(result) if getattr(result, "ndim", 0) else float(result)
