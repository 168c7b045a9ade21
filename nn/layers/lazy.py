"""Layers that learn the size of their input from their first call."""

from collections.abc import Mapping
from contextlib import ExitStack
from math import prod
from typing import Any, ClassVar

import numpy as np

from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.generators import Bookmark
from chalkgrad.nn.arguments import shape_of
from chalkgrad.nn.layers.convolutions import Conv1d, Conv2d
from chalkgrad.nn.layers.dense import Linear
from chalkgrad.nn.layers.normalization import BatchNorm1d, BatchNorm2d
from chalkgrad.nn.layers.windows import Sizes
from chalkgrad.nn.module import Module
from chalkgrad.nn.parameter import Parameter, UninitializedParameter, set_data


class Lazy(Module):
    """List this before an ordinary layer, whose first argument is then left to the first call.

    The parameters exist from the start and are filled in later, so an optimizer can have them.
    """

    _size_name: ClassVar[str]  # the attribute that holds the first argument
    _input_axis: ClassVar[int]  # the axis of the input that has that size

    def __init__(self, smallest: int, *args: Any, **kwargs: Any) -> None:
        """Build the layer at the smallest size that it takes, which checks the other arguments."""
        bookmark = Bookmark()
        self._ordinary_class().__init__(self, smallest, *args, **kwargs)
        bookmark.rewind()  # A seed then gives the weights that the ordinary layer would get.
        self._arguments = _Arguments(self, smallest, args, kwargs)
        self._empty()

    def _ordinary_class(self) -> Any:
        classes = type(self).__mro__
        return classes[classes.index(Lazy) + 1]

    def _empty(self) -> None:
        vars(self)[self._size_name] = 0
        for parameter in self.parameters(recurse=False):
            set_data(parameter, np.empty(0))
            parameter.__class__ = UninitializedParameter

    def forward(self, x: Operand) -> Operand:
        ordinary = self._ordinary_class()
        if "_arguments" in vars(self):
            self._fill(self._size_of(x))
        return ordinary.forward(self, x)

    def _size_of(self, x: Operand) -> int:
        if tracer := active_tracer():
            tracer.on_setup()
        shape = shape_of(x)
        if not -len(shape) <= self._input_axis < len(shape):
            raise ValueError(
                f"{type(self).__name__} reads {self._size_name} from axis {self._input_axis} of its"
                f" input, but that has shape {shape}"
            )
        return shape[self._input_axis]

    def _fill(self, size: int) -> None:
        """Take the starting weights of an ordinary layer of this size, and become one."""
        ordinary = self._ordinary_class()
        layer = ordinary(size, *self._arguments.args, **self._arguments.kwargs)
        for name, start in layer._own_parameters() + layer._own_buffers():
            own = getattr(self, name)
            if isinstance(own, UninitializedParameter):
                own.__class__ = Parameter  # type: ignore[assignment]
            elif isinstance(own, Parameter) or not isinstance(own, Tensor):
                continue  # The user has put a weight of their own there.
            set_data(own, start.value)
        vars(self)[self._size_name] = size
        del self._arguments
        if type(self).__module__.startswith("chalkgrad."):  # A user's subclass keeps its methods.
            self.__class__ = ordinary

    def _before_loading(self, saved: Mapping[str, Any], prefix: str, undo: ExitStack) -> None:
        arguments = vars(self).get("_arguments")
        if arguments and (size := arguments.size_in(saved, prefix)):
            undo.callback(self._empty)
            undo.callback(vars(self).update, _arguments=arguments)
            undo.callback(setattr, self, "__class__", type(self))
            self._fill(size)


class _Arguments:
    """How to build the layer once its size is known."""

    def __init__(self, layer: Module, smallest: int, args: Any, kwargs: Any) -> None:
        self.args, self.kwargs, self._smallest = args, kwargs, smallest
        self._entries = [(name, prod(x.shape)) for name, x in layer.state_dict().items()]

    def size_in(self, saved: Mapping[str, Any], prefix: str) -> int:
        """The size that saved weights are for, or 0. The first tensor grows in step with it."""
        if not self._entries:
            return 0
        name, entries = self._entries[0]
        if prefix + name not in saved:
            return 0
        return self._smallest * (prod(shape_of(saved[prefix + name])) // entries)


class LazyLinear(Lazy, Linear):
    """A `Linear` that takes `in_features` from its first input, or from `load_state_dict`.

    >>> layer = nn.LazyLinear(2)
    >>> layer(cg.zeros(5, 3)).shape
    (5, 2)
    >>> layer
    Linear(in_features=3, out_features=2, bias=True)
    """

    _size_name, _input_axis = "in_features", -1

    def __init__(self, out_features: int, bias: bool = True, *, dtype: Any = None) -> None:
        super().__init__(1, out_features, bias, dtype=dtype)


class _LazyConv(Lazy):
    _size_name = "in_channels"

    def __init__(
        self,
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
        window = (kernel_size, stride, padding, dilation)
        super().__init__(groups, out_channels, *window, groups, bias, padding_mode, dtype=dtype)


class LazyConv1d(_LazyConv, Conv1d):
    """A `Conv1d` that takes `in_channels` from its first input. The rest is the same."""

    _input_axis = -2


class LazyConv2d(_LazyConv, Conv2d):
    """A `Conv2d` that takes `in_channels` from its first input. The rest is the same."""

    _input_axis = -3


class _LazyBatchNorm(Lazy):
    _size_name, _input_axis = "num_features", 1

    def __init__(
        self,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        *,
        bias: bool = True,
        dtype: Any = None,
    ) -> None:
        super().__init__(1, eps, momentum, affine, track_running_stats, bias=bias, dtype=dtype)


class LazyBatchNorm1d(_LazyBatchNorm, BatchNorm1d):
    """A `BatchNorm1d` that takes `num_features` from its first input. The rest is the same."""


class LazyBatchNorm2d(_LazyBatchNorm, BatchNorm2d):
    """A `BatchNorm2d` that takes `num_features` from its first input. The rest is the same."""
