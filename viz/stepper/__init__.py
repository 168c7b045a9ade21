"""The two passes, explained: step by step, as one formula, and as a table.

Reading order: passes and naming; expressions, algebra, twins and reading; rules, worked, explain,
step and stepper. Then screen; schematics, captions, frames and exports; formulas and tables.
"""

from chalkgrad.viz.stepper.formulas import Formula, formula
from chalkgrad.viz.stepper.step import Step
from chalkgrad.viz.stepper.stepper import Stepper
from chalkgrad.viz.stepper.table_formats import TraceTable
from chalkgrad.viz.stepper.tables import trace_table

__all__ = ["Formula", "Step", "Stepper", "TraceTable", "formula", "trace_table"]
