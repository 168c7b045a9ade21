"""What a page needs from matplotlib: each step's picture without its numbers, and the glyphs.

A picture has a slot wherever the stepper's has a number. A function with a Python `if` has several
graphs, so it is tried across the sliders' ranges, and each graph that turns up gets its pictures.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from chalkgrad.viz.files.svg import to_svg
from chalkgrad.viz.formula.terms import number
from chalkgrad.viz.graph.folding.parts import unfolded
from chalkgrad.viz.layout.cards import NOTE_PX
from chalkgrad.viz.layout.compose import Arrangement, arrange, compose
from chalkgrad.viz.layout.schematic import Card, Note, Schematic, Wire
from chalkgrad.viz.live.explore.lettering import MINUS, Metrics, Typesetter
from chalkgrad.viz.live.explore.runs import Run
from chalkgrad.viz.live.explore.sliders import Slider
from chalkgrad.viz.live.page import Message
from chalkgrad.viz.scene.shapes import LEGIBLE_PX, Bounds, Scene, Shape, Text, measure
from chalkgrad.viz.scene.typeset import outline
from chalkgrad.viz.stepper.frames import arranged_within
from chalkgrad.viz.stepper.step_schematics import Schematics, View
from chalkgrad.viz.themes import Theme

MOST_GRAPHS = 8

_PROJECTOR, _PHONE = (1880.0, 600.0), (380.0, 460.0)  # the room that a graph has
_LEGIBLE_ON_A_PHONE = 11.0  # pixels
_SWEEP, _RANDOM_TRIES, _RUNS_PER_GRAPH = 8, 48, 6
_NUMBERS = (1234567890, -1.5e-9, float("nan"), float("inf"), -float("inf"))
_SIGNS = [*"0123456789.,()/", *(f"${{{sign}}}$" for sign in ("=", "+", r"\cdot", "[", "]"))]
_PADDING = 8.0
_OVERHANG = 0.3  # ems by which a long number may pass the end of its slot before it shrinks


def prepared(
    run_at: Callable[[Mapping[str, float]], Run],
    sliders: Mapping[str, Slider],
    view: View | None,
    digits: int,
    theme: Theme,
) -> Message:
    metrics: dict[str, Metrics] = {}

    def measured(markup: str) -> Metrics:
        if markup not in metrics:
            line = outline(markup, "serif")
            width = round(float(line.width), 4)
            metrics[markup] = width, round(line.ascent, 4), round(line.descent, 4)
        return metrics[markup]

    typesetter = Typesetter(measured, digits)
    for markup in _SIGNS:
        measured(markup)
    for x in _NUMBERS:
        typesetter.term(number(x).tight())
    graphs = [
        {
            "outline": runs[0].outline,
            "widths": _caption_widths(runs, typesetter),
            "pictures": [_picture(*each, theme) for each in _layouts(runs[0], view)],
        }
        for runs in _graphs(run_at, sliders)
    ]
    glyphs = {markup: _path_data(markup) for markup in metrics}
    return {"graphs": graphs, "metrics": {k: list(x) for k, x in metrics.items()}, "glyphs": glyphs}


def _graphs(
    run_at: Callable[[Mapping[str, float]], Run], sliders: Mapping[str, Slider]
) -> list[list[Run]]:
    """For each graph, some runs that have it. The first to turn up are nearest to the start."""
    found: dict[str, list[Run]] = defaultdict(list)
    for values in _positions(sliders):
        with suppress(Exception):  # The page shows the error if a slider gets there.
            run = run_at(values)
            found[run.outline].append(run)
    graphs = list(found.values())
    if len(graphs) > MOST_GRAPHS:  # A graph that turned up once may have a slider's number in it.
        graphs[1:] = sorted((runs for runs in graphs[1:] if runs[1:]), key=len, reverse=True)
    return [runs for runs in graphs[:MOST_GRAPHS] if runs[0].steps]


def _positions(sliders: Mapping[str, Slider]) -> Iterator[dict[str, float]]:
    start = {name: slider.start for name, slider in sliders.items()}
    yield start
    chance = random.Random(0)
    for _ in range(_RANDOM_TRIES):
        yield {name: chance.uniform(low, high) for name, (_, low, high) in sliders.items()}
    for name, (_, low, high) in sliders.items():
        for i in range(_SWEEP + 1):
            yield start | {name: low + (high - low) * i / _SWEEP}


def _caption_widths(runs: list[Run], typesetter: Typesetter) -> list[dict[str, float]]:
    """For each step, the room for each part. −x = −2 is shorter than −x = −(−2) = 2."""
    widths: list[dict[str, float]] = [{} for _ in range(runs[0].steps)]
    for run in runs[:_RUNS_PER_GRAPH]:
        for step, widest in enumerate(widths):
            for name, box in typesetter.caption(run.explainer(step)).items():
                widest[name] = max(widest.get(name, 0), round(box.width, 3))
    return widths


class _WithSlots(Schematics):
    """The stepper's schematics, with the widest usual number in the place of each number."""

    def __init__(self, run: Run, view: View, with_labels: bool) -> None:
        self.steps, self._with_labels = run.steps, with_labels
        self.widest = "−0." + "0" * (run.names.digits + 1)
        self._places = {node: i for i, node in enumerate(run.names.graph.nodes)}
        self._wire_slots: dict[tuple[Any, Any, int], tuple[str, str]] = {}
        super().__init__(run.explainer, None, unfolded(run.names), view)

    def _label(self, wire: Wire) -> str:
        if not self._with_labels or not (steps := self._steps_along(wire)):
            return ""
        edge = self._passes.edge(steps[0])
        assert edge is not None
        local = self._explainer.local(edge)
        if self.is_factor(local):
            slot, before, room = "factor", r"${\times}$", f"({self.widest[:-1]})"
        else:
            slot, before, room = "slope", f"{local.displayed} = ", self.widest[:-1]
        self._wire_slots[wire.source, wire.target, wire.position] = f"{slot}-{steps[0]}", before
        return before + room

    def _card(self, *arguments: Any) -> Card:
        card = super()._card(*arguments)
        if card.value.tone == "value":
            card = replace(card, value=Note(self.widest, "value"))
        if card.gradient.tone == "gradient":
            sign = "∇ " if self.view == "flow" else ""
            card = replace(card, gradient=Note(sign + self.widest, "gradient"))
        return card

    def slots(self, schematic: Schematic) -> dict[str, tuple[str, str]]:
        """For the id of each text that has a number, its slot and what stands before the number."""
        found = {}
        for name, part in schematic.parts().items():
            if isinstance(part, Wire):
                if slot := self._wire_slots.get((part.source, part.target, part.position)):
                    found[f"{name}/label"] = slot
                continue
            for kind, note in (("value", part.value), ("gradient", part.gradient)):
                if note.tone == kind:
                    before = str(note.text).removesuffix(self.widest)
                    found[f"{name}/{kind}"] = f"{kind}-{self._places[part.nodes[0]]}", before
        return found


_Layout = tuple[_WithSlots, Arrangement]


def _layouts(run: Run, view: View | None) -> list[_Layout]:
    """One for a projector, and one that runs down a phone. The page shows the one that fits."""

    def size(layout: _Layout, room: tuple[float, float]) -> float:
        bounds = layout[1].layout.bounds
        return NOTE_PX * min(room[0] / bounds.width, room[1] / bounds.height)

    wide: list[_Layout] = []
    tall: list[_Layout] = []
    views: list[View] = [view] if view else ["flow", "circuit"]
    # The last to go are the labels on the wires, which the caption has too.
    for each, with_labels in [*((each, True) for each in views), (views[-1], False)]:
        schematics = _WithSlots(run, each, with_labels)
        first, *others = schematics.largest()
        if not tall or size(tall[-1], _PHONE) < _LEGIBLE_ON_A_PHONE:
            tall.append((schematics, arrange(first, others, direction="down")))
        if not wide or size(wide[-1], _PROJECTOR) < LEGIBLE_PX:
            wide.append((schematics, arranged_within([first, *others], _PROJECTOR[1])))
    if size(wide[-1], _PROJECTOR) < LEGIBLE_PX:  # Rows did not help, so one may do as well.
        wide.append((schematics, arrange(first, others, direction="right", rows=1)))
    return [
        max(wide, key=lambda layout: size(layout, _PROJECTOR)),
        max(tall, key=lambda layout: size(layout, _PHONE)),
    ]


def _picture(schematics: _WithSlots, arrangement: Arrangement, theme: Theme) -> Message:
    """Steps share most of their shapes, so each step, from −1, lists them by number."""
    layout = arrangement.layout
    numbers: dict[str, int] = {}
    parts: list[Any] = []
    steps, centres = [], []
    ends = _right_ends(schematics, arrangement, theme)
    for step in range(-1, schematics.steps):
        schematic = schematics.at(step)
        slots, shown = schematics.slots(schematic), []
        for shape in compose(schematic, arrangement, theme).shapes:
            if (key := repr(shape)) not in numbers:
                numbers[key] = len(parts)
                if isinstance(shape, Text) and shape.id in slots:
                    parts.append(_with_slot(shape, *slots[shape.id], ends.get(shape.id)))
                else:
                    parts.append(_element(shape))
            shown.append(numbers[key])
        steps.append(shown)
        lit = [layout.cards[key].body for key, card in schematic.cards.items() if card.lit]
        centres.append([round(x) for x in Bounds.around(lit).centre])
    bounds = layout.bounds.grown(_PADDING)
    box = [round(x, 2) for x in (bounds.left, bounds.top, bounds.width, bounds.height)]
    # Without colour, only its place tells a circuit's value from its gradient.
    sides = ["value left", "gradient right"] if layout.down else ["value above", "gradient below"]
    legend = sides if schematics.view == "circuit" else ["value", "∇ gradient"]
    return {"box": box, "parts": parts, "steps": steps, "centres": centres, "legend": legend}


def _right_ends(schematics: _WithSlots, arrangement: Arrangement, theme: Theme) -> dict[str, float]:
    """Where each card's numbers end, so that a value's digits stand over its gradient's."""
    if schematics.view == "circuit" and arrangement.layout.down:  # They stand side by side.
        return {}
    last = schematics.at(schematics.steps - 1)
    texts = {text.id: text for text in compose(last, arrangement, theme).texts}
    ends: dict[str, float] = {}
    for card in last.card_ids().values():
        pair = [texts[x] for x in (f"{card}/value", f"{card}/gradient") if x in texts]
        ends |= dict.fromkeys([x.id for x in pair], max(x.bounds.right for x in pair))
    return ends


def _with_slot(text: Text, slot: str, before: str, end: float | None) -> list[Any]:
    """What stands before the number, and then a group for the view to fill."""
    if end is not None:
        text = replace(text, x=text.x + end - text.bounds.right)
    _, x, y = next(text.lines())
    left, baseline = text.x + x, text.y + y
    children = []
    if before:
        words = replace(text, x=left, text=before, align="left", id="")
        words = replace(words, y=words.y + y - next(words.lines())[2])
        children.append(_element(words))
    start = left + measure(before, text.size, text.face)[0]
    # On a card, a minus sign has a place of its own, so that the digits never move.
    hangs = slot.startswith(("value", "gradient"))
    attributes = {
        "data-slot": slot,
        "data-room": f"{(text.bounds.right - start) / text.size + _OVERHANG:.3f}",
        "data-indent": f"{outline(MINUS, 'serif').width * hangs:.4f}",
        "fill": text.color,
        "transform": f"translate({start:.2f} {baseline:.2f}) scale({text.size:g})",
    }
    return ["g", {"data-id": text.id}, [*children, ["g", attributes, []]]]


def _element(shape: Shape) -> list[Any]:
    """The shape's SVG as [tag, attributes, children], so that the view has no markup to parse."""

    def nested(element: Element) -> list[Any]:
        return [element.tag.rpartition("}")[2], element.attrib, list(map(nested, element))]

    svg = fromstring(to_svg(Scene([replace(shape, id="")], frame=Bounds(0, 0, 1, 1)), 1))
    return ["g", {"data-id": shape.id}, [nested(x) for x in svg[2:]]]  # after <title> and <desc>


def _path_data(markup: str) -> str:
    """A glyph's outline, in thousandths of an em."""
    _, _, ((_, _, paths),) = _element(Text(0, 0, markup, 1, "#000000", face="serif"))
    return "".join(attributes["d"] for _, attributes, _ in paths)
