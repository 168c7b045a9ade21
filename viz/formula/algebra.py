"""Arithmetic on formulas that tidies as it goes: no ·1 or +0, and like terms are gathered.

It never multiplies brackets out, so a formula keeps the shape that its author gave it.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from chalkgrad.autograd.node import Shape
from chalkgrad.viz.formula import notation, tree
from chalkgrad.viz.formula.expressions import (
    Expression,
    Factor,
    Kind,
    Number,
    write_product,
    write_sum,
)
from chalkgrad.viz.formula.terms import Term

_ONE = Fraction(1)
_PLACES = {"derivative": 0, "symbol": 1}  # in a product
_LARGEST_EXACT = 10**6
_LARGEST_SHARED_POWER = 16  # (2x)³ is 8x³, but (2x)¹⁰⁰ stays as it is


def symbol(key: object, term: Term, shape: Shape = ()) -> Expression:
    return Expression("symbol", f"#{key}", shape, term)


def in_place_of(name: Expression, term: Term) -> Expression:
    """A symbol's number, which takes the same place in products and sums as the symbol does."""
    return Expression("symbol", name.key, name.shape, term, (name,))


def derivative(term: Term, shape: Shape) -> Expression:
    return Expression("derivative", f"#{term.text}", shape, term)


def other(
    name: str, parts: Sequence[Expression], shape: Shape, term: Term, kind: Kind = "other"
) -> Expression:
    """A function of some parts, about which nothing more is known."""
    key = f"{name}({','.join(part.key for part in parts)})"
    return Expression(kind, key, shape, term, tuple(parts))


def constant(x: Number, shape: Shape = ()) -> Expression:
    """A number, or an array that is full of it."""
    return _product(x, [], shape)


def _exact(x: Number) -> Number:
    """Whole numbers and 1/n as fractions. Decimals, and what would be unwieldy, as floats."""
    if isinstance(x, Fraction):
        if max(abs(x.numerator), x.denominator) < _LARGEST_EXACT:
            return x
        return x.numerator / x.denominator
    if abs(x) < _LARGEST_EXACT and x == int(x):
        return Fraction(int(x))
    if 1 / _LARGEST_EXACT < abs(x) < 1 and round(x, 6) != x and 1 / round(1 / x) == x:
        return Fraction(1, round(1 / x))
    return x


def _factors(x: Expression) -> tuple[Factor, ...]:
    return x.factors if x.kind == "product" else ((x, _ONE),)


def _shape(parts: Iterable[Expression]) -> Shape:
    shapes = {part.shape for part in parts}
    return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)


def _product(coefficient: Number, factors: Iterable[Factor], shape: Shape) -> Expression:
    coefficient = _exact(coefficient)
    gathered: dict[str, Factor] = {}
    for base, n in factors if coefficient else ():
        if base.kind != "ones":
            gathered[base.key] = base, _exact(gathered.get(base.key, (base, 0))[1] + n)
    kept = [(base, n) for base, n in gathered.values() if n]
    if coefficient and shape and _shape(base for base, _ in kept) != shape:
        kept.append((Expression("ones", f"1{shape}", shape, Term("𝟏", r"\mathbf{1}")), _ONE))
    if coefficient == 1 and len(kept) == 1 and kept[0][1] == 1:
        return kept[0][0]
    key = f"{coefficient}*({_key_of(kept)})"
    term = write_product(coefficient, kept)
    return Expression("product", key, shape, term, (), coefficient, tuple(kept))


def _key_of(factors: Iterable[Factor]) -> str:
    return ",".join(sorted(f"{base.key}^{n}" for base, n in factors))


def multiply(*parts: Expression, shape: Shape | None = None, ordered: bool = False) -> Expression:
    """The product, entry by entry. Unless it is ``ordered``, symbols lead, by the alphabet."""
    factors = [factor for part in parts for factor in _factors(part)]
    if not ordered:
        factors.sort(key=_place_in_product)
    coefficients = [part.coefficient for part in parts]
    coefficient = math.prod(coefficients) if all(coefficients) else 0.0
    return _product(coefficient, factors, _shape(parts) if shape is None else shape)


def _place_in_product(factor: Factor) -> tuple[int, str]:
    base = factor[0]
    return _PLACES.get(base.kind, len(_PLACES)), _spelling(base) if base.kind == "symbol" else ""


def _spelling(x: Expression) -> str:
    return (x.parts[0] if x.kind == "symbol" and x.parts else x).term.text


def negate(x: Expression) -> Expression:
    return _product(-x.coefficient, _factors(x), x.shape)


def power(base: Expression, n: Number) -> Expression:
    if base.is_number and base.coefficient == 1:
        return base
    if n != int(n) or abs(float(n)) > _LARGEST_SHARED_POWER or not base.coefficient:
        return _product(_ONE, [(base, n)], base.shape)
    size = base.coefficient if n > 0 else 1 / base.coefficient
    factors = [(x, m * n) for x, m in _factors(base)]
    return _product(math.prod([size] * abs(int(n)), start=_ONE), factors, base.shape)


def add(*parts: Expression) -> Expression:
    shape = _shape(parts)
    terms = [term for part in parts for term in (part.parts if part.kind == "sum" else [part])]
    terms = [term for term in terms if term.coefficient]
    alike: dict[str, Expression] = {}
    for term in terms:
        key = _key_of(_factors(term))
        if key in alike:
            term = _product(alike[key].coefficient + term.coefficient, _factors(term), term.shape)
        alike[key] = term
    kept = [term for term in alike.values() if term.coefficient]
    if len(kept) < len(terms):  # The written order is lost anyway, so choose the usual one.
        kept.sort(key=_place_in_sum)
    if len(kept) == 2 and kept[0].coefficient < 0 < kept[1].coefficient:
        kept.reverse()
    if len(kept) < 2:
        return multiply(*kept, shape=shape) if kept else constant(0.0, shape)
    key = f"+({','.join(sorted(term.key for term in kept))})"
    return multiply(Expression("sum", key, _shape(kept), write_sum(kept), tuple(kept)), shape=shape)


def _place_in_sum(term: Expression) -> tuple[float, str]:
    """Higher powers first, then by the alphabet, and numbers last."""
    factors = _factors(term)
    degree = max((abs(float(n)) for _, n in factors), default=0)
    return -degree, _spelling(factors[0][0]) if factors else ""


def split(x: Expression) -> tuple[Expression, Expression]:
    """An array as a scalar times an array."""
    scalars = [(base, n) for base, n in _factors(x) if not base.shape]
    arrays = [(base, n) for base, n in _factors(x) if base.shape]
    return _product(x.coefficient, scalars, ()), _product(_ONE, arrays, x.shape)


def transpose(x: Expression, shape: Shape) -> Expression:
    """Swap the last two axes."""
    scalar, array = split(x)
    if array.kind == "transpose":
        swapped = array.parts[0]
    elif array.kind in ("row", "column"):
        swapped = as_matrix(array.parts[0], shape)
    else:
        swapped = other("T", [array], shape, notation.transpose(array.term), "transpose")
    return multiply(scalar, swapped)


def as_matrix(vector: Expression, shape: Shape) -> Expression:
    """A vector as the only row, or else the only column, of a matrix."""
    scalar, array = split(vector)
    if shape[0] == 1:
        matrix = other("row", [array], shape, notation.transpose(array.term), "row")
    else:
        term = notation.indexed(array.term, (slice(None), None))
        matrix = other("column", [array], shape, term, "column")
    return multiply(scalar, matrix)


def for_one_example(x: Expression) -> Expression | None:
    """A formula for a batch of one, without the batch's axis: softmax(zᵀ) becomes softmax(z).

    None if a matrix in it can't be written as a vector.
    """
    if 1 not in x.shape:
        return x
    shape = tuple(size for size in x.shape if size != 1)
    if math.prod(x.shape[:-1]) > 1:
        return None
    if x.kind in ("row", "column"):
        return for_one_example(x.parts[0])
    if x.kind == "ones":
        return constant(1.0, shape)
    if x.kind in ("symbol", "derivative") and not shape:
        return replace(x, shape=shape)
    if x.kind not in ("sum", "product", "row-wise"):
        return None
    inner = x.parts or [base for base, _ in x.factors]
    parts = [part for part in map(for_one_example, inner) if part is not None]
    if len(parts) < len(inner):
        return None
    if x.kind == "sum":
        return add(*parts)
    if x.kind == "product":
        powers = (power(base, n) for base, (_, n) in zip(parts, x.factors, strict=True))
        return multiply(constant(x.coefficient), *powers, shape=shape, ordered=True)
    assert isinstance(x.term.tree, tree.Call)
    call = replace(x.term.tree, arguments=(parts[0].term.tree,))
    return other(x.key, parts, shape, Term.of(call))


def matmul(a: Expression, b: Expression, shape: Shape) -> Expression:
    """The matrix product, with the scalars of both sides moved to the front."""
    (a_scalar, a), (b_scalar, b) = split(a), split(b)
    left, right = (x.parts[0].term if x.kind == "column" else x.term for x in (a, b))
    term = (notation.inner if len(a.shape) == 1 else notation.juxtapose)(left, right)
    return multiply(a_scalar, b_scalar, other("@", [a, b], shape, term), ordered=True)


def outer(a: Expression, b: Expression) -> Expression:
    """abᵀ, of two vectors."""
    (a_scalar, a), (b_scalar, b) = split(a), split(b)
    term = notation.juxtapose(a.term, notation.transpose(b.term))
    return multiply(a_scalar, b_scalar, other("⊗", [a, b], a.shape + b.shape, term), ordered=True)
