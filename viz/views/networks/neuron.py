"""The neuron view: inputs, weights on the edges, Σ, z, f(·) and a."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from chalkgrad.viz.formula.symbols import labelled
from chalkgrad.viz.layout import answer_boxes
from chalkgrad.viz.scene.shapes import Bounds, Box, Line, Shape, Text, grouped, measure
from chalkgrad.viz.scene.styling import bounds_of, moved
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.networks.margins import margins_height
from chalkgrad.viz.views.networks.parts import (
    NAME_PX,
    Port,
    beside,
    contents,
    dots,
    gradient_text,
    heights,
    name_text,
    node,
    number_text,
    radius_for,
)
from chalkgrad.viz.views.networks.plan import BIAS, GAP, Plan, activation_id, neuron_id
from chalkgrad.viz.views.networks.wiring import wires

_SUM_RADIUS, _BOX_HEIGHT, _LAST_ARROW = 38.0, 66.0, 64.0
_NUMBER_ROW = 28.0
_WIDTH, _HEIGHT = 1850, 900  # of the part of a slide that the diagram should fit

_Texts = tuple[list[Text], Text | None]  # inside a circle, and beside it


class _Widths(NamedTuple):
    arrow: float  # from Σ to the box
    box: float


def neuron_shapes(plan: Plan, theme: Theme) -> list[Shape]:
    layers, last = range(1, plan.depth + 1), plan.depth
    texts = {
        (k, j): contents(plan, k, j, theme) for k in (0, last) for j in plan.sources(k) if j != GAP
    }
    radius = radius_for(inside for inside, _ in texts.values())
    widths = {k: _widths(plan, k, theme) for k in layers}
    names = max((text.bounds.width + 14 for _, text in texts.values() if text), default=0)
    taken = sum(2 * _SUM_RADIUS + sum(w) for w in widths.values()) + 4 * radius + 2 * names
    spans, pitch = _spans(plan, taken), _pitch(plan, radius)

    shapes: list[Shape] = []
    first = radius_for(texts[k, j][0] for k, j in texts if not (k and plan.blank))
    ports = {j: Port(0, y, first) for j, y in heights(plan.sources(0), pitch).items()}
    for j, port in ports.items():
        end = dots(0, port.y, theme) if j == GAP else _end(port, "input", texts[0, j], theme)
        shapes += grouped(neuron_id(0, j), end)
    x, middles = first, {}
    for k in layers:
        ys, span = heights(plan.sources(k), pitch), spans[k]
        sums = {j: Port(x + span + _SUM_RADIUS, y, _SUM_RADIUS) for j, y in ys.items()}
        shapes += wires(plan, k, ports, sums, theme, heads=True)
        right = x + span + 2 * _SUM_RADIUS + sum(widths[k])
        ends = {}
        if k == last:
            ends = {j: _output(right, y, radius, texts.get((k, j)), theme) for j, y in ys.items()}
        shapes += _units(plan, k, sums, widths[k], ends, theme)
        middles[k] = x + span / 2, right - widths[k].box / 2
        x = right
        ports = {j: Port(x, y, 0) for j, y in ys.items()}
        if BIAS in ys:
            ports[BIAS] = Port(x - 34, ys[BIAS], 34)
            one = node(ports[BIAS], "input", [name_text("$1$", theme)], theme)
            shapes += grouped(neuron_id(k, BIAS), one)
    return [*shapes, *_words_below(plan, bounds_of(shapes), middles, theme)]


def _words_below(
    plan: Plan, diagram: Bounds, middles: dict[int, tuple[float, float]], theme: Theme
) -> Iterator[Text]:
    """A single layer's equations, or else a name for each layer's weights.

    ``middles`` has the x of each layer's edges, and that of its activations.
    """
    if plan.depth == 1:
        x, y = diagram.centre[0], diagram.bottom + 26
        yield Text(x, y, _equations(plan), NAME_PX, theme.ink, valign="top", id="equations")
        return
    y, color = diagram.bottom + 44, theme.roles["parameter"].stroke
    for k, (edges, activations) in middles.items():
        matrix, f = plan.scripted("W", k, ndim=2), plan.scripted("f", k)
        yield Text(edges, y, f"${matrix}$", NAME_PX + 2, color, id=f"matrix-{k}")
        if not plan.activation(k) and not plan.options.generic:
            yield Text(activations, y, f"${f}$: identity", 28, theme.ink, id=f"footer-{k}")


def _pitch(plan: Plan, radius: float) -> float:
    """The distance from one neuron down to the next."""
    is_single = plan.depth == 1 and plan.size(1) == 1
    rows = max(len(plan.sources(k)) for k in range(plan.depth + 1))
    numbers = plan.has_example + bool(plan.options.grads and plan.is_one_example)  # under a box
    least = max(2 * radius + 14, 96 + (0 if is_single else _number_row(plan) * numbers))
    most = 290 if plan.edge_gradients == "written" else 230 if plan.has_labels else 170
    room = _HEIGHT - margins_height(plan)
    return max(least, min(room / rows, 125 if is_single else most)) * plan.spread


def _spans(plan: Plan, taken: float) -> dict[int, float]:
    """The length of each layer's edges, within the width that the other parts have not taken."""
    wishes = {k: _wished_span(plan, k) for k in range(1, plan.depth + 1)}
    squeeze = min(1.0, (_WIDTH - _LAST_ARROW - taken) / sum(wishes.values()))
    squeeze = 1.0 if plan.blank else squeeze  # A worksheet's boxes can't shrink with the edges.
    return {k: max(wish * (squeeze * plan.spread), 170) for k, wish in wishes.items()}


def _wished_span(plan: Plan, column: int) -> float:
    """The length of the edges into a layer. Crossing edges need more room for their labels."""
    if plan.blank:
        return 560 if plan.size(column) > 1 else 420 if plan.depth == 1 else 255
    if plan.size(column) == 1:
        return 340 if column == 1 else 250
    return 400 if not plan.has_labels or len(plan.edges(column)) <= 6 else 620


def _end(port: Port, role: str, texts: _Texts, theme: Theme) -> list[Shape]:
    return [
        *node(port, role, texts[0], theme),
        *beside(port, texts[1], -1 if role == "input" else 1),
    ]


def _output(x: float, y: float, radius: float, texts: _Texts | None, theme: Theme) -> list[Shape]:
    """The arrow out of a last layer's box, and the circle that it leads to. Or dots, for a gap."""
    port = Port(x + _LAST_ARROW + radius, y, radius)
    if texts is None:
        return list(dots(port.x, y, theme))
    arrow = Line([(x, y), (x + _LAST_ARROW, y)], theme.wire, head=True, id="line")
    return [arrow, *_end(port, "output", texts, theme)]


def _function(plan: Plan, column: int, j: int) -> str:
    name = "" if plan.options.generic else plan.activation(column, j)
    name = name if name and name != plan.letter("f") else plan.scripted("f", column)
    return rf"${name}({{\cdot}})$"


def _numbers(plan: Plan, column: int, j: int, theme: Theme, of_z: bool) -> list[Shape]:
    """The value and the gradient of z, or of an a that no circle will hold, from y = 0 down."""
    if column == plan.depth and not of_z:
        return []
    value, gradient = plan.value(column, j, of_z), plan.gradient(column, j, of_z)
    texts = [
        text for text in (number_text(value, theme), gradient_text(gradient, theme)) if text.text
    ]
    row = _number_row(plan)
    return [replace(text, y=i * row + (row - _NUMBER_ROW) / 2) for i, text in enumerate(texts)]


def _number_row(plan: Plan) -> float:
    return answer_boxes.HEIGHT if plan.blank else _NUMBER_ROW


def _z_name(plan: Plan, column: int, j: int, theme: Theme) -> Text:
    return name_text(f"${plan.scripted('z', column, j)}$", theme)


def _widths(plan: Plan, column: int, theme: Theme) -> _Widths:
    arrow, box = (104.0 if plan.depth == 1 else 72.0), 0.0
    for j in plan.neurons(column):
        if j != GAP:
            z = [_z_name(plan, column, j, theme), *_numbers(plan, column, j, theme, True)]
            a = _numbers(plan, column, j, theme, False)
            arrow = max(arrow, bounds_of(z).width + 36)
            function = measure(_function(plan, column, j), NAME_PX)[0]
            box = max(box, function + 30, bounds_of(a).width + 8)
    return _Widths(arrow, box)


def _units(
    plan: Plan,
    column: int,
    sums: dict[int, Port],
    widths: _Widths,
    ends: dict[int, list[Shape]],
    theme: Theme,
) -> Iterator[Shape]:
    """A group for each neuron: its Σ, its z, and its output, which in a last layer has an end."""
    look = theme.roles["result"]
    ys = [port.y for j, port in sums.items() if j != BIAS]
    start = sums[0].x + _SUM_RADIUS
    middle, x = start + widths.arrow + widths.box / 2, start + widths.arrow / 2 - 3

    def box(top: float, bottom: float, j: int) -> list[Shape]:
        y, height = (top + bottom) / 2, bottom - top + _BOX_HEIGHT
        outline = Box(middle, y, widths.box, height, look.fill, look.stroke, look.width)
        return [outline, Text(middle, y, _function(plan, column, j), NAME_PX, theme.ink)]

    is_joint = plan.layer(column).is_joint  # as softmax is, whose every output needs every z
    if is_joint:
        yield from grouped(activation_id(column), box(min(ys), max(ys), 0))
    for j in plan.neurons(column):
        port, name, end = sums[j], neuron_id(column, j), ends.get(j, [])
        if j == GAP:
            yield from grouped(name, [*dots(port.x, port.y, theme), *end])
            continue
        sigma = node(port, "result", [Text(0, 0, r"$\Sigma$", 40, theme.ink)], theme)
        yield from grouped(f"{name}/sum", sigma)
        z = _z_name(plan, column, j, theme)
        arrow: list[Shape] = [
            Line([(start, port.y), (start + widths.arrow, port.y)], theme.wire, head=True),
            *moved([z], x, port.y - 7 - z.bounds.height / 2),
            *moved(_numbers(plan, column, j, theme, True), x, port.y + 24),
        ]
        yield from grouped(f"{name}/z", arrow)
        if not is_joint:
            a = moved(
                _numbers(plan, column, j, theme, False), middle, port.y + _BOX_HEIGHT / 2 + 20
            )
            end = [*grouped("activation", box(port.y, port.y, j)), *a, *end]
        yield from grouped(f"{name}/output", end)


def _equations(plan: Plan) -> str:
    """What a single layer computes."""
    layer, z, f = plan.layer(1), plan.letter("z"), plan.letter("f")
    x = "φ" if plan.network.features else "x"
    w, b = plan.letter("w"), plan.letter("b") if "b" in plan.options.symbols else ""
    if layer.size == 1:
        total, bias = rf"{plan.letter('w', 1)}^{{\top}}{plan.letter(x, 1)}", b or f"{w}_0"
        a = plan.name(1, 0)
    else:
        total, bias = rf"\Sigma_i\,{w}_{{ji}}{plan.letter(x)}_i", f"{b}_j" if b else f"{w}_{{j0}}"
        z, a = f"{z}_j", f"${plan.letter('a')}_j$"
    name = f if plan.options.generic else plan.activation(1).replace(r"\text{mixed}", f"{f}_j")
    output = f"{name}({z})" if name else f"{f}({z}) = {z}"
    if layer.is_joint:
        output = f"{name}({plan.letter('z', 1)})_j"
    left = f"${z} = {total}{f' + {bias}' * layer.has_bias}$"
    return f"{left}          ${labelled(a).latex} = {output}$"
