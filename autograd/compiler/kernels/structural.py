"""The few loops that move, reduce and check entries."""

import math
from functools import cache
from typing import Any

import numpy as np

from chalkgrad.autograd.compiler.kernels.build import Loop, Pointer, kernel


def copy(out: Pointer, a: Pointer, b: Pointer, c: Pointer, sizes: Pointer) -> bool:
    """Copy, converting the type. `sizes` has the length and the two strides of each of 3 axes."""
    n, out_step, a_step = sizes[6], sizes[7], sizes[8]
    for i in range(sizes[0]):
        for j in range(sizes[3]):
            to, start = i * sizes[1] + j * sizes[4], i * sizes[2] + j * sizes[5]
            if out_step == 1 and a_step == 0:
                entry = a[start]
                for k in range(n):
                    out[to + k] = entry
            elif out_step == 1 and a_step == 1:
                for k in range(n):
                    out[to + k] = a[start + k]
            else:
                for k in range(n):
                    out[to + k * out_step] = a[start + k * a_step]
    return True


def gather(out: Pointer, a: Pointer, positions: Pointer, c: Pointer, sizes: Pointer) -> bool:
    for i in range(sizes[0]):
        out[i] = a[positions[i]]
    return True


def pick_labels(out: Pointer, a: Pointer, labels: Pointer, c: Pointer, sizes: Pointer) -> bool:
    """From each example's scores, the one at its label."""
    classes, example_step, class_step = sizes[1], sizes[2], sizes[3]
    for i in range(sizes[0]):
        if not 0 <= labels[i] < classes:
            return False
        out[i] = a[i * example_step + labels[i] * class_step]
    return True


def row_sums(out: Pointer, a: Pointer, b: Pointer, c: Pointer, sizes: Pointer) -> bool:
    n = sizes[1]
    for i in range(sizes[0]):
        total = 0.0
        for j in range(n):
            total += a[i * n + j]
        out[i] = total
    return True


def row_maxima(out: Pointer, a: Pointer, b: Pointer, c: Pointer, sizes: Pointer) -> bool:
    n = sizes[1]
    for i in range(sizes[0]):
        largest = a[i * n]
        for j in range(1, n):
            x = a[i * n + j]
            largest = x if (x > largest) | (x != x) else largest
        out[i] = largest
    return True


def column_maxima(out: Pointer, a: Pointer, b: Pointer, c: Pointer, sizes: Pointer) -> bool:
    n = sizes[1]
    for j in range(n):
        out[j] = a[j]
    for i in range(1, sizes[0]):
        for j in range(n):
            x = a[i * n + j]
            out[j] = x if (x > out[j]) | (x != x) else out[j]
    return True


def all_finite(out: Pointer, a: Pointer, b: Pointer, c: Pointer, sizes: Pointer) -> bool:
    holds = True
    for i in range(sizes[0]):
        holds &= abs(a[i]) < math.inf
    return holds


def all_true(out: Pointer, a: Pointer, b: Pointer, c: Pointer, sizes: Pointer) -> bool:
    holds = True
    for i in range(sizes[0]):
        holds &= a[i] != 0
    return holds


@cache
def structural(loop: Loop, *dtypes: np.dtype[Any]) -> int:
    return kernel(loop, *dtypes, reorder=loop is row_sums)
