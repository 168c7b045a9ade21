"""`x.add_(y)` and its kin. Each writes what `x.add(y)` gives into x, just as `x += y` does."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any
from weakref import ref

from chalkgrad.autograd.mode import enable_grad, is_grad_enabled
from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.tensors.randomness import rand, randint, randn

Method = Callable[..., Tensor]

# PyTorch has an in-place form of each of these. So do we, wherever we have the method itself.
_KEEP_THE_SHAPE = """
    abs acos addcdiv addcmul addmm asin atan atan2 ceil clamp clamp_max clamp_min clip cos cosh
    cumprod cumsum div divide eq erf exp exp2 expm1 floor floor_divide fmod ge gt index_add
    index_copy index_fill le lerp log log10 log1p log2 logical_and logical_not logical_or
    logical_xor lt masked_fill mul multiply nan_to_num ne neg pow reciprocal relu remainder round
    rsqrt scatter scatter_add sigmoid sign sin sinh sqrt square tan tanh tril triu true_divide trunc
"""
_CHANGE_THE_SHAPE = "squeeze t transpose unsqueeze"


def _add_method(method: Method) -> Method:
    setattr(Tensor, method.__name__, method)
    return method


def _write(x: Tensor, name: str, compute: Callable[[], Operand]) -> Tensor:
    result: Tensor = x._update(lambda *_: compute(), None)
    if result is not x:  # `+=` could move the name to the result, but a method can't.
        raise ValueError(
            f"{name}_ gives {result.dtype} of shape {result.shape}, which doesn't fit a tensor of"
            f" {x.dtype} and shape {x.shape}. Write x = x.{name}(…)"
        )
    return x


def _keeping_the_shape(name: str) -> Method:
    def method(self: Tensor, *args: Any, **settings: Any) -> Tensor:
        return _write(self, name, lambda: getattr(self, name)(*args, **settings))

    return method


def _adding(name: str) -> Method:
    def method(
        self: Tensor, other: Operand, scaled: Operand = None, *, alpha: Any = None
    ) -> Tensor:
        if scaled is not None:  # PyTorch's older form is add_(alpha, other).
            alpha, other = other, scaled
        return _write(self, name, lambda: getattr(self, name)(other, alpha=alpha))

    return method


def _changing_the_shape(name: str) -> Method:
    def method(self: Tensor, *args: Any, **settings: Any) -> Tensor:
        if self._needs_grad and (self.is_leaf or not is_grad_enabled()):
            raise RuntimeError(
                f"{name}_ would change the shape of a tensor that needs a gradient. Write"
                f" y = x.{name}(…)"
            )
        result = getattr(self, name)(*args, **settings)
        if result is not self:
            was_view, self._view = self._view, None
            self._write(result)
            if was_view and result._view:  # It is now a view of its old self, which has gone.
                self._view = replace(result._view, base=ref(Tensor(0)))
        return self

    return method


for _names, _make in [
    (_KEEP_THE_SHAPE, _keeping_the_shape),
    ("add sub", _adding),
    (_CHANGE_THE_SHAPE, _changing_the_shape),
]:
    for _name in filter(lambda name: hasattr(Tensor, name), _names.split()):
        _method = _make(_name)
        _method.__name__, _method.__qualname__ = f"{_name}_", f"Tensor.{_name}_"
        _method.__doc__ = f"Write the result of `{_name}` into this tensor, and return the tensor."
        vars(_method)["__wrapped__"] = getattr(Tensor, _name)  # for the arguments in help()
        _add_method(_method)


# The rest have no form that isn't in place.


@_add_method
def copy_(self: Tensor, src: Operand, non_blocking: bool = False) -> Tensor:
    """Take the entries of `src`, broadcast to this tensor's shape and cast to its type."""
    self[...] = as_tensor(src, self.dtype)
    return self


@_add_method
def fill_(self: Tensor, value: Operand) -> Tensor:
    """Put one number in every entry."""
    if not isinstance(value, Real) and as_tensor(value).shape:
        raise ValueError("fill_ takes one number. For the entries of a tensor, use copy_")
    self[...] = value
    return self


@_add_method
def zero_(self: Tensor) -> Tensor:
    """Put 0 in every entry."""
    return fill_(self, 0)


@_add_method
def fill_diagonal_(self: Tensor, fill_value: Operand) -> Tensor:
    """Put one number in every entry whose indices are all the same."""
    self[(list(range(min(self.shape))),) * self.ndim] = fill_value
    return self


@_add_method
def normal_(self: Tensor, mean: float = 0.0, std: float = 1.0, *, generator: Any = None) -> Tensor:
    """Fill with draws from a normal distribution."""
    if std < 0:
        raise ValueError(f"a standard deviation can't be negative, but std is {std}")
    self[...] = mean + std * randn(self.shape, generator=generator)
    return self


@_add_method
def uniform_(self: Tensor, low: float = 0.0, to: float = 1.0, *, generator: Any = None) -> Tensor:
    """Fill with draws from the uniform distribution between two bounds."""
    if to < low:
        raise ValueError(f"uniform_ takes the lower bound first, but got {low} and then {to}")
    self[...] = low + (to - low) * rand(self.shape, generator=generator)
    return self


@_add_method
def bernoulli_(self: Tensor, p: Operand = 0.5, *, generator: Any = None) -> Tensor:
    """Fill with 1 at probability p, and otherwise with 0."""
    if isinstance(p, Real) and not 0 <= float(p) <= 1:
        raise ValueError(f"a probability lies between 0 and 1, but p is {p}")
    return copy_(self, rand(self.shape, generator=generator) < p)


@_add_method
def random_(self: Tensor, low: int, to: int | None = None, *, generator: Any = None) -> Tensor:
    """Fill with integers from `low` up to, but not including, `to`. random_(n) starts at 0."""
    bounds = (0, low) if to is None else (low, to)
    return copy_(self, randint(*bounds, self.shape, generator=generator))


@_add_method
def detach_(self: Tensor) -> Tensor:
    """Become a constant. The ops that have already used this tensor keep its history."""
    if self.is_leaf:
        return self.requires_grad_(False)
    constant, self._view = self.detach(), None
    with enable_grad():
        return self._write(constant)
