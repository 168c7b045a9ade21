"""Finding out what the caller's variables call each node."""

import inspect
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalkgrad.autograd.node import Node
from chalkgrad.nn.module import Module

_NESTING = 3  # as in weights[layer][neuron][input]
_SHELL_HISTORY = ("In", "Out")

Namespace = tuple[dict[str, Any], tuple[str, ...]]  # variables, and which of them are arguments


class Variable(NamedTuple):
    """``w``, or with indices ``w[0][1]``, or with a holder ``layer["w"]``."""

    name: str
    indices: tuple[object, ...] = ()
    holder: str = ""
    distance: int = 0  # how many calling functions out it is

    @property
    def spelling(self) -> str:
        """As it is typed."""
        start = f"{self.holder}[{self.name!r}]" if self.holder else self.name
        return start + "".join(f"[{index!r}]" for index in self.indices)


@dataclass
class Scope:
    """What the caller can see. Nodes are keyed by ``id``."""

    nodes: dict[int, Variable] = field(default_factory=dict)
    arrays: list[tuple[str, NDArray[Any]]] = field(default_factory=list)
    modules: list[tuple[str, Any]] = field(default_factory=list)
    names: set[str] = field(default_factory=set)  # of all that hold numbers, in the graph or not

    def array_name(self, constant: NDArray[Any]) -> str | None:
        """The variable for an op's copy of an array, unless several have the same entries."""
        alike = {id(x): name for name, x in reversed(self.arrays) if np.array_equal(x, constant)}
        return next(iter(alike.values())) if len(alike) == 1 else None


def look_around(wanted: Container[int], namespaces: Iterable[Namespace] | None = None) -> Scope:
    """Search the callers' variables, innermost first, or else these, for nodes with these ids."""
    scope = Scope()
    passed_in: dict[int, Variable] = {}
    in_argument: set[int] = set()  # named only by their place in a list that was passed in
    for distance, (variables, arguments) in enumerate(namespaces or _namespaces()):
        for name, value in variables.items():
            if isinstance(value, np.ndarray | Node | int | float):
                scope.names.add(name)
            if isinstance(value, np.ndarray):
                scope.arrays.append((name, value))
            elif isinstance(value, Module):
                scope.modules.append((name, value))
        for key, (variable, node) in _nodes_in(variables, wanted).items():
            # In `def show(node): draw(node)`, the name that show's caller uses says more.
            vague = variable.name in arguments and len(variable.name) > 2 and node.op is not None
            if key in in_argument and not variable.indices:
                in_argument.remove(key)
                del scope.nodes[key]
            elif variable.indices and variable.name in arguments and not vague:
                in_argument.update([key] * (key not in scope.nodes))
            (passed_in if vague else scope.nodes).setdefault(
                key, variable._replace(distance=distance)
            )
    scope.nodes = passed_in | scope.nodes
    return scope


def is_users(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__", "")).split(".")
    typed_in = frame.f_code.co_filename.startswith("<")  # as a docstring's example is
    return typed_in or package[0] != "chalkgrad" or package[1:2] == ["demos"]


def _namespaces() -> Iterator[Namespace]:
    """The variables of each calling function, with its arguments' names, and then the globals."""
    frames = []
    frame = inspect.currentframe()
    while frame is not None:
        if is_users(frame):
            frames.append(frame)
        frame = frame.f_back
    for frame in frames:
        if frame.f_locals is not frame.f_globals:
            arguments, rest, _ = inspect.getargs(frame.f_code)
            variables = public(frame.f_locals)
            variables.pop(rest or "", None)  # *args names nothing
            yield variables, tuple(arguments)
    for variables in {id(frame.f_globals): frame.f_globals for frame in frames}.values():
        yield public(variables), ()


def public(variables: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in list(variables.items())
        if str(name).isidentifier() and not name.startswith("_") and name not in _SHELL_HISTORY
    }


def _nodes_in(
    variables: Mapping[str, Any], wanted: Container[int]
) -> dict[int, tuple[Variable, Node]]:
    """A node's own variable beats its place in a list, and an older variable beats a newer."""
    found: dict[int, tuple[Variable, Node]] = {}
    for name, value in variables.items():
        if id(value) in wanted:
            found.setdefault(id(value), (Variable(name), value))
    order = list(variables)
    direct = {key: order.index(variable.name) for key, (variable, _) in found.items()}
    for place, (name, value) in enumerate(variables.items()):
        elements = [(v, n) for v, n in _elements(Variable(name), value) if id(n) in wanted]
        named = [id(node) for _, node in elements if id(node) in direct]
        # After `for w in weights`, w is a mere leftover, and the last weight keeps its index.
        if len(elements) > 1 and named == [id(elements[-1][1])] and direct[named[0]] > place:
            del found[named[0]], direct[named[0]]
        for variable, node in elements:
            found.setdefault(id(node), (variable, node))
    return found


def _elements(holder: Variable, value: object) -> Iterator[tuple[Variable, Node]]:
    if len(holder.indices) == _NESTING:
        return
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    if isinstance(value, dict):
        items: Any = value.items()
    elif isinstance(value, list | tuple):
        items = enumerate(value)
    else:
        return
    misses = 0
    for index, element in items:
        is_name = isinstance(index, str) and not holder.indices  # as in params["W1"]
        variable = holder._replace(indices=(*holder.indices, index))
        if is_name:
            variable = Variable(index, holder=holder.name)
        misses += 1
        inside = [(variable, element)] if isinstance(element, Node) else None
        for pair in inside or _elements(variable, element):
            misses = 0
            yield pair
        if misses > 8:  # a list of something else, which may be very long
            return
