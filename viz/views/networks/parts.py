"""What both views are made of: columns of circles, dots for what is left out, and the margins."""

from collections.abc import Iterable, Iterator, Sequence

from chalkgrad.viz.formula.markup import wrapped
from chalkgrad.viz.layout.margins import heading_shape, heading_size
from chalkgrad.viz.scene.legend import Key, legend
from chalkgrad.viz.scene.shapes import Box, Line, Scene, Shape, Text, circle, measure
from chalkgrad.viz.scene.styling import bounds_of, moved
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.networks.plan import BIAS, GAP, Plan
from chalkgrad.viz.views.networks.wiring import Port, weight_line

NAME_PX, NUMBER_PX, WORD_PX = 32.0, 26.0, 26.0

_GAP_SHARE = 0.8  # of the room that a neuron gets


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


def radius_for(texts: Iterable[Text]) -> float:
    corners = (abs(complex(text.bounds.width, 0.8 * text.bounds.height)) / 2 for text in texts)
    return max(34.0, max(corners, default=0.0) + 5)


def name_text(name: str, theme: Theme) -> Text:
    return Text(0, 0, wrapped(name, 16), NAME_PX, theme.ink)


def number_text(number: str, theme: Theme) -> Text:
    return Text(0, 0, number, NUMBER_PX, theme.value, face="serif")


def node(port: Port, role: str, inside: Text | None, theme: Theme) -> Iterator[Shape]:
    look = theme.roles[role]
    yield circle(*port, look.fill, look.stroke, look.width)
    yield from moved([inside] if inside else [], port.x, port.y)


def beside(port: Port, text: Text | None, side: int) -> Iterator[Shape]:
    """A text to the left (−1) or right (1) of a circle."""
    if text:
        yield from moved([text], port.x + side * (port.radius + 14 + text.bounds.width / 2), port.y)


def contents(plan: Plan, column: int, j: int, theme: Theme) -> tuple[Text | None, Text | None]:
    """What goes inside a node, and what beside it. A number takes the place of the name."""
    name, value = plan.name(column, j), plan.value(column, j)
    if value:
        is_outer = column in (0, plan.depth)
        return number_text(value, theme), name_text(name, theme) if is_outer else None
    if j == BIAS or all(is_short(plan.name(column, i)) for i in plan.neurons(column) if i != GAP):
        return name_text(name, theme), None
    return None, name_text(name, theme) if column in (0, plan.depth) else None


def framed(shapes: list[Shape], plan: Plan, theme: Theme) -> Scene:
    """The diagram with its title above and its legend below."""
    bounds = bounds_of(shapes)
    middle, title = bounds.centre[0], plan.options.title
    scene = Scene(shapes)
    if title:
        scene.add(heading_shape(title, middle, bounds.top - 30 - heading_size(title)[1], theme))
    if plan.options.weights and plan.options.legend:
        ends = [(-22.0, 0.0), (22.0, 0.0)]
        widest = f"widest: $|{plan.letter('w')}|$ = {plan.number(plan.largest_weight())}"
        keys = [
            Key("positive weight", [weight_line(1, 0.5, ends, theme)]),
            Key("negative weight", [weight_line(-1, 0.5, ends, theme)]),
            Key(widest, [Line(ends, theme.muted, 6.5)]),
        ]
        shown = legend(keys, max(bounds.width, 900), theme.ink)
        scene.add(*moved(shown, middle, bounds.bottom + 22))
    scene.frame = scene.bounds
    return scene
