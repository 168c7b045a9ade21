"""What the card of a folded part says. It always tells how much it hides."""

from collections.abc import Container

from chalkgrad.autograd.node import Node
from chalkgrad.viz.graphs import gates
from chalkgrad.viz.graphs.folding import Part
from chalkgrad.viz.graphs.sheet import Card, Note
from chalkgrad.viz.maths.markup import plain
from chalkgrad.viz.maths.names import Names
from chalkgrad.viz.maths.symbols import labelled, symbol, variable
from chalkgrad.viz.snapshot import Snapshot


def results_of(part: Part, graph: Snapshot, roots: Container[Node]) -> list[Node]:
    """The nodes of a part that matter outside it."""
    inside = set(part.nodes)
    return [n for n in part.nodes if n in roots or not inside.issuperset(graph.users[n])]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def fold_card(part: Part, results: list[Node], names: Names) -> Card:
    title, *details = _words(part, results, names)
    hidden = _counted(len(part.nodes), "node")
    detail = "\n".join([*filter(None, details), hidden])
    return Card(title, "folded", detail=Note(detail), stacked=True)


def _words(part: Part, results: list[Node], names: Names) -> tuple[str, ...]:
    last = part.nodes[-1]
    match part.kind:
        case "neuron" | "layer" | "module":
            return _network_words(part, names)
        case "weights":
            biased = any(u.bias is not None for u in names.units if u.layer == part.name)
            letters = (symbol(letter, 1, above=part.name).markup for letter in "Wb"[: 1 + biased])
            return (", ".join(letters),)
        case "step":
            return (names[results[-1]].markup,)
        case "more":
            return (r"$\cdots$",)
        case "sum":
            name = names.given(last)
            return (f"${name.latex} = \\Sigma$" if name else r"$\Sigma$",)
    family = {names.family(node) for node in results}
    name_of_all = (
        variable(family.pop(), 1, ["i"]).markup if len(family) == 1 and all(family) else ""
    )
    if last.op is None:
        return (name_of_all or "inputs",)
    if len(results) < len(part.nodes):
        return name_of_all or r"$\Sigma$", _counted(len(results), "sum")
    signs = {gates.gate(node, names) for node in (*part.nodes[:8], last)}
    sign = signs.pop() if len(signs) == 1 else gates.sign(last, names)
    return (name_of_all, last.op.notation.words) if name_of_all else (sign,)


def _network_words(part: Part, names: Names) -> tuple[str, ...]:
    inside = set(part.nodes)
    units = [unit for unit in names.units if unit.nodes[0] in inside]
    first = units[0]
    if part.kind == "module":
        name = str(part.name)
        title = f"block {int(name) + 1}" if name.isdigit() else labelled(name).markup
        return title, _counted(len({unit.layer for unit in units}), "layer")
    activations = {gates.sign(u.activation, names) for u in units if u.activation is not None}
    activation = plain(activations.pop()) if len(activations) == 1 else ""
    if part.kind == "neuron":
        deep = any(unit.layer > 1 for unit in names.units)
        return f"neuron {f'{first.layer}.' * deep}{first.neuron}", activation
    if first.form == "weighted_sum":
        width = len({unit.neuron for unit in units})
    else:
        width = first.weights[0].shape[0 if first.form == "affine" else -1]
        width = width if len(first.weights[0].shape) > 1 else 1
        width = first.nodes[0].shape[-1] if width > 1 and first.form == "affine" else width
    return f"layer {first.layer}", _counted(width, f"{activation} neuron".strip())
