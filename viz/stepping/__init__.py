"""The two passes, explained: step by step, as one formula, and as a table.

Reading order: passes, naming, expressions, algebra, symbolic, rules, worked, explain, step,
stepper. Then screen; sheets, frames and exports; formulas and tables.
"""

from chalkgrad.viz.stepping.formulas import Formula, formula
from chalkgrad.viz.stepping.step import Step
from chalkgrad.viz.stepping.stepper import Stepper
from chalkgrad.viz.stepping.table_formats import TraceTable
from chalkgrad.viz.stepping.tables import trace_table

__all__ = ["Formula", "Step", "Stepper", "TraceTable", "formula", "trace_table"]
