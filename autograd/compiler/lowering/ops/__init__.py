"""The structural ops that run natively. Each returns None for a case that it leaves to NumPy.

These are forward computations only. Their gradients are made of the same ops, by the eager rules.
Each function takes the writer, the term, the places of its inputs, and its params.
"""

from collections.abc import Callable

from chalkgrad.autograd.compiler.lowering.ops import (
    indexing,
    products,
    reductions,
    shapes,
    softmax,
    windows,
)
from chalkgrad.autograd.compiler.lowering.places import Place
from chalkgrad.autograd.op import Op

NATIVE: dict[Op, Callable[..., Place | None]] = {
    op: lower
    for module in (shapes, indexing, reductions, softmax, products, windows)
    for op, lower in module.NATIVE.items()
}
