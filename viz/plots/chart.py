"""A pair of axes with marks in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.plots.arguments import Span, around
from chalkgrad.viz.plots.marks import MUTED, Curve, Dots, Mark
from chalkgrad.viz.plots.point_names import name_points
from chalkgrad.viz.plots.scales import TICK_PX, Frame, Scale, Tick
from chalkgrad.viz.plots.slide import Panel, Room
from chalkgrad.viz.scene.legend import Key
from chalkgrad.viz.scene.shapes import Line, Shape, Text, measure
from chalkgrad.viz.scene.styling import mix
from chalkgrad.viz.themes import Theme

LABEL_PX = 31.0

_TICK = 7.0
_NUMBER_LINE_HEIGHT = 150.0


@dataclass(frozen=True)
class Axis:
    label: str = ""
    limits: Span | None = None  # by default, those of the marks
    log: bool = False
    whole: bool = False
    names: tuple[str, ...] = ()  # written at 0, 1, 2, … in place of numbers
    hidden: bool = False  # a neighbour shows the same axis


@dataclass(frozen=True, eq=False)
class Chart(Panel):
    """With no y axis, it is a number line."""

    marks: tuple[Mark, ...]
    x: Axis
    y: Axis | None
    plane: bool = False  # both axes are features, so a circle should look round
    zero_lines: bool = False

    def scales(self) -> tuple[Scale, Scale]:
        xs = np.concatenate([mark.x for mark in self.marks])
        low, high = around(xs, -0.02)  # A curve may touch the frame, but a dot needs room.
        dots = (mark.x for mark in self.marks if isinstance(mark, Dots))
        x = _scale(self.x, xs, 0.06 * any(((x < low) | (x > high)).any() for x in dots))
        if self.y is None:
            return x, Scale(-1, 1)
        return x, _scale(self.y, np.concatenate([mark.y for mark in self.marks]), 0.07)

    def room(self) -> Room:
        if self.y is None:
            return Room(1.0, 8.0, height=_NUMBER_LINE_HEIGHT)
        x, y = self.scales()
        aspect = (x.high - x.low) / (y.high - y.low)
        return Room(aspect, aspect) if self.plane and 0.75 <= aspect <= 1.3 else Room(1.0, 1.6)

    def keys(self, theme: Theme) -> list[Key]:
        keys = (key for mark in self.marks for key in mark.keys(theme))
        return list({(key.look, key.meaning): key for key in keys}.values())

    def body(self, width: float, height: float, theme: Theme) -> Iterator[Shape]:
        frame = Frame(*self.scales(), width, height)
        shapes: list[Shape] = []
        for depth in range(3):
            if depth == 1:
                shapes += self._zero_lines(frame, theme)
            for mark in sorted(self.marks, key=lambda mark: mark.color != MUTED):
                shapes += mark.shapes(frame, theme) if mark.depth == depth else ()
        yield from shapes
        dots = [mark for mark in self.marks if isinstance(mark, Dots)]
        yield from name_points(dots, shapes, frame, theme)

    def _zero_lines(self, frame: Frame, theme: Theme) -> Iterator[Line]:
        x, y = frame.place(0.0, 0.0)[0].tolist()
        color = mix(theme.paper, theme.faint, 0.6) if self.y else theme.wire
        if (self.zero_lines or self.y is None) and 2 < y < frame.height - 2:
            yield Line([(0, y), (frame.width, y)], color, 1.3)
        if self.zero_lines and not self.x.names and 2 < x < frame.width - 2:
            yield Line([(x, 0), (x, frame.height)], color, 1.3)

    def border(self, width: float, height: float, theme: Theme) -> Iterator[Shape]:
        yield Line([(0, 0), (width, 0), (width, height), (0, height), (0, 0)], theme.wire, 1.6)
        x, y = self.scales()
        if not self.x.hidden:
            yield from self._x_axis(x, width, height, theme)
        if self.y and not self.y.hidden:
            yield from _y_axis(self.y.label, y, height, theme)

    def _x_axis(self, scale: Scale, width: float, height: float, theme: Theme) -> Iterator[Shape]:
        ticks: list[Tick] = [(i, name) for i, name in enumerate(self.x.names)]
        ticks = ticks or scale.ticks(width, True, 11 if self.y else 15)
        texts = [
            Text(x, height + _TICK + 6, text, TICK_PX, theme.muted, valign="top", face="serif")
            for value, text in ticks
            if -0.5 <= (x := width * float(scale.share(value))) <= width + 0.5
        ]
        if _crowded(texts):  # Names that are too long stand on end, and if need be take turns.
            texts = [replace(t, angle=90, align="right", valign="middle") for t in texts]
            texts = next(texts[::n] for n in range(1, len(texts) + 1) if not _crowded(texts[::n]))
        for text in texts:
            yield from (Line([(text.x, height), (text.x, height + _TICK)], theme.wire, 1.6), text)
        if self.x.label:
            top = max((text.bounds.bottom for text in texts), default=height) + 6
            yield Text(width / 2, top, self.x.label, LABEL_PX, theme.ink, valign="top")

    def describe(self) -> str:
        labels = [plain(axis.label) for axis in (self.y, self.x) if axis and axis.label]
        subject = " of " + " against ".join(labels) if labels else ""
        return f"A plot{subject}, with {', '.join(mark.describe() for mark in self.marks)}."

    def overlaid(self, other: "Chart") -> "Chart":
        """Both charts' marks in this one's axes. The other's curves take the next colours."""
        if (self.y is None) != (other.y is None):
            raise ValueError("a number line can't be laid over a plot with two axes")
        taken = 1 + max((m.color for m in self.marks if isinstance(m, Curve)), default=-1)
        marks = (
            replace(m, color=m.color + taken) if isinstance(m, Curve) and m.color >= 0 else m
            for m in other.marks
        )
        return replace(self, title=self.title or other.title, marks=(*self.marks, *marks))


def _crowded(texts: list[Text]) -> bool:
    return any(a.bounds.grown(6).overlaps(b.bounds) for a, b in pairwise(texts))


def _y_axis(label: str, scale: Scale, height: float, theme: Theme) -> Iterator[Shape]:
    left = -_TICK
    for value, words in scale.ticks(height, False):
        y = height * (1 - float(scale.share(value)))
        text = Text(-_TICK - 6, y, words, TICK_PX, theme.muted, "right", face="serif")
        yield from (Line([(-_TICK, y), (0, y)], theme.wire, 1.6), text)
        left = min(left, text.bounds.left)
    if label:
        yield side_label(label, left - 10, height / 2, theme)


def side_label(label: str, right: float, middle: float, theme: Theme) -> Text:
    """A symbol stands upright, and words run up the side."""
    if measure(label, LABEL_PX)[0] <= 1.3 * LABEL_PX:
        return Text(right, middle, label, LABEL_PX, theme.ink, "right")
    return Text(right, middle, label, LABEL_PX, theme.ink, valign="bottom", angle=90)


def _scale(axis: Axis, values: Array, margin: float) -> Scale:
    if axis.limits:
        low, high = axis.limits
        if axis.log and low <= 0:
            raise ValueError(f"a logarithmic axis must start above 0, not at {low:g}")
    elif axis.log:
        if not (values > 0).any():
            raise ValueError("a logarithmic axis needs a value above 0, and there is none")
        powers = around(np.log10(values[values > 0]), margin)
        low, high = (10.0 ** np.clip(powers, -307, 307)).tolist()
    else:
        low, high = around(np.clip(values[np.isfinite(values)], -1e300, 1e300), margin)
    return Scale(low, high, axis.log, axis.whole)
