"""Read the `weights=` and `bias=` that a Neuron, Layer or MLP is given."""

from typing import Any, cast

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.transforms.variables import is_in_transform
from chalkgrad.autograd.value import Value
from chalkgrad.nn.arguments import as_lists
from chalkgrad.nn.parameter import is_leaf_value


def as_weight(given: Any) -> Value:
    """A leaf Value is shared, and a number starts a new one."""
    if isinstance(given, Value) and is_leaf_value(given):
        return given
    if isinstance(given, Node) and given.requires_grad:
        if is_in_transform():
            return cast(Value, given)  # or a Tensor with no axes, which does as well
        raise TypeError(
            "a neuron's weights are leaves, so no gradient would flow back to the tensor or result"
            " that was given. To start from its numbers, pass its .data; to share weights, pass"
            " leaf Values"
        )
    return Value(given.item() if hasattr(given, "item") else given)


def as_bias(given: Any) -> Value | None:
    if _is_switch(given):
        return Value(0.0) if given else None
    return as_weight(as_lists(given))


def one_each(given: Any, n: int, things: str, owners: str) -> list[Any]:
    entries = list(given) if isinstance(given, list | tuple) else as_lists(given)
    entries = entries if isinstance(entries, list) else [entries]
    if len(entries) != n:
        raise ValueError(f"{len(entries)} {things} were given for {n} {owners}")
    return entries


def one_each_or_for_all(given: Any, n: int, things: str, owners: str) -> list[Any]:
    is_single = _is_switch(given) or isinstance(given, float | int | np.number | Value)
    return [given] * n if is_single else one_each(given, n, things, owners)


def _is_switch(x: Any) -> bool:
    return x is None or isinstance(x, bool | np.bool_)
