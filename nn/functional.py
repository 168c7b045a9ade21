"""Layers, activations and losses as plain functions, under PyTorch's names. Import this as F."""

from chalkgrad.autograd.functions.distances import cosine_similarity, normalize
from chalkgrad.autograd.functions.formulas import hardtanh, logsigmoid, relu6
from chalkgrad.autograd.ops.activations import elu, leaky_relu, relu, sigmoid, silu, softplus, tanh
from chalkgrad.autograd.ops.gaussian import gelu
from chalkgrad.autograd.ops.steps import step
from chalkgrad.autograd.pytorch.missing import explain_module
from chalkgrad.nn.layers.activations import prelu
from chalkgrad.nn.layers.attention import scaled_dot_product_attention
from chalkgrad.nn.layers.dense import linear
from chalkgrad.nn.layers.embeddings import embedding
from chalkgrad.nn.layers.normalization import batch_norm, group_norm, layer_norm, rms_norm
from chalkgrad.nn.layers.regularization import dropout
from chalkgrad.nn.layers.softmax import log_softmax, softmax
from chalkgrad.nn.losses.classification import cross_entropy, nll_loss, one_hot
from chalkgrad.nn.losses.elementwise import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    hinge_loss,
    l1_loss,
    mse_loss,
    smooth_l1_loss,
)

__all__ = [
    "batch_norm",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cosine_similarity",
    "cross_entropy",
    "dropout",
    "elu",
    "embedding",
    "gelu",
    "group_norm",
    "hardtanh",
    "hinge_loss",
    "l1_loss",
    "layer_norm",
    "leaky_relu",
    "linear",
    "log_softmax",
    "logsigmoid",
    "mse_loss",
    "nll_loss",
    "normalize",
    "one_hot",
    "prelu",
    "relu",
    "relu6",
    "rms_norm",
    "scaled_dot_product_attention",
    "sigmoid",
    "silu",
    "smooth_l1_loss",
    "softmax",
    "softplus",
    "step",
    "tanh",
]

explain_module(__name__, "nn.functional")
