"""Read the arguments that convolution and pooling layers share."""

from collections.abc import Sequence
from typing import Any

from chalkgrad.autograd.node import Operand, Shape
from chalkgrad.autograd.ops.windows import PerAxis
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.arguments import count

Sizes = int | Sequence[int]  # one number for every axis, or one for each

_LENGTHS = {1: "length", 2: "height, width"}


def per_axis(name: str, given: Any, axes: int, least: int = 1) -> Shape:
    """A whole number for each axis, from one number or a tuple."""
    if type(given) is tuple and len(given) == axes and set(map(type, given)) == {int}:
        if min(given) >= least:  # A layer's own settings pass here at every call.
            return given
    elif type(given) is int and given >= least:
        return (given,) * axes
    numbers = tuple(given) if isinstance(given, tuple | list) else (given,)
    if len(numbers) not in (1, axes):
        raise ValueError(f"{name} takes one number, or one for each of {axes} axes, not {given}")
    return tuple([count(name, number, least) for number in numbers]) * (axes // len(numbers))


def setting(name: str, given: Any, axes: int, least: int = 1) -> PerAxis:
    """As `per_axis`, but one number if all agree, so that a formula shows stride=2, not (2, 2)."""
    numbers = per_axis(name, given, axes, least)
    return numbers[0] if len(set(numbers)) == 1 else numbers


def channels_of(input: Operand, axes: int, layer: str, may_be_plain: bool = False) -> Tensor:
    """The input as a tensor: a batch, one example, or if it `may_be_plain`, one channel alone."""
    x = input if isinstance(input, Tensor) else as_tensor(input)
    if not axes + (not may_be_plain) <= x.ndim <= axes + 2:
        raise ValueError(
            f"{layer}{axes}d takes the shape (examples, channels, {_LENGTHS[axes]}), or one example"
            f" without the first axis, but the input has shape {x.shape}. Use x.reshape(…) or"
            " x.unsqueeze(1) to give it those axes"
        )
    return x
