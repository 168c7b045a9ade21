"""The algebra's normal form, and the formula that a sum or a product in that form becomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Literal

from chalkgrad.autograd.node import Shape
from chalkgrad.viz.formula import notation, tree
from chalkgrad.viz.formula.terms import Binding, Term, number

Number = Fraction | float  # exact where it can be, so that a third stays a third
Kind = Literal[
    "derivative",  # the gradient or the tangent that a rule passes on
    "symbol",
    "ones",
    "sum",
    "product",
    "transpose",
    "row",  # a vector as the only row of a matrix
    "column",
    "test",  # [x > 0]
    "row-wise",  # a function that is applied to each row alone, as softmax is
    "other",
]
Factor = tuple["Expression", Number]  # a base and its exponent

LONGEST = 4000  # characters
_DIGITS = 6


class TooLong(ValueError):
    """A formula has outgrown any blackboard."""


@dataclass(frozen=True, eq=False)
class Expression:
    """A formula with the shape of its value. Two with the same ``key`` are the same.

    A product is ``coefficient`` times ``factors``, and so a number is a product with no factors.
    """

    kind: Kind
    key: str
    shape: Shape
    term: Term
    parts: tuple["Expression", ...] = ()  # the terms of a sum, or what is transposed
    coefficient: Number = Fraction(1)
    factors: tuple[Factor, ...] = ()

    def __post_init__(self) -> None:
        if len(self.term.text) > LONGEST:
            raise TooLong(f"this formula would be over {LONGEST:,} characters long")

    @property
    def is_number(self) -> bool:
        return self.kind == "product" and not self.factors


def write_number(x: Number) -> Term:
    return write_product(x, ())


def write_product(coefficient: Number, factors: Sequence[Factor]) -> Term:
    if coefficient < 0:
        return notation.negate(write_product(-coefficient, factors))
    arrays = [factor for factor in factors if factor[0].shape]
    if len(arrays) > 1 and arrays[0][1] == 1 and arrays[0][0].kind == "derivative":
        # The chain rule, as it is taught: the incoming gradient, and then the local derivative.
        local = write_product(coefficient, [f for f in factors if f is not arrays[0]])
        return notation.entrywise([_beside_odot(*arrays[0]), local])
    top, bottom = (coefficient, 1) if isinstance(coefficient, float) else _ratio(coefficient)
    above = [(base, n) for base, n in factors if n > 0]
    below = [(base, -n) for base, n in factors if n < 0]
    numerator = _side(top, above)
    if bottom == 1 and not below:
        return numerator
    denominator = _side(bottom, below)
    quotient = notation.divide(numerator, denominator, stacked=True)
    # A matrix or a ∂y/∂x stands beside a fraction rather than on top of it.
    beside = [f for f in above if f[0].term.has_derivative or (f[0].shape and not below)]
    if not beside:
        return quotient
    rest = _side(top, [factor for factor in above if factor not in beside])
    fraction, after = notation.divide(rest, denominator, stacked=True), _side(1, beside)
    # It takes an array on both sides to make a product entry by entry.
    entrywise = len({base in dict(beside) for base, _ in arrays}) == 2
    on_one_line = None if after.has_derivative else quotient.tree
    return Term.of(tree.FractionOf(fraction.tree, after.tree, entrywise, on_one_line))


def _ratio(x: Fraction) -> tuple[int, int]:
    return x.numerator, x.denominator


def _side(coefficient: float, factors: Sequence[Factor]) -> Term:
    """A numerator or a denominator: the number, the scalars, and then the arrays."""
    scalars = [_power(base, n) for base, n in factors if not base.shape]
    arrays = [_power(base, n) for base, n in factors if base.shape]
    if len(arrays) > 1:  # Side by side, they would mean a matrix product.
        arrays = [notation.entrywise([_beside_odot(base, n) for base, n in factors if base.shape])]
    shown = [number(coefficient, _DIGITS)] if coefficient != 1 or not factors else []
    return reduce(notation.times, [*shown, *scalars, *arrays])


def _beside_odot(base: Expression, exponent: Number) -> Term:
    """A ⊙ BC could be read in two ways, so a matrix product takes parentheses."""
    term = _power(base, exponent)
    return term if base.kind == "derivative" else term.within(Binding.POWER)


def _power(base: Expression, exponent: Number) -> Term:
    return base.term if exponent == 1 else notation.power(base.term, write_number(exponent))


def write_sum(parts: Sequence[Expression]) -> Term:
    total = parts[0].term
    for part in parts[1:]:
        if part.coefficient < 0:
            total = notation.subtract(total, write_product(-part.coefficient, part.factors))
        else:
            total = notation.add(total, part.term)
    return total
