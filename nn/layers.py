"""Layers that work on tensors."""

from typing import Any

from chalkgrad.autograd.arrays import as_array
from chalkgrad.autograd.constructors import as_tensor
from chalkgrad.autograd.node import NO_PARAMS, Node, Operand
from chalkgrad.autograd.ops import matrices, shapes
from chalkgrad.autograd.randomness import generator, rand, randn
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.value import Value
from chalkgrad.nn.arguments import (
    amount,
    as_lists,
    count,
    each,
    holds_values,
    is_compiling,
    refuse_input,
    shape_of,
)
from chalkgrad.nn.loss_checks import refuse
from chalkgrad.nn.module import Module
from chalkgrad.nn.parameter import Parameter, as_parameter


def linear(input: Operand, weight: Operand, bias: Operand = None) -> Operand:
    """input @ weight.T + bias, as one op. The last axis of the input counts the features."""
    if not isinstance(input, Tensor):
        input = as_tensor(input)
    if not input._data.ndim:
        raise ValueError(
            f"this layer takes {shape_of(weight)[-1]} features, but the input is a single number"
            " with no axes; put it in a list"
        )
    if not isinstance(weight, Tensor):
        weight = as_tensor(weight)
    if weight._data.ndim != 2:
        if weight._data.ndim != 1:
            raise ValueError(
                f"a layer's weight has a row for each output, not shape {weight.shape}"
            )
        return input @ weight if bias is None else input @ weight + bias
    args = (input, weight) if bias is None else (input, weight, bias)
    return input._record(matrices.linear, args, NO_PARAMS)


class Linear(Module):
    """x @ weight.T + bias, where `weight` has a row for each output.

    As in PyTorch, the weights and biases start uniform in ±1/√in_features.

    >>> nn.Linear(3, 2)(cg.zeros(5, 3)).shape
    (5, 2)
    """

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, *, dtype: Any = None
    ) -> None:
        self.in_features = count("in_features", in_features)
        self.out_features = count("out_features", out_features)
        self.weight = self._drawn((self.out_features, self.in_features), dtype)
        self.bias = self._drawn((self.out_features,), dtype) if bias else None

    def __setattr__(self, name: str, given: Any) -> None:
        is_weight = name in ("weight", "bias")  # A bias that was None has no Parameter to replace.
        super().__setattr__(name, as_parameter(name, given) if is_weight else given)

    def _drawn(self, shape: tuple[int, ...], dtype: Any) -> Parameter:
        bound = self.in_features**-0.5
        return Parameter(as_array(generator().uniform(-bound, bound, shape), dtype))

    def forward(self, x: Operand) -> Operand:
        return linear(x, self.weight, self.bias)

    def extra_repr(self) -> str:
        sizes = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, bias={self.bias is not None}"


def embedding(input: Operand, weight: Operand) -> Operand:
    """For each index in the input, that row of `weight`."""
    indices, rows = as_tensor(input), len(weight)
    if indices.dtype.kind != "i":
        raise TypeError(f"an embedding takes integer indices, not {indices.dtype}; call .long()")
    message = f"index {{}} is not one of the embedding's {rows} rows 0…{rows - 1}"
    refuse(lambda i: (i < 0) | (i >= rows), indices, message)
    return as_tensor(weight)[indices]


class Embedding(Module):
    """A table with a trainable vector for each index, such as a letter's or a word's.

    As in PyTorch, the entries start standard normal.

    >>> nn.Embedding(27, 10)([[0, 5, 5]]).shape
    (1, 3, 10)
    """

    def __init__(self, num_embeddings: int, embedding_dim: int, *, dtype: Any = None) -> None:
        self.num_embeddings = count("num_embeddings", num_embeddings)
        self.embedding_dim = count("embedding_dim", embedding_dim)
        self.weight = Parameter(randn(self.num_embeddings, self.embedding_dim, dtype=dtype))

    def forward(self, x: Operand) -> Operand:
        return embedding(x, self.weight)

    def extra_repr(self) -> str:
        return f"{self.num_embeddings}, {self.embedding_dim}"


class Flatten(Module):
    """Merge the axes from start_dim to end_dim: by default, each example becomes one row."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        refuse_input(self, start_dim)
        self.start_dim, self.end_dim = start_dim, end_dim

    def forward(self, x: Operand) -> Operand:
        return shapes.flatten(as_tensor(x), self.start_dim, self.end_dim)

    def extra_repr(self) -> str:
        return f"start_dim={self.start_dim}, end_dim={self.end_dim}"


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
    draws = rand(shape) if is_compiling() else generator().random(shape)
    mask = (draws >= p) * (1 / (1 - p) if p < 1 else 0.0)
    if on_values:
        return each(lambda value, factor: value * factor, input, as_lists(mask))
    return input * (mask.astype(input.dtype) if input.dtype == "float32" else mask)


class Dropout(Module):
    """While training, zero each entry with probability p. After `.eval()`, do nothing."""

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        self.p = amount("the dropout probability", p, 1)

    def forward(self, x: Operand) -> Operand:
        return dropout(x, self.p, self.training)

    def extra_repr(self) -> str:
        return f"p={self.p}"
