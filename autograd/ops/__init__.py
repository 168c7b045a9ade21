"""The built-in ops. Importing this fills the op table, `chalkgrad.autograd.op.OPS`."""

from chalkgrad.autograd.ops import (
    activations,
    arithmetic,
    chain,
    choices,
    exponentials,
    indexing,
    joining,
    losses,
    matrices,
    reductions,
    shapes,
    softmax,
    statistics,
    steps,
    sums,
    trigonometry,
)

__all__ = [
    "activations",
    "arithmetic",
    "chain",
    "choices",
    "exponentials",
    "indexing",
    "joining",
    "losses",
    "matrices",
    "reductions",
    "shapes",
    "softmax",
    "statistics",
    "steps",
    "sums",
    "trigonometry",
]
