"""An op's settings as a formula shows them: the axis=0 in softmax(X, axis=0).

Every setting is shown unless the op declares it a default, so a new op can't hide one by mistake.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.markup import latex_text
from chalkgrad.viz.formula.terms import Term


def word(text: str) -> Term:
    """A piece of code, such as axis=1 or 1:3, set upright."""
    return Term(text.replace("-", "−"), latex_text(text.replace("…", "...")))


def settings_of(node: Node) -> dict[str, Any]:
    """The settings without which the node's formula would mean something else."""
    assert node.op is not None
    found, defaults = dict(node.params), node.op.defaults
    if "axis" in found and node.op.built_in:
        if _is_usual_axis(found["axis"], defaults.get("axis"), np.shape(node.inputs[0])):
            del found["axis"]
        if "axis" not in found or not found.get("keepdims"):
            found.pop("keepdims", None)
    for name in defaults.keys() & found.keys() - {"axis"}:
        if defaults[name] is ... or defaults[name] == found[name]:
            del found[name]
    return found


def _is_usual_axis(axis: int | tuple[int, ...], default: int | None, shape: Sequence[int]) -> bool:
    """With no default, a formula that names no axis is about all the entries."""
    if not isinstance(axis, tuple):
        return axis == default or (default is None and len(shape) == 1)
    usual = range(len(shape)) if default is None else [default % max(len(shape), 1)]
    return all(size == 1 or (i in axis) == (i in usual) for i, size in enumerate(shape))


def swaps_last_axes(axes: Sequence[int]) -> bool:
    """Whether this order of the axes is what ᵀ means, for a matrix or a batch of them."""
    n = len(axes)
    return n > 1 and tuple(axes) == (*range(n - 2), n - 1, n - 2)


def written(name: str, value: Any, node: Node) -> Term:
    """One setting, as an argument of the op that made ``node``."""
    assert node.op is not None
    if name == "shape" and node.op.built_in:
        value = "×".join(map(str, node.shape)) or "()"
    elif name == "size" and node.op.built_in:  # of a window
        return word("×".join(map(str, value)) if len(value) > 1 else f"size={value[0]}")
    elif name == "axis" and isinstance(value, tuple) and len(value) == 1:
        value = value[0]
    if value is True:
        return word(name)
    is_evident = node.op.only_moves and not node.op.variadic  # reshape(x, 2×3), cast(x, int64)
    return word(_value(value) if is_evident else f"{name}={_value(value)}")


def _value(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_value, value))})"
    if isinstance(value, float):
        return f"{value:g}"
    is_plain = value is None or isinstance(value, int | str | np.generic | np.dtype)
    return str(value) if is_plain else "…"  # An object's repr may hold its address.
