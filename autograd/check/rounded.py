"""Mark numbers that were rounded by hand, to one unit in the last place."""

from typing import Any

import numpy as np

from chalkgrad.autograd.check.differences import EPSILON, Verdict
from chalkgrad.autograd.check.outcome import Outcome
from chalkgrad.autograd.check.subject import Subject
from chalkgrad.autograd.node import Array

MOST_DECIMALS = 8  # Finite differences can't vouch for more.


def check_decimals(decimals: Any) -> None:
    is_whole = isinstance(decimals, int | np.integer) and not isinstance(decimals, bool)
    if not (is_whole and 0 <= decimals <= MOST_DECIMALS):
        raise ValueError(
            f"decimals must be a whole number from 0 to {MOST_DECIMALS}, not {decimals!r}"
        )


def within_a_unit(answer: Any, right: Any, decimals: int, doubt: Any = 0.0) -> Array:
    """For each entry, whether it is at most one unit in the last place from the right number."""
    unit = 1.000001 * 10.0**-decimals  # In binary, 0.251 − 0.25 is a little over 0.001.
    return np.asarray(np.isclose(answer, right, rtol=1e-12, atol=unit + doubt, equal_nan=True))


def marked(subject: Subject, claimed: Array, decimals: int) -> Outcome:
    """A rounded number never matches closely, so the slopes are first measured without it."""
    estimate = Outcome(subject, np.zeros_like(claimed), EPSILON).slopes.numeric
    estimate = np.where(np.isfinite(estimate) & (np.abs(estimate) > 1e-9), estimate, 0.0)
    outcome = Outcome(subject, estimate, EPSILON)
    slopes, unit = outcome.slopes, 10.0**-decimals
    is_measured = np.isin(slopes.verdict, (Verdict.AGREES, Verdict.UNMEASURED, Verdict.DIFFERS))
    is_measured |= (slopes.verdict == Verdict.BLURRED) & (slopes.error < unit / 10)
    doubt = np.fmin(slopes.error, unit / 10) + np.nan_to_num(1e-9 * np.abs(slopes.numeric))
    is_right = within_a_unit(claimed, slopes.numeric, decimals, doubt) & np.isfinite(claimed)
    slopes.verdict[is_measured] = np.where(is_right, Verdict.AGREES, Verdict.DIFFERS)[is_measured]
    # An estimate of 0 can stand at a kink such as that of |x|. The answer itself then shows it up.
    if (is_unsure := is_measured & ~is_right & (estimate == 0) & (slopes.error > unit)).any():
        again = Outcome(subject, np.where(is_unsure, claimed, estimate), EPSILON)
        slopes.adopt(is_unsure, again.slopes, is_unsure)
    outcome.analytic, outcome.decimals = claimed, decimals
    return outcome


def hint(claimed: Array, right: Array, decimals: int) -> str:
    """A simple change that turns the right numbers into the wrong ones, if there is one."""
    changes = {
        "The sign is flipped.": -right,
        "That is half the true value.": right / 2,
        "That is twice the true value.": right * 2,
        **{f"It is rounded to {places(d)}.": np.round(right, d) for d in range(1, decimals)},
    }
    fitting = (text for text, x in changes.items() if within_a_unit(claimed, x, decimals).all())
    return next(fitting, "")


def places(decimals: int) -> str:
    return f"{decimals} decimal{'s' * (decimals != 1)}"
