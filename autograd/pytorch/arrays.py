"""`.data` and `.grad` are NumPy arrays that also answer to a Tensor's methods, such as `zero_`.

Where NumPy has the same name and accepts the arguments, its meaning holds. Any other call runs on
a Tensor of the entries, and what that writes is copied back into the array.
"""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import numbers_of
from chalkgrad.autograd.diagnosis import warn
from chalkgrad.autograd.mode import no_grad
from chalkgrad.autograd.pytorch.missing import lacking
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.storage import Storage


def _tensor_method(numbers: Any, name: str) -> Any:
    if name.startswith("_") or not callable(getattr(Tensor, name, None)):
        message = f"'numpy.{type(numbers).__mro__[1].__name__}' object has no attribute {name!r}"
        if hasattr(Tensor, name):  # an attribute of the node, such as `grad`
            raise AttributeError(message)
        raise lacking("Tensor", name, Tensor, message)
    return partial(_call_as_tensor, numbers, name)


def _call_as_tensor(array: Any, name: str, /, *args: Any, **settings: Any) -> Any:
    tensor = Tensor(array)
    if name.endswith("_"):
        with no_grad():
            getattr(tensor, name)(*args, **settings)
        if tensor.shape != array.shape or tensor.requires_grad or isinstance(array, np.generic):
            return tensor
        if tensor._writes:
            array[...] = tensor.value
        return array
    result = getattr(tensor, name)(*args, **settings)
    if type(result) in (tuple, list):
        return type(result)(_in_same_memory(part, tensor, array) for part in result)
    return _in_same_memory(result, tensor, array)


def _in_same_memory(result: Any, tensor: Tensor, array: Any) -> Any:
    """A view of `tensor` is taken again from `array`, so that `p.data.t().zero_()` reaches p."""
    if result is tensor:
        return array
    steps = result._view.steps() if isinstance(result, Tensor) and result._view else []
    if not steps or steps[0].base() is not tensor:
        return result
    for step in steps:
        array = step.part_of(array)
    return array.view(TensorArray) if type(array) is np.ndarray else array


class _CallableSize(int):
    shape: tuple[int, ...]

    def __call__(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)


class TensorArray(np.ndarray[Any, Any]):
    """A NumPy array that also has a Tensor's methods, as `.data` and `.grad` do in PyTorch."""

    __slots__ = ()
    __getattr__ = _tensor_method
    __array_priority__ = 1.0  # so that joining such arrays gives another
    requires_grad = False

    @property
    def data(self) -> Any:
        """The array itself, as in `p.grad.data.zero_()`. For the buffer, use `memoryview`."""
        return self

    @data.setter
    def data(self, entries: Any) -> None:
        if entries is not self:
            self[...] = numbers_of(entries)

    @property
    def size(self) -> int:
        """The number of entries, as in NumPy. Calling it gives the shape, as in PyTorch."""
        size = _CallableSize(self.numpy().size)
        size.shape = self.shape
        return size

    def numpy(self) -> Any:
        """The same memory, as a plain array."""
        return np.asarray(self)

    def __array_wrap__(self, array: Any, context: Any = None, is_scalar: bool = False, /) -> Any:
        # For a subclass, NumPy would give a sum as an array with no axes, and not as a number.
        if is_scalar:
            return array[()]
        return array if array is self else _view(array, TensorArray)

    def __repr__(self) -> str:
        return repr(self.numpy())

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.numpy().__reduce_ex__(protocol)


_view = np.ndarray.view
ARRAY_TYPES = (np.ndarray, TensorArray)  # Unlike other subclasses, ours computes as NumPy does.


def _number_type(base: Any) -> type:
    """NumPy's float with a Tensor's methods, for `(p.grad.std() / p.data.std()).log10()`."""

    def keeping_methods(name: str) -> Callable[..., Any]:
        return lambda *numbers: _with_methods(getattr(base, name)(*numbers))

    stems = ("add", "sub", "mul", "truediv", "pow")
    names = [f"__{side}{stem}__" for stem in stems for side in ("", "r")]
    members = {name: keeping_methods(name) for name in names}
    return type(base.__name__, (base,), {"__getattr__": _tensor_method, **members})


_NUMBER_TYPES = {base: _number_type(base) for base in (np.float32, np.float64)}


def _with_methods(x: Any) -> Any:
    return _NUMBER_TYPES[type(x)](x) if type(x) in _NUMBER_TYPES else x


def _warn_of_two_meanings(name: str, args: tuple[Any, ...]) -> None:
    """NumPy has accepted these integers, and PyTorch would read them in another way."""
    if name in ("max", "min") and len(args) == 1:
        ours, theirs = f"{name}(axis={args[0]})", f"{name}(dim={args[0]}), with indices,"
    elif name == "repeat" and len(args) == 2:
        ours, theirs = f"repeat({args[0]}, axis={args[1]})", f"tile{args}"
    elif name == "transpose" and args == (0, 1):
        ours, theirs = f"transpose({args}), which changes nothing,", "t()"
    else:
        return
    warn(
        f".data and .grad are NumPy arrays, so this {name} has NumPy's meaning. Write {ours} for"
        f" that, or {theirs} for PyTorch's",
        UserWarning,
    )


def _numpy_first(name: str) -> Callable[..., Any]:
    of_numpy = getattr(np.ndarray, name)

    @wraps(of_numpy)
    def call(self: TensorArray, *args: Any, **settings: Any) -> Any:
        try:
            result = of_numpy(self, *args, **settings)
        except TypeError:  # as for sum(dim=0)
            pass
        except ValueError:  # as for view(2, 3) and transpose(1, 2)
            if len(args) < 2 or settings or any(type(x) is not int for x in args):
                raise
        else:
            if args and not settings and all(type(x) is int for x in args):
                _warn_of_two_meanings(name, args)
            return _with_methods(result)
        return _call_as_tensor(self, name, *args, **settings)

    return call


for _name, _member in vars(np.ndarray).items():
    if _name[0] != "_" and callable(_member) and hasattr(Tensor, _name):
        setattr(TensorArray, _name, _numpy_first(_name))

Storage._array_type = TensorArray
