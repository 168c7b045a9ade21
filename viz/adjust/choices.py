"""``hide=`` and ``colors=``: checking them, and applying them to a schematic or to a picture."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from chalkgrad.autograd.node import Node
from chalkgrad.nn.module import Module
from chalkgrad.viz.adjust import hiding
from chalkgrad.viz.layout.colors import with_colors
from chalkgrad.viz.layout.schematic import Card, Schematic, Wire
from chalkgrad.viz.scene.shapes import Scene
from chalkgrad.viz.themes import Theme, as_hex

Part = TypeVar("Part", Card, Wire)


def listed(given: Any, option: str) -> list[Node | Module]:
    """A node, a module or a list of them, as a list."""
    if isinstance(given, Node | Module):
        return [given]
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise TypeError(f"{option} takes Values, Tensors or modules, not {given!r:.60}")
    return [each for inner in given for each in listed(inner, option)]


@dataclass(frozen=True)
class Choices:
    """The nodes to leave out, and the colours of others. They may be modules, until `of_nodes`."""

    hidden: frozenset[Any] = frozenset()
    colors: Mapping[Any, str] = field(default_factory=dict)

    @classmethod
    def checked(cls, hide: Any, colors: Any) -> Self:
        if colors is not None and not isinstance(colors, Mapping):
            raise TypeError(f"colors maps nodes to colours, as in {{x: 'red'}}, not {colors!r:.60}")
        chosen = {
            node: as_hex(color, "each colour in colors=")
            for nodes, color in (colors or {}).items()
            for node in listed(nodes, "colors=")
        }
        hidden = frozenset(listed(() if hide is None else hide, "hide="))
        for node in chosen:
            if node in hidden:
                raise ValueError(f"{node!r:.60} is in both hide= and colors=")
        return cls(hidden, chosen)

    def __bool__(self) -> bool:
        return bool(self.hidden or self.colors)

    def of_nodes(self, nodes_of: Callable[[Module], Sequence[Node]]) -> "Choices":
        """With each module replaced by its nodes. An inner module's colour covers an outer's."""

        def nodes(each: Node | Module) -> Sequence[Node]:
            return nodes_of(each) if isinstance(each, Module) else [each]

        outer_first = sorted(self.colors, key=lambda each: -len(nodes(each)))
        colors = {node: self.colors[each] for each in outer_first for node in nodes(each)}
        return Choices(frozenset(node for each in self.hidden for node in nodes(each)), colors)

    def require_among(self, nodes: Iterable[Node | Module]) -> None:
        known = set(nodes)
        for option, node in self._each():
            if isinstance(node, Module):
                raise ValueError(
                    f"{option}= has a {type(node).__name__}, but only view='blocks' shows modules; "
                    "give nodes, such as its parameters or its result"
                )
            if node not in known:
                raise ValueError(f"{option}= has {node!r:.60}, which is not in this picture")

    def _each(self) -> Iterator[tuple[str, Any]]:
        in_order = sorted(self.hidden, key=lambda node: getattr(node, "serial", -1))
        yield from (("hide", node) for node in in_order)
        yield from (("colors", node) for node in self.colors)

    def obstacle(self, schematic: Schematic) -> str:
        """Why a schematic can't obey, or "" if it can."""
        if not self:
            return ""
        shown = schematic.ids_by_node()
        for option, node in self._each():
            if node not in shown:
                return f"{option}= has {node!r:.60}, which has no place of its own in this picture"
        for card in schematic.cards.values():
            inside = [node for node in card.nodes if node in self.hidden]
            # A node inside a folded result is out of sight as it is.
            is_folded = card.id.startswith("fold-") and any(node.op for node in card.nodes)
            if inside and not is_folded and not hiding.is_hidden(card, self.hidden):
                return (
                    f"can't hide {inside[0]!r:.60} alone, since one card shows it with other "
                    "nodes; hide them all, or draw with view='flow' and fold=False"
                )
            if len({self.colors[node] for node in card.nodes if node in self.colors}) > 1:
                return (
                    "colors= gives different colours to nodes that one card shows together; "
                    "give them one colour, or open the card with fold=False or a larger depth="
                )
        return ""

    def require_possible(self, schematic: Schematic) -> None:
        if obstacle := self.obstacle(schematic):
            raise ValueError(obstacle)

    def colored(self, schematic: Schematic) -> Schematic:
        def painted(part: Part) -> Part:
            color = next((self.colors[node] for node in part.nodes if node in self.colors), "")
            return replace(part, color=color) if color else part

        if not self.colors:
            return schematic
        cards = {key: painted(card) for key, card in schematic.cards.items()}
        return replace(schematic, cards=cards, wires=tuple(map(painted, schematic.wires)))

    def before_layout(self, schematic: Schematic) -> Schematic:
        """The schematic to lay out, so that the picture closes up where nodes are hidden."""
        schematic = self.colored(schematic)
        return hiding.bridged(schematic, self.hidden) if self.hidden else schematic

    def in_place(self, scene: Scene, schematic: Schematic, theme: Theme) -> tuple[Scene, Schematic]:
        """For a diagram in which each card has a fixed place, such as a network's columns."""
        schematic = self.colored(schematic)
        scene = replace(scene, shapes=list(with_colors(scene.shapes, schematic, theme)))
        if self.hidden:
            return hiding.erased(scene, schematic, self.hidden, theme)
        return scene, schematic
