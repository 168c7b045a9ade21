"""How high each slot of each column stands. Graphviz decides, from numbers alone, never text."""

import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

MANY_SLOTS = 400  # beyond which speed matters more than polish

_SPACING = 22  # between neighbours in a column
_SLIGHT = 14  # a step in a wire that would look like a mistake

_NO_GRAPHVIZ = """\
can't load the Graphviz inside pygraphviz ({error}). On Linux it needs glib and X11's client \
libraries:
    apt-get install libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1    (Debian, Ubuntu)
    dnf install glib2 libX11 libXext libXrender expat                       (Fedora)"""


@dataclass(eq=False)
class Slot:
    """Room in a column, above and below the height ``y`` at which wires meet it."""

    column: int
    width: float = 0.0
    above: float = 0.0
    below: float = 0.0
    y: float = 0.0


Track = list[Slot]  # what an edge passes, from its source to its target


def ask_graphviz(
    slots: Sequence[Slot],
    tracks: Sequence[Track],
    pulls: Sequence[int],
    seed: int,
    flip: bool = False,
) -> dict[Slot, float]:
    """Heights with few crossings, where each track is as level as its pull demands.

    Graphviz starts from the order of ``slots``, or with a ``seed`` other than 0, from a shuffled
    one. ``flip`` gives the same order upside down.
    """
    import graphviz

    try:
        import pygraphviz
    except ImportError as error:
        raise ImportError(_NO_GRAPHVIZ.format(error=error)) from error

    weights: dict[tuple[Slot, Slot], int] = {}
    for track, pull in zip(tracks, pulls, strict=True):
        for hop in pairwise(track):
            weight = pull if hop[1] is track[-1] else pull + 3  # A wire bends late.
            weights[hop] = max(weight, weights.get(hop, 0))

    if seed:
        shuffled = random.Random(seed).sample
        slots = shuffled(slots, len(slots))
        weights = dict(shuffled(list(weights.items()), len(weights)))

    effort = "1" if len(slots) < MANY_SLOTS else "0.1"
    settings = {"nodesep": f"{_SPACING / 72}", "splines": "none", "mclimit": effort}
    if len(slots) >= MANY_SLOTS:
        settings["nslimit"] = "1"
    dot = graphviz.Digraph(graph_attr=settings, node_attr={"shape": "plain", "label": ""})
    ids = {slot: str(i) for i, slot in enumerate(slots)}
    offsets = {}
    for slot in slots:
        before, after = (2 * math.ceil(side / 2 + 0.5) for side in (slot.above, slot.below))
        before, after = (after, before) if flip else (before, after)
        dot.node(ids[slot], _spacer(before, after))
        offsets[slot] = (before - after) / 2
    # Graphviz works downwards from the results, which keeps operands in their written order.
    for (source, target), weight in weights.items():
        dot.edge(f"{ids[target]}:wire", f"{ids[source]}:wire", weight=str(weight))
    _align_results(dot, ids, {source for source, _ in weights})
    placed = pygraphviz.AGraph(string=dot.source)
    placed.layout("dot")  # draw(prog="dot") would write a warning about large graphs to stderr
    centres = {str(node): float(node.attr["pos"].split(",")[0]) for node in placed}
    return {s: round(centres[ids[s]] + offsets[s]) * (-1 if flip else 1) for s in slots}


def crossings(tracks: Sequence[Track], heights: Mapping[Slot, float]) -> int:
    """How often wires cross. Those that travel together count as one."""
    hops = defaultdict(set)
    for track in tracks:
        for start, end in pairwise(track):
            hops[start.column].add((heights[start], heights[end]))
    pairs = (pair for between in hops.values() for pair in combinations(between, 2))
    return sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for a, b in pairs)


def _spacer(before: int, after: int) -> str:
    """An empty node with a port off its centre, which only a table can have."""
    cell = '<td width="{}" height="2" fixedsize="true"{}></td>'
    cells = cell.format(before, "") + cell.format(2, ' port="wire"') + cell.format(after, "")
    return f'<<table border="0" cellspacing="0" cellpadding="0"><tr>{cells}</tr></table>>'


def _align_results(dot: Any, ids: dict[Slot, str], feeding: set[Slot]) -> None:
    """Make Graphviz's ranks our columns, even for parts of the graph that don't touch."""
    used = sorted({slot.column for slot in ids}, reverse=True)
    results = [slot for slot in ids if slot not in feeding]
    if len(results) > 1:
        dot.attr(TBbalance="min")  # or a card with no wires may be moved to an emptier rank
        for slot in results:
            dot.edge("end", ids[slot], minlen=str(used.index(slot.column) + 1), weight="0")


def straighten(slots: Sequence[Slot], tracks: Sequence[Track]) -> None:
    """Level the wires that are only a little off, and take needless steps out of long ones."""
    hops = dict.fromkeys(hop for track in tracks for hop in pairwise(track))
    lines = {slot: [slot] for slot in slots}  # slots joined by level wires move together
    for hop in sorted(hops, key=lambda hop: abs(hop[0].y - hop[1].y)):
        ends = sorted(hop, key=lambda slot: len(lines[slot]))
        for moved, fixed in (ends, ends[::-1]):
            shift, line = fixed.y - moved.y, lines[moved]
            # Cards stand in the even columns. A label may move with its wire.
            only_wire = not any(slot.width and slot.column % 2 == 0 for slot in line)
            if line is lines[fixed] or (abs(shift) > _SLIGHT and not only_wire):
                continue
            if not shift or all(_can_move(slot, slot.y + shift, slots) for slot in line):
                lines[fixed] += line
                for slot in line:
                    slot.y, lines[slot] = slot.y + shift, lines[fixed]


def _can_move(slot: Slot, y: float, slots: Sequence[Slot]) -> bool:
    """Whether the slot can go to ``y`` without passing or crowding a neighbour."""

    def gap(other: Slot) -> float:
        if other.y < slot.y:
            return (y - slot.above) - (other.y + other.below)
        return (other.y - other.above) - (y + slot.below)

    neighbours = (other for other in slots if other.column == slot.column and other is not slot)
    return all(gap(other) >= 0.7 * _SPACING for other in neighbours)
