"""What a picture of a graph says, before anything is given a place: cards joined by wires."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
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
    color: str = ""  # chosen by the user, in place of its role's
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
    dashed: bool = False  # It stands for paths through hidden nodes.
    color: str = ""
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
    # Other groups of the scene, such as a layer's name, with the cards that each belongs to.
    attached: Mapping[str, tuple[Hashable, ...]] = field(default_factory=dict)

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
        ids: dict[Node, list[str]] = {}
        for name, part in self.parts().items():
            for node in part.nodes:
                ids.setdefault(node, []).append(name)
        return ids

    def parts(self) -> dict[str, Card | Wire]:
        """The cards and the wires by their ids."""
        parts: list[Card | Wire] = [*self.cards.values(), *self.wires]
        return dict(zip([*self.card_ids().values(), *self.wire_ids()], parts, strict=True))

    def groups(self) -> set[str]:
        """The ids of the cards, the wires and what is attached to them."""
        return {*(part.id or name for name, part in self.parts().items()), *self.attached}

    def upstream(self, keys: Iterable[Hashable]) -> set[Hashable]:
        """These cards, and all from which wires lead to them."""
        sources = defaultdict(list)
        for wire in self.wires:
            sources[wire.target].append(wire.source)
        found, waiting = set(), list(keys)
        while waiting:
            if (key := waiting.pop()) not in found:
                found.add(key)
                waiting += sources[key]
        return found

    def only(self, keys: Iterable[Hashable]) -> "Schematic":
        """These cards and the wires between them. Each keeps the id that it has in the whole."""
        kept, ids = set(keys), self.card_ids()
        cards = {key: replace(card, id=ids[key]) for key, card in self.cards.items() if key in kept}
        wires = tuple(
            replace(wire, id=wire.id or name)
            for wire, name in zip(self.wires, self.wire_ids(), strict=True)
            if wire.source in kept and wire.target in kept
        )
        frames = (Frame(x.title, tuple(key for key in x.cards if key in kept)) for x in self.frames)
        attached = {x: tuple(k for k in owners if k in kept) for x, owners in self.attached.items()}
        return replace(
            self,
            cards=cards,
            wires=wires,
            frames=tuple(frame for frame in frames if frame.cards),
            attached={name: owners for name, owners in attached.items() if owners},
        )


def _distinct(ids: Iterable[str]) -> list[str]:
    """Number the repeats, as a leaf that is drawn at each use has: node-3, node-3.2, node-3.3."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in ids:
        seen[name] += 1
        distinct.append(f"{name}.{seen[name]}" if seen[name] > 1 else name)
    return distinct
