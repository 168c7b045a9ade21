"""Dropout: zero entries at random while training."""

from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.module_call import running_call
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.pytorch.keywords import written_into
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.tensors.generators import generator
from chalkgrad.autograd.tensors.randomness import rand
from chalkgrad.autograd.value import Value
from chalkgrad.nn.arguments import amount, as_lists, each, holds_values, shape_of
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel, is_diagram_run


def _drop(input: Operand, p: float, training: bool, inplace: bool, shared_axes: int) -> Operand:
    """Dropout, with one draw for all the entries along the last `shared_axes` axes."""
    p = amount("the dropout probability", p, 1)
    if p and is_diagram_run() and isinstance(input, Tensor):
        return _marked(input, p, inplace)
    if not training or p == 0:
        return input
    on_values = isinstance(input, Value) or holds_values(input)
    input = input if on_values or isinstance(input, Node) else as_tensor(input)
    shape = shape_of(input)
    shape = shape[: len(shape) - shared_axes] + (1,) * shared_axes
    draws = rand(shape) if active_tracer() else generator().random(shape)
    mask = (draws >= p) * (1 / (1 - p) if p < 1 else 0.0)
    if on_values:
        return each(lambda value, factor: value * factor, input, as_lists(mask))
    output = input * (mask.astype(input.dtype) if input.dtype == "float32" else mask)
    return written_into(input, output) if inplace else output


def _marked(x: Tensor, p: float, inplace: bool) -> Operand:
    """For a block diagram: a copy of x, made inside a Dropout layer so that it gets a box."""
    call = running_call()
    if call is None or not isinstance(call.module, Dropout):
        return Dropout(p, inplace)(x)
    return written_into(x, x.clone()) if inplace else x.clone()


def dropout(
    input: Operand, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Operand:
    """Zero each entry with probability p, and scale the rest by 1/(1 − p) to keep the mean.

    With training=False it returns the input. In a module, pass training=self.training, since
    this function does not know of `.eval()`. With `inplace`, the input is overwritten.
    """
    return _drop(input, p, training, inplace, 0)


def dropout2d(
    input: Operand, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Operand:
    """Zero whole channels with probability p, and scale the rest by 1/(1 − p).

    The input has the shape (examples, channels, height, width), or fewer axes after the channels.
    The other arguments are those of `dropout`.
    """
    x = as_tensor(input)
    if not 2 <= x.ndim <= 4:
        raise ValueError(
            f"dropout2d takes the shape (examples, channels, height, width), not {x.shape}"
        )
    return _drop(x, p, training, inplace, x.ndim - 2)


class Dropout(Module):
    """While training, zero each entry with probability p, and scale the rest by 1/(1 − p).

    The scaling keeps each entry's expected value, so after `.eval()` the layer does nothing. The
    output has the input's shape. With `inplace`, the input is overwritten.

    >>> nn.Dropout(0.5).eval()(cg.ones(3))
    Tensor([1., 1., 1.])
    """

    inplace = False

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        self.p, self.inplace = amount("the dropout probability", p, 1), inplace

    def forward(self, x: Operand) -> Operand:
        return dropout(x, self.p, self.training, self.inplace)

    def extra_repr(self) -> str:
        return f"p={self.p}"

    def block_label(self) -> BlockLabel:
        return BlockLabel(f"dropout\n{self.p:g}", "dropout")


class Dropout2d(Dropout):
    """While training, zero each channel of each image with probability p.

    The rest are scaled by 1/(1 − p). It takes and gives (examples, channels, height, width). After
    `.eval()` it does nothing.
    """

    def forward(self, x: Operand) -> Operand:
        return dropout2d(x, self.p, self.training, self.inplace)
