"""A diagram as cards and wires. They tie its groups to nodes, and give DOT and Mermaid."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.layout.schematic import Card, Note, Schematic, Tone, Wire
from chalkgrad.viz.views.networks.plan import (
    BIAS,
    GAP,
    Edge,
    Plan,
    activation_id,
    edge_id,
    neuron_id,
)


def schematic_of(plan: Plan) -> Schematic:
    """A card for each neuron shown, and in the neuron view another for its weighted sum."""
    cards: dict[Hashable, Card] = {}
    wires: list[Wire] = []
    for k in range(plan.depth + 1):
        for j in plan.sources(k):
            if j == GAP:
                hidden = plan.size(k) - len(plan.neurons(k)) + 1
                detail = Note("" if plan.options.generic else f"{hidden} more")
                cards[k, j] = Card("⋮", "folded", detail, id=neuron_id(k, j))
            elif plan.with_sums and plan.role(k, j) != "input":
                cards["z", k, j] = _sum_card(plan, k, j)
                card = _card(plan, k, j, plan.output_nodes(k, j))
                # Inside the network, a joint activation's box is all there is of each output.
                is_in_box = plan.layer(k).is_joint and k < plan.depth
                name = activation_id(k) if is_in_box else f"{card.id}/output"
                cards[k, j] = replace(card, detail=Note(), id=name)
                wires += _activation_wires(plan, k, j)
            else:
                cards[k, j] = _card(plan, k, j, [*plan.sum_nodes(k, j), *plan.output_nodes(k, j)])
        wires += [_wire(plan, k, edge) for edge in (plan.edges(k) if k else ())]
    caption = tuple(map(Note, plan.remarks))
    return Schematic(cards, tuple(wires), plan.options.title, caption, attached=_attached(plan))


def _attached(plan: Plan) -> dict[str, tuple[Hashable, ...]]:
    """The words and boxes that belong to a whole layer."""
    attached: dict[str, tuple[Hashable, ...]] = {}
    for k in range(plan.depth + 1):
        column = tuple((k, j) for j in plan.neurons(k) if j != GAP)
        names = f"footer-{k}", f"matrix-{k}", activation_id(k), neuron_id(k, GAP)
        attached |= dict.fromkeys(names, column)
        heading = "heading-" + ("input" if k == 0 else "output" if k == plan.depth else "hidden")
        attached[heading] = attached.get(heading, ()) + column
    return attached


def _tone(plan: Plan, nodes: Sequence[Node]) -> Tone | None:
    return None if plan.lit.isdisjoint(nodes) else "highlight"


def _function(plan: Plan, k: int, j: int) -> Note:
    name = plan.activation(k, j) if plan.role(k, j) != "input" else ""
    return Note(f"${name}$" if name else "")


def _card(plan: Plan, k: int, j: int, nodes: Sequence[Node]) -> Card:
    return Card(
        plan.name(k, j),
        plan.role(k, j),
        _function(plan, k, j),
        Note(plan.value(k, j)),
        Note(plan.gradient(k, j)),
        lit=_tone(plan, nodes),
        id=neuron_id(k, j),
        nodes=tuple(dict.fromkeys(nodes)),
    )


def _sum_card(plan: Plan, k: int, j: int) -> Card:
    nodes = plan.sum_nodes(k, j)
    return Card(
        f"${plan.scripted('z', k, j)}$",
        value=Note(plan.value(k, j, True)),
        gradient=Note(plan.gradient(k, j, True)),
        gate="Σ",
        lit=_tone(plan, nodes),
        id=f"{neuron_id(k, j)}/sum",
        nodes=tuple(nodes),
    )


def _activation_wires(plan: Plan, k: int, j: int) -> Iterator[Wire]:
    for i in plan.neurons(k) if plan.layer(k).is_joint else [j]:
        if i != GAP:
            lit = _tone(plan, plan.sum_nodes(k, i)) and _tone(plan, plan.output_nodes(k, j))
            name = f"{neuron_id(k, i)}/z"
            yield Wire(("z", k, i), (k, j), label=_function(plan, k, j), lit=lit, id=name)


def _wire(plan: Plan, k: int, edge: Edge) -> Wire:
    i, j = edge.source, edge.target
    labels = {"names": plan.weight_name(k, edge), "numbers": plan.number(edge.weight)}
    weight = labels.get(plan.words or "numbers" * plan.options.weights, "")
    text = "\n".join(filter(None, [weight, plan.weight_gradient(k, edge)]))
    parameter = plan.layer(k).parameter(j, None if i == BIAS else i)
    nodes = () if parameter is None else (parameter,)
    is_on_path = _tone(plan, plan.output_nodes(k - 1, i)) and _tone(plan, plan.sum_nodes(k, j))
    return Wire(
        (k - 1, i),
        ("z", k, j) if plan.with_sums else (k, j),
        label=Note(text),
        lit=_tone(plan, nodes) or is_on_path,
        id=edge_id(k, edge),
        nodes=nodes,
    )


def describe(plan: Plan) -> tuple[str, str]:
    """A title and a description in plain words."""
    sizes = [plan.size(k) for k in range(plan.depth + 1)]
    title = "A neuron" if sizes[1:] == [1] else f"Network {'-'.join(map(str, sizes))}"
    layers = (
        f" Layer {k}: size {sizes[k]}, {'with' if plan.layer(k).has_bias else 'no'} bias,"
        f" activation {plain(f'${name}$') if (name := plan.activation(k)) else 'identity'}."
        for k in range(1, plan.depth + 1)
    )
    remarks = (f" {plain(line)}." for line in plan.remarks)
    description = "".join([f"Input: size {sizes[0]}.", *layers, *remarks])
    return plain(plan.options.title) or title, description
