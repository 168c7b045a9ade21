"""Check gradients against finite differences.

Start with differences.py, which has the idea. The rest makes its verdict safe to trust.

inspection, variables, subject  turn f into a function of one flat vector
differences, comparison         measure each slope at one step, and at a few more if in doubt
ladder                          measures a slope that is still in doubt at every step size
rules, replay                   find the cause of a mismatch: a wrong rule, or an unrecorded step
outcome, checking               reach the verdict
explanations, report            put it into words
by_hand, rounded                read and mark a student's answer
curve                           gives the error against the step size, to plot
"""

from chalkgrad.autograd.check.checking import gradcheck
from chalkgrad.autograd.check.curve import ErrorCurve, error_curve
from chalkgrad.autograd.check.report import Entry, GradcheckError, GradcheckReport

__all__ = ["Entry", "ErrorCurve", "GradcheckError", "GradcheckReport", "error_curve", "gradcheck"]
