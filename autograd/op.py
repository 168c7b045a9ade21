"""An op is declared once, with its forward function, its derivative and its notation.

A derivative is one rule for each input. Rules are ordinary expressions with no `if` on the data.
They can therefore run on numbers, and also on nodes, which records the derivative as a graph.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from math import isfinite
from typing import Any, Literal

import numpy as np
from numpy import ndarray

from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.pytorch.keywords import call_into, call_with_keywords

Function = Callable[..., Any]
Rule = Function | float | None  # A number is a constant slope, and None lets no gradient through.
Kind = Literal["formula", "activation", "loss", "comparison", "copy", "rearrangement"]

OPS: dict[str, Op] = {}  # The op table: every built-in op, by name.
NO_PARAMS: Mapping[str, Any] = {}


class Op:
    """An operation, which can be called on numbers, arrays, Values and Tensors.

    forward       computes the result with NumPy
    rules         one for each input
    kind          what sort of op it is, for losses, figures and the compiler
    variadic      whether it takes any number of inputs; one rule then answers for them all
    is_symmetric  whether the order of the inputs makes no difference, as in a + b
    is_sum        whether it adds up its inputs or their products, as + and a linear layer do
    defaults      the settings that a formula need not show; `...` stands for any value
    example       applies the op to two 2×3 tensors for the tests, where `op(x, y)` would not do
    """

    write_back: Function | None = None  # Only a Structural op sets these, and explains them.
    keeps_operands = True
    entries: Function | None = None

    def __init__(
        self,
        name: str,
        forward: Function,
        *rules: Rule,
        kind: Kind = "formula",
        notation: Notation | None = None,
        doc: str | None = None,
        variadic: bool = False,
        is_symmetric: bool = False,
        is_sum: bool = False,
        defaults: Mapping[str, Any] = NO_PARAMS,
        example: Function | None = None,
        built_in: bool = True,
    ) -> None:
        self.name = self.__name__ = name
        self.forward = forward
        self.rules: tuple[Any, ...] = rules
        self.kind = kind
        self.notation = notation or function(name)
        self.__doc__ = doc
        self.variadic, self.is_symmetric = variadic, is_symmetric
        self.is_sum = is_sum
        self.defaults = defaults
        self.example = example
        self.built_in = built_in
        # The positions of the inputs that a gradient flows back to.
        ruled = {position for position, rule in enumerate(rules) if rule is not None}
        self.differentiable = range(sys.maxsize) if variadic else ruled
        if built_in:
            OPS[name] = self

    def __call__(self, *args: Any, **params: Any) -> Any:
        if "out" in params:
            return call_into(self, args, **params)
        for arg in args:
            if type(arg) is not ndarray:
                if hasattr(arg, "_record"):  # It is a node, so the result will be one too.
                    return arg._record(self, args, params)
                if type(arg) is list or type(arg) is tuple:
                    return self(*map(_stacked, args), **params)
        return self.forward(*args, **params)

    @property
    def only_moves(self) -> bool:
        """Whether each entry of the result is an entry of an input, as in a reshape or a copy."""
        return self.kind in ("copy", "rearrangement")

    def __repr__(self) -> str:
        return f"<op {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if not self.built_in:
            raise TypeError(f"cannot pickle your op {self.name!r}; save the state_dict instead")
        return _look_up, (self.name,)

    def __deepcopy__(self, memo: object) -> Op:
        return self


class Elementwise(Op):
    """An op that treats each entry by itself. A rule, `rule(*inputs, out)`, is ∂out/∂input.

    on_floats  the forward function written with `math`, which is much faster on one number
    selects    whether a slope of 0 means that the input was not used, as in ReLU
    """

    def __init__(
        self, *args: Any, on_floats: Function, selects: bool = False, **facts: Any
    ) -> None:
        super().__init__(*args, **facts)
        self.on_floats, self.selects = on_floats, selects

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if keywords:
            return call_with_keywords(self, args, keywords)
        if len(args) != len(self.rules) and not self.variadic:
            raise TypeError(f"{self.name}() takes {len(self.rules)} input(s), not {len(args)}")
        for arg in args:
            if type(arg) is not float and type(arg) is not int:
                if hasattr(arg, "_record"):
                    return arg._record(self, args, NO_PARAMS)
                return Op.__call__(self, *args)
        return self.evaluate(args)

    def evaluate(self, numbers: Sequence[float]) -> Any:
        """The result for Python's numbers."""
        try:
            if isfinite(out := self.on_floats(*numbers)):
                return out
        except (ArithmeticError, ValueError):
            pass
        # Python raises an error at 1/0 and log(−1). NumPy gives inf or nan and a warning, as we do.
        return float(self.forward(*map(np.float64, numbers)))

    def slopes(self, positions: Sequence[int], args: Sequence[Any]) -> Any:
        """∂out/∂input, by position, where `args` is the inputs and then out."""
        if self.variadic:
            return self.rules[0](*args)
        slopes = {}
        for position in positions:
            rule = self.rules[position]
            slopes[position] = rule if type(rule) is float else _slope(rule, args)
        return slopes


def _slope(rule: Function, args: Sequence[Any]) -> Any:
    try:
        if type(slope := rule(*args)) is not complex:
            return slope
    except ArithmeticError:
        pass
    # On Python's numbers 1/0 raises and (−4)**0.5 is complex. NumPy's give inf and nan.
    return rule(*[np.float64(x) if type(x) in (float, int) else x for x in args])


def _stacked(x: Any) -> Any:
    """A list as one operand: a Tensor if it holds nodes, and otherwise an array."""
    if type(x) is not list and type(x) is not tuple:
        return x
    return OPS["stack"](*x, axis=0) if holds_nodes(x) else np.asarray(x)


def holds_nodes(x: object) -> bool:
    return isinstance(x, (list, tuple)) and any(hasattr(i, "_record") or holds_nodes(i) for i in x)


def _look_up(name: str) -> Op:
    return OPS[name]
