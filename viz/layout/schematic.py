"""What a picture of a graph says, before anything is given a place: cards joined by wires."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from chalkgrad.autograd.node import Node
from chalkgrad.viz.layout.thumbnails import Thumbnail

Role = Literal["input", "parameter", "result", "output", "folded"]
Tone = Literal["ink", "muted", "faint", "value", "gradient", "highlight"]  # a theme's colours
Grid = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Note:
    """Small text on a card or a wire, or an array's entries or heat map. Only ``$…$`` is maths."""

    text: str | Grid | Thumbnail = ""
    tone: Tone = "muted"
    prefix: str = ""  # stands before a matrix
    boxed: int = 0  # On a worksheet, each entry is in a box with room for so many digits.


@dataclass(frozen=True)
class Card:
    """A node. It is a box that holds its title and notes, unless it is part of a circuit.

    In a circuit, ``gate`` is the sign of its op, or ``""`` on a leaf. The value then stands above
    the wire that leaves it, and the gradient below.
    """

    title: str
    role: Role = "result"
    detail: Note = Note()  # a shape, or what a fold hides
    value: Note = Note()
    gradient: Note = Note()
    formula: Note = Note()  # "= a + b", where the title has no room for it
    gate: str | None = None
    stacked: bool = False  # stands for several nodes
    shared: bool = False  # one of several cards for the same leaf
    aside: bool = False  # a leaf that may stand below the one card it feeds
    ordered: bool = False  # wires must enter in the order of the operands, as for a − b
    lit: Tone | None = None
    dimmed: bool = False
    kind: str = ""  # of the layer, if this is a block of an architecture diagram
    id: str = field(default="", compare=False)  # of its group in the scene; see Schematic.card_ids
    nodes: tuple[Node, ...] = field(default=(), compare=False, repr=False)  # what it stands for


@dataclass(frozen=True)
class Wire:
    """An edge into operand number ``position`` of its target."""

    source: Hashable
    target: Hashable
    position: int = 0
    label: Note = Note()
    lit: Tone | None = None
    dimmed: bool = False
    backward: bool = False  # the arrowhead is at the source
    id: str = field(default="", compare=False)
    nodes: tuple[Node, ...] = field(default=(), compare=False, repr=False)  # a weight, if it is one


@dataclass(frozen=True)
class Frame:
    """A titled outline around cards that follow one another. Frames nest, and never cross."""

    title: str
    cards: tuple[Hashable, ...]


@dataclass(frozen=True)
class Key:
    """An entry of the legend: a role's swatch, or a sample of text in a tone, and its meaning."""

    meaning: str
    role: Role | None = None
    sample: Note = Note()
    dashed: bool = False
    is_optional: bool = False  # It is left out where a title needs the room.
    is_ramp: bool = False  # Its sample is the colours of heat maps.


HEAT_KEY = Key("entries, within the range under each map", is_ramp=True)


@dataclass(frozen=True)
class Schematic:
    """Cards, each after those that feed it, with their wires and the words around them."""

    cards: Mapping[Hashable, Card]
    wires: tuple[Wire, ...]
    title: str = ""
    caption: tuple[Note, ...] = ()  # lines under the graph
    legend: tuple[Key, ...] = ()
    frames: tuple[Frame, ...] = ()  # each before those inside it

    @property
    def has_heat_maps(self) -> bool:
        notes = (note for card in self.cards.values() for note in (card.value, card.gradient))
        return any(isinstance(note.text, Thumbnail) for note in notes)

    def card_ids(self) -> dict[Hashable, str]:
        """Each card's group in the scene. Keys won't do, since they differ from run to run."""
        ids = _distinct(card.id or "card" for card in self.cards.values())
        return dict(zip(self.cards, ids, strict=True))

    def wire_ids(self) -> list[str]:
        """Each wire's group in the scene, named after its ends."""
        cards = self.card_ids()
        return _distinct(w.id or f"{cards[w.source]}-to-{cards[w.target]}" for w in self.wires)

    def ids_by_node(self) -> dict[Node, list[str]]:
        """For each node, the groups of the cards and wires that stand for it."""
        parts: list[Card | Wire] = [*self.cards.values(), *self.wires]
        ids: dict[Node, list[str]] = {}
        for part, name in zip(parts, [*self.card_ids().values(), *self.wire_ids()], strict=True):
            for node in part.nodes:
                ids.setdefault(node, []).append(name)
        return ids


def _distinct(ids: Iterable[str]) -> list[str]:
    """Number the repeats, as a leaf that is drawn at each use has: node-3, node-3.2, node-3.3."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in ids:
        seen[name] += 1
        distinct.append(f"{name}.{seen[name]}" if seen[name] > 1 else name)
    return distinct
