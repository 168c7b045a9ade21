"""Which leaves stand above or below the card that they feed, and leave the main line clear."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Literal

from chalkgrad.viz.layout.schematic import Schematic

ABOVE, BELOW = -1, 1
# Which leaves go to the side. With "most", each card keeps one input that comes from the left.
SideLeaves = Literal["most", "all", "none"]

_MOST_ON_A_SIDE = 4


def find_side_leaves(
    schematic: Schematic, which: SideLeaves
) -> dict[tuple[Hashable, int], list[int]]:
    """For each side of each card, the indices of the wires from the leaves that stand there."""
    uses = Counter(wire.source for wire in schematic.wires)
    entering = defaultdict(list)
    for i, wire in enumerate(schematic.wires):
        entering[wire.target].append(i)
    leaves = {
        i: card
        for i, wire in enumerate(schematic.wires)
        if (card := schematic.cards[wire.source]).aside
        and wire.source not in entering
        and uses[wire.source] == 1
    }
    # Among Values, where nothing is marked as a parameter, a shared leaf is taken for one.
    is_weight = {i for i, card in leaves.items() if card.role == "parameter"}
    is_weight = is_weight or {i for i, card in leaves.items() if card.shared}
    found: dict[tuple[Hashable, int], list[int]] = {}
    for key, wires in entering.items():
        aside = [i for i in wires if i in leaves]
        if len(aside) == len(wires) and which == "most":
            aside.remove(min(aside, key=lambda i: i in is_weight))  # data, if there is any
        weights = [i for i in aside if i in is_weight]
        above = weights if len(aside) > 2 and weights != aside else []
        sides = {ABOVE: above, BELOW: [i for i in aside if i not in above]}
        if schematic.cards[key].gate is None and max(map(len, sides.values())) <= _MOST_ON_A_SIDE:
            found |= {(key, side): indices for side, indices in sides.items() if indices}
    return found
