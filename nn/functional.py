"""Layers, activations and losses as plain functions, under PyTorch's names. Import this as F."""

from chalkgrad.autograd.ops.activations import elu, leaky_relu, relu, sigmoid, silu, softplus, tanh
from chalkgrad.autograd.ops.softmax import log_softmax, softmax
from chalkgrad.autograd.ops.steps import step
from chalkgrad.nn.class_losses import cross_entropy, nll_loss, one_hot
from chalkgrad.nn.layers import dropout, embedding, linear
from chalkgrad.nn.losses import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    hinge_loss,
    l1_loss,
    mse_loss,
    smooth_l1_loss,
)

__all__ = [
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cross_entropy",
    "dropout",
    "elu",
    "embedding",
    "hinge_loss",
    "l1_loss",
    "leaky_relu",
    "linear",
    "log_softmax",
    "mse_loss",
    "nll_loss",
    "one_hot",
    "relu",
    "sigmoid",
    "silu",
    "smooth_l1_loss",
    "softmax",
    "softplus",
    "step",
    "tanh",
]
