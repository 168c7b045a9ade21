"""Cutting, thinning and dashing matplotlib's paths, which a scene can't do as it is painted."""

import math
from typing import Any

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import Bbox, Transform

from chalkgrad.autograd.node import Array

FAR = 1e7  # pixels; a point beyond this is as good as infinitely far away
MANY_POINTS = 64  # a longer line is simplified

PointsAndCodes = tuple[Any, Any]


def is_within(clip: Bbox | None, points: Array) -> Array:
    """For each point, whether it is finite and inside the rectangle."""
    low, high = (-FAR, FAR) if clip is None else clip.get_points()
    return np.asarray(((points >= low - 0.5) & (points <= high + 0.5)).all(axis=1))


def is_cut_by_a_curve(gc: Any, path: Path, transform: Transform) -> bool:
    """Whether a path leaves axes that are no rectangle, such as polar ones."""
    outline, to_pixels = gc.get_clip_path()
    if outline is None or not len(path):
        return False
    return not outline.contains_points(transform.transform(path.vertices), to_pixels).all()


def cleaned(path: Path, clip: Bbox | None = None) -> PointsAndCodes:
    """A path's visible stretches, without the points that make no difference. nan breaks it."""
    path = Path(path.vertices, path.codes)
    is_curved = _is_curved(path)
    if is_curved and clip is not None:  # Only straight pieces can be clipped.
        path, is_curved = path.cleaned(remove_nans=True), False
    simplify = not is_curved and len(path) > MANY_POINTS
    path.simplify_threshold, path.should_simplify = 0.15, simplify
    box = None if clip is None else (clip.x0, clip.y0, clip.x1, clip.y1)
    path = path.cleaned(remove_nans=True, clip=box, simplify=simplify, curves=True)
    return np.asarray(path.vertices)[:-1], np.asarray(path.codes)[:-1]  # The last is STOP.


def dashed(path: Path, pattern: Array, caps: float) -> PointsAndCodes:
    """A path cut into dashes, each shorter by what its round caps will add."""
    dashes = []
    for line in map(np.asarray, path.to_polygons(closed_only=False)):
        along = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
        ends = np.append(0, np.tile(pattern, 2 * math.ceil(along[-1] / pattern.sum())).cumsum())
        for start, end in zip(ends[::2], ends[1::2], strict=False):
            if start < along[-1]:
                end = max(start + 0.1, end - caps)
                stops = [start, *along[(start < along) & (along < end)], end]
                dashes.append(Path(np.transpose([np.interp(stops, along, x) for x in line.T])))
    joined = Path.make_compound_path(*dashes)
    return joined.vertices, joined.codes


def stamped(marker: Path, places: Array) -> PointsAndCodes:
    """A small marker at many places, as one path. A circle becomes an octagon."""
    places = np.unique(np.round(places / 2) * 2, axis=0)  # The rest would be hidden.
    corners = np.asarray(marker.vertices)[:: 3 if _is_curved(marker) else 1][:-1]
    joined = Path.make_compound_path_from_polys(places[:, None] + corners)
    return joined.vertices, joined.codes


def _is_curved(path: Path) -> bool:
    return path.codes is not None and bool(np.isin(path.codes, (Path.CURVE3, Path.CURVE4)).any())
