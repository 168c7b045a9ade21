"""Building formulas: from terms, and from a recorded op by the notation that the op declares."""

import re
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from typing import Any

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.notation import Notation
from chalkgrad.autograd.ops import arithmetic, exponentials, indexing, matrices, sums
from chalkgrad.autograd.ops.structural import Structural
from chalkgrad.viz.formula import tree
from chalkgrad.viz.formula.markup import latex_text
from chalkgrad.viz.formula.printers import UNICODE, Edge
from chalkgrad.viz.formula.settings import settings_of, swaps_last_axes, word, written
from chalkgrad.viz.formula.symbols import labelled
from chalkgrad.viz.formula.terms import Binding, Term, number

ELLIPSIS = Term("⋯", r"\cdots")
ENTRYWISE = Term("⊙", r"\odot")
SOFTMAX = Term("softmax", r"\mathrm{softmax}")
GROWS_BY = Term("+=", r"\;\text{+=}\;")

_CONVOLVED = Term("∗", r"\ast")
_MINUS, _EQUALS = Term("−", "-"), Term("=", "=")
_INDENT = Term(" ", r"\quad{}")
_PERMUTE = Term("permute", r"\mathrm{permute}")
_MOST_TERMS = 4  # longer sums and argument lists are written with ⋯


def _trees(terms: Sequence[Term]) -> tuple[tree.Tree, ...]:
    return tuple([term.tree for term in terms])


def after_sign(term: Term, binding: Binding) -> Term:
    """A term that follows an operator, where a minus sign of its own would be misread."""
    is_negative = UNICODE(term.tree).start is Edge.MINUS
    return term.enclosed("(", ")") if is_negative else term.within(binding)


def add(*terms: Term) -> Term:
    total = terms[0]
    for term in terms[1:]:
        total = Term.of(tree.Sum(total.tree, term.tree))
    return total


def subtract(a: Term, b: Term) -> Term:
    return Term.of(tree.Sum(a.tree, b.tree, subtracts=True))


def negate(a: Term, sign: Term = _MINUS) -> Term:
    return Term.of(tree.Prefix(sign.tree, a.tree))


def times(a: Term, b: Term) -> Term:
    """The product of two numbers, or of a number and an array, in this order."""
    return Term.of(tree.Product(a.tree, b.tree, "scalar"))


def is_coefficient(b: Term, a: Term) -> bool:
    """Whether b goes to the front of the product a·b, as the 2 of x·2 does."""
    is_plain = isinstance(b.tree, tree.Number) and b.tree.exponent is None
    return is_plain and UNICODE(a.tree).start not in (Edge.DIGIT, Edge.MINUS)


def multiply(a: Term, b: Term) -> Term:
    return times(b, a) if is_coefficient(b, a) else times(a, b)


def dotted(a: Term, b: Term) -> Term:
    return Term.of(tree.Product(a.tree, b.tree, "dotted"))


def juxtapose(a: Term, b: Term) -> Term:
    """The matrix product AB."""
    return Term.of(tree.Product(a.tree, b.tree, "matrix"))


def inner(a: Term, b: Term) -> Term:
    """aᵀb, as one factor of a longer product."""
    return Term.of(tree.Product(transpose(a).tree, b.tree, "inner"))


def entrywise(factors: Sequence[Term], sign: Term = ENTRYWISE) -> Term:
    return Term.of(tree.SignedProduct(sign.tree, _trees(factors)))


def divide(a: Term, b: Term, stacked: bool = False) -> Term:
    return Term.of(tree.Fraction(a.tree, b.tree, stacked))


def derivative(top: Term, bottom: Term) -> Term:
    return Term.of(tree.Derivative(top.tree, bottom.tree))


def power(base: Term, exponent: Term) -> Term:
    return Term.of(tree.Power(base.tree, exponent.tree))


def transpose(a: Term) -> Term:
    return Term.of(tree.Transpose(a.tree))


def primed(function: Term) -> Term:
    return Term(function.text + "′", rf"{{{function.latex}}}^{{\prime}}")


def in_words(text: str) -> Term:
    """A term of a sum that is described and not written out, as in "δx + (3 other examples)"."""
    return Term(f"({text})", f"({latex_text(text)})")


def subscripted(base: Term, index: Term) -> Term:
    return Term.of(tree.Subscript(base.tree, index.tree))


def call(function: Term, *arguments: Term, in_full: bool = False) -> Term:
    return Term.of(tree.Call(function.tree, _trees(arguments if in_full else _abridged(arguments))))


def related(sign: Term, *sides: Term) -> Term:
    return Term.of(tree.Relation(sign.tree, _trees(sides)))


def equal(*sides: Term) -> Term:
    """a = b = c, without a side that only repeats the one before it."""
    kept: list[tree.Tree] = []
    for side in _trees(sides):
        is_equation = isinstance(side, tree.Relation) and side.sign is _EQUALS.tree
        for each in side.parts()[1:] if is_equation else [side]:
            if not kept or UNICODE(each).string != UNICODE(kept[-1]).string:
                kept.append(each)
    return Term.of(tree.Relation(_EQUALS.tree, tuple(kept)))


def in_a_row(*pieces: Term) -> Term:
    return Term.of(tree.Row(_trees(pieces)))


def in_lines(term: Term, longest: int) -> list[Term]:
    """A sum or an equation, broken before a + or a − wherever a line would grow too long."""
    formula, sides = term.tree, []
    if isinstance(formula, tree.Relation) and formula.sign is _EQUALS.tree:
        *sides, formula = formula.sides
    sums = []
    while isinstance(formula, tree.Sum):
        sums.append(formula)
        formula = formula.left
    lines: list[tree.Tree] = [formula]
    room = longest - sum(len(UNICODE(side).string) for side in sides)
    for each in reversed(sums):
        longer = tree.Sum(lines[-1], each.right, each.subtracts)
        if len(UNICODE(longer).string) <= room:
            lines[-1] = longer
        else:
            lines.append(tree.Sum(_INDENT.tree, each.right, each.subtracts))
            room = longest
    return [equal(*map(Term.of, [*sides, lines[0]])), *map(Term.of, lines[1:])]


def indexed(
    array: Term, key: Sequence[Any], arrays: Sequence[Term] = (), taken: Container[str] = ()
) -> Term:
    """x₀ for an entry of a vector with a plain name, unless that is ``taken``, or else x[0]."""
    if len(array.text) == 1 and key and all(isinstance(i, int) and 0 <= i < 10 for i in key):
        digits = "".join(map(str, key))
        if (entry := subscripted(array, Term(digits, digits))).text not in taken:
            return entry
    return bracketed(array, key, arrays)


def bracketed(array: Term, key: Sequence[Any], arrays: Sequence[Term] = ()) -> Term:
    """x[0, 1:3], with the ``arrays`` where the key has index arrays."""
    remaining = iter(arrays)
    parts = [next(remaining) if part == indexing.ARRAY else _index(part) for part in key]
    return Term.of(tree.Index(array.tree, _trees(parts)))


def _index(part: object) -> Term:
    if isinstance(part, slice):
        bounds = [part.start, part.stop] + [part.step] * (part.step is not None)
        return word(":".join("" if bound is None else str(bound) for bound in bounds))
    return word("…" if part is Ellipsis else str(part))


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
    return _sign(notation.symbol, notation.latex)


@lru_cache(maxsize=256)
def _sign(text: str, latex: str) -> Term:
    is_freely_named = latex.startswith(r"\mathrm") and not re.fullmatch(r"[A-Za-z0-9]+", text)
    return Term(text, latex_text(text) if is_freely_named else latex)


def product_sign(node: Node, symbols: Mapping[str, str]) -> Term | None:
    """The sign between the factors of a product, or None if they can stand side by side."""
    assert node.op is not None
    if node.op is matrices.outer_product or is_renamed(node, symbols):
        return sign_of(node.op.name, node.op.notation, symbols)
    # Side by side, two arrays would mean a matrix product.
    return ENTRYWISE if node.shape and all(map(_shape, node.inputs)) else None


def _shape(operand: Any) -> tuple[int, ...]:
    return getattr(operand, "shape", ())


def is_renamed(node: Node, symbols: Mapping[str, str]) -> bool:
    assert node.op is not None
    return node.op.name in symbols or node.op.notation.symbol in symbols


def write(
    node: Node,
    operands: Sequence[Term],
    symbols: Mapping[str, str] | None = None,
    in_full: bool = False,
    taken: Container[str] = (),
) -> Term:
    """The op that made ``node``, applied to these terms.

    Unless it is ``in_full``, a long list has a ⋯ and a fraction keeps to one line, to fit a card.
    ``taken`` has the names of nodes, for which a formula must not be mistaken.
    """
    op, symbols = node.op, symbols or {}
    assert op is not None
    first, last = operands[0], operands[-1]
    shown = list if in_full else _abridged
    match op.notation.form:
        case "sum":
            return subtract(first, last) if op is arithmetic.sub else add(*operands)
        case "product":
            between = product_sign(node, symbols)
            return entrywise(operands, between) if between else multiply(first, last)
        case "fraction":
            return divide(first, last, stacked=in_full)
        case "juxtapose":
            vectors = all(len(_shape(x)) == 1 for x in node.inputs)
            return juxtapose(transpose(first) if vectors else first, last)
        case "power":
            return power(first, last)
        case "index":
            return indexed(first, node.params["key"], operands[1:], taken)
        case "affine":
            return _affine(node, *operands)
        case "weighted_sum":
            n = len(operands) // 2
            products = list(map(multiply, operands[:n], operands[n : 2 * n]))
            return add(*shown(products), *operands[2 * n :])
    sign, renamed = sign_of(op.name, op.notation, symbols), is_renamed(node, symbols)
    match op.notation.form:
        case "prefix":
            return negate(first, sign)
        case "postfix":
            axes = node.params["axes"]
            if len(axes) > 1 and not swaps_last_axes(axes):
                return Term.of(tree.Call(_PERMUTE.tree, _trees([first, *map(number, axes)])))
            return power(first, sign) if renamed else transpose(first)
        case "brackets":
            return _in_brackets(node, first, sign)
        case "compare":
            return Term.of(tree.Relation(sign.tree, _trees(operands), Binding.SUM))
    if not renamed:
        if op.notation.form == "convolution" and not settings_of(node):
            factors = [x.within(Binding.POWER) for x in operands[:2]]  # AB ∗ K could be A(B ∗ K).
            return add(entrywise(factors, _CONVOLVED), *operands[2:])
        if op.kind == "copy" and op.differentiable and not node.params:
            return first
        if op is exponentials.sqrt:
            return Term.of(tree.Root(first.tree))
        if op is sums.total and len(operands) > 1:
            return add(*shown(operands))
    settings: list[Term] = []
    if isinstance(op, Structural):
        operands, settings = arguments_of(node, operands)
    arguments = _trees([*shown(operands), *settings])
    return Term.of(tree.Call(sign.tree, arguments, operator=op.notation.form == "operator"))


def arguments_of(node: Node, operands: Sequence[Term]) -> tuple[Sequence[Term], list[Term]]:
    """What stands in the parentheses of a call: the inputs, and then the settings."""
    assert node.op is not None
    settings = []
    for name, value in settings_of(node).items():
        if name == "key" and node.op.built_in:  # The last operands are the key's index arrays.
            count = len(operands) - value.count(indexing.ARRAY)
            settings.append(indexed(word("at "), value, operands[count:]))
            operands = operands[:count]
        else:
            settings.append(written(name, value, node))
    return operands, settings


def _affine(node: Node, x: Term, weight: Term, *bias: Term) -> Term:
    one_example = len(node.shape) == 1
    return add(juxtapose(weight, x) if one_example else juxtapose(x, transpose(weight)), *bias)


def _in_brackets(node: Node, inside: Term, sign: Term) -> Term:
    """|x|, or a norm with its order and its axes below it."""
    term = Term.of(tree.Brackets(sign.tree, inside.tree, sign.tree))
    settings = settings_of(node)
    if "p" in settings:
        term = subscripted(term, number(settings["p"], 6))
    if "axis" in settings:
        kept = ", keepdims" * ("keepdims" in settings)
        term = subscripted(term, word(f"dim {','.join(map(str, settings['axis']))}{kept}"))
    return term
