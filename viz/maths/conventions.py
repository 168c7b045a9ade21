"""The letters that lectures give to the parts of a network that the user has not named."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from chalkgrad.autograd.node import Node
from chalkgrad.viz.maths.layers import Unit, is_loss
from chalkgrad.viz.maths.symbols import symbol
from chalkgrad.viz.maths.terms import Term
from chalkgrad.viz.snapshot import Snapshot


def letter(name: str, node: Node, below: Sequence[object] = (), above: object = "") -> Term:
    """A letter for a node: a capital if it is a matrix."""
    ndim = len(node.shape)
    return symbol(name.upper() if ndim > 1 else name, ndim, below, above)


def layer_names(
    units: Sequence[Unit], known: Mapping[Node, Term], paths: Mapping[Node, str]
) -> dict[Node, Term]:
    """W¹, b¹, z¹ and a¹ for the first layer, with a subscript for each neuron if it is scalar."""
    deep = any(unit.layer > 1 for unit in units)
    wide = {unit.layer for unit in units if unit.neuron > 1}
    uses = Counter(unit.weights[0] for unit in units)
    seen: Counter[Node] = Counter()
    names: dict[Node, Term] = {}
    for unit in units:
        if unit.form == "juxtapose":  # written by hand, so its formula is the best name
            continue
        first = unit.weights[0]
        above = unit.layer if deep else ""
        below: list[object] = [unit.neuron] * (unit.layer in wide)
        seen[first] += 1
        use = [f"({seen[first]})"] * (uses[first] > 1)
        mark = "".join([str(above), *use])
        names[unit.nodes[0]] = letter("z", unit.nodes[0], below, mark)
        if unit.activation is not None:
            names[unit.activation] = letter("a", unit.activation, below, mark)
        if first in names:
            continue
        owner = paths.get(first, "").split(".")[-2:-1]
        if unit.form == "affine" and owner and not owner[0].isdigit():
            below, above = [owner[0]], ""  # fc1.weight
        for i, (weight, source) in enumerate(zip(unit.weights, unit.inputs, strict=True)):
            index = [_index_of(source, known, i + 1)] * (unit.form == "weighted_sum")
            names[weight] = letter("w", weight, [*below, *index], above)
        if unit.bias is not None:
            names[unit.bias] = letter("b", unit.bias, below, above)
    return names


def _index_of(source: object, known: Mapping[Node, Term], default: int) -> object:
    """A weight counts as its input does, so that w₀ goes with x₀ and w₁ with x₁."""
    name = known.get(source) if isinstance(source, Node) else None
    match = re.fullmatch(r"[a-z]_\{(\d)\}", name.latex) if name else None
    return match[1] if match else default


def matrix_names(units: Sequence[Unit]) -> tuple[dict[Node, Term], dict[Node, str]]:
    """Chodrow's β(α(XU)V)W: letters for the transposed weights, and signs for the activations."""
    affine = [unit for unit in units if unit.form == "affine"]
    last = max((unit.layer for unit in affine), default=0)
    names: dict[Node, Term] = {}
    signs: dict[Node, str] = {}
    for unit in affine:
        i, above = (unit.layer - 1, "") if last <= 3 else (0, str(unit.layer))
        if unit.layer < last:
            names[unit.weights[0]] = symbol("UV"[i], 2, above=above)
            if unit.activation is not None:
                signs[unit.activation] = "αβ"[i] + above
        else:
            names[unit.weights[0]] = symbol("w" if unit.weights[0].shape[0] == 1 else "W", 2)
        if unit.bias is not None:
            names[unit.bias] = symbol("bcd"[i], 1, above=above)
    return names, signs


def leaf_names(graph: Snapshot, leaves: Sequence[Node], taken: set[str]) -> dict[Node, Term]:
    """x for an input, y for a target and w for weights, numbered where there are several."""
    groups = defaultdict(list)
    has_x = any(name.startswith("x") for name in taken)
    for leaf in leaves:
        is_target = any(is_loss(u) and graph.operands[u][-1] is leaf for u in graph.users[leaf])
        name = "y" if is_target else "w" if leaf.shape and leaf.requires_grad else "x"
        joins_later = any(x.op for user in graph.users[leaf][:1] for x in graph.inputs(user))
        if name == "x" and (joins_later if leaf.shape else has_x):
            name = "c"  # most likely a constant
        groups[name, len(leaf.shape) > 1].append(leaf)
    names = {}
    for (name, _), group in groups.items():
        index = 0 if len(group) == 1 else 1
        for leaf in group:
            while (term := letter(name, leaf, [index] if index else [])).text in taken:
                index += 1
            names[leaf], index = term, index + 1
    return names
