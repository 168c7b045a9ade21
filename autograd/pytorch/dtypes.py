"""PyTorch's other names for types. Every integer type is int64, so none wraps around."""

import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, TypeVar, cast

import numpy as np

from chalkgrad.autograd.arrays import as_dtype, bool_, float32, float64, int64
from chalkgrad.autograd.methods.tensor import TensorMethods
from chalkgrad.autograd.pytorch.devices import check_device

int32 = int16 = int8 = uint8 = int64
finfo, iinfo = np.finfo, np.iinfo
Size: Any = tuple

Init = TypeVar("Init", bound=Callable[..., None])


class _TensorType(type):
    """Calling such a class makes a Tensor, and its instances are the Tensors of its dtype."""

    dtype: np.dtype[Any]

    def __call__(cls, *data: Any, device: Any = None) -> Any:
        check_device(device)
        return from_sizes_or_entries(data, cls.dtype)

    def __instancecheck__(cls, x: Any) -> bool:
        return isinstance(x, TensorMethods) and x.dtype == cls.dtype


def from_sizes_or_entries(data: tuple[Any, ...], dtype: Any) -> Any:
    """Zeros if `data` is some whole numbers, and otherwise a tensor of its one item."""
    if all(isinstance(size, int | np.integer) for size in data):
        return TensorMethods._tensor_type(np.zeros(data or 0), dtype)
    if len(data) > 1:
        raise TypeError("give sizes, as in FloatTensor(2, 3), or one list of entries")
    if _may_be_a_shape(data[0]):
        raise TypeError(
            f"{data[0]} could mean a shape or these numbers. Unpack a shape, as in"
            " FloatTensor(*x.shape), and put entries in a list"
        )
    return TensorMethods._tensor_type(data[0], dtype)


def taking_sizes(init: Init) -> Init:
    """Let a constructor take PyTorch's `Tensor(2, 3)`, which gives zeros of that shape."""

    @wraps(init)
    def with_sizes(self: Any, *args: Any, **settings: Any) -> None:
        if len(args) > 1 and all(type(size) is int for size in args):
            args = (np.zeros(args),)
        elif args and type(self) is self._tensor_type and _may_be_a_shape(args[0]):
            raise TypeError(
                f"Tensor({args[0]}) could mean a shape or these numbers. Write cg.zeros({args[0]})"
                f" for the one, and cg.tensor({args[0]}) for the other"
            )
        init(self, *args, **settings)

    return cast(Init, with_sizes)


def _may_be_a_shape(data: Any) -> bool:
    return type(data) is tuple and all(type(size) is int for size in data)


class FloatTensor(metaclass=_TensorType):
    """A float32 tensor of the given entries, or zeros of the given sizes."""

    dtype: ClassVar[Any] = float32


class DoubleTensor(metaclass=_TensorType):
    """A float64 tensor of the given entries, or zeros of the given sizes."""

    dtype: ClassVar[Any] = float64


class LongTensor(metaclass=_TensorType):
    """An int64 tensor of the given entries, or zeros of the given sizes."""

    dtype: ClassVar[Any] = int64


class BoolTensor(metaclass=_TensorType):
    """A mask with the given entries, or False in the given sizes."""

    dtype: ClassVar[Any] = bool_


IntTensor = ByteTensor = LongTensor
TYPE_NAMES = {
    f"torch.{kind.__name__}": kind.dtype
    for kind in (FloatTensor, DoubleTensor, LongTensor, BoolTensor)
} | {"torch.IntTensor": int64, "torch.ByteTensor": int64}


def get_default_dtype() -> np.dtype[Any]:
    """The type of floats for which none is given: float64."""
    return float64


def set_default_dtype(dtype: Any) -> None:
    """Accept float64, which is always the default. For float32, warn that it stays so."""
    if as_dtype(dtype).kind != "f":
        raise TypeError(f"the default dtype is a type of float, not {dtype}")
    if as_dtype(dtype) != float64:
        warnings.warn(
            "floats always default to float64 in chalkgrad. Remove this line, or ask for float32"
            " with dtype=cg.float32, x.float() and model.float()",
            stacklevel=3,
        )
