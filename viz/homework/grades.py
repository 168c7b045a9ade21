"""The marks of a worksheet, and the feedback that they print as."""

from dataclasses import dataclass
from textwrap import fill
from typing import Any, Literal, TypeAlias

import numpy as np

Status: TypeAlias = Literal["right", "wrong", "follows", "missing", "unreadable"]

_WIDTH, _MOST_ENTRIES, _MOST_LISTED = 88, 16, 12


@dataclass(frozen=True)
class Mark:
    """The verdict on one blank. It is truthy if the answer is right.

    name      the blank, such as "∂L/∂w₁"
    status    "right", "wrong", "follows" (correctly, from an earlier mistake), "missing" or
              "unreadable"
    answer    the student's number or nested list, or None
    expected  the right one
    slips     the names of the slips that give this answer, the likeliest first
    comment   a sentence for the student, which never holds the right number
    """

    name: str
    status: Status
    answer: Any
    expected: Any
    slips: tuple[str, ...] = ()
    comment: str = ""

    def __bool__(self) -> bool:
        return self.status == "right"


@dataclass(frozen=True, repr=False)
class Grade:
    """What a worksheet's ``grade`` returns. It is truthy if all is right, and prints as feedback.

    marks          a ``Mark`` for each blank, in the order of the blanks; also ``grade[name]``
    first_mistake  the first that is wrong or unreadable, in the order of working, or None
    notes          sentences about answers that fit no blank
    decimals       the number of decimal places to which the answers were marked
    """

    marks: tuple[Mark, ...]
    first_mistake: Mark | None
    notes: tuple[str, ...]
    decimals: int

    def __bool__(self) -> bool:
        return all(self.marks)

    def __getitem__(self, name: str) -> Mark:
        for mark in self.marks:
            if mark.name == name:
                return mark
        raise KeyError(f"{name!r} is not one of {', '.join(x.name for x in self.marks):.200}")

    @property
    def score(self) -> float:
        """The share of the blanks that are right, from 0 to 1."""
        return sum(map(bool, self.marks)) / len(self.marks)

    @property
    def method_score(self) -> float:
        """The share of the blanks that are right, or follow correctly from an earlier mistake."""
        return sum(mark.status in ("right", "follows") for mark in self.marks) / len(self.marks)

    def feedback(self, show_answers: bool = True) -> str:
        """Text for the student: the score, the first wrong step, and then the other mistakes.

        ``show_answers=False`` leaves out the right numbers.
        """
        lines = [f"{sum(map(bool, self.marks))} of {len(self.marks)} right."]
        first = self.first_mistake
        if first is not None:
            lines.append(f"First wrong step: {self._said(first, show_answers)}")
        for mark in self.marks:
            if mark is not first and mark.status in ("wrong", "unreadable"):
                lines.append(f"Another mistake: {self._said(mark, show_answers)}")
        headings = {
            "follows": "Correctly worked from an earlier mistake",
            "missing": "Not answered",
        }
        for status, heading in headings.items():
            if names := [mark.name for mark in self.marks if mark.status == status]:
                more = f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
                lines.append(f"{heading}: {', '.join(names[:_MOST_LISTED])}{more}.")
        return "\n".join(
            fill(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
            for line in [*lines, *self.notes]
        )

    def _said(self, mark: Mark, show_answers: bool) -> str:
        if mark.answer is None:
            return f"{mark.name}. {mark.comment}"
        right = _written(mark.expected, self.decimals) if show_answers else ""
        right = f", but it is {right}" if right else ""
        answer = _written(mark.answer, self.decimals + 3)
        wrote = f" You wrote {answer}{right}." if answer else ""
        return f"{mark.name}.{wrote} {mark.comment}".rstrip()

    def __repr__(self) -> str:
        return self.feedback()


def _written(x: Any, decimals: int) -> str:
    """A number or a small array, or "" for a large one."""
    if np.size(x) > _MOST_ENTRIES:
        return ""
    if isinstance(x, list):
        return f"[{', '.join(_written(entry, decimals) for entry in x)}]"
    return f"{round(x, decimals):z.15g}".replace("-", "−")
