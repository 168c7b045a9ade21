"""Names for boxes that would otherwise be mixed up, such as the q, k and v of an attention head."""

from chalkgrad.autograd.node import Node
from chalkgrad.autograd.ops.shapes import reordered
from chalkgrad.viz.formula.markup import escaped
from chalkgrad.viz.formula.notation import transpose
from chalkgrad.viz.formula.symbols import labelled, variable
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.views import gates
from chalkgrad.viz.views.blocks.block import Block, users_of

_LONGEST_NAME = 16


def name_branches(blocks: list[Block], names: Names) -> None:
    """Tell alike branches apart, and say which operand is first where that matters."""
    named: set[Block] = set()
    for users in users_of(blocks).values():
        for block in users:
            if any(x.title == block.title and x.module is not block.module for x in users):
                named.add(block)
    for block in blocks:
        if block.kind == "op" and len(block.inputs) == 2 and gates.is_ordered(block.nodes[-1]):
            named.update(_write_operands(block, names))
    for block in named:
        if (name := _attribute(block, names)) and escaped(name) != block.title:
            block.title = f"{variable(name, 1).markup}\n{block.title}"


def _attribute(block: Block, names: Names) -> str:
    """The attribute that holds the block's module, or "" if it has none fit for a formula."""
    if block.module is None or len(block.results) != 1 or block.module in names.symbols:
        return ""
    path = names.modules.name(block.module)
    name = path.rpartition(".")[2]
    is_fit = name.isidentifier() and len(name) <= _LONGEST_NAME and path not in names.symbols
    return name if is_fit else ""


def _swaps_last_axes(node: Node) -> bool:
    if node.op is not reordered:
        return False
    n = node.ndim
    return [axis % n for axis in node.params["axes"]] == [*range(n - 2), n - 1, n - 2]


def _write_operands(block: Block, names: Names) -> list[Block]:
    """Add the op's formula to its title, and return the blocks whose names that uses."""
    node = block.nodes[-1]
    operands = names.graph.operands[node]
    if len(operands) != 2 or len(block.nodes) > 1:
        return []
    known: dict[Node, Term] = {}
    used = []
    for source in block.inputs:
        if len(source.results) != 1:
            continue
        (operand,) = source.results
        if not any(x is operand for x in operands):  # A folded repeat hands on another copy's.
            continue
        is_lone_op = source.module is None and len(source.nodes) == len(source.inputs) == 1
        is_transpose = is_lone_op and _swaps_last_axes(operand)
        origin = source.inputs[0] if is_transpose else source
        if origin.kind == "input":
            term = labelled(origin.title)
        elif name := _attribute(origin, names):
            term = variable(name, 1)
        else:
            continue
        if is_transpose:
            term = transpose(term)
        known[operand] = term
        used.append(origin)
    if not known or len({term.markup for term in known.values()}) < len(known):
        return []
    block.title += "\n" + gates.with_names(node, names, known)
    return used
