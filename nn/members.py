"""Find a module's layers and parameters by looking through its attributes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.value import Value
from chalkgrad.nn.parameter import Parameter, Parameters, is_leaf_value

if TYPE_CHECKING:
    from chalkgrad.nn.module import Module

Named = list[tuple[str, Any]]


class Members:
    """The part of Module that lists what it holds."""

    _buffer_names: tuple[str, ...] = ()
    _adopted_names: tuple[str, ...] = ()  # plain tensors that have been found to need a gradient

    def parameters(self) -> list[Any]:
        """Every Parameter, and every other leaf that needs a gradient, once each."""
        return Parameters(dict.fromkeys([x for _, x in self._walk() if isinstance(x, Node)]))

    def named_parameters(self) -> list[tuple[str, Any]]:
        """Every parameter, once each, with paths such as "layers.0.weight"."""
        return _once_each(self._walk(), Node)

    def modules(self) -> list[Module]:
        """This module and all inside it."""
        return [module for _, module in self.named_modules()]

    def named_modules(self) -> list[tuple[str, Module]]:
        """This module and all inside it, once each, with paths such as "layers.0"."""
        return _once_each(self._walk(), Members)

    def children(self) -> list[Module]:
        """The modules directly inside this one."""
        return [child for _, child in self.named_children()]

    def named_children(self) -> list[tuple[str, Module]]:
        """The modules directly inside this one, once each, with their names."""
        return _once_each(self._members(), Members)

    def buffers(self) -> list[Any]:
        """The tensors from `register_buffer`, here and in the modules inside."""
        parameters = set(self.parameters())
        return [x for x in dict.fromkeys(self._saved().values()) if x not in parameters]

    def _saved(self) -> dict[str, Node]:
        """The parameters and buffers by path. One that is shared has several paths."""
        saved: dict[str, Node] = {}
        for path, x in self._walk(buffers=True):
            if isinstance(x, Node) and saved.setdefault(path, x) is not x:
                raise ValueError(f"two parameters are both called {path!r}; rename one")
        return saved

    def _walk(self, buffers: bool = False, path: str = "", outer: tuple[int, ...] = ()) -> Named:
        """This module and its parameters, and then the same for each child."""
        prefix = f"{path}." if path else ""
        outer = (*outer, id(self))
        own: Named = [(path, self)]
        inner: Named = []
        for name, member in self._members():
            if isinstance(member, Members):
                if id(member) not in outer:  # A child may refer back to its parent.
                    inner += member._walk(buffers, prefix + name, outer)
            elif name in self._buffer_names:
                if buffers:
                    own.append((prefix + name, member))
            elif is_leaf_value(member) or self._is_weight_tensor(name, member):
                own.append((prefix + name, member))
        return own + inner

    def _members(self) -> Named:
        """The modules and nodes that this module itself holds, by name."""
        return held_in(vars(self).items())

    def _is_weight_tensor(self, name: str, node: Node) -> bool:
        """A Parameter, or a leaf tensor that needs a gradient or did before it was frozen."""
        if isinstance(node, Value) or node.op is not None:
            return False
        if isinstance(node, Parameter) or name in self._adopted_names:
            return True
        if node._needs_grad:
            self._adopted_names += (name,)
        return node._needs_grad


_SOUGHT, _CONTAINERS = (Node, Members), (list, tuple, dict)


def held_in(
    entries: Iterable[tuple[Any, Any]], prefix: str = "", outer: tuple[int, ...] = ()
) -> Named:
    """The modules and nodes among these (key, entry) pairs, and in their lists and dicts."""
    found = []
    for key, x in entries:
        if isinstance(x, _SOUGHT):
            found.append((f"{prefix}{key}", x))
        elif isinstance(x, _CONTAINERS) and id(x) not in outer:
            inner = x.items() if isinstance(x, dict) else enumerate(x)
            found += held_in(inner, f"{prefix}{key}.", (*outer, id(x)))
    return found


def _once_each(named: Named, kind: type) -> Named:
    first: dict[int, tuple[str, Any]] = {}
    for name, x in named:
        if isinstance(x, kind):
            first.setdefault(id(x), (name, x))
    return list(first.values())
