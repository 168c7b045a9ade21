"""A surface cut into four-cornered tiles, with a clean wall where it jumps, as a step does."""

from collections.abc import Callable, Iterator

import numpy as np

from chalkgrad.autograd.node import Array

Height = Callable[[Array], Array]  # of points in the unit square

_STEPS = 33
_HALVINGS = 10


def tiles_of(height: Height) -> Array:
    """Corners (x, y, height), anticlockwise for each tile. A tile with a nan is left out."""
    x, y = np.meshgrid(*[np.linspace(0, 1, _STEPS)] * 2)
    z = height(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    mesh = np.stack([x, y, z], axis=-1)
    corners = mesh[:-1, :-1], mesh[:-1, 1:], mesh[1:, 1:], mesh[1:, :-1]
    tiles: Array = np.stack(corners, axis=2).reshape(-1, 4, 3)
    tiles = tiles[np.isfinite(tiles).all(axis=(1, 2))]
    if not len(tiles):
        return tiles
    starts, ends, jumps = _jumps(tiles, height)
    is_cut = jumps.sum(axis=1) == 2
    parts = [
        part
        for i in np.flatnonzero(is_cut)
        for part in _cut(tiles[i], starts[i], ends[i], jumps[i])
    ]
    return np.concatenate([tiles[~is_cut], np.reshape(parts, (-1, 4, 3))])


def _jumps(tiles: Array, height: Height) -> tuple[Array, Array, Array]:
    """For each side of each tile, the two ends of its steepest stretch, and if that is a jump.

    Halving a side again and again makes its rise vanish, unless the surface jumps there.
    """
    starts, ends = tiles.copy(), np.roll(tiles, -1, axis=1)
    rises = np.abs(ends - starts)[..., 2]
    jumps = rises > 0.15 * np.ptp(tiles[..., 2])
    for _ in range(_HALVINGS):
        if not jumps.any():
            break
        start, end = starts[jumps], ends[jumps]
        middle = (start + end) / 2
        middle[:, 2] = height(middle[:, :2])
        is_early = (np.abs(middle - start) > np.abs(end - middle))[:, 2:]
        starts[jumps] = np.where(is_early, start, middle)
        ends[jumps] = np.where(is_early, middle, end)
        left = np.abs(ends - starts)[..., 2]
        jumps &= (left > rises / 2) & (left < 2 * rises)  # A pole is no wall.
    return starts, ends, jumps


def _cut(tile: Array, starts: Array, ends: Array, jumps: Array) -> Iterator[list[Array]]:
    """The parts of a tile on both sides of a jump, and the wall between them."""
    a, b = np.flatnonzero(jumps).tolist()
    yield [starts[a], ends[a], starts[b], ends[b]]
    for first, last in ((a, b), (b, a + 4)):
        outline = [
            ends[first],
            *(tile[i % 4] for i in range(first + 1, last + 1)),
            starts[last % 4],
        ]
        yield [*outline, outline[-1]][:4]
        if len(outline) == 5:
            yield [outline[0], outline[3], outline[4], outline[4]]
