"""A diagram as a worksheet. The plan writes □ for each blank, and here those become boxes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.adjust.choices import Choices
from chalkgrad.viz.drawing import Drawing
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.formula.terms import format_number
from chalkgrad.viz.graph.names import Names
from chalkgrad.viz.homework.sheet import (
    Blank,
    Kind,
    Quantity,
    Sheet,
    derivative_spellings,
    spellings,
)
from chalkgrad.viz.layout.answer_boxes import BLANK, boxes, fitting
from chalkgrad.viz.scene.shapes import Box, Scene, Shape, grouped
from chalkgrad.viz.views.networks.layers import weight_matrix
from chalkgrad.viz.views.networks.parts import Gap
from chalkgrad.viz.views.networks.plan import BIAS, GAP, Edge, Plan, edge_id, neuron_id
from chalkgrad.viz.views.networks.schematic import schematic_of

Entry = tuple[Node, tuple[int, ...] | None]  # a node, and an index if it is an array


def as_worksheet(drawing: Drawing, plan: Plan, choices: Choices) -> Drawing:
    graph, digits, theme = plan.network.graph, plan.options.digits, drawing.theme
    gaps = {shape.id for shape in drawing.scene.shapes if isinstance(shape, Gap)}
    blanks = {name: blank for name, blank in _places(plan) if name in gaps}
    if not blanks:
        raise ValueError("this figure has no value or gradient to leave blank")
    unseen = plan.blank - {blank.quantity.node for blank in blanks.values()}
    if unseen and not isinstance(plan.options.blanks, bool | np.bool_):
        node = min(unseen, key=lambda node: node.serial)
        raise ValueError(f"{node!r:.60} has no number in this diagram to leave blank")
    numbers = {x: _numbers(x, plan) for x in (blank.quantity for blank in blanks.values())}
    shown = {shape.id for shape in drawing.scene.texts}
    names: dict[Node, str] = {}
    for name, blank in _places(plan):
        if name in shown:
            numbers[blank.quantity] = _numbers(blank.quantity, plan)
            whole = blank.nodes_names[0]
            names[blank.quantity.node] = (
                whole if blank.index is None else whole.rstrip("₀₁₂₃₄₅₆₇₈₉,")
            )
    if graph.differentiated is not None:
        seed = Quantity.of(graph.differentiated, "adjoint")
        numbers[seed] = _numbers(seed, plan)
    sheet = Sheet(graph, list(blanks.values()), numbers, names, digits)

    def scene(is_key: bool) -> Scene:
        shapes: list[Shape] = []
        said = []
        for shape in drawing.scene.shapes:
            if not isinstance(shape, Gap):
                shapes.append(shape)
                continue
            x = float(sheet.answer(blanks[shape.id]))
            entry = fitting(format_number(x, digits), x, digits) if is_key else BLANK
            at = shape.bounds.centre
            box, *answer = boxes(entry, "", digits, *at, shape.color, theme)
            assert isinstance(box, Box)
            # A circle has no room for ∇ beside a box, so dashes tell a gradient without colour.
            shapes += grouped(shape.id, [replace(box, dashed="∇" in shape.text), *answer])
            said.append(f"{blanks[shape.id].names[0]} = {plain(entry)}")
        description = f"{drawing.scene.description} {', '.join(said)}."
        return replace(drawing.scene, shapes=shapes, description=description)

    _, answered = choices.in_place(Scene(), schematic_of(replace(plan, blank=frozenset())), theme)
    key = Drawing(scene(is_key=True), theme, answered)
    return Drawing(scene(is_key=False), theme, drawing.schematic, sheet=sheet, key=key)


def _numbers(quantity: Quantity, plan: Plan) -> Any:
    graph, node = plan.network.graph, quantity.node
    found = graph.value(node) if quantity.kind == "value" else graph.gradient(node)
    return np.zeros(node.shape) if found is None else found


def _places(plan: Plan) -> Iterator[tuple[str, Blank]]:
    """Each number that the diagram may show, from left to right, by its id in the scene."""
    root, typed = plan.network.graph.differentiated, Names(plan.network.graph.roots)

    def own_names(node: Node | None) -> list[str]:
        return spellings(node, typed) if node is not None and typed.has_name(node) else []

    tops = ["L", *own_names(root)]

    def blank(entry: Entry, kind: Kind, markup: str) -> Blank:
        node, index = entry
        own = [plain(markup), *own_names(node if index is None else None)]
        names = own if kind == "value" else derivative_spellings(tops, own)
        return Blank(Quantity.of(node, kind), names, own, index)

    for k in range(plan.depth + 1):
        for edge in plan.edges(k) if k else ():
            if weight := _weight(plan, k, edge):
                name = plan.weight_name(k, edge)
                yield f"{edge_id(k, edge)}/gradient", blank(weight, "adjoint", name)
        for j in (j for j in plan.neurons(k) if j != GAP and plan.is_one_example):
            group = neuron_id(k, j)
            parts = [(group, plan.name(k, j), False)]
            if plan.with_sums and k:
                z = f"${plan.scripted('z', k, j)}$"
                parts = [(f"{group}/z", z, True), (f"{group}/output", plan.name(k, j), False)]
            for group, name, is_sum in parts:
                if entry := _neuron(plan.column_nodes(k, is_sum), j):
                    yield f"{group}/value", blank(entry, "value", name)
                    yield f"{group}/gradient", blank(entry, "adjoint", name)


def _at(node: Node, place: int) -> Entry:
    return node, tuple(map(int, np.unravel_index(place, node.shape))) if node.shape else None


def _neuron(column: Sequence[Any], j: int) -> Entry | None:
    """A column is one tensor, or a number for each neuron."""
    for node in column:
        if j < (size := prod(np.shape(getattr(node, "value", node)))):
            return _at(node, j) if isinstance(node, Node) else None
        j -= size
    return None


def _weight(plan: Plan, column: int, edge: Edge) -> Entry | None:
    layer, j = plan.layer(column), edge.target
    node = layer.parameter(j, None if edge.source == BIAS else edge.source)
    if node is None:  # a plain number
        return None
    size = prod(node.shape)
    if size == 1 or edge.source == BIAS:
        return _at(node, j % size)
    unit = layer.units[j % len(layer.units)]
    places = weight_matrix(unit, lambda x: np.arange(prod(x.shape)).reshape(x.shape))
    return _at(node, int(places[j % len(places), edge.source]))
