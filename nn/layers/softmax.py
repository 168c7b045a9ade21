"""Softmax and its logarithm, as functions and as layers."""

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops import softmax as ops
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.arguments import refuse_input
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel


def softmax(x: Operand, dim: int | None = None, *, axis: int | None = None) -> Operand:
    """Turn scores into probabilities along `dim`. For a vector or a table, the default is −1."""
    return ops.softmax(_unambiguous(x, dim, axis), dim, axis=axis)


def log_softmax(x: Operand, dim: int | None = None, *, axis: int | None = None) -> Operand:
    """log(softmax(x)), which stays exact where a probability would round to 0."""
    return ops.log_softmax(_unambiguous(x, dim, axis), dim, axis=axis)


def _unambiguous(x: Operand, dim: int | None, axis: int | None) -> Operand:
    x = as_operand(x)
    if dim is None and axis is None and x.ndim > 2:
        raise ValueError(
            f"a softmax of shape {x.shape} needs a dim. Write dim=-1 for the last axis, or"
            f" dim={0 if x.ndim == 3 else 1} for the one that PyTorch would pick"
        )
    return x


class AlongAxis(Module):
    def __init__(self, dim: int | None = None) -> None:
        refuse_input(self, dim)
        self.dim = dim

    def extra_repr(self) -> str:
        return f"dim={self.dim}"


class Softmax(AlongAxis):
    """Turn scores into probabilities along `dim`. Leave it out before `cross_entropy`."""

    def forward(self, x: Operand) -> Operand:
        return softmax(as_tensor(x), self.dim)

    def block_label(self) -> BlockLabel:
        return BlockLabel("softmax", "activation")


class LogSoftmax(AlongAxis):
    """Turn scores into log-probabilities along `dim`, as `nll_loss` takes them."""

    def forward(self, x: Operand) -> Operand:
        return log_softmax(as_tensor(x), self.dim)

    def block_label(self) -> BlockLabel:
        return BlockLabel("log softmax", "activation")
