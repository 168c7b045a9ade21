"""Activation functions as layers, and by name."""

from collections.abc import Callable
from inspect import unwrap
from typing import Any

from chalkgrad.autograd.functions import formulas
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops import activations, gaussian, steps
from chalkgrad.autograd.ops import softmax as softmax_ops
from chalkgrad.autograd.pytorch.keywords import written_into
from chalkgrad.autograd.tensors.constructors import as_tensor, full
from chalkgrad.nn.arguments import count, each, holds_values, refuse_input
from chalkgrad.nn.layers.softmax import AlongAxis, log_softmax, softmax
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel
from chalkgrad.nn.parameter import Parameter

Function = Callable[[Operand], Operand]


def identity(z: Operand) -> Operand:
    """f(z) = z: no activation, and no node in the graph."""
    return z


class Activation(Module):
    """A layer that applies `function`, or the activation of that name, to each entry.

    The output has the input's shape. A list of Values stays a list of Values.

    >>> nn.Activation(cg.sin)
    Activation(sin)
    """

    function: Any
    inplace = False

    def __init__(self, function: Function | str) -> None:
        self.function = function_for(function)

    @property
    def name(self) -> str:
        """What the function is called, such as "relu"."""
        return name_of(self.function)

    def forward(self, x: Operand) -> Operand:
        if isinstance(x, (Node, float, int)):
            return written_into(x, self.function(x)) if self.inplace else self.function(x)
        return each(self.function, x) if holds_values(x) else self.function(as_tensor(x))

    def extra_repr(self) -> str:
        return self.name if type(self) is Activation else ""

    def block_label(self) -> BlockLabel:
        function = getattr(self, "function", None)
        name = function.notation.words if isinstance(function, Op) else type(self).__name__
        return BlockLabel(self.name if type(self) is Activation else name, "activation")


class _Fixed(Activation):
    """An activation whose function has no settings."""

    def __init__(self, inplace: bool = False) -> None:
        """With `inplace`, a Tensor that comes in is overwritten with the result."""
        refuse_input(self, inplace)
        self.inplace = inplace


class Identity(_Fixed):
    """Return the input as it is."""

    function = staticmethod(identity)


class Step(_Fixed):
    """1 where the input is positive, and 0 elsewhere. Its gradient is 0, so it can't be trained."""

    function = steps.step


class Sigmoid(_Fixed):
    """σ(z) = 1 / (1 + exp(−z)) of each entry, which runs from 0 to 1.

    >>> nn.Sigmoid()([0.0])
    Tensor([0.5])
    """

    function = activations.sigmoid


class Tanh(_Fixed):
    """tanh(z) = (exp(z) − exp(−z)) / (exp(z) + exp(−z)) of each entry, which runs from −1 to 1."""

    function = activations.tanh


class ReLU(_Fixed):
    """The rectified linear unit: max(0, z) of each entry. Its slope at 0 is taken as 0.

    >>> nn.ReLU()([-1.0, 2.0])
    Tensor([0., 2.])
    """

    function = activations.relu


class Softplus(_Fixed):
    """log(1 + exp(z)), a smooth ReLU."""

    function = activations.softplus

    def __init__(self) -> None:
        """It has no settings. For a sharper corner, compute F.softplus(beta * z) / beta."""


class SiLU(_Fixed):
    """z · σ(z), also called swish."""

    function = activations.silu


class ReLU6(_Fixed):
    """max(0, z), but at most 6."""

    function = staticmethod(formulas.relu6)


class LogSigmoid(_Fixed):
    """log σ(z), which stays exact where σ(z) would round to 0."""

    function = staticmethod(formulas.logsigmoid)


class Hardtanh(Activation):
    """z, limited to the range from min_val to max_val."""

    name = "hardtanh"

    def __init__(self, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> None:
        refuse_input(self, min_val)
        self.min_val, self.max_val, self.inplace = min_val, max_val, inplace

    def function(self, z: Operand) -> Operand:
        """The activation, with this layer's settings."""
        return formulas.hardtanh(z, self.min_val, self.max_val)

    def extra_repr(self) -> str:
        return f"min_val={self.min_val}, max_val={self.max_val}"


class LeakyReLU(Activation):
    """z where it is positive, and negative_slope · z elsewhere."""

    name = "leaky_relu"

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        self.negative_slope, self.inplace = negative_slope, inplace

    def function(self, z: Operand) -> Operand:
        """The activation, with this layer's settings."""
        return activations.leaky_relu(z, self.negative_slope)

    def extra_repr(self) -> str:
        return f"negative_slope={self.negative_slope}"


class ELU(Activation):
    """z where it is positive, and alpha · (exp(z) − 1) elsewhere."""

    name = "elu"

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        self.alpha, self.inplace = alpha, inplace

    def function(self, z: Operand) -> Operand:
        """The activation, with this layer's settings."""
        return activations.elu(z, self.alpha)

    def extra_repr(self) -> str:
        return f"alpha={self.alpha}"


class GELU(Activation):
    """z · Φ(z), the smooth ReLU of transformers. Φ is the standard normal distribution function.

    With approximate="tanh", it is GPT-2's: z/2 · (1 + tanh(√(2/π) · (z + 0.044715 z³))).
    """

    name = "gelu"

    def __init__(self, approximate: str = "none") -> None:
        refuse_input(self, approximate)
        self.approximate = approximate

    def function(self, z: Operand) -> Operand:
        """The activation, with this layer's settings."""
        return gaussian.gelu(z, self.approximate)

    def extra_repr(self) -> str:
        return f"approximate={self.approximate!r}"


def prelu(input: Operand, weight: Operand) -> Operand:
    """z where it is positive, and weight · z elsewhere.

    `weight` has one entry, or one for each channel along the input's axis 1.
    """
    x, weight = as_tensor(input), as_tensor(weight)
    channels = x.shape[1] if x.ndim > 1 else 1
    if weight.numel() not in (1, channels):
        raise ValueError(f"{weight.numel()} slopes don't fit the {channels} channels of {x.shape}")
    shape = (-1, *[1] * (x.ndim - 2)) if x.ndim else ()
    return activations.leaky_relu(x, weight if x.ndim in (1, 2) else weight.reshape(shape))


class PReLU(Module):
    """A leaky ReLU that learns its slope: z where it is positive, and weight · z elsewhere.

    num_parameters  1 for one slope, or the size of the input's axis 1 for a slope for each channel
    init            the slope at the start
    """

    def __init__(self, num_parameters: int = 1, init: float = 0.25, *, dtype: Any = None) -> None:
        self.num_parameters = count("num_parameters", num_parameters)
        self.weight = Parameter(full(self.num_parameters, float(init), dtype=dtype))

    def forward(self, x: Operand) -> Operand:
        return prelu(x, self.weight)

    def extra_repr(self) -> str:
        return f"num_parameters={self.num_parameters}"

    def block_label(self) -> BlockLabel:
        return BlockLabel("PReLU", "activation")


_SOFTMAXES = (softmax, log_softmax, softmax_ops.softmax, softmax_ops.log_softmax)
_LAYERS = (
    Identity,
    Step,
    Sigmoid,
    Tanh,
    ReLU,
    Softplus,
    SiLU,
    LeakyReLU,
    ELU,
    GELU,
    ReLU6,
    LogSigmoid,
    Hardtanh,
)


def function_for(activation: Any) -> Function:
    """The function for a name, a layer or a function."""
    if isinstance(activation, str):
        named = {layer().name: layer for layer in _LAYERS}
        if activation.strip().lower() not in named:
            raise ValueError(
                f"no activation is called {activation!r}; give a function or one of"
                f" {', '.join(named)}"
            )
        activation = named[activation.strip().lower()]
    if isinstance(activation, type) and issubclass(activation, Module):
        activation = activation()
    if not callable(activation):
        raise TypeError(f"an activation is a name or a function, not {activation!r:.40}")
    if isinstance(activation, AlongAxis) or unwrap(activation) in map(unwrap, _SOFTMAXES):
        raise ValueError("softmax needs all of a layer's outputs: put nn.Softmax() after the layer")
    function: Function = activation.function if isinstance(activation, _Fixed) else activation
    return function


def layer_for(function: Function) -> Module:
    """The layer that applies this function."""
    if isinstance(function, Module):
        return function
    return next((layer() for layer in _LAYERS if layer.function is function), Activation(function))


def name_of(function: Function) -> str:
    if isinstance(function, Activation):
        return function.name
    name: str = getattr(function, "__name__", type(function).__name__)
    return "f" if name == "<lambda>" else name
