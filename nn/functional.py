"""Layers, activations and losses as plain functions, under PyTorch's names. Import this as F."""

from chalkgrad.autograd.functions.distances import cosine_similarity, normalize, pairwise_distance
from chalkgrad.autograd.functions.formulas import hardtanh, logsigmoid, relu6
from chalkgrad.autograd.ops.activations import elu, leaky_relu, relu, sigmoid, silu, softplus, tanh
from chalkgrad.autograd.ops.gaussian import gelu
from chalkgrad.autograd.ops.steps import step
from chalkgrad.autograd.pytorch.missing import explain_module
from chalkgrad.nn.layers.activations import prelu
from chalkgrad.nn.layers.attention import scaled_dot_product_attention
from chalkgrad.nn.layers.convolutions import conv1d, conv2d, conv_transpose1d, conv_transpose2d
from chalkgrad.nn.layers.dense import linear
from chalkgrad.nn.layers.embeddings import embedding
from chalkgrad.nn.layers.normalization import batch_norm, group_norm, layer_norm, rms_norm
from chalkgrad.nn.layers.padding import pad
from chalkgrad.nn.layers.pooling import (
    adaptive_avg_pool1d,
    adaptive_avg_pool2d,
    adaptive_max_pool1d,
    adaptive_max_pool2d,
    avg_pool1d,
    avg_pool2d,
    max_pool1d,
    max_pool2d,
)
from chalkgrad.nn.layers.regularization import dropout, dropout2d
from chalkgrad.nn.layers.shapes import pixel_shuffle
from chalkgrad.nn.layers.softmax import log_softmax, softmax
from chalkgrad.nn.layers.upsampling import interpolate
from chalkgrad.nn.losses.classification import cross_entropy, nll_loss, one_hot
from chalkgrad.nn.losses.elementwise import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    hinge_loss,
    huber_loss,
    kl_div,
    l1_loss,
    mse_loss,
    smooth_l1_loss,
)
from chalkgrad.nn.losses.triplet import triplet_margin_loss

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "avg_pool1d",
    "avg_pool2d",
    "batch_norm",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "conv1d",
    "conv2d",
    "conv_transpose1d",
    "conv_transpose2d",
    "cosine_similarity",
    "cross_entropy",
    "dropout",
    "dropout2d",
    "elu",
    "embedding",
    "gelu",
    "group_norm",
    "hardtanh",
    "hinge_loss",
    "huber_loss",
    "interpolate",
    "kl_div",
    "l1_loss",
    "layer_norm",
    "leaky_relu",
    "linear",
    "log_softmax",
    "logsigmoid",
    "max_pool1d",
    "max_pool2d",
    "mse_loss",
    "nll_loss",
    "normalize",
    "one_hot",
    "pad",
    "pairwise_distance",
    "pixel_shuffle",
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
    "triplet_margin_loss",
]

explain_module(__name__, "nn.functional", hot=["linear"])
