"""A border of equal numbers around an array."""

from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array, Operand
from chalkgrad.autograd.ops.structural import Structural

Widths = tuple[int, ...]  # as in PyTorch: before and after the last axis, then the one before it, …


def by_axis(widths: Widths) -> list[tuple[int, int]]:
    """The widths before and after each padded axis, in the order of the axes."""
    return list(zip(widths[-2::-2], widths[::-2], strict=True))


def inside(x: Operand, widths: Widths) -> tuple[Any, ...]:
    """The key at which x lies in the padded array."""
    pairs = by_axis(widths)
    lengths = x.shape[x.ndim - len(pairs) :]
    return (..., *[slice(start, start + n) for (start, _), n in zip(pairs, lengths, strict=True)])


def _padded(x: Any, widths: Widths, value: float) -> Array:
    added = [0] * (x.ndim - len(widths) // 2) + [a + b for a, b in by_axis(widths)]
    out: Array = np.full_like(x, value, shape=np.add(x.shape, added))
    out[inside(x, widths)] = x
    return out


pad: Structural = Structural(
    "pad",
    _padded,
    lambda g, x, out, widths, value: g[inside(x, widths)],
    jvps=[lambda t, x, out, widths, value: pad(t, widths=widths, value=0)],
    defaults={"value": 0},
    example=lambda x, y: pad(x, widths=(1, 0, 2, 1), value=0.5),
)
