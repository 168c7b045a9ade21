"""A slide for each step: a heading, the graph in one fixed layout, and the equation under it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.graph.folding.lines import by_formula
from chalkgrad.viz.graph.folding.parts import unfolded
from chalkgrad.viz.layout import margins
from chalkgrad.viz.layout.cards import NOTE_PX, color_of
from chalkgrad.viz.layout.compose import Arrangement, arrange, compose
from chalkgrad.viz.layout.schematic import Key, Note, Tone
from chalkgrad.viz.scene.shapes import (
    LEGIBLE_PX,
    MARGIN,
    SLIDE,
    Bounds,
    Box,
    Scene,
    Shape,
    Text,
    grouped,
)
from chalkgrad.viz.scene.styling import bounds_of, fitted, moved
from chalkgrad.viz.stepper.captions import caption
from chalkgrad.viz.stepper.close_ups import CloseUp, CloseUps
from chalkgrad.viz.stepper.explanations import Explainer
from chalkgrad.viz.stepper.step import Step
from chalkgrad.viz.stepper.step_schematics import INCOMING, Schematics, View
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.fitting import foldings, refuse_too_many

_WIDTH, _HEIGHT = SLIDE
_EDGE = 48.0
_HEADING_Y, _PROGRESS_Y = 52.0, 96.0
_GRAPH = Bounds(MARGIN, 118.0, _WIDTH - MARGIN, 812.0)
_CAPTION = Bounds(_EDGE, 826.0, _WIDTH - _EDGE, _HEIGHT - 16.0)

_CLOSE_UP_GAP = 56.0
_LARGEST_SCALE = 1.75
_MOST_UNFOLDED = 48  # nodes
_MOST_TICKS = 60
_SHORT_TITLE = 30  # characters. A longer one needs all the room that the legend can spare.


class Frames:
    """Lays the graph out once, and then draws any step into that layout."""

    def __init__(self, explainer: Explainer, view: View | None, fold: bool) -> None:
        self._explainer, self._passes = explainer, explainer.passes
        self._schematics, self._arrangement = _best_layout(explainer, view, fold)
        self._close_ups = CloseUps(explainer, self._schematics)

    def draw(self, index: int, theme: Theme, title: str) -> Drawing:
        schematic = self._schematics.at(index)
        graph = compose(schematic, self._arrangement, theme)
        step = Step(index, self._explainer) if index >= 0 else None
        count = len(self._passes)
        phase = f"{step.phase.capitalize()} pass" if step else "Inputs"
        place = f"step {index + 1:,} of {count:,}" if step else f"{count:,} steps"
        tone: Tone = "ink" if step is None else "value" if step.phase == "forward" else "gradient"
        scene = Scene(
            title=", ".join(filter(None, [plain(title), phase, place])),
            description=" ".join([*(step.lines()[:2] if step else []), graph.description]),
            frame=Bounds(0, 0, _WIDTH, _HEIGHT),
        )
        scene.add(*self._heading(phase, place, title, color_of(tone, theme), theme))
        scene.add(*self._progress(index, theme))
        scene.add(*fitted(graph.shapes, self._arrangement.layout.bounds, _GRAPH, _LARGEST_SCALE))
        if step:
            scene.add(*self._under_the_graph(step, tone, theme))
        return Drawing(scene, theme, schematic, self._arrangement.layout.down)

    def _under_the_graph(self, step: Step, tone: Tone, theme: Theme) -> list[Shape]:
        """The caption, beside a close-up if the step needs one and there is room for both."""

        def said(close_up: CloseUp | None, room: Bounds) -> list[Shape]:
            unseen = self._close_ups.definitions(step, close_up)
            explanation = replace(step.explanation, unseen=unseen)
            digits = self._explainer.names.digits
            return grouped("equation", caption(explanation, room, tone, digits, theme))

        if close_up := self._close_ups.of(step):
            cards = self._close_ups.shapes(close_up, step, tone, theme)
            bounds = bounds_of(cards)
            right = _CAPTION.left + min(bounds.width, _CAPTION.width / 2)
            shapes = grouped("close-up", fitted(cards, bounds, _CAPTION._replace(right=right)))
            shapes += said(close_up, _CAPTION._replace(left=right + _CLOSE_UP_GAP))
            if all(shape.size >= LEGIBLE_PX for shape in shapes if isinstance(shape, Text)):
                return shapes
        return said(None, _CAPTION)

    def _heading(
        self, phase: str, place: str, title: str, colour: str, theme: Theme
    ) -> Iterator[Shape]:
        yield Text(_EDGE, _HEADING_Y, phase, 40, colour, "left")
        yield Text(_EDGE + 330, _HEADING_Y + 3, place, 28, theme.muted, "left")
        keys = [Key("value", sample=Note("1.0", "value"))]
        has_vectors = any(len(node.shape) == 1 for node in self._passes.graph.nodes)
        if has_vectors and len(title) <= _SHORT_TITLE:  # A lone 3 might pass for a value.
            keys.append(Key("shape", sample=Note("2 × 3")))
        if self._passes.edges:
            sign = "∇" if self._schematics.view == "flow" else "1.0"
            keys.append(Key("gradient", sample=Note(sign, "gradient")))
            if self._explainer.names.has_arrays:
                keys.append(Key("incoming gradient", sample=Note(INCOMING.markup, "gradient")))
        keys.append(Key("not yet", sample=Note("?", "faint")))
        width, height = margins.legend_size(keys, _WIDTH)
        centre, top = _WIDTH - _EDGE - width / 2, _HEADING_Y + 3 - height / 2
        yield from moved(margins.legend_shapes(keys, _WIDTH, theme), centre, top)
        if title:
            heading = Text(0, 0, " ".join(title.splitlines()), 36, theme.ink)
            room = Bounds(_EDGE + 590, 16, _WIDTH - _EDGE - width - 30, 2 * _HEADING_Y - 16)
            yield from fitted([heading], heading.bounds, room)

    def _progress(self, index: int, theme: Theme) -> Iterator[Shape]:
        """A tick for each step or, if there are many, a bar."""
        count, turn = len(self._passes), len(self._passes.results)
        done = index + 1
        if count <= _MOST_TICKS:
            ends: Sequence[int] = range(count + 1)
        else:
            ends = sorted({0, turn, done, count})
        width, gap = (_WIDTH - 2 * _EDGE) / count, 6.0 if count <= _MOST_TICKS else 0.0
        for start, end in pairwise(ends):
            colour = theme.value if start < turn else theme.gradient
            x, length = _EDGE + width * (start + end) / 2, width * (end - start) - gap
            yield Box(
                x, _PROGRESS_Y, length, 7, colour, radius=3, opacity=1 if end <= done else 0.2
            )


def _best_layout(
    explainer: Explainer, view: View | None, fold: bool
) -> tuple[Schematics, Arrangement]:
    """The first that is legible on a slide, or else the one with the largest text."""
    tried = []
    for schematics in _candidates(explainer, view, fold):
        arrangement = _arranged(schematics)
        bounds = arrangement.layout.bounds
        size = NOTE_PX * min(_GRAPH.width / bounds.width, _GRAPH.height / bounds.height)
        if size >= LEGIBLE_PX:
            return schematics, arrangement
        tried.append((size, schematics, arrangement))
    return max(tried, key=lambda attempt: attempt[0])[1:]


def _candidates(explainer: Explainer, view: View | None, fold: bool) -> Iterator[Schematics]:
    """The ways to show the graph, the most telling first."""
    names, count = explainer.names, len(explainer.names.graph.nodes)
    if count <= _MOST_UNFOLDED or not fold:
        refuse_too_many(count)
        parts = unfolded(names)
        yield Schematics(explainer, parts, view or "flow")
        if names.has_arrays:
            yield Schematics(explainer, parts, view or "flow", with_entries=False)
            yield Schematics(explainer, parts, view or "flow", with_entries=False, terse=True)
        elif view is None:
            yield Schematics(explainer, parts, "circuit")
        if (
            fold and view != "circuit"
        ):  # Unlike a folded neuron, a line leaves its weights in sight.
            yield Schematics(explainer, by_formula(parts, names), "flow", with_entries=False)
    for parts in foldings(names, "auto", formulas=view != "circuit") if fold else ():
        if len(parts) < count:
            yield Schematics(explainer, parts, view or "flow", with_entries=False)


def _arranged(schematics: Schematics) -> Arrangement:
    # `arrange` fits a whole slide, so an empty caption takes up the room that the graph won't get.
    first, *others = schematics.largest()
    lines = math.ceil((_HEIGHT - _GRAPH.height - 74) / (1.06 * margins.CAPTION_PX))
    first = replace(first, caption=(Note("\n" * (lines - 1) + " "),))
    return arrange(first, others, useless_px=LEGIBLE_PX)
