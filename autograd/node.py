"""The graph. A node holds a result, and points at the inputs of the op that made it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np

from chalkgrad.autograd.module_call import ModuleCall, Origin, current_origin
from chalkgrad.autograd.op import Op

Array: TypeAlias = np.ndarray[Any, Any]
Shape: TypeAlias = tuple[int, ...]
Operand: TypeAlias = Any  # A number, an array, a Value or a Tensor: rules run on them all.

# A node is made after its inputs, so sorting by serial number is a topological sort.
serials = count()
by_serial = attrgetter("serial")

# This adds like any 0.0, but it is an object of its own, so `is` can tell "no gradient yet" from a
# gradient of 0. Any addition to it gives an ordinary float.
NO_GRADIENT: Any = float("0")


@dataclass(slots=True, eq=False, weakref_slot=True)
class Call:
    """One use of an op, as it was recorded.

    A result stores this in `_call`, unless it is a Value with one or two inputs. That keeps them in
    slots instead, and builds a Call only when its `.call` is asked for.
    """

    inputs: Sequence[Operand]  # a node or a plain constant for each operand
    operands: Sequence[Any]  # the numbers that the op saw, which later writes don't change
    params: Mapping[str, Any]  # settings, such as the axis of a sum
    out: Any  # the numbers that it gave
    wanted: Sequence[int]  # the positions of the inputs that get a gradient
    saw_outdated_view: bool = False  # whether an input had missed an update of its parameter


class Node:
    """What a Value and a Tensor have in common."""

    __slots__ = {
        "_call": "The use of the op that made this node.",
        "_grad": "The gradient that backward passes have left here.",
        "_needs_grad": "Whether backward passes give this node a gradient.",
        "_numbers": "The number, or the array of numbers.",
        "_origin": "The module call that made this node, its label and its seed.",
        "op": "The operation that made this node. None on a leaf.",
        "serial": "The node's place in the order of creation.",
    }
    # Value and Tensor each define these.
    shape: Shape
    ndim: int
    data: Any
    value: Any
    grad: Any
    has_grad: Any
    requires_grad: bool
    _record: Any

    def _start(self, numbers: Any, op: Op | None = None, call: Call | None = None) -> None:
        self._numbers, self._grad = numbers, NO_GRADIENT
        self.op, self._call = op, call
        self._needs_grad = call is not None and len(call.wanted) > 0
        self.serial = next(serials)
        self._origin: Origin = current_origin.get()

    def _forget(self) -> None:
        """Drop the history, and become a constant."""
        self.op, self._call, self._needs_grad = None, None, False

    @property
    def call(self) -> Call:
        """The use of the op that made this node."""
        assert self._call is not None
        return self._call

    # The remaining properties are for users and for drawings. The backward pass needs none of them.

    @property
    def is_leaf(self) -> bool:
        """Whether backward passes end here, because no gradient flows any further."""
        return self.op is None or not self._needs_grad

    @property
    def inputs(self) -> tuple[Operand, ...]:
        """The edges into this node, in order: a node or a plain constant for each operand."""
        return tuple(map(read_only, self.call.inputs)) if self.op else ()

    @property
    def operands(self) -> tuple[Any, ...]:
        """The numbers that the op saw. Indexing a large tensor may show that as it is now."""
        pairs = zip(self.call.inputs, self.call.operands, strict=True) if self.op else ()
        return tuple(source.value if x is None else read_only(x) for source, x in pairs)

    @property
    def params(self) -> Mapping[str, Any]:
        """The op's settings, such as the axis of a sum."""
        return self.call.params if self.op else {}

    @property
    def label(self) -> str | None:
        """A name to show in drawings and steps, or None."""
        return self._origin[1]

    @label.setter
    def label(self, label: str | None) -> None:
        self._origin = (self.module_call, label, self._seed)

    @property
    def module_call(self) -> ModuleCall | None:
        """The innermost call of a module that was running when this node was made."""
        return self._origin[0]

    @property
    def _seed(self) -> Any:
        """The gradient with which this node's latest `backward()` began, or None before that."""
        return self._origin[2]


def read_only(x: Any) -> Any:
    if isinstance(x, np.ndarray):
        x = x.view()
        x.flags.writeable = False
    return x


def ancestors(*roots: Node, only_variables: bool = False, since: int = 0) -> list[Node]:
    """The roots and all that they were computed from, oldest first.

    With `only_variables`, the search keeps to the nodes that need a gradient. It doesn't look
    behind a node whose serial number is below `since`.
    """
    found: list[Any] = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:  # The list grows as it is read, so a long chain needs no recursion.
        if node.op is None or node.serial < since:
            continue
        if node._call is None and only_variables:  # a Value with its inputs in two slots
            if (a := node._a)._needs_grad and a not in seen:
                seen.add(a)
                found.append(a)
            if (b := node._b)._needs_grad and b not in seen:
                seen.add(b)
                found.append(b)
            continue
        sources = _sources(node._call or node.call, only_variables)
        for source in () if seen.issuperset(sources) else sources:
            if source not in seen and (source._needs_grad or not only_variables):
                seen.add(source)
                found.append(source)
    found.sort(key=by_serial)
    return found


def _sources(call: Call, only_variables: bool) -> Sequence[Node]:
    """The inputs that are nodes, or only those that get a gradient."""
    if len(call.wanted) == len(call.inputs):
        return call.inputs
    if only_variables:
        return [call.inputs[position] for position in call.wanted]
    return [x for x in call.inputs if isinstance(x, Node)]
