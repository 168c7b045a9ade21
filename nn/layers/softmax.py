"""Softmax and its logarithm, as functions and as layers."""

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops import softmax as ops
from chalkgrad.autograd.ops.joining import as_operand
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.arguments import refuse_input
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel


def softmax(x: Operand, dim: int | None = None, *, axis: int | None = None) -> Operand:
    """Turn scores into probabilities: softmax(x)ᵢ = exp(xᵢ) / Σⱼ exp(xⱼ), along the axis `dim`.

    The result has x's shape, and adds up to 1 along that axis. For a vector or a table, the default
    is the last axis. `axis` is another name for `dim`.

    >>> F.softmax(cg.tensor([1.0, 1.0]))
    Tensor([0.5, 0.5])
    """
    return ops.softmax(_unambiguous(x, dim, axis), dim, axis=axis)


def log_softmax(x: Operand, dim: int | None = None, *, axis: int | None = None) -> Operand:
    """ln softmax(x)ᵢ = xᵢ − ln Σⱼ exp(xⱼ), along the axis `dim`, which is chosen as for `softmax`.

    The result has x's shape. It stays exact where a probability would round to 0.
    """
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
    """A layer that works on all the entries along the axis `dim` together."""

    def __init__(self, dim: int | None = None) -> None:
        refuse_input(self, dim)
        self.dim = dim

    def extra_repr(self) -> str:
        return f"dim={self.dim}"


class Softmax(AlongAxis):
    """Turn scores into probabilities: exp(xᵢ) / Σⱼ exp(xⱼ), along the axis `dim`.

    The output has the input's shape. For a vector or a table, the default is the last axis. Leave
    this layer out before `cross_entropy`, which applies the softmax itself.
    """

    def forward(self, x: Operand) -> Operand:
        return softmax(as_tensor(x), self.dim)

    def block_label(self) -> BlockLabel:
        return BlockLabel("softmax", "activation")


class LogSoftmax(AlongAxis):
    """Turn scores into log-probabilities, for `nll_loss`: xᵢ − ln Σⱼ exp(xⱼ), along the axis `dim`.

    The output has the input's shape. For a vector or a table, the default is the last axis.
    """

    def forward(self, x: Operand) -> Operand:
        return log_softmax(as_tensor(x), self.dim)

    def block_label(self) -> BlockLabel:
        return BlockLabel("log softmax", "activation")
