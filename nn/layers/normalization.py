"""Give activations mean 0 and variance 1, and then a learned scale and shift.

The layers differ in which entries share a mean: those of one channel across the batch, those of one
example, or those of a group of channels in one example.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from chalkgrad.autograd.mode import no_grad
from chalkgrad.autograd.node import Operand, Shape
from chalkgrad.autograd.ops.exponentials import sqrt
from chalkgrad.autograd.ops.statistics import standardize
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor, ones, tensor, zeros
from chalkgrad.nn.arguments import amount, count, shape_of
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel
from chalkgrad.nn.parameter import Parameter


def layer_norm(
    input: Operand,
    normalized_shape: int | Sequence[int],
    weight: Operand = None,
    bias: Operand = None,
    eps: float = 1e-5,
) -> Operand:
    """(x − mean) / √(variance + eps) · weight + bias, with each example's own mean and variance.

    These are taken over the input's last axes, which have `normalized_shape`, as do `weight` and
    `bias` if they are given. The variance divides by n. The result has the input's shape.
    """
    x = as_tensor(input)
    axes = _last_axes(x, normalized_shape, weight, bias)
    return _scale_and_shift(standardize(x, axis=axes, eps=eps), weight, bias)


def rms_norm(
    input: Operand,
    normalized_shape: int | Sequence[int],
    weight: Operand = None,
    eps: float | None = None,
) -> Operand:
    """x / √(mean(x²) + eps) · weight, with the mean over each example's last axes.

    Those have `normalized_shape`, as does `weight` if it is given. `eps` defaults to the dtype's
    precision. The result has the input's shape.
    """
    x = as_tensor(input)
    mean_square = (x**2).mean(_last_axes(x, normalized_shape, weight), keepdim=True)
    eps = float(np.finfo(mean_square.dtype).eps) if eps is None else eps
    return _scale_and_shift(x / sqrt(mean_square + eps), weight, None)


def batch_norm(
    input: Operand,
    running_mean: Operand,
    running_var: Operand,
    weight: Operand = None,
    bias: Operand = None,
    training: bool = False,
    momentum: Operand = 0.1,
    eps: float = 1e-5,
) -> Operand:
    """(x − mean) / √(variance + eps) · weight + bias, with a mean and a variance for each channel.

    The input and the result are (batch, channels, …), and the four vectors are (channels,). With
    training=False, it uses `running_mean` and `running_var`. With training=True, it uses the
    batch's, taken over every axis but the channels. It then moves the running ones, unless they are
    None, towards those in place, by the fraction `momentum`.
    """
    x = as_tensor(input)
    mean, variance, weight, bias = _by_channel(x, running_mean, running_var, weight, bias)
    if (mean is None) != (variance is None) or (mean is None and not training):
        raise ValueError(
            "batch_norm needs both running_mean and running_var; with training=True, both may be"
            " None"
        )
    if not training:
        return _scale_and_shift((x - mean) / sqrt(variance + eps), weight, bias)
    axes = (0, *range(2, x.ndim))
    if x.numel() < 2 * x.shape[1]:
        raise ValueError(
            "batch normalization needs more than 1 value per channel to find a variance, but the"
            f" input has shape {x.shape}. Call model.eval() to predict; in training, use larger"
            " batches or drop the last one"
        )
    if mean is not None:
        with no_grad():
            _move_towards(running_mean, x.mean(axes), momentum)
            _move_towards(running_var, x.var(axes), momentum)
    return _scale_and_shift(standardize(x, axis=axes, eps=eps), weight, bias)


def group_norm(
    input: Operand, num_groups: int, weight: Operand = None, bias: Operand = None, eps: float = 1e-5
) -> Operand:
    """(x − mean) / √(variance + eps) · weight + bias, for each group of channels in each example.

    The input and the result are (batch, channels, …). The channels are split into `num_groups`
    equal groups. `weight` and `bias`, if they are given, are (channels,).
    """
    x = as_tensor(input)
    weight, bias = _by_channel(x, weight, bias)
    _check_groups(num_groups, x.shape[1])
    groups = x.reshape(len(x), num_groups, prod(x.shape[1:]) // num_groups)
    return _scale_and_shift(standardize(groups, axis=(2,), eps=eps).reshape(x.shape), weight, bias)


def _scale_and_shift(x: Operand, weight: Operand, bias: Operand) -> Operand:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


def _move_towards(running: Operand, latest: Operand, momentum: Operand) -> None:
    if not isinstance(running, Tensor) or running.dtype.kind != "f":
        raise TypeError("running statistics are updated in place, so they must be float tensors")
    running += momentum * (latest - running)


def _sizes(normalized_shape: Any) -> Shape:
    is_several = isinstance(normalized_shape, (tuple, Sequence))
    sizes = normalized_shape if is_several else [normalized_shape]
    if not sizes:
        raise ValueError("normalized_shape needs the size of at least one axis")
    return tuple([count("normalized_shape", size) for size in sizes])


def _last_axes(x: Tensor, normalized_shape: Any, *parameters: Operand) -> tuple[int, ...]:
    shape = _sizes(normalized_shape)
    if x.shape[-len(shape) :] != shape:
        raise ValueError(
            f"this layer normalizes last axes of shape {shape}, but the input has shape {x.shape}"
        )
    for parameter in parameters:
        if parameter is not None and shape_of(parameter) != shape:
            raise ValueError(f"the weight and bias need shape {shape}, not {shape_of(parameter)}")
    return tuple(range(x.ndim - len(shape), x.ndim))


def _by_channel(x: Tensor, *vectors: Operand) -> list[Operand]:
    """Vectors with an entry for each channel, shaped to broadcast against x. None stays None."""
    if x.ndim < 2:
        raise ValueError(f"this layer takes (batch, channels, …), not shape {x.shape}")
    shaped = []
    for vector in vectors:
        if vector is not None:
            vector = as_tensor(vector)
            if vector.shape != x.shape[1:2]:
                raise ValueError(
                    f"this layer has weights or statistics of shape {vector.shape}, one for each"
                    f" channel, but axis 1 of the input, of shape {x.shape}, has {x.shape[1]}"
                )
            vector = vector.reshape(-1, *[1] * (x.ndim - 2)) if x.ndim > 2 else vector
        shaped.append(vector)
    return shaped


def _check_groups(groups: int, channels: int) -> None:
    if channels % count("num_groups", groups):
        raise ValueError(f"{channels} channels don't divide into {groups} equal groups")


class _Normalization(Module):
    def _add_weights(self, shape: Any, weight: bool, bias: bool, dtype: Any) -> None:
        self.weight = Parameter(ones(shape, dtype=dtype)) if weight else None
        self.bias = Parameter(zeros(shape, dtype=dtype)) if weight and bias else None

    def _symbol(self, name: str) -> str | None:
        return {"weight": "gamma", "bias": "beta"}.get(name)


class _BatchNorm(_Normalization):
    _layouts: dict[int, str]  # the inputs that it takes, by their number of axes
    running_mean: Any
    running_var: Any
    num_batches_tracked: Any

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        *,
        bias: bool = True,
        dtype: Any = None,
    ) -> None:
        self.num_features, self.eps = count("num_features", num_features), amount("eps", eps)
        self.momentum = None if momentum is None else amount("momentum", momentum, 1)
        self.affine, self.track_running_stats = affine, track_running_stats
        self._add_weights(num_features, affine, bias, dtype)
        if track_running_stats:
            self.register_buffer("running_mean", zeros(num_features, dtype=dtype))
            self.register_buffer("running_var", ones(num_features, dtype=dtype))
            self.register_buffer("num_batches_tracked", tensor(0))
        else:
            self.running_mean = self.running_var = self.num_batches_tracked = None

    def forward(self, x: Operand) -> Operand:
        x = as_tensor(x)
        if x.ndim not in self._layouts:
            layouts = " or ".join(self._layouts.values())
            raise ValueError(f"{type(self).__name__} takes {layouts}, not shape {x.shape}")
        uses_batch = self.training or self.running_mean is None
        tracks = self.training and self.track_running_stats and self.running_mean is not None
        running = (self.running_mean, self.running_var)
        mean, variance = running if tracks or not uses_batch else (None, None)
        momentum = self.momentum
        if tracks and momentum is None:  # Every batch so far counts equally.
            momentum = 1 / (self.num_batches_tracked + 1)
        y = batch_norm(x, mean, variance, self.weight, self.bias, uses_batch, momentum, self.eps)
        if tracks:
            with no_grad():
                self.num_batches_tracked += 1
        return y

    def reset_running_stats(self) -> None:
        """Forget the batches seen so far."""
        if self.running_mean is not None:
            self.running_mean[...], self.running_var[...], self.num_batches_tracked[...] = 0, 1, 0

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, affine={self.affine},"
            f" track_running_stats={self.track_running_stats}"
        )

    def block_label(self) -> BlockLabel:
        return BlockLabel("batch norm", "normalization")


class BatchNorm1d(_BatchNorm):
    """Standardize each feature over the batch, then scale and shift it:

        y = (x − mean) / √(variance + eps) · weight + bias

    It takes (batch, num_features) or (batch, num_features, length), and keeps that shape. Training
    uses the batch's mean and variance. After `.eval()`, it uses `running_mean` and `running_var`.

    momentum             each batch sets running ← running + momentum · (batch's − running);
                         with None, all the batches count equally
    affine               whether to learn `weight` (γ, from 1) and `bias` (β, from 0)
    track_running_stats  with False, the batch's statistics are used even after `.eval()`
    bias                 with False, only `weight` is learned

    The variance in the formula divides by n, and the one that goes into `running_var` by n − 1.

    >>> nn.BatchNorm1d(1, eps=0)([[1.0], [5.0]]).tolist()
    [[-1.0], [1.0]]
    """

    _layouts = {2: "(batch, features)", 3: "(batch, channels, length)"}  # noqa: RUF012


class BatchNorm2d(_BatchNorm):
    """Standardize each channel over the batch and all its pixels, then scale and shift it:

        y = (x − mean) / √(variance + eps) · weight + bias

    It takes (batch, num_features, height, width), and keeps that shape. Training uses the batch's
    mean and variance. After `.eval()`, it uses running averages of them. The arguments are as for
    `BatchNorm1d`.
    """

    _layouts = {4: "(batch, channels, height, width)"}  # noqa: RUF012


class LayerNorm(_Normalization):
    """Standardize each example over its last axes, then scale and shift each entry:

        y = (x − mean) / √(variance + eps) · weight + bias

    It takes (…, *normalized_shape), and keeps that shape. The variance divides by n. Examples don't
    affect each other, so it does the same in training and after `.eval()`.

    normalized_shape    the size of the last axis, or the shape of the last few
    elementwise_affine  whether to learn `weight` (γ, from 1) and `bias` (β, from 0), in that shape
    bias                with False, only `weight` is learned

    >>> nn.LayerNorm(2, eps=0)([1.0, 5.0]).tolist()
    [-1.0, 1.0]
    """

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        *,
        dtype: Any = None,
    ) -> None:
        self.normalized_shape, self.eps = _sizes(normalized_shape), amount("eps", eps)
        self.elementwise_affine = elementwise_affine
        self._add_weights(self.normalized_shape, elementwise_affine, bias, dtype)

    def forward(self, x: Operand) -> Operand:
        return layer_norm(x, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        affine = self.elementwise_affine
        return f"{self.normalized_shape}, eps={self.eps}, elementwise_affine={affine}"

    def block_label(self) -> BlockLabel:
        return BlockLabel("layer norm", "normalization")


class RMSNorm(_Normalization):
    """Divide each example by its root mean square: y = x / √(mean(x²) + eps) · weight.

    It takes (…, *normalized_shape), and keeps that shape.

    normalized_shape    the size of the last axis, or the shape of the last few
    eps                 by default the dtype's precision
    elementwise_affine  whether to learn `weight`, which has that shape and starts at 1
    """

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float | None = None,
        elementwise_affine: bool = True,
        *,
        dtype: Any = None,
    ) -> None:
        self.normalized_shape = _sizes(normalized_shape)
        self.eps = None if eps is None else amount("eps", eps)
        self.elementwise_affine = elementwise_affine
        self._add_weights(self.normalized_shape, elementwise_affine, False, dtype)

    def forward(self, x: Operand) -> Operand:
        return rms_norm(x, self.normalized_shape, self.weight, self.eps)

    def extra_repr(self) -> str:
        affine = self.elementwise_affine
        return f"{self.normalized_shape}, eps={self.eps}, elementwise_affine={affine}"

    def block_label(self) -> BlockLabel:
        return BlockLabel("RMS norm", "normalization")


class GroupNorm(_Normalization):
    """Standardize each group of channels in each example, then scale and shift each channel:

        y = (x − mean) / √(variance + eps) · weight + bias

    It takes (batch, num_channels, …), and keeps that shape.

    num_groups  how many equal groups the channels are split into
    affine      whether to learn `weight` (γ, from 1) and `bias` (β, from 0)
    bias        with False, only `weight` is learned
    """

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        *,
        bias: bool = True,
        dtype: Any = None,
    ) -> None:
        _check_groups(num_groups, count("num_channels", num_channels))
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine = amount("eps", eps), affine
        self._add_weights(num_channels, affine, bias, dtype)

    def forward(self, x: Operand) -> Operand:
        return group_norm(x, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return f"{self.num_groups}, {self.num_channels}, eps={self.eps}, affine={self.affine}"

    def block_label(self) -> BlockLabel:
        return BlockLabel("group norm", "normalization")


class _InstanceNorm(GroupNorm):
    """A GroupNorm with a group for each channel, and by default no weights."""

    _axes: int

    def __init__(
        self, num_features: int, eps: float = 1e-5, *, affine: bool = False, dtype: Any = None
    ) -> None:
        super().__init__(num_features, num_features, eps, affine, dtype=dtype)
        self.num_features = num_features

    def forward(self, x: Operand) -> Operand:
        x = as_tensor(x)
        if x.ndim not in (self._axes + 1, self._axes + 2):
            raise ValueError(
                f"{type(self).__name__} takes {self._axes + 2} axes, or one fewer with no batch,"
                f" not shape {x.shape}"
            )
        return super().forward(x) if x.ndim == self._axes + 2 else super().forward(x[None])[0]

    def extra_repr(self) -> str:
        return f"{self.num_features}, eps={self.eps}, affine={self.weight is not None}"

    def block_label(self) -> BlockLabel:
        return BlockLabel("instance norm", "normalization")


class InstanceNorm1d(_InstanceNorm):
    """(x − mean) / √(variance + eps), for each channel of each signal on its own.

    It takes (batch, num_features, length), and keeps that shape. With `affine`, it learns a scale
    and a shift for each channel. It keeps no running statistics.
    """

    _axes = 1


class InstanceNorm2d(_InstanceNorm):
    """(x − mean) / √(variance + eps), for each channel of each image on its own.

    It takes (batch, num_features, height, width), and keeps that shape. With `affine`, it learns a
    scale and a shift for each channel. It keeps no running statistics.
    """

    _axes = 2
