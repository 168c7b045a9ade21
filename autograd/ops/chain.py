"""The product in the chain rule, where a factor of exactly 0 wins even over inf and nan.

In `where(x > 0, sqrt(x), 0)` at −1, the unused branch has gradient 0 and slope nan. Their
product must be 0, or a branch that played no part would spoil the answer.
"""

import math
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import has_nan
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.notation import Notation
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.choices import isfinite, logical_or, where


def chain(first: Operand, second: Operand) -> Operand:
    """first · second, but 0 wherever `first` is 0.

    Where a constant factor rules out 0 · inf, this records a plain product, which reads better.
    """
    if type(first) is type(second) is np.ndarray:
        return _product(first, second)
    if type(first) in (float, int, complex):
        if first:
            return second if first == 1 and isinstance(second, Node) else first * second
        if type(second) in (float, complex):
            return 0.0
    elif type(second) in (float, int) and math.isfinite(second):
        return first * second
    on_nodes = isinstance(first, Node) or isinstance(second, Node)
    return chain_product(first, second) if on_nodes else _product(first, second)


def _product(first: Any, second: Any) -> Any:
    product = first * second
    # 0·inf and 0·nan both give nan.
    return np.where(first == 0, 0, product) if has_nan(product) else product


chain_product: Elementwise = Elementwise(
    "chain",
    np.errstate(invalid="ignore")(_product),
    # The slope is `second`, as in any product, except where a 0 has cancelled an inf or a nan.
    lambda first, second, out: where(logical_or(first, isfinite(second)), second, 0.0),
    lambda first, second, out: first,
    on_floats=lambda first, second: first * second if first else 0.0,
    notation=Notation("multiply", "·", r"\cdot", "product"),
)
