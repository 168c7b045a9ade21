"""The letters that lectures give to the parts of a network that the user has not named."""

import re
import string
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.symbols import symbol, variable
from chalkgrad.viz.formula.terms import Term, number
from chalkgrad.viz.graph.snapshot import Snapshot
from chalkgrad.viz.graph.units import Unit, form_of, is_loss

_LEAF_LETTERS = {"input": "x", "target": "y", "weight": "w", "constant": "ckmp", "mask": ""}


class Letters:
    """Hands out letters that no name in a picture has, in either case or with any index. So a name
    that is made up here can't be taken for one of the user's, or for an element of their list."""

    def __init__(self, names: Iterable[str], outside: Collection[str] = ()) -> None:
        """``outside`` has the user's variables that are not in the picture."""
        # h₁, H, ĥ and h_new all use h, but a word such as hidden does not.
        found = (re.match(r"[a-z]+", _bare(name)) for name in names)
        self._used = {match[0] for match in found if match}
        self.outside = outside

    def is_free(self, name: str) -> bool:
        return name not in self._used

    def take(self, choices: str) -> str:
        """The first of these that is free, or else some other."""
        name = next(filter(self.is_free, choices + string.ascii_lowercase[::-1] + "ξζχψ"), "ω")
        self._used.add(name)
        return name


def _bare(name: str) -> str:
    return unicodedata.normalize("NFD", name).lower()


def letter(name: str, node: Node, below: Sequence[object] = (), above: object = "") -> Term:
    """A letter for a node: a capital if it is a matrix."""
    ndim = len(node.shape)
    return symbol(name.upper() if ndim > 1 else name, ndim, below, above)


def layer_mark(layer: object) -> str:
    """A layer's superscript. Among formulas it needs parentheses, or W² would be a square."""
    return f"({layer})"


def layer_names(
    units: Sequence[Unit], known: Mapping[Node, Term], holders: Mapping[Node, str]
) -> dict[Node, Term]:
    """W⁽¹⁾, b⁽¹⁾, z⁽¹⁾ and a⁽¹⁾ for the first layer, with a subscript for each scalar neuron.

    ``holders`` has the name of the module that holds each weight, as fc1 holds fc1.weight.
    """
    deep = any(unit.layer > 1 for unit in units)
    wide = {unit.layer for unit in units if unit.neuron > 1}
    uses = Counter(unit.weights[0] for unit in units)
    seen: Counter[Node] = Counter()
    held = Counter(holders.get(first) for first in uses)
    names: dict[Node, Term] = {}
    for unit in units:
        if unit.form == "juxtapose":  # written by hand, so its formula is the best name
            continue
        first = unit.weights[0]
        above = layer_mark(unit.layer) if deep else ""
        below: list[object] = [unit.neuron] * (unit.layer in wide)
        seen[first] += 1
        mark, place = above, below
        if uses[first] > 1 and unit.form == "affine":
            place = [seen[first]]
        elif uses[first] > 1:  # The subscript is taken by the neuron.
            mark += f"({seen[first]})"
        if not unit.is_term:
            names[unit.nodes[0]] = letter("z", unit.nodes[0], place, mark)
        if unit.activation is not None:
            names[unit.activation] = letter("a", unit.activation, place, mark)
        if first in names:
            continue
        if unit.form == "affine" and first in holders and held[holders[first]] == 1:
            below, above = [holders[first]], ""
        for weight, index in zip(unit.weights, _indices_of(unit.inputs, known), strict=True):
            own = [index] * (unit.form == "weighted_sum")
            names[weight] = letter("w", weight, [*below, *own], above)
        if unit.bias is not None:
            names[unit.bias] = letter("b", unit.bias, below, above)
    return names


def unmistakable(usual: Mapping[Node, Term], in_use: Collection[str]) -> dict[Node, Term]:
    """Those of the usual names that the user's leave room for: no z⁽¹⁾ beside their own z."""
    letters = Letters(in_use)
    return {
        node: term
        for node, term in usual.items()
        if (letters.is_free(term.text[0].lower()) if node.op else term.text not in in_use)
    }


def _indices_of(sources: Sequence[object], known: Mapping[Node, Term]) -> list[str]:
    """Weights count as their inputs do, so that w₀ goes with x₀, or else from 1."""
    counted = [str(i) for i in range(1, len(sources) + 1)]
    names = [known.get(x) if isinstance(x, Node) else None for x in sources]
    matches = [re.fullmatch(r"[a-z]_\{(\d)\}", name.latex if name else "") for name in names]
    indices = [match[1] if match else i for match, i in zip(matches, counted, strict=True)]
    return indices if len(set(indices)) == len(indices) else counted


def matrix_names(units: Sequence[Unit]) -> tuple[dict[Node, Term], dict[Node, str]]:
    """Chodrow's β(α(XU)V)W: letters for the transposed weights, and signs for the activations."""
    affine = [unit for unit in units if unit.form == "affine"]
    last = max((unit.layer for unit in affine), default=0)
    names: dict[Node, Term] = {}
    signs: dict[Node, str] = {}
    functions: dict[str, object] = {}  # A layer that is used twice may be activated in two ways.
    for unit in affine:
        i, above = (unit.layer - 1, "") if last <= 3 else (0, layer_mark(unit.layer))
        if unit.layer < last:
            names[unit.weights[0]] = symbol("UV"[i], 2, above=above)
            sign, node = "αβ"[i] + above, unit.activation
            if node is not None and functions.setdefault(sign, node.op) is node.op:
                signs[node] = sign
        else:
            names[unit.weights[0]] = symbol("w" if unit.weights[0].shape[0] == 1 else "W", 2)
        if unit.bias is not None:
            names[unit.bias] = symbol("bcd"[i], 1, above=above)
    return names, signs


def leaf_names(graph: Snapshot, leaves: Sequence[Node], letters: Letters) -> dict[Node, Term]:
    """x for an input, y for a target, w for weights and c for a constant, numbered if several.

    If the user has a variable of that name, perhaps because they have rebound it since, the role
    is spelt out instead: "input". Another letter would suggest that they had meant something else.
    """
    groups, arrays = defaultdict(list), set(graph.constants.values())
    names = {}
    has_data = any(not (n.op or n.requires_grad) for n in set(graph.nodes).difference(leaves))
    for leaf in leaves:
        is_some_array = "x" in letters.outside and leaf in arrays
        role = _role(leaf, graph, has_data, letters.is_free("x") and not is_some_array)
        if role == "constant" and not leaf.requires_grad and (term := _uniform(leaf)):
            names[leaf] = term
        elif _is_mask(leaf, graph) and letters.is_free("mask"):
            groups["mask"].append(leaf)
        else:
            groups[role].append(leaf)
    for role, group in groups.items():
        choices = [
            x
            for x in _LEAF_LETTERS[role]
            if letters.is_free(x) and all(letter(x, n).text not in letters.outside for n in group)
        ]
        if not choices:
            names |= {x: variable(role, 0, [i] * (len(group) > 1)) for i, x in enumerate(group, 1)}
            continue
        free = letters.take(choices[0])
        for is_matrix in (False, True):
            alike = [leaf for leaf in group if (len(leaf.shape) > 1) == is_matrix]
            for i, leaf in enumerate(alike, 1):
                names[leaf] = letter(free, leaf, [i] * (len(alike) > 1))
    return names


def _role(leaf: Node, graph: Snapshot, has_data: bool, needs_input: bool) -> str:
    users = graph.users[leaf]
    if any(is_loss(user) and graph.operands[user][-1] is leaf for user in users):
        return "target"
    if leaf.requires_grad:
        return "weight" if leaf.shape else "input"
    joins_later = any(x.op for user in users[:1] for x in graph.inputs(user))
    if leaf.shape and (joins_later or (has_data and not np.any(graph.value(leaf)))):
        return "constant"
    has_partner = any(x is not leaf for user in users[:1] for x in graph.inputs(user))
    return "constant" if has_partner and not needs_input else "input"


def _is_mask(leaf: Node, graph: Snapshot) -> bool:
    """Whether it is a constant that zeroes some entries of another array, and scales all the rest
    alike, as dropout's does."""
    users = graph.users[leaf]
    if leaf.requires_grad or not users or any(form_of(user) != "product" for user in users):
        return False
    levels = np.unique(leaf.value)
    return len(levels) == 2 and levels[0] == 0 and users[0].shape == leaf.shape


def _uniform(leaf: Node) -> Term | None:
    """An array whose entries are all one number goes by that number, in bold."""
    entries = np.ravel(leaf.value)
    if not leaf.shape or not entries.size or (entries != entries[0]).any():
        return None
    term = number(entries[0])
    return (
        Term(term.text, rf"\mathbf{{{term.latex}}}", term.binding) if term.text[0] != "−" else None
    )
