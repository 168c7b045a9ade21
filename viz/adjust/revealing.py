"""Part of a picture, with everything in the place that it has in the whole."""

from collections.abc import Collection
from dataclasses import replace

from chalkgrad.viz.adjust.grids import JOINING
from chalkgrad.viz.adjust.wires import DrawnWire
from chalkgrad.viz.files.graph_text import describe
from chalkgrad.viz.layout.schematic import Schematic, Wire
from chalkgrad.viz.scene.shapes import Scene, Shape, enclosing, outermost

_CONCLUSIONS = ("caption", "equations")  # These may speak of any node, so they come last.


def graph_so_far(
    scene: Scene, schematic: Schematic, ids: Collection[str]
) -> tuple[Scene, Schematic]:
    """The cards with these ids and all that they are computed from, with the wires between them.

    A weight on an edge brings the neuron that it feeds.
    """
    whole, cards = schematic.only(schematic.cards), schematic.card_ids()
    named = [key for key, name in cards.items() if name in ids]
    named += [wire.target for wire in whole.wires if wire.id in ids]
    part = whole.only(whole.upstream(named))
    # Dots that stand for more neurons have no wires, and come with their column.
    part = whole.only([*part.cards, *(key for key in cards if cards[key] in part.attached)])
    if len(part.cards) == len(cards):
        return scene, schematic
    part = replace(part, caption=())
    unseen = {*_CONCLUSIONS, *whole.groups() - part.groups()}
    unseen |= {
        f"frame-{number}"
        for number, frame in enumerate(whole.frames)
        if part.cards.keys().isdisjoint(frame.cards)
    }
    shapes = [shape for shape in scene.shapes if unseen.isdisjoint(enclosing(shape.id))]
    title, description = describe(part)
    title = title if scene.title == describe(schematic)[0] else scene.title
    return Scene([*_leads(scene, whole, part), *shapes], title, description, scene.bounds), part


def _leads(scene: Scene, whole: Schematic, part: Schematic) -> list[Shape]:
    """A circuit's numbers need the start of the wire that they stand on, before it has an end."""
    groups, feeding = scene.groups, {wire.source for wire in part.wires}
    waiting: dict[str, Wire] = {}
    for wire in whole.wires:
        card = part.cards.get(wire.source)
        if card and card.gate is not None and wire.source not in feeding and wire.id in groups:
            waiting.setdefault(card.id, wire)
    return [
        replace(line, id=f"{name}/line")
        for name, wire in waiting.items()
        for line in DrawnWire(groups, wire.id, name, whole.cards[wire.target].id).lead()
    ]


def grids_so_far(scene: Scene, shown: Collection[str], every: Collection[str]) -> Scene:
    """Some of the grids of ``by="entry"``. What joins them comes with the last."""
    if not (unseen := set(every) - set(shown)):
        return scene
    unseen |= {*JOINING, "signs", "scales", "equation"}
    shapes = [shape for shape in scene.shapes if outermost(shape.id) not in unseen]
    description = f"{len(set(shown))} of the step's {len(set(every))} grids."
    return Scene(shapes, scene.title, description, scene.bounds)
