"""Measure a slope at every step size, from huge down to the spacing of floats.

Large steps err because f curves, and small ones because f is rounded. Between them the estimates
level off, and how little they differ there is the error of the measurement.

In the arrays here, each row is one step, largest first, and each column is one slope. So `.any(0)`
asks whether something holds at any step.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkgrad.autograd.check.differences import EPSILON, TOLERANCE, Slopes, Verdict, rounded_step
from chalkgrad.autograd.node import Array

RATIO = 3.17  # between steps; not round, so they can't all be multiples of a period of f
MARGIN = 10  # a mismatch counts only at this many times the error of the measurement
NEGLIGIBLE = 1e-9  # a slope near 0 has no relative accuracy, so there we ask for this much
_TINY = float(np.finfo(float).tiny)  # Below this, floats lose their digits.


@dataclass(slots=True)
class Line:
    """Slopes to judge. Either x is one number, or each output of f has an x of its own.

    scale     the size of x, or of its neighbours
    centre    f(x)
    analytic  the slopes that are being checked
    epsilon   the relative rounding error of f
    formula   gives `analytic` at another x, or is None if only the numbers are known
    longest   a step to try, for an f that is so large that ordinary ones don't change it
    """

    f: Callable[[Array], Array]
    x: Array
    scale: Array
    centre: Array
    analytic: Array
    epsilon: float
    formula: Callable[[Array], Array] | None = None
    longest: Any = 0.0


def measure(line: Line) -> Slopes:
    """Judge the analytic slope at every step, and combine those judgements into one verdict."""
    ladder = _Ladder(line)
    obstacle = ladder.obstacle()
    supports, refutes = ladder.supports(), ladder.refutes()
    has_no_slope = np.isin(obstacle, (Verdict.JUMP, Verdict.EDGE))
    proves = ladder.proves(refutes) & ~has_no_slope

    # Where steps disagree, trust the finer ones, unless they were too small to change f.
    has_finer_support = np.logical_or.accumulate(supports[::-1] & (line.analytic != 0))[::-1]
    disputed = (refutes & ~has_finer_support & (ladder.change > 0)).any(0)
    differs = proves.any(0)
    agrees = supports.any(0) & ~disputed & ~differs
    verdict = np.select([differs, agrees], [Verdict.DIFFERS, Verdict.AGREES], obstacle)

    # Of the steps behind the verdict, report the one with the smallest error.
    is_kink = verdict == Verdict.KINK
    relevant = np.select([differs, agrees, is_kink], [proves, supports, ladder.kinked], ladder.near)
    best = np.where(relevant, ladder.error, np.inf).argmin(0)
    slope, error = _pick(ladder.slope, best), _pick(ladder.error, best)
    slope[agrees & (np.abs(slope) <= error)] = 0
    slope[np.isin(verdict, (Verdict.JUMP, Verdict.EDGE))] = np.nan
    return Slopes(slope, error, verdict)


class _Ladder:
    """The estimates at every step.

    h            the step
    slope        the estimate
    error        how far the estimate may be from the true slope
    gap          how far the estimate is from the analytic slope
    worst_case   how far the analytic slope may be from the true one
    change       how far f moved
    height       how large f got
    near         whether the step is small beside x, or beside 1 if x is smaller
    kinked       whether f shows a corner at this step

    These have one entry for each slope, and no rows:

    moves_early  whether even a tiny step changes f on both sides
    slack        how much rounding may have changed the analytic slope
    negligible   the size below which a slope counts as 0
    """

    def __init__(self, line: Line) -> None:
        self.line, x = line, line.x
        span = np.maximum(line.scale, 1.0)
        steps = _steps(x, np.maximum(1e3 * span, line.longest))
        taken = np.nan_to_num(steps)
        rise = np.array([line.f(x + h) for h in taken]) - line.centre
        fall = line.centre - np.array([line.f(x - h) for h in taken])
        h = self.h = np.broadcast_to(steps, rise.shape)
        self.near = h <= span / 10
        is_tiny = h <= 1e-6 * span
        self.change = np.maximum(np.abs(rise), np.abs(fall))
        self.moves_early = ((rise != 0) & (fall != 0) & is_tiny).any(0)
        self.height = np.abs(line.centre) + self.change
        central = (rise + fall) / (2 * h)
        # Both f and x ± h are rounded, and dividing by h magnifies that.
        rounding = 2 * line.epsilon * (self.height / h + np.abs(central) * (np.abs(x) / h))

        # Richardson: the central difference errs by c·h², so two steps can cancel that term.
        ratio = _coarser(h) / h
        slope = self.slope = central + (central - _coarser(central)) / (ratio**2 - 1)
        drift = np.maximum(np.abs(slope - _finer(slope)), np.abs(slope - _coarser(slope)))

        # The right slope minus the left shrinks with h where f is smooth. What stays is a kink.
        bend = (rise - fall) / h
        corner = np.abs(bend + (bend - _coarser(bend)) / (ratio - 1))  # the bend as h goes to 0
        is_steady = np.abs(corner - _finer(corner)) < corner / 100
        is_steady &= _finer(is_steady)
        self.kinked = is_steady & (corner > 100 * rounding) & is_tiny

        self.error = _or_inf(drift + rounding + corner / 2 + _TINY / h)
        self.gap = _or_inf(np.abs(slope - line.analytic))
        self.worst_case = self.gap + self.error

        # A rule is rounded too: σ(z) − 1 is 0 at z = 40, so it errs by ε times its usual size.
        steepest = _largest(central, h <= 4 * np.where(x == 0, 1, np.abs(x)))
        self.slack = 16 * EPSILON * np.minimum(steepest, 1e3)
        usual_slope = np.minimum(_largest(self.height, self.near) / span, 1)
        self.negligible = np.maximum(NEGLIGIBLE * usual_slope, self.slack) + 1e3 * _TINY

    def supports(self) -> Array:
        """The steps at which the analytic slope is surely close enough."""
        size = np.abs(self.line.analytic)
        is_close = self.worst_case <= TOLERANCE * size
        is_flat = self.near & (self.worst_case <= self.negligible)
        # A slope of 0 is also right if a long step changes nothing. A large f could hide a change.
        is_long_step = self.h >= np.abs(self.line.x) / 100
        is_small_f = self.height < 1e4 * np.maximum(self.h, 1)
        is_flat |= (size == 0) & (self.change == 0) & is_long_step & is_small_f
        supports: Array = (is_close | is_flat) & np.isfinite(size)
        return supports

    def refutes(self) -> Array:
        """The steps at which the analytic slope is surely too far off."""
        refutes: Array = self.gap > MARGIN * self.error + TOLERANCE * np.abs(self.slope)
        rounded_away = (self.gap <= self.slack) & ((self.slope == 0) | (self.line.analytic == 0))
        refutes &= _finer(refutes) & ~rounded_away  # One step may be luck, so the next must agree.
        return refutes

    def proves(self, refutes: Array) -> Array:
        """The refuting steps that neither rounding nor a fast ripple in f can explain."""
        line, size = self.line, np.abs(self.line.analytic)
        # A step that changes nothing may just be lost in f's own rounding.
        refutes = refutes & ((self.change > 0) | ((self.gap > 1e-13) & ~self.moves_early))
        # No other step may come down on the side of the analytic slope.
        tightest_bound = np.where(self.near, self.worst_case, np.inf).min(0)
        stands = refutes & (self.gap < 2 * tightest_bound)
        # An analytic inf or nan is wrong wherever a finite slope was measured well.
        is_measured = self.error <= 1e-3 * np.abs(self.slope) + self.negligible
        stands |= ~np.isfinite(size) & is_measured

        # A coarse step can stride over a ripple, so it may only report an exactly opposite slope.
        is_fine = self.h <= np.maximum(0.3, 1e-8 * np.abs(line.x))
        is_opposite = np.abs(self.slope + line.analytic) + self.error < size / 100
        proves: Array = stands & ((is_fine & (self.gap > self.slack)) | is_opposite)

        # A ripple may be smaller than f's rounding. Then only the formula varies near x.
        if line.formula and proves.any():
            finest = np.where(proves, self.h, np.inf).argmin(0)
            h, gap = _pick(self.h, finest), _pick(self.gap, finest)
            step = h if line.x.size > 1 else h[proves.any(0)].min()
            for shift in (step, 0.37 * step, 0.11 * step):  # Uneven, as one may match the period.
                around = (line.formula(line.x + shift) + line.formula(line.x - shift)) / 2
                proves &= ~(np.abs(around - line.analytic) > gap / 10)
        return proves

    def obstacle(self) -> Array:
        """What stands in the way, if a slope can't be measured."""
        finest = np.isfinite(self.h).sum(0) - 1
        last_change = _pick(self.change, finest)
        # At a jump, the change does not shrink with the step, and is too large to be rounding.
        jumps = last_change > 1e-3 * _largest(self.change, self.near)
        jumps &= last_change > 1e-9 * _pick(self.height, finest)
        return np.select(
            [~np.isfinite(last_change), jumps, self.kinked.any(0)],
            [Verdict.EDGE, Verdict.JUMP, Verdict.KINK],
            Verdict.BLURRED,
        )


def _steps(x: Array, largest: Array) -> Array:
    """Steps from the largest down. Those too small to move an x are nan."""
    top = np.log(np.minimum(largest, 1e307))
    smallest = np.maximum(4 * EPSILON * np.where(x == 0, 1e-9, np.abs(x)), _TINY)
    count = int(np.max(top - np.log(smallest)) / np.log(RATIO)) + 1
    steps = np.exp(top - np.log(RATIO) * np.arange(count)[:, None])
    return np.where(steps >= smallest, rounded_step(steps, x), np.nan)


def _finer(rows: Array) -> Array:
    """In each row's place, the row of the next smaller step."""
    missing = False if rows.dtype == bool else np.nan
    return np.concatenate([rows[1:], np.full_like(rows[:1], missing)])


def _coarser(rows: Array) -> Array:
    """In each row's place, the row of the next larger step."""
    return _finer(rows[::-1])[::-1]


def _or_inf(rows: Array) -> Array:
    return np.where(np.isnan(rows), np.inf, rows)


def _largest(rows: Array, where: Array) -> Array:
    """In each column, the largest finite magnitude among the chosen steps."""
    largest: Array = np.where(where & np.isfinite(rows), np.abs(rows), 0.0).max(0)
    return largest


def _pick(rows: Array, row: Array) -> Array:
    """From each column j, the entry in row[j]."""
    picked: Array = np.take_along_axis(rows, row[None], 0)[0]
    return picked
