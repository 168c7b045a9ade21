"""Reading an array as images: which axes are the batch, the channels and the picture."""

import math
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array

_LARGEST_KERNEL = 4  # A 3 beside sides no longer than this is not taken for red, green and blue.
_SMALLEST_FLAT = 25  # entries


def as_batch(array: Array, shape: Any, rgb: bool | None, titles: int) -> tuple[Array, bool]:
    """The array as (images, channels, height, width), and whether the channels are colours."""
    given = array.shape
    if not array.size or not 1 <= array.ndim <= 4:
        raise ValueError(
            f"images takes an array with entries on 1 to 4 axes, not shape {given}"
            + "; join several batches with cg.cat, and give columns=" * (array.ndim > 4)
        )
    if shape is not None:
        array = _reshaped(array, shape)
    elif array.ndim == 1 or (array.ndim == 2 and _has_flat_rows(array, titles)):
        if (side := math.isqrt(given[-1])) ** 2 != given[-1]:
            raise ValueError(f"{given[-1]} entries don't make a square; give shape=(height, width)")
        array = array.reshape(-1, 1, side, side)
    if array.ndim == 3 and not rgb and titles == len(array) > 1:
        array = array[:, None]
    array = array.reshape((1,) * (4 - array.ndim) + array.shape)
    _, first, middle, last = array.shape
    is_last = last in (1, 3) and min(first, middle) > _LARGEST_KERNEL
    if is_last or (rgb and first != 3 and last == 3):
        array = np.moveaxis(array, -1, 1)
    if rgb and array.shape[1] != 3:
        raise ValueError(f"rgb=True needs 3 channels, first or last, but the shape is {given}")
    if rgb is None:
        rgb = array.shape[1] == 3 and min(array.shape[2:]) > _LARGEST_KERNEL
    return array, bool(rgb)


def _has_flat_rows(array: Array, titles: int) -> bool:
    rows, length = map(int, array.shape)
    if math.isqrt(length) ** 2 != length:
        return False
    return titles == rows > 1 or (rows != length and length >= _SMALLEST_FLAT)


def _reshaped(array: Array, shape: Any) -> Array:
    sides = tuple(shape) if isinstance(shape, tuple | list) else ()
    if len(sides) not in (2, 3) or not all(isinstance(n, int | np.integer) for n in sides):
        raise ValueError(f"shape is that of one image, such as (28, 28), not {shape!r}")
    if math.prod(sides) not in np.cumprod(array.shape[::-1]) or min(sides) < 1:
        raise ValueError(f"an array of shape {array.shape} does not hold images of shape {sides}")
    return array.reshape(-1, *(1,) * (3 - len(sides)), *sides)
