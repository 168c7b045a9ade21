"""Mixing colours and moving shapes about."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from matplotlib.colors import to_hex, to_rgb

from chalkgrad.autograd.node import Array
from chalkgrad.viz.scene.shapes import Bounds, Image, Line, Point, Shape, Text
from chalkgrad.viz.themes import Theme


def as_points(array: Array) -> Sequence[Point]:
    return cast(Sequence[Point], array)


def mix(start: str, end: str, share: float) -> str:
    """The colour that lies this share of the way from one to the other."""
    red, green, blue = (
        a + share * (b - a) for a, b in zip(to_rgb(start), to_rgb(end), strict=True)
    )
    return to_hex((red, green, blue))


def is_grey(theme: Theme) -> bool:
    return all(len(set(to_rgb(color))) == 1 for color in theme.palette)


def moved(shapes: Iterable[Shape], x: float, y: float, scale: float = 1.0) -> Iterator[Shape]:
    """Shapes scaled about the origin, and then shifted."""
    for shape in shapes:
        if isinstance(shape, Line):
            points = as_points(np.asarray(shape.points) * scale + (x, y))
            yield replace(shape, points=points, width=shape.width * scale)
            continue
        at = x + shape.x * scale, y + shape.y * scale
        if isinstance(shape, Text):
            yield replace(shape, x=at[0], y=at[1], size=shape.size * scale)
            continue
        width, height = shape.width * scale, shape.height * scale
        if isinstance(shape, Image):
            yield replace(shape, x=at[0], y=at[1], width=width, height=height)
        else:
            yield replace(
                shape,
                x=at[0],
                y=at[1],
                width=width,
                height=height,
                stroke_width=shape.stroke_width * scale,
                radius=shape.radius * scale,
            )


def bounds_of(shapes: Iterable[Shape]) -> Bounds:
    return Bounds.around(shape.bounds for shape in shapes)


def fitted(
    shapes: Iterable[Shape], bounds: Bounds, room: Bounds, largest: float = 1.0
) -> Iterator[Shape]:
    """Shapes that lie within ``bounds``, scaled to fit and centred in ``room``."""
    scale = min(room.width / bounds.width, room.height / bounds.height, largest)
    (x, y), (to_x, to_y) = bounds.centre, room.centre
    return moved(shapes, to_x - scale * x, to_y - scale * y, scale)
