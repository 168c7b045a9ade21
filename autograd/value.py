"""Value: one number that remembers how it was computed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from math import isfinite
from typing import Any

from chalkgrad.autograd.backward import backward
from chalkgrad.autograd.methods.scalar import ScalarMethods, as_float, as_scalars, checked
from chalkgrad.autograd.mode import USUAL_MODE, current_mode
from chalkgrad.autograd.module_call import current_origin
from chalkgrad.autograd.node import NO_GRADIENT, Call, Operand, serials
from chalkgrad.autograd.op import NO_PARAMS, Elementwise, Op
from chalkgrad.autograd.ops import arithmetic

_new, _origin = object.__new__, current_origin.get


@lru_cache(maxsize=256)
def operator_for(op: Elementwise, reflected: bool = False) -> Callable[..., Value | Any]:
    """The method for `a ∘ b`, or for `b ∘ a` if reflected. An op of one input leaves b out."""
    compute = op.on_floats

    def method(a: Any, b: Any = ...) -> Operand:
        # The inputs are the nodes a and b, and x and y are their numbers.
        x = a._numbers
        if type(b) is float or type(b) is int:
            b, y = CONSTANT, b
        elif isinstance(b, Value):
            y = b._numbers
        elif b is ...:  # There is no second input.
            b, y = CONSTANT, None
        else:  # b may be an array or a Tensor.
            return op(b, a) if reflected else op(a, b)
        if reflected:
            a, x, b, y = b, y, a, x

        try:
            out = compute(x) if y is None else compute(x, y)
        except (ArithmeticError, TypeError, ValueError):
            out = None
        if type(out) is not float or not isfinite(out):  # The op knows what to do at 1/0.
            out = float(op.evaluate(checked([x] if y is None else [x, y])))

        result = _new(Value)
        result._numbers, result._grad = out, NO_GRADIENT
        result.op, result._call = op, None
        result._a, result._x = a, x
        result._b, result._y = b, y
        result._needs_grad = a._needs_grad or b._needs_grad
        result.serial, result._origin = next(serials), _origin()
        if current_mode() is not USUAL_MODE:  # We are under no_grad, or being compiled.
            current_mode().on_result(result)
        return result

    return method


class Value(ScalarMethods):
    """A number that records what is done with it, so that `backward` can find its gradient.

    `.data` is the number, and `.grad` its gradient. `label` names it in drawings and steps, in
    place of your variable's name. It has + − * / ** and methods such as `.exp()` and `.relu()`.

    >>> a, b = Value(2.0), Value(1.0)
    >>> e = (a + b) * (b + 1)
    >>> e.backward()
    >>> a.grad, b.grad
    (2.0, 5.0)
    """

    # A Value is a Node. `.data`, `.grad`, comparisons and printing come from methods/scalar.py.
    # Most ops have one or two inputs, and these slots hold them in less time and memory than a
    # Call would. Only an op with more inputs, such as a neuron's Σ, stores its Call.
    __slots__ = {
        "_a": "The first input, or CONSTANT if that was a plain number.",
        "_b": "The second input, or CONSTANT if that was a plain number or there was none.",
        "_x": "The number that the first input held.",
        "_y": "The number that the second input held, or None if there was none.",
    }
    _a: Any
    _b: Any
    _x: Any
    _y: Any

    def __init__(self, data: Any, label: str | None = None) -> None:
        self._start_leaf(as_float(data), data, True, label)

    def backward(self) -> None:
        """Set `.grad` of every node behind this one to ∂this/∂node. Leaves accumulate."""
        backward(self, 1.0)

    __add__, __radd__ = operator_for(arithmetic.add), operator_for(arithmetic.add, True)
    __sub__, __rsub__ = operator_for(arithmetic.sub), operator_for(arithmetic.sub, True)
    __mul__, __rmul__ = operator_for(arithmetic.mul), operator_for(arithmetic.mul, True)
    __truediv__, __rtruediv__ = operator_for(arithmetic.div), operator_for(arithmetic.div, True)
    __pow__, __rpow__ = operator_for(arithmetic.pow), operator_for(arithmetic.pow, True)

    @staticmethod
    def _record(op: Op, args: Sequence[Operand], params: Mapping[str, Any]) -> Operand:
        """Apply an op that was called as a function, as in `cg.exp(x)`."""
        if not isinstance(op, Elementwise):
            return Value._tensor_type._record(op, args, params)
        if len(args) == 1 and op.differentiable and not op.variadic:
            return operator_for(op)(args[0])
        operands = [x._numbers for x in args if isinstance(x, Value) and x._needs_grad]
        wanted: Sequence[int] = range(len(args))
        if len(operands) < len(args) or not op.variadic:  # Not every input gets a gradient.
            operands, wanted = list(args), []
            for position, x in enumerate(args):
                if isinstance(x, Value):
                    operands[position] = x._numbers
                    if x._needs_grad and (op.variadic or position in op.differentiable):
                        wanted.append(position)
                elif type(x) is not float and type(x) is not int:  # from NumPy, or a Tensor
                    scalars = as_scalars(args)
                    kind = Value if scalars else Value._tensor_type
                    return kind._record(op, scalars or args, params)
        numbers = tuple(operands)
        out = float(op.evaluate(numbers))
        result = _new(Value)
        result._start(out, op, Call(args, numbers, params, out, wanted))
        if current_mode() is not USUAL_MODE:
            current_mode().on_result(result)
        return result

    @property
    def call(self) -> Call:
        """The use of the op that made this Value."""
        if self._call is not None:
            return self._call
        operands = (self._x,) if self._y is None else (self._x, self._y)
        nodes = (self._a, self._b)
        inputs = [x if node is CONSTANT else node for node, x in zip(nodes, operands, strict=False)]
        wanted = [position for position, node in enumerate(nodes) if node._needs_grad]
        return Call(inputs, operands, NO_PARAMS, self._numbers, wanted)

    def _forget(self) -> None:
        super()._forget()
        self._a = self._b = CONSTANT


# Where an input is a plain number, its edge leads to this node. The number is in `_x` or `_y`.
CONSTANT = Value(0.0)
CONSTANT.requires_grad = False
