"""Look up a trainable vector for each index."""

from typing import Any

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.tensors.randomness import randn
from chalkgrad.nn.arguments import (
    count,
    refuse_entries,
)
from chalkgrad.nn.module import Module
from chalkgrad.nn.parameter import Parameter


def embedding(input: Operand, weight: Operand) -> Operand:
    """For each index in the input, that row of `weight`."""
    indices, rows = as_tensor(input), len(weight)
    if indices.dtype.kind != "i":
        raise TypeError(f"an embedding takes integer indices, not {indices.dtype}; call .long()")
    message = f"index {{}} is not one of the embedding's {rows} rows 0…{rows - 1}"
    refuse_entries(lambda i: (i < 0) | (i >= rows), indices, message)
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
