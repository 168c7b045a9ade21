"""Attention: each query takes an average of the values, weighted by how well it matches each key.

A mask is added to the scores, so −inf hides a key from a query. Boolean masks are turned into that.
"""

from math import inf, sqrt
from typing import Any

import numpy as np

from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Operand, Shape
from chalkgrad.autograd.ops.choices import where
from chalkgrad.autograd.ops.softmax import softmax
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor, zeros
from chalkgrad.nn.arguments import amount, broadcasts_to, count
from chalkgrad.nn.init import xavier_uniform_, zeros_
from chalkgrad.nn.layers.dense import Linear, linear
from chalkgrad.nn.layers.regularization import dropout
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel
from chalkgrad.nn.parameter import Parameter


def scaled_dot_product_attention(
    query: Operand,
    key: Operand,
    value: Operand,
    attn_mask: Operand = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> Operand:
    """softmax(QKᵀ/√d + mask) V: for each query, an average of the values.

    query      (…, L, d), for L queries
    key        (…, S, d), for S keys
    value      (…, S, e)
    attn_mask  (…, L, S): True where a query may look, or floats to add to the scores
    dropout_p  the probability of dropping each weight; pass 0 when you are not training
    is_causal  hide from query i every key after key i
    scale      a factor in place of 1/√d

    The result has the shape (…, L, e). A query that may look nowhere gives zeros.

    >>> x = cg.tensor([[2.0], [4.0]])
    >>> F.scaled_dot_product_attention(0 * x, x, x, is_causal=True).tolist()
    [[2.0], [3.0]]
    """
    q, k, v = as_tensor(query), as_tensor(key), as_tensor(value)
    if min(q.ndim, k.ndim, v.ndim) < 2 or q.shape[-1] != k.shape[-1] or k.shape[-2] != v.shape[-2]:
        raise ValueError(
            "attention takes queries (…, L, d), keys (…, S, d) and values (…, S, e), not shapes"
            f" {q.shape}, {k.shape} and {v.shape}"
        )
    scores = _scores(q, k, is_causal, scale)
    if attn_mask is None:
        weights = softmax(scores)
    else:
        weights = _softmax_or_zeros(_masked(scores, attn_mask))
    return dropout(weights, dropout_p) @ v


def causal_mask(queries: int, keys: int, dtype: Any = None) -> Tensor:
    """−inf above the diagonal and 0 elsewhere, so that no token sees a later one."""
    return Tensor(np.where(np.tri(queries, keys, dtype=bool), 0.0, -inf), dtype)


def _scores(q: Tensor, k: Tensor, is_causal: bool, scale: float | None = None) -> Operand:
    product = q @ k.mT
    scores = product / sqrt(q.shape[-1]) if scale is None else product * scale
    return scores + causal_mask(q.shape[-2], k.shape[-2], scores.dtype) if is_causal else scores


def _additive(mask: Operand, dtype: Any, true_hides: bool) -> Operand:
    """The mask as floats to add to the scores."""
    mask = as_tensor(mask)
    if mask.dtype.kind == "b":
        mask = where(mask, -inf, 0.0) if true_hides else where(mask, 0.0, -inf)
    elif mask.dtype.kind != "f":
        raise TypeError(
            f"a mask holds booleans, or floats to add to the scores, not {mask.dtype}; call .bool()"
        )
    return mask.to(dtype)


def _masked(scores: Operand, mask: Operand) -> Operand:
    mask = _additive(mask, scores.dtype, true_hides=False)
    if not broadcasts_to(mask.shape, scores.shape):
        raise ValueError(f"a mask of shape {mask.shape} doesn't fit scores of shape {scores.shape}")
    return scores + mask


def _softmax_or_zeros(scores: Operand) -> Operand:
    """The softmax of each row. Where every key is hidden, that would be 0/0, and is taken as 0."""
    # Such a row starts with −inf, which is quick to rule out. A compiled step can't rule it out,
    # as a later call may have another mask.
    if not active_tracer() and not np.any(scores._numbers[..., :1] == -inf):
        return softmax(scores)
    is_empty = (scores == -inf).all(-1, keepdim=True)
    return where(is_empty, 0.0, softmax(where(is_empty, 0.0, scores)))


class MultiheadAttention(Module):
    """Several attentions side by side, each on its own projections of the inputs.

    Linear maps give Q, K and V, and each head takes d = embed_dim / num_heads of their columns.
    It computes softmax(QKᵀ/√d + mask) V. The heads' results are joined, and go through `out_proj`.

    Call it as `output, weights = attention(query, key, value)`. For self-attention, pass the same
    tensor three times. `forward` lists the masks, in which True hides a key.

    query, output  (queries, batch, embed_dim)
    key, value     (keys, batch, embed_dim)
    weights        (batch, queries, keys), averaged over the heads

    dropout      the probability of dropping each attention weight while training
    bias         whether the linear maps have biases
    kdim, vdim   the number of features in a key and in a value, if not embed_dim
    batch_first  the inputs and the output are (batch, tokens, features) instead

    `add_bias_kv` and `add_zero_attn` must be False.

    >>> x = cg.zeros(5, 2, 8)
    >>> output, weights = nn.MultiheadAttention(8, num_heads=4)(x, x, x)
    >>> output.shape, weights.shape
    ((5, 2, 8), (2, 5, 5))
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        *,
        dtype: Any = None,
    ) -> None:
        if add_bias_kv or add_zero_attn:
            raise NotImplementedError(
                "chalkgrad has no add_bias_kv or add_zero_attn; join an extra token to the keys and"
                " values with cg.cat"
            )
        self.embed_dim = size = count("embed_dim", embed_dim)
        self.num_heads = count("num_heads", num_heads)
        if size % num_heads:
            raise ValueError(f"embed_dim {size} doesn't divide into {num_heads} equal heads")
        self.head_dim = size // num_heads
        self.kdim = size if kdim is None else count("kdim", kdim)
        self.vdim = size if vdim is None else count("vdim", vdim)
        self.dropout, self.batch_first = amount("dropout", dropout, 1), batch_first

        def drawn(rows: int, columns: int) -> Parameter:
            return Parameter(xavier_uniform_(zeros(rows, columns, dtype=dtype)))

        # As in PyTorch, the three projections are stacked in one matrix if their sizes allow it.
        self.in_proj_weight = drawn(3 * size, size) if self.kdim == self.vdim == size else None
        if self.in_proj_weight is None:
            self.q_proj_weight = drawn(size, size)
            self.k_proj_weight = drawn(size, self.kdim)
            self.v_proj_weight = drawn(size, self.vdim)
        self.in_proj_bias = Parameter(zeros(3 * size, dtype=dtype)) if bias else None
        self.out_proj = Linear(size, size, bias, dtype=dtype)
        if self.out_proj.bias is not None:
            zeros_(self.out_proj.bias)

    def forward(
        self,
        query: Operand,
        key: Operand,
        value: Operand,
        key_padding_mask: Operand = None,
        need_weights: bool = True,
        attn_mask: Operand = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Operand, Operand]:
        """The output, and the weights as (batch, queries, keys).

        key_padding_mask      (batch, keys): the keys that no query may look at
        need_weights          with False, the weights are returned as None
        attn_mask             (queries, keys), or (batch · heads, queries, keys)
        average_attn_weights  with False, the weights are (batch, heads, queries, keys)
        is_causal             whether to hide the later keys

        In a boolean mask, True hides a key. A mask of floats is added to the scores.
        """
        inputs = self._checked(as_tensor(query), as_tensor(key), as_tensor(value))
        q, k, v = self._projected(*inputs)
        q.label, k.label, v.label = "Q", "K", "V"
        scores = self._with_masks(_scores(q, k, is_causal), attn_mask, key_padding_mask)
        is_masked = attn_mask is not None or key_padding_mask is not None
        # As in PyTorch, a query with no key to look at has nan for weights, if they are asked for.
        weights = _softmax_or_zeros(scores) if is_masked and not need_weights else softmax(scores)
        weights = dropout(weights, self.dropout, self.training)
        output = self.out_proj(self._join_heads(weights @ v))
        if not need_weights:
            return output, None
        return output, weights.mean(-3) if average_attn_weights else weights

    def _checked(self, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        batch = 0 if self.batch_first else 1
        fits = query.ndim == key.ndim in (2, 3) and key.shape[:-1] == value.shape[:-1]
        fits = fits and (query.ndim == 2 or query.shape[batch] == key.shape[batch])
        sizes = (self.embed_dim, self.kdim, self.vdim)
        if not fits or (query.shape[-1], key.shape[-1], value.shape[-1]) != sizes:
            axes = "batch, {}" if self.batch_first else "{}, batch"
            q, k, v = (f"({axes.format(n)}, {size})" for n, size in zip("LSS", sizes, strict=True))
            raise ValueError(
                f"this attention takes queries {q}, keys {k} and values {v}, with or without the"
                f" batch axis, not shapes {query.shape}, {key.shape} and {value.shape}"
            )
        return query, key, value

    def _projected(self, *inputs: Tensor) -> list[Operand]:
        """Q, K and V, head by head: each input times its own weight, plus its own bias."""
        weight, bias = self.in_proj_weight, self.in_proj_bias
        if inputs[0] is inputs[1] is inputs[2]:  # In self-attention, one product gives all three.
            stacked = self._split_heads(linear(inputs[0], weight, bias))
            return [stacked[..., third, :, :] for third in _thirds(self.num_heads)]
        thirds = _thirds(self.embed_dim)
        if weight is None:
            weights = [self.q_proj_weight, self.k_proj_weight, self.v_proj_weight]
        else:
            weights = [weight[third] for third in thirds]
        biases = [None if bias is None else bias[third] for third in thirds]
        return [self._split_heads(x) for x in map(linear, inputs, weights, biases)]

    def _split_heads(self, x: Tensor) -> Operand:
        """From the layout of the inputs to (batch, heads, tokens, head_dim)."""
        x = x.reshape(*x.shape[:-1], x.shape[-1] // self.head_dim, self.head_dim)
        return x.transpose(-3, -2) if self.batch_first or x.ndim == 3 else x.permute(1, 2, 0, 3)

    def _join_heads(self, x: Tensor) -> Operand:
        """From (batch, heads, tokens, head_dim) back to the layout of the inputs."""
        x = x.transpose(-3, -2) if self.batch_first or x.ndim == 3 else x.permute(2, 0, 1, 3)
        return x.flatten(-2)

    def _with_masks(self, scores: Operand, attn_mask: Operand, padding: Operand) -> Operand:
        *batch, heads, queries, keys = scores.shape
        if attn_mask is not None:
            mask = _additive(attn_mask, scores.dtype, true_hides=True)
            by_head = (heads * (batch[0] if batch else 1), queries, keys)
            _check_shape("attn_mask", mask, (queries, keys), by_head)
            scores = scores + (mask if mask.ndim == 2 else mask.reshape(scores.shape))
        if padding is not None:
            mask = _additive(padding, scores.dtype, true_hides=True)
            _check_shape("key_padding_mask", mask, (*batch, keys))
            scores = scores + mask.reshape(*batch, 1, 1, keys)
        return scores

    def extra_repr(self) -> str:
        return f"{self.embed_dim}, num_heads={self.num_heads}, batch_first={self.batch_first}"

    def block_label(self) -> BlockLabel:
        heads = f"{self.num_heads} head{'s' * (self.num_heads > 1)}"
        return BlockLabel(f"attention\n{heads}", "attention")


def _thirds(size: int) -> list[slice]:
    return [slice(0, size), slice(size, 2 * size), slice(2 * size, 3 * size)]


def _check_shape(name: str, mask: Tensor, *allowed: Shape) -> None:
    if mask.shape not in allowed:
        shapes = " or ".join(map(str, allowed))
        raise ValueError(f"for these inputs, {name} needs shape {shapes}, not {mask.shape}")
