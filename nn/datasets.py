"""Toy data sets. Each gives (X, y) as Tensors, with one row of X for each example.

`noise` is the standard deviation of the Gaussian noise on each coordinate. A `seed` gives the
same data every time; without one, `cg.manual_seed` decides.

>>> X, y = cg.datasets.moons(100, noise=0.2, seed=0)
>>> X.shape, y.shape
((100, 2), (100,))
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from chalkgrad.autograd.arrays import as_array
from chalkgrad.autograd.node import Array, Operand
from chalkgrad.autograd.ops.trigonometry import sin
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.nn.arguments import amount, count, numbers_in, seeded
from chalkgrad.nn.printed_digits import digits, glyph

__all__ = ["blobs", "circles", "curve", "digits", "glyph", "moons", "spirals", "wave", "xor"]

Data = tuple[Tensor, Tensor]


def xor(n: int = 4, noise: float = 0.0, *, seed: int | None = None) -> Data:
    """The corners (0, 0), (0, 1), (1, 0), (1, 1) in turn, with label 1 where the two differ.

    It gives X of shape (n, 2) and integer labels y of shape (n,). `noise` is the standard deviation
    of Gaussian noise on each coordinate, and a `seed` gives the same data every time.

    >>> X, y = cg.datasets.xor()
    >>> y.tolist()
    [0, 1, 1, 0]
    """
    corners = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
    points = corners[np.arange(count("n", n)) % 4]
    labels = points[:, 0] != points[:, 1]
    return Tensor(_noisy(points, noise, seeded(seed))), Tensor(labels, int)


def moons(n: int = 100, noise: float = 0.1, *, seed: int | None = None) -> Data:
    """Two half circles of radius 1 that hook into each other, with labels 0 and 1.

    It gives X of shape (n, 2) and integer labels y of shape (n,), shuffled. `noise` is the standard
    deviation of Gaussian noise on each coordinate, and a `seed` gives the same data every time.

    >>> X, y = cg.datasets.moons(100, noise=0.2, seed=0)
    >>> X.shape, y.shape
    ((100, 2), (100,))
    """
    upper, lower = (_on_circle(np.linspace(0, np.pi, size)) for size in _sizes(n, 2))
    return _mixed([upper, np.array([1.0, 0.5]) - lower], noise, seed)


def circles(
    n: int = 100, noise: float = 0.05, *, factor: float = 0.5, seed: int | None = None
) -> Data:
    """A circle of radius 1 with label 0, around one of radius `factor` with label 1.

    It gives X of shape (n, 2) and integer labels y of shape (n,), shuffled. `noise` is the standard
    deviation of Gaussian noise on each coordinate, and a `seed` gives the same data every time.
    """
    outer, inner = (_on_circle(_full_turn(size)) for size in _sizes(n, 2))
    return _mixed([outer, amount("factor", factor, 1) * inner], noise, seed)


def spirals(
    n: int = 200,
    noise: float = 0.03,
    *,
    classes: int = 2,
    turns: float = 1.5,
    seed: int | None = None,
) -> Data:
    """One arm for each class, winding `turns` times round the origin and out to radius 1.

    It gives X of shape (n, 2) and integer labels y of shape (n,), shuffled. `noise` is the standard
    deviation of Gaussian noise on each coordinate, and a `seed` gives the same data every time.
    """
    arms = []
    for size, start in zip(_sizes(n, count("classes", classes)), _full_turn(classes), strict=True):
        radius = np.linspace(0.1, 1, size)
        angle = start + 2 * np.pi * amount("turns", turns) * np.linspace(0, 1, size)
        arms.append(radius[:, None] * _on_circle(angle))
    return _mixed(arms, noise, seed)


def blobs(n: int = 100, noise: float = 0.5, *, centers: Any = 3, seed: int | None = None) -> Data:
    """A round Gaussian cloud for each class, with the standard deviation `noise`.

    `centers` is a row of coordinates for each cloud, or their number, to spread evenly on a circle
    of radius 2. It gives X of shape (n, 2), or as wide as those rows, and integer labels y of shape
    (n,), shuffled. A `seed` gives the same data every time.
    """
    if np.ndim(centers) == 0:
        centers = 2 * _on_circle(_full_turn(count("centers", centers)))
    centers = numbers_in(centers, float)
    if centers.ndim != 2 or not centers.size:
        raise ValueError(f"centers needs a row for each class, but has shape {centers.shape}")
    sizes = _sizes(n, len(centers))
    clouds = [np.tile(center, (size, 1)) for center, size in zip(centers, sizes, strict=True)]
    return _mixed(clouds, noise, seed)


def wave(x: Operand) -> Operand:
    """sin 2πx, the true function behind `curve`."""
    return sin(2 * np.pi * x)


def curve(
    n: int = 9,
    noise: float = 0.2,
    *,
    function: Callable[[Any], Any] = wave,
    interval: tuple[float, float] = (0.0, 1.0),
    seed: int | None = None,
) -> Data:
    """For regression: n evenly spaced x across `interval`, and y = function(x) + Gaussian noise.

    It gives X of shape (n, 1) and y of shape (n,). The default function is sin 2πx. `noise` is the
    standard deviation, and a `seed` gives the same data every time.
    """
    start, end = interval
    x = np.linspace(start, end, count("n", n))
    y = as_array([float(function(point)) for point in x])
    return Tensor(x[:, None]), Tensor(_noisy(y, noise, seeded(seed)))


def _sizes(n: int, classes: int) -> list[int]:
    """Share n points among the classes as evenly as can be."""
    return [len(range(k, count("n", n), classes)) for k in range(classes)]


def _full_turn(size: int) -> Array:
    return np.linspace(0, 2 * np.pi, size, endpoint=False)


def _on_circle(angles: Array) -> Array:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _noisy(points: Array, noise: float, random: "np.random.Generator") -> Array:
    noisy: Array = points + random.normal(0, amount("noise", noise), points.shape)
    return noisy


def _mixed(classes: list[Array], noise: float, seed: int | None) -> Data:
    """The points of all the classes, labelled, shuffled and with noise added."""
    random = seeded(seed)
    labels = np.repeat(np.arange(len(classes)), [len(points) for points in classes])
    order = random.permutation(len(labels))
    return Tensor(_noisy(np.concatenate(classes)[order], noise, random)), Tensor(labels[order])
