"""The two passes, explained: step by step, as one formula, and as a table.

Reading order: passes and naming; expressions, algebra, twins and reading; rules, worked, explain,
step and stepper. Then screen; sheets, captions, frames and exports; formulas and tables.
"""

from chalkgrad.viz.stepping.formulas import Formula, formula
from chalkgrad.viz.stepping.step import Step
from chalkgrad.viz.stepping.stepper import Stepper
from chalkgrad.viz.stepping.table_formats import TraceTable
from chalkgrad.viz.stepping.tables import trace_table

__all__ = ["Formula", "Step", "Stepper", "TraceTable", "formula", "trace_table"]
