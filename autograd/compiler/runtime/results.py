"""Hand back what a replay computed, in the form that the function returns it in eager code."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Any, NoReturn

from chalkgrad.autograd.compiler.errors import CompileError
from chalkgrad.autograd.compiler.ir import Term
from chalkgrad.autograd.node import Array, Call, Node
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.extremes import Extremes, _with_positions
from chalkgrad.autograd.transforms.trees import Tree, entries_of, map_tree
from chalkgrad.autograd.value import Value

Reader = Callable[[], Any]


def numbers_reader(term: Term, entries: Array) -> Reader:
    """A function that gives the entries. It copies them: the next call reuses them."""
    return entries.item if term.is_number else entries.copy


def reader(term: Term, entries: Array, is_plain: bool = False) -> Reader:
    """A function that makes a result of the entries."""
    numbers = numbers_reader(term, entries)
    if is_plain:
        return numbers if term.is_number else lambda: numbers()[()]
    kind = Value if term.is_number else Tensor

    def node() -> Node:
        result = object.__new__(kind)
        result._start(numbers())
        return result

    return node


def tree_reader(
    output: Tree, are_plain: Sequence[bool], results: Mapping[int, tuple[Term, Array]]
) -> Reader:
    """A function that gives a whole output. `results` has each node's term and entries, by id."""
    remaining = iter(are_plain)

    def of_entry(entry: Any) -> Reader:
        is_plain = next(remaining)
        if isinstance(entry, Extremes):
            values, indices = (reader(*results[id(x)]) for x in entry)
            return lambda: _with_positions(values(), indices())
        if isinstance(entry, Node):
            return reader(*results[id(entry)], is_plain)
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


_compiled = Elementwise(
    "compiled", _no_way_back, _no_way_back, on_floats=_no_way_back, variadic=True, built_in=False
)


def block_gradients(output: Tree, flags: Sequence[bool], sources: Sequence[Node]) -> None:
    """Make backward through the flagged entries raise, where it would silently miss `sources`."""
    for node, flag in zip(entries_of(output), flags, strict=True):
        if flag:
            call = Call(sources, [None] * len(sources), {}, node._numbers, range(len(sources)))
            node._start(node._numbers, _compiled, call)
