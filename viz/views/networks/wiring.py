"""The edges between two columns, with each weight written in a gap in its own line."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.viz.scene.shapes import Line, Shape, Text, grouped
from chalkgrad.viz.scene.styling import bounds_of, is_grey, mix, moved
from chalkgrad.viz.themes import Theme
from chalkgrad.viz.views.networks.lanes import bend, lane_heights
from chalkgrad.viz.views.networks.parts import Port, gradient_text, stacked
from chalkgrad.viz.views.networks.plan import Edge, Plan, edge_id

_NAME_PX, _NUMBER_PX = 30.0, 26.0
_CLEARANCE = 4.0
_FROM_OTHER_EDGES = 20.0  # A label that is nearer to another edge could be taken for that one's.
_LANE_FAN, _LEAST_CROSSING = 44.0, 50.0  # the room after a lane, and before it
_SHARES = sorted(np.linspace(0.08, 0.86, 40).tolist(), key=lambda share: abs(share - 0.4))


class CrowdedError(ValueError):
    """There is no room to write on every edge."""


def weight_line(
    weight: float, share: float, ends: Sequence[tuple[float, float]], theme: Theme
) -> Line:
    """A line whose colour is the weight's sign, and whose width is its share of the largest."""
    if weight == 0 or math.isnan(weight):
        return Line(ends, theme.faint, 1.0)
    color = mix(theme.paper, theme.positive if weight > 0 else theme.negative, 0.55 + 0.45 * share)
    return Line(ends, color, 1.0 + 5.5 * share, dashed=weight < 0 and is_grey(theme))


def wires(
    plan: Plan,
    column: int,
    sources: Mapping[int, Port],
    targets: Mapping[int, Port],
    theme: Theme,
    heads: bool,
) -> list[Shape]:
    """The edges into a layer, each as a group."""
    edges = sorted(plan.edges(column), key=lambda edge: abs(plan.strength(column, edge)))
    ends = _ends([(sources[edge.source], targets[edge.target]) for edge in edges])
    greatest = plan.greatest_strength() or 1.0
    lines = []
    for edge, (start, end) in zip(edges, ends.tolist(), strict=True):
        if plan.has_colours:
            strength = plan.strength(column, edge)
            line = weight_line(strength, min(1.0, abs(strength) / greatest), [start, end], theme)
        elif heads:
            line = Line([start, end], theme.wire, 2.0, head=True)
        else:
            line = Line([start, end], mix(theme.paper, theme.wire, 0.7), 1.5)
        lines.append(replace(line, id="line"))
    labels = [_label(plan, column, edge, theme) for edge in edges]
    groups: Iterable[list[Shape]] = [[line] for line in lines]
    if any(labels):
        try:
            groups = list(_labelled(lines, labels, ends))
        except CrowdedError:
            groups = _in_lanes(edges, lines, labels, sources, targets)
    return [
        shape
        for edge, group in zip(edges, groups, strict=True)
        for shape in grouped(edge_id(column, edge), group)
    ]


def _labelled(lines: list[Line], labels: list[list[Text]], ends: Array) -> Iterator[list[Shape]]:
    halves = np.array([(b.width, b.height) for b in map(bounds_of, labels)]) / 2 + _CLEARANCE
    for line, label, half, (start, end), share in zip(
        lines, labels, halves, ends, _shares(ends, halves), strict=True
    ):
        centre = start + share * (end - start)
        gap = (end - start) / np.max(np.abs(end - start) / (half + np.array([7, 1])))
        before = replace(line, points=[tuple(start), tuple(centre - gap)], head=False)
        after = replace(line, points=[tuple(centre + gap), tuple(end)])
        yield [before, after, *moved(label, *centre.tolist())] if label else [line]


def _in_lanes(
    edges: list[Edge],
    lines: list[Line],
    labels: list[list[Text]],
    sources: Mapping[int, Port],
    targets: Mapping[int, Port],
) -> Iterator[list[Shape]]:
    """For edges that cross too densely to be labelled where they run straight."""
    size = bounds_of(text for label in labels for text in label)
    ys = sorted({targets[edge.target].y for edge in edges})
    froms = sorted({edge.source for edge in edges}, key=lambda i: sources[i].y)
    room = min(np.diff(ys).tolist(), default=len(froms) * (size.height + 40))
    pitch = min(room / len(froms), max(room / (len(froms) + 1), size.height + 6), size.height + 40)
    right = min(port.x - port.radius for port in targets.values()) - _LANE_FAN - 0.1 * room
    left = right - size.width - 16
    has_width = left - max(port.x + port.radius for port in sources.values()) >= _LEAST_CROSSING
    if pitch < size.height + 2 or not has_width:
        raise CrowdedError
    for edge, line, label in zip(edges, lines, labels, strict=True):
        source, target, place = sources[edge.source], targets[edge.target], froms.index(edge.source)
        y = lane_heights(len(froms), target.y, pitch)[place]
        offset = lane_heights(len(froms), 0, 1.3 * target.radius / len(froms))[place]
        tip = target.x - math.sqrt(target.radius**2 - offset**2), target.y + offset
        start, middle = (source.x + source.radius, source.y), (left + right) / 2
        half = bounds_of(label).width / 2 + 7 if label else 0.0
        before = bend(start, (left - 22, y), (middle - half, y))
        after = bend((middle + half, y), (right + 6, y), (tip[0] - 10, tip[1]), tip)
        yield [
            replace(line, points=before, curved=True, head=False),
            replace(line, points=after, curved=True),
            *moved(label, middle, y),
        ]


def _label(plan: Plan, column: int, edge: Edge, theme: Theme) -> list[Text]:
    weight, color = None, theme.roles["parameter"].stroke
    if plan.words == "names":
        weight = Text(0, 0, plan.weight_name(column, edge), _NAME_PX, color, id="name")
    elif plan.words == "numbers":
        color = theme.ink if plan.has_colours or plan.has_example else color
        weight = Text(0, 0, plan.number(edge.weight), _NUMBER_PX, color, face="serif", id="value")
    gradient = plan.weight_gradient(column, edge) if plan.edge_gradients == "written" else ""
    return stacked(weight, gradient_text(gradient, theme))


def _ends(pairs: Sequence[tuple[Port, Port]]) -> Array:
    """Edges aim at the centres. If some would graze other circles, all meet the sides."""
    ports = np.array(pairs)
    centres, radii = ports[..., :2], ports[..., 2:]
    along = centres[:, 1] - centres[:, 0]
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    if along[:, 0].min() < 0.56:
        along[:] = 1, 0
    return np.asarray(centres + np.stack([along, -along], axis=1) * radii)


def _shares(ends: Array, halves: Array) -> list[float]:
    """How far along its edge each label goes: all equally far, if that works."""
    starts, along = ends[:, 0], ends[:, 1] - ends[:, 0]
    shares = np.array(_SHARES)
    centres = starts[:, None] + shares[None, :, None] * along[:, None]  # edge, share, xy
    slopes = along[:, 1] / along[:, 0]
    heights = starts[:, 1] + (centres[..., :1] - starts[:, 0]) * slopes  # of every edge, there
    reach = halves[:, 1:] + halves[:, :1] * np.abs(slopes)  # label, edge
    reach += (_FROM_OTHER_EDGES - _CLEARANCE) * np.hypot(1, slopes)
    crossed = np.abs(heights - centres[..., 1:]) < reach[:, None]
    crossed[range(len(ends)), :, range(len(ends))] = False
    left, right = starts[:, 0].max() + 14, ends[:, 1, 0].min() - 26
    inside = (centres[..., 0] - halves[:, :1] > left) & (centres[..., 0] + halves[:, :1] < right)
    free = inside & ~crossed.any(axis=2)

    def clash(i: int, s: int, chosen: Mapping[int, int]) -> bool:
        apart = (
            np.abs(centres[i, s] - centres[j, t]) - halves[i] - halves[j] for j, t in chosen.items()
        )
        return any((distance < 0).all() for distance in apart)

    fewest_first = np.argsort(free.sum(axis=1), kind="stable").tolist()
    for common in [*np.flatnonzero(free.all(axis=0)).tolist(), None]:
        chosen: dict[int, int] = {}
        for i in fewest_first:
            options = np.flatnonzero(free[i]).tolist() if common is None else [common]
            if (s := next((s for s in options if not clash(i, s, chosen)), None)) is None:
                break
            chosen[i] = s
        else:
            return [_SHARES[chosen[i]] for i in range(len(ends))]
    raise CrowdedError
