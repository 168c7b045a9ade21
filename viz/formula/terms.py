"""Terms, the formulas that the rest of viz passes around, and how numbers are rounded."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import SupportsFloat

from chalkgrad.viz.formula.printers import DISPLAY_LATEX, LATEX, UNICODE
from chalkgrad.viz.formula.tree import Binding, Brackets, Number, Symbol, Tree

__all__ = ["Binding", "Term", "format_number", "format_shape", "number"]


_SHALLOW = 100  # characters. The tree of a text this short can be printed by recursion.


class Term:
    """A formula's tree, with what it prints as. Two terms that print alike are equal.

    ``Term(text, latex)`` is a single symbol, and ``Term.of(tree)`` is any other formula.
    ``words`` is set on a user's label, which is painted as it was typed.
    """

    __slots__ = ("binding", "text", "tree", "words")

    def __init__(
        self, text: str, latex: str, binding: Binding = Binding.ATOM, words: str = ""
    ) -> None:
        self.tree: Tree = Symbol(text, latex, binding)
        self.text, self.binding, self.words = text, binding, words

    @classmethod
    def of(cls, tree: Tree) -> "Term":
        term, printed = cls.__new__(cls), UNICODE(tree)
        term.tree, term.text, term.binding, term.words = tree, printed.string, printed.binding, ""
        if len(term.text) > _SHALLOW:  # Printing it as it grows keeps the recursion short.
            LATEX(tree)
        return term

    @property
    def latex(self) -> str:
        return LATEX(self.tree).string

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Term) or self.text != other.text:
            return False
        return (self.latex, self.words) == (other.latex, other.words)

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"Term({self.text!r}, {self.latex!r})"

    def __str__(self) -> str:
        return self.text

    @property
    def markup(self) -> str:
        """The term as a figure's text."""
        return self.words or f"${self.latex}$"

    @property
    def displayed(self) -> str:
        """The term as a figure's text, with fractions at full size."""
        return f"${DISPLAY_LATEX(self.tree).string}$"

    @property
    def symbols(self) -> set[str]:
        """The text of each name and sign in the term."""
        return {part.text for part in self.tree.walk() if isinstance(part, Symbol)}

    @property
    def has_derivative(self) -> bool:
        return UNICODE(self.tree).has_derivative

    def within(self, binding: Binding) -> "Term":
        """The term as an operand that must hold at least this tightly."""
        return self if self.binding >= binding else self.enclosed("(", ")")

    def tight(self) -> "Term":
        """The term in parentheses, unless it is a single thing."""
        return self.within(Binding.ATOM)

    def enclosed(self, left: str, right: str) -> "Term":
        return Term.of(Brackets(Symbol(left, left), self.tree, Symbol(right, right)))


def _rounded(x: float, digits: int) -> Number:
    if x == 0 or 1e-4 <= abs(x) < 1e6:
        decimals = max(0, digits - 1 - math.floor(math.log10(abs(x) or 1)))
        text = f"{x:z.{decimals}f}"
        return Number(text.rstrip("0").rstrip(".") if "." in text else text)
    mantissa, exponent = f"{x:.{digits - 1}e}".split("e")
    return Number(f"{float(mantissa):.{digits}g}", int(exponent))


def number(value: SupportsFloat, digits: int = 3) -> Term:
    """A number to ``digits`` significant digits, but with its whole part in full.

    >>> from chalkgrad.viz.formula.terms import number
    >>> [str(number(x)) for x in (2.0, -0.196612, 1234.5, 2.5e-7)]
    ['2', '−0.197', '1234', '2.5×10⁻⁷']
    """
    return _number(float(value), digits)


@lru_cache(maxsize=1024)
def _number(x: float, digits: int) -> Term:
    if math.isnan(x):
        return Term("nan", r"\mathrm{nan}")
    if math.isinf(x):
        return Term("∞", r"\infty") if x > 0 else Term("−∞", r"-\infty", Binding.PRODUCT)
    return Term.of(_rounded(x, digits))


def format_number(value: SupportsFloat, digits: int = 3) -> str:
    """A number as a figure's text."""
    term = number(value, digits)
    has_power = isinstance(term.tree, Number) and term.tree.exponent is not None
    return term.markup if has_power else term.text


def format_shape(shape: Sequence[object]) -> str:
    """``(100, 2)`` as ``100 × 2``."""
    return " × ".join(map(str, shape))
