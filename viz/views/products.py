"""A neuron's Σ wᵢxᵢ is one node, but a circuit must show a × gate for each product."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from chalkgrad.autograd.node import Node
from chalkgrad.viz.formula.terms import Binding, format_number, number
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.layout.schematic import Card, Note, Schematic, Wire


def with_products(schematic: Schematic, sums: list[Node], names: Names) -> Schematic:
    """Put a gate between each of these weighted sums and each pair of its factors."""
    by_key: dict[Hashable, Node] = {id(node): node for node in sums}
    cards: dict[Hashable, Card] = {}
    wires = []
    for wire in schematic.wires:
        node = by_key.get(wire.target)
        n = len(node.inputs) // 2 if node is not None else 0
        if wire.position < 2 * n:
            target = (wire.target, wire.position % n)
            wire = replace(wire, target=target, position=wire.position // n)
        wires.append(wire)
    lit = {wire.target for wire in wires if wire.lit}
    for key, card in schematic.cards.items():
        if (node := by_key.get(key)) is not None:
            for i, product in enumerate(_products(node, card, names)):
                tone = card.lit if (key, i) in lit else None
                cards[key, i] = replace(product, lit=tone)
                wires.append(Wire((key, i), key, i, lit=tone))
            card = replace(card, gate=_sum_sign(node, names), ordered=True)
        cards[key] = card
    places = {key: i for i, key in enumerate(cards)}
    wires.sort(
        key=lambda wire: (places[wire.target], wire.position if wire.target in by_key else 0)
    )
    return replace(schematic, cards=cards, wires=tuple(wires))


def _products(node: Node, total: Card, names: Names) -> Iterator[Card]:
    operands, numbers = names.graph.operands[node], node.operands
    n = len(operands) // 2
    for i in range(n):
        factors = operands[i], operands[n + i]
        plain = [number(x, names.digits) for x in factors if not isinstance(x, Node)]
        first, last = ["", "", *(x.within(Binding.POWER).latex for x in plain)][-2:]
        value = Note(format_number(numbers[i] * numbers[n + i], names.digits), "value")
        has_gradient = any(isinstance(x, Node) and x.requires_grad for x in factors)
        yield Card(
            "",
            gate=rf"${first}{{\times}}{last}$",
            value=value if total.value.text else Note(),
            gradient=total.gradient if has_gradient else Note(),  # A sum hands it on unchanged.
        )


def _sum_sign(node: Node, names: Names) -> str:
    *products, bias = names.graph.operands[node]
    if len(products) % 2 or isinstance(bias, Node):
        return r"$\Sigma$"
    return rf"$\Sigma + {number(bias, names.digits).within(Binding.POWER).latex}$"
