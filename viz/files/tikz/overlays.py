"""The statements of several frames as one list, in which each says which frames show it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T", bound=Hashable)


class Overlays(Generic[T]):
    """Each frame's items keep their order, since later ones are painted over earlier ones."""

    def __init__(self) -> None:
        self.items: list[tuple[T, list[int]]] = []
        self.count = 0

    def add(self, frame: Sequence[T]) -> None:
        self.count += 1
        shared = _common_subsequence([item for item, _ in self.items], frame)
        merged, old, new = [], 0, 0
        for i, j in [*shared, (len(self.items), len(frame))]:
            merged += self.items[old:i] + [(item, [self.count]) for item in frame[new:j]]
            if j < len(frame):
                self.items[i][1].append(self.count)
                merged.append(self.items[i])
            old, new = i + 1, j + 1
        self.items = merged

    def specification(self, frames: Sequence[int]) -> str:
        """As Beamer writes it: "2-4,7". A run to the end stays open, and every frame gives ""."""
        if len(frames) == self.count:
            return ""
        ranges = []
        for _, run in groupby(enumerate(frames), lambda pair: pair[1] - pair[0]):
            first, *rest = (frame for _, frame in run)
            last = rest[-1] if rest else first
            ranges.append(
                f"{first}-" if last == self.count else f"{first}-{last}" if rest else str(first)
            )
        return ",".join(ranges)


class _Match(NamedTuple):
    old: int
    new: int
    before: "_Match | None"


def _common_subsequence(old: Sequence[T], new: Sequence[T]) -> list[tuple[int, int]]:
    """The places of a longest one in each, by Hunt and Szymanski's algorithm.

    difflib takes quadratic time on the hundreds of small changes between two frames of a plot.
    """
    places = defaultdict(list)
    for i, item in enumerate(old):
        places[item].append(i)
    ends: list[_Match] = []  # For each length, the match that ends earliest in `old`.
    for j, item in enumerate(new):
        for i in reversed(places[item]):
            length = bisect_left(ends, i, key=lambda match: match.old)
            if length == len(ends) or i < ends[length].old:
                ends[length : length + 1] = [_Match(i, j, ends[length - 1] if length else None)]
    pairs, match = [], ends[-1] if ends else None
    while match:
        pairs.append((match.old, match.new))
        match = match.before
    return pairs[::-1]
