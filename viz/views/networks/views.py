"""Drawing a network in either view, with as much of it as is legible on a slide."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from chalkgrad.autograd.module_call import is_module
from chalkgrad.viz.adjust.choices import Choices
from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.homework.sheet import left_blank
from chalkgrad.viz.layout.schematic import Schematic
from chalkgrad.viz.scene.shapes import LEGIBLE_PX, Scene, Shape
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.blanks import with_gradients
from chalkgrad.viz.views.networks.blanks import as_worksheet
from chalkgrad.viz.views.networks.highlights import lit_ids, picked, with_highlights
from chalkgrad.viz.views.networks.layers import read_network
from chalkgrad.viz.views.networks.margins import framed
from chalkgrad.viz.views.networks.network import network_shapes
from chalkgrad.viz.views.networks.neuron import neuron_shapes
from chalkgrad.viz.views.networks.obstacles import obstacles
from chalkgrad.viz.views.networks.options import checked
from chalkgrad.viz.views.networks.plan import EdgeGradients, Plan, Words
from chalkgrad.viz.views.networks.schematic import describe, schematic_of
from chalkgrad.viz.views.networks.wiring import CrowdedError
from chalkgrad.viz.views.request import Request

MOST_COLUMNS, MOST_LAYERS_OF_SUMS = 8, 3

_MOST_WRITTEN = 16  # edges into a layer; more never leave room for their labels
_SPREADS = (1.0, 1.1, 1.2, 1.35, 1.5)

Painter = Callable[[Plan, Theme], list[Shape]]


def draw_network(subject: Any, request: Request) -> Drawing:
    """A model, or the layers behind a result, as columns of neurons."""
    plans = _plans(subject, request)
    depth = plans[0].depth
    words: list[Words] = ["numbers" if plans[0].options.values else ""]

    def painter(count: int) -> Painter:
        first = count // 2
        columns = [*range(first), *range(depth + 1 - (count - first), depth + 1)]
        return partial(network_shapes, columns=columns)

    # Leave out neurons before layers, and only as many as it takes.
    counts = range(min(depth + 1, MOST_COLUMNS), min(depth, 3), -1)
    attempts = ((plan, painter(count)) for count in counts for plan in _lettered(plans, words))
    return _first_legible(attempts, request.theme, request.choices)


def draw_neuron(subject: Any, request: Request) -> Drawing:
    """A neuron, a layer or a small network, with each Σ, z and f(·)."""
    plans = _plans(subject, request)
    first = plans[0]
    if first.depth > MOST_LAYERS_OF_SUMS:
        raise ValueError(
            f"the neuron view has room for {MOST_LAYERS_OF_SUMS} layers, and this has "
            f"{first.depth}; draw one layer, or use view='network'"
        )
    words: list[Words] = [""]
    if first.options.values:
        words = ["numbers"]
    elif first.has_example:
        words = ["numbers", ""]
    elif first.depth == 1 and (first.size(1) == 1 or len(first.edges(1)) <= 9):
        words = ["names", ""]
    attempts = ((plan, neuron_shapes) for plan in _lettered(plans, words))
    return _first_legible(attempts, request.theme, request.choices)


def _plans(subject: Any, request: Request) -> list[Plan]:
    """Plans that show fewer and fewer neurons."""
    view, x = request.view, request.x
    network = read_network(subject, x)
    if obstacle := next(obstacles(network), None):
        raise ValueError(f"the {view} view can't show {obstacle}; draw it with view='flow'")
    options = checked(request, network)
    is_model = is_module(subject)
    blank = frozenset(left_blank(options.blanks, network.graph))
    if blank:
        grads = options.grads if is_model else with_gradients(network.graph, options.grads)
        options = replace(options, values=options.values is not False, grads=grads)
    if options.grads and is_model:
        raise ValueError(
            "a model has no gradients until it has a loss; "
            f"draw that, as in draw(loss, view={view!r}, grads=True)"
        )
    is_one_example = (x is not None or not is_model) and len(network.x) == 1
    most = 5 if len(network.layers) > 5 else 6 if view == "neuron" else 8  # as the gaps allow
    limits = [int(options.max_neurons)] if options.max_neurons else range(most, 2, -1)
    lit, needed = picked(network, options)
    plans = [
        Plan(network, options, view == "neuron", limit, is_one_example, lit, needed)
        for limit in limits
    ]
    # A student needs every neuron, so a worksheet makes room by growing instead.
    return [replace(plans[0], blank=blank, spread=by) for by in _SPREADS] if blank else plans


def _lettered(plans: list[Plan], choices: Sequence[Words]) -> Iterator[Plan]:
    """Each plan with each way of marking its edges, the fullest first."""
    options = plans[0].options
    ways: list[EdgeGradients] = [""]
    if options.grads:
        ways = ["written"] if options.weights or plans[0].blank else ["written", "coloured"]
    for plan in plans:
        has_room = all(len(plan.edges(k + 1)) <= _MOST_WRITTEN for k in range(plan.depth))
        for way in ways:
            for words in choices:
                lettered = replace(plan, words=words, edge_gradients=way)
                # A weight written on a line in its gradient's colour would seem to be the gradient.
                is_misleading = (way, words) == ("coloured", "numbers")
                if (has_room or not lettered.has_labels) and not is_misleading:
                    yield lettered


def _first_legible(
    attempts: Iterable[tuple[Plan, Painter]], theme: Theme, choices: Choices
) -> Drawing:
    best: tuple[float, Scene, Schematic, Plan] | None = None
    problem = ""
    for plan, painter in attempts:
        try:
            shapes = painter(plan, theme)
        except CrowdedError:
            continue
        schematic = schematic_of(plan)
        if unseen := _unseen(plan, schematic, Scene(shapes)):
            problem = problem or unseen
            continue
        shapes = list(with_highlights(shapes, lit_ids(plan, schematic), theme, plan.has_colours))
        scene = framed(shapes, plan, theme)
        scene.title, scene.description = describe(plan)
        px = min(text.size for text in scene.texts) * scene.bounds.slide_scale
        if best is None or px > best[0]:
            best = px, scene, schematic, plan
        if px >= LEGIBLE_PX:
            break
    if best is None:
        raise ValueError(
            problem
            or "there is no room to write a number on every edge; draw one layer, or let colour "
            "and width show them, with weights=True or grads=True alone"
        )
    _, scene, schematic, plan = best
    if choices:
        choices.require_among(Drawing(scene, theme, schematic)._ids)
        choices.require_possible(schematic)
    scene, schematic = choices.in_place(scene, schematic, theme)
    drawing = Drawing(scene, theme, schematic)
    return as_worksheet(drawing, plan, choices) if plan.blank else drawing


def _unseen(plan: Plan, schematic: Schematic, scene: Scene) -> str:
    """The complaint, if the diagram lacks a node that was to be highlighted."""
    if not plan.needed:
        return ""
    ids, groups = schematic.ids_by_node(), scene.groups
    for node in sorted(plan.needed, key=lambda node: node.serial):
        if not any(name in groups for name in ids.get(node, ())):
            return (
                f"can't highlight {node!r}: no neuron or edge of this diagram shows it. If dots "
                "hide it, raise max_neurons=; for a loss or its terms, use view='flow'"
            )
    return ""
