"""The neuron view: inputs, weights on the edges, Σ, z, f(·) and a."""

from collections.abc import Iterator
from typing import NamedTuple

from chalkgrad.viz.formula.symbols import labelled
from chalkgrad.viz.scene.shapes import Box, Line, Shape, Text, measure
from chalkgrad.viz.scene.styling import bounds_of, moved
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.networks.parts import (
    NAME_PX,
    beside,
    contents,
    dots,
    heights,
    name_text,
    node,
    number_text,
    radius_for,
)
from chalkgrad.viz.views.networks.plan import BIAS, GAP, Plan
from chalkgrad.viz.views.networks.wiring import Port, wires

_SUM_RADIUS, _BOX_HEIGHT, _LAST_ARROW = 38.0, 66.0, 64.0


class _Widths(NamedTuple):
    arrow: float  # from Σ to the box
    box: float


def neuron_shapes(plan: Plan, words: str, theme: Theme) -> list[Shape]:
    layers, last = range(1, plan.depth + 1), plan.depth
    texts = {
        (k, j): contents(plan, k, j, theme) for k in (0, last) for j in plan.sources(k) if j != GAP
    }
    radius = radius_for(inside for inside, _ in texts.values() if inside)
    widths = {k: _widths(plan, k, theme) for k in layers}
    names = max((text.bounds.width + 14 for _, text in texts.values() if text), default=0)
    taken = sum(2 * _SUM_RADIUS + sum(w) for w in widths.values()) + 4 * radius + 2 * names
    is_single = last == 1 and plan.size(1) == 1
    wishes = {k: _wished_span(plan, k, words) for k in layers}
    squeeze = min(1.0, (1850 - _LAST_ARROW - taken) / sum(wishes.values()))
    rows = max(len(plan.sources(k)) for k in range(last + 1))
    room = 900 - 75 * bool(plan.options.title) - 60 * plan.options.weights
    least = max(2 * radius + 14, 124 if plan.has_example and not is_single else 96)
    pitch = max(least, min(room / rows, 125 if is_single else 230 if words else 170))

    shapes: list[Shape] = []
    ports = {j: Port(0, y, radius) for j, y in heights(plan.sources(0), pitch).items()}
    for j, port in ports.items():
        shapes += dots(0, port.y, theme) if j == GAP else _end(port, "input", texts[0, j], theme)
    x, matrices = radius, []
    for k in layers:
        ys, span = heights(plan.sources(k), pitch), max(wishes[k] * squeeze, 170)
        sums = {j: Port(x + span + _SUM_RADIUS, y, _SUM_RADIUS) for j, y in ys.items()}
        shapes += wires(plan, k, ports, sums, theme, words, heads=True)
        shapes += _units(plan, k, sums, widths[k], theme)
        matrices.append(
            (k, x + span / 2, x + span + 2 * _SUM_RADIUS + sum(widths[k]) - widths[k].box / 2)
        )
        x += span + 2 * _SUM_RADIUS + sum(widths[k])
        ports = {j: Port(x, y, 0) for j, y in ys.items()}
        if BIAS in ys:
            ports[BIAS] = Port(x - 34, ys[BIAS], 34)
            shapes += node(ports[BIAS], "input", name_text("$1$", theme), theme)
    for j, (_, y, _) in ports.items():
        port = Port(x + _LAST_ARROW + radius, y, radius)
        if j == GAP:
            shapes += dots(port.x, y, theme)
        else:
            shapes.append(Line([(x, y), (x + _LAST_ARROW, y)], theme.wire, head=True))
            shapes += _end(port, "output", texts[last, j], theme)

    bounds = bounds_of(shapes)
    if last == 1:
        caption = _equations(plan)
        return [
            *shapes,
            Text(bounds.centre[0], bounds.bottom + 26, caption, NAME_PX, theme.ink, valign="top"),
        ]
    y, color = bounds.bottom + 44, theme.roles["parameter"].stroke
    for k, edges, box in matrices:
        shapes.append(Text(edges, y, f"${plan.scripted('W', k, ndim=2)}$", NAME_PX + 2, color))
        if not plan.activation(k) and not plan.options.generic:
            shapes.append(Text(box, y, f"${plan.scripted('f', k)}$: identity", 28, theme.ink))
    return shapes


def _wished_span(plan: Plan, column: int, words: str) -> float:
    """The length of the edges into a layer. Crossing edges need more room for their labels."""
    if plan.size(column) == 1:
        return 340 if column == 1 else 250
    return 400 if not words or len(plan.edges(column)) <= 6 else 620


def _end(
    port: Port, role: str, texts: tuple[Text | None, Text | None], theme: Theme
) -> list[Shape]:
    return [
        *node(port, role, texts[0], theme),
        *beside(port, texts[1], -1 if role == "input" else 1),
    ]


def _function(plan: Plan, column: int, j: int) -> str:
    name = "" if plan.options.generic else plan.activation(column, j)
    name = name if name and name != plan.letter("f") else plan.scripted("f", column)
    return rf"${name}({{\cdot}})$"


def _notes(plan: Plan, column: int, j: int, theme: Theme) -> tuple[Text, Text, Text]:
    """The name of z, its value, and the value of a where no circle will hold it."""
    z = name_text(f"${plan.scripted('z', column, j)}$", theme)
    a = plan.value(column, j) if column < plan.depth else ""
    return z, number_text(plan.value(column, j, True), theme), number_text(a, theme)


def _widths(plan: Plan, column: int, theme: Theme) -> _Widths:
    shown = [j for j in plan.neurons(column) if j != GAP]
    notes = [_notes(plan, column, j, theme) for j in shown]
    arrow = max(text.bounds.width for z, value, _ in notes for text in (z, value)) + 36
    box = max(measure(_function(plan, column, j), NAME_PX)[0] for j in shown) + 30
    box = max(box, *(a.bounds.width + 8 for _, _, a in notes))
    return _Widths(max(arrow, 104 if plan.depth == 1 else 72), box)


def _units(
    plan: Plan, column: int, sums: dict[int, Port], widths: _Widths, theme: Theme
) -> Iterator[Shape]:
    look = theme.roles["result"]
    ys = [port.y for j, port in sums.items() if j != BIAS]
    start = sums[0].x + _SUM_RADIUS
    middle = start + widths.arrow + widths.box / 2

    def box(top: float, bottom: float, j: int) -> Iterator[Shape]:
        y, height = (top + bottom) / 2, bottom - top + _BOX_HEIGHT
        yield Box(middle, y, widths.box, height, look.fill, look.stroke, look.width)
        yield Text(middle, y, _function(plan, column, j), NAME_PX, theme.ink)

    is_joint = plan.layer(column).is_joint  # as softmax is, whose every output needs every z
    if is_joint:
        yield from box(min(ys), max(ys), 0)
    for j in plan.neurons(column):
        port = sums[j]
        if j == GAP:
            yield from dots(port.x, port.y, theme)
            continue
        z, z_value, a_value = _notes(plan, column, j, theme)
        yield from node(port, "result", Text(0, 0, r"$\Sigma$", 40, theme.ink), theme)
        yield Line([(start, port.y), (start + widths.arrow, port.y)], theme.wire, head=True)
        x = start + widths.arrow / 2 - 3
        yield from moved([z], x, port.y - 7 - z.bounds.height / 2)
        yield from moved([z_value] if z_value.text else [], x, port.y + 24)
        if not is_joint:
            yield from box(port.y, port.y, j)
            yield from moved(
                [a_value] if a_value.text else [], middle, port.y + _BOX_HEIGHT / 2 + 20
            )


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
