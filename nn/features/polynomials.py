"""Polynomial features: every product of the variables, up to a total degree.

They come in order of degree, and within a degree with the earlier variables first:
1, x₁, x₂, x₁², x₁x₂, x₂², x₁³, …
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement
from math import comb, prod
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Operand
from chalkgrad.autograd.notation import Notation
from chalkgrad.autograd.ops.structural import Structural
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.value import Value
from chalkgrad.nn.arguments import count, holds_values, shape_of
from chalkgrad.nn.module import Module

MOST_DEGREE = 1000
MOST_FEATURES = 10**6
MOST_ENTRIES = 10**9

Monomial = tuple[int, ...]  # which variables it multiplies: x₁²x₂ is (0, 0, 1)


def polynomial_count(variables: int, degree: int) -> int:
    """How many monomials of d variables have degree at most k: C(d + k, k), counting the 1.

    >>> cg.features.polynomial_count(2, 3)
    10
    """
    return comb(count("variables", variables) + count("degree", degree, 0), degree)


def _check_size(variables: int, degree: int, rows: int = 1) -> None:
    if count("degree", degree, 0) > MOST_DEGREE:
        raise ValueError(f"the degree can be at most {MOST_DEGREE}, not {degree}")
    features = polynomial_count(variables, degree)
    if features > MOST_FEATURES or rows * features > MOST_ENTRIES:
        size = f"{features:,}" if features < 10**15 else "over 10¹⁵"
        raise ValueError(
            f"degree {degree} in {variables} variables gives {size} features for each example. The"
            f" limit is {MOST_FEATURES:,}, and {MOST_ENTRIES:,} numbers in all; lower the degree"
        )


def _monomials(variables: int, degree: int) -> list[Monomial]:
    _check_size(variables, degree)
    return [
        m for k in range(degree + 1) for m in combinations_with_replacement(range(variables), k)
    ]


def _features(x: Array, degree: int, include_bias: bool) -> Array:
    variables = x.shape[-1]
    columns = np.ascontiguousarray(np.moveaxis(x, -1, 0), x.dtype if x.dtype.kind == "f" else float)
    out = np.empty((comb(variables + degree, degree), *x.shape[:-1]), columns.dtype)
    out[0], end = 1, 1
    # To go up a degree, multiply xᵢ by those monomials that have no earlier variable. They run
    # from starts[i] to the end of the last degree.
    starts = [0] * variables
    for _ in range(degree):
        last = end
        for i in range(variables):
            lower, starts[i] = out[starts[i] : last], end
            end += len(lower)
            np.multiply(lower, columns[i], out=out[starts[i] : end])
    return np.moveaxis(out if include_bias else out[1:], 0, -1)


@lru_cache(maxsize=8)
def _raised(variables: int, degree: int) -> tuple[Array, Array]:
    """For each monomial m below the top degree, and each xᵢ: where xᵢm is, and xᵢ's power in it."""
    place = {m: column for column, m in enumerate(_monomials(variables, degree))}
    lower, every = _monomials(variables, degree - 1), range(variables)
    columns = [[place[tuple(sorted((*m, i)))] for i in every] for m in lower]
    return np.array(columns), np.array([[m.count(i) + 1.0 for i in every] for m in lower])


def _to_variables(g: Operand, x: Operand, out: Operand, degree: int, include_bias: bool) -> Operand:
    """∂(xᵢm)/∂xᵢ is m times the power of xᵢ, and m is a feature of lower degree."""
    if degree == 0:
        return np.zeros(x.shape)
    columns, powers = _raised(x.shape[-1], degree)
    lower = _polynomial(x, degree=degree - 1, include_bias=True)
    return (g[..., columns if include_bias else columns - 1] * powers * lower[..., None]).sum(-2)


_polynomial: Structural = Structural(
    "polynomial",
    _features,
    _to_variables,
    notation=Notation("polynomial features", "Φ", r"\Phi"),
    defaults={"degree": ..., "include_bias": ...},  # Φ is the name of the whole map.
    built_in=False,
)


def polynomial(X: Any, degree: int, *, include_bias: bool = True) -> Operand:
    """Φ(X): for each row of X, every monomial up to `degree`. Gradients flow through it.

    A list of Values is one example, and gives a list of Values. With include_bias=False the
    constant 1 is left out, for a layer that has a bias of its own.

    >>> cg.features.polynomial([[2, 3]], 2).tolist()
    [[1.0, 2.0, 3.0, 4.0, 6.0, 9.0]]
    """
    if not holds_values(X):
        X = as_tensor(X)
        if X.ndim < 2:
            raise ValueError(
                f"X needs a row for each example, but has shape {X.shape}. For points on a line"
                " use X.reshape(-1, 1), and for a single example X.reshape(1, -1)"
            )
    return Polynomial(degree, include_bias=include_bias)(X)


class Polynomial(Module):
    """A layer that gives every product of the variables up to `degree`: 1, x₁, x₂, x₁², x₁x₂, …

    It maps (…, variables) to (…, polynomial_count(variables, degree)). With include_bias=False the
    constant 1 is left out.
    """

    def __init__(self, degree: int, *, include_bias: bool = True) -> None:
        self.degree = count("degree", degree, 0 if include_bias else 1)
        self.include_bias = include_bias

    def forward(self, x: Any) -> Operand:
        if holds_values(x) and len(shape_of(x)) == 1:
            products = _monomials(len(x), self.degree)[0 if self.include_bias else 1 :]
            return [_product(x, monomial) for monomial in products]
        x = as_tensor(x)
        x = x if x.shape else x.reshape(1)
        _check_size(x.shape[-1], self.degree, prod(x.shape[:-1]))
        return _polynomial(x, degree=self.degree, include_bias=self.include_bias)

    def extra_repr(self) -> str:
        return f"degree={self.degree}" + ("" if self.include_bias else ", include_bias=False")


def _product(x: Sequence[Operand], monomial: Monomial) -> Operand:
    factors = [x[i] if power == 1 else x[i] ** power for i, power in Counter(monomial).items()]
    return prod(factors[1:], start=factors[0]) if factors else Value(1.0).detach()


_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def polynomial_names(
    variables: int | Sequence[str], degree: int, *, include_bias: bool = True, latex: bool = False
) -> list[str]:
    """The name of each column of `polynomial`. `variables` is their number, or their names.

    >>> cg.features.polynomial_names(2, 2)
    ['1', 'x₁', 'x₂', 'x₁²', 'x₁x₂', 'x₂²']
    >>> cg.features.polynomial_names(["age", "dose"], 2, include_bias=False)
    ['age', 'dose', 'age²', 'age·dose', 'dose²']
    """
    if isinstance(variables, Iterable):
        names = [variables] if isinstance(variables, str) else [str(name) for name in variables]
        times = " " if latex else "·" if any(len(name) > 1 for name in names) else ""
    else:
        _check_size(variables, max(degree, 1))
        numbers = map(str, range(1, variables + 1))
        names = [f"x_{{{i}}}" if latex else f"x{i.translate(_LOWERED)}" for i in numbers]
        times = " " if latex else ""

    def factor(i: int, power: int) -> str:
        exponent = f"^{{{power}}}" if latex else str(power).translate(_RAISED)
        return names[i] + (exponent if power > 1 else "")

    return [
        times.join(factor(*pair) for pair in Counter(monomial).items()) or "1"
        for monomial in _monomials(len(names), degree)[0 if include_bias else 1 :]
    ]
