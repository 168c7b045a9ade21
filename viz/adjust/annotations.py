"""Notes and braces: what each says of which nodes, and a scene with one more of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from chalkgrad.autograd.node import Node
from chalkgrad.nn.module import Module
from chalkgrad.viz.adjust.braces import Others, brace_with_label, clusters, outline_around
from chalkgrad.viz.adjust.free_space import FreeSpace, points_along
from chalkgrad.viz.adjust.labels import OUTWARD, Page, Side, labels
from chalkgrad.viz.adjust.leaders import label_with_leader
from chalkgrad.viz.adjust.moving import ABOVE, BELOW, making_way
from chalkgrad.viz.files.graph_text import card_name
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.scene.shapes import (
    MARGIN,
    SLIDE,
    Bounds,
    Box,
    Group,
    Line,
    Scene,
    Shape,
    grouped,
    outermost,
)
from chalkgrad.viz.scene.styling import bounds_of, is_grey
from chalkgrad.viz.themes import Theme, as_hex

MOST_LETTERS, MOST_PARTS = 400, 4

_MARGINS = ABOVE + BELOW  # They make way when a picture grows, and a fixed one keeps them clear.
_HALO = 7.0


@dataclass(frozen=True, eq=False)
class Annotation:
    """A note or a brace, before it has a place. ``id`` is that of its group in the scene."""

    kind: Literal["note", "brace"]
    number: int
    nodes: tuple[Node | Module, ...]
    text: str
    side: Side | None = None
    color: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise TypeError(f"the text of a {self.kind} is a string, not {self.text!r:.60}")
        if not self.text.strip():
            raise ValueError(f"a {self.kind} needs some text")
        if len(self.text) > MOST_LETTERS:
            raise ValueError(
                f"a {self.kind} holds up to {MOST_LETTERS} characters, not {len(self.text):,}"
            )
        if not self.nodes:
            raise ValueError("a brace needs at least one node")
        if self.side not in (None, *OUTWARD):
            raise ValueError(f"unknown side {self.side!r}; choose from {', '.join(OUTWARD)}")

    @property
    def id(self) -> str:
        return f"{self.kind}-{self.number}"


class Placed(NamedTuple):
    """An annotation that is in a scene."""

    annotation: Annotation
    marks: Sequence[str]  # the groups that it points at or spans
    said: str  # a sentence for the REPL and for screen readers


@dataclass(frozen=True)
class Picture:
    """What an annotation is added to."""

    scenes: Sequence[Scene]  # A worksheet and its key get it in the same place.
    theme: Theme
    schematic: Schematic | None
    down: bool
    ids: Mapping[Any, Sequence[str]]  # the groups of each node


def annotated(picture: Picture, annotation: Annotation) -> tuple[list[Scene], Placed]:
    """Each scene with the annotation in it."""
    ids = list(dict.fromkeys(name for node in annotation.nodes for name in _ids(picture, node)))
    page = _page(picture.scenes)
    placer = _Placer(picture, annotation, ids)
    shapes = grouped(annotation.id, placer.shapes(page))
    words = " ".join(plain(line) for line in annotation.text.strip().splitlines())
    said = f"{annotation.kind.title()} on {_names(picture, annotation, ids)}: {words}"
    said += "." * (not said.endswith((".", "!", "?")))
    marks, frame = ids[:1] if placer.is_pointing() else ids, page.frame
    scenes = []
    for scene in picture.scenes:
        whole = [*scene.shapes, *shapes]
        whole = whole if page.is_fixed else making_way(scene.shapes, whole)
        scenes.append(Scene(whole, scene.title, f"{scene.description} {said}"))
        if not page.is_fixed:
            frame = Bounds.around([frame, scenes[-1].bounds])
    return [replace(scene, frame=frame) for scene in scenes], Placed(annotation, marks, said)


def with_their_nodes(part: Scene, placed: Sequence[Placed]) -> tuple[Scene, tuple[Placed, ...]]:
    """Part of an annotated picture, with only the annotations whose nodes are all in it."""
    groups = part.groups
    shown = tuple(each for each in placed if all(name in groups for name in each.marks))
    unseen = {each.annotation.id for each in placed if each not in shown}
    shapes = [shape for shape in part.shapes if outermost(shape.id) not in unseen]
    description = " ".join([part.description, *(each.said for each in shown)])
    return replace(part, shapes=shapes, description=description), shown


def _ids(picture: Picture, node: Node | Module) -> Sequence[str]:
    """A node's groups. The card for a model's output is no part of its last module."""
    ids, schematic = picture.ids[node], picture.schematic
    if not (isinstance(node, Module) and schematic):
        return ids
    ends = {x for key, x in schematic.card_ids().items() if schematic.cards[key].kind == "output"}
    return [name for name in ids if name not in ends] or ids


def _page(scenes: Sequence[Scene], extra: Sequence[Shape] = ()) -> Page:
    frame = Bounds.around(scene.bounds for scene in scenes)
    is_fixed = frame == Bounds(0, 0, *SLIDE)  # as a stepper's frames are
    shapes = [shape for scene in scenes for shape in scene.shapes]
    smallest = min((text.size for scene in scenes for text in scene.texts), default=float("inf"))
    if is_fixed:
        groups = scenes[0].groups
        reserved = _margins(groups)
        space = FreeSpace([*shapes, *extra], reserved)
        top = groups["progress"].bounds.bottom if "progress" in groups else MARGIN
        return Page(space, frame, frame.grown(-MARGIN)._replace(top=top), True, smallest)
    space = FreeSpace([*(x for x in shapes if not x.id.startswith(_MARGINS)), *extra])
    inner = frame.grown(-MARGIN)._replace(top=space.content.top, bottom=space.content.bottom)
    return Page(space, frame, inner, False, smallest)


def _margins(groups: Mapping[str, Group]) -> list[Bounds]:
    return [group.bounds for name, group in groups.items() if name.startswith(_MARGINS)]


def _names(picture: Picture, annotation: Annotation, ids: Sequence[str]) -> str:
    """What the picture calls the nodes, for a screen reader."""
    schematic, names = picture.schematic, []
    if schematic:
        cards = schematic.card_ids().items()
        names = [card_name(schematic.cards[key]) for key, name in cards if name in ids]
    if not names:  # They are weights on edges, or grids.
        titles = [f"{name}/{part}" for name in ids for part in ("title", "name")]
        names = [plain(text.text) for text in picture.scenes[0].texts if text.id in titles]
    names = list(dict.fromkeys(" ".join(name.split()) for name in names if name))
    return ", ".join(names) or ("the weights" if ids[1:] else "a weight")


class _Placer:
    """Chooses between a leader, a brace and an outline, and finds room for it."""

    def __init__(self, picture: Picture, annotation: Annotation, ids: Sequence[str]) -> None:
        self._picture, self._annotation, theme = picture, annotation, picture.theme
        color = annotation.color
        self._color = theme.highlight if color is None else as_hex(color, "color")
        self._groups = picture.scenes[0].groups
        self._own = [self._groups[name] for name in ids]
        schematic = picture.schematic
        names = schematic.card_ids() if schematic else {}
        self._cards = {names[key]: schematic.cards[key] for key in names} if schematic else {}

    def shapes(self, page: Page) -> list[Shape]:
        text, first = self._annotation.text.strip(), self._own[0]
        if self.is_pointing():
            return self._with_leader(self._target(first), text, page)
        ids = {group.id for group in self._own}
        everything = self._cards or {x for names in self._picture.ids.values() for x in names}
        others = {x: self._groups[x].bounds for x in everything if x in self._groups.keys() - ids}
        spans = clusters([group.bounds for group in self._own], list(others.values()))
        if len(spans) > MOST_PARTS:
            raise ValueError(
                f"these nodes lie in {len(spans)} places with others between them, so a "
                f"{self._annotation.kind} would seem to include those too; mark them with "
                "draw(colors=) or draw(highlight=) instead"
            )
        shapes = self._halos()
        if len(spans) == 1:
            return shapes + self._spanning(spans[0], others, text, page)
        for number, span in enumerate(spans, 1):
            page = _page(self._picture.scenes, shapes)
            part = self._spanning(span, others, f"{text}\n({number} of {len(spans)})", page)
            shapes += grouped(f"part-{number}", part)
        return shapes

    def _halos(self) -> list[Shape]:
        """A tint along each edge, since other weights and biases run through the same space."""
        edges = [group for group in self._own if self._cards and group.id not in self._cards]
        return [
            Line(x.points, self._color, x.width + _HALO, curved=x.curved, opacity=0.22, id="halo")
            for edge in edges
            for x in edge.shapes
            if isinstance(x, Line)
        ]

    def is_pointing(self) -> bool:
        """Whether one leader will do. To one neuron, it would misrepresent a whole layer."""
        card = self._cards.get(self._own[0].id)
        is_copy = card is not None and card.shared
        is_spread = bool(self._cards) and len(self._own) > 1 and not is_copy
        return self._annotation.kind == "note" and not is_spread

    def _target(self, group: Group) -> Box:
        """What a leader ends at: a card's outline, a gate, a grid or the middle of an edge."""
        boxes = [shape for shape in group.shapes if isinstance(shape, Box)]
        outlines = [box for box in boxes if box.id.endswith("outline")] or boxes
        card = self._cards.get(group.id)
        if card and outlines and not card.stacked:
            return max(outlines, key=lambda box: box.width * box.height)
        lines = [shape for shape in group.shapes if isinstance(shape, Line)]
        solids = [x for x in group.shapes if not isinstance(x, Line) and x.bounds.width]
        if not solids:
            points = points_along(lines[0])
            x, y = points[len(points) // 3].tolist()  # Edges cross one another at their middles.
            return Box(x, y, 0.0, 0.0)
        bounds = bounds_of(solids) if self._cards else group.bounds
        return Box(*bounds.centre, bounds.width, bounds.height, radius=0.0)

    def _with_leader(self, target: Box, text: str, page: Page) -> list[Shape]:
        side = self._annotation.side
        # Without colour, only its dashes tell a leader from a wire.
        pen = self._color, is_grey(self._picture.theme)
        shapes = label_with_leader(target, labels(text, page.sizes), page, side, *pen)
        if shapes is None:
            raise ValueError(
                f"this slide has no room{f' on the side {side!r}' if side else ''} for the "
                f"{self._annotation.kind} {text!r:.60}; shorten it"
                + (" or leave side= out" if side else "")
            )
        return shapes

    def _spanning(
        self, span: Bounds, others: Mapping[str, Bounds], text: str, page: Page
    ) -> list[Shape]:
        captions = _margins(self._groups) if page.is_fixed else []
        in_line = self._in_line(span, others)
        rivals = Others(list(others.values()), in_line, captions, self._picture.down)
        side, choices = self._annotation.side, labels(text, page.sizes)
        if shapes := brace_with_label(span, rivals, choices, page, side, self._color):
            return shapes
        box, dashes = outline_around(span, page.space, self._color)
        return [*dashes, *self._with_leader(box, text, page)]

    def _in_line(self, span: Bounds, others: Mapping[str, Bounds]) -> list[Bounds]:
        """The other cards, without those in other rows and the leaves that hang beside a card."""
        schematic, breaks = self._picture.schematic, []
        if schematic and not self._picture.down:
            ids = schematic.card_ids()
            for ends in ((ids[wire.source], ids[wire.target]) for wire in schematic.wires):
                if all(name in self._groups for name in ends):
                    source, target = (self._groups[name].bounds for name in ends)
                    if target.right < source.left and target.top > source.bottom:
                        breaks.append((source.bottom + target.top) / 2)

        def row(bounds: Bounds) -> int:
            return sum(y < bounds.centre[1] for y in breaks)

        side_leaves = {name for name, card in self._cards.items() if card.aside}
        return [
            at for name, at in others.items() if name not in side_leaves and row(at) == row(span)
        ]
