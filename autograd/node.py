"""The graph. A node holds a result, and points at the inputs of the operation that made it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from chalkgrad.autograd.op import Op

Array: TypeAlias = np.ndarray[Any, Any]
Shape: TypeAlias = tuple[int, ...]
Operand: TypeAlias = Any  # a number, an array, a Value or a Tensor: rules run on them all

# A node is made after its inputs, so sorting on this counter is a topological sort.
serials = count()
by_serial = attrgetter("serial")

# An ordinary zero, but an object of its own, so that "no gradient yet" can be told from 0.
NOT_YET = float("0")

NO_PARAMS: Mapping[str, Any] = {}


class Call(NamedTuple):
    """One use of an op, as it was recorded."""

    inputs: Sequence[Operand]  # a node, or a plain constant, for each operand
    operands: Sequence[Any]  # the numbers that the op saw; later writes don't reach them
    params: Mapping[str, Any]  # settings, such as the axis
    out: Any  # the numbers that it gave
    wanted: Sequence[int]  # the positions of the inputs that need a gradient


class Node:
    """What a Value and a Tensor have in common."""

    __slots__ = {
        "_data": "The number, or the array of numbers.",
        "_grad": "The gradient that backward passes have left here.",
        "_needs_grad": "Whether backward passes give this node a gradient.",
        "label": "A name to show in drawings and steps, or None.",
        "op": "The operation that made this node. None on a leaf.",
        "serial": "The node's place in the order of creation.",
    }

    _data: Any
    _grad: Any
    _needs_grad: bool
    label: str | None
    op: Op | None
    serial: int

    if TYPE_CHECKING:  # Each subclass stores these in the way that is fastest for it.
        _left: Any

        @property
        def _call(self) -> Any: ...  # the fields of a Call in a plain tuple, which is cheaper
        @property
        def shape(self) -> Shape: ...
        @property
        def ndim(self) -> int: ...
        @property
        def requires_grad(self) -> bool: ...
        @property
        def data(self) -> Any: ...
        @property
        def grad(self) -> Any: ...

    @staticmethod
    def _record(op: Op, args: Sequence[Operand], params: Mapping[str, Any]) -> Operand:
        """Run `op` on the numbers in `args`, and return a node that remembers it."""
        raise NotImplementedError

    def _forget(self) -> None:
        """Drop the history, and become a constant."""
        raise NotImplementedError

    @property
    def call(self) -> Call:
        """The use of the op that made this node, as it was recorded."""
        return tuple.__new__(Call, self._call)

    def _set_call(self, call: Call) -> None:
        """Rewrite what this node remembers of its op."""
        raise NotImplementedError

    @property
    def value(self) -> Any:
        """The data, to read only. Unlike `.data`, this never copies an array."""
        return read_only(self._data)

    @property
    def has_grad(self) -> bool:
        """Whether a backward pass, or the user, has given this node a gradient."""
        return self._grad is not NOT_YET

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
        """The numbers that the op saw. An op that keeps none shows its inputs as they are now."""
        if self.op is None:
            return ()
        call = self.call
        pairs = zip(call.inputs, call.operands, strict=True)
        return tuple(source.value if x is None else read_only(x) for source, x in pairs)

    @property
    def params(self) -> Mapping[str, Any]:
        """The op's settings, such as the axis of a sum."""
        return self.call.params if self.op else NO_PARAMS


def read_only(x: Any) -> Any:
    if isinstance(x, np.ndarray):
        x = x.view()
        x.flags.writeable = False
    return x


def ancestors(*roots: Node) -> list[Node]:
    """The roots and every node that they were computed from, oldest first."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:  # The list grows as it is read, so there is no recursion.
        if node.op is not None:
            for source in node._call[0]:
                if isinstance(source, Node) and source not in seen:
                    seen.add(source)
                    found.append(source)
    return sorted(found, key=by_serial)
