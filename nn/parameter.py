"""Parameters: the leaves that training changes."""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np

from chalkgrad.autograd.arrays import as_array, float64
from chalkgrad.autograd.mode import active_tracer
from chalkgrad.autograd.node import NO_GRADIENT, Node, Shape
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.tensors.generators import generator
from chalkgrad.autograd.transforms.variables import is_in_transform
from chalkgrad.autograd.value import Value


class Parameter(Tensor):
    """A tensor for a module to train. Keep it in an attribute, and `parameters()` will list it.

    It starts from the numbers in `data`. With requires_grad=False it is frozen, but is still one of
    the parameters. `label` is its name in figures.

    >>> nn.Parameter([1.0, 2.0])
    Parameter([1., 2.], requires_grad=True)
    """

    __slots__ = ()

    def __init__(self, data: Any, requires_grad: bool = True, label: str | None = None) -> None:
        is_cut = isinstance(data, Node) and not requires_grad and data.requires_grad
        super().__init__(data.detach() if is_cut else data, None, requires_grad, label)


class UninitializedParameter(Parameter):
    """A lazy layer's parameter before the first call, when it has no shape and no numbers."""

    __slots__ = ()

    def refuse(self, *args: Any) -> NoReturn:
        raise ValueError(
            "this parameter of a lazy layer has no numbers yet. Call the model on one batch first"
        )

    _lend = numel = __setitem__ = refuse

    def __repr__(self) -> str:
        return "<UninitializedParameter>"


class Parameters(list[Any]):
    """What `parameters()`, `modules()` and the like return.

    It is a list, as in micrograd, on which PyTorch's `next(model.parameters())` works too.
    """

    def __next__(self) -> Any:
        if not self:
            raise StopIteration
        return self.pop(0)


def as_parameter(name: str, given: Any) -> Tensor | None:
    """What is put in a parameter's place by hand must still be trained and saved."""
    if given is None or isinstance(given, Parameter):
        return given
    tensor = as_tensor(given)
    if not tensor.is_leaf and not is_in_transform():
        raise TypeError(
            f"{name} is a parameter, and the result of an op in its place would be neither trained"
            f" nor saved. To update it, write {name}.data -= …; to compute with a tied or derived"
            " weight, do so in forward, for example with F.linear"
        )
    return tensor if tensor.requires_grad else Parameter(tensor)


def is_leaf_value(x: Any) -> bool:
    """Whether x was made by Value(…), even if it is frozen now."""
    # A result from under no_grad has no op either, but unlike a leaf it has edge slots.
    return isinstance(x, Value) and x.op is None and (x.requires_grad or not hasattr(x, "_a"))


def is_trainable_leaf(x: Any) -> bool:
    return isinstance(x, Node) and x.op is None and x.requires_grad


def clear_gradients(parameters: Iterable[Any], set_to_none: bool) -> None:
    tracer = active_tracer()
    for parameter in parameters:
        if set_to_none and tracer:
            tracer.gradients.clear(parameter)
        elif set_to_none:
            parameter._grad = NO_GRADIENT
        elif parameter.has_grad:
            parameter.grad = 0.0


def set_data(node: Node, numbers: Any) -> None:
    """Give a leaf new numbers that nothing else holds. Recorded graphs keep the old ones."""
    if isinstance(node, Tensor):
        node._replace(np.asarray(numbers, node._numbers.dtype))
    else:
        node.data = float(numbers)


def dtype_of(node: Node) -> np.dtype[Any]:
    return node.dtype if isinstance(node, Tensor) else float64


def uniform_parameter(shape: Shape, bound: float, dtype: Any) -> Parameter:
    """Starting weights, drawn uniformly from ±bound."""
    return Parameter(as_array(generator().uniform(-bound, bound, shape), dtype))
