"""The graph in one fixed layout, with each step's equation under it."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from chalkgrad.autograd.node import Node
from chalkgrad.viz.adjust.choices import Choices
from chalkgrad.viz.formula.small_arrays import is_small
from chalkgrad.viz.formula.terms import Term
from chalkgrad.viz.graph.folding.lines import by_formula
from chalkgrad.viz.graph.folding.parts import merged, unfolded
from chalkgrad.viz.layout import margins
from chalkgrad.viz.layout.cards import NOTE_PX
from chalkgrad.viz.layout.compose import Arrangement, arrange, compose
from chalkgrad.viz.layout.schematic import HEAT_KEY, Key, Note, Schematic
from chalkgrad.viz.scene.shapes import (
    LEGIBLE_PX,
    SLIDE,
    Bounds,
    Shape,
    Text,
    grouped,
)
from chalkgrad.viz.scene.styling import bounds_of, fitted
from chalkgrad.viz.stepper.body import TONES, UNDER_A_HEADER, Body, Rooms, clear_of_caption
from chalkgrad.viz.stepper.captions import caption
from chalkgrad.viz.stepper.close_ups import CloseUp, CloseUps
from chalkgrad.viz.stepper.explanations import Explainer
from chalkgrad.viz.stepper.named_lines import LineNames
from chalkgrad.viz.stepper.step import Step
from chalkgrad.viz.stepper.step_schematics import INCOMING, Schematics, View
from chalkgrad.viz.stepper.updates import Update
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.fitting import foldings, refuse_too_many

_GRAPH = UNDER_A_HEADER.picture
_CLOSE_UP_GAP = 56.0
_LARGEST_SCALE = 1.75
_MOST_UNFOLDED, _MOST_MAPPED = 48, 14  # nodes


class Frames:
    """Lays the graph out once, and then draws any step into that layout."""

    def __init__(
        self,
        explainer: Explainer,
        update: Update | None,
        view: View | None,
        fold: bool,
        choices: Choices | None = None,
    ) -> None:
        self._choices = choices or Choices()
        self._explainer, self._passes = explainer, explainer.passes
        self._schematics, self._arrangement = _best_layout(
            _candidates(explainer, update, view, fold), self._choices
        )
        self._close_ups = CloseUps(explainer, self._schematics)

    def body(self, step: Step | None, rooms: Rooms, theme: Theme) -> Body:
        schematic = self._choices.before_layout(self._schematics.at(step.index if step else -1))
        graph, layout = compose(schematic, self._arrangement, theme), self._arrangement.layout
        room = clear_of_caption(rooms.picture, layout.bounds)
        shapes = list(fitted(graph.shapes, layout.bounds, room, _LARGEST_SCALE))
        if step:
            shapes += self._under_the_graph(step, rooms.caption, theme)
        return Body(shapes, graph.description, self._keys(), schematic, layout.down)

    def _under_the_graph(self, step: Step, below: Bounds, theme: Theme) -> list[Shape]:
        """The caption, beside a close-up if the step needs one and there is room for both."""
        tone = TONES[step.phase]

        def said(close_up: CloseUp | None, room: Bounds) -> list[Shape]:
            unseen = self._close_ups.definitions(step, close_up)
            explanation = replace(step.explanation, unseen=unseen, finals=self._finals(step))
            digits = self._explainer.names.digits
            return grouped("equation", caption(explanation, room, tone, digits, theme))

        if not self._finals(step) and (close_up := self._close_ups.of(step)):
            cards = self._close_ups.shapes(close_up, step, tone, theme)
            bounds = bounds_of(cards)
            right = below.left + min(bounds.width, below.width / 2)
            shapes = grouped("close-up", fitted(cards, bounds, below._replace(right=right)))
            shapes += said(close_up, below._replace(left=right + _CLOSE_UP_GAP))
            if all(shape.size >= LEGIBLE_PX for shape in shapes if isinstance(shape, Text)):
                return shapes
        return said(None, below)

    def _finals(self, step: Step) -> list[tuple[Term, Any]]:
        """On the last backward step, the gradients that the pass was for."""
        passes, names = self._passes, self._explainer.names
        if step.phase != "backward" or step.index != len(passes) - 1:
            return []
        wanted = [x for x in passes.wrt or passes.leaves if x in passes.arrivals]
        if len(wanted) == 1 and wanted[0] is step.node:  # The step itself ends on it.
            return []
        return [(names.slashed_gradient(x), passes.gradient(x, step.index)) for x in wanted]

    def _keys(self) -> list[Key]:
        keys = [Key("value", sample=Note("1.0", "value"))]
        if any(len(node.shape) == 1 for node in self._passes.graph.nodes):
            # A lone 3 might pass for a value.
            keys.append(Key("shape", sample=Note("2 × 3"), is_optional=True))
        if self._passes.edges:
            sign = "∇" if self._schematics.view == "flow" else "1.0"
            keys.append(Key("gradient", sample=Note(sign, "gradient")))
            if self._explainer.names.has_arrays:
                keys.append(Key("incoming gradient", sample=Note(INCOMING.markup, "gradient")))
        if self._schematics.has_heat_maps:
            keys.append(replace(HEAT_KEY, meaning="entries"))
        return [*keys, Key("not yet", sample=Note("?", "faint"))]


def _best_layout(
    candidates: Iterator[Schematics], choices: Choices
) -> tuple[Schematics, Arrangement]:
    """The first that is legible on a slide, or else the one with the largest text."""
    tried, obstacle = [], ""
    for schematics in candidates:
        if choices and (obstacle := choices.obstacle(schematics.at(-1))):
            continue
        arrangement = _arranged(schematics, choices)
        bounds = arrangement.layout.bounds
        size = NOTE_PX * min(_GRAPH.width / bounds.width, _GRAPH.height / bounds.height)
        if size >= LEGIBLE_PX:
            return schematics, arrangement
        tried.append((size, schematics, arrangement))
    if not tried:
        raise ValueError(obstacle)
    return max(tried, key=lambda attempt: attempt[0])[1:]


def _candidates(
    explainer: Explainer, update: Update | None, view: View | None, fold: bool
) -> Iterator[Schematics]:
    """The ways to show the graph, the most telling first."""
    names, count = explainer.names, len(explainer.names.shown)
    if isinstance(names, LineNames):
        if count <= _MOST_UNFOLDED or not fold:
            refuse_too_many(count)
            yield from _in_lines(explainer, update, names)
    elif count <= _MOST_UNFOLDED or not fold:
        refuse_too_many(count)
        parts = unfolded(names)
        shown = partial(Schematics, explainer, update, parts, view or "flow")
        yield from _with_heat_maps(shown, names.shown)
        yield shown()
        if names.has_arrays:
            yield shown(with_entries=False)
            yield shown(with_entries=False, terse=True)
        elif view is None:
            yield Schematics(explainer, update, parts, "circuit")
        # Unlike a folded neuron, a line leaves its weights in sight.
        if fold and view != "circuit":
            lines = by_formula(parts, names)
            yield Schematics(explainer, update, lines, "flow", with_entries=False)
    for parts in foldings(names, "auto", formulas=view != "circuit") if fold else ():
        if len(parts) < count:
            yield Schematics(explainer, update, parts, view or "flow", with_entries=False)


def _with_heat_maps(shown: Callable[..., Schematics], nodes: list[Node]) -> Iterator[Schematics]:
    if not all(is_small(node.shape) for node in nodes) and len(nodes) <= _MOST_MAPPED:
        yield shown(with_entries=False, heat_maps="full")
        yield shown(with_entries=False, heat_maps="compact")
        yield shown(with_entries=False, heat_maps="compact", terse=True)


def _in_lines(
    explainer: Explainer, update: Update | None, names: LineNames
) -> Iterator[Schematics]:
    """A card for each line. Labels, entries and formulas go in turn, as the caption has them."""
    parts = unfolded(names)
    results = {part: names.line_of[part.nodes[0]] for part in parts if part.nodes[0].op}
    parts = merged(parts, {part: ("formula", id(result)) for part, result in results.items()})
    shown = partial(Schematics, explainer, update, parts, "flow")
    yield from _with_heat_maps(shown, names.shown)
    for with_entries in (True, False) if names.has_arrays else (True,):
        yield shown(with_entries)
        yield shown(with_entries, terse=True)
    yield shown(with_entries, terse=True, with_formulas=False)


def _arranged(schematics: Schematics, choices: Choices) -> Arrangement:
    return arranged_within(map(choices.before_layout, schematics.largest()), _GRAPH.height)


def arranged_within(versions: Iterable[Schematic], height: float) -> Arrangement:
    """One layout for all versions of a schematic, in a strip of a slide that has this height."""
    # `arrange` fits a whole slide, so an empty caption takes up the room that the graph won't get.
    first, *others = versions
    lines = math.ceil((SLIDE[1] - height - 74) / (1.06 * margins.CAPTION_PX))
    first = replace(first, caption=(Note("\n" * (lines - 1) + " "),))
    return arrange(first, others, useless_px=LEGIBLE_PX)
