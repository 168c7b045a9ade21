"""A Value's numbers, comparisons and conversions."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from chalkgrad.autograd.methods.shared import SharedMethods, method
from chalkgrad.autograd.mode import active_tracer, current_mode
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops import choices, steps


def _comparison(op: Elementwise) -> Callable[[Any, Any], Any]:
    def compare(self: Node, other: Any) -> Any:
        if not isinstance(other, (Node, float, Real, np.ndarray, np.bool_)):
            return NotImplemented
        # A tracer needs the answer as a node, as it may be different in the next call.
        if active_tracer() or not isinstance(other, (ScalarMethods, float, Real)):
            return op(self, other)
        return bool(op.on_floats(self._numbers, getattr(other, "_numbers", other)))

    return compare


class ScalarMethods(SharedMethods):
    __slots__ = ()
    shape: tuple[()] = ()
    ndim = 0

    @property
    def data(self) -> Any:
        """The number. Writing to it changes this Value, but no recorded op."""
        if tracer := current_mode().tracer:
            tracer.on_read(self)
        return self._numbers

    @data.setter
    def data(self, data: Any) -> None:
        if tracer := current_mode().tracer:
            tracer.on_write(self, is_recorded=False)
        if self.op is not None:
            self._call = self.call  # The Call keeps the result that the op gave.
        self._numbers = float(data) if type(data) is float or _is_number(data) else data

    @property
    def value(self) -> Any:
        """The same as `.data`, to read only."""
        return self.data

    @property
    def grad(self) -> Any:
        """The gradient, which starts at 0."""
        if tracer := current_mode().tracer:
            gradient = tracer.gradients.get(self)
            return 0.0 if gradient is None else gradient
        return self._grad

    @grad.setter
    def grad(self, grad: Any) -> None:
        if tracer := current_mode().tracer:
            tracer.gradients.set(self, grad)
        else:
            self._grad = grad

    @property
    def requires_grad(self) -> bool:
        """Whether `backward` gives this Value a gradient."""
        return self._needs_grad

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        self._needs_grad = bool(wanted)

    __floordiv__, __mod__ = method(steps.floor_divide), method(steps.remainder)

    def __rfloordiv__(self, other: Operand) -> Operand:
        return steps.floor_divide(other, self)

    def __rmod__(self, other: Operand) -> Operand:
        return steps.remainder(other, self)

    __lt__, __le__ = _comparison(choices.less), _comparison(choices.less_equal)
    __gt__, __ge__ = _comparison(choices.greater), _comparison(choices.greater_equal)
    __eq__, __ne__ = _comparison(choices.equal), _comparison(choices.not_equal)
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        label = "" if self.label is None else f", label={self.label!r}"
        return f"Value(data={self._numbers}, grad={self._grad}{label})"


def as_float(data: Any) -> float:
    """The number for a new Value."""
    if type(data) is float:
        return data
    if isinstance(data, str | bytes | complex) or not hasattr(data, "__float__") or np.ndim(data):
        hint = "; for several, use cg.tensor" if isinstance(data, list | np.ndarray) else ""
        raise TypeError(f"a Value holds one real number, not {data!r:.40}{hint}")
    if isinstance(data, SharedMethods):
        data._refuse_to_cut("a new leaf")
        return float(data._numbers)
    return float(data)


def as_scalars(args: Sequence[Operand]) -> list[Operand] | None:
    """The operands as Values and Python's numbers, or None if one of them is something else."""
    if not all(isinstance(x, ScalarMethods) or _is_number(x) for x in args):
        return None
    return [x if isinstance(x, ScalarMethods) or type(x) is int else float(x) for x in args]


def _is_number(x: Any) -> bool:
    return isinstance(x, (Real, np.bool_)) or (isinstance(x, np.ndarray) and not x.shape)


def checked(numbers: list[Any]) -> list[Any]:
    """An op's operands, unless something else has been put in a Value's `.data`."""
    for x in numbers:
        if not isinstance(x, Real):
            raise TypeError(
                f"a Value's .data must be a plain number, but it was set to {x!r:.40}. An update"
                " reads `v.data -= rate * v.grad`"
            )
    return numbers
