"""The two passes, explained: step by step, as one formula, and as a table.

Reading order:

- the numbers and names: passes, naming, updates
- what a step says: step, rule_recording, written_rules, array_working, explanations
- the ways to divide a computation into steps: walk, by_edge, loops, named_lines, by_line,
  by_entry/, network/
- what users call: arguments, choosing, stepper, terminal
- a step as a slide: body, slides, step_schematics, close_ups, captions, frames
- everything at once: formulas, trace_tables, table_formats, table_sheets, typeset_slides
"""

from chalkgrad.viz.stepper.formulas import Formula, formula
from chalkgrad.viz.stepper.step import Step
from chalkgrad.viz.stepper.stepper import Stepper
from chalkgrad.viz.stepper.table_formats import TraceTable
from chalkgrad.viz.stepper.trace_tables import trace_table

__all__ = ["Formula", "Step", "Stepper", "TraceTable", "formula", "trace_table"]
