"""Read a gradient that was derived by hand."""

from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np

from chalkgrad.autograd.check.subject import Subject, flat, numbers
from chalkgrad.autograd.check.variables import Inputs
from chalkgrad.autograd.node import Array
from chalkgrad.autograd.transforms.trees import entries_of, map_tree


class MalformedError(ValueError):
    """What was handed in is not a gradient of f at all, which makes it a wrong answer."""


def formula_of(gradient: Any, given: Inputs) -> Callable[[], Any]:
    """The gradient may be a function of f's arguments, or simply the numbers."""
    if not callable(gradient):
        return lambda: gradient

    def formula() -> Any:
        try:
            return given.bind(gradient, as_given=True)()
        except Exception as error:
            message = f"your gradient function raised {type(error).__name__}: {error}"
            raise MalformedError(message) from error

    return formula


def _real_numbers(x: Any) -> Any:
    entries = numbers(x)
    if isinstance(entries, Real) or hasattr(entries, "__array__"):
        try:
            array = np.asarray(entries)
            if array.dtype.kind in "fiub" or all(isinstance(i, Real) for i in array.flat):
                return array.astype(float)
        except (OverflowError, RuntimeError, TypeError):
            pass
    raise MalformedError(f"gradient= must give numbers, but it gave {x!r:.40}")


def _shape(part: Any, name: str) -> tuple[int, ...]:
    try:
        return tuple(np.shape(part))
    except ValueError:
        raise MalformedError(f"the gradient for {name} has rows of different lengths") from None


def as_jacobian(claimed: Any, subject: Subject) -> Array:
    """One gradient for each variable, of shape (*output, *input), as rows like Subject's."""
    variables, outputs = subject.variables, subject.outputs
    names = [x.name for x in variables]
    if isinstance(claimed, dict) and set(claimed) == set(names):
        claimed = [claimed[name] for name in names]
    elif isinstance(claimed, dict) and not set(claimed).isdisjoint(names):
        raise MalformedError(
            f"gradient= must give one gradient for each of {', '.join(names):.80}, but it gave"
            f" them for {', '.join(map(str, claimed)):.80}"
        )
    claimed = map_tree(_real_numbers, list(claimed) if isinstance(claimed, Iterator) else claimed)
    if len(variables) == 1:
        is_wrapped = isinstance(claimed, tuple | list) and len(claimed) == 1
        is_whole = is_wrapped and len(_shape(claimed[0], names[0])) >= variables[0].point.ndim
        parts = claimed if is_whole else [claimed]
    elif len(entries_of(claimed)) == len(variables):
        parts = entries_of(claimed)
    else:
        parts = list(claimed) if np.iterable(claimed) else [claimed]
    if len(parts) != len(variables):
        raise MalformedError(
            f"gradient= must give one gradient for each of {', '.join(names):.80}, so"
            f" {len(names)} in all, but it gave {len(parts)}"
        )

    count = subject.centre.size
    leading = np.shape(outputs[0]) if len(outputs) == 1 else (count,)
    blocks = []
    for x, part in zip(variables, parts, strict=True):
        shape, wanted = _shape(part, x.name), leading + x.point.shape
        if isinstance(part, str | dict):
            raise MalformedError(f"the gradient for {x.name} must be numbers, not {part!r:.40}")
        if shape == wanted or (count == 1 and shape == x.point.shape):
            blocks.append(flat(part).reshape(count, x.point.size).T)
        elif shape == leading == x.point.shape:  # an elementwise f, and its slope at each entry
            blocks.append(np.diag(flat(part)))
        else:
            hint = ". It seems to be transposed" if shape == wanted[::-1] else ""
            raise MalformedError(
                f"the gradient for {x.name} must have shape {wanted}, not {shape}{hint}"
            )
    return np.concatenate(blocks)
