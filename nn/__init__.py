"""Networks: of Values as in micrograd (Neuron, Layer, MLP), and of Tensors as in PyTorch.

>>> model = nn.Sequential(nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 2))
>>> X, y = cg.datasets.moons(100, seed=0)
>>> F.cross_entropy(model(X), y).backward()
>>> model[0].weight.grad.shape
(8, 2)
"""

from chalkgrad.autograd import old_pickles
from chalkgrad.autograd.pytorch import missing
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
from chalkgrad.nn.layers.attention import MultiheadAttention
from chalkgrad.nn.layers.containers import (
    ModuleDict,
    ModuleList,
    ParameterDict,
    ParameterList,
    Sequential,
)
from chalkgrad.nn.layers.convolutions import Conv1d, Conv2d, ConvTranspose1d, ConvTranspose2d
from chalkgrad.nn.layers.dense import Linear
from chalkgrad.nn.layers.embeddings import Embedding
from chalkgrad.nn.layers.lazy import (
    LazyBatchNorm1d,
    LazyBatchNorm2d,
    LazyConv1d,
    LazyConv2d,
    LazyLinear,
)
from chalkgrad.nn.layers.normalization import (
    BatchNorm1d,
    BatchNorm2d,
    GroupNorm,
    InstanceNorm1d,
    InstanceNorm2d,
    LayerNorm,
    RMSNorm,
)
from chalkgrad.nn.layers.padding import (
    ConstantPad1d,
    ConstantPad2d,
    ReflectionPad2d,
    ReplicationPad2d,
    ZeroPad1d,
    ZeroPad2d,
)
from chalkgrad.nn.layers.pooling import (
    AdaptiveAvgPool1d,
    AdaptiveAvgPool2d,
    AdaptiveMaxPool1d,
    AdaptiveMaxPool2d,
    AvgPool1d,
    AvgPool2d,
    MaxPool1d,
    MaxPool2d,
)
from chalkgrad.nn.layers.recurrent import GRU, LSTM, RNN, GRUCell, LSTMCell, RNNCell
from chalkgrad.nn.layers.regularization import Dropout, Dropout2d
from chalkgrad.nn.layers.shapes import Flatten, PixelShuffle, Unflatten
from chalkgrad.nn.layers.softmax import LogSoftmax, Softmax
from chalkgrad.nn.layers.transformer import (
    Transformer,
    TransformerDecoder,
    TransformerDecoderLayer,
    TransformerEncoder,
    TransformerEncoderLayer,
)
from chalkgrad.nn.layers.upsampling import Upsample
from chalkgrad.nn.losses.modules import (
    BCELoss,
    BCEWithLogitsLoss,
    CrossEntropyLoss,
    HingeLoss,
    HuberLoss,
    KLDivLoss,
    L1Loss,
    MSELoss,
    NLLLoss,
    SmoothL1Loss,
    TripletMarginLoss,
)
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel
from chalkgrad.nn.parallel import DataParallel
from chalkgrad.nn.parameter import Parameter
from chalkgrad.nn.scalar.conversion import to_scalar, to_tensor
from chalkgrad.nn.scalar.networks import MLP, Layer, Neuron
from chalkgrad.nn.training.history import DivergenceError, History

__all__ = [
    "ELU",
    "GELU",
    "GRU",
    "LSTM",
    "MLP",
    "RNN",
    "Activation",
    "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d",
    "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d",
    "AvgPool1d",
    "AvgPool2d",
    "BCELoss",
    "BCEWithLogitsLoss",
    "BatchNorm1d",
    "BatchNorm2d",
    "BlockLabel",
    "ConstantPad1d",
    "ConstantPad2d",
    "Conv1d",
    "Conv2d",
    "ConvTranspose1d",
    "ConvTranspose2d",
    "CrossEntropyLoss",
    "DataParallel",
    "DivergenceError",
    "Dropout",
    "Dropout2d",
    "Embedding",
    "Flatten",
    "GRUCell",
    "GroupNorm",
    "Hardtanh",
    "HingeLoss",
    "History",
    "HuberLoss",
    "Identity",
    "InstanceNorm1d",
    "InstanceNorm2d",
    "KLDivLoss",
    "L1Loss",
    "LSTMCell",
    "Layer",
    "LayerNorm",
    "LazyBatchNorm1d",
    "LazyBatchNorm2d",
    "LazyConv1d",
    "LazyConv2d",
    "LazyLinear",
    "LeakyReLU",
    "Linear",
    "LogSigmoid",
    "LogSoftmax",
    "MSELoss",
    "MaxPool1d",
    "MaxPool2d",
    "Module",
    "ModuleDict",
    "ModuleList",
    "MultiheadAttention",
    "NLLLoss",
    "Neuron",
    "PReLU",
    "Parameter",
    "ParameterDict",
    "ParameterList",
    "PixelShuffle",
    "RMSNorm",
    "RNNCell",
    "ReLU",
    "ReLU6",
    "ReflectionPad2d",
    "ReplicationPad2d",
    "Sequential",
    "SiLU",
    "Sigmoid",
    "SmoothL1Loss",
    "Softmax",
    "Softplus",
    "Step",
    "Tanh",
    "Transformer",
    "TransformerDecoder",
    "TransformerDecoderLayer",
    "TransformerEncoder",
    "TransformerEncoderLayer",
    "TripletMarginLoss",
    "Unflatten",
    "Upsample",
    "ZeroPad1d",
    "ZeroPad2d",
    "functional",
    "identity",
    "init",
    "to_scalar",
    "to_tensor",
    "utils",
]

old_pickles.forward("chalkgrad.nn", old_pickles.MOVED_IN_NN)
missing.explain_module(__name__, "nn")
missing.explain_class(Module, "nn.Module")
