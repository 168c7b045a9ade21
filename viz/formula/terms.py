"""Pieces of maths, held as Unicode and as LaTeX side by side."""

import math
import string
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import SupportsFloat

from chalkgrad.viz.formula.markup import superscript


class Binding(IntEnum):
    """How tightly a term holds together. It needs parentheses inside anything tighter."""

    RELATION = 0
    SUM = 1
    QUOTIENT = 2
    PRODUCT = 3
    POWER = 4
    ATOM = 5


@dataclass(frozen=True)
class Term:
    """A name, a number or a formula. ``str(term)`` is its Unicode."""

    text: str
    latex: str
    binding: Binding = Binding.ATOM
    words: str = ""  # set on a user's label, which is painted as it was typed

    def __str__(self) -> str:
        return self.text

    @property
    def markup(self) -> str:
        """The term as a figure's text."""
        return self.words or f"${self.latex}$"

    def within(self, binding: Binding) -> "Term":
        """The term as an operand that must hold at least this tightly."""
        return self if self.binding >= binding else self.enclosed("(", ")")

    def tight(self) -> "Term":
        """The term in parentheses, unless it is a single thing."""
        return self.within(Binding.ATOM)

    def enclosed(self, left: str, right: str, latex: tuple[str, str] | None = None) -> "Term":
        opening, closing = latex or (left, right)
        if r"\frac" in self.latex:
            opening, closing = rf"\left{opening}", rf"\right{closing}"
        return Term(f"{left}{self.text}{right}", glued(opening, self.latex, closing))


def joined(terms: Sequence[Term], text: str, latex: str, binding: Binding) -> Term:
    """Terms with a sign between each two."""
    pieces = [piece for term in terms for piece in (latex, term.latex)][1:]
    return Term(text.join(term.text for term in terms), glued(*pieces), binding)


def glued(*pieces: str) -> str:
    """Pieces of LaTeX in a row, with a space only where a command would run into a letter."""
    latex = ""
    for piece in pieces:
        runs_on = piece[:1].isalpha() and latex.rstrip(string.ascii_letters).endswith("\\")
        latex += " " * (runs_on and latex[-1] != "\\") + piece
    return latex


def _digits_and_exponent(x: float, digits: int) -> tuple[str, int | None]:
    if x == 0 or 1e-4 <= abs(x) < 1e6:
        decimals = max(0, digits - 1 - math.floor(math.log10(abs(x) or 1)))
        text = f"{x:z.{decimals}f}"
        return (text.rstrip("0").rstrip(".") if "." in text else text), None
    mantissa, exponent = f"{x:.{digits - 1}e}".split("e")
    return f"{float(mantissa):.{digits}g}", int(exponent)


def number(value: SupportsFloat, digits: int = 3) -> Term:
    """A number to ``digits`` significant digits, but with its whole part in full.

    >>> from chalkgrad.viz.formula.terms import number
    >>> [str(number(x)) for x in (2.0, -0.196612, 1234.5, 2.5e-7)]
    ['2', '−0.197', '1234', '2.5×10⁻⁷']
    """
    x = float(value)
    binding = Binding.PRODUCT if x < 0 else Binding.ATOM
    if math.isnan(x):
        return Term("nan", r"\mathrm{nan}")
    if math.isinf(x):
        return Term("∞", r"\infty") if x > 0 else Term("−∞", r"-\infty", binding)
    latex, exponent = _digits_and_exponent(x, digits)
    text = latex.replace("-", "−")
    if exponent is None:
        return Term(text, latex, binding)
    power = superscript(str(exponent).replace("-", "−"))
    if latex == "1":
        return Term(f"10{power}", f"10^{{{exponent}}}", Binding.POWER)
    return Term(f"{text}×10{power}", rf"{latex}{{\times}}10^{{{exponent}}}", Binding.PRODUCT)


def format_number(value: SupportsFloat, digits: int = 3) -> str:
    """A number as a figure's text."""
    term = number(value, digits)
    return term.markup if "^" in term.latex else term.text


def format_shape(shape: Sequence[object]) -> str:
    """``(100, 2)`` as ``100 × 2``."""
    return " × ".join(map(str, shape))
