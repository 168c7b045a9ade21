"""Find a module's layers and parameters by looking through its attributes."""

from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops.shapes import fresh
from chalkgrad.autograd.transforms.variables import is_in_transform
from chalkgrad.autograd.value import Value
from chalkgrad.nn.parameter import Parameter, Parameters, is_leaf_value

Named = list[tuple[str, Any]]  # each with its path, such as "layers.0.weight"

CONTAINERS = (list, tuple, dict)


class Members:
    """The part of Module that lists what it holds."""

    _buffer_names: tuple[str, ...] = ()
    _unsaved_names: frozenset[str] = frozenset()  # the buffers that are not persistent
    _adopted_names: tuple[str, ...] = ()  # plain tensors that have been found to need a gradient
    _kept_paths: frozenset[str] = frozenset()  # attributes and entries that a call has written

    def parameters(self, recurse: bool = True) -> list[Any]:
        """Every Parameter, and every other leaf that needs a gradient, once each.

        With recurse=False, those of the modules inside are left out.
        """
        tree = self._tree() if recurse else [("", self)]
        return Parameters(dict.fromkeys([p for _, x in tree for _, p in x._own_parameters()]))

    def named_parameters(self, prefix: str = "", recurse: bool = True) -> list[tuple[str, Any]]:
        """Every parameter, once each, with paths such as "layers.0.weight"."""
        return self._named(lambda module: module._own_parameters(), prefix, recurse)

    def modules(self) -> list[Any]:
        """This module and all inside it."""
        return Parameters(module for _, module in self.named_modules())

    def named_modules(self) -> list[tuple[str, Any]]:
        """This module and all inside it, once each, with paths such as "layers.0"."""
        return _once_each((prefix.removesuffix("."), module) for prefix, module in self._tree())

    def children(self) -> list[Any]:
        """The modules directly inside this one."""
        return Parameters(child for _, child in self.named_children())

    def named_children(self) -> list[tuple[str, Any]]:
        """The modules directly inside this one, once each, with their names."""
        return _once_each(self._own_modules())

    def buffers(self, recurse: bool = True) -> list[Any]:
        """The tensors from `register_buffer`, here and in the modules inside."""
        return Parameters(x for _, x in self.named_buffers(recurse=recurse))

    def named_buffers(self, prefix: str = "", recurse: bool = True) -> list[tuple[str, Any]]:
        """Every buffer, once each, with its path."""
        return self._named(lambda module: module._own_buffers(), prefix, recurse)

    def get_submodule(self, target: str) -> Any:
        """The module at a path such as "layers.0"."""
        return _at(target, "module", [(path.removesuffix("."), x) for path, x in self._tree()])

    def get_parameter(self, target: str) -> Any:
        """The parameter at a path such as "layers.0.weight"."""
        named = [(path + name, p) for path, x in self._tree() for name, p in x._own_parameters()]
        return _at(target, "parameter", named)

    def _named(self, own: Callable[[Any], Named], prefix: str, recurse: bool) -> Named:
        prefix = prefix and f"{prefix}."
        tree = self._tree(prefix) if recurse else [(prefix, self)]
        return _once_each((path + name, x) for path, module in tree for name, x in own(module))

    def _parameters_and_buffers(self) -> dict[str, Node]:
        """What is saved, by path. A node that is shared has several paths."""
        saved: dict[str, Node] = {}
        for prefix, module in self._tree():
            for name, node in module._own_parameters() + module._own_buffers():
                if name in module._unsaved_names:
                    continue
                if saved.setdefault(prefix + name, node) is not node:
                    raise ValueError(
                        f"two parameters are both called {prefix + name!r}; rename one"
                    )
        return saved

    def _tree(self, prefix: str = "", outer: tuple[int, ...] = ()) -> Named:
        """This module and all inside it, each with the prefix of its members' paths."""
        outer = (*outer, id(self))
        tree: Named = [(prefix, self)]
        for name, child in self._own_modules():
            if id(child) not in outer:  # A child may refer back to its parent.
                tree += child._tree(f"{prefix}{name}.", outer)
        return tree

    def _own_modules(self) -> Named:
        return find(Members, vars(self).items())

    def _own_nodes(self) -> Named:
        return find(Node, vars(self).items())

    def _own_buffers(self) -> Named:
        return find(Node, [(name, vars(self).get(name)) for name in self._buffer_names])

    def _own_parameters(self) -> Named:
        return [(path, x) for path, x in self._own_nodes() if self._is_parameter(path, x)]

    @property
    def _parameters(self) -> Mapping[str, Any]:
        """The module's own parameters, to read only. PyTorch code looks for them here."""
        return MappingProxyType(dict(self._own_parameters()))

    def _is_parameter(self, path: str, node: Node) -> bool:
        """Whether a node in this module's attributes is a weight, and not data or a result."""
        if path in self._buffer_names:
            return False
        if isinstance(node, Parameter):
            return True
        if self._kept_paths and lies_in(path, self._kept_paths):
            return False
        if not node.is_leaf:
            _refuse_stand_in(path, node)
            return False
        if isinstance(node, Value):
            return is_leaf_value(node)
        if path in self._adopted_names:
            return True
        if node.requires_grad:  # Remember it, so that it still counts while it is frozen.
            vars(self)["_adopted_names"] = (*self._adopted_names, path)
        return node.requires_grad


def find(
    kind: type, entries: Iterable[tuple[Any, Any]], prefix: str = "", outer: tuple[int, ...] = ()
) -> Named:
    """The objects of one kind among these (key, entry) pairs, and in their lists and dicts."""
    found = []
    for key, x in entries:
        if isinstance(x, kind):
            found.append((f"{prefix}{key}", x))
        elif isinstance(x, CONTAINERS) and id(x) not in outer:
            inner = x.items() if isinstance(x, dict) else enumerate(x)
            found += find(kind, inner, f"{prefix}{key}.", (*outer, id(x)))
    return found


def nodes_in(x: Any) -> list[Node]:
    return [node for _, node in find(Node, [("", x)])]


def lies_in(path: str, places: frozenset[str] | set[str]) -> bool:
    """Whether the path is one of these, or leads into one, as "cache.0" does into "cache"."""
    while path and path not in places:
        path = path.rpartition(".")[0]
    return bool(path)


def _refuse_stand_in(path: str, node: Node) -> None:
    if node.op is fresh and not is_in_transform():
        raise TypeError(
            f"{path} still holds the variable of a finished cg.grad, cg.jacobian, cg.hessian or"
            " cg.jvp, and not a weight. Only attributes are put back afterwards, so restore this"
            " entry, and inside the function assign a whole new list or dict"
        )


def _at(path: str, kind: str, named: Named) -> Any:
    found = dict(named)
    if path not in found:
        from difflib import get_close_matches

        nearest = get_close_matches(path, found, 1)
        hint = f"did you mean {nearest[0]!r}?" if nearest else f"named_{kind}s() lists them"
        raise AttributeError(f"there is no {kind} at {path!r}; {hint}")
    return found[path]


def _once_each(named: Iterable[tuple[str, Any]]) -> Named:
    first: dict[int, tuple[str, Any]] = {}
    for name, x in named:
        first.setdefault(id(x), (name, x))
    return Parameters(first.values())
