"""Check gradients against finite differences.

Reading order: inspection, variables and subject set f up; differences, ladder and comparison
measure it; rules and replay find a cause; outcome and checking reach the verdict; by_hand and
rounded read and mark a student's answer.
"""

from chalkgrad.autograd.check.checking import gradcheck
from chalkgrad.autograd.check.curve import ErrorCurve, error_curve
from chalkgrad.autograd.check.report import Entry, GradcheckError, GradcheckReport

__all__ = ["Entry", "ErrorCurve", "GradcheckError", "GradcheckReport", "error_curve", "gradcheck"]
