"""Find the numbers to check among f's inputs, and borrow them for as long as the check runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from chalkgrad.autograd.check.inspection import (
    argument_names,
    buffers_of,
    has_parameters,
    modules_named_by,
    parameters_of,
    takes_nothing,
)
from chalkgrad.autograd.node import NO_GRADIENT, Array, Node
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.transforms.trees import Tree, map_tree
from chalkgrad.autograd.value import Value


@dataclass(slots=True, eq=False)
class Variable:
    """An input whose gradient is checked."""

    name: str
    node: Node
    point: Array  # its entries, in float64
    is_plain: bool  # whether the user gave a number or an array rather than a node

    def put(self, entries: Array) -> None:
        if isinstance(self.node, Tensor):
            self.node._replace(entries)
        else:
            self.node._numbers = float(entries)


class Inputs:
    """f's arguments, and the variables in them.

    A leaf is checked in place, so that f may also reach it through a model or a closure.
    """

    def __init__(self, f: Callable[..., Any], given: Any) -> None:
        if not callable(f):
            raise TypeError(
                f"gradcheck takes a function, which it calls at nearby points, not {f!r:.40}."
                " Write gradcheck(lambda x: ..., x)"
            )
        given = list(given) if isinstance(given, Iterator) else given
        self._by_keyword = isinstance(given, dict)
        entries = list(given.values()) if self._by_keyword else given
        self._given = entries if isinstance(entries, list | tuple) else [entries]
        self._names = list(given) if self._by_keyword else argument_names(f, len(self._given))
        self._owner = getattr(f, "__self__", f)
        self.modules = modules_named_by(f)  # Their buffers are put back afterwards.
        self._found: dict[int, Variable] = {}
        # Labels and data usually come along as constants, unless there is nothing else to check.
        for takes_constants in (False, True):
            self._takes_constants = takes_constants
            self._collect()
            if self._found:
                break
        else:
            raise ValueError("there is nothing to check: give numbers, arrays, nodes or a module")
        self.variables = list(self._found.values())

    def _collect(self) -> None:
        self._arguments = list(map(self._visit, self._given, self._names))
        if has_parameters(self._owner):
            self._visit(self._owner, "")

    def _visit(self, x: Tree, name: str) -> Tree:
        """x, with a Variable in place of each thing to check."""
        if has_parameters(x):
            self.modules.append(x)
            for path, parameter in parameters_of(x):
                if parameter.requires_grad:
                    self._add(parameter, path, parameter)
            return x
        if isinstance(x, dict):
            return {key: self._visit(entry, f"{name}[{key!r}]") for key, entry in x.items()}
        if isinstance(x, list | tuple):
            entries = [self._visit(entry, f"{name}[{i}]") for i, entry in enumerate(x)]
            return getattr(x, "_make", type(x))(entries)
        if isinstance(x, Node):
            if x.op is None and x.requires_grad:
                return self._add(x, x.label or name, x)
            if not x.requires_grad and not (self._takes_constants and _is_numeric(x.value)):
                return x
            if x.op is None and np.result_type(x.value).kind == "f":
                return self._add(x, x.label or name, x)
            leaf = Tensor(x.value, float) if isinstance(x, Tensor) else Value(x.value)
            return self._add(x, x.label or name, leaf)
        if isinstance(x, Real) and not isinstance(x, bool):
            leaf = Value(x)
            return self._add(leaf, name, leaf, is_plain=True)
        if hasattr(x, "__array__") and _is_numeric(array := np.asarray(x)):
            leaf = Tensor(array)
            if leaf.dtype.kind == "f" or self._takes_constants:
                return self._add(leaf, name, leaf, is_plain=True)
        return x

    def _add(self, given: Node, name: str, leaf: Node, is_plain: bool = False) -> Variable:
        variable = Variable(name, leaf, np.array(leaf._numbers, float), is_plain)
        return self._found.setdefault(id(given), variable)

    def bind(self, f: Callable[..., Any], as_given: bool = False) -> Callable[[], Any]:
        """f as a function of no arguments. With `as_given`, plain numbers stay plain."""

        def argument(x: Any) -> Any:
            if not isinstance(x, Variable):
                return x
            if not (as_given and x.is_plain):
                return x.node
            return (
                x.node._numbers.copy()
                if isinstance(x.node, Tensor)
                else np.float64(x.node._numbers)
            )

        def call(arguments: list[Tree]) -> Any:
            if self._by_keyword:
                return f(**dict(zip(self._names, arguments, strict=True)))
            return f(*arguments)

        if takes_nothing(f) and not any(x.is_plain for x in self.variables):
            return f
        if as_given:
            return lambda: call(map_tree(argument, self._arguments))
        arguments = map_tree(argument, self._arguments)
        return lambda: call(arguments)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Make each variable a float64 leaf with no gradient, and afterwards put it all back."""
        buffers = [x for module in self.modules for x in buffers_of(module)]
        saved = [
            (node, {slot: getattr(node, slot) for slot in _STATE if hasattr(node, slot)})
            for node in [*(x.node for x in self.variables), *buffers]
        ]
        try:
            for node, _ in saved:
                if isinstance(node, Tensor):  # It will get its array back, so that stays writable.
                    node._loans = None
            for buffer in buffers:
                buffer._replace(buffer._numbers.copy())
            for x in self.variables:
                x.put(x.point)
                x.node._needs_grad, x.node._grad = True, NO_GRADIENT
            yield
        finally:
            for node, state in saved:
                for slot, content in state.items():
                    setattr(node, slot, content)


_STATE = (
    "_numbers",
    "_grad",
    "_needs_grad",
    "_saved",
    "_snapshot",
    "_is_lent",
    "_loans",
    "_lent_data",
    "_lent_grad",
    "_writes",
)


def _is_numeric(x: Any) -> bool:
    return np.result_type(x).kind in "fiu"
