"""Central differences: the slope at x is close to (f(x + h) − f(x − h)) / 2h."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from chalkgrad.autograd.node import Array

EPSILON = float(np.finfo(float).eps)  # the relative rounding error of one float64 operation
TOLERANCE = 1e-5  # a derivative passes if it is surely within this share of the true one
FIRST_STEP = 1e-5  # about ∛ε, where the errors from rounding and from curvature balance


class Verdict(IntEnum):
    """From best to worst. AGREES is 0, so `verdict.any()` asks whether anything is in doubt."""

    AGREES = 0
    BY_RULES = 1  # too faint to measure through all of f, but each op on the way was measured
    BLURRED = 2  # rounding or curvature hides the slope at every step
    KINK = 3
    JUMP = 4
    EDGE = 5  # f is not finite on both sides
    UNMEASURED = 6  # enough else was found wrong
    DIFFERS = 7


@dataclass(slots=True)
class Slopes:
    """Measured slopes, how far off each may be, and how each compares with the analytic one."""

    numeric: Array
    error: Array
    verdict: Array

    def adopt(self, where: Any, other: "Slopes", source: Any = ...) -> None:
        """Take over another measurement's findings for some of the slopes."""
        self.numeric[where] = other.numeric[source]
        self.error[where] = other.error[source]
        self.verdict[where] = other.verdict[source]


def rounded_step(step: Array, x: Array) -> Array:
    """The step that is really taken, once x + step has been rounded."""
    taken: Array = (np.abs(x) + step) - np.abs(x)
    return taken


def central_difference(
    below: Array, centre: Array, above: Array, step: Array, analytic: Array
) -> Slopes:
    """Estimate the slopes at one step, and accept each analytic one that matches closely.

    A mismatch is left unmeasured, since the step may be at fault.
    """
    numeric = (above - below) / (2 * step)
    bend = np.abs((above - centre) - (centre - below)) / step  # right slope minus left slope
    rounding = EPSILON * np.abs(centre) / step
    size = np.abs(analytic)
    # Curvature puts the estimate off by about (bend / size)², which must not hide a mistake.
    matches = (np.abs(numeric - analytic) < TOLERANCE / 10 * size) & (bend < size / 300)
    unrelated = (analytic == 0) & (above == centre) & (below == centre) & (rounding < 1e-8)
    verdict = np.where(matches | unrelated, np.int8(Verdict.AGREES), np.int8(Verdict.UNMEASURED))
    return Slopes(numeric, rounding + np.abs(numeric - analytic) * matches, verdict)


def step_scale(entries: Array) -> Array:
    """What each entry's step is a share of: its own size, or the mean size if that is larger."""
    sizes = np.where(np.isfinite(entries), np.abs(entries), 0.0).ravel()
    sizes = np.maximum(sizes, sizes.sum() / max(sizes.size, 1))
    return np.where(sizes > 0, sizes, 1.0)
