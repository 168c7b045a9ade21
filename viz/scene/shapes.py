"""A picture as a list of boxes, lines, texts and images. Units are pixels, and y points down.

A shape's id is a path, such as "node-3/value". The shapes whose paths start with "node-3" are the
group of that name. The list stays flat, so that code which moves or measures it needs no recursion.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from matplotlib.path import Path
from numpy.typing import NDArray

from chalkgrad.viz.scene.fonts import Face, Outline
from chalkgrad.viz.scene.typeset import outline

Point = tuple[float, float]

SLIDE = (1920, 1080)
LEGIBLE_PX = 24.0
MARGIN = 20.0

# In ems. Every line is given at least this much room, so that neighbours share a baseline.
_ASCENT, _DESCENT, _LEADING = 0.75, 0.25, 0.06
_QUARTER_CIRCLE = 0.5523  # how far a Bézier curve's handles reach, in radii


class Bounds(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, parts: Iterable["Bounds"]) -> "Bounds":
        lefts, tops, rights, bottoms = zip(*(list(parts) or [cls(0, 0, 0, 0)]), strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @classmethod
    def centred(cls, x: float, y: float, width: float, height: float) -> "Bounds":
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def slide_scale(self) -> float:
        """How much this grows when it is fitted to a slide."""
        return min(SLIDE[0] / self.width, SLIDE[1] / self.height)

    def grown(self, by: float) -> "Bounds":
        return Bounds(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def overlaps(self, other: "Bounds") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


class Ink(NamedTuple):
    """A filled or stroked path. Every shape but an image comes down to these."""

    vertices: NDArray[np.float64]
    codes: Sequence[int] | NDArray[np.uint8]
    fill: str | None = None
    stroke: str | None = None
    width: float = 0.0
    dashed: bool = False
    opacity: float = 1.0


def measure(text: str, size: float, face: Face = "sans") -> tuple[float, float]:
    """The width and height that a ``Text`` will take."""
    if not text:
        return 0.0, 0.0
    lines = [outline(line, face) for line in text.split("\n")]
    height = sum(map(_height, lines)) + _LEADING * (len(lines) - 1)
    return size * max(line.width for line in lines), size * height


def _height(line: Outline) -> float:
    return max(line.ascent, _ASCENT) + max(line.descent, _DESCENT)


@dataclass(frozen=True, eq=False)
class _Identified:
    id: str = field(default="", kw_only=True)  # the same on every run, and in every frame


@dataclass(frozen=True)
class Text(_Identified):
    """Lines of text, in which only ``$…$`` is maths. ``angle`` is in degrees, anticlockwise."""

    x: float
    y: float
    text: str
    size: float
    color: str
    align: Literal["left", "center", "right"] = "center"
    valign: Literal["top", "middle", "bottom"] = "middle"
    face: Face = "sans"
    angle: float = 0.0

    def lines(self) -> Iterator[tuple[Outline, float, float]]:
        """Each line with where its baseline starts, from (x, y) and before any turning."""
        y = self._corner()[1]
        for text in self.text.split("\n"):
            line = outline(text, self.face)
            x = -line.width * self.size * _SHARE_BEFORE[self.align]
            yield line, x, y + self.size * max(line.ascent, _ASCENT)
            y += self.size * (_height(line) + _LEADING)

    @cached_property
    def bounds(self) -> Bounds:
        left, top = self._corner()
        width, height = measure(self.text, self.size, self.face)
        if not self.angle:
            return Bounds(self.x + left, self.y + top, self.x + left + width, self.y + top + height)
        corners = np.array([(x, y) for x in (left, left + width) for y in (top, top + height)])
        return _around_points(self.placed(corners))

    def inks(self) -> Iterator[Ink]:
        for line, x, y in self.lines():
            vertices = line.vertices * (self.size, -self.size) + (x, y)
            yield Ink(self.placed(vertices), line.codes, fill=self.color)

    def _corner(self) -> Point:
        width, height = measure(self.text, self.size, self.face)
        return -width * _SHARE_BEFORE[self.align], -height * _SHARE_BEFORE[self.valign]

    def placed(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Points that are measured from (x, y) before any turning, in the scene."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        turn: NDArray[np.float64] = np.array([[cos, -sin], [sin, cos]])
        return np.asarray(points @ turn + (self.x, self.y))


_SHARE_BEFORE = {"left": 0.0, "top": 0.0, "center": 0.5, "middle": 0.5, "right": 1.0, "bottom": 1.0}


@dataclass(frozen=True)
class Box(_Identified):
    """A rectangle with round corners, centred on (x, y)."""

    x: float
    y: float
    width: float
    height: float
    fill: str | None = None
    stroke: str | None = None
    stroke_width: float = 2.0
    radius: float = 9.0
    dashed: bool = False
    opacity: float = 1.0

    @property
    def bounds(self) -> Bounds:
        return Bounds.centred(self.x, self.y, self.width, self.height)

    def inks(self) -> Iterator[Ink]:
        left, top, right, bottom = self.bounds
        r = min(self.radius, self.width / 2, self.height / 2)
        h = r * (1 - _QUARTER_CIRCLE)
        points = [
            *((right - r, top), (right - h, top), (right, top + h), (right, top + r)),
            *((right, bottom - r), (right, bottom - h), (right - h, bottom), (right - r, bottom)),
            *((left + r, bottom), (left + h, bottom), (left, bottom - h), (left, bottom - r)),
            *((left, top + r), (left, top + h), (left + h, top), (left + r, top)),
            (right - r, top),
        ]
        codes = [_MOVE, *([_CURVE] * 3 + [_LINE]) * 3, *[_CURVE] * 3, _CLOSE]
        style = self.fill, self.stroke, self.stroke_width, self.dashed, self.opacity
        yield Ink(np.array(points), codes, *style)


def circle(
    x: float,
    y: float,
    radius: float,
    fill: str | None = None,
    stroke: str | None = None,
    stroke_width: float = 2.0,
) -> Box:
    """A box that is all corners."""
    return Box(x, y, 2 * radius, 2 * radius, fill, stroke, stroke_width, radius)


@dataclass(frozen=True)
class Line(_Identified):
    """A line through ``points``, with an arrowhead whose tip is the last point if ``head``.

    If ``curved``, the points are a start and then two handles and an end for each Bézier piece.
    """

    points: Sequence[Point]
    color: str
    width: float = 2.0
    head: bool = False
    curved: bool = False
    dashed: bool = False
    opacity: float = 1.0

    @property
    def ends(self) -> tuple[Point, Point]:
        return self.points[0], self.points[-1]

    @property
    def bounds(self) -> Bounds:
        return Bounds.around(_around_points(ink.vertices) for ink in self.inks())

    def inks(self) -> Iterator[Ink]:
        points = np.array(self.points, dtype=np.float64)
        codes = [_MOVE] + [_CURVE if self.curved else _LINE] * (len(points) - 1)
        tip = points[-1].copy()
        behind = next((p for p in points[::-1] if math.dist(p, tip) > 1e-6), None)
        head = None
        if self.head and behind is not None:
            along = (tip - behind) / math.dist(tip, behind)
            length = 9 + 2.6 * self.width
            back, side = -length * along, 0.38 * length * np.array([-along[1], along[0]])
            head = tip + np.array([(0, 0), back + side, 0.72 * back, back - side, (0, 0)])
            # The line stops inside the head, so that the tip stays sharp.
            points[-1] = tip + 0.6 * back
            if self.curved and math.dist(points[-2], tip) < length:
                points[-2] = points[-1]
        yield Ink(points, codes, None, self.color, self.width, self.dashed, self.opacity)
        if head is not None:
            yield Ink(head, [_MOVE, _LINE, _LINE, _LINE, _CLOSE], self.color, opacity=self.opacity)


@dataclass(frozen=True, eq=False)
class Image(_Identified):
    """Pixels stretched over a rectangle that is centred on (x, y). Each stays a sharp square.

    ``pixels`` has the top row first, and for each pixel its RGB or RGBA from 0 to 255.
    """

    x: float
    y: float
    width: float
    height: float
    pixels: NDArray[np.uint8]

    def __post_init__(self) -> None:
        pixels = np.array(self.pixels)
        if pixels.dtype != np.uint8 or pixels.shape[2:] not in ((3,), (4,)) or not pixels.size:
            raise ValueError(
                "an image needs uint8 pixels of shape (rows, columns, 3 or 4), "
                f"not {pixels.dtype} of shape {pixels.shape}"
            )
        object.__setattr__(self, "pixels", pixels)

    def enlarged(self, height: float, width: float) -> Self:
        """With at least that many pixels, for programs that blur what they stretch."""
        rows, columns = self.pixels.shape[:2]
        down, across = max(1, math.ceil(height / rows)), max(1, math.ceil(width / columns))
        return replace(self, pixels=self.pixels.repeat(down, axis=0).repeat(across, axis=1))

    @property
    def bounds(self) -> Bounds:
        return Bounds.centred(self.x, self.y, self.width, self.height)

    def inks(self) -> Iterator[Ink]:
        return iter(())


Shape = Text | Box | Line | Image


def grouped(name: str, shapes: Iterable[Shape]) -> list[Shape]:
    """The shapes as members of a group: "value" in the group "node-3" becomes "node-3/value"."""
    return [replace(shape, id=f"{name}/{shape.id}" if shape.id else name) for shape in shapes]


def enclosing(path: str) -> list[str]:
    """The ids of the groups that hold a shape, from the outside in: "a/b" gives "a" and "a/b"."""
    names = path.split("/") if path else []
    return ["/".join(names[: i + 1]) for i in range(len(names))]


def outermost(path: str) -> str:
    """The id of the largest group that holds a shape: "a/b" gives "a"."""
    return path.partition("/")[0]


class Group(NamedTuple):
    """The shapes of a scene that have this id, or an id under it."""

    id: str
    shapes: list[Shape]

    @property
    def bounds(self) -> Bounds:
        return Bounds.around(shape.bounds for shape in self.shapes)


_MOVE, _LINE, _CURVE, _CLOSE = map(int, (Path.MOVETO, Path.LINETO, Path.CURVE4, Path.CLOSEPOLY))


def _around_points(points: NDArray[np.float64]) -> Bounds:
    return Bounds(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


@dataclass
class Scene:
    """Shapes, painted in order, and what a screen reader says of them.

    The picture is cropped to the shapes and a margin, unless ``frame`` says what to show.
    """

    shapes: list[Shape] = field(default_factory=list)
    title: str = ""
    description: str = ""
    frame: Bounds | None = None

    def add(self, *shapes: Shape) -> None:
        self.shapes.extend(shapes)

    @property
    def bounds(self) -> Bounds:
        return self.frame or Bounds.around(shape.bounds for shape in self.shapes).grown(MARGIN)

    @property
    def groups(self) -> dict[str, Group]:
        """Every group by its id, those inside others too, in the order of painting."""
        groups: dict[str, Group] = {}
        for shape in self.shapes:
            for path in enclosing(shape.id):
                groups.setdefault(path, Group(path, [])).shapes.append(shape)
        return groups

    @property
    def texts(self) -> list[Text]:
        return [shape for shape in self.shapes if isinstance(shape, Text) and shape.text]
