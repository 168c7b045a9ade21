"""What goes inside a pair of axes: curves, dots and bars. They hold numbers, not pixels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.plots.scales import TICK_PX, Frame
from chalkgrad.viz.plots.shapes import MARKERS, area, marker, pieces
from chalkgrad.viz.scene.legend import Key
from chalkgrad.viz.scene.shapes import Line, Shape, Text
from chalkgrad.viz.scene.styling import as_points, is_grey, mix
from chalkgrad.viz.themes import Theme

INK, MUTED = -1, -2  # colours from outside the palette

_CROWD = 1500  # more dots than this are drawn small, as one shape


def color_of(color: int, theme: Theme) -> str:
    if color < 0:
        return theme.ink if color == INK else theme.faint
    return theme.palette[color % len(theme.palette)]


@dataclass(frozen=True, eq=False)
class Mark:
    x: Array
    y: Array
    label: str = ""
    color: int = 0

    depth: ClassVar[int] = 1  # higher ones are painted later

    def shapes(self, frame: Frame, theme: Theme) -> Iterator[Shape]:
        raise NotImplementedError

    def keys(self, theme: Theme) -> list[Key]:
        return []

    def describe(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Curve(Mark):
    dashed: bool = False
    width: float = 4.0

    def _line(self, points: Array, theme: Theme) -> Line:
        # Greys are hard to tell apart, and a palette runs out, so some are dashed as well.
        period = 2 if is_grey(theme) else len(theme.palette)
        dashed = self.dashed or (self.color > 0 and self.color // period % 2 == 1)
        width = min(self.width, 3.4) if dashed else self.width
        return Line(as_points(points), color_of(self.color, theme), width, dashed=dashed)

    def shapes(self, frame: Frame, theme: Theme) -> Iterator[Shape]:
        for piece in pieces(frame.place(self.x, self.y), (frame.width, frame.height)):
            yield self._line(piece, theme)

    def keys(self, theme: Theme) -> list[Key]:
        sample = self._line(np.array([(-23.0, 0.0), (23.0, 0.0)]), theme)
        return [Key(self.label, [sample], ("line", self.color, self.dashed))] * bool(self.label)

    def describe(self) -> str:
        return f"a curve ({plain(self.label)})" if self.label else "a curve"


@dataclass(frozen=True, eq=False)
class Dots(Mark):
    kind: int = 0  # of marker
    names: tuple[str, ...] = ()
    among: int = 0  # how many dots share the axes, if these are not all

    depth = 2

    def radius(self, frame: Frame) -> float:
        room = np.sqrt(frame.width * frame.height / max(self.among, len(self.x), 1))
        return float(np.clip(0.16 * room, 2.5, 11))

    def _marker(self, x: float, y: float, radius: float, theme: Theme) -> Shape:
        fill = color_of(self.color, theme)
        if is_grey(theme) and self.color == 1:
            fill = theme.paper
        return marker(self.kind, x, y, radius, fill, mix(fill, theme.ink, 0.75))

    def shapes(self, frame: Frame, theme: Theme) -> Iterator[Shape]:
        places, radius = frame.place(self.x, self.y), self.radius(frame)
        places = places[frame.holds(places)]
        if len(places) > _CROWD:
            places = np.unique(np.round(places / 2) * 2, axis=0)  # The rest would be hidden.
            outline = MARKERS[self.kind % len(MARKERS)] * radius
            yield area(list(places[:, None] + outline), color_of(self.color, theme))
        else:
            yield from (self._marker(x, y, radius, theme) for x, y in places.tolist())

    def keys(self, theme: Theme) -> list[Key]:
        sample = self._marker(0, 0, 9, theme)
        return [Key(self.label, [sample], ("dot", self.color, self.kind))] * bool(self.label)

    def describe(self) -> str:
        return f"{len(self.x)} points" + (f" ({plain(self.label)})" if self.label else "")


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    captions: tuple[str, ...] = field(default=())  # the heights, written out

    depth = 0

    def shapes(self, frame: Frame, theme: Theme) -> Iterator[Shape]:
        color = color_of(self.color, theme)
        fill = mix(theme.paper, color, 0.3 if is_grey(theme) else 0.6)
        captions = []
        for x, y, caption in zip(self.x, self.y, self.captions, strict=True):
            heights = np.clip([0, y, y, 0], frame.y.low, frame.y.high)
            corners = frame.place(x + np.array([-0.33, -0.33, 0.33, 0.33]), heights)
            if not frame.holds(corners).all():
                continue
            yield area([corners], fill, color, 2)
            middle, end = corners[1:3].mean(axis=0).tolist()
            end += -TICK_PX * 0.8 if y >= 0 else TICK_PX * 0.8
            captions.append(Text(middle, end, caption, TICK_PX, theme.ink, face="serif"))
        room = frame.width / (frame.x.high - frame.x.low) - 6
        if all(caption.bounds.width <= room for caption in captions):
            yield from (c for c in captions if c.bounds.top > 0 and c.bounds.bottom < frame.height)

    def describe(self) -> str:
        return "bars of height " + ", ".join(map(plain, self.captions))
