"""Networks: of Values as in micrograd (Neuron, Layer, MLP), and of Tensors as in PyTorch.

>>> model = nn.Sequential(nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 2))
>>> X, y = cg.datasets.moons(100, seed=0)
>>> F.cross_entropy(model(X), y).backward()
>>> model[0].weight.grad.shape
(8, 2)
"""

from chalkgrad.nn import functional, init, utils
from chalkgrad.nn.activations import (
    ELU,
    Activation,
    Identity,
    LeakyReLU,
    LogSoftmax,
    ReLU,
    Sigmoid,
    SiLU,
    Softmax,
    Softplus,
    Step,
    Tanh,
    identity,
)
from chalkgrad.nn.containers import ModuleList, Sequential
from chalkgrad.nn.history import DivergenceError, History
from chalkgrad.nn.layers import Dropout, Embedding, Flatten, Linear
from chalkgrad.nn.loss_modules import (
    BCELoss,
    BCEWithLogitsLoss,
    CrossEntropyLoss,
    HingeLoss,
    L1Loss,
    MSELoss,
    NLLLoss,
    SmoothL1Loss,
)
from chalkgrad.nn.module import Module
from chalkgrad.nn.neurons import MLP, Layer, Neuron
from chalkgrad.nn.parameter import Parameter
from chalkgrad.nn.twins import to_scalar, to_tensor

__all__ = [
    "ELU",
    "MLP",
    "Activation",
    "BCELoss",
    "BCEWithLogitsLoss",
    "CrossEntropyLoss",
    "DivergenceError",
    "Dropout",
    "Embedding",
    "Flatten",
    "HingeLoss",
    "History",
    "Identity",
    "L1Loss",
    "Layer",
    "LeakyReLU",
    "Linear",
    "LogSoftmax",
    "MSELoss",
    "Module",
    "ModuleList",
    "NLLLoss",
    "Neuron",
    "Parameter",
    "ReLU",
    "Sequential",
    "SiLU",
    "Sigmoid",
    "SmoothL1Loss",
    "Softmax",
    "Softplus",
    "Step",
    "Tanh",
    "functional",
    "identity",
    "init",
    "to_scalar",
    "to_tensor",
    "utils",
]
