"""Adjusting the frames of ``by="entry"``, which have grids joined by a lane and no schematic."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from chalkgrad.autograd.node import Node
from chalkgrad.viz.adjust.choices import Choices
from chalkgrad.viz.scene.shapes import Bounds, Box, Line, Point, Scene, Shape, Text, outermost
from chalkgrad.viz.scene.tints import look_in
from chalkgrad.viz.themes import Theme

JOINING = ("wires", "enlargement")  # the groups of the lines between grids


def with_choices(
    scene: Scene, ids: Mapping[Node, Sequence[str]], choices: Choices, theme: Theme
) -> Scene:
    """A hidden grid leaves its name behind, since the grids and their signs are an equation."""
    groups, shapes = scene.groups, scene.shapes
    for node, names in ids.items():
        for name in names:
            cells = groups[f"{name}/rules"].bounds
            if node in choices.colors:
                look = look_in(choices.colors[node], theme)
                size = cells.width + look.width, cells.height + look.width
                backing = Box(*cells.centre, *size, look.fill, look.stroke, look.width, 2)
                shapes = [replace(backing, id=f"{name}/outline"), *shapes]
            elif node in choices.hidden:
                title = next(x for x in groups[f"{name}/title"].shapes if isinstance(x, Text))
                title = replace(title, x=cells.centre[0], y=cells.centre[1], id=f"name-of-{name}")
                shapes = [x for x in shapes if outermost(x.id) != name and not _meets(x, cells)]
                shapes = _with_lane_fitted([*shapes, title])
    return replace(scene, shapes=shapes)


def with_lines_following(shapes: list[Shape], grids: list[Bounds], shift: Point) -> list[Shape]:
    def following(line: Line) -> Line:
        points = np.array(line.points)
        is_moved = np.array([any(_holds(grid, end) for grid in grids) for end in line.ends])
        is_upright = points[0, 0] == points[1, 0]
        points[is_moved] += shift
        if is_upright and is_moved.any():
            points[~is_moved, 0] += shift[0]
        return replace(line, points=[(x, y) for x, y in points.tolist()])

    return _with_lane_fitted(
        [following(x) if isinstance(x, Line) and x.id in JOINING else x for x in shapes]
    )


def _holds(grid: Bounds, point: Point) -> bool:
    return grid.grown(1).overlaps(Bounds(*point, *point))


def _meets(shape: Shape, grid: Bounds) -> bool:
    is_joining = isinstance(shape, Line) and shape.id in JOINING
    return is_joining and isinstance(shape, Line) and any(_holds(grid, x) for x in shape.ends)


def _with_lane_fitted(shapes: list[Shape]) -> list[Shape]:
    """The lane, which is the first of the wires, spans the upright wires that meet it."""
    wires = [x for x in shapes if isinstance(x, Line) and x.id == "wires"]
    if len(wires) < 3 or not any(wire.head for wire in wires):
        return [x for x in shapes if x.id != "wires"]
    lane, *upright = wires
    xs, y = [wire.points[0][0] for wire in upright], lane.points[0][1]
    return [replace(lane, points=[(min(xs), y), (max(xs), y)]) if x is lane else x for x in shapes]
