"""Writing an operation on terms, with only the parentheses that it needs."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.notation import Notation
from chalkgrad.viz.formula.markup import latex_text, subscript, superscript
from chalkgrad.viz.formula.symbols import labelled
from chalkgrad.viz.formula.terms import Binding, Term, joined

ELLIPSIS = Term("⋯", r"\cdots")

_MOST_TERMS = 4  # longer sums and argument lists are written with ⋯
_ENDS_IN_WORD = re.compile(r"\\text\{[^}]*\}(_\{.*\})?$")


def _is_negative(term: Term) -> bool:
    return term.latex.startswith("-")


def _is_number(term: Term) -> bool:
    return re.fullmatch(r"-?[\d.]+", term.latex) is not None


def _is_letter(text: str) -> bool:
    return len(text) == 1 and unicodedata.category(text) in ("Ll", "Lu")  # and not a small ᵢ


def after_sign(term: Term, binding: Binding) -> Term:
    """A term that follows an operator, where a minus sign of its own would be misread."""
    return term.enclosed("(", ")") if _is_negative(term) else term.within(binding)


def add(*terms: Term) -> Term:
    rest = (after_sign(term, Binding.SUM) for term in terms[1:])
    return joined([terms[0].within(Binding.SUM), *rest], " + ", " + ", Binding.SUM)


def subtract(a: Term, b: Term) -> Term:
    terms = [a.within(Binding.SUM), after_sign(b, Binding.QUOTIENT)]
    return joined(terms, " − ", " - ", Binding.SUM)


def negate(a: Term, sign: Term | None = None) -> Term:
    a = after_sign(a, Binding.QUOTIENT)
    return joined([sign or Term("−", "-"), a], "", "", min(a.binding, Binding.PRODUCT))


def _factors(a: Term, b: Term) -> list[Term]:
    return [a.within(Binding.PRODUCT), after_sign(b, Binding.PRODUCT)]


def juxtapose(a: Term, b: Term) -> Term:
    """AB, with a dot only where the two would run together, as words and numbers do."""
    a, b = _factors(a, b)
    if b.text[:1].isdigit() or b.latex.startswith(r"\text") or _ENDS_IN_WORD.search(a.latex):
        return joined([a, b], " · ", r" \cdot ", Binding.PRODUCT)
    odd_coefficient = a.latex in ("0", "1", "-1")
    if odd_coefficient or (_is_number(a) and b.latex.startswith(("(-", r"\frac"))):
        return joined([a, b], " · ", r" \cdot ", Binding.PRODUCT)
    if b.latex.startswith(r"\mathrm"):
        return joined([a, b], " ", r"\,", Binding.PRODUCT)
    runs_on = re.search(r"_[A-Za-z0-9]+$", a.text)  # In plain text, W_fc1h would be one name.
    return joined([a, b], " " if runs_on else "", "", Binding.PRODUCT)


def multiply(a: Term, b: Term) -> Term:
    """2x, w₁x₁ and (a + b)c, but c·d and a·(b + 1), which might be read as a name or a call."""
    if _is_number(b) and not _is_number(a) and not (a.text[:1].isdigit() or _is_negative(a)):
        a, b = b, a
    a, b = _factors(a, b)
    letters = _is_letter(a.text[-1:]) and (_is_letter(b.text) or b.text.startswith("("))
    if letters and not _ENDS_IN_WORD.search(a.latex):
        return joined([a, b], "·", r" \cdot ", Binding.PRODUCT)
    return juxtapose(a, b)


def divide(a: Term, b: Term, fractions: bool = False) -> Term:
    terms = [a.within(Binding.PRODUCT), after_sign(b, Binding.POWER)]
    inline = joined(terms, "/", "/", Binding.QUOTIENT)
    if not fractions:
        return inline
    return Term(inline.text, rf"\frac{{{a.latex}}}{{{b.latex}}}", Binding.QUOTIENT)


def power(base: Term, exponent: Term) -> Term:
    base = base.tight()
    if "^" in base.latex and not base.text.endswith(")"):
        base = Term(base.text, f"{{{base.latex}}}")  # TeX refuses two superscripts in a row
    small = superscript(exponent.text)
    if small.startswith("^"):
        small = "^" + exponent.tight().text
    return Term(base.text + small, f"{base.latex}^{{{exponent.latex}}}", Binding.POWER)


def transpose(a: Term) -> Term:
    return power(a, Term("T", r"\top"))


def call(function: Term, *arguments: Term) -> Term:
    inside = joined(_abridged(arguments), ", ", ", ", Binding.ATOM).enclosed("(", ")")
    return joined([function, inside], "", "", Binding.ATOM)


def _abridged(terms: Sequence[Term]) -> list[Term]:
    return list(terms) if len(terms) <= _MOST_TERMS else [terms[0], ELLIPSIS, terms[-1]]


def is_abridged(node: Node) -> bool:
    """Whether the node has too many operands for its formula to show them all."""
    pairs = node.op is not None and node.op.notation.form == "weighted_sum"
    return len(node.inputs) // (2 if pairs else 1) > _MOST_TERMS


def sign_of(name: str, notation: Notation, symbols: Mapping[str, str]) -> Term:
    """The symbol of an op: the user's, if ``symbols`` has one under its name."""
    for key in (name, notation.symbol):
        if key in symbols:
            return labelled(symbols[key])
    if notation.latex.startswith(r"\mathrm") and not re.fullmatch(r"[A-Za-z0-9]+", notation.symbol):
        return Term(notation.symbol, latex_text(notation.symbol))  # a user's op, freely named
    return Term(notation.symbol, notation.latex)


def write(
    node: Node,
    operands: Sequence[Term],
    symbols: Mapping[str, str] | None = None,
    fractions: bool = False,
) -> Term:
    """The op that made ``node``, applied to these terms. ``fractions`` stacks them in LaTeX."""
    assert node.op is not None
    sign = sign_of(node.op.name, node.op.notation, symbols or {})
    first, last = operands[0], operands[-1]
    match node.op.notation.form:
        case "sum":
            return subtract(first, last) if sign.text == "−" else add(*operands)
        case "product":
            return _product(node, first, last, sign)
        case "fraction":
            return divide(first, last, fractions)
        case "juxtapose":
            vectors = all(len(_shape(x)) == 1 for x in node.inputs)
            return juxtapose(transpose(first) if vectors else first, last)
        case "prefix":
            return negate(first, sign)
        case "power":
            return power(first, last)
        case "postfix":
            return power(first, Term("T" if sign.text == "ᵀ" else sign.text, sign.latex))
        case "brackets":
            term = _in_brackets(first, sign, node.params)
            return _along(term, node) if sign.text == "‖" and math.prod(node.shape) > 1 else term
        case "index":
            return _indexed(first, node.params["key"], operands[1:])
        case "compare":
            sides = [term.within(Binding.SUM) for term in operands]
            return joined(sides, f" {sign.text} ", f" {sign.latex} ", Binding.RELATION)
        case "affine":
            return _affine(node, *operands)
        case "weighted_sum":
            n = len(operands) // 2
            products = _abridged(list(map(multiply, operands[:n], operands[n : 2 * n])))
            return _total([*products, *operands[2 * n :]])
    if sign.text == "copy":
        return first
    if sign.text == "√":
        return Term("√" + first.tight().text, rf"\sqrt{{{first.latex}}}", Binding.POWER)
    if sign.text == "Σ" and len(operands) > 1:
        return add(*_abridged(operands))
    term = call(sign, *operands, *_reduced_axes(node))
    is_big_sign = sign.text in ("Σ", "Π")  # Σ(x)² would be read as a sum of squares.
    return replace(term, binding=Binding.POWER) if is_big_sign else term


def _reduced_axes(node: Node) -> list[Term]:
    """The axis=1 without which the mean of each row would pass for that of the whole."""
    if "axis" not in node.params or not 1 < math.prod(node.shape) < math.prod(
        _shape(node.inputs[0])
    ):
        return []
    axes = np.ravel(node.params["axis"]).tolist()
    words = f"axis={axes[0] if len(axes) == 1 else tuple(axes)}"
    return [Term(words, latex_text(words))]


def _shape(operand: Any) -> tuple[int, ...]:
    return tuple(getattr(operand, "shape", ()))


def _total(terms: Sequence[Term]) -> Term:
    return terms[0] if len(terms) == 1 else add(*terms)


def _product(node: Node, a: Term, b: Term, sign: Term) -> Term:
    if sign.text == "·":
        if not all(map(_shape, node.inputs)):
            return multiply(a, b)
        sign = Term("⊙", r"\odot")  # side by side, two arrays would mean a matrix product
    return joined(_factors(a, b), f" {sign.text} ", f" {sign.latex} ", Binding.QUOTIENT)


def _affine(node: Node, x: Term, weight: Term, *bias: Term) -> Term:
    one_example = len(node.shape) == 1
    return _total([juxtapose(weight, x) if one_example else juxtapose(x, transpose(weight)), *bias])


def _in_brackets(inside: Term, sign: Term, params: Mapping[str, Any]) -> Term:
    term = inside.enclosed(sign.text, sign.text, (sign.latex, sign.latex))
    order = params.get("p", 2)
    if order == 2:
        return term
    text, latex = ("∞", r"\infty") if order == float("inf") else (f"{order:g}",) * 2
    return Term(term.text + subscript(text), f"{term.latex}_{{{latex}}}")


def _along(norm: Term, node: Node) -> Term:
    """A norm along some axes only, which ‖Z‖ alone would not tell from that of the whole."""
    axes = ",".join(map(str, np.ravel(node.params["axis"])))
    latex = f"{{{norm.latex}}}_{{{latex_text(f'dim {axes}')}}}"
    return Term(f"{norm.text}_(dim {axes})", latex)


def _indexed(array: Term, key: Sequence[Any], arrays: Sequence[Term]) -> Term:
    """x₀ for an entry of a vector with a plain name, and otherwise as in Python."""
    array = array.tight()
    if len(array.text) == 1 and all(isinstance(i, int) and 0 <= i < 10 for i in key) and key:
        digits = "".join(map(str, key))
        return Term(array.text + subscript(digits), f"{array.latex}_{{{digits}}}")
    remaining = iter(arrays)
    parts = [next(remaining) if isinstance(part, str) else _index(part) for part in key]
    inside = joined(parts, ", ", ", ", Binding.ATOM).enclosed("[", "]")
    return joined([array, inside], "", "", Binding.ATOM)


def _index(part: object) -> Term:
    if isinstance(part, slice):
        bounds = [part.start, part.stop] + [part.step] * (part.step is not None)
        text = ":".join("" if bound is None else str(bound) for bound in bounds)
    else:
        text = "…" if part is Ellipsis else str(part)
    text = text.replace("-", "−")
    return Term(text, latex_text(text.replace("−", "-").replace("…", "...")))
