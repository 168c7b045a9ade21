"""Look up a trainable vector for each index."""

from typing import Any, Self

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.choices import where
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.tensors.randomness import randn
from chalkgrad.nn.arguments import count, numbers_in, refuse_entries
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel
from chalkgrad.nn.parameter import Parameter


def embedding(input: Operand, weight: Operand, padding_idx: int | None = None) -> Operand:
    """weight[input]: for each integer in the input, that row of the table `weight`.

    Indices of shape (…) and a weight of shape (rows, size) give (…, size). Row `padding_idx` gets
    no gradient.
    """
    indices, rows = as_tensor(input), len(weight)
    if indices.dtype.kind != "i":
        raise TypeError(f"an embedding takes integer indices, not {indices.dtype}; call .long()")
    message = f"index {{}} is not one of the embedding's {rows} rows 0…{rows - 1}"
    refuse_entries(lambda i: (i < 0) | (i >= rows), indices, message)
    vectors = as_tensor(weight)[indices]
    if padding_idx is None:
        return vectors
    return where(indices[..., None] == _row(padding_idx, rows), vectors.detach(), vectors)


def _row(padding_idx: int, rows: int) -> int:
    if count("padding_idx", padding_idx, -rows) >= rows:
        raise ValueError(f"padding_idx {padding_idx} is not one of the embedding's {rows} rows")
    return padding_idx % rows


class Embedding(Module):
    """A table with a trainable vector for each index, such as a letter's: y = weight[x].

    num_embeddings  the number of rows, so that indices run from 0 to num_embeddings − 1
    embedding_dim   the length of each vector
    padding_idx     a row that starts at 0 and is not trained

    It maps integers of any shape (…) to (…, embedding_dim). The entries start standard normal.

    >>> nn.Embedding(27, 10)([[0, 5, 5]]).shape
    (1, 3, 10)
    """

    padding_idx: int | None = None

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        *,
        dtype: Any = None,
    ) -> None:
        self.num_embeddings = count("num_embeddings", num_embeddings)
        self.embedding_dim = count("embedding_dim", embedding_dim)
        table = randn(self.num_embeddings, self.embedding_dim, dtype=dtype)
        if padding_idx is not None:
            self.padding_idx = _row(padding_idx, self.num_embeddings)
            table[self.padding_idx] = 0.0
        self.weight = Parameter(table)

    @classmethod
    def from_pretrained(
        cls, embeddings: Any, freeze: bool = True, padding_idx: int | None = None
    ) -> Self:
        """An embedding with a copy of this table, which is trained only with freeze=False."""
        table = numbers_in(embeddings)
        if table.ndim != 2:
            raise ValueError(f"embeddings has a row for each index, not shape {table.shape}")
        layer = cls(len(table), table.shape[1], padding_idx)
        layer.weight = Parameter(table, requires_grad=not freeze)
        return layer

    def forward(self, x: Operand) -> Operand:
        return embedding(x, self.weight, self.padding_idx)

    def extra_repr(self) -> str:
        padding = "" if self.padding_idx is None else f", padding_idx={self.padding_idx}"
        return f"{self.num_embeddings}, {self.embedding_dim}{padding}"

    def block_label(self) -> BlockLabel:
        return BlockLabel(f"embedding, {self.embedding_dim}", "embedding")
