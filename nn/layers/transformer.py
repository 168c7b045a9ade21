"""The transformer of "Attention Is All You Need": attention and an MLP, each with a skip."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.ops.activations import relu
from chalkgrad.autograd.ops.gaussian import gelu
from chalkgrad.autograd.pytorch.devices import check_device
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.arguments import count
from chalkgrad.nn.init import xavier_uniform_
from chalkgrad.nn.layers.attention import MultiheadAttention, causal_mask
from chalkgrad.nn.layers.containers import ModuleList
from chalkgrad.nn.layers.dense import Linear
from chalkgrad.nn.layers.normalization import LayerNorm
from chalkgrad.nn.layers.regularization import Dropout
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel

Layer = Callable[..., Operand]

_ACTIVATIONS: dict[str, Layer] = {"relu": relu, "gelu": gelu}


class _Block(Module):
    """An encoder's layer, or a decoder's, which also attends to the encoder's output."""

    _is_decoder = False

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str | Layer = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        *,
        dtype: Any = None,
    ) -> None:
        if not callable(activation) and activation not in _ACTIVATIONS:
            raise ValueError(f'activation is "relu", "gelu" or a function, not {activation!r}')

        def attention() -> MultiheadAttention:
            return MultiheadAttention(
                d_model, nhead, dropout, bias, batch_first=batch_first, dtype=dtype
            )

        def norm() -> LayerNorm:
            return LayerNorm(d_model, layer_norm_eps, bias=bias, dtype=dtype)

        self.self_attn = attention()
        if self._is_decoder:
            self.multihead_attn = attention()
        self.linear1 = Linear(d_model, dim_feedforward, bias, dtype=dtype)
        self.dropout = Dropout(dropout)
        self.linear2 = Linear(dim_feedforward, d_model, bias, dtype=dtype)
        self.norm1, self.norm2 = norm(), norm()
        self.dropout1, self.dropout2 = Dropout(dropout), Dropout(dropout)
        if self._is_decoder:
            self.norm3, self.dropout3 = norm(), Dropout(dropout)
        self.activation = activation if callable(activation) else _ACTIVATIONS[activation]
        self.norm_first = norm_first

    def _with_skip(self, x: Operand, sublayer: Layer, norm: Layer, dropout: Layer) -> Operand:
        if self.norm_first:
            return x + dropout(sublayer(norm(x)))
        return norm(x + dropout(sublayer(x)))

    def _feed_forward(self, x: Operand) -> Operand:
        return self.linear2(self.dropout(self.activation(self.linear1(x))))

    def block_label(self) -> BlockLabel:
        return BlockLabel("decoder layer" if self._is_decoder else "encoder layer")


def _attending(
    attention: Layer, memory: Operand, mask: Operand, padding: Operand, is_causal: bool | None
) -> Layer:
    """The function by which x attends to the memory, or without one to itself."""

    def attend(x: Operand) -> Operand:
        source = x if memory is None else memory
        masks = {"attn_mask": mask, "key_padding_mask": padding, "is_causal": bool(is_causal)}
        return attention(x, source, source, need_weights=False, **masks)[0]

    return attend


class TransformerEncoderLayer(_Block):
    """Self-attention and then an MLP. Each is added to its input, and the sum is normalized:

        x ← norm1(x + attention(x, x, x))
        x ← norm2(x + linear2(activation(linear1(x))))

    It takes (tokens, batch, d_model), and keeps that shape.

    nhead            the number of attention heads, which must divide d_model
    dim_feedforward  the width of the MLP's hidden layer
    dropout          its probability on the attention weights, in the MLP, and before each sum
    activation       "relu", "gelu" or a function
    batch_first      take (batch, tokens, d_model) instead
    norm_first       compute x + f(norm(x)), as GPT does, in place of norm(x + f(x))
    bias             whether the linear maps and the layer norms have biases

    >>> layer = nn.TransformerEncoderLayer(8, nhead=2, dim_feedforward=16, batch_first=True)
    >>> layer(cg.zeros(3, 5, 8), is_causal=True).shape
    (3, 5, 8)
    """

    def forward(
        self,
        src: Operand,
        src_mask: Operand = None,
        src_key_padding_mask: Operand = None,
        is_causal: bool = False,
    ) -> Operand:
        """The new vector of each token in `src`. In a boolean mask, True hides a key.

        src_mask              (tokens, tokens), with a row for each query
        src_key_padding_mask  (batch, tokens): the tokens that are only padding
        is_causal             whether to hide the later tokens
        """
        attend = _attending(self.self_attn, None, src_mask, src_key_padding_mask, is_causal)
        x = self._with_skip(as_tensor(src), attend, self.norm1, self.dropout1)
        return self._with_skip(x, self._feed_forward, self.norm2, self.dropout2)


class TransformerDecoderLayer(_Block):
    """Self-attention, attention to an encoder's output (the memory), and then an MLP:

        x ← norm1(x + attention(x, x, x))
        x ← norm2(x + attention(x, memory, memory))
        x ← norm3(x + linear2(activation(linear1(x))))

    `layer(tgt, memory)` takes both as (tokens, batch, d_model), and gives the shape of `tgt`. The
    arguments are as for `TransformerEncoderLayer`.
    """

    _is_decoder = True

    def forward(
        self,
        tgt: Operand,
        memory: Operand,
        tgt_mask: Operand = None,
        memory_mask: Operand = None,
        tgt_key_padding_mask: Operand = None,
        memory_key_padding_mask: Operand = None,
        tgt_is_causal: bool = False,
        memory_is_causal: bool = False,
    ) -> Operand:
        """The new vector of each token in `tgt`.

        The `tgt_` masks are for the self-attention, and the `memory_` ones for the attention to the
        memory. Each is as in `TransformerEncoderLayer.forward`.
        """
        memory, padding = as_tensor(memory), memory_key_padding_mask
        attend = _attending(self.self_attn, None, tgt_mask, tgt_key_padding_mask, tgt_is_causal)
        cross_attend = _attending(
            self.multihead_attn, memory, memory_mask, padding, memory_is_causal
        )
        x = self._with_skip(as_tensor(tgt), attend, self.norm1, self.dropout1)
        x = self._with_skip(x, cross_attend, self.norm2, self.dropout2)
        return self._with_skip(x, self._feed_forward, self.norm3, self.dropout3)


class _Stack(Module):
    def __init__(self, layer: Module, num_layers: int, norm: Layer | None) -> None:
        self.num_layers = count("num_layers", num_layers)
        self.layers = ModuleList([deepcopy(layer) for _ in range(num_layers)])
        self.norm = norm

    def _run(self, x: Operand, *args: Any, **masks: Any) -> Operand:
        for layer in self.layers:
            x = layer(x, *args, **masks)
        return x if self.norm is None else self.norm(x)


class TransformerEncoder(_Stack):
    """`num_layers` copies of an encoder layer, one after another, and then `norm` if it is given.

    It takes (tokens, batch, d_model), or the layer's `batch_first` layout, and keeps that shape.
    The copies start with the same weights, and are trained separately. `enable_nested_tensor` and
    `mask_check` are accepted so that PyTorch code runs, and change nothing.
    """

    def __init__(
        self,
        encoder_layer: Module,
        num_layers: int,
        norm: Layer | None = None,
        enable_nested_tensor: bool = True,
        mask_check: bool = True,
    ) -> None:
        super().__init__(encoder_layer, num_layers, norm)

    def forward(
        self,
        src: Operand,
        mask: Operand = None,
        src_key_padding_mask: Operand = None,
        is_causal: bool | None = None,
    ) -> Operand:
        """Run `src` through the layers. Each gets the masks, with `mask` as its `src_mask`."""
        return self._run(
            src, src_mask=mask, src_key_padding_mask=src_key_padding_mask, is_causal=bool(is_causal)
        )

    def block_label(self) -> BlockLabel:
        return BlockLabel("encoder")


class TransformerDecoder(_Stack):
    """`num_layers` copies of a decoder layer, one after another, and then `norm` if it is given.

    `decoder(tgt, memory)` gives the shape of `tgt`. The copies start with the same weights, and are
    trained separately.
    """

    def __init__(self, decoder_layer: Module, num_layers: int, norm: Layer | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def forward(
        self,
        tgt: Operand,
        memory: Operand,
        tgt_mask: Operand = None,
        memory_mask: Operand = None,
        tgt_key_padding_mask: Operand = None,
        memory_key_padding_mask: Operand = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Operand:
        """Run `tgt` through the layers. Each gets the same memory and the same masks."""
        return self._run(
            tgt,
            memory,
            tgt_mask=tgt_mask,
            memory_mask=memory_mask,
            tgt_key_padding_mask=tgt_key_padding_mask,
            memory_key_padding_mask=memory_key_padding_mask,
            tgt_is_causal=bool(tgt_is_causal),
            memory_is_causal=memory_is_causal,
        )

    def block_label(self) -> BlockLabel:
        return BlockLabel("decoder")


class Transformer(Module):
    """An encoder that reads `src`, and a decoder that reads `tgt` and the encoder's output.

    `model(src, tgt)` takes both as (tokens, batch, d_model), and gives the shape of `tgt`. Pass
    tgt_is_causal=True, so that no token sees a later one. Embeddings, positions and the output
    layer are yours to add.

    Each stack ends in a LayerNorm, unless `custom_encoder` or `custom_decoder` takes its place. The
    layers' arguments are as for `TransformerEncoderLayer`. Every matrix starts from
    `xavier_uniform_`.
    """

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str | Layer = "relu",
        custom_encoder: Module | None = None,
        custom_decoder: Module | None = None,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        *,
        dtype: Any = None,
    ) -> None:
        def stack(kind: Any, layer: Any, depth: int) -> Any:
            settings = (dropout, activation, layer_norm_eps, batch_first, norm_first, bias)
            norm = LayerNorm(d_model, layer_norm_eps, bias=bias, dtype=dtype)
            return kind(layer(d_model, nhead, dim_feedforward, *settings, dtype=dtype), depth, norm)

        self.encoder = custom_encoder or stack(
            TransformerEncoder, TransformerEncoderLayer, num_encoder_layers
        )
        self.decoder = custom_decoder or stack(
            TransformerDecoder, TransformerDecoderLayer, num_decoder_layers
        )
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first
        for parameter in self.parameters():
            if parameter.ndim > 1:
                xavier_uniform_(parameter)

    def forward(
        self,
        src: Operand,
        tgt: Operand,
        src_mask: Operand = None,
        tgt_mask: Operand = None,
        memory_mask: Operand = None,
        src_key_padding_mask: Operand = None,
        tgt_key_padding_mask: Operand = None,
        memory_key_padding_mask: Operand = None,
        src_is_causal: bool | None = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Operand:
        """decoder(tgt, encoder(src)).

        The `src_` masks are for the encoder, the `tgt_` ones for the decoder's self-attention, and
        the `memory_` ones for its attention to the encoder's output. Each is as in
        `TransformerEncoderLayer.forward`.
        """
        memory = self.encoder(src, src_mask, src_key_padding_mask, src_is_causal)
        masks = (tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask)
        return self.decoder(tgt, memory, *masks, tgt_is_causal, memory_is_causal)

    @staticmethod
    def generate_square_subsequent_mask(sz: int, device: Any = None, dtype: Any = None) -> Tensor:
        """The sz × sz mask that hides later tokens: −inf above the diagonal, and 0 elsewhere."""
        check_device(device)
        return causal_mask(count("sz", sz), sz, dtype)
