"""What ``highlight`` and ``path`` pick out of a diagram, and how it is made to stand out."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from chalkgrad.autograd.node import Node
from chalkgrad.viz.graph.highlights import highlighted
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.layout.cards import LIT_WIDTH
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.scene.shapes import Box, Line, Shape, enclosing
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.networks.layers import Network
from chalkgrad.viz.views.networks.plan import Plan, activation_id
from chalkgrad.viz.views.request import Request

_HALO_WIDTH, _HALO_OPACITY = 12.0, 0.3


def picked(network: Network, options: Request) -> tuple[frozenset[Node], frozenset[Node]]:
    """The nodes to light, and those among them that the diagram must show.

    A path must be seen to start, but it may go on to a loss, which no diagram has.
    """
    highlight, path = options.highlight, options.path
    if path is None and (highlight is None or (isinstance(highlight, tuple) and not highlight)):
        return frozenset(), frozenset()
    names = Names(network.graph.roots)
    named, on_path = highlighted(names, highlight, None), highlighted(names, None, path)
    start = sorted(on_path, key=lambda node: node.serial)[:1]
    return named | on_path, named.union(start)


def lit_ids(plan: Plan, schematic: Schematic) -> set[str]:
    cards = {card.id for card in schematic.cards.values() if card.lit}
    wires = {wire.id for wire in schematic.wires if wire.lit}
    # A joint activation has one box, which no single card stands for.
    layers = [k for k in range(1, plan.depth + 1) if schematic.cards[k, 0].lit]
    return cards | wires | set(map(activation_id, layers))


def with_highlights(
    shapes: list[Shape], ids: Collection[str], theme: Theme, has_colours: bool
) -> Iterator[Shape]:
    """If an edge's colour and width have a meaning already, it gets a halo instead."""
    for shape in shapes:
        if not any(group in ids for group in enclosing(shape.id)):
            yield shape
        elif isinstance(shape, Box):
            yield replace(shape, stroke=theme.highlight, stroke_width=LIT_WIDTH + 1)
        elif isinstance(shape, Line) and has_colours and not shape.head:
            width = shape.width + _HALO_WIDTH
            halo = replace(
                shape, color=theme.highlight, width=width, dashed=False, opacity=_HALO_OPACITY
            )
            yield from (halo, shape)
        elif isinstance(shape, Line):
            yield replace(shape, color=theme.highlight, width=LIT_WIDTH)
        else:
            yield shape
