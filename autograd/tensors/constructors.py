"""Make tensors, under PyTorch's names. Floats are float64 unless you ask otherwise."""

from collections.abc import Callable
from typing import Any, TypedDict, TypeVar, Unpack

import numpy as np

from chalkgrad.autograd.arrays import as_dtype
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.op import holds_nodes
from chalkgrad.autograd.ops.axes import whole_numbers
from chalkgrad.autograd.ops.joining import stack
from chalkgrad.autograd.ops.shapes import broadcast_to, reshape
from chalkgrad.autograd.pytorch.devices import check_device
from chalkgrad.autograd.tensor import Tensor


class Settings(TypedDict, total=False):
    """The keywords that every constructor takes."""

    dtype: Any
    requires_grad: bool
    label: str | None
    device: Any


F = TypeVar("F", bound=Callable[..., Any])


def lists_keywords(keywords: str) -> Callable[[F], F]:
    """Let help() say what a function's `**settings` are."""

    def decorate(function: F) -> F:
        function.__doc__ = f"{function.__doc__}\n\nIt also takes {keywords}."
        return function

    return decorate


_constructor = lists_keywords("`dtype`, `requires_grad` and `label`, as `cg.tensor` does")


def tensor(
    data: Any,
    dtype: Any = None,
    requires_grad: bool = False,
    label: str | None = None,
    *,
    device: Any = None,
) -> Tensor:
    """A new leaf with a copy of `data`: a number, nested lists, an array or a pandas table.

    dtype          cg.float64, cg.float32, cg.int64 or cg.bool; Python's floats give float64
    requires_grad  whether `backward()` gives it a `.grad`
    label          its name in drawings and steps, in place of your variable's

    >>> cg.tensor([1, 2], requires_grad=True)
    Tensor([1., 2.], requires_grad=True)
    """
    check_device(device)
    dtype = None if dtype is None else as_dtype(dtype)  # To Tensor, a number would be a size.
    return Tensor(list(data) if type(data) is tuple else data, dtype, requires_grad, label)


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    """`data` itself if it is a Tensor, and otherwise a Tensor of it. Nodes keep their gradients."""
    check_device(device)
    if not isinstance(data, Node):
        data = stack(data) if holds_nodes(data) else tensor(data)
    elif not isinstance(data, Tensor):
        data = reshape(data, ())
    result: Tensor = data if dtype is None else data.to(dtype)
    return result


def from_numpy(array: Any) -> Tensor:
    """A new leaf with a copy of the array."""
    return Tensor(array)


def shape_from(shape: tuple[Any, ...], size: Any) -> tuple[int, ...]:
    """Read f(2, 3), f((2, 3)) and f(size=(2, 3))."""
    if shape and size is not None:
        raise TypeError(f"the shape is given twice: as {shape} and as size={size}")
    return whole_numbers(shape if size is None else [size])


@_constructor
def zeros(*shape: Any, size: Any = None, **settings: Unpack[Settings]) -> Tensor:
    """A tensor of zeros: zeros(2, 3) or zeros((2, 3))."""
    return tensor(np.zeros(shape_from(shape, size)), **settings)


@_constructor
def ones(*shape: Any, size: Any = None, **settings: Unpack[Settings]) -> Tensor:
    """A tensor of ones: ones(2, 3) or ones((2, 3))."""
    return tensor(np.ones(shape_from(shape, size)), **settings)


@_constructor
def full(size: Any, fill_value: float, **settings: Unpack[Settings]) -> Tensor:
    """A tensor with one number in every entry."""
    return tensor(np.full(whole_numbers([size]), _plain(fill_value)), **settings)


@_constructor
def full_like(x: Operand, fill_value: float, **settings: Unpack[Settings]) -> Tensor:
    """A tensor of x's shape and dtype, with one number in every entry."""
    settings.setdefault("dtype", as_tensor(x).dtype)
    return full(np.shape(x), fill_value, **settings)


@_constructor
def zeros_like(x: Operand, **settings: Unpack[Settings]) -> Tensor:
    """Zeros of x's shape and dtype."""
    return full_like(x, 0.0, **settings)


@_constructor
def ones_like(x: Operand, **settings: Unpack[Settings]) -> Tensor:
    """Ones of x's shape and dtype."""
    return full_like(x, 1.0, **settings)


@_constructor
def eye(n: int, m: int | None = None, **settings: Unpack[Settings]) -> Tensor:
    """The identity matrix, n×n or n×m."""
    return tensor(np.eye(n, m), **settings)


@_constructor
def arange(start: Any, end: Any = None, step: Any = 1, **settings: Unpack[Settings]) -> Tensor:
    """The numbers from start up to, but not including, end. arange(n) starts at 0."""
    if step == 0:
        raise ValueError("arange needs a step that is not 0")
    bounds = (0, start) if end is None else (start, end)
    return tensor(np.arange(*map(_plain, (*bounds, step))), **settings)


@_constructor
def linspace(start: Any, end: Any, steps: int, **settings: Unpack[Settings]) -> Tensor:
    """`steps` evenly spaced numbers from start to end, both included."""
    return tensor(np.linspace(_plain(start), _plain(end), steps), **settings)


@_constructor
def logspace(
    start: Any, end: Any, steps: int, base: float = 10.0, **settings: Unpack[Settings]
) -> Tensor:
    """`base` to the power of each of linspace(start, end, steps)."""
    return tensor(np.logspace(_plain(start), _plain(end), steps, base=base), **settings)


def meshgrid(*vectors: Operand, indexing: str = "ij") -> tuple[Tensor, ...]:
    """The coordinates of each point of a grid. With indexing="xy", the first two axes swap."""
    if indexing not in ("ij", "xy"):
        raise ValueError(f'indexing is "ij" or "xy", not {indexing!r}')
    if len(vectors) == 1 and isinstance(vectors[0], list | tuple) and all(map(np.ndim, vectors[0])):
        vectors = tuple(vectors[0])  # PyTorch also takes the vectors in one list.
    lines = [as_tensor(vector) for vector in vectors]
    axes = list(range(len(lines)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    shape = [lines[axis].numel() for axis in axes]
    grids = tuple(
        broadcast_to(reshape(line, [-1 if i == axis else 1 for i in range(len(axes))]), shape)
        for line, axis in zip(lines, axes, strict=True)
    )
    for grid in grids:  # As in NumPy, a grid is not a view, and so can be written to.
        grid._view = None
    return grids


def _plain(number: Any) -> Any:
    """A bound or a fill value as a plain number. No gradient can flow through these."""
    return np.asarray(number).item() if isinstance(number, Node) else number
