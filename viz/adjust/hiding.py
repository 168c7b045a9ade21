"""Leaving nodes out, so that their neighbours look neither unconnected nor directly connected."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Set
from dataclasses import replace

from chalkgrad.autograd.node import Node
from chalkgrad.viz.layout.cards import TITLE_PX, WIRE_WIDTH
from chalkgrad.viz.layout.schematic import Card, Note, Schematic, Wire
from chalkgrad.viz.scene.shapes import Box, Line, Scene, Shape, Text, enclosing, outermost
from chalkgrad.viz.themes import Theme

_DOTS = r"$\cdots$"


def is_hidden(card: Card, hidden: Set[Node]) -> bool:
    """A card goes with the result that it shows. A card of several leaves needs them all to go."""
    results = [node for node in card.nodes if node.op is not None]
    if results and max(results, key=lambda node: node.serial) in hidden:
        return True
    own = [node for node in card.nodes if node.op is None] or results
    return bool(own) and hidden >= set(own) and (not results or card.role == "parameter")


def _hidden_keys(schematic: Schematic, hidden: Set[Node]) -> set[Hashable]:
    ids = schematic.card_ids()
    # In the neuron view, a neuron's sum and its output are two cards in one group.
    groups = {outermost(ids[k]) for k, card in schematic.cards.items() if is_hidden(card, hidden)}
    keys = {key for key, name in ids.items() if outermost(name) in groups}
    if len(keys) == len(ids):
        raise ValueError("hide= leaves nothing to draw")
    return keys


def bridged(schematic: Schematic, hidden: Set[Node]) -> Schematic:
    """Without the hidden cards. A dashed wire stands for the paths that went through them."""
    gone = _hidden_keys(schematic, hidden)
    kept = schematic.only(schematic.cards.keys() - gone)
    unseen = replace(schematic, wires=tuple(w for w in schematic.wires if w.target in gone))
    place = {key: i for i, key in enumerate(schematic.cards)}
    bridges: dict[tuple[Hashable, Hashable], Wire] = {}
    for wire in schematic.wires:
        if wire.source in gone and wire.target not in gone:
            for source in sorted(unseen.upstream([wire.source]) - gone, key=place.__getitem__):
                label = Note("" if schematic.cards[source].kind else _DOTS)
                bridge = Wire(source, wire.target, wire.position, label, None, wire.dimmed)
                bridges.setdefault((source, wire.target), replace(bridge, dashed=True))
    wires = sorted([*kept.wires, *bridges.values()], key=lambda w: (place[w.target], w.position))
    kept = replace(kept, wires=tuple(wires))
    # A shared leaf needs no card at a use that is hidden.
    feeding = {wire.source for wire in wires}
    used = {node for key in feeding for node in kept.cards[key].nodes}
    spare = (k for k, c in kept.cards.items() if c.shared and c.nodes and used >= set(c.nodes))
    return kept.only(kept.cards.keys() - (set(spare) - feeding))


def erased(
    scene: Scene, schematic: Schematic, hidden: Set[Node], theme: Theme
) -> tuple[Scene, Schematic]:
    """The picture without the hidden cards and weights, where nothing else may move.

    If the picture would fall apart without a card, its dashed outline and wires stay.
    """
    schematic = schematic.only(schematic.cards)
    gone = _hidden_keys(schematic, hidden)
    needed = _joining(schematic, gone)
    cards = {
        key: Card(_DOTS, "folded", id=card.id) if key in needed else card
        for key, card in schematic.cards.items()
    }
    wires = (
        Wire(w.source, w.target, w.position, dashed=True, id=w.id)
        if needed & {w.source, w.target}
        else w
        for w in schematic.wires
        if hidden.isdisjoint(w.nodes)
    )
    kept = replace(schematic, cards=cards, wires=tuple(wires))
    kept = kept.only(cards.keys() - (gone - needed))
    # The 1 that feeds a bias means nothing without its edges.
    fed, feeding = ({wire.source for wire in each.wires} for each in (schematic, kept))
    kept = kept.only(k for k, c in kept.cards.items() if c.nodes or k not in fed - feeding)
    dropped = schematic.groups() - kept.groups()
    ghosts = {cards[key].id for key in needed} | {w.id for w in kept.wires if w.dashed}
    shapes: list[Shape] = []
    for shape in scene.shapes:
        groups = enclosing(shape.id)
        if dropped.isdisjoint(groups):
            is_ghost = not ghosts.isdisjoint(groups)
            shapes += _ghost(shape, groups[0].startswith("edge-"), theme) if is_ghost else [shape]
    return replace(scene, shapes=_with_gaps_closed(shapes, ghosts)), kept


def _joining(schematic: Schematic, gone: set[Hashable]) -> set[Hashable]:
    """The hidden cards on a path between two cards that no path in sight joins."""
    seen = schematic.only(schematic.cards.keys() - gone)
    unseen = replace(schematic, wires=tuple(w for w in schematic.wires if w.target in gone))
    needed: set[Hashable] = set()
    for wire in schematic.wires:
        if wire.source in gone and wire.target not in gone:
            behind = unseen.upstream([wire.source])
            if not behind - gone <= seen.upstream([wire.target]):
                needed |= behind & gone
    return needed


def _ghost(shape: Shape, is_edge: bool, theme: Theme) -> Iterator[Shape]:
    """What stays of a shape: a dashed line, or a dashed outline around dots."""
    if isinstance(shape, Line) and shape.opacity == 1:
        yield replace(shape, color=theme.wire, width=0.75 * WIRE_WIDTH, dashed=True)
    elif isinstance(shape, Box) and not is_edge:
        yield replace(shape, fill=None, stroke=theme.wire, stroke_width=WIRE_WIDTH, dashed=True)
        yield Text(shape.x, shape.y, _DOTS, TITLE_PX, theme.muted, id=shape.id)


def _with_gaps_closed(shapes: list[Shape], ghosts: Set[str]) -> list[Shape]:
    """A wire that has lost its label is joined up where the label was."""
    halves: dict[str, list[Line]] = defaultdict(list)
    for shape in shapes:
        if isinstance(shape, Line) and outermost(shape.id) in ghosts:
            halves[shape.id].append(shape)
    for first, second in (pair for pair in halves.values() if len(pair) == 2):
        ends = ((a, b) for a in first.ends for b in second.ends)
        gap = min(ends, key=lambda pair: abs(pair[0][0] - pair[1][0]))
        shapes = [*shapes, replace(first, points=gap, head=False, curved=False)]
    return shapes
