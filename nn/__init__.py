"""Networks: of Values as in micrograd (Neuron, Layer, MLP), and of Tensors as in PyTorch.

>>> model = nn.Sequential(nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 2))
>>> X, y = cg.datasets.moons(100, seed=0)
>>> F.cross_entropy(model(X), y).backward()
>>> model[0].weight.grad.shape
(8, 2)
"""

from chalkgrad.autograd import old_pickles
from chalkgrad.nn import functional, init, utils
from chalkgrad.nn.layers.activations import (
    ELU,
    GELU,
    Activation,
    Hardtanh,
    Identity,
    LeakyReLU,
    LogSigmoid,
    PReLU,
    ReLU,
    ReLU6,
    Sigmoid,
    SiLU,
    Softplus,
    Step,
    Tanh,
    identity,
)
from chalkgrad.nn.layers.containers import ModuleList, Sequential
from chalkgrad.nn.layers.dense import Linear
from chalkgrad.nn.layers.embeddings import Embedding
from chalkgrad.nn.layers.regularization import Dropout
from chalkgrad.nn.layers.shapes import Flatten
from chalkgrad.nn.layers.softmax import LogSoftmax, Softmax
from chalkgrad.nn.losses.modules import (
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
from chalkgrad.nn.parameter import Parameter
from chalkgrad.nn.scalar.conversion import to_scalar, to_tensor
from chalkgrad.nn.scalar.networks import MLP, Layer, Neuron
from chalkgrad.nn.training.history import DivergenceError, History

__all__ = [
    "ELU",
    "GELU",
    "MLP",
    "Activation",
    "BCELoss",
    "BCEWithLogitsLoss",
    "CrossEntropyLoss",
    "DivergenceError",
    "Dropout",
    "Embedding",
    "Flatten",
    "Hardtanh",
    "HingeLoss",
    "History",
    "Identity",
    "L1Loss",
    "Layer",
    "LeakyReLU",
    "Linear",
    "LogSigmoid",
    "LogSoftmax",
    "MSELoss",
    "Module",
    "ModuleList",
    "NLLLoss",
    "Neuron",
    "PReLU",
    "Parameter",
    "ReLU",
    "ReLU6",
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

old_pickles.forward("chalkgrad.nn", old_pickles.MOVED_IN_NN)
