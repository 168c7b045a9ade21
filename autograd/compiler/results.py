"""Hand back what a replay computed, in the form that the function returns it in eager code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any, NoReturn

from chalkgrad.autograd.compiler.errors import CompileError
from chalkgrad.autograd.extremes import Extremes, _with_positions
from chalkgrad.autograd.node import NO_PARAMS, Array, Call, Node
from chalkgrad.autograd.op import Structural
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tracing import Tree, entries_of, map_tree
from chalkgrad.autograd.value import Value

Reader = Callable[[], Any]
_new = object.__new__


def reader(like: Node, entries: Array, is_plain: bool, is_derivative: bool) -> Reader:
    """A function that makes a result of the entries. It copies them: the next call reuses them."""
    if is_plain and not like.shape and (is_derivative or isinstance(like, Value)):
        return entries.item
    if not isinstance(like, Tensor):

        def value() -> Value:
            out = _new(Value)
            out._start_as_leaf(entries.item(), False, None)
            return out

        return value

    is_stored_as_is = entries.dtype == like.dtype  # A mask is not.
    copied = entries.copy if is_stored_as_is else partial(entries.astype, like.dtype, "C")

    def tensor() -> Tensor:
        out = _new(Tensor)
        out._start(copied(), None)
        return out

    return (lambda: copied()[()]) if is_plain else tensor


def tree_reader(output: Tree, readers: dict[Node, Reader]) -> Reader:
    def of_entry(entry: Any) -> Reader:
        if isinstance(entry, Extremes):
            values, indices = readers[entry.values], readers[entry.indices]
            return lambda: _with_positions(values(), indices())
        if isinstance(entry, Node):
            return readers[entry]
        constant = copy(entry)
        return lambda: copy(constant)

    tree = map_tree(of_entry, output)
    return tree if callable(tree) else lambda: map_tree(lambda read: read(), tree)


def _no_way_back(*args: Any) -> NoReturn:
    raise CompileError(
        "cannot go backward through a compiled function, which keeps no graph. Compile the"
        " gradient too, with cg.compile(loss_fn, optimizer) or cg.compile(cg.value_and_grad(f));"
        " or .detach() the result to use it as a constant"
    )


_compiled = Structural("compiled", _no_way_back, _no_way_back, variadic=True, built_in=False)


def block_gradients(output: Tree, flags: Sequence[bool], sources: Sequence[Node]) -> None:
    """Make backward through the flagged entries raise, where it would silently miss `sources`."""
    for node, flag in zip(entries_of(output), flags, strict=True):
        if flag:
            call = Call(sources, [None] * len(sources), NO_PARAMS, node._data, range(len(sources)))
            node.op, node._needs_grad = _compiled, True
            node._set_call(call)
