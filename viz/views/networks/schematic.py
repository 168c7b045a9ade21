"""A diagram as cards and wires, from which DOT and Mermaid are written."""

from collections.abc import Hashable

from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.layout.schematic import Card, Note, Role, Schematic, Wire
from chalkgrad.viz.views.networks.plan import BIAS, GAP, Plan


def schematic_of(plan: Plan, words: str, with_sums: bool) -> Schematic:
    """A card for each neuron shown, and ``with_sums`` another for its weighted sum."""
    cards: dict[Hashable, Card] = {}
    wires = []
    for k in range(plan.depth + 1):
        for j in plan.sources(k):
            role: Role = (
                "input" if k == 0 or j == BIAS else "output" if k == plan.depth else "result"
            )
            if j == GAP:
                hidden = plan.size(k) - len(plan.neurons(k)) + 1
                detail = Note("" if plan.options.generic else f"{hidden} more")
                cards[k, j] = Card("⋮", "folded", detail)
                continue
            function = f"${name}$" if role != "input" and (name := plan.activation(k, j)) else ""
            if with_sums and role != "input":
                z = Note(plan.value(k, j, True))
                cards["z", k, j] = Card(f"${plan.scripted('z', k, j)}$", value=z, gate="Σ")
                feeding = plan.neurons(k) if plan.layer(k).is_joint else [j]
                wires += [
                    Wire(("z", k, i), (k, j), label=Note(function)) for i in feeding if i != GAP
                ]
                function = ""
            cards[k, j] = Card(plan.name(k, j), role, Note(function), Note(plan.value(k, j)))
        for edge in plan.edges(k) if k else ():
            label = {"names": plan.weight_name(k, edge), "numbers": plan.number(edge.weight)}
            target = ("z", k, edge.target) if with_sums else (k, edge.target)
            text = label.get(words or "numbers" * plan.options.weights, "")
            wires.append(Wire((k - 1, edge.source), target, label=Note(text)))
    return Schematic(cards, tuple(wires), plan.options.title)


def describe(plan: Plan) -> tuple[str, str]:
    """A title and a description in plain words."""
    sizes = [plan.size(k) for k in range(plan.depth + 1)]
    title = "A neuron" if sizes[1:] == [1] else f"Network {'-'.join(map(str, sizes))}"
    layers = (
        f" Layer {k}: size {sizes[k]}, {'with' if plan.layer(k).has_bias else 'no'} bias,"
        f" activation {plain(f'${name}$') if (name := plan.activation(k)) else 'identity'}."
        for k in range(1, plan.depth + 1)
    )
    return plain(plan.options.title) or title, f"Input: size {sizes[0]}." + "".join(layers)
