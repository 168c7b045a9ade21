"""The words around a diagram: its title above, and its remarks and legend below."""

from collections.abc import Iterator

from chalkgrad.viz.layout.cards import LIT_WIDTH
from chalkgrad.viz.layout.margins import heading_shape, heading_size
from chalkgrad.viz.scene.legend import Key, legend
from chalkgrad.viz.scene.shapes import Box, Line, Scene, Shape, Text, grouped, measure
from chalkgrad.viz.scene.styling import bounds_of, moved
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.networks.parts import gradient_text
from chalkgrad.viz.views.networks.plan import Plan
from chalkgrad.viz.views.networks.wiring import weight_line

_REMARK_PX, _REMARK_GAP = 28.0, 10.0
_SAMPLE = [(-22.0, 0.0), (22.0, 0.0)]


def margins_height(plan: Plan) -> float:
    """About how much of a slide's height the words take."""
    remarks = sum(measure(line, _REMARK_PX)[1] + _REMARK_GAP for line in plan.remarks)
    has_legend = plan.has_colours or bool(plan.options.grads or plan.lit)
    return 75 * bool(plan.options.title) + 60 * has_legend + remarks


def framed(shapes: list[Shape], plan: Plan, theme: Theme) -> Scene:
    bounds = bounds_of(shapes)
    middle, title = bounds.centre[0], plan.options.title
    scene = Scene(shapes)
    if title:
        heading = heading_shape(title, middle, bounds.top - 30 - heading_size(title)[1], theme)
        scene.add(*grouped("title", [heading]))
    top = bounds.bottom + 22
    for line in plan.remarks:
        scene.add(Text(middle, top, line, _REMARK_PX, theme.ink, valign="top", id="caption"))
        top += measure(line, _REMARK_PX)[1] + _REMARK_GAP
    if plan.options.legend:
        keys = legend(list(_keys(plan, theme)), max(bounds.width, 900), theme.ink)
        scene.add(*grouped("legend", moved(keys, middle, top)))
    scene.frame = scene.bounds
    return scene


def _keys(plan: Plan, theme: Theme) -> Iterator[Key]:
    is_gradient = plan.edge_gradients == "coloured"
    if plan.has_colours and not (is_gradient and plan.awaits_backward):
        what, sign = ("gradient", "∇") if is_gradient else ("weight", "")
        size = f"$|{sign}{plan.letter('w')}|$ = {plan.number(plan.greatest_strength())}"
        yield Key(f"positive {what}", [weight_line(1, 0.5, _SAMPLE, theme)])
        yield Key(f"negative {what}", [weight_line(-1, 0.5, _SAMPLE, theme)])
        yield Key(f"widest: {size}", [Line(_SAMPLE, theme.muted, 6.5)])
    if plan.options.grads and plan.awaits_backward:
        yield Key("gradient not computed yet", [gradient_text("?", theme)])
    elif plan.options.grads and (plan.is_one_example or not is_gradient):
        if plan.blank:
            yield Key("value", [Box(0, 0, 44, 24, None, theme.value, 1.5, 4)])
            yield Key("gradient", [Box(0, 0, 44, 24, None, theme.gradient, 1.5, 4, dashed=True)])
        if plan.options.blanks is not True:
            yield Key("gradient", [gradient_text("∇", theme)])
    if plan.lit:
        yield Key("highlighted", [Line(_SAMPLE, theme.highlight, LIT_WIDTH)])
