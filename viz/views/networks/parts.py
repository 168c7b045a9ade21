"""What both views are made of: columns of circles, their texts, and dots for what is left out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from chalkgrad.viz.formula.markup import wrapped
from chalkgrad.viz.layout.answer_boxes import ANSWER_PX, BLANK, boxes_size
from chalkgrad.viz.scene.fonts import Outline
from chalkgrad.viz.scene.shapes import Bounds, Box, Shape, Text, circle, measure
from chalkgrad.viz.scene.styling import bounds_of, moved
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.networks.plan import BIAS, GAP, Plan

NAME_PX, NUMBER_PX, WORD_PX = 32.0, 26.0, 26.0

_GAP_SHARE = 0.8  # of the room that a neuron gets
_LINE_GAP = 2.0


class Port(NamedTuple):
    """A circle that edges meet."""

    x: float
    y: float
    radius: float


class Gap(Text):
    """Holds the place of a worksheet's box, which has room for a digit for each □ in the text."""

    @cached_property
    def bounds(self) -> Bounds:
        size = boxes_size(BLANK, "", self.text.count(BLANK))
        return Bounds.centred(self.x, self.y, *size)

    def lines(self) -> Iterator[tuple[Outline, float, float]]:
        return iter(())


def heights(slots: Sequence[int], pitch: float) -> dict[int, float]:
    """The y of each slot of a column that is centred on 0."""
    rooms = [pitch * (_GAP_SHARE if slot == GAP else 1) for slot in slots]
    tops = [sum(rooms[:i]) - sum(rooms) / 2 for i in range(len(rooms))]
    return {slot: top + room / 2 for slot, top, room in zip(slots, tops, rooms, strict=True)}


def dots(x: float, y: float, theme: Theme, across: bool = False) -> Iterator[Box]:
    for step in (-1, 0, 1):
        yield circle(x + 20 * step * across, y + 14 * step * (not across), 3.2, theme.ink)


def is_short(name: str) -> bool:
    """Whether a name can go inside a circle."""
    width, height = measure(name, NAME_PX)
    return width <= 76 and height <= 60


def radius_for(insides: Iterable[list[Text]]) -> float:
    corners = (abs(complex(b.width, 0.8 * b.height)) / 2 for b in map(bounds_of, insides))
    return max(34.0, max(corners, default=0.0) + 5)


def name_text(name: str, theme: Theme) -> Text:
    return Text(0, 0, wrapped(name, 16), NAME_PX, theme.ink, id="name")


def number_text(number: str, theme: Theme) -> Text:
    if BLANK in number:
        return Gap(0, 0, number, ANSWER_PX, theme.value, id="value")
    return Text(0, 0, number, NUMBER_PX, theme.value, face="serif", id="value")


def gradient_text(gradient: str, theme: Theme) -> Text:
    color = theme.faint if gradient.endswith("?") else theme.gradient
    if BLANK in gradient:
        return Gap(0, 0, gradient, ANSWER_PX, color, id="gradient")
    return Text(0, 0, gradient, NUMBER_PX, color, face="serif", id="gradient")


def stacked(*texts: Text | None) -> list[Text]:
    """Texts one below another, centred on the origin. Empty ones are left out."""
    shown = [text for text in texts if text and text.text]
    sizes = [text.bounds.height + _LINE_GAP for text in shown]
    return [
        replace(text, y=sum(sizes[:i]) + (sizes[i] - sum(sizes)) / 2)
        for i, text in enumerate(shown)
    ]


def node(port: Port, role: str, inside: list[Text], theme: Theme) -> Iterator[Shape]:
    look = theme.roles[role]
    yield replace(circle(*port, look.fill, look.stroke, look.width), id="outline")
    yield from moved(inside, port.x, port.y)


def beside(port: Port, text: Text | None, side: int) -> Iterator[Shape]:
    """A text to the left (−1) or right (1) of a circle."""
    if text:
        yield from moved([text], port.x + side * (port.radius + 14 + text.bounds.width / 2), port.y)


def contents(plan: Plan, column: int, j: int, theme: Theme) -> tuple[list[Text], Text | None]:
    """What goes inside a node, and what beside it. A number takes the place of the name."""
    name, value = name_text(plan.name(column, j), theme), plan.value(column, j)
    gradient = gradient_text(plan.gradient(column, j), theme)
    names = (plan.name(column, i) for i in plan.neurons(column) if i != GAP)
    if not value and (j == BIAS or all(map(is_short, names))):
        return stacked(name, gradient), None
    return stacked(number_text(value, theme), gradient), name if column in (0, plan.depth) else None
