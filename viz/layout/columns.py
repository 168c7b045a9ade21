"""Sorting a graph into columns: cards in the even ones, and the labels of wires in the odd.

Every card, label and passing wire gets a slot of its own in some column, and wires bend only
between columns. That is why nothing can overlap.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Mapping, Sequence
from itertools import product
from typing import Literal

from chalkgrad.viz.layout.heights import (
    MANY_SLOTS,
    Slot,
    Track,
    ask_graphviz,
    crossings,
    straighten,
)

_MOST_SLOTS = 8000
_SHUFFLES, _MOST_TRIED = 6, 600  # The second counts slots, and so limits the time.

Size = tuple[float, float]
Extent = tuple[float, float, float]  # a width, and the room needed above and below the wire
Edge = tuple[Hashable, Hashable]
# A card with a lead stands so many columns early, and its wires part at once. They can then go
# round the cards that would have been its neighbours.
Leads = Mapping[Hashable, int]
Remedy = Literal["order", "leads"]  # for crossings


def into_columns(
    extents: Mapping[Hashable, Extent],
    edges: Sequence[Edge],
    labels: Sequence[Extent | None],
    ordered: Container[Hashable],
    is_tight: bool,
    remedy: Remedy | None,
) -> tuple[dict[Hashable, Slot], list[Track]]:
    """A slot for each card, given inputs first, and a track for each edge.

    The operands of ``ordered`` cards should stand in their written order if they can.
    """
    leads, seed = _least_tangled(list(extents), edges, labels, remedy) if remedy else ({}, 0)
    depth, rank = ranks(list(extents), edges, leads)
    cards = {key: Slot(2 * rank[key], *extent) for key, extent in extents.items()}
    tracks = _tracks(cards, edges, labels, leads)
    slots = _as_written(list(cards.values()), tracks)

    pulls = _pulls(edges, depth, rank, is_tight)
    first = last = ask_graphviz(slots, tracks, pulls[0], seed)
    if len(slots) < MANY_SLOTS:
        if flip := _is_upside_down(first, edges, tracks, ordered):
            first = last = ask_graphviz(slots, tracks, pulls[0], seed, flip)
        if pulls[0] != pulls[1]:
            last = ask_graphviz(slots, tracks, pulls[1], seed, flip)
    if _in_order(first) != _in_order(last):
        last = first
    for slot in slots:
        slot.y = (first[slot] + last[slot]) / 2
    if len(slots) < MANY_SLOTS:
        straighten(slots, tracks)
    _sort_interchangeable(slots, tracks)
    return cards, tracks


def _least_tangled(
    keys: list[Hashable], edges: Sequence[Edge], labels: Sequence[Extent | None], remedy: Remedy
) -> tuple[Leads, int]:
    """The leads, and the seed for Graphviz, that give the fewest crossings."""
    choices: list[Leads] = [{}]
    users = {key: {target for source, target in edges if source == key} for key in keys}
    a, b = sorted(keys, key=lambda key: -len(users[key]))[:2]
    if remedy == "leads" and users[a] != users[b]:  # A dense layer looks best as it is.
        choices = [{a: 0, b: 0}, {a: 1}, {b: 1}, {a: 1, b: 1}, {a: 2, b: 1}]
    tried = []
    for seed, leads in product(range(_SHUFFLES), choices):
        cards = {key: Slot(2 * rank) for key, rank in ranks(keys, edges, leads)[1].items()}
        tracks = _tracks(cards, edges, labels, leads)
        slots = _as_written(list(cards.values()), tracks)
        count = crossings(tracks, ask_graphviz(slots, tracks, [1] * len(tracks), seed))
        tried.append((count, leads, seed))
        if not count or len(tried) * len(slots) > _MOST_TRIED:
            break
    return min(tried, key=lambda attempt: attempt[0])[1:]


def ranks(
    keys: list[Hashable], edges: Sequence[Edge], leads: Leads
) -> tuple[dict[Hashable, int], dict[Hashable, int]]:
    """How early each card could stand, and where it does: mostly just before its first use,
    or earlier by its lead."""
    targets, sources = defaultdict(list), defaultdict(list)
    for source, target in dict.fromkeys(edges):
        targets[source].append(target)
        sources[target].append(source)
    depth = dict.fromkeys(keys, 0)
    for key in keys:
        for target in targets[key]:
            depth[target] = max(depth[target], depth[key] + 1)
    rank = dict(depth)
    for key in reversed(keys):
        rank[key] = min((rank[target] - 1 for target in targets[key]), default=depth[key])
        rank[key] -= leads.get(key, 0)
    for key in keys:
        # A branch that alone would keep its inputs waiting stands beside its siblings instead.
        siblings = [[rank[t] for t in targets[s] if t != key] for s in sources[key]]
        if siblings and all(others and max(others) < rank[key] for others in siblings):
            rank[key] = max(max(others) for others in siblings)
    start = min(rank.values())
    return depth, {key: column - start for key, column in rank.items()}


def _tracks(
    cards: Mapping[Hashable, Slot],
    edges: Sequence[Edge],
    labels: Sequence[Extent | None],
    leads: Leads,
) -> list[Track]:
    """Wires from one card travel together, unless it has a lead."""
    labelled = {cards[end].column - 1 for (_, end), size in zip(edges, labels, strict=True) if size}
    passing: dict[tuple[Hashable, int], Slot] = {}
    tracks = []
    for (source, target), label in zip(edges, labels, strict=True):
        first, last = cards[source], cards[target]
        between = [c for c in range(first.column + 1, last.column) if c % 2 == 0 or c in labelled]
        bundle = (source, target) if source in leads else (source,)
        track = [passing.setdefault((bundle, c), Slot(c)) for c in between]
        if label:
            track[-1] = Slot(last.column - 1, *label)
        tracks.append([first, *track, last])
        if len(passing) + len(tracks) > _MOST_SLOTS:
            raise ValueError(
                f"this graph is too tangled to draw: its edges span over {_MOST_SLOTS:,} columns "
                "in all. Leave out fold= to fold it to fit a slide, or draw an earlier result"
            )
    return tracks


def _as_written(cards: list[Slot], tracks: Sequence[Track]) -> list[Slot]:
    """Every slot, in the order of the formula. Graphviz keeps this order where it can."""
    entering = defaultdict(list)
    for track in tracks:
        entering[track[-1]].append(track)
    feeding = {track[0] for track in tracks}
    found: dict[Slot, None] = {}
    waiting = [slot for slot in reversed(cards) if slot not in feeding]
    while waiting:
        if (slot := waiting.pop()) not in found:
            found[slot] = None
            waiting += [earlier for track in reversed(entering[slot]) for earlier in track[:-1]]
    return list(found)


def _sort_interchangeable(slots: Sequence[Slot], tracks: Sequence[Track]) -> None:
    """Put back in order the cards that could swap places unseen, such as a layer's neurons."""
    place = {slot: i for i, slot in enumerate(slots)}
    own: dict[Slot, list[tuple[int, Slot]]] = defaultdict(list)  # with the far end of each
    for source, *between, target in tracks:
        own[source] += [(place[target], slot) for slot in (source, *between)]
        label = [slot for slot in between[-1:] if slot.width]
        own[target] += [(place[source], slot) for slot in (target, *label)]
    alike = defaultdict(list)
    for card in sorted(own, key=place.__getitem__):
        ends = sorted(own[card], key=lambda pair: (pair[0], pair[1].column))
        shape = tuple((end, slot.column, slot.above, slot.below) for end, slot in ends)
        alike[shape].append((card, [slot for _, slot in ends]))
    for group in alike.values():
        downwards = sorted(group, key=lambda member: member[0].y)
        heights = [[slot.y for slot in moved] for _, moved in downwards]
        for (_, moved), ys in zip(group, heights, strict=True):
            for slot, y in zip(moved, ys, strict=True):
                slot.y = y


def _pulls(
    edges: Sequence[Edge], depth: dict[Hashable, int], rank: dict[Hashable, int], is_tight: bool
) -> list[list[int]]:
    """The wire from a card's deepest input is its main line, and is kept straight. Where several
    tie, the mean of two layouts, for the first and for the last, centres the card among them."""
    deepest: dict[Hashable, list[Hashable]] = defaultdict(list)
    for source, target in edges:
        if depth[source] == depth[target] - 1:
            deepest[target].append(source)
    forks = Counter(source for source, _ in set(edges))
    # A shortcut, such as the loss at one step of a loop, gives way, though that takes more height.
    to_go, _ = ranks(list(depth)[::-1], [(b, a) for a, b in edges], {})

    def pull(a: Hashable, b: Hashable, favourite: int) -> int:
        if to_go[a] > to_go[b] + 1 and not is_tight:
            return 1
        return _pull(a, deepest[b], favourite, forks[a] > 1, rank[b] - rank[a] > 1)

    return [[pull(a, b, favourite) for a, b in edges] for favourite in (0, -1)]


def _pull(
    source: Hashable, deepest: list[Hashable], favourite: int, forks: bool, long: bool
) -> int:
    """How hard a wire pulls its ends level. If something must bend, let it be at a fork."""
    if source != deepest[favourite]:
        return 1
    if len(set(deepest)) > 1:
        return 1 if long else 8
    return 12 if long else 30 if forks else 60


def _is_upside_down(
    heights: Mapping[Slot, float],
    edges: Sequence[Edge],
    tracks: Sequence[Track],
    ordered: Container[Hashable],
) -> bool:
    """Whether first operands mostly come in below last ones."""
    arrivals = defaultdict(list)
    for (_, target), track in zip(edges, tracks, strict=True):
        arrivals[target].append(heights[track[-2]])
    votes = (
        ((ys[0] > ys[-1]) - (ys[0] < ys[-1])) * (5 if key in ordered else 1)
        for key, ys in arrivals.items()
    )
    return sum(votes) > 0


def _in_order(heights: Mapping[Slot, float]) -> list[Slot]:
    return sorted(heights, key=lambda slot: (slot.column, heights[slot]))
