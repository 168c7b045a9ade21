"""Give a tensor new starting values, in place, under PyTorch's names. Each returns the tensor.

A tensor's `.data` may be given in its place. Random numbers come from `generator` if one is given,
and otherwise from the one that `cg.manual_seed` resets.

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
from chalkgrad.autograd.tensors.generators import Generator
from chalkgrad.nn.arguments import one_of, source_of
from chalkgrad.nn.parameter import UninitializedParameter

__all__ = [
    "calculate_gain",
    "constant_",
    "eye_",
    "kaiming_normal_",
    "kaiming_uniform_",
    "normal_",
    "ones_",
    "orthogonal_",
    "trunc_normal_",
    "uniform_",
    "xavier_normal_",
    "xavier_uniform_",
    "zeros_",
]


def _filled(tensor: Tensor, numbers: Any) -> Tensor:
    is_leaf = isinstance(tensor, Tensor) and (tensor.is_leaf or tensor._view)
    if not is_leaf and not isinstance(tensor, np.ndarray):
        raise TypeError(
            "nn.init takes a leaf tensor, such as layer.weight, or a slice of one, or its .data;"
            " not the result of an op"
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


def uniform_(
    tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Draw each entry uniformly between a and b."""
    return _filled(tensor, source_of(generator).uniform(a, b, tensor.shape))


def normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Draw each entry from the normal distribution with this mean and standard deviation."""
    return _filled(tensor, source_of(generator).normal(mean, std, tensor.shape))


def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Generator | None = None,
) -> Tensor:
    """Draw each entry from the part of a normal distribution that lies between a and b."""
    from statistics import NormalDist  # It is slow to import, and only this needs it.

    normal = NormalDist(mean, std)
    if not normal.cdf(a) < normal.cdf(b):
        raise ValueError(f"a normal of mean {mean} and std {std} has no weight from {a} to {b}")
    shares = source_of(generator).uniform(normal.cdf(a), normal.cdf(b), tensor.shape)
    shares = shares.clip(np.nextafter(0, 1), np.nextafter(1, 0))  # 0 and 1 stand for ∓∞.
    return _filled(tensor, np.vectorize(normal.inv_cdf, [float])(shares).clip(a, b))


def eye_(tensor: Tensor) -> Tensor:
    """Set a matrix to 1 on its diagonal and 0 elsewhere."""
    _require_axes(tensor)
    if tensor.ndim > 2:
        raise ValueError(f"this needs a matrix, not a tensor of shape {tensor.shape}")
    return _filled(tensor, np.eye(tensor.shape[0], tensor.shape[1]))


def orthogonal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Fill in a random matrix with orthonormal rows or columns, whichever are fewer, times `gain`.

    A tensor with more axes counts as a matrix with a row for each entry of the first.
    """
    rows, columns = tensor.shape[0], _fans(tensor)[0]
    q, r = np.linalg.qr(
        source_of(generator).standard_normal((max(rows, columns), min(rows, columns)))
    )
    q = q * np.sign(np.diag(r))  # QR prefers some signs, and this makes all equally likely.
    return _filled(tensor, gain * (q.T if rows < columns else q).reshape(tensor.shape))


def _require_axes(weight: Tensor) -> None:
    """A weight needs an axis for the outputs and one for the inputs."""
    if isinstance(weight, UninitializedParameter):
        weight.refuse()
    if weight.ndim < 2:
        raise ValueError(f"this needs a weight matrix, not a tensor of shape {weight.shape}")


def _fans(weight: Tensor) -> tuple[int, int]:
    """How many inputs each unit has, and how many units each input reaches."""
    _require_axes(weight)
    outputs, inputs, *rest = weight.shape
    return inputs * prod(rest), outputs * prod(rest)


_calculate_fan_in_and_fan_out = _fans  # PyTorch's private name, which custom layers borrow


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Glorot's start for tanh layers: normal, with mean 0 and std gain · √(2 / (fan_in + fan_out)).

    A weight of shape (outputs, inputs) has fan_in = inputs and fan_out = outputs. For a
    convolution, both are multiplied by the number of positions in the kernel.
    """
    return normal_(tensor, 0.0, gain * sqrt(2 / sum(_fans(tensor))), generator)


def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Glorot's start for tanh layers: uniform in ±gain · √(6 / (fan_in + fan_out)).

    A weight of shape (outputs, inputs) has fan_in = inputs and fan_out = outputs. For a
    convolution, both are multiplied by the number of positions in the kernel.
    """
    bound = gain * sqrt(6 / sum(_fans(tensor)))
    return uniform_(tensor, -bound, bound, generator)


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor for the weights that makes up for how an activation shrinks its input.

    It is √2 for "relu", 5/3 for "tanh", 3/4 for "selu", and 1 for "linear", "sigmoid" and the
    convolutions. For "leaky_relu" it is √(2 / (1 + s²)), where the slope s is `param`, or 0.01.
    """
    leak = 0.01 if param is None else param
    gains = {"linear": 1.0, "sigmoid": 1.0, "tanh": 5 / 3, "relu": sqrt(2)}
    gains |= {"leaky_relu": sqrt(2 / (1 + leak * leak)), "selu": 3 / 4}
    gains |= {f"conv{kind}{axes}d": 1.0 for kind in ("", "_transpose") for axes in (1, 2, 3)}
    if nonlinearity not in gains:
        raise ValueError(f"nonlinearity is one of {', '.join(gains)}, not {nonlinearity!r}")
    return gains[nonlinearity]


def _kaiming_std(weight: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    one_of("mode", mode, "fan_in", "fan_out")
    inputs, outputs = _fans(weight)
    return calculate_gain(nonlinearity, a) / sqrt(inputs if mode == "fan_in" else outputs)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0.0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """He's start for ReLU layers: normal, with std gain / √fan, by default √(2 / fan_in).

    a             the slope of a leaky ReLU below 0; the default, 0, is a plain ReLU
    mode          the fan. "fan_in", the inputs to each unit, keeps the activations' variance.
                  "fan_out", the units that each input reaches, keeps the gradients'.
    nonlinearity  the activation, for which `calculate_gain` gives the gain

    >>> weight = nn.init.kaiming_normal_(cg.zeros(50, 200), generator=cg.Generator().manual_seed(0))
    >>> round(weight.std().item(), 2)  # √(2 / 200)
    0.1
    """
    return normal_(tensor, 0.0, _kaiming_std(tensor, a, mode, nonlinearity), generator)


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0.0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """He's start for ReLU layers: uniform in ±gain · √(3 / fan), by default ±√(6 / fan_in).

    The variance and the arguments are those of `kaiming_normal_`.
    """
    bound = sqrt(3) * _kaiming_std(tensor, a, mode, nonlinearity)
    return uniform_(tensor, -bound, bound, generator)


explain_module(__name__, "nn.init")
