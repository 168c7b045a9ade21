"""A chain with skips inside skips, as in a U-Net, bent into a U so that every skip is straight."""

from collections.abc import Hashable
from itertools import pairwise

from chalkgrad.viz.layout.block_cards import block_size, is_layer
from chalkgrad.viz.layout.cards import Place
from chalkgrad.viz.layout.placement import Layout
from chalkgrad.viz.layout.routes import through
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.scene.shapes import Bounds

_ARROW, _DROP = 32.0, 110.0  # between two cards, and between the two rows


def lay_out_hairpin(schematic: Schematic) -> Layout | None:
    """One row runs to the right and the other back. None if the diagram is of another form."""
    keys = list(schematic.cards)
    index = {key: i for i, key in enumerate(keys)}
    ends = {(index[wire.source], index[wire.target]) for wire in schematic.wires}
    chain = set(pairwise(range(len(keys))))
    skips = sorted(ends - chain)
    is_nested = all(a < c and d < b for (a, b), (c, d) in pairwise(skips))
    if schematic.frames or len(skips) < 2 or not (is_nested and chain <= ends):
        return None
    sizes = [block_size(card) for card in schematic.cards.values()]
    height = max(height for _, height in sizes)
    bend = (sum(skips[-1]) + 1) // 2  # the first card of the second row
    bend = max(bend, skips[-1][0] + 1)

    def distance(a: int, b: int) -> float:
        """Between the centres of two cards, with those between them packed tightly."""
        return sum((sizes[i][0] + sizes[i + 1][0]) / 2 + _ARROW for i in range(a, b))

    xs = {skips[0][0]: 0.0, skips[0][1]: 0.0}
    xs |= {i: -distance(i, skips[0][0]) for i in range(skips[0][0])}
    xs |= {i: -distance(skips[0][1], i) for i in range(skips[0][1], len(keys))}
    for (a, b), (c, d) in pairwise(skips):
        length = max(distance(a, c), distance(d, b))
        xs |= {i: xs[a] + length * distance(a, i) / distance(a, c) for i in range(a, c + 1)}
        xs |= {i: xs[b] + length * distance(i, b) / distance(d, b) for i in range(d, b)}
    top, bottom = skips[-1]
    xs |= {i: xs[top] + distance(top, i) for i in range(top, bend)}
    xs |= {i: xs[bottom] + distance(i, bottom) for i in range(bend, bottom)}

    layout = Layout()
    bodies: dict[Hashable, Bounds] = {}
    for i, (key, card) in enumerate(schematic.cards.items()):
        size = sizes[i][0], height if is_layer(card) else sizes[i][1]
        bodies[key] = Bounds.centred(xs[i], (height + _DROP) * (i >= bend), *size)
        layout.cards[key] = Place.of_box(bodies[key])
    for i, wire in enumerate(schematic.wires):
        source, target = bodies[wire.source], bodies[wire.target]
        (x, y), level = source.centre, target.centre[1]
        if (index[wire.source], index[wire.target]) in skips:
            points = [(x, source.bottom), (x, target.top)]
        elif index[wire.target] == bend:
            turn = max(source.right, target.right) + 1.5 * _ARROW
            points = [(source.right, y), (turn, y), (turn, level), (target.right, level)]
        elif index[wire.target] < bend:
            points = [(source.right, y), (target.left, y)]
        else:
            points = [(source.left, y), (target.right, y)]
        layout.wires[i] = through(points)
    return layout
