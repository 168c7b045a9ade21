"""Drawing a network in either view, with as much of it as is legible on a slide."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any

import numpy as np

from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.scene.shapes import LEGIBLE_PX, Scene, Shape
from chalkgrad.viz.themes import Theme, get_theme
from chalkgrad.viz.views.networks.layers import read_network
from chalkgrad.viz.views.networks.network import network_shapes
from chalkgrad.viz.views.networks.neuron import neuron_shapes
from chalkgrad.viz.views.networks.parts import framed
from chalkgrad.viz.views.networks.plan import Options, Plan
from chalkgrad.viz.views.networks.schematic import describe, schematic_of
from chalkgrad.viz.views.networks.wiring import CrowdedError

MOST_NEURONS, MOST_COLUMNS, MOST_LAYERS_OF_SUMS = 32, 8, 3

_MOST_WRITTEN = 16  # edges into a layer; more never leave room for their labels


def draw_network(
    subject: Any, theme: str | Theme = "light", x: Any = None, **options: Any
) -> Drawing:
    """A model, or the layers behind a result, as columns of neurons. See ``draw``."""
    look, plans = get_theme(theme), _plans(subject, x, options, 8)
    depth = plans[0].depth
    words = "numbers" if plans[0].options.values else ""

    def shapes(count: int) -> Callable[[Plan, str], list[Shape]]:
        first = count // 2
        columns = [*range(first), *range(depth + 1 - (count - first), depth + 1)]
        return lambda plan, words: network_shapes(plan, columns, words, look)

    # Leave out neurons before layers, and only as many as it takes.
    counts = range(min(depth + 1, MOST_COLUMNS), min(depth, 3), -1)
    return _first_legible(((p, words, shapes(n)) for n in counts for p in plans), look, False)


def draw_neuron(
    subject: Any, theme: str | Theme = "light", x: Any = None, **options: Any
) -> Drawing:
    """A neuron, a layer or a small network, with each Σ, z and f(·). See ``draw``."""
    look, plans = get_theme(theme), _plans(subject, x, options, 6)
    first = plans[0]
    if first.depth > MOST_LAYERS_OF_SUMS:
        raise ValueError(
            f"the neuron view has room for {MOST_LAYERS_OF_SUMS} layers, and this has "
            f"{first.depth}; draw one layer, or use view='network'"
        )
    is_small = first.depth == 1 and (first.size(1) == 1 or len(first.edges(1)) <= 9)
    choices = ["numbers"] if first.options.values else ["names"] * is_small + [""]
    if first.has_example and first.options.values is None:
        choices = ["numbers", ""]
    attempts = (
        (plan, words, lambda plan, words: neuron_shapes(plan, words, look))
        for plan in plans
        for words in choices
    )
    return _first_legible(attempts, look, True)


def _plans(subject: Any, x: Any, given: dict[str, Any], most: int) -> list[Plan]:
    """Plans that show fewer and fewer neurons."""
    if unknown := given.keys() - {option.name for option in fields(Options)}:
        raise TypeError(f"draw() has no option {min(unknown)!r} for this view")
    network = read_network(subject, x)
    for name, count in (("inputs", network.inputs), ("outputs", network.layers[-1].size)):
        if (names := given.get(name)) is not None:
            given[name] = [names] if isinstance(names, str) else [str(each) for each in names]
            if len(given[name]) != count:
                raise ValueError(f"{name}= has {len(given[name])} names for {count} {name}")
    given["title"] = str(given.get("title") or "")
    options = Options(**given)
    if not isinstance(options.weights, bool | np.bool_):
        raise TypeError("weights= is True or False; the numbers come from the model")
    if options.max_neurons not in (None, *range(3, MOST_NEURONS + 1)):
        raise ValueError(
            f"max_neurons must be from 3 to {MOST_NEURONS}, not {options.max_neurons!r}"
        )
    is_real = x is not None or not hasattr(subject, "named_parameters")
    has_example = is_real and len(network.x) == 1 and options.values is not False
    most = min(most, 5) if len(network.layers) > 5 else most  # Narrow gaps take fewer edges.
    limits = [int(options.max_neurons)] if options.max_neurons else range(most, 2, -1)
    return [Plan(network, options, limit, has_example) for limit in limits]


def _first_legible(
    attempts: Iterable[tuple[Plan, str, Callable[[Plan, str], list[Shape]]]],
    theme: Theme,
    with_sums: bool,
) -> Drawing:
    best: tuple[float, Scene, Plan, str] | None = None
    for plan, words, shapes in attempts:
        if words and any(len(plan.edges(k)) > _MOST_WRITTEN for k in range(1, plan.depth + 1)):
            continue
        try:
            scene = framed(shapes(plan, words), plan, theme)
        except CrowdedError:
            continue
        px = min(text.size for text in scene.texts) * scene.bounds.slide_scale
        if best is None or px > best[0]:
            best = px, scene, plan, words
        if px >= LEGIBLE_PX:
            break
    if best is None:
        raise ValueError(
            "there is no room to write a number on every edge; show them as colour and width with "
            "weights=True, or draw one layer"
        )
    _, scene, plan, words = best
    scene.title, scene.description = describe(plan)
    return Drawing(scene, theme, schematic_of(plan, words, with_sums))
