"""A wire as cubic Bézier pieces, in an array of shape (pieces, 4, 2)."""

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.viz.scene.shapes import Bounds, Line, Point

SAMPLES = 24  # on each piece

_T = np.linspace(0, 1, SAMPLES, endpoint=False)[:, None]
_WEIGHTS = np.hstack([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3])


def straight(start: Array, end: Array) -> Array:
    return np.linspace(start, end, 4)[None]


def pieces_of(line: Line) -> Array:
    points = np.array(line.points, dtype=np.float64)
    if line.curved:
        return np.array([points[i : i + 4] for i in range(0, len(points) - 1, 3)])
    return np.concatenate([straight(*points[i : i + 2]) for i in range(len(points) - 1)])


def points_of(curve: Array) -> list[Point]:
    """The points of a curved Line."""
    return [(x, y) for x, y in [curve[0, 0].tolist(), *curve[:, 1:].reshape(-1, 2).tolist()]]


def backwards(curve: Array) -> Array:
    return curve[::-1, ::-1]


def samples(curve: Array) -> Array:
    """Points along the curve, from its start to its end. Their indexes serve as places on it."""
    return np.vstack([(_WEIGHTS @ curve).reshape(-1, 2), curve[-1, -1]])


def distances(points: Array) -> Array:
    """How far along each point is."""
    return np.concatenate([[0.0], np.hypot(*np.diff(points, axis=0).T).cumsum()])


def up_to(curve: Array, sample: int) -> Array:
    whole, rest = divmod(sample, SAMPLES)
    if not rest:
        return curve[:whole]
    points, first = curve[whole], []
    while len(points):  # de Casteljau's algorithm
        first.append(points[0])
        points = points[:-1] + rest / SAMPLES * np.diff(points, axis=0)
    return np.concatenate([curve[:whole], [first]])


def onward_from(curve: Array, sample: int) -> Array:
    return backwards(up_to(backwards(curve), len(curve) * SAMPLES - sample))


def heading(points: Array, sample: int) -> Array:
    """The unit vector along which the curve arrives at a sample, or leaves the first."""
    steps = points[sample] - points[:sample][::-1] if sample else points - points[0]
    lengths = np.hypot(*steps.T)
    nearest = int(np.argmax(lengths > 1e-3))
    return np.asarray(steps[nearest] / lengths[nearest] if lengths[nearest] else (1.0, 0.0))


def inside(points: Array, areas: list[Bounds]) -> Array:
    """For each point, whether it lies in any of the areas."""
    corners = np.array(areas, dtype=np.float64).reshape(-1, 1, 4)
    return np.asarray(((corners[..., :2] < points) & (points < corners[..., 2:])).all(2).any(0))
