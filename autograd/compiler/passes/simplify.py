"""Build terms with less to compute: no copies, no products with 1, and nothing twice."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import float64
from chalkgrad.autograd.compiler.ir import Term, Type, is_huge
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops import arithmetic, exponentials, shapes
from chalkgrad.autograd.ops.activations import relu
from chalkgrad.autograd.ops.chain import chain_product
from chalkgrad.autograd.ops.indexing import assembled, scatter
from chalkgrad.autograd.ops.steps import step


class Builder:
    """`results` has the terms that have an op, each after its inputs."""

    def __init__(self) -> None:
        self.results: list[Term] = []
        self._known: dict[Any, Term] = {}

    def constant(self, data: Any) -> Term:
        is_number = not isinstance(data, np.ndarray)
        key = repr(data) if is_number else (data.shape, data.dtype, data.tobytes())
        if key not in self._known:
            data = float(data) if isinstance(data, np.floating) else data
            dtype = float64 if type(data) is float or is_huge(data) else np.result_type(data)
            self._known[key] = Term(None, (), {}, np.shape(data), dtype, is_number, data)
        return self._known[key]

    def apply(self, op: Op, inputs: list[Term], params: Mapping[str, Any], type: Type) -> Term:
        """The term for the op's result, which may be one that we have already."""
        if op.kind == "copy" and inputs[0].type == type:
            return inputs[0]
        if op is shapes.cast and type[2] and inputs[0].dtype.kind in "fi":
            op, params = shapes.clone, {}  # Value(x) is work on single numbers.
        if op is arithmetic.pow and inputs[1].is_number and inputs[0].dtype.kind == "f":
            return self._power(inputs[0], inputs[1], type)
        if op is chain_product or op is arithmetic.mul:
            return self._product(op, inputs, type)
        if op is arithmetic.add and all(_is_scattered(x) and x.type == type for x in inputs):
            return self._assembled(inputs, type)
        if op is step:  # step(x) is step(relu(x)), so the way back through a ReLU has no need of x.
            inputs = [self._known.get((relu, None, type[2], *inputs), inputs[0])]
        return self._result(op, inputs, params, type)

    def _assembled(self, terms: list[Term], type: Type) -> Term:
        """The gradients of an array's slices go into one array, and not each into its own."""
        keys = [key for x in terms for key in x.params.get("keys") or [x.params["key"]]]
        parts = [part for x in terms for part in x.inputs]
        return self._result(assembled, parts, {"keys": tuple(keys), "shape": type[0]}, type)

    def _power(self, x: Term, exponent: Term, type: Type) -> Term:
        """Powers are slow, and most of them are squares or the derivatives of squares."""
        power = exponent.constant
        if power == 1:
            return x
        if power in (2, 3, 4):
            square = self._result(arithmetic.mul, [x, x], {}, type)
            rest = x if power == 3 else square
            return square if power == 2 else self._result(arithmetic.mul, [square, rest], {}, type)
        if power in (0.5, 1.5):
            root = self._result(exponentials.sqrt, [x], {}, type)
            return root if power == 0.5 else self._result(arithmetic.mul, [root, x], {}, type)
        if power in (-0.5, -1, -1.5, -2):
            divisor = self._power(x, self.constant(-power), type)
            return self._result(arithmetic.div, [self.constant(1.0), divisor], {}, type)
        return self._result(arithmetic.pow, [x, exponent], {}, type)

    def _product(self, op: Op, inputs: list[Term], type: Type) -> Term:
        for factor, other in (inputs, inputs[::-1]):
            if factor.constant is not None and other.type == type and _all(factor.constant == 1):
                return other
        if inputs[0].constant is not None and _all(inputs[0].constant):
            op = arithmetic.mul
        return self._result(op, inputs, {}, type)

    def _result(self, op: Op, inputs: list[Term], params: Mapping[str, Any], type: Type) -> Term:
        settings = None if not params else repr(params) if op.built_in else id(params)
        term = self._known.get(key := (op, settings, type[2], *inputs))
        if term is None:
            term = self._known[key] = Term(op, inputs, params, *type)
            self.results.append(term)
        return term


def _is_scattered(x: Term) -> bool:
    return x.op is assembled or (x.op is scatter and len(x.inputs) == 1)


def _all(x: Any) -> bool:
    return bool(x.all() if isinstance(x, np.ndarray) else x)
