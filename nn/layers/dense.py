"""The fully connected layer."""

from typing import Any

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.op import NO_PARAMS
from chalkgrad.autograd.ops import matrices
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.arguments import count
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel
from chalkgrad.nn.parameter import uniform_parameter


def linear(input: Operand, weight: Operand, bias: Operand = None) -> Operand:
    """input @ weight.T + bias, as one op.

    input   (…, in_features)
    weight  (out_features, in_features)
    bias    (out_features,), or None

    The result has the shape (…, out_features).

    >>> F.linear([1.0, 2.0], [[10.0, 1.0]], [0.5])
    Tensor([12.5])
    """
    if not isinstance(input, Tensor):
        input = as_tensor(input)
    if not isinstance(weight, Tensor):
        weight = as_tensor(weight)
    if not input.ndim:
        raise ValueError(
            f"this layer takes {weight.shape[-1]} features, but the input is a single number with"
            " no axes; put it in a list"
        )
    if weight.ndim == 2:
        operands = (input, weight) if bias is None else (input, weight, bias)
        return Tensor._record(matrices.linear, operands, NO_PARAMS)
    if weight.ndim == 1:
        return input @ weight if bias is None else input @ weight + bias
    raise ValueError(f"a layer's weight has a row for each output, not shape {weight.shape}")


class Linear(Module):
    """A fully connected layer: y = x @ weight.T + bias.

    It maps (…, in_features) to (…, out_features), where … stands for any axes, such as the batch.
    `weight` has the shape (out_features, in_features), and `bias` has (out_features,). Both start
    uniform in ±1/√in_features. With bias=False there is no bias.

    >>> nn.Linear(3, 2)(cg.zeros(5, 3)).shape
    (5, 2)
    """

    _parameter_names = ("weight", "bias")

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, *, dtype: Any = None
    ) -> None:
        self.in_features = count("in_features", in_features)
        self.out_features = count("out_features", out_features)
        bound = self.in_features**-0.5
        self.weight = uniform_parameter((self.out_features, self.in_features), bound, dtype)
        self.bias = uniform_parameter((self.out_features,), bound, dtype) if bias else None

    def forward(self, x: Operand) -> Operand:
        return linear(x, self.weight, self.bias)

    def extra_repr(self) -> str:
        sizes = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, bias={self.bias is not None}"

    def block_label(self) -> BlockLabel:
        return BlockLabel(f"linear, {self.out_features}", "linear")
