"""What a table and a figure with blanks have in common."""

from typing import Any

from chalkgrad.viz.homework import marking
from chalkgrad.viz.homework.grades import Grade
from chalkgrad.viz.homework.sheet import Sheet


class Worksheet:
    """Anything that can be made with ``blanks=``."""

    sheet: Sheet | None

    @property
    def blanks(self) -> list[str]:
        """The names of the numbers that are asked for, in the order that a list of answers has."""
        return [blank.names[0] for blank in self.sheet.blanks] if self.sheet else []

    def grade(self, answers: Any, decimals: int | None = None) -> Grade:
        """Mark a student's answers. The Grade is truthy if all are right, and prints as feedback.

        answers   a dict by name ("c", "dL/dw1") or by node, or a list in the order of ``blanks``.
                  Each is a number, a nested list, or text such as "−0.25" or "1/4".
        decimals  an answer may be one unit off in this place, plus what rounding each step to it
                  adds. By default that is 3, and a number is also right as the key prints it.

        >>> x = Value(3.0)
        >>> y = x * x
        >>> cg.trace_table(y, blanks=True).grade({"y": 9, "dy/dx": -6})
        1 of 2 right.
        First wrong step: ∂y/∂x. You wrote −6, but it is 6. You get that if the sign is flipped.
        """
        return marking.grade(self.sheet, answers, decimals)
