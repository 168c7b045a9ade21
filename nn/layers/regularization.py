"""Dropout: zero entries at random while training."""

from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.tensors.randomness import generator, rand
from chalkgrad.autograd.value import Value
from chalkgrad.nn.arguments import amount, as_lists, each, holds_values, shape_of, written_into
from chalkgrad.nn.module import Module


def dropout(
    input: Operand, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Operand:
    """Zero each entry with probability p, and scale the rest by 1/(1 − p) to keep the mean."""
    p = amount("the dropout probability", p, 1)
    if not training or p == 0:
        return input
    on_values = isinstance(input, Value) or holds_values(input)
    input = input if on_values or isinstance(input, Node) else as_tensor(input)
    shape = shape_of(input)
    draws = rand(shape) if active_tracer() else generator().random(shape)
    mask = (draws >= p) * (1 / (1 - p) if p < 1 else 0.0)
    if on_values:
        return each(lambda value, factor: value * factor, input, as_lists(mask))
    output = input * (mask.astype(input.dtype) if input.dtype == "float32" else mask)
    return written_into(input, output) if inplace else output


class Dropout(Module):
    """While training, zero each entry with probability p. After `.eval()`, do nothing."""

    inplace = False

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        self.p, self.inplace = amount("the dropout probability", p, 1), inplace

    def forward(self, x: Operand) -> Operand:
        return dropout(x, self.p, self.training, self.inplace)

    def extra_repr(self) -> str:
        return f"p={self.p}"
