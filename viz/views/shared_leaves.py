"""Keeping the wires of shared leaves from crossing a picture: repeat, join or list the leaves."""

from collections import defaultdict
from collections.abc import Container, Hashable
from dataclasses import replace

from chalkgrad.viz.layout.columns import ranks
from chalkgrad.viz.layout.schematic import Card, Note, Schematic

_FAR = 4  # columns between a leaf's first use and its last
_CROWD = 2  # More leaves than this, on their way into one fold, share a card.
_LISTED_IN_A_ROW, _MOST_LISTED = 6, 12


def with_leaves_repeated(schematic: Schematic, weights: Container[Hashable]) -> Schematic:
    """``weights`` are repeated sooner than data, whose wires often are the point: a shortcut."""
    repeated = _worth_repeating(schematic, weights)
    feeding = defaultdict(list)
    for wire in schematic.wires:
        if wire.source in repeated and schematic.cards[wire.target].stacked:
            feeding[wire.target].append(schematic.cards[wire.source])
    crowds = {key: cards for key, cards in feeding.items() if len(cards) > _CROWD}

    copies: dict[Hashable, Card] = {}
    wires = []
    for wire in schematic.wires:
        if wire.source in repeated:
            crowd = crowds.get(wire.target)
            copy = None if crowd else wire.source, wire.target
            if crowd and copy in copies:
                continue
            card = _all_of(crowd) if crowd else schematic.cards[wire.source]
            copies[copy] = replace(card, shared=True)
            wire = replace(wire, source=copy)
        wires.append(wire)
    others = {key: card for key, card in schematic.cards.items() if key not in repeated}
    return replace(schematic, cards=copies | others, wires=tuple(wires))


def _worth_repeating(schematic: Schematic, weights: Container[Hashable]) -> set[Hashable]:
    depth, _ = ranks(
        list(schematic.cards), [(wire.source, wire.target) for wire in schematic.wires], {}
    )
    fed = {wire.target for wire in schematic.wires}
    uses = defaultdict(set)
    for wire in schematic.wires:
        if wire.source not in fed:
            uses[wire.source].add(wire.target)
    columns = {key: {depth[target] for target in targets} for key, targets in uses.items()}
    repeated = {key for key in uses if max(columns[key]) - min(columns[key]) >= _FAR}
    shared = [key for key in uses if key in weights and len(uses[key]) > 1]
    crossing = sum(schematic.cards[key].role == "parameter" for key in shared) > 1
    if crossing or any(key in repeated or len(columns[key]) > 2 for key in shared):
        repeated.update(shared, (key for key in uses if len(columns[key]) > 2))
    return repeated


def _all_of(cards: list[Card]) -> Card:
    titles = [card.title for card in cards]
    titles = titles if len(", ".join(titles).split(", ")) <= 4 else [titles[0], "…", titles[-1]]
    nodes = tuple(node for card in cards for node in card.nodes)
    return Card(", ".join(titles), cards[0].role, stacked=True, aside=True, nodes=nodes)


def with_inputs_joined(schematic: Schematic) -> Schematic:
    """Give one card to inputs that all go to the same few cards, as x and h go to each
    gate of an LSTM."""
    alike = defaultdict(list)
    for key, card in schematic.cards.items():
        if card.role == "input" and not (card.value.text or card.lit or card.stacked):
            uses = frozenset((w.target, w.label) for w in schematic.wires if w.source == key)
            alike[uses].append(key)
    cards = dict(schematic.cards)
    for uses, (first, *others) in alike.items():
        if len(uses) > _CROWD and 0 < len(others) <= _CROWD:
            joined = [cards[first], *map(cards.pop, others)]
            shapes = ",  ".join(str(card.detail.text) for card in joined if card.detail.text)
            title = ", ".join(card.title for card in joined)
            nodes = tuple(node for card in joined for node in card.nodes)
            cards[first] = Card(title, "input", Note(shapes), id=joined[0].id, nodes=nodes)
    return replace(
        schematic, cards=cards, wires=tuple(w for w in schematic.wires if w.source in cards)
    )


def with_leaves_listed(schematic: Schematic) -> Schematic:
    """Move the weights and shared data to a caption, since the formulas name them all."""
    unsaid = {
        w.source for w in schematic.wires if w.label.text or schematic.cards[w.target].stacked
    }
    unsaid |= {key for key, card in schematic.cards.items() if card.value.text or card.lit}
    listed = {
        key: card
        for key, card in schematic.cards.items()
        if (card.shared or card.role == "parameter") and not card.stacked and key not in unsaid
    }
    cards = {key: card for key, card in schematic.cards.items() if key not in listed}
    wires = tuple(wire for wire in schematic.wires if wire.source not in listed)
    caption = []
    for role, heading in (("input", "data"), ("parameter", "parameters")):
        items = [*dict.fromkeys(_with_shape(card) for card in listed.values() if card.role == role)]
        if len(items) > _MOST_LISTED:
            items[_LISTED_IN_A_ROW - 3 : -2] = ["…"]
        for i in range(0, len(items), _LISTED_IN_A_ROW):
            row = ",   ".join(items[i : i + _LISTED_IN_A_ROW])
            caption.append(Note(row if i else f"{heading}:   {row}", "ink"))
    return replace(schematic, cards=cards, wires=wires, caption=tuple(caption))


def _with_shape(card: Card) -> str:
    return f"{card.title} ({card.detail.text})" if card.detail.text else card.title
