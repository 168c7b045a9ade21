"""An op is declared once: its forward function, its derivative and its notation.

A derivative is one rule per input. Rules are ordinary expressions with no `if` on the data, so
they run on numbers, which is fast, and on nodes, which records the derivative as a graph.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from math import isfinite
from typing import Any, TypeVar, overload

import numpy as np
from numpy import ndarray

from chalkgrad.autograd.node import NO_PARAMS, Node, Operand
from chalkgrad.autograd.notation import Notation, function

NodeType = TypeVar("NodeType", bound=Node)
Function = Callable[..., Any]
Rule = Function | float | None  # a number is a constant slope; None means no gradient flows

OPS: dict[str, Op] = {}  # the op table: every built-in op, by name


class Op:
    """An operation. Call it on numbers, arrays, Values or Tensors.

    forward         computes the result with NumPy
    rules           one per input; None, or none at all, where no gradient flows
    variadic        takes any number of inputs, and its single rule answers for them all
    example         applies the op to two 2×3 tensors, where `op(x, y)` would not do
    keeps_operands  False if the rules never read the first operand, which then needs no saving
    view            in PyTorch, a write to the result would reach the input
    is_linear       linear in each input, as a sum or a matrix product is, which `jvp` makes use of
    selects         a partial of 0 means that the input was not used, so it blocks even an inf
    """

    def __init__(
        self,
        name: str,
        forward: Function,
        *rules: Rule,
        notation: Notation | None = None,
        doc: str | None = None,
        variadic: bool = False,
        example: Function | None = None,
        keeps_operands: bool = True,
        view: bool = False,
        is_linear: bool = False,
        selects: bool = False,
        built_in: bool = True,
    ) -> None:
        self.name = self.__name__ = name
        self.forward = forward
        self.rules: tuple[Any, ...] = rules
        self.notation = notation or function(name)
        self.__doc__ = doc
        self.variadic = variadic
        self.example = example
        self.keeps_operands = keeps_operands
        self.view = view
        self.is_linear = is_linear
        self.selects = selects
        self.is_elementwise = isinstance(self, Elementwise)
        ruled = {position for position, rule in enumerate(rules) if rule is not None}
        self.flows_to = range(sys.maxsize) if variadic else ruled  # the inputs that get a gradient
        # A recorded call's `wanted`, if neither, the first, the second or both need a gradient.
        pairs = (), (0,), (1,), (0, 1)
        self.wanted = [tuple(i for i in pair if i in self.flows_to) for pair in pairs]
        if built_in:
            OPS[name] = self

    def __repr__(self) -> str:
        return f"<op {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # A model may hold its activation, and pickle can't store the lambdas in an op.
        if OPS.get(self.name) is not self:
            raise TypeError(f"cannot pickle your op {self.name!r}; save the state_dict instead")
        return _look_up, (self.name,)

    def __deepcopy__(self, memo: object) -> Op:
        return self


_SEQUENCES = (list, tuple)


def _without_lists(args: Sequence[Operand]) -> list[Operand]:
    from chalkgrad.autograd.ops.joining import as_operand  # It needs `stack`, which is an Op.

    return [as_operand(arg) if type(arg) in _SEQUENCES else arg for arg in args]


def _look_up(name: str) -> Op:
    return OPS[name]


class Structural(Op):
    """An op that moves or combines entries, such as matmul, sum or reshape.

    Each rule is a vector-Jacobian product, `rule(g, *inputs, out, **params)`: given g, the
    gradient at the result, it returns the gradient at its own input.
    """

    def __call__(self, *args: Operand, **params: Any) -> Operand:
        for arg in args:
            if type(arg) is not ndarray:
                if isinstance(arg, Node):
                    return arg._record(self, args, params)
                if type(arg) in _SEQUENCES:
                    return self(*_without_lists(args), **params)
        return self.forward(*args, **params)


class Elementwise(Op):
    """An op that treats each entry by itself.

    Each rule is a local partial derivative, `rule(*inputs, out)`.

    on_floats  the same function with `math`, which on one number is far faster than NumPy
    """

    def __init__(
        self,
        name: str,
        forward: Function,
        *rules: Rule,
        on_floats: Function,
        **settings: Any,
    ) -> None:
        super().__init__(name, forward, *rules, **settings)
        self.on_floats = on_floats

    @overload
    def __call__(self, x: NodeType, /) -> NodeType: ...
    @overload
    def __call__(self, *args: Operand) -> Operand: ...
    def __call__(self, *args: Operand) -> Operand:
        if len(args) != len(self.rules) and not self.variadic:
            raise TypeError(f"{self.name}() takes {len(self.rules)} input(s), not {len(args)}")
        has_arrays = False
        for arg in args:
            if type(arg) is ndarray:
                has_arrays = True
            elif type(arg) is not float and type(arg) is not int:
                if isinstance(arg, Node):
                    return arg._record(self, args, NO_PARAMS)
                if type(arg) in _SEQUENCES:
                    return self(*_without_lists(args))
                has_arrays = True
        return self.forward(*args) if has_arrays else self.evaluate(args)

    def evaluate(self, numbers: Sequence[float]) -> Any:
        """The result for plain numbers."""
        try:
            out = self.on_floats(*numbers)
            if isfinite(out):
                return out
        except (ArithmeticError, ValueError):
            pass
        # Python raises where NumPy gives inf or nan with a warning, and we follow NumPy.
        return float(self.forward(*map(np.float64, numbers)))

    def partials(self, positions: Sequence[int], *args: Operand) -> list[Operand]:
        """∂out/∂input for the inputs at `positions`, where `args` is the inputs and then out."""
        if self.variadic:
            every = self.rules[0](*args)
            return [every[position] for position in positions]
        return [local_partial(self.rules[position], args) for position in positions]


def unary_ops() -> list[Elementwise]:
    """The public elementwise ops of one input."""
    elementwise = [op for op in OPS.values() if isinstance(op, Elementwise) and op.name[0] != "_"]
    return [op for op in elementwise if len(op.rules) == 1 and not op.variadic]


def local_partial(rule: Any, args: Sequence[Operand]) -> Operand:
    """Run one elementwise rule."""
    if type(rule) is float:
        return rule
    try:
        partial = rule(*args)
        if type(partial) is not complex:
            return partial
    except ArithmeticError:
        pass
    # On Python's numbers 1/0 raises and (−4)**0.5 is complex. NumPy's give inf and nan.
    return rule(*(np.float64(x) if isinstance(x, float | int) else x for x in args))
