"""Numbers as what the view shows: images, paths and ticks.

Places run from 0 to SIDE, with y downwards. An image is a byte for each pixel, which picks a colour
from a table that is sent once.
"""

import math
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array
from chalkgrad.viz.formula.terms import number
from chalkgrad.viz.themes import Theme

SIDE = 1000
Span = tuple[float, float]


def across(values: Any, span: Span) -> Array:
    """Places along an axis. Those far outside it are drawn in, to keep a message short."""
    shares = (np.asarray(values, float) - span[0]) / (span[1] - span[0])
    return np.asarray(SIDE * np.clip(np.nan_to_num(shares), -9, 9))


def up(values: Any, span: Span) -> Array:
    return SIDE - across(values, span)


def padded(values: Array, margin: float) -> Span:
    low, high = float(values.min()), float(values.max())
    spare = margin * (high - low) if high > low else abs(low) / 2 or 1.0
    return low - spare, high + spare


def round_numbers(span: Span, most: int) -> dict[float, str]:
    """Multiples of 1, 2 or 5 times a power of ten, and their labels."""
    low, high = span
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(m * power for m in (1, 2, 5, 10, 20) if (high - low) / (m * power) < most)
    digits = max(3, math.ceil(math.log10(max(abs(low), abs(high)) / step)) + 1)
    multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return {k * step: number(k * step, digits).text for k in multiples}


def ticks(labels: dict[float, str], span: Span) -> list[tuple[float, str]]:
    """Each label, with its place from the low end of the axis."""
    return list(zip(across([*labels], span).round(1).tolist(), labels.values(), strict=True))


def path(xs: Array, ys: Array) -> str:
    points = np.column_stack([xs, ys]).round().astype(int).ravel().tolist()
    return "M" + " ".join(map(str, points))


def zero_line(field: Array) -> str:
    """Where a square image's values cross 0, as a path. This is marching squares."""
    corners = np.stack([field[:-1, :-1], field[:-1, 1:], field[1:, 1:], field[1:, :-1]], axis=-1)
    is_above = corners > 0
    # Going round a cell, the sign changes an even number of times, so the crossings pair up.
    row, column, side = np.nonzero(is_above != np.roll(is_above, -1, axis=-1))
    start, end = corners[row, column, side], corners[row, column, (side + 1) % 4]
    offsets = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    share = np.nan_to_num(start / (start - end))[:, None]
    places = (
        np.column_stack([column, row]) + (1 - share) * offsets[side] + share * offsets[side + 1]
    )
    ends = (places * SIDE / (len(field) - 1)).round().astype(int).ravel().tolist()
    return ("M{} {} {} {}" * (len(ends) // 4)).format(*ends)


def image(entries: Array) -> str:
    return b64encode(np.nan_to_num(entries).round().astype(np.uint8).tobytes()).decode()


def signed_entries(shares: Array) -> Array:
    """For numbers from −1 to 1, their entries in a table from `signed_colors`."""
    return np.asarray(127 + 127 * np.clip(np.nan_to_num(shares), -1, 1))


def tints(paper: str, color: str, strengths: Sequence[float] | Array) -> list[list[int]]:
    start, end = (np.array([*bytes.fromhex(x[1:7])]) for x in (paper, color))
    table: list[list[int]] = (start + np.outer(strengths, end - start)).round().astype(int).tolist()
    return table


def is_grey(theme: Theme) -> bool:
    return all(color[1:3] == color[3:5] == color[5:7] for color in theme.palette)


def signed_colors(theme: Theme) -> list[list[int]]:
    """From negative through the paper to positive. Greys have no hue, so they just get darker."""
    if is_grey(theme):
        return tints(theme.paper, theme.ink, np.linspace(0, 0.8, 255))
    strengths = np.linspace(0, 0.8, 128)
    below = tints(theme.paper, theme.negative, strengths[:0:-1])
    return below + tints(theme.paper, theme.positive, strengths)


def powers_of_ten(low: int, high: int, most: int) -> dict[float, str]:
    """Labels for a logarithmic axis, by exponent."""
    raised = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
    exponents = range(high, low - 1, -math.ceil((high - low) / most))
    return {k: f"{10.0**k:g}" if abs(k) < 4 else f"10{str(k).translate(raised)}" for k in exponents}
