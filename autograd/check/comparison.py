"""Compare a Jacobian with finite differences, spending more runs of f only where in doubt."""

from collections.abc import Callable

import numpy as np

from chalkgrad.autograd.check.differences import (
    EPSILON,
    FIRST_STEP,
    Slopes,
    Verdict,
    central_difference,
    rounded_step,
)
from chalkgrad.autograd.check.ladder import Line, measure
from chalkgrad.autograd.node import Array

Moved = Callable[[int, float], Array]  # the outputs, when one input entry is moved to a number

ENOUGH = 8  # input entries with a wrong derivative, after which no more are measured with care
_BLOCK = 2**15  # derivatives to compare at once, which bounds the memory in use


def compare(
    moved: Moved,
    point: Array,
    scale: Array,
    centre: Array,
    analytic: Array,
    epsilon: float,
    formula: Moved | None = None,
    shortcut: Moved | None = None,
) -> Slopes:
    """Judge `analytic`, which has a row for each input entry and a column for each output.

    `formula` gives an entry's row again, after that entry has moved. `shortcut` is a faster
    `moved` that holds for the first, small step.
    """
    shape, rows_at_once = analytic.shape, _BLOCK // len(centre) + 1
    found = Slopes(np.empty(shape), np.empty(shape), np.empty(shape, np.int8))

    def at(entries: Array, step: Array, moved: Moved = moved) -> Slopes:
        x, h = point[entries], rounded_step(step[entries], point[entries])
        below, above = (
            np.array([moved(i, to) for i, to in zip(entries.tolist(), side.tolist(), strict=True)])
            for side in (x - h, x + h)
        )
        return central_difference(below, centre, above, h[:, None], analytic[entries])

    def retry(doubts: Array, step: Array) -> None:
        for entries in blocks(np.flatnonzero(doubts.any(1)), rows_at_once):
            again = at(entries, step)
            rows, columns = np.nonzero(doubts[entries] & (again.verdict == Verdict.AGREES))
            found.adopt((entries[rows], columns), again, (rows, columns))

    for entries in blocks(np.arange(len(point)), rows_at_once):
        found.adopt(entries, at(entries, FIRST_STEP * scale, shortcut or moved))
    if not found.verdict.any():
        return found

    # A mismatch that rounding can explain calls for a larger step, and any other for a smaller.
    is_faint = np.abs(found.numeric - analytic) <= 1e3 * found.error * (epsilon / EPSILON)
    retry(is_faint & (found.verdict > 0), 1e-3 * scale)
    retry(is_faint & (found.verdict > 0) & (scale < 0.1)[:, None], np.full_like(scale, 1e-3))
    retry(~is_faint & (found.verdict > 0) & (analytic != 0), 1e-7 * scale)

    wrong = 0
    doubtful = np.flatnonzero(found.verdict.any(1))
    mismatch = np.abs(found.numeric[doubtful] - analytic[doubtful]).max(1)
    for entry in doubtful[np.argsort(-mismatch, kind="stable")].tolist():
        columns, x = np.flatnonzero(found.verdict[entry]), point[entry : entry + 1]
        claimed = analytic[entry, columns]
        if not np.isfinite(x[0]):  # A masked logit is −inf. It can't be moved, and has no effect.
            found.numeric[entry] = found.error[entry] = 0
            found.verdict[entry, columns] = np.where(claimed == 0, Verdict.AGREES, Verdict.EDGE)
            continue
        f, claim = along(moved, entry, columns), formula and along(formula, entry, columns)
        slopes = measure(Line(f, x, scale[entry], centre[columns], claimed, epsilon, claim))
        found.adopt((entry, columns), slopes)
        wrong += Verdict.DIFFERS in slopes.verdict
        if wrong == ENOUGH:
            break
    return found


def blocks(entries: Array, size: int) -> list[Array]:
    return [entries[start : start + size] for start in range(0, len(entries), size)]


def along(moved: Moved, entry: int, columns: Array) -> Callable[[Array], Array]:
    """Some of the outputs, as a function of one input entry."""
    return lambda x: moved(entry, x[0])[columns]
