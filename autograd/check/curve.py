"""How the error of a finite difference depends on its step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkgrad.autograd.check.by_hand import as_jacobian, formula_of
from chalkgrad.autograd.check.checking import why_uncheckable
from chalkgrad.autograd.check.differences import EPSILON
from chalkgrad.autograd.check.outcome import Outcome
from chalkgrad.autograd.check.subject import Subject, exploring
from chalkgrad.autograd.check.variables import Inputs
from chalkgrad.autograd.node import Array


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """The relative error of two finite differences at each step, for one input entry.

    forward  of (f(x + h) − f(x)) / h, which falls as h until rounding takes over
    central  of (f(x + h) − f(x − h)) / 2h, which falls as h²

    An error is nan where a step leaves f's domain. Where the derivative is 0 it is absolute.
    """

    input: str
    index: tuple[int, ...]
    steps: Array
    forward: Array
    central: Array


def error_curve(
    f: Callable[..., Any], inputs: Any, steps: Any = None, *, gradient: Any = None
) -> ErrorCurve:
    """The error of finite differences at each step size, as an ErrorCurve for one input entry.

    That is the entry whose derivative agrees least, or where all agree, the one with the largest
    derivative. `steps` are the sizes to try, by default from 10⁻¹⁵ to 1 times the input's size. The
    other arguments are `gradcheck`'s. On logarithmic axes, a right gradient gives a V, and a wrong
    one levels off at the size of its mistake.
    """
    given = Inputs(f, inputs)
    with exploring(), given.borrowed():
        subject = Subject(given.bind(f, gradient is not None), given.variables)
        if reason := why_uncheckable(subject):
            raise ValueError(reason)
        if gradient is None:
            analytic = subject.jacobian()
        else:
            analytic = as_jacobian(formula_of(gradient, given)(), subject)
        outcome = Outcome(subject, analytic, EPSILON)
        suspects = outcome.inputs_with(outcome.worst)
        entry = max(suspects, key=lambda i: np.linalg.norm(analytic[i]))

        x, slope = subject.point[entry], analytic[entry]
        steps = outcome.scale[entry] * np.logspace(-15, 0, 61) if steps is None else steps
        steps = np.array(steps, float, ndmin=1)
        if steps.ndim > 1 or not steps.size or not (steps > 0).all():
            raise ValueError("steps must be a list of positive numbers")
        h = steps[:, None]
        above, below = (np.array([subject.moved(entry, x + s) for s in d]) for d in (steps, -steps))
        forward, central = (
            np.linalg.norm(numeric - slope, axis=1) / (np.linalg.norm(slope) or 1.0)
            for numeric in ((above - subject.centre) / h, (above - below) / (2 * h))
        )
    return ErrorCurve(*subject.input_at(entry), steps, forward, central)
