"""Hooks on gradients: functions that `backward()` calls as it reaches a tensor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from chalkgrad.autograd.arrays import as_array, numbers_of
from chalkgrad.autograd.node import Node, Operand


class Hooks(dict[object, Callable[[Any], Any]]):
    """One tensor's hooks, by handle."""


# By the node's serial number. The tensor owns them, so this is empty in most programs.
hooks_of: WeakValueDictionary[int, Hooks] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class Handle:
    """What `register_hook` returns."""

    hooks: Hooks

    def remove(self) -> None:
        """Stop calling the hook."""
        self.hooks.pop(self, None)


def after_hooks(node: Node, gradient: Operand) -> Operand:
    """The node's gradient once each of its hooks has seen it, and perhaps replaced it."""
    tensor: Any = node
    for hook in list(hooks_of.get(node.serial, Hooks()).values()):
        given = tensor._tensor_type(gradient)
        returned = hook(given)
        gradient = as_array(numbers_of(given if returned is None else returned), tensor.dtype)
        if gradient.shape != node.shape:
            raise ValueError(
                f"a hook returned shape {gradient.shape} for a gradient of shape {node.shape}"
            )
    return gradient
