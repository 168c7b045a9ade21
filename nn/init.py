"""Give a tensor new starting values, in place, under PyTorch's names. Each returns the tensor.

>>> layer = nn.Linear(3, 2)
>>> nn.init.zeros_(layer.bias)
Parameter([0., 0.], requires_grad=True)
"""

from math import prod, sqrt
from typing import Any

import numpy as np

from chalkgrad.autograd.mode import no_grad
from chalkgrad.autograd.pytorch.missing import explain_module
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.randomness import generator


def _filled(tensor: Tensor, numbers: Any) -> Tensor:
    if not isinstance(tensor, Tensor) or not (tensor.is_leaf or tensor._view):
        raise TypeError(
            "nn.init takes a leaf tensor, such as layer.weight, or a slice of one; not its .data,"
            " or the result of an op"
        )
    with no_grad():
        tensor[...] = numbers
    return tensor


def constant_(tensor: Tensor, val: float) -> Tensor:
    """Set every entry to `val`."""
    return _filled(tensor, np.full(tensor.shape, val))


def zeros_(tensor: Tensor) -> Tensor:
    """Set every entry to 0."""
    return constant_(tensor, 0.0)


def ones_(tensor: Tensor) -> Tensor:
    """Set every entry to 1."""
    return constant_(tensor, 1.0)


def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0) -> Tensor:
    """Draw each entry uniformly between a and b."""
    return _filled(tensor, generator().uniform(a, b, tensor.shape))


def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0) -> Tensor:
    """Draw each entry from a normal distribution."""
    return _filled(tensor, generator().normal(mean, std, tensor.shape))


def _fans(weight: Tensor) -> tuple[int, int]:
    """How many inputs and outputs a layer with this weight has."""
    if weight.ndim < 2:
        raise ValueError(f"this needs a weight matrix, not a tensor of shape {weight.shape}")
    outputs, inputs, *rest = weight.shape
    return inputs * prod(rest), outputs * prod(rest)


def xavier_normal_(tensor: Tensor, gain: float = 1.0) -> Tensor:
    """Glorot's start for tanh layers: normal, with variance gain² · 2 / (inputs + outputs)."""
    return normal_(tensor, 0.0, gain * sqrt(2 / sum(_fans(tensor))))


def xavier_uniform_(tensor: Tensor, gain: float = 1.0) -> Tensor:
    """Uniform, with the variance of `xavier_normal_`."""
    bound = gain * sqrt(6 / sum(_fans(tensor)))
    return uniform_(tensor, -bound, bound)


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor that makes up for how an activation shrinks its input. `param` is a leak."""
    leak = 0.01 if param is None else param
    gains = {"linear": 1.0, "sigmoid": 1.0, "tanh": 5 / 3, "relu": sqrt(2)}
    gains["leaky_relu"] = sqrt(2 / (1 + leak * leak))
    if nonlinearity not in gains:
        raise ValueError(f"nonlinearity is one of {', '.join(gains)}, not {nonlinearity!r}")
    return gains[nonlinearity]


def _kaiming_std(weight: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    if mode not in ("fan_in", "fan_out"):
        raise ValueError(f'mode is "fan_in" or "fan_out", not {mode!r}')
    inputs, outputs = _fans(weight)
    return calculate_gain(nonlinearity, a) / sqrt(inputs if mode == "fan_in" else outputs)


def kaiming_normal_(
    tensor: Tensor, a: float = 0.0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Tensor:
    """He's start: variance gain² / inputs, which is 2 / inputs for ReLU. `a` is a leak."""
    return normal_(tensor, 0.0, _kaiming_std(tensor, a, mode, nonlinearity))


def kaiming_uniform_(
    tensor: Tensor, a: float = 0.0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Tensor:
    """Uniform, with the variance of `kaiming_normal_`."""
    bound = sqrt(3) * _kaiming_std(tensor, a, mode, nonlinearity)
    return uniform_(tensor, -bound, bound)


explain_module(__name__, "nn.init")
