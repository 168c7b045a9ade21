"""Printing a formula's tree as Unicode and as LaTeX, with only the parentheses and dots it needs.

``Printer`` makes the decisions that the formats share, and each subclass spells them.
"""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import Literal, NamedTuple

from chalkgrad.viz.formula import tree
from chalkgrad.viz.formula.markup import glued, subscript, superscript
from chalkgrad.viz.formula.tree import Binding, Tree

Sign = Literal["+", "−", "·", "⊙", "tight dot", "space", ""]


class Edge(Enum):
    """What a formula begins or ends with, which decides what may stand next to it."""

    LETTER = auto()  # x
    INDEXED = auto()  # x₁
    WORD = auto()  # loss
    FUNCTION = auto()  # sin
    DIGIT = auto()
    MINUS = auto()
    PARENTHESIS = auto()
    NEGATIVE = auto()  # the start of (−3)
    OPEN = auto()  # the end of √x, 2^x or W_q, which a letter would seem to continue
    CLOSED = auto()


class Printed(NamedTuple):
    string: str
    binding: Binding = Binding.ATOM
    start: Edge = Edge.CLOSED
    end: Edge = Edge.CLOSED
    is_tall: bool = False  # It has a stacked fraction, so its brackets must grow.
    has_derivative: bool = False


class Printer(ABC):
    name: str
    signs: dict[Sign, str]

    def __call__(self, formula: Tree) -> Printed:
        printed: Printed | None = formula.printed.get(self.name)
        if printed is None:
            printed = formula.printed[self.name] = self._print(formula)
        return printed

    def _print(self, formula: Tree) -> Printed:
        match formula:
            case tree.Symbol(text=text, latex=latex, binding=binding):
                spelt = self.spelling(formula)
                return Printed(spelt, binding, *_edges(text, latex), r"\frac" in spelt)
            case tree.Number():
                return self._number(formula)
            case tree.Sum(left=left, right=right, subtracts=subtracts):
                term = self.after_sign(right, Binding.QUOTIENT if subtracts else Binding.SUM)
                sign = self.signs["−" if subtracts else "+"]
                return self.joined([self.within(left, Binding.SUM), term], sign, Binding.SUM)
            case tree.Product():
                a, b = self._factors((formula.left, formula.right))
                # In a longer product, aᵀb needs its parentheses.
                binding = Binding.QUOTIENT if formula.kind == "inner" else Binding.PRODUCT
                return self.joined([a, b], self.signs[self.between(formula, a, b)], binding)
            case tree.Call(function=function, arguments=arguments, operator=operator):
                inside = self.enclosed(self._listed(arguments))
                binding = Binding.POWER if operator else Binding.ATOM
                return self.joined([self(function), inside], "", binding)
            case tree.Prefix(sign=prefix, operand=operand):
                rest = self.after_sign(operand, Binding.QUOTIENT)
                return self.joined([self(prefix), rest], "", min(rest.binding, Binding.PRODUCT))
            case tree.SignedProduct(sign=infix, factors=factors):
                sign = f" {self(infix).string} "
                return self.joined(self._factors(factors), sign, Binding.QUOTIENT)
            case tree.Fraction():
                return self.fraction(formula)
            case tree.FractionOf():
                return self.fraction_of(formula)
            case tree.Derivative(top=top, bottom=bottom):
                a, b = self.within(top, Binding.POWER), self.within(bottom, Binding.POWER)
                return self.derivative(a, b)._replace(binding=Binding.PRODUCT, has_derivative=True)
            case tree.Power(base=base, exponent=exponent):
                return self.power(base, exponent)
            case tree.Transpose(matrix=matrix):
                return self.transpose(matrix)
            case tree.Root(radicand=radicand):
                return self.root(radicand)
            case tree.Subscript(base=base, index=index):
                return self.subscript(base, index)
            case tree.Index(array=array, key=key):
                inside = self.enclosed(self._listed(key), "[", "]")
                return self.joined([self.within(array, Binding.ATOM), inside], "", Binding.ATOM)
            case tree.Brackets(opening=opening, inside=inner, closing=closing):
                return self.enclosed(self(inner), self(opening).string, self(closing).string)
            case tree.Relation(sign=infix, sides=sides, least=least):
                each = [self.within(side, least) for side in sides]
                return self.joined(each, f" {self(infix).string} ", Binding.RELATION)
            case tree.Row(pieces=pieces):
                return self.joined([self(piece) for piece in pieces], "", Binding.ATOM)
        raise TypeError(f"can't print a {type(formula).__name__}")

    def within(self, operand: Tree, binding: Binding) -> Printed:
        """An operand that must hold at least this tightly."""
        printed = self(operand)
        return printed if printed.binding >= binding else self.enclosed(printed)

    def after_sign(self, operand: Tree, binding: Binding) -> Printed:
        """An operand that follows an operator, where a minus sign of its own would be misread."""
        printed = self(operand)
        is_clear = printed.binding >= binding and printed.start is not Edge.MINUS
        return printed if is_clear else self.enclosed(printed)

    def enclosed(self, inside: Printed, opening: str = "(", closing: str = ")") -> Printed:
        start = Edge.PARENTHESIS if opening == "(" else Edge.CLOSED
        if opening == "(" and inside.start is Edge.MINUS and inside.binding > Binding.SUM:
            start = Edge.NEGATIVE
        string = self.bracketed(opening, inside, closing)
        return Printed(
            string, Binding.ATOM, start, Edge.CLOSED, inside.is_tall, inside.has_derivative
        )

    def joined(self, parts: Sequence[Printed], sign: str, binding: Binding) -> Printed:
        if not parts:
            return Printed("")
        string, _, start, end, is_tall, has_derivative = parts[0]
        for part in parts[1:]:
            string, end = self.in_a_row(string, sign, part.string), part.end
            is_tall, has_derivative = is_tall or part.is_tall, has_derivative or part.has_derivative
        return Printed(string, binding, start, end, is_tall, has_derivative)

    def _listed(self, items: Iterable[Tree]) -> Printed:
        each = [self(item) for item in items]
        return each[0] if len(each) == 1 else self.joined(each, ", ", Binding.ATOM)

    def _factors(self, factors: Sequence[Tree]) -> list[Printed]:
        rest = (self.after_sign(factor, Binding.PRODUCT) for factor in factors[1:])
        return [self.within(factors[0], Binding.PRODUCT), *rest]

    def between(self, product: tree.Product, a: Printed, b: Printed) -> Sign:
        """2x, w₁x₁ and (a + b)c need no dot. c·d might be read as a name, and a·(b) as a call."""
        if product.kind == "dotted" or a.has_derivative or b.has_derivative:
            return "·"
        if b.start in (Edge.DIGIT, Edge.WORD) or a.end is Edge.WORD:
            return "·"
        left, right = product.left, product.right
        if isinstance(left, tree.Number) and left.digits in ("0", "1", "-1") and not left.exponent:
            return "·"
        if product.kind == "scalar" and a.end in (Edge.LETTER, Edge.OPEN):
            is_letter = isinstance(right, tree.Symbol) and b.start is b.end is Edge.LETTER
            if is_letter or b.start in (Edge.PARENTHESIS, Edge.NEGATIVE):
                return "tight dot"
        if b.start is Edge.NEGATIVE:
            return "·"
        return "space" if b.start is Edge.FUNCTION else ""

    def _number(self, number: tree.Number) -> Printed:
        is_negative = number.digits.startswith("-")
        start = Edge.MINUS if is_negative else Edge.DIGIT
        binding = Binding.PRODUCT if is_negative else Binding.ATOM
        if number.exponent is not None:
            binding = Binding.POWER if number.digits == "1" else Binding.PRODUCT
        return Printed(self.digits(number), binding, start, Edge.DIGIT)

    def fraction(self, fraction: tree.Fraction) -> Printed:
        top = self.within(fraction.top, Binding.PRODUCT)
        bottom = self.after_sign(fraction.bottom, Binding.POWER)
        return self.joined([top, bottom], "/", Binding.QUOTIENT)

    def in_a_row(self, left: str, sign: str, right: str) -> str:
        return left + sign + right

    def bracketed(self, opening: str, inside: Printed, closing: str) -> str:
        return opening + inside.string + closing

    @abstractmethod
    def spelling(self, symbol: tree.Symbol) -> str: ...
    @abstractmethod
    def digits(self, number: tree.Number) -> str: ...
    @abstractmethod
    def fraction_of(self, product: tree.FractionOf) -> Printed: ...
    @abstractmethod
    def derivative(self, top: Printed, bottom: Printed) -> Printed: ...
    @abstractmethod
    def power(self, base: Tree, exponent: Tree) -> Printed: ...
    @abstractmethod
    def transpose(self, matrix: Tree) -> Printed: ...
    @abstractmethod
    def root(self, radicand: Tree) -> Printed: ...
    @abstractmethod
    def subscript(self, base: Tree, index: Tree) -> Printed: ...


class Unicode(Printer):
    """One line of plain text, as in ∂L/∂w₁ = 2x·y²."""

    def __init__(self) -> None:
        self.name = "unicode"
        self.signs = {"+": " + ", "−": " − ", "·": " · ", "⊙": " ⊙ "}
        self.signs |= {"tight dot": "·", "space": " ", "": ""}

    def between(self, product: tree.Product, a: Printed, b: Printed) -> Sign:
        """Plain text has no italics, so letters run together more easily than in LaTeX."""
        if sign := super().between(product, a, b):
            return sign
        if product.kind != "scalar":
            return "space" if a.end is Edge.OPEN else ""
        runs_on = a.end is Edge.OPEN or a.end is b.start is Edge.LETTER
        return "tight dot" if runs_on else ""

    def spelling(self, symbol: tree.Symbol) -> str:
        return symbol.text

    def digits(self, number: tree.Number) -> str:
        digits = number.digits.replace("-", "−")
        if number.exponent is None:
            return digits
        power = "10" + superscript(str(number.exponent).replace("-", "−"))
        return power if digits == "1" else f"{digits}×{power}"

    def fraction_of(self, product: tree.FractionOf) -> Printed:
        if product.on_one_line:
            return self(product.on_one_line)
        parts = [
            self.enclosed(self(product.fraction)),
            self.within(product.factor, Binding.PRODUCT),
        ]
        return self.joined(parts, self.signs["⊙" if product.entrywise else "·"], Binding.QUOTIENT)

    def derivative(self, top: Printed, bottom: Printed) -> Printed:
        return Printed(f"∂{top.string}/∂{bottom.string}")

    def power(self, base: Tree, exponent: Tree) -> Printed:
        small, end = superscript(self(exponent).string), Edge.CLOSED
        if small.startswith("^") or small == "ᵀ":  # A power T must not pass for a transpose.
            small, end = f"^{self.within(exponent, Binding.ATOM).string}", _end_after(exponent)
        return _extended(self.within(base, Binding.ATOM), small, Binding.POWER, end)

    def transpose(self, matrix: Tree) -> Printed:
        return _extended(self.within(matrix, Binding.ATOM), "ᵀ", Binding.POWER)

    def root(self, radicand: Tree) -> Printed:
        inside = self.within(radicand, Binding.ATOM)
        return Printed(f"√{inside.string}", Binding.POWER, end=_end_after(radicand))

    def subscript(self, base: Tree, index: Tree) -> Printed:
        printed = _extended(self.within(base, Binding.ATOM), subscript(self(index).string))
        return printed._replace(start=Edge.INDEXED) if printed.start is Edge.LETTER else printed


class Latex(Printer):
    """Maths that pdfLaTeX, MathJax and matplotlib all accept. ``frac`` stacks a fraction."""

    def __init__(self, frac: str = r"\frac") -> None:
        self.name = self._frac = frac
        self.signs = {"+": " + ", "−": " - ", "·": r" \cdot ", "⊙": r" \odot "}
        self.signs |= {"tight dot": r" \cdot ", "space": r"\,", "": ""}

    def in_a_row(self, left: str, sign: str, right: str) -> str:
        return left + sign + right if sign else glued(left, right)

    def bracketed(self, opening: str, inside: Printed, closing: str) -> str:
        if inside.is_tall:
            opening, closing = rf"\left{opening}", rf"\right{closing}"
        return glued(opening, inside.string) + closing

    def spelling(self, symbol: tree.Symbol) -> str:
        return symbol.latex

    def digits(self, number: tree.Number) -> str:
        if number.exponent is None:
            return number.digits
        power = f"10^{{{number.exponent}}}"
        return power if number.digits == "1" else rf"{number.digits}{{\times}}{power}"

    def _stacked(self, top: str, bottom: str) -> Printed:
        return Printed(f"{self._frac}{{{top}}}{{{bottom}}}", Binding.QUOTIENT, is_tall=True)

    def fraction(self, fraction: tree.Fraction) -> Printed:
        if not fraction.stacked:
            return super().fraction(fraction)
        return self._stacked(self(fraction.top).string, self(fraction.bottom).string)

    def fraction_of(self, product: tree.FractionOf) -> Printed:
        parts = [self(product.fraction), self.within(product.factor, Binding.PRODUCT)]
        return self.joined(
            parts, self.signs["⊙" if product.entrywise else "space"], Binding.QUOTIENT
        )

    def derivative(self, top: Printed, bottom: Printed) -> Printed:
        return self._stacked(rf"\partial {top.string}", rf"\partial {bottom.string}")

    def power(self, base: Tree, exponent: Tree) -> Printed:
        return self._raised(base, LATEX(exponent).string)  # A fraction up there stays small.

    def transpose(self, matrix: Tree) -> Printed:
        return self._raised(matrix, r"\top")

    def _raised(self, base: Tree, exponent: str) -> Printed:
        printed = self.within(base, Binding.ATOM)
        if isinstance(base, tree.Symbol) and base.binding is Binding.ATOM and "^" in base.latex:
            printed = _grouped(printed)
        return _extended(printed, f"^{{{exponent}}}", Binding.POWER)

    def root(self, radicand: Tree) -> Printed:
        inside, end = self(radicand), _end_after(radicand)
        return Printed(rf"\sqrt{{{inside.string}}}", Binding.POWER, end=end, is_tall=inside.is_tall)

    def subscript(self, base: Tree, index: Tree) -> Printed:
        printed = self.within(base, Binding.ATOM)
        printed = _grouped(printed) if isinstance(base, tree.Subscript) else printed
        return _extended(printed, f"_{{{self(index).string}}}")


UNICODE, LATEX, DISPLAY_LATEX = Unicode(), Latex(), Latex(r"\dfrac")


def _extended(
    base: Printed, script: str, binding: Binding = Binding.ATOM, end: Edge = Edge.CLOSED
) -> Printed:
    return base._replace(string=base.string + script, binding=binding, end=end)


def _grouped(base: Printed) -> Printed:
    """TeX refuses a second superscript or subscript, unless the first is in a group."""
    return base._replace(string=f"{{{base.string}}}")


def _end_after(operand: Tree) -> Edge:
    """How √operand and 2^operand end. Only their own parentheses show where they stop."""
    return Edge.OPEN if UNICODE(operand).binding is Binding.ATOM else Edge.CLOSED


@lru_cache(maxsize=4096)
def _edges(text: str, latex: str) -> tuple[Edge, Edge]:
    """How a symbol begins and ends. It may be anything that a user typed, so its spelling tells."""
    is_word = r"\text{" in latex.partition("_{")[0]
    if text.startswith(("−", "-")):
        start = Edge.MINUS
    elif is_word:
        start = Edge.WORD
    elif latex.startswith(r"\mathrm"):
        start = Edge.FUNCTION
    elif text[:1].isalpha():
        start = Edge.INDEXED if text[1:2].isdigit() else Edge.LETTER
    else:
        start = Edge.DIGIT if text[:1].isdigit() else Edge.CLOSED
    if is_word:
        return start, Edge.WORD
    if re.search(r"[_^][A-Za-z0-9]+$", text):
        return start, Edge.OPEN
    is_letter = text and unicodedata.category(text[-1]) in ("Ll", "Lu")  # and not a small ᵢ
    return start, Edge.LETTER if is_letter else Edge.CLOSED
