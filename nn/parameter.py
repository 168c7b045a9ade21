"""Parameters: the leaves that training changes."""

from collections.abc import Iterable
from typing import Any

from chalkgrad.autograd.node import NOT_YET
from chalkgrad.autograd.tensor import Tensor


class Parameter(Tensor):
    """A tensor for a module to train. It stays one of the parameters even while it is frozen.

    >>> nn.Parameter([1.0, 2.0])
    Parameter([1., 2.], requires_grad=True)
    """

    __slots__ = ()

    def __init__(self, data: Any, requires_grad: bool = True, label: str | None = None) -> None:
        super().__init__(data, None, requires_grad, label)


class Parameters(list[Any]):
    """A list, as in micrograd, on which PyTorch's `next(model.parameters())` works too."""

    def __next__(self) -> Any:
        if not self:
            raise StopIteration
        return self.pop(0)


def clear_gradients(parameters: Iterable[Any], set_to_none: bool) -> None:
    for parameter in parameters:
        if set_to_none:
            parameter._grad = NOT_YET
        elif parameter.has_grad:
            parameter.grad = 0.0
