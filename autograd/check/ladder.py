"""Measure a slope at every step size, from huge down to the spacing of floats.

Large steps err because f curves, and small ones because f is rounded. Between them the estimates
level off, and how little they differ there is the error of the measurement.

In the arrays here, each row is one step, largest first, and each column is one slope.
"""

from collections.abc import Callable

import numpy as np

from chalkgrad.autograd.check.differences import EPSILON, TOLERANCE, Slopes, Verdict, exact
from chalkgrad.autograd.node import Array

RATIO = 3.17  # between steps; not a round number, so they can't keep time with a periodic f
MARGIN = 10  # a mismatch counts only at this many times the error of the measurement
NEGLIGIBLE = 1e-9  # a slope near 0 has no relative accuracy, so there we ask for this much


def measure(
    f: Callable[[Array], Array],
    x: Array,
    scale: Array,
    centre: Array,
    analytic: Array,
    epsilon: float = EPSILON,
) -> Slopes:
    """Judge the slopes of f at x. Either x is one number, or each output has an x of its own."""
    return _Ladder(f, x, np.maximum(scale, 1.0), centre, analytic, epsilon).judge()


def _steps(x: Array, reach: Array) -> Array:
    largest = np.minimum(1e3 * reach, 1e307)
    smallest = np.maximum(4 * EPSILON * np.where(x == 0, 1e-9, np.abs(x)), 1e-307)
    count = int(np.max(np.log(largest) - np.log(smallest)) / np.log(RATIO)) + 1
    steps = np.exp(np.log(largest) - np.log(RATIO) * np.arange(count)[:, None])
    return np.where(steps >= smallest, exact(steps, x), np.nan)


def _shifted(rows: Array, by: int) -> Array:
    """Each row's neighbour: the next finer step for 1, and the next coarser for −1."""
    shifted = np.roll(rows, -by, axis=0)
    shifted[-1 if by > 0 else 0] = False if rows.dtype == bool else np.nan
    return shifted


def _largest(rows: Array, where: Array) -> Array:
    largest: Array = np.where(where & np.isfinite(rows), np.abs(rows), 0.0).max(0)
    return largest


def _pick(rows: Array, row: Array) -> Array:
    picked: Array = np.take_along_axis(rows, row[None], 0)[0]
    return picked


class _Ladder:
    def __init__(
        self,
        f: Callable[[Array], Array],
        x: Array,
        reach: Array,
        centre: Array,
        analytic: Array,
        epsilon: float,
    ) -> None:
        steps = _steps(x, reach)
        taken = np.nan_to_num(steps)
        rise = np.array([f(x + h) for h in taken]) - centre
        fall = centre - np.array([f(x - h) for h in taken])
        h = np.broadcast_to(steps, rise.shape)
        self.x, self.h, self.analytic, self.reach = x, h, analytic, reach
        self.near = h <= reach / 10
        self.change = np.maximum(np.abs(rise), np.abs(fall))
        self.height = np.abs(centre) + self.change
        self.central = (rise + fall) / (2 * h)
        rounding = epsilon * (self.height / h + np.abs(self.central) * (np.abs(x) / h))
        self.rounding = 2 * rounding + 1e-307 / h

        # Richardson: the central difference errs by c·h², so two steps can cancel that term.
        ratio = _shifted(h, -1) / h
        self.slope = self.central + (self.central - _shifted(self.central, -1)) / (ratio**2 - 1)
        # The right slope minus the left shrinks with h where f is smooth. The rest is a kink.
        bend = (rise - fall) / h
        self.corner = bend + (bend - _shifted(bend, -1)) / (ratio - 1)
        drift = np.maximum(*[np.abs(self.slope - _shifted(self.slope, by)) for by in (1, -1)])
        error = drift + self.rounding + np.abs(self.corner) / 2
        self.error = np.where(np.isnan(error), np.inf, error)

    def judge(self) -> Slopes:
        slope, error, size = self.slope, self.error, np.abs(self.analytic)
        gap = np.nan_to_num(np.abs(slope - self.analytic), nan=np.inf, posinf=np.inf)
        worst_case = gap + error
        # A rule is rounded too: σ(z) − 1 is 0 at z = 40, and is off by ε times its usual size.
        steepest = _largest(self.central, self.h <= 4 * np.where(self.x, np.abs(self.x), 1))
        slack = 16 * EPSILON * np.minimum(steepest, 1e3)
        height = _largest(self.height, self.near)
        negligible = np.maximum(NEGLIGIBLE * np.minimum(height / self.reach, 1), slack)
        supports = worst_case <= TOLERANCE * size
        supports |= self.near & (worst_case <= np.maximum(negligible, 1e-300))
        supports &= np.isfinite(size)

        objects = gap > MARGIN * error + TOLERANCE * np.abs(slope)
        objects &= _shifted(objects, 1) & ((gap > slack) | ((slope != 0) & (size != 0)))
        # Where steps disagree among themselves, the finer ones know better, unless f stood still.
        finer_support = np.logical_or.accumulate(supports[::-1] & (size != 0))[::-1]
        disputed = (objects & ~finer_support & (self.change > 0)).any(0)
        objects &= gap < 2 * np.where(self.near, worst_case, np.inf).min(0)
        objects |= ~np.isfinite(size) & (error <= 1e-3 * np.abs(slope) + negligible)
        # A coarse step can stride over a ripple, so it may only report an exactly opposite slope.
        is_fine = self.h <= np.maximum(0.3, 1e-8 * np.abs(self.x))
        opposite = np.abs(slope + self.analytic) + error < 1e-2 * size
        proves = objects & ((is_fine & (gap > slack)) | opposite)

        obstacle = self._obstacle()
        differs = proves.any(0) & (obstacle != Verdict.JUMP) & (obstacle != Verdict.EDGE)
        agrees = supports.any(0) & ~disputed & ~differs
        verdict = np.select([differs, agrees], [Verdict.DIFFERS, Verdict.AGREES], obstacle)
        shown = np.where(differs, proves, np.where(agrees, supports, self.near))
        shown = np.where(verdict == Verdict.KINK, self._kinked(), shown)
        best = np.where(shown, error, np.inf).argmin(0)
        unknown = np.isin(verdict, (Verdict.JUMP, Verdict.EDGE))
        return Slopes(np.where(unknown, np.nan, _pick(slope, best)), _pick(error, best), verdict)

    def _kinked(self) -> Array:
        corner = np.abs(self.corner)
        steady = np.abs(self.corner - _shifted(self.corner, 1)) < corner / 100
        kinked: Array = steady & (corner > 100 * self.rounding) & (self.h <= 1e-6 * self.reach)
        return kinked

    def _obstacle(self) -> Array:
        """What stands in the way, if a slope can't be measured."""
        finest = np.isfinite(self.h).sum(0) - 1
        last_change = _pick(self.change, finest)
        jumps = last_change > 1e-3 * _largest(self.change, self.near)
        jumps &= last_change > 1e-9 * _pick(self.height, finest)
        return np.select(
            [~np.isfinite(last_change), jumps, self._kinked().any(0)],
            [Verdict.EDGE, Verdict.JUMP, Verdict.KINK],
            Verdict.BLURRED,
        )
