"""Modules that hold a list of other modules."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

from chalkgrad.nn.module import Module

LayerOrFunction = Callable[..., Any]  # a module, or a plain function such as cg.relu


class _Container(Module):
    def __init__(
        self, layers: Iterable[LayerOrFunction] | Mapping[str, LayerOrFunction] = ()
    ) -> None:
        named = layers.items() if isinstance(layers, Mapping) else enumerate(layers)
        self._layers = {str(name): _checked(layer) for name, layer in named}

    def __len__(self) -> int:
        return len(self._layers)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._layers.values())

    def __getitem__(self, index: int | slice | str) -> Any:
        if isinstance(index, slice):
            part = dict(list(self._layers.items())[index])
            # As in PyTorch, a Sequential's layers keep their names, and a ModuleList counts anew.
            return Sequential(part) if isinstance(self, Sequential) else ModuleList(part.values())
        return self._layers[self._name(index)]

    def __getattr__(self, name: str) -> Any:
        kind = type(self).__name__
        if name == "_layers":
            raise AttributeError(f"{kind} has no layers: call super().__init__(…) in its __init__")
        if name not in vars(self).get("_layers", ()):
            raise AttributeError(f"{kind!r} object has no attribute {name!r}")
        return self._layers[name]

    def __setattr__(self, name: str, value: Any) -> None:
        layers = vars(self).get("_layers")
        if layers is not None and (name in layers or isinstance(value, Module)):
            self[name] = value  # As in PyTorch, a module under a new name is the new last layer.
            vars(self).pop(name, None)
        else:
            super().__setattr__(name, value)

    def __setitem__(self, index: int | str, layer: LayerOrFunction) -> None:
        self._layers[self._name(index)] = _checked(layer)

    def _name(self, index: int | str) -> str:
        if isinstance(index, str):
            return index
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no layer {index} among these {len(self)}")
        return list(self._layers)[index]

    def append(self, layer: LayerOrFunction) -> Self:
        """Add a layer at the end."""
        number = len(self)
        while str(number) in self._layers:  # A slice keeps its layers' old numbers.
            number += 1
        self._layers[str(number)] = _checked(layer)
        return self

    def extend(self, layers: Iterable[LayerOrFunction]) -> Self:
        """Add several layers at the end."""
        for layer in list(layers):
            self.append(layer)
        return self

    def _own_modules(self) -> list[tuple[str, Any]]:
        # As in PyTorch, the first layer's path is just "0".
        return [(name.removeprefix("_layers."), x) for name, x in super()._own_modules()]

    def _shown(self) -> list[tuple[str, Any]]:
        return list((self._layers | dict(super()._shown())).items())


class Sequential(_Container):
    """Layers that are applied one after another. A dict gives them names.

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


class ModuleList(_Container):
    """A list of modules, for code that also runs in PyTorch. Here a plain list does as well."""


def _checked(layer: Any) -> LayerOrFunction:
    if isinstance(layer, type):
        raise TypeError(f"{layer.__name__} is a class, not a layer: write {layer.__name__}()")
    if not callable(layer):
        raise TypeError(f"a layer is a module or a function, not {layer!r:.40}")
    checked: LayerOrFunction = layer
    return checked
