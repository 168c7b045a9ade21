"""Sums of many numbers as one node each: a neuron's Σ, a total and an average."""

from collections.abc import Sequence
from operator import mul
from typing import Any

from chalkgrad.autograd.node import Operand
from chalkgrad.autograd.notation import Notation, function
from chalkgrad.autograd.op import Elementwise


def _weighted_sum(*terms: Any) -> Any:
    n = len(terms) // 2
    bias = terms[-1] if len(terms) % 2 else 0.0
    return sum(map(mul, terms[:n], terms[n:]), bias)


def _weighted_sum_partials(*terms_and_out: Operand) -> Sequence[Operand]:
    n = (len(terms_and_out) - 1) // 2
    weights, inputs = terms_and_out[:n], terms_and_out[n : 2 * n]
    return inputs + weights + (1.0,)  # ∂/∂wᵢ = xᵢ, ∂/∂xᵢ = wᵢ and ∂/∂b = 1


weighted_sum: Elementwise = Elementwise(
    "weighted_sum",
    _weighted_sum,
    _weighted_sum_partials,
    on_floats=_weighted_sum,
    variadic=True,
    is_sum=True,
    notation=Notation("weighted sum", "Σ", r"\Sigma", "weighted_sum"),
    example=lambda x, y: weighted_sum(*x[0], *y[0], x[1, 0]),
    doc="weighted_sum(w₁, …, wₙ, x₁, …, xₙ, b): Σ wᵢxᵢ + b. The bias b is optional.",
)
total: Elementwise = Elementwise(
    "total",
    lambda *terms: sum(terms),
    lambda *terms_and_out: [1.0] * len(terms_and_out),
    on_floats=lambda *terms: sum(terms),
    variadic=True,
    is_sum=True,
    is_symmetric=True,
    notation=Notation("sum", "Σ", r"\Sigma"),
    example=lambda x, y: total(x, y, x),
)
average: Elementwise = Elementwise(
    "average",
    lambda *terms: sum(terms) / len(terms),
    lambda *terms_and_out: [1 / (len(terms_and_out) - 1)] * len(terms_and_out),
    on_floats=lambda *terms: sum(terms) / len(terms),
    variadic=True,
    is_symmetric=True,
    notation=function("mean", "average"),
    example=lambda x, y: average(x, y, x),
)
