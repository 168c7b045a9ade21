"""Read a gradient that was derived by hand."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chalkgrad.autograd.check.subject import Subject, flat, numbers
from chalkgrad.autograd.check.variables import Inputs
from chalkgrad.autograd.node import Array
from chalkgrad.autograd.transforms.trees import entries_of, map_tree


def formula_of(gradient: Any, given: Inputs) -> Callable[[], Any]:
    """The gradient may be a function of f's arguments, or simply the numbers."""
    return given.bind(gradient, as_given=True) if callable(gradient) else lambda: gradient


def as_jacobian(claimed: Any, subject: Subject) -> Array:
    """One gradient for each variable, of shape (*output, *input), as rows like Subject's."""
    variables, outputs = subject.variables, subject.outputs
    names = [x.name for x in variables]
    if isinstance(claimed, dict) and set(claimed) == set(names):
        claimed = [claimed[name] for name in names]
    if any(x is None for x in entries_of(claimed)):
        raise TypeError("gradient= must give numbers, but it gave None")
    claimed = map_tree(numbers, claimed)
    if len(variables) == 1:
        is_wrapped = isinstance(claimed, tuple | list) and len(claimed) == 1
        is_whole = is_wrapped and np.ndim(claimed[0]) >= variables[0].point.ndim
        parts = claimed if is_whole else [claimed]
    elif len(entries_of(claimed)) == len(variables):
        parts = entries_of(claimed)
    else:
        parts = list(claimed) if np.iterable(claimed) else [claimed]
    if len(parts) != len(variables):
        raise ValueError(
            f"gradient= must give one gradient for each of {', '.join(names):.80}, so"
            f" {len(names)} in all, but it gave {len(parts)}"
        )

    count = subject.centre.size
    leading = np.shape(outputs[0]) if len(outputs) == 1 else (count,)
    blocks = []
    for x, part in zip(variables, parts, strict=True):
        shape, wanted = np.shape(part), leading + x.point.shape
        if shape == wanted or (count == 1 and shape == x.point.shape):
            blocks.append(flat(part).reshape(count, x.point.size).T)
        elif shape == leading == x.point.shape:  # an elementwise f, and its slope at each entry
            blocks.append(np.diag(flat(part)))
        else:
            raise ValueError(f"the gradient for {x.name} must have shape {wanted}, not {shape}")
    return np.concatenate(blocks)
