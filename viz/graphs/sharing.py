"""Keeping the wires of shared leaves from crossing a picture: repeat, join or list the leaves."""

from collections import defaultdict
from collections.abc import Container, Hashable
from dataclasses import replace

from chalkgrad.viz.graphs.columns import ranks
from chalkgrad.viz.graphs.sheet import Card, Note, Sheet

_FAR = 4  # columns between a leaf's first use and its last
_CROWD = 2  # More leaves than this, on their way into one fold, share a card.
_LISTED_IN_A_ROW, _MOST_LISTED = 6, 12


def with_leaves_repeated(sheet: Sheet, weights: Container[Hashable]) -> Sheet:
    """``weights`` are repeated sooner than data, whose wires often are the point: a shortcut."""
    repeated = _worth_repeating(sheet, weights)
    feeding = defaultdict(list)
    for wire in sheet.wires:
        if wire.source in repeated and sheet.cards[wire.target].stacked:
            feeding[wire.target].append(sheet.cards[wire.source])
    crowds = {key: cards for key, cards in feeding.items() if len(cards) > _CROWD}

    copies: dict[Hashable, Card] = {}
    wires = []
    for wire in sheet.wires:
        if wire.source in repeated:
            crowd = crowds.get(wire.target)
            copy = None if crowd else wire.source, wire.target
            if crowd and copy in copies:
                continue
            card = _all_of(crowd) if crowd else sheet.cards[wire.source]
            copies[copy] = replace(card, shared=True)
            wire = replace(wire, source=copy)
        wires.append(wire)
    others = {key: card for key, card in sheet.cards.items() if key not in repeated}
    return replace(sheet, cards=copies | others, wires=tuple(wires))


def _worth_repeating(sheet: Sheet, weights: Container[Hashable]) -> set[Hashable]:
    depth, _ = ranks(list(sheet.cards), [(wire.source, wire.target) for wire in sheet.wires], {})
    fed = {wire.target for wire in sheet.wires}
    uses = defaultdict(set)
    for wire in sheet.wires:
        if wire.source not in fed:
            uses[wire.source].add(wire.target)
    columns = {key: {depth[target] for target in targets} for key, targets in uses.items()}
    repeated = {key for key in uses if max(columns[key]) - min(columns[key]) >= _FAR}
    shared = [key for key in uses if key in weights and len(uses[key]) > 1]
    crossing = sum(sheet.cards[key].role == "parameter" for key in shared) > 1
    if crossing or any(key in repeated or len(columns[key]) > 2 for key in shared):
        repeated.update(shared, (key for key in uses if len(columns[key]) > 2))
    return repeated


def _all_of(cards: list[Card]) -> Card:
    titles = [card.title for card in cards]
    titles = titles if len(", ".join(titles).split(", ")) <= 4 else [titles[0], "…", titles[-1]]
    return Card(", ".join(titles), cards[0].role, stacked=True, aside=True)


def with_inputs_joined(sheet: Sheet) -> Sheet:
    """The sheet with one card for inputs that all go to the same few cards, as x and h go to each
    gate of an LSTM."""
    alike = defaultdict(list)
    for key, card in sheet.cards.items():
        if card.role == "input" and not (card.value.text or card.lit or card.stacked):
            uses = frozenset((w.target, w.label) for w in sheet.wires if w.source == key)
            alike[uses].append(key)
    cards = dict(sheet.cards)
    for uses, (first, *others) in alike.items():
        if len(uses) > _CROWD and 0 < len(others) <= _CROWD:
            joined = [cards[first], *map(cards.pop, others)]
            shapes = ",  ".join(str(card.detail.text) for card in joined if card.detail.text)
            cards[first] = Card(", ".join(card.title for card in joined), "input", Note(shapes))
    return replace(sheet, cards=cards, wires=tuple(w for w in sheet.wires if w.source in cards))


def with_leaves_listed(sheet: Sheet) -> Sheet:
    """The sheet with its weights and shared data in a caption, since its formulas name them all."""
    unsaid = {w.source for w in sheet.wires if w.label.text or sheet.cards[w.target].stacked}
    unsaid |= {key for key, card in sheet.cards.items() if card.value.text or card.lit}
    listed = {
        key: card
        for key, card in sheet.cards.items()
        if (card.shared or card.role == "parameter") and not card.stacked and key not in unsaid
    }
    cards = {key: card for key, card in sheet.cards.items() if key not in listed}
    wires = tuple(wire for wire in sheet.wires if wire.source not in listed)
    caption = []
    for role, heading in (("input", "data"), ("parameter", "parameters")):
        items = [*dict.fromkeys(_with_shape(card) for card in listed.values() if card.role == role)]
        if len(items) > _MOST_LISTED:
            items[_LISTED_IN_A_ROW - 3 : -2] = ["…"]
        for i in range(0, len(items), _LISTED_IN_A_ROW):
            row = ",   ".join(items[i : i + _LISTED_IN_A_ROW])
            caption.append(Note(row if i else f"{heading}:   {row}", "ink"))
    return replace(sheet, cards=cards, wires=wires, caption=tuple(caption))


def _with_shape(card: Card) -> str:
    return f"{card.title} ({card.detail.text})" if card.detail.text else card.title
