"""What stands for an op: a sign in a circuit's gate, and words on a wire of the flow view."""

import textwrap

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.notation import ELLIPSIS, call, sign_of
from chalkgrad.viz.formula.terms import Binding, Term, number
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.units import form_of

_SIGNS = {"product": r"$\times$", "fraction": r"$\div$", "juxtapose": "@", "affine": "linear"}
_FROM_TWO_SIDES = ("fraction", "power", "compare", "juxtapose")
_BLANK = Term("·", r"{\cdot}", Binding.SUM)  # stands for what comes in on a wire
_WORDS_LETTERS = 9


def sign(node: Node, names: Names) -> str:
    """The op alone: +, ×, tanh."""
    assert node.op is not None
    form, term = form_of(node), sign_of(node.op.name, node.op.notation, names.symbols)
    if node.op.name in names.symbols:
        return term.markup
    if form in _SIGNS and term.text in ("·", "/", ""):
        return _SIGNS[form]
    if form == "power":
        return "pow"
    if form == "prefix" and term.text == "−":
        return r"${\times}(-1)$"
    if form in ("postfix", "brackets", "index") or term.text == "√":
        return _with_constants(node, names)
    return term.markup


def gate(node: Node, names: Names) -> str:
    """The op with any plain number that it takes, as CS231n writes it: +1, ×2, 1/(·)."""
    assert node.op is not None
    operands, form = names.graph.operands[node], form_of(node)
    constants = [x for x in operands if not isinstance(x, Node)]
    if form == "weighted_sum":  # A lone Σ would claim that its wires are simply added.
        return "weighted sum" if names.uses_formulas else names.definition(node).markup
    if not constants:
        return sign(node, names)
    if len(operands) > 3:
        symbol_of_op = sign_of(node.op.name, node.op.notation, names.symbols)
        return call(symbol_of_op, ELLIPSIS, *[number(x, names.digits) for x in constants]).markup
    constant, symbol = number(constants[0], names.digits), sign(node, names).strip("$")
    either_side = symbol in ("+", r"\times")
    if either_side or (symbol in ("-", r"\div") and isinstance(operands[0], Node)):
        return f"${{{symbol}}}{constant.within(Binding.POWER).latex}$"
    return _with_constants(node, names)


def with_blanks(node: Node, names: Names) -> str:
    """The op with any plain number that it takes, for a box, where −1 would pass for a value."""
    operands = names.graph.operands[node]
    has_number = len(operands) <= 3 and not all(isinstance(x, Node) for x in operands)
    return _with_constants(node, names, _BLANK.tight()) if has_number else sign(node, names)


def _with_constants(node: Node, names: Names, blank: Term = _BLANK) -> str:
    blank = blank.tight() if form_of(node) in ("compare", "power") else blank
    operands = [
        blank if isinstance(x, Node) else number(x, names.digits)
        for x in names.graph.operands[node]
    ]
    return names.write(node, operands).markup


def is_ordered(node: Node) -> bool:
    """Whether swapping two wires would change the result."""
    assert node.op is not None
    symbol, form = node.op.notation.symbol, form_of(node)
    return form in _FROM_TWO_SIDES or symbol in ("−", "where", "mod", "floordiv")


def words(node: Node, position: int) -> str:
    """What is done with the operand at ``position``, in short lines."""
    assert node.op is not None
    text = node.op.notation.words
    if form_of(node) == "affine":
        text = "add" if position == 2 else "matrix multiply"
    return textwrap.fill(text, _WORDS_LETTERS, break_long_words=False).replace("$", r"\$")
