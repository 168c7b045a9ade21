"""Check gradients against finite differences.

Reading order: variables, subject, differences, ladder, comparison, rules, replay, checking.
"""

from chalkgrad.autograd.check.checking import gradcheck
from chalkgrad.autograd.check.curve import ErrorCurve, error_curve
from chalkgrad.autograd.check.report import Entry, GradcheckError, GradcheckReport

__all__ = ["Entry", "ErrorCurve", "GradcheckError", "GradcheckReport", "error_curve", "gradcheck"]
