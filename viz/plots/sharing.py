"""Giving the panels of a slide the same axes, so that they can be compared by eye."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from chalkgrad.viz.plots.arguments import Span
from chalkgrad.viz.plots.chart import Chart
from chalkgrad.viz.plots.fields import Field
from chalkgrad.viz.plots.landscape import Landscape
from chalkgrad.viz.plots.scales import Scale
from chalkgrad.viz.plots.slide import Panel


def with_shared_axes(parts: Sequence[Panel], columns: int) -> list[Panel]:
    shared = [_shared(part, parts) for part in parts]
    for i in reversed(range(len(shared))):  # An axis that repeats its neighbour's is left out.
        left, part = shared[i - 1], shared[i]
        if not (i % columns and isinstance(left, Chart) and isinstance(part, Chart)):
            continue
        if part.y and part.y == left.y:
            shared[i] = replace(part, y=replace(part.y, hidden=True))
    return shared


def _shared(part: Panel, parts: Sequence[Panel]) -> Panel:
    if isinstance(part, Landscape):
        return replace(part, z=Scale(*_union(p.z for p in parts if isinstance(p, Landscape))))
    if not isinstance(part, Chart) or part.y is None:
        return part
    kind = part.plane, part.y.log
    alike = [p for p in parts if isinstance(p, Chart) and p.y and (p.plane, p.y.log) == kind]
    xlim, ylim = (_union(chart.scales()[axis] for chart in alike) for axis in (0, 1))
    if not part.plane:
        return replace(part, y=replace(part.y, limits=ylim))
    for field in (mark for chart in alike for mark in chart.marks if isinstance(mark, Field)):
        starts_late = field.x[0] > xlim[0] or field.y[0] > ylim[0]
        if starts_late or field.x[-1] < xlim[1] or field.y[-1] < ylim[1]:
            raise ValueError(
                "these plots cover areas too different to share; give each the same xlim= and ylim="
            )
    return replace(part, x=replace(part.x, limits=xlim), y=replace(part.y, limits=ylim))


def _union(scales: Iterable[Scale]) -> Span:
    lows, highs = zip(*((scale.low, scale.high) for scale in scales), strict=True)
    return min(lows), max(highs)
