"""The methods that a Value and a Tensor have alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from chalkgrad.autograd.arrays import as_array, plain
from chalkgrad.autograd.functions import formulas
from chalkgrad.autograd.methods.numpy_protocol import array_function, array_ufunc
from chalkgrad.autograd.mode import active_tracer, current_mode
from chalkgrad.autograd.node import NO_GRADIENT, Array, Node, Operand
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops import activations, arithmetic, choices, shapes, trigonometry


def method(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let `function(x, ...)` be written `x.function(...)`."""

    def call(self: Node, *args: Operand, **settings: Any) -> Operand:
        return function(self, *args, **settings)

    call.__name__, call.__doc__ = function.__name__, function.__doc__
    vars(call)["__wrapped__"] = _for_help(function)
    return call


def _for_help(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function with the arguments that help() should show. An op has only its inputs."""
    if not isinstance(function, Op):
        return function
    return (lambda self: None) if len(function.rules) == 1 else (lambda self, other: None)


class SharedMethods(Node):
    __slots__ = ()
    __hash__ = object.__hash__  # Nodes compare by value, but each is its own dictionary key.
    __array_ufunc__ = array_ufunc
    __array_function__ = array_function
    # These make `series * node` and `masked_array * node` our job.
    __pandas_priority__ = __array_priority__ = 5000

    _tensor_type: ClassVar[Any]  # Tensor, which is defined later. A Value with an array gives one.

    if TYPE_CHECKING:  # Each elementwise op of one input is made a method. These are for editors.

        def abs(self) -> Self: ...
        def acos(self) -> Self: ...
        def asin(self) -> Self: ...
        def atan(self) -> Self: ...
        def ceil(self) -> Self: ...
        def clone(self) -> Self: ...
        def cos(self) -> Self: ...
        def cosh(self) -> Self: ...
        def erf(self) -> Self: ...
        def exp(self) -> Self: ...
        def expm1(self) -> Self: ...
        def floor(self) -> Self: ...
        def gelu(self) -> Self: ...
        def log(self) -> Self: ...
        def log1p(self) -> Self: ...
        def log2(self) -> Self: ...
        def log10(self) -> Self: ...
        def neg(self) -> Self: ...
        def relu(self) -> Self: ...
        def round(self) -> Self: ...
        def sigmoid(self) -> Self: ...
        def sign(self) -> Self: ...
        def silu(self) -> Self: ...
        def sin(self) -> Self: ...
        def sinh(self) -> Self: ...
        def softplus(self) -> Self: ...
        def sqrt(self) -> Self: ...
        def step(self) -> Self: ...
        def tan(self) -> Self: ...
        def tanh(self) -> Self: ...

    add = method(arithmetic.add)
    sub = method(arithmetic.sub)
    mul = method(arithmetic.mul)
    div = method(arithmetic.div)
    pow = method(arithmetic.pow)
    maximum = method(choices.maximum)
    minimum = method(choices.minimum)
    atan2 = method(trigonometry.atan2)
    logaddexp = method(activations.logaddexp)
    reciprocal = formulas.reciprocal
    rsqrt = formulas.rsqrt
    lerp = formulas.lerp
    nan_to_num = formulas.nan_to_num
    square = arithmetic.square
    clip = clamp = choices.clip
    leaky_relu = activations.leaky_relu
    elu = activations.elu

    def where(self, condition: Operand, other: Operand) -> Operand:
        """This where the condition holds, and `other` elsewhere."""
        return choices.where(condition, self, other)

    def __neg__(self) -> Self:
        return self.neg()

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Self:
        return self.abs()

    @property
    def has_grad(self) -> bool:
        """Whether a backward pass, or the user, has given this node a gradient."""
        if tracer := current_mode().tracer:
            return tracer.gradients.has(self)
        return self._grad is not NO_GRADIENT

    def detach(self) -> Self:
        """The same numbers as a constant: no history, and no gradient flows through it."""
        constant: Self = shapes.detached(self)
        constant._forget()
        return constant

    def item(self) -> Any:
        """The one number in this node, as a plain Python number, outside the graph."""
        if tracer := current_mode().tracer:
            tracer.on_read(self)
        data = np.asarray(self._numbers)
        if data.size != 1:
            raise ValueError(
                f"a tensor of shape {data.shape} is not one number; use .tolist() or .numpy(),"
                " or reduce it with .sum(), .any() or .all()"
            )
        return data.item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self.item(), digits)

    def __float__(self) -> float:
        self._refuse_to_cut("a float")
        return float(self.item())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        self._refuse_to_cut("a NumPy array")
        return np.array(plain(self.data), dtype, copy=copy)

    def _refuse_to_cut(self, target: str) -> None:
        if self._needs_grad:
            raise TypeError(
                f"this {type(self).__name__} needs a gradient, and turning it into {target} would"
                " cut it out of the graph.\nTo print or plot the numbers, use .item() or .data.\nTo"
                " keep the gradient, use cg.exp, cg.log, … in place of math's functions, cg.stack,"
                " cg.sum or cg.mean for a list, and cg.tensor(table) in place of a DataFrame."
            )

    def __format__(self, spec: str) -> str:
        if not spec:
            return str(self)
        if np.size(self._numbers) == 1:
            return format(self.item(), spec)
        return np.array2string(self.value, separator=", ", formatter={"all": f"{{:{spec}}}".format})

    def __reduce__(self) -> tuple[Any, ...]:
        if not self.is_leaf:
            raise TypeError(
                f"cannot pickle or copy a {type(self).__name__} that has a graph behind it."
                " Copy the leaves, or call .detach() to keep only the numbers"
            )
        state = (self.value, self._grad if self.has_grad else None, self._needs_grad, self.label)
        return _restore, (type(self), *state), getattr(self, "__dict__", None)

    def _start_leaf(self, numbers: Any, source: Any, needs_grad: bool, label: str | None) -> None:
        """Start with no history, and with numbers that were taken from `source`."""
        self._start(numbers)
        self._needs_grad = needs_grad
        if label is not None:
            self.label = label
        if isinstance(source, Node) and (tracer := active_tracer()):
            tracer.on_copy(self, source)


# Pickles name this function, so it keeps its name and its arguments.
def _restore(
    kind: type[SharedMethods], data: Any, grad: Any, needs_grad: bool, label: str | None
) -> Node:
    node = object.__new__(kind)
    node._start_leaf(
        as_array(data) if isinstance(data, np.ndarray) else data, None, needs_grad, label
    )
    if grad is not None:
        node._grad = grad.copy() if isinstance(grad, np.ndarray) else grad
    return node
