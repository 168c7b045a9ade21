"""Geometric faults in a scene: things that overlap, and things that are cut off."""

from itertools import combinations

import numpy as np
from matplotlib.path import Path

from chalkgrad.viz.scene.shapes import Box, Line


def faults(scene):
    texts = scene.texts
    boxes = [shape for shape in scene.shapes if isinstance(shape, Box)]
    lines = [_points_along(shape) for shape in scene.shapes if isinstance(shape, Line)]
    points = np.concatenate([np.empty((0, 2)), *lines])
    found = []
    for a, b in combinations(texts, 2):
        if a.bounds.grown(-0.5).overlaps(b.bounds):
            found.append(f"{a.text!r} overlaps {b.text!r}")
    for a, b in combinations(boxes, 2):
        if a.bounds.overlaps(b.bounds) and not _same_stack(a, b):
            found.append(f"{a} overlaps {b}")
    for text in texts:
        if _inside(points, text.bounds.grown(-1)).any():
            found.append(f"a line crosses {text.text!r}")
        under = [box for box in boxes if box.bounds.overlaps(text.bounds)]
        if under and not _holds(under[-1].bounds, text.bounds):
            found.append(f"{text.text!r} crosses the edge of a box")
    for box in boxes:
        if _inside(points, box.bounds.grown(-2), box.radius - 2).any():
            # The brackets of a matrix lie wholly inside their card.
            parts = (_inside(line, box.bounds.grown(-2), box.radius - 2) for line in lines)
            if any(part.any() and not part.all() for part in parts):
                found.append(f"a line crosses {box}")
    ink = [i.vertices[np.array(i.codes) != Path.CLOSEPOLY] for s in scene.shapes for i in s.inks()]
    if not _inside(np.concatenate(ink), scene.bounds.grown(-2)).all():
        found.append("something is cut off")
    return found


def _points_along(line):
    stroke = next(line.inks())
    corners = np.concatenate(Path(stroke.vertices, stroke.codes).to_polygons(closed_only=False))
    distances = np.concatenate([[0], np.hypot(*np.diff(corners, axis=0).T).cumsum()])
    steps = np.arange(0, distances[-1], 3.0)
    return np.column_stack([np.interp(steps, distances, axis) for axis in corners.T])


def _inside(points, bounds, radius=0.0):
    radius = max(0.0, min(radius, bounds.width / 2, bounds.height / 2))
    core = bounds.grown(-radius)
    nearest = np.clip(points, core[:2], core[2:])
    return np.hypot(*(points - nearest).T) <= radius


def _holds(outer, inner):
    return bool(_inside(np.array([inner[:2], inner[2:]]), outer).all())


def _same_stack(a, b):
    same_size = np.allclose([a.width, a.height], [b.width, b.height])
    return same_size and 0 < a.x - b.x < 11 and np.isclose(a.x - b.x, b.y - a.y)
