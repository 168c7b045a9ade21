"""PyTorch's `module._modules`, which some textbooks read and fill by hand."""

from collections.abc import Iterator, MutableMapping
from typing import Any


class Children(MutableMapping[str, Any]):
    """The modules directly inside one, by name. A write goes through to that module."""

    def __init__(self, parent: Any = None) -> None:
        self._parent = parent

    def __get__(self, parent: Any, owner: type) -> "Children":
        # Unlike a property, this gives way to a user's own attribute of the same name.
        return self if parent is None else Children(parent)

    def _all(self) -> dict[str, Any]:
        return {} if self._parent is None else dict(self._parent._own_modules())

    def __getitem__(self, name: str) -> Any:
        return self._all()[name]

    def __setitem__(self, name: str, module: Any) -> None:
        self._parent.add_module(name, module)

    def __delitem__(self, name: str) -> None:
        delattr(self._parent, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def __repr__(self) -> str:
        return repr(self._all())
