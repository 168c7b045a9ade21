"""Sorting a graph into columns, and asking Graphviz how high each thing in them should stand.

Every card, wire label and passing wire gets a slot of its own in some column, and wires bend only
between columns. That is why nothing can overlap. Only numbers reach Graphviz, never text.
"""

import json
import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

_SPACING = 22  # between neighbours in a column

_NO_GRAPHVIZ = """\
can't load the Graphviz inside pygraphviz ({error}). On Linux it needs glib and X11's client \
libraries:
    apt-get install libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1    (Debian, Ubuntu)
    dnf install glib2 libX11 libXext libXrender expat                       (Fedora)"""

Size = tuple[float, float]


@dataclass(eq=False)
class Slot:
    """Room in a column. Cards stand in even columns, and the labels of wires in odd ones."""

    column: int
    width: float = 0.0
    height: float = 0.0
    y: float = 0.0


@dataclass
class Columns:
    cards: dict[Hashable, Slot]
    tracks: list[list[Slot]]  # for each edge, the slots it passes from its source to its target


def into_columns(
    sizes: Mapping[Hashable, Size],
    edges: Sequence[tuple[Hashable, Hashable]],
    labels: Sequence[Size | None],
) -> Columns:
    """Slots for cards of these sizes, given inputs first, and for the edges between them."""
    depth, rank = _ranks(list(sizes), edges)
    cards = {key: Slot(2 * rank[key], *size) for key, size in sizes.items()}
    labelled = {cards[end].column - 1 for (_, end), size in zip(edges, labels, strict=True) if size}
    passing: dict[tuple[Hashable, int], Slot] = {}  # wires from one card travel together
    tracks = []
    for (source, target), size in zip(edges, labels, strict=True):
        first, last = cards[source], cards[target]
        between = [c for c in range(first.column + 1, last.column) if c % 2 == 0 or c in labelled]
        track = [passing.setdefault((source, c), Slot(c)) for c in between]
        if size:
            track[-1] = Slot(last.column - 1, *size)
        tracks.append([first, *track, last])

    # A wire from the one deepest input of a card is the main line, and is kept straight.
    deepest: dict[Hashable, set[Hashable]] = defaultdict(set)
    for source, target in edges:
        if depth[source] == depth[target] - 1:
            deepest[target].add(source)
    main = [deepest[target] == {source} for source, target in edges]
    _set_heights(list(cards.values()), tracks, main)
    return Columns(cards, tracks)


def _ranks(
    keys: list[Hashable], edges: Sequence[tuple[Hashable, Hashable]]
) -> tuple[dict[Hashable, int], dict[Hashable, int]]:
    """How early each card could stand, and where it does: just before its first use."""
    targets = defaultdict(list)
    for source, target in edges:
        targets[source].append(target)
    depth = dict.fromkeys(keys, 0)
    for key in keys:
        for target in targets[key]:
            depth[target] = max(depth[target], depth[key] + 1)
    rank = dict(depth)
    for key in reversed(keys):
        rank[key] = min((rank[target] - 1 for target in targets[key]), default=depth[key])
    return depth, rank


def _set_heights(cards: list[Slot], tracks: list[list[Slot]], main: list[bool]) -> None:
    import graphviz

    try:
        import pygraphviz
    except ImportError as error:
        raise ImportError(_NO_GRAPHVIZ.format(error=error)) from error

    stiffness: dict[tuple[Slot, Slot], int] = {}
    for track, is_main in zip(tracks, main, strict=True):
        for hop in pairwise(track):
            weight = 12 if is_main else 2 if hop[1] is track[-1] else 5
            stiffness[hop] = max(weight, stiffness.get(hop, 0))

    # Graphviz works downwards from the results, which keeps operands in their written order.
    slots = list(dict.fromkeys([*cards, *(slot for track in tracks for slot in track)]))
    ids = {slot: str(i) for i, slot in enumerate(slots)}
    effort = "1" if len(slots) < 400 else "0.1"
    dot = graphviz.Digraph(
        graph_attr={"nodesep": f"{_SPACING / 72}", "splines": "none", "mclimit": effort},
        node_attr={"shape": "box", "label": "", "fixedsize": "true", "height": "0.1"},
    )
    for slot in slots:
        dot.node(ids[slot], width=f"{2 * math.ceil(slot.height / 2 + 0.5) / 72:.5f}")
    for (before, after), weight in stiffness.items():
        dot.edge(ids[after], ids[before], weight=str(weight))
    _align_results(dot, ids, stiffness)
    placed = json.loads(pygraphviz.AGraph(string=dot.source).draw(format="json0", prog="dot"))
    heights = {node["name"]: float(node["pos"].split(",")[0]) for node in placed["objects"]}
    for slot in slots:
        slot.y = round(heights[ids[slot]])


def _align_results(dot: Any, ids: dict[Slot, str], hops: Mapping[tuple[Slot, Slot], int]) -> None:
    """Make Graphviz's ranks our columns, even for parts of the graph that don't touch."""
    used = sorted({slot.column for slot in ids}, reverse=True)
    feeding = {before for before, _ in hops}
    results = [slot for slot in ids if slot not in feeding]
    if len(results) > 1:
        for slot in results:
            dot.edge("end", ids[slot], minlen=str(used.index(slot.column) + 1), weight="0")
