"""Convolutional layers, and their transposes."""

from math import prod
from typing import Any

from chalkgrad.autograd.node import Operand, Shape
from chalkgrad.autograd.ops.convolution import conv, conv_transpose
from chalkgrad.autograd.ops.windows import window_of
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.nn.arguments import count, one_of
from chalkgrad.nn.layers.padding import COPYING_MODES, pad
from chalkgrad.nn.layers.windows import Sizes, channels_of, per_axis, setting
from chalkgrad.nn.module import Module
from chalkgrad.nn.module.labels import BlockLabel, setting_text, window_text
from chalkgrad.nn.parameter import uniform_parameter


def _operands(
    axes: int, input: Operand, weight: Operand, bias: Operand, groups: int, is_transposed: bool
) -> list[Tensor]:
    """The input, the weight and the bias if there is one, once they are known to fit."""
    name = "conv_transpose" if is_transposed else "conv"
    weight = weight if isinstance(weight, Tensor) else as_tensor(weight)
    x = channels_of(input, axes, name, may_be_plain=weight.ndim == axes)
    # `first` and `second` are the lengths of the weight's two channel axes.
    if weight.ndim == x.ndim == axes:
        first, second, channels = 1, 1, 1
    elif weight.ndim == axes + 2:
        first, second, channels = weight.shape[0], weight.shape[1], x.shape[-axes - 1]
    else:
        order = "in_channels, out_channels" if is_transposed else "out_channels, in_channels"
        raise ValueError(
            f"{name}{axes}d takes a weight of shape ({order}, *kernel_size), not {weight.shape}"
        )
    if first % count("groups", groups):
        raise ValueError(f"{first} channels can't be split into {groups} equal groups")
    inputs, outputs = (first, second * groups) if is_transposed else (second * groups, first)
    if channels != inputs:
        raise ValueError(
            f"this layer takes {inputs} channel{'s' * (inputs > 1)}, but the input of shape"
            f" {x.shape} has {channels}. {_channel_advice(x, axes, inputs)}"
        )
    if bias is None:
        return [x, weight]
    bias = bias if isinstance(bias, Tensor) else as_tensor(bias)
    if bias.ndim > 1 or bias.numel() != outputs:
        raise ValueError(f"the bias needs the shape ({outputs},), not {bias.shape}")
    return [x, weight, bias]


def _channel_advice(x: Tensor, axes: int, inputs: int) -> str:
    if x.ndim == axes + 1 and inputs == 1:
        return "If its first axis counts the examples, add the channels' axis with x.unsqueeze(1)"
    if x.shape[-1] == inputs:
        order = (*range(x.ndim - axes - 1), x.ndim - 1, *range(x.ndim - axes - 1, x.ndim - 1))
        return f"If its channels come last, move them with x.permute{order}"
    return f"The channels are counted by axis {x.ndim - axes - 1}"


def _settings(size: Shape, stride: Any, padding: Any, dilation: Any, groups: int) -> dict[str, Any]:
    return {
        "size": size,
        "stride": setting("stride", stride, len(size)),
        "padding": setting("padding", padding, len(size), 0),
        "dilation": setting("dilation", dilation, len(size)),
        "groups": int(groups),
    }


def _margins(size: Shape, stride: Any, padding: Any, dilation: Any) -> list[tuple[int, int]]:
    """The padding before and after each axis. With "same", an odd one out goes after."""
    if not isinstance(padding, str) or padding == "valid":
        widths = per_axis("padding", 0 if padding == "valid" else padding, len(size), 0)
        return [(width, width) for width in widths]
    if padding != "same":
        raise ValueError(f'padding is a number, a tuple, "same" or "valid", not {padding!r}')
    if setting("stride", stride, len(size)) != 1:
        raise ValueError('padding="same" needs a stride of 1; give the padding as a number')
    spans = window_of(size, dilation=setting("dilation", dilation, len(size))).spans()
    return [((span - 1) // 2, span // 2) for span in spans]


def _convolve(
    axes: int,
    input: Operand,
    weight: Operand,
    bias: Operand,
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: int,
    padding_mode: str = "zeros",
) -> Operand:
    x, weight, *rest = _operands(axes, input, weight, bias, groups, is_transposed=False)
    size = weight.shape[-axes:]
    if isinstance(padding, str) or padding_mode != "zeros":
        margins = _margins(size, stride, padding, dilation)
        padding = [before for before, _ in margins]
        # The op itself only pads with zeros, and equally on both sides.
        if padding_mode != "zeros" or any(before != after for before, after in margins):
            mode = "constant" if padding_mode == "zeros" else padding_mode
            x, padding = pad(x, [width for pair in margins[::-1] for width in pair], mode), 0
    return conv(x, weight, *rest, **_settings(size, stride, padding, dilation, groups))


def _convolve_transposed(
    axes: int,
    input: Operand,
    weight: Operand,
    bias: Operand,
    stride: Any,
    padding: Any,
    output_padding: Any,
    groups: int,
    dilation: Any,
) -> Operand:
    y, weight, *rest = _operands(axes, input, weight, bias, groups, is_transposed=True)
    settings = _settings(weight.shape[-axes:], stride, padding, dilation, groups)
    window = window_of(*[settings[name] for name in ("size", "stride", "padding", "dilation")])
    lengths = []
    zeros_after: list[int] = []  # widths for `pad`, from the last axis backwards
    for axis, extra in enumerate(per_axis("output_padding", output_padding, axes, 0)):
        step = window.stride[axis]
        if extra >= max(step, window.dilation[axis]):
            raise ValueError(f"output_padding {extra} must be less than the stride or the dilation")
        uncut = (y.shape[axis - axes] - 1) * step + window.spans()[axis]
        lengths.append(uncut - 2 * window.padding[axis] + extra)
        zeros_after = [0, extra // step, *zeros_after]
    if min(lengths) < 1:
        raise ValueError(f"padding {padding} leaves no output for an input of shape {y.shape}")
    if any(zeros_after):  # The output has room for more windows than the input has entries.
        y = pad(y, zeros_after)
    return conv_transpose(y, weight, *rest, lengths=tuple(lengths), **settings)


def conv1d(
    input: Operand,
    weight: Operand,
    bias: Operand = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Operand:
    """Slide kernels along signals: y[o, i] = bias[o] + Σ weight[o, c, u] · x[c, i·stride + u].

    input   (examples, in_channels, length), or one example without the first axis
    weight  (out_channels, in_channels / groups, kernel_size)
    bias    (out_channels,), or None

    The result is (examples, out_channels, new length). The input and the weight may also both be
    plain vectors. The other arguments and the new length are as for `conv2d`.

    >>> F.conv1d([1.0, 4.0, 9.0, 16.0], [-1.0, 1.0])
    Tensor([3., 5., 7.])
    """
    return _convolve(1, input, weight, bias, stride, padding, dilation, groups)


def conv2d(
    input: Operand,
    weight: Operand,
    bias: Operand = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Operand:
    """Slide kernels over images. Each output is the sum of one window times one kernel:

        y[o, i, j] = bias[o] + Σ weight[o, c, u, v] · x[c, i·stride + u, j·stride + v]

    The sum is over the input channels c and the kernel's entries u, v. The kernel is not flipped.

    input     (examples, in_channels, height, width), or one example without the first axis
    weight    (out_channels, in_channels / groups, kernel height, kernel width)
    bias      (out_channels,), or None
    stride    how far the window moves at each step
    padding   the width of a border of zeros; or "same" to keep the size, or "valid" for none
    dilation  how far apart the entries of a window lie
    groups    split the channels into this many groups, and convolve each by itself

    `stride`, `padding` and `dilation` are each one number, or a pair for (height, width). The
    result is (examples, out_channels, new height, new width), where a length n becomes
    ⌊(n + 2·padding − dilation·(kernel size − 1) − 1) / stride⌋ + 1. As on the board, the input and
    the weight may also both be plain matrices.

    >>> F.conv2d([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], [[1.0, 0.0], [0.0, 1.0]])
    Tensor([[6., 8.]])
    """
    return _convolve(2, input, weight, bias, stride, padding, dilation, groups)


def conv_transpose1d(
    input: Operand,
    weight: Operand,
    bias: Operand = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Operand:
    """The transpose of `conv1d`: each input adds a scaled copy of the kernel to the output.

    It maps (examples, in_channels, length) to (examples, out_channels, new length), with a weight
    of shape (in_channels, out_channels / groups, kernel_size). The other arguments and the new
    length are as for `conv_transpose2d`.

    >>> F.conv_transpose1d([1.0, 10.0], [1.0, 2.0], stride=2)
    Tensor([ 1.,  2., 10., 20.])
    """
    settings = (stride, padding, output_padding, groups, dilation)
    return _convolve_transposed(1, input, weight, bias, *settings)


def conv_transpose2d(
    input: Operand,
    weight: Operand,
    bias: Operand = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Operand:
    """The transpose of `conv2d`: each input adds a scaled copy of the kernel to the output.

    input           (examples, in_channels, height, width), or one example without the first axis
    weight          (in_channels, out_channels / groups, kernel height, kernel width)
    bias            (out_channels,), or None
    stride          how far apart the copies lie
    padding         how much is cut off each side of the output
    output_padding  how much is added back at the bottom and the right

    `groups` and `dilation` are as for `conv2d`. The result is (examples, out_channels, new height,
    new width), where a length n becomes
    (n − 1)·stride − 2·padding + dilation·(kernel size − 1) + 1 + output_padding.
    """
    settings = (stride, padding, output_padding, groups, dilation)
    return _convolve_transposed(2, input, weight, bias, *settings)


class _Convolution(Module):
    """The settings and the weights, which convolutions and their transposes share."""

    axes: int
    is_transposed = False
    padding_mode = "zeros"
    output_padding: Shape = ()
    _parameter_names = ("weight", "bias")

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes,
        padding: Any,
        dilation: Sizes,
        groups: int,
        bias: bool,
        dtype: Any,
    ) -> None:
        self.in_channels = count("in_channels", in_channels)
        self.out_channels = count("out_channels", out_channels)
        self.kernel_size = per_axis("kernel_size", kernel_size, self.axes)
        self.stride = per_axis("stride", stride, self.axes)
        self.dilation = per_axis("dilation", dilation, self.axes)
        self.groups = count("groups", groups)
        is_word = isinstance(padding, str) and not self.is_transposed
        self.padding = padding if is_word else per_axis("padding", padding, self.axes, 0)
        _margins(self.kernel_size, stride, padding, dilation)  # to refuse a wrong padding early

        channels = (self.out_channels, self.in_channels)
        if any(n % groups for n in channels):
            raise ValueError(f"groups={groups} must divide both {in_channels} and {out_channels}")
        first, second = channels[::-1] if self.is_transposed else channels
        shape = (first, second // groups, *self.kernel_size)
        bound = prod(shape[1:]) ** -0.5
        self.weight = uniform_parameter(shape, bound, dtype)
        self.bias = uniform_parameter((self.out_channels,), bound, dtype) if bias else None

    def extra_repr(self) -> str:
        unusual = {
            "padding": any(self.padding),
            "dilation": max(self.dilation) > 1,
            "output_padding": any(self.output_padding),
            "groups": self.groups > 1,
            "padding_mode": self.padding_mode != "zeros",
        }
        names = ["kernel_size", "stride", *[name for name in unusual if unusual[name]]]
        settings = [f"{name}={getattr(self, name)}" for name in names]
        settings += ["bias=False"] * (self.bias is None)
        return ", ".join([f"{self.in_channels}, {self.out_channels}", *settings])

    def block_label(self) -> BlockLabel:
        name = "transposed\nconv" if self.is_transposed else "conv"
        text = f"{window_text(name, self.kernel_size, self.axes)}, {self.out_channels}"
        for option in ("stride", "dilation", "groups"):
            text += setting_text(option, getattr(self, option))
        return BlockLabel(text, "convolution")


class _Conv(_Convolution):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        *,
        dtype: Any = None,
    ) -> None:
        one_of("padding_mode", padding_mode, "zeros", *COPYING_MODES)
        window = (kernel_size, stride, padding, dilation)
        super().__init__(in_channels, out_channels, *window, groups, bias, dtype)
        self.padding_mode = padding_mode

    def forward(self, x: Operand) -> Operand:
        settings = (self.stride, self.padding, self.dilation, self.groups, self.padding_mode)
        return _convolve(self.axes, x, self.weight, self.bias, *settings)


class Conv1d(_Conv):
    """Slide `out_channels` learned kernels along signals:

        y[o, i] = bias[o] + Σ weight[o, c, u] · x[c, i·stride + u]

    It maps (examples, in_channels, length) to (examples, out_channels, new length). `weight` has
    the shape (out_channels, in_channels / groups, kernel_size). The arguments and the new length
    are as for `Conv2d`.

    >>> nn.Conv1d(3, 8, kernel_size=5)(cg.zeros(2, 3, 20)).shape
    (2, 8, 16)
    """

    axes = 1


class Conv2d(_Conv):
    """Slide `out_channels` learned kernels over images:

        y[o, i, j] = bias[o] + Σ weight[o, c, u, v] · x[c, i·stride + u, j·stride + v]

    The sum is over the input channels c and the kernel's entries u, v. It maps (examples,
    in_channels, height, width) to (examples, out_channels, new height, new width), where a length n
    becomes ⌊(n + 2·padding − dilation·(kernel_size − 1) − 1) / stride⌋ + 1.

    kernel_size   the size of a window. This and the next three are a number, or (height, width).
    stride        how far the window moves at each step
    padding       the width of a border; or "same" to keep the size, or "valid" for none
    dilation      how far apart the entries of a window lie
    groups        split the channels into this many groups, and convolve each by itself
    bias          whether to add a learned number to each output channel
    padding_mode  what fills the border: "zeros", "reflect", "replicate" or "circular"

    `weight` has the shape (out_channels, in_channels / groups, *kernel_size). It and the bias start
    uniform in ±1/√m, where m is the number of entries in weight[0].

    >>> nn.Conv2d(3, 8, kernel_size=3, padding=1)(cg.zeros(5, 3, 28, 28)).shape
    (5, 8, 28, 28)
    """

    axes = 2


class _ConvTranspose(_Convolution):
    is_transposed = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        *,
        dtype: Any = None,
    ) -> None:
        window = (kernel_size, stride, padding, dilation)
        super().__init__(in_channels, out_channels, *window, groups, bias, dtype)
        self.output_padding = per_axis("output_padding", output_padding, self.axes, 0)

    def forward(self, x: Operand) -> Operand:
        settings = (self.stride, self.padding, self.output_padding, self.groups, self.dilation)
        return _convolve_transposed(self.axes, x, self.weight, self.bias, *settings)


class ConvTranspose1d(_ConvTranspose):
    """The transpose of a Conv1d: each input adds a scaled copy of the kernel to the output.

    It maps (examples, in_channels, length) to (examples, out_channels, new length). With a stride
    above 1, it makes signals longer. The arguments and the new length are as for `ConvTranspose2d`.
    """

    axes = 1


class ConvTranspose2d(_ConvTranspose):
    """The transpose of a Conv2d: each input adds a scaled copy of the kernel to the output.

    It maps (examples, in_channels, height, width) to (examples, out_channels, new height, new
    width), where a length n becomes
    (n − 1)·stride − 2·padding + dilation·(kernel_size − 1) + 1 + output_padding.

    stride          how far apart the copies lie; above 1, it makes images larger
    padding         how much is cut off each side of the output
    output_padding  how much is added back at the bottom and the right

    The other arguments are as for `Conv2d`. `weight` has the shape (in_channels,
    out_channels / groups, *kernel_size).

    >>> nn.ConvTranspose2d(8, 3, kernel_size=2, stride=2)(cg.zeros(5, 8, 4, 4)).shape
    (5, 3, 8, 8)
    """

    axes = 2
