"""Value: one number that remembers how it was computed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import isfinite
from numbers import Real
from operator import attrgetter
from typing import Any

import numpy as np

from chalkgrad.autograd.backward import backward
from chalkgrad.autograd.node import NO_PARAMS, NOT_YET, Call, Node, Operand, serials
from chalkgrad.autograd.op import Elementwise, Op, unary_ops
from chalkgrad.autograd.ops import arithmetic, choices, steps
from chalkgrad.autograd.ops.activations import sigmoid
from chalkgrad.autograd.ops.chain import chain_product
from chalkgrad.autograd.recording import is_grad_enabled
from chalkgrad.autograd.shared_methods import SharedMethods
from chalkgrad.autograd.tensor import Tensor

Operator = Callable[["Value", Operand], "Value | Any"]

_OPERATORS: dict[Op, tuple[Operator, Operator]] = {}
_NUMPY_NUMBERS = (np.floating, np.integer)
_new = object.__new__


def _operators(op: Elementwise) -> tuple[Operator, Operator]:
    """The methods for `value ∘ other` and for `other ∘ value`."""
    _OPERATORS[op] = _operator(op, reflected=False), _operator(op, reflected=True)
    return _OPERATORS[op]


def _operator(op: Elementwise, reflected: bool) -> Operator:
    compute = op.on_floats

    def method(left: Any, right: Any) -> Operand:
        x = left._data
        if type(right) is Value:
            y = right._data
        elif type(right) is float or type(right) is int:
            y, right = right, _CONSTANT
        elif isinstance(right, _NUMPY_NUMBERS):
            y, right = float(right), _CONSTANT
        else:
            return op(right, left) if reflected else op(left, right)
        if reflected:
            left, right, x, y = right, left, y, x
        try:
            data = compute(x, y)
            if not isfinite(data):
                raise OverflowError
        except (ArithmeticError, TypeError, ValueError):
            data = _carefully(op, x, y)

        out = _new(Value)  # This is `_result` written out, as a program spends most time here.
        out._data = data
        out._grad = NOT_YET
        out._needs_grad = left._needs_grad or right._needs_grad
        out.label = None
        out.op = op
        out.serial = next(serials)
        out._left = left
        out._right = right
        out._x = x
        out._y = y
        if not is_grad_enabled():
            out._forget()
        return out

    return method


def _unary(op: Elementwise, a: Value) -> Value:
    x = a._data
    try:
        data = float(op.on_floats(x))
        if not isfinite(data):
            raise OverflowError
    except (ArithmeticError, TypeError, ValueError):
        data = _carefully(op, x)
    return _result(op, data, a._needs_grad and op.rules[0] is not None, a, x, data)


def _carefully(op: Elementwise, *numbers: Any) -> float:
    """Where Python's arithmetic fails or overflows, NumPy's gives inf or nan, and a warning."""
    for x in numbers:
        if not isinstance(x, Real):
            raise TypeError(
                f"a Value's .data must be a plain number, but it was set to {x!r:.40}. An update"
                " reads `v.data -= rate * v.grad`"
            )
    return float(op.evaluate(numbers))


def _result(op: Op, data: float, needs_grad: bool, left: Value | None, x: Any, y: Any) -> Value:
    out = _new(Value)
    out._data = data
    out._grad = NOT_YET
    out._needs_grad = needs_grad
    out.label = None
    out.op = op
    out.serial = next(serials)
    out._left = left
    out._right = None
    out._x = x
    out._y = y
    if not is_grad_enabled():
        out._forget()
    return out


def _comparison(op: Elementwise) -> Callable[[Value, Any], Any]:
    def method(self: Value, other: Any) -> Any:
        if isinstance(other, Value):
            return bool(op.on_floats(self._data, other._data))
        if isinstance(other, (float, int, Real)):
            return bool(op.on_floats(self._data, other))
        return op(self, other) if isinstance(other, np.ndarray | Tensor) else NotImplemented

    return method


class Value(SharedMethods):
    """A number that records what is done with it, so that `backward` can find its gradient.

    >>> a, b = Value(2.0), Value(1.0)
    >>> e = (a + b) * (b + 1)
    >>> e.backward()
    >>> a.grad, b.grad
    (2.0, 5.0)
    """

    # The edges, and the numbers that the op saw, lie in slots to keep a node small and quick.
    #   a ∘ b:        _left = a,    _right = b,    _x = a's number, _y = b's number
    #   f(a):         _left = a,    _right = None, _x = a's number, _y = the result
    #   more inputs:  _left = None,                _x = a Call
    __slots__ = ("_left", "_right", "_x", "_y")
    _left: Any
    _right: Any
    _x: Any
    _y: Any

    data: float = vars(Node)["_data"]  # public names for the slots, with no call in between
    grad: float = vars(Node)["_grad"]
    requires_grad: bool = vars(Node)["_needs_grad"]
    _logits = property(attrgetter("_x"))
    shape: tuple[()] = ()
    ndim = 0

    def __init__(self, data: Any, label: str | None = None) -> None:
        self._start_as_leaf(data if type(data) is float else _as_float(data), True, label)

    def _start_as_leaf(self, data: float, needs_grad: bool, label: str | None) -> None:
        self._data = data
        self._grad = NOT_YET
        self._needs_grad = needs_grad
        self.label = label
        self.op = None
        self.serial = next(serials)

    def backward(self) -> None:
        """Set `.grad` of every node behind this one to ∂this/∂node. Leaves accumulate."""
        backward(self, 1.0)

    __add__, __radd__ = _operators(arithmetic.add)
    __sub__, __rsub__ = _operators(arithmetic.sub)
    __mul__, __rmul__ = _operators(arithmetic.mul)
    __truediv__, __rtruediv__ = _operators(arithmetic.div)
    __pow__, __rpow__ = _operators(arithmetic.pow)
    __floordiv__, __rfloordiv__ = _operators(steps.floor_divide)
    __mod__, __rmod__ = _operators(steps.remainder)

    __lt__, __le__ = _comparison(choices.less), _comparison(choices.less_equal)
    __gt__, __ge__ = _comparison(choices.greater), _comparison(choices.greater_equal)
    __eq__, __ne__ = _comparison(choices.equal), _comparison(choices.not_equal)
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        label = "" if self.label is None else f", label={self.label!r}"
        return f"Value(data={self._data}, grad={self._grad}{label})"

    @staticmethod
    def _record(op: Op, args: Sequence[Operand], params: Mapping[str, Any]) -> Operand:
        if not isinstance(op, Elementwise):
            return Tensor._record(op, args, params)
        if len(args) == 1 and not op.variadic:
            return _unary(op, args[0])
        if op in _OPERATORS and type(args[0]) in _SCALARS and type(args[1]) in _SCALARS:
            reflected = type(args[0]) is not Value  # as in np.float64(2) * value
            return _OPERATORS[op][reflected](args[reflected], args[not reflected])
        numbers = [x._data for x in args if type(x) is Value and x._needs_grad]
        wanted: Sequence[int] = range(len(args))
        if len(numbers) < len(args) or not op.variadic:  # Not simply a sum of variables.
            args, numbers, wanted = list(args), list(args), []
            for position, x in enumerate(args):
                if type(x) is float or type(x) is int:
                    continue
                if isinstance(x, Value):
                    numbers[position] = x._data
                    if x._needs_grad and (op.variadic or position in op.flows_to):
                        wanted.append(position)
                elif _is_number(x):
                    numbers[position] = args[position] = float(x)
                else:
                    return Tensor._record(op, args, params)
        operands = tuple(numbers)
        data = float(op.evaluate(operands))
        call = (args, operands, params, data, wanted)
        return _result(op, data, len(wanted) > 0, None, call, None)

    def _forget(self) -> None:
        self._x = self.call.operands[0] if self.op is sigmoid else None  # See logits.py.
        self.op = self._left = self._right = self._y = None
        self._needs_grad = False

    def _set_call(self, call: Call) -> None:
        self._left, self._x = None, call

    @property
    def _call(self) -> Any:
        if self._left is None:
            return self._x
        a, b, x, y = self._left, self._right, self._x, self._y
        wanted = [0] if a._needs_grad and self._needs_grad else []
        if b is None:
            return (a,), (x,), NO_PARAMS, y, wanted
        if b._needs_grad:
            wanted.append(1)
        inputs = (x if a is _CONSTANT else a, y if b is _CONSTANT else b)
        return inputs, (x, y), NO_PARAMS, self._data, wanted


def _is_number(x: Any) -> bool:
    return isinstance(x, Real | np.bool_) or (type(x) is np.ndarray and not x.shape)


def _as_float(data: Any) -> float:
    if isinstance(data, str | bytes | complex) or not hasattr(data, "__float__") or np.ndim(data):
        hint = "; for several, use cg.tensor" if isinstance(data, list | np.ndarray) else ""
        raise TypeError(f"a Value holds one real number, not {data!r:.40}{hint}")
    return float(data)


def add_method(op: Elementwise) -> None:
    """Let f(value) also be written value.f()."""

    def method(self: Value) -> Value:
        return _unary(op, self)

    method.__name__, method.__doc__ = op.name, op.__doc__
    setattr(Value, op.name, method)


_operators(chain_product)  # It has no sign in Python, but recorded derivatives are full of it.
_SCALARS = {Value, float, int, np.float64, np.float32, np.int64}
_CONSTANT = Value(0.0)  # stands at the end of an edge for any plain number
_CONSTANT._needs_grad = False

for _op in unary_ops():
    if not hasattr(Value, _op.name):
        add_method(_op)
