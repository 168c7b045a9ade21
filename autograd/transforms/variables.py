"""Run a function on fresh variables, so that it can be differentiated with respect to them."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from numbers import Real
from typing import Any
from weakref import ref

import numpy as np

from chalkgrad.autograd.mode import active_tracer, enable_grad, is_grad_enabled
from chalkgrad.autograd.node import Call, Node, Operand
from chalkgrad.autograd.op import NO_PARAMS
from chalkgrad.autograd.ops.shapes import fresh
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.transforms.pullback import Pullback
from chalkgrad.autograd.transforms.trees import Tree, entries_of, map_tree
from chalkgrad.autograd.value import Value

# While a transform's function runs, this holds what must be undone when that function returns.
_undoing: ContextVar[list[Callable[[], object]] | None] = ContextVar("undoing", default=None)


def is_in_transform() -> bool:
    """Whether a function that was given to `grad`, `jacobian`, `hessian` or `jvp` is running."""
    return _undoing.get() is not None


def on_exit(undo: Callable[[], object]) -> None:
    """Call `undo` when the innermost transform's function returns or raises."""
    undoing = _undoing.get()
    assert undoing is not None
    undoing.append(undo)


def is_node(x: Any) -> bool:
    """Whether x is a node, and not merely a tracer's stand-in for a plain number or array."""
    return isinstance(x, Node) and not ((tracer := active_tracer()) and tracer.is_plain(x))


def _variable(x: Operand) -> Node:
    """A new node for x. Being new is what keeps nested derivatives apart."""
    if isinstance(x, Node):
        variable: Node = x.double() if isinstance(x, Tensor) and x.dtype.kind != "f" else fresh(x)
        variable._needs_grad = True
        return variable
    is_number = type(x) is not np.ndarray and isinstance(x, (float, Real))
    return Value(x) if is_number else Tensor(x, requires_grad=True)


class Run:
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
        self._tracer = active_tracer()
        self._given_nodes = any(map(is_node, entries_of(args)))
        self._records = is_grad_enabled() and (self._given_nodes or is_in_transform())
        args = list(args)
        undoing: list[Callable[[], object]] = []
        token = _undoing.set(undoing)
        try:
            with nullcontext() if is_grad_enabled() else enable_grad():
                for position in sorted({i % len(args) for i in positions}):
                    args[position] = map_tree(_variable, args[position])
                self.variables = tuple([args[position] for position in positions])
                self._uses = list(map(_use, entries_of(self.variables)))
                self.output = f(*args, **kwargs)
        finally:
            _undoing.reset(token)
            for undo in reversed(undoing):
                undo()

    def pullback(self, output: Node) -> Pullback:
        """The map from a gradient at `output` to the gradients at the variables."""
        return Pullback(output, [use.inputs[0] for use in self._uses])

    def derive(
        self,
        pullback: Pullback,
        derivative: Callable[[bool], Sequence[Operand]],
        has_other_variables: bool = False,
    ) -> list[Operand]:
        """The output and then `derivative(on_nodes)`, each in the form that the caller expects."""
        # A derivative needs a graph if it may itself be differentiated.
        needs_graph = self._records and (pullback.reaches_other or has_other_variables)
        if self._tracer:
            found = self._tracer.differentiate(pullback.root, lambda: derivative(True))
        else:
            found = derivative(needs_graph)
        return [self._deliver(x, needs_graph) for x in (pullback.root, *found)]

    def like_variables(self, entries: Sequence[Operand]) -> tuple[Tree, ...]:
        """One result for each variable, arranged in the lists and dicts that the arguments had."""
        remaining = iter(entries)
        return tuple([map_tree(lambda _: next(remaining), x) for x in self.variables])

    def _deliver(self, result: Operand, needs_graph: bool) -> Operand:
        """A node if the caller gave nodes, and plain numbers otherwise."""
        if isinstance(result, Value | Tensor):
            if needs_graph:
                return result
            if self._tracer:  # It must still see where the numbers came from.
                constant: Any = Tensor if isinstance(result, Tensor) else Value
                copy = constant(result.detach()).detach()
                return copy if self._given_nodes else self._tracer.as_plain(copy)
            result = result._numbers
        if self._given_nodes:
            return Tensor(result) if isinstance(result, np.ndarray) else Value(result).detach()
        return np.array(result) if getattr(result, "ndim", 0) else float(result)


def _use(x: Node) -> Call:
    """A use of x that goes on holding x as it is now, even if f writes to it."""
    use = Call([x], (), NO_PARAMS, None, ())
    if isinstance(x, Tensor):
        x._uses.append(ref(use))
    return use
