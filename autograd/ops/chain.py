"""The product in the chain rule, where a factor of exactly 0 wins even over inf and nan.

In `where(x > 0, sqrt(x), 0)` at −1, the unused branch has gradient 0 and partial nan. Their
product must be 0, or a branch that played no part would spoil the answer.
"""

import math

import numpy as np
from numpy import ndarray

from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.notation import Notation
from chalkgrad.autograd.op import Elementwise
from chalkgrad.autograd.ops.choices import isfinite, logical_or, where


def chain(first: Operand, second: Operand) -> Operand:
    """first · second, but 0 wherever `first` is 0."""
    if type(first) is not ndarray or type(second) is not ndarray:
        if isinstance(first, (float, int)):
            if first:
                return second if first == 1 and isinstance(second, Node) else first * second
            if isinstance(second, (float, complex)):
                return 0.0
        elif isinstance(second, (float, int)) and math.isfinite(second):
            return first * second
        if isinstance(first, Node) or isinstance(second, Node):
            return chain_product(first, second)
    product = first * second
    # 0·inf and 0·nan both give nan. The quickest search is for the largest entry, as nan wins it.
    largest = product
    if type(product) is ndarray:
        is_small = 0 < product.size < 20_000
        largest = product.item(product.argmax()) if is_small else product.max(initial=0)
    return product if largest == largest else np.where(first == 0, 0, product)


chain_product: Elementwise = Elementwise(
    "chain",
    np.errstate(invalid="ignore")(chain),
    # Only a factor that was ignored is dropped: one that merely met a 0 still counts.
    lambda first, second, out: where(logical_or(first, isfinite(second)), second, 0.0),
    lambda first, second, out: first,
    on_floats=lambda first, second: first * second if first else 0.0,
    notation=Notation("multiply", "·", r"\cdot", "product"),
)
