"""What stands for an op: a sign in a circuit's gate, and words on a wire of the flow view."""

import textwrap
from collections.abc import Mapping

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops import arithmetic, exponentials, matrices, shapes
from chalkgrad.viz.formula.markup import escaped
from chalkgrad.viz.formula.notation import ELLIPSIS, arguments_of, call, is_renamed, sign_of
from chalkgrad.viz.formula.terms import Binding, Term, number
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.graph.units import form_of

# A gate needs a sign even where a formula does without, as in AB and aᵇ.
_SIGNS = {
    "product": r"$\times$",
    "fraction": r"$\div$",
    "juxtapose": "@",
    "affine": "linear",
    "power": "pow",
}
_BLANK = Term("·", r"{\cdot}", Binding.SUM)  # stands for what comes in on a wire
_WORDS_LETTERS = 9


def sign(node: Node, names: Names) -> str:
    """The op alone: +, ×, tanh."""
    op, form = node.op, form_of(node)
    assert op is not None
    term = sign_of(op.name, op.notation, names.symbols)
    if is_renamed(node, names.symbols) or op is matrices.outer_product:
        return term.markup
    if op is arithmetic.neg:
        return r"${\times}(-1)$"
    if form in ("postfix", "brackets", "index") or op is exponentials.sqrt:
        return _with_constants(node, names)
    return _SIGNS.get(form, term.markup)


def gate(node: Node, names: Names) -> str:
    """The op with any plain number or setting that it takes, as in CS231n: +1, ×2, 1/(·)."""
    op, operands, form = node.op, names.graph.operands[node], form_of(node)
    assert op is not None
    constants = [number(x, names.digits) for x in operands if not isinstance(x, Node)]
    if form == "weighted_sum":  # A lone Σ would claim that its wires are simply added.
        return "weighted sum" if names.uses_formulas else names.definition(node).markup
    if not constants:
        has_settings = node.params and arguments_of(node, [_BLANK] * len(operands))[1]
        return _with_constants(node, names) if has_settings else sign(node, names)
    if len(operands) > 3:
        return call(sign_of(op.name, op.notation, names.symbols), ELLIPSIS, *constants).markup
    follows = isinstance(operands[0], Node) or op.is_symmetric or form == "product"
    if form in ("sum", "product", "fraction") and follows and not is_renamed(node, names.symbols):
        return f"${{{sign(node, names).strip('$')}}}{constants[0].within(Binding.POWER).latex}$"
    return _with_constants(node, names)


def with_blanks(node: Node, names: Names) -> str:
    """The op with any plain number that it takes, for a box, where −1 would pass for a value."""
    operands = names.graph.operands[node]
    has_number = len(operands) <= 3 and not all(isinstance(x, Node) for x in operands)
    return _with_constants(node, names, _BLANK.tight()) if has_number else sign(node, names)


def with_names(node: Node, names: Names, known: Mapping[Node, Term]) -> str:
    """The op with the operands that are ``known``, and a blank for the rest: y − (·)."""
    return _with_constants(node, names, _BLANK.tight(), known)


def _with_constants(
    node: Node, names: Names, blank: Term = _BLANK, known: Mapping[Node, Term] | None = None
) -> str:
    blank = blank.tight() if form_of(node) in ("compare", "power") else blank
    operands = [
        (known or {}).get(x, blank) if isinstance(x, Node) else number(x, names.digits)
        for x in names.graph.operands[node]
    ]
    return names.write(node, operands).markup


def is_ordered(node: Node) -> bool:
    """Whether the wires must enter in the order of the operands for the gate to read rightly."""
    assert node.op is not None
    return len(node.inputs) > 1 and not node.op.is_symmetric


def action(node: Node) -> str:
    """What the node's op does. Reordering axes is a transpose only if it swaps two."""
    assert node.op is not None
    axes = node.params["axes"] if node.op is shapes.reordered else ()
    moved = sum(axis % len(axes) != place for place, axis in enumerate(axes))
    return "permute" if moved > 2 else node.op.notation.words


def words(node: Node, position: int) -> str:
    """What is done with the operand at ``position``, in short lines."""
    assert node.op is not None
    text = "add" if position == node.op.notation.bias else action(node)
    return escaped(textwrap.fill(text, _WORDS_LETTERS, break_long_words=False))
