"""Formulas as people type or paste them, read into a graph. The text is never run as Python.

Reading order: tokens, spelling, grammar, program.
"""

from chalkgrad.autograd.parsing.program import Program, parse
from chalkgrad.autograd.parsing.tokens import FormulaError

__all__ = ["FormulaError", "Program", "parse"]
