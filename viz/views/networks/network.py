"""The network view: a column of circles for each layer."""

from collections.abc import Iterator
from itertools import pairwise

from chalkgrad.viz.scene.shapes import Line, Shape, Text, grouped
from chalkgrad.viz.scene.styling import moved
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.networks.margins import margins_height
from chalkgrad.viz.views.networks.parts import (
    NAME_PX,
    WORD_PX,
    Port,
    beside,
    contents,
    dots,
    heights,
    node,
    radius_for,
)
from chalkgrad.viz.views.networks.plan import GAP, Plan, neuron_id
from chalkgrad.viz.views.networks.wiring import wires

_WIDTH, _HEIGHT = 1840, 790  # of the part of a slide that the circles should fit


def network_shapes(plan: Plan, theme: Theme, columns: list[int]) -> list[Shape]:
    """``columns`` are those to show. Where they skip some, dots stand for the missing layers."""
    slots = {k: plan.sources(k) if k + 1 in columns else plan.neurons(k) for k in columns}
    texts = {(k, j): contents(plan, k, j, theme) for k in columns for j in slots[k] if j != GAP}
    radius = radius_for(inside for inside, _ in texts.values())
    footers = {k: list(_footer(plan, k, theme)) for k in columns}

    rows = max(map(len, slots.values()))
    names = sum(
        max((t.bounds.width + 14 for (c, _), (_, t) in texts.items() if t and c == k), default=0)
        for k in (0, plan.depth)
    )
    footer_width = max(text.bounds.width for footer in footers.values() for text in footer)
    step, pitch = _spacing(plan, len(columns), rows, radius, names, footer_width)
    xs = {k: i * step for i, k in enumerate(columns)}
    ports = {
        k: {j: Port(xs[k], y, radius) for j, y in heights(slots[k], pitch).items()} for k in columns
    }
    for k, j in texts if plan.blank else ():  # Only a circle with boxes needs to be so large.
        ports[k][j] = ports[k][j]._replace(radius=max(radius_for([texts[k, j][0]]), 46))
    edge = radius + max(port.y for column in ports.values() for port in column.values())
    heads = rows <= 4 and step >= 280
    wired = {
        k: wires(plan, k, ports[k - 1], ports[k], theme, heads) for k in columns if k - 1 in columns
    }
    # Lanes can run above the highest neuron.
    texts_on_edges = [x for group in wired.values() for x in group if isinstance(x, Text)]
    top = min([-edge, *(text.bounds.top - 4 for text in texts_on_edges)])
    shapes: list[Shape] = []
    for before, k in pairwise(columns):
        middle = xs[k] - step / 2
        if k == before + 1:
            shapes += [*wired[k], *_matrix_name(plan, k, middle, top, theme)]
        else:
            shapes += _missing_layers(k - before - 1, middle, theme)
    for k in columns:
        for j, port in ports[k].items():
            if j == GAP:
                shapes += grouped(neuron_id(k, j), dots(port.x, port.y, theme))
                continue
            inside, outside = texts[k, j]
            circle = node(port, plan.role(k, j), inside, theme)
            shapes += grouped(neuron_id(k, j), [*circle, *beside(port, outside, 1 if k else -1)])
        shapes += grouped(f"footer-{k}", moved(footers[k], xs[k], edge + 20))
    return [*shapes, *_headings(plan, list(xs.values()), radius, top - 48, theme)]


def _spacing(
    plan: Plan, columns: int, rows: int, radius: float, names_width: float, footer_width: float
) -> tuple[float, float]:
    """The distance from one column to the next, and from one neuron down to the next."""
    has_gradients = plan.edge_gradients == "written"
    widest_pitch = 290 if has_gradients else 230 if plan.has_labels else 130
    pitch = max(2 * radius + 12, min((_HEIGHT - margins_height(plan)) / rows, widest_pitch))
    if has_gradients:
        ideal = 800.0
    elif plan.has_labels:
        ideal = 460 if rows <= 3 else 620
    else:
        ideal = max(300, 0.8 * pitch * rows)
    step = min(ideal, (_WIDTH - names_width - max(footer_width, 2 * radius)) / (columns - 1))
    step = max(step, footer_width + 24, 2 * radius + 100)
    return step * plan.spread, pitch * plan.spread


def _matrix_name(plan: Plan, column: int, x: float, top: float, theme: Theme) -> list[Shape]:
    name, color = f"${plan.scripted('W', column, ndim=2)}$", theme.roles["parameter"].stroke
    heading = Text(x, top + 4, name, NAME_PX + 2, color, valign="bottom")
    return grouped(f"matrix-{column}", [heading])


def _missing_layers(count: int, x: float, theme: Theme) -> list[Shape]:
    words = f"{count} more\nlayer{'s' * (count > 1)}"
    return [*dots(x, 0, theme, across=True), Text(x, 22, words, 24.5, theme.muted, valign="top")]


def _footer(plan: Plan, column: int, theme: Theme) -> Iterator[Text]:
    size = plan.size(column)
    if column:
        f, name = plan.scripted("f", column), plan.activation(column) or r"\text{identity}"
        is_nameless = plan.options.generic or name == plan.letter("f")
        yield Text(0, 20, f"${f}$" if is_nameless else f"${f} = {name}$", 28, theme.ink)
    noun = ("neuron" if column else "feature") + "s" * (size != 1)
    has_size = plan.options.shapes and not plan.options.generic
    yield Text(0, 58, f"{size} {noun}" if has_size else "", WORD_PX, theme.muted)


def _headings(
    plan: Plan, xs: list[float], radius: float, y: float, theme: Theme
) -> Iterator[Shape]:
    groups = {"input": xs[:1], "hidden": xs[1:-1], "output": xs[-1:]}
    for heading, group in groups.items():
        if group:
            left, right = group[0] - radius - 10, group[-1] + radius + 10
            bracket = Line([(left, y + 8), (left, y), (right, y), (right, y + 8)], theme.faint, 2)
            name = Text((left + right) / 2, y - 8, heading, 30, theme.ink, valign="bottom")
            yield from grouped(f"heading-{heading}", [bracket, name])
