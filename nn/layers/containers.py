"""Modules that hold a list or a dict of other modules, or of parameters."""

from collections.abc import (
    ItemsView,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    ValuesView,
)
from functools import partial
from typing import Any, ClassVar, Self

from chalkgrad.autograd.transforms.variables import is_in_transform, on_exit
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel
from chalkgrad.nn.parameter import Parameter, as_parameter


class _Container(Module):
    """Keeps its entries by name in `_layers`, where they can also be read as attributes."""

    _kind: ClassVar[type] = Module  # An attribute of this kind becomes an entry.

    def __init__(self, named: Iterable[tuple[Any, Any]] = ()) -> None:
        self._layers = {str(name): self._checked(name, entry) for name, entry in named}

    def _checked(self, name: Any, layer: Any) -> Any:
        """The entry to store under this name, or an error if it is of the wrong kind."""
        if isinstance(layer, type):
            raise TypeError(f"{layer.__name__} is a class, not a layer: write {layer.__name__}()")
        if not callable(layer):
            raise TypeError(f"a layer is a module or a function, not {layer!r:.40}")
        return layer

    def _put(self, name: str, entry: Any) -> None:
        self._layers[name] = self._checked(name, entry)

    def __len__(self) -> int:
        return len(self._layers)

    def __getattr__(self, name: str) -> Any:
        kind = type(self).__name__
        if name == "_layers":
            raise AttributeError(f"{kind} has no layers: call super().__init__(…) in its __init__")
        if name not in vars(self).get("_layers", ()):
            raise AttributeError(f"{kind!r} object has no attribute {name!r}")
        return self._layers[name]

    def __setattr__(self, name: str, value: Any) -> None:
        layers = vars(self).get("_layers")
        if layers is not None and (name in layers or isinstance(value, self._kind)):
            self._put(name, value)  # As in PyTorch, one under a new name is the new last entry.
            vars(self).pop(name, None)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if name in vars(self).get("_layers", ()):
            del self._layers[name]
        else:
            super().__delattr__(name)

    def _own_modules(self) -> list[tuple[str, Any]]:
        return _without_prefix(super()._own_modules())

    def _shown(self) -> list[tuple[str, Any]]:
        return list((self._layers | dict(super()._shown())).items())


def _without_prefix(named: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """As in PyTorch, the first entry's path is just "0"."""
    return [(path.removeprefix("_layers."), x) for path, x in named]


class _List(_Container):
    def __init__(self, entries: Iterable[Any] | Mapping[str, Any] | None = None) -> None:
        entries = () if entries is None else entries
        super().__init__(entries.items() if isinstance(entries, Mapping) else enumerate(entries))

    def _like(self, entries: Iterable[Any]) -> Any:
        """A container of the built-in class, since a user's subclass may take other arguments."""
        return next(kind for kind in type(self).__mro__ if kind.__module__ == __name__)(entries)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._layers.values())

    def __getitem__(self, index: int | slice | str) -> Any:
        if isinstance(index, slice):
            part = dict(list(self._layers.items())[index])
            # As in PyTorch, a Sequential's layers keep their names, and the others count anew.
            return self._like(part if isinstance(self, Sequential) else part.values())
        return self._layers[self._name(index)]

    def __setitem__(self, index: int | str, entry: Any) -> None:
        self._put(self._name(index), entry)

    def __delitem__(self, index: int | slice) -> None:
        entries = list(self)
        del entries[index]
        self._renumber(entries)

    def __add__(self, other: Iterable[Any]) -> Any:
        return self._like([*self, *other])

    def __iadd__(self, other: Iterable[Any]) -> Self:
        return self.extend(other)

    def _name(self, index: int | str) -> str:
        if isinstance(index, str):
            return index
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no layer {index} among these {len(self)}")
        return list(self._layers)[index]

    def _renumber(self, entries: list[Any]) -> None:
        self._layers.clear()
        self.extend(entries)

    def append(self, layer: Any) -> Self:
        """Add an entry at the end."""
        number = len(self)
        while str(number) in self._layers:  # A slice keeps its layers' old numbers.
            number += 1
        self._put(str(number), layer)
        return self

    def extend(self, layers: Iterable[Any]) -> Self:
        """Add several entries at the end."""
        for layer in list(layers):
            self.append(layer)
        return self

    def insert(self, index: int, module: Any) -> Self:
        """Add an entry before the one at `index`, and number them all anew."""
        entries = list(self)
        entries.insert(index, self._checked(index, module))
        self._renumber(entries)
        return self

    def pop(self, key: int | slice = -1) -> Any:
        """Remove an entry and return it, and number the rest anew."""
        entry = self[key]
        del self[key]
        return entry


class _Dict(_Container):
    def __init__(self, entries: Any = None) -> None:
        super().__init__()
        self.update(() if entries is None else entries)

    def __iter__(self) -> Iterator[str]:
        return iter(self._layers)

    def __contains__(self, key: object) -> bool:
        return key in self._layers

    def __getitem__(self, key: str) -> Any:
        return self._layers[key]

    def __setitem__(self, key: str, entry: Any) -> None:
        if not isinstance(key, str):
            raise TypeError(f"a key of a {type(self).__name__} is text: write str({key!r:.40})")
        if not key or "." in key:
            raise KeyError(f"a key is part of a path, so it needs a name with no dot, not {key!r}")
        self._put(key, entry)

    def __delitem__(self, key: str) -> None:
        del self._layers[key]

    def keys(self) -> KeysView[str]:
        """The names, in the order in which they were added."""
        return self._layers.keys()

    def values(self) -> ValuesView[Any]:
        """The entries."""
        return self._layers.values()

    def items(self) -> ItemsView[str, Any]:
        """Each name with its entry."""
        return self._layers.items()

    def update(self, entries: Any) -> None:
        """Add the entries of a dict, or of (name, entry) pairs."""
        for key, entry in dict(entries).items():
            self[key] = entry

    def pop(self, key: str) -> Any:
        """Remove an entry and return it."""
        return self._layers.pop(key)

    def clear(self) -> None:
        """Remove every entry."""
        self._layers.clear()


class _OfParameters(_Container):
    _kind = Parameter

    def _checked(self, name: Any, entry: Any) -> Any:
        return as_parameter(f"entry {name!r}", entry)

    def _put(self, name: str, entry: Any) -> None:
        if is_in_transform() and name in self._layers:  # It only stands in for the weight.
            on_exit(partial(self._layers.update, {name: self._layers[name]}))
        super()._put(name, entry)

    def _own_nodes(self) -> list[tuple[str, Any]]:
        return _without_prefix(super()._own_nodes())

    def _shown(self) -> list[tuple[str, Any]]:
        return []

    def extra_repr(self) -> str:
        return ", ".join(f"{name}: shape {x.shape}" for name, x in self._own_nodes())


class Sequential(_List):
    """Layers that are applied one after another: Sequential(f, g)(x) is g(f(x)).

    A layer is a module or any function. They may also come in one list, or in a dict that gives
    them names. `model[0]` is the first layer, and `model[:-1]` shares all but the last.

    >>> nn.Sequential(nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 1))
    Sequential(
      (0): Linear(in_features=2, out_features=8, bias=True)
      (1): ReLU()
      (2): Linear(in_features=8, out_features=1, bias=True)
    )
    """

    def __init__(self, *layers: Any) -> None:
        is_collection = len(layers) == 1 and isinstance(layers[0], list | tuple | Mapping)
        super().__init__(layers[0] if is_collection else layers)

    def forward(self, x: Any) -> Any:
        for layer in self._layers.values():
            x = layer(x)
        return x

    def block_label(self) -> BlockLabel:
        return BlockLabel("")  # It goes by the name of the attribute that holds it.


class ModuleList(_List):
    """A list of modules, to index or loop over in `forward`. A plain list does as well here.

    Unlike a Sequential, it can't be called.
    """


class ModuleDict(_Dict):
    """A dict of modules, which can also be read as attributes.

    >>> heads = nn.ModuleDict({"digit": nn.Linear(4, 10, bias=False)})
    >>> heads.digit is heads["digit"], list(heads.state_dict())
    (True, ['digit.weight'])
    """


class ParameterList(_OfParameters, _List):
    """A list of parameters. Other tensors that are put in it become parameters.

    >>> nn.ParameterList([cg.zeros(2, 3), cg.zeros(3)])
    ParameterList(0: shape (2, 3), 1: shape (3,))
    """


class ParameterDict(_OfParameters, _Dict):
    """A dict of parameters. Other tensors that are put in it become parameters."""
