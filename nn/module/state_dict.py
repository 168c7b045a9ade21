"""Copy a state_dict into a model's parameters: all of it, or none of it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from chalkgrad.autograd.node import Node
from chalkgrad.nn.arguments import numbers_in
from chalkgrad.nn.parameter import dtype_of, set_data


class Misfit(NamedTuple):
    """The keys that only the model has, and those that only the state_dict has."""

    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not any(self):
            return "<all keys matched>"
        return f"Misfit(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"


def load_into(nodes: Mapping[str, Node], state_dict: Mapping[str, Any], strict: bool) -> Misfit:
    misfit = Misfit(
        [key for key in nodes if key not in state_dict],
        [key for key in state_dict if key not in nodes],
    )
    problems = []
    if strict and misfit.missing_keys:
        problems.append(f"missing keys: {_some(misfit.missing_keys)}")
    if strict and misfit.unexpected_keys:
        problems.append(f"unexpected keys: {_some(misfit.unexpected_keys)}")

    arrays = {}
    for key, node in nodes.items():
        if key not in state_dict:
            continue
        try:
            array = arrays[node] = numbers_in(state_dict[key], dtype_of(node))
        except (TypeError, ValueError) as error:
            problems.append(f"{key!r}: {error}")
            continue
        if array.shape != node.shape:
            problems.append(f"{key!r} has shape {array.shape}, but the model's has {node.shape}")
    if problems:
        listed = "".join(f"\n  {problem}" for problem in problems[:10])
        raise RuntimeError(f"these weights don't fit, so the model is unchanged:{listed}")

    for node, array in arrays.items():
        set_data(node, array)
    return misfit


def _some(keys: Sequence[str]) -> str:
    more = f" and {len(keys) - 6} more" if len(keys) > 6 else ""
    return ", ".join(map(repr, keys[:6])) + more
