"""The product in the chain rule, where a factor of exactly 0 wins even over inf and nan.

In `where(x > 0, sqrt(x), 0)` at −1, the unused branch has gradient 0 and partial nan. Their
product must be 0, or a branch that played no part would spoil the answer.
"""

import math
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.notation import Notation
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.choices import isfinite, logical_or, where


def chain(first: Operand, second: Operand) -> Operand:
    """first · second, but 0 wherever `first` is 0."""
    if type(first) is np.ndarray and type(second) is np.ndarray:
        return _on_arrays(first, second)
    if isinstance(first, (float, int)):
        if first:
            return second if first == 1 and isinstance(second, Node) else first * second
        if isinstance(second, (float, complex)):
            return 0.0
    elif isinstance(second, (float, int)) and math.isfinite(second):
        return first * second
    if isinstance(first, Node) or isinstance(second, Node):
        return chain_product(first, second)
    return _on_arrays(first, second)


def _on_arrays(first: Any, second: Any) -> Any:
    product = first * second
    # 0·inf and 0·nan both give nan, and a dot product is the quickest way to find one.
    if math.isnan(np.vdot(product, product)):
        return np.where(first == 0, 0, product)
    return product


chain_product: Elementwise = Elementwise(
    "chain",
    np.errstate(invalid="ignore")(_on_arrays),
    # Only a factor that was ignored is dropped: one that merely met a 0 still counts.
    lambda first, second, out: where(logical_or(first, isfinite(second)), second, 0.0),
    lambda first, second, out: first,
    on_floats=lambda first, second: first * second if first else 0.0,
    notation=Notation("multiply", "·", r"\cdot", "product"),
)
