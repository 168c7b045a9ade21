"""Decide for each answer whether it is right, follows from an earlier mistake, or is a new one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np

from chalkgrad.autograd.check.rounded import check_decimals, within_a_unit
from chalkgrad.autograd.check.subject import exploring
from chalkgrad.autograd.node import Array
from chalkgrad.autograd.op import Elementwise
from chalkgrad.viz.formula.terms import format_shape
from chalkgrad.viz.homework.grades import Grade, Mark, Status
from chalkgrad.viz.homework.sheet import Blank, Quantity, Sheet
from chalkgrad.viz.homework.slips import slips, tested
from chalkgrad.viz.homework.submissions import Submission
from chalkgrad.viz.homework.working import EXACT, Change, Habits, Working, as_printed, rounded
from chalkgrad.viz.homework.written_numbers import UnreadableError, read

_DECIMALS = 3
_LARGEST_SHIFT = 200  # units by which rounding one number is taken to move a result
_MOST_ROUNDINGS = 60  # in one step
_MOST_SLIPS_SAID = 2


def grade(sheet: Sheet | None, answers: Any, decimals: int | None = None) -> Grade:
    if sheet is None or not sheet.blanks:
        raise ValueError("there are no blanks to mark; make the worksheet with blanks=True")
    if decimals is not None:
        check_decimals(decimals)
    submission = Submission(sheet, answers)
    with exploring():
        marks = _Marker(sheet, submission, decimals).marks()
    first = next((x for x in marks.values() if x.status in ("wrong", "unreadable")), None)
    in_place = tuple(marks[blank] for blank in sheet.blanks)
    decimals = _DECIMALS if decimals is None else decimals
    return Grade(in_place, first, tuple(submission.notes), decimals)


class _Marker:
    def __init__(self, sheet: Sheet, submission: Submission, decimals: int | None) -> None:
        self.sheet = sheet
        self.takes_key = decimals is None  # whether a number is also right as the key prints it
        self.decimals = _DECIMALS if decimals is None else int(decimals)
        self.answers: dict[Blank, Array] = {}
        self.unreadable: dict[Blank, str] = {}
        for blank, written in submission.answers.items():
            try:
                self.answers[blank] = _one_answer(written, sheet.answer(blank).shape)
            except UnreadableError as error:
                self.unreadable[blank] = str(error)
        fitting = {b: x for b, x in self.answers.items() if x.shape == sheet.answer(b).shape}
        self.working = Working(sheet, fitting)
        self.mistakes: dict[Quantity, str] = {}  # the name of each wrong answer so far
        self.has_drifted = False  # whether an answer so far is not the key's, rounded

    def marks(self) -> dict[Blank, Mark]:
        """The marks in the order of working."""
        marks = {}
        for blank in sorted(self.sheet.blanks, key=lambda x: self.working.order(x.quantity)):
            status, comment, found = self._judge(blank)
            answer, right = self.answers.get(blank), self.sheet.answer(blank)
            if status in ("wrong", "follows") and blank.quantity in self.working.written:
                self.mistakes[blank.quantity] = blank.names[0]
            if answer is not None and answer.shape == right.shape:
                half_a_unit = 0.5001 / 10**self.decimals
                self.has_drifted |= bool((np.abs(answer - right) > half_a_unit).any())
            written = None if answer is None else answer.tolist()
            marks[blank] = Mark(blank.names[0], status, written, right.tolist(), found, comment)
        return marks

    def _judge(self, blank: Blank) -> tuple[Status, str, tuple[str, ...]]:
        """The verdict, a comment for the student, and the names of the likely slips."""
        if blank in self.unreadable:
            return "unreadable", self.unreadable[blank], ()
        if blank not in self.answers:
            return "missing", "", ()
        answer, right = self.answers[blank], self.sheet.answer(blank)
        if answer.shape != right.shape:
            comment = f"It should be {_size(right)}, not {_size(answer)}."
            if answer.T.shape == right.shape and self._judge_numbers(blank, answer.T)[0] != "wrong":
                return "wrong", f"{comment} It is transposed.", ("transpose",)
            return "wrong", comment, ()
        status, comment = self._judge_numbers(blank, answer)
        if status != "wrong":
            return status, comment, ()
        found = self._slips_that_give(blank, answer)
        if found:
            comment = f"You get that if {', or if '.join([*found.values()][:_MOST_SLIPS_SAID])}."
        elif answer.size > 1:
            wrong = np.argwhere(~within_a_unit(answer, right, self.decimals)) + 1
            comment = f"Look first at {_place(wrong[0])}."
        return "wrong", comment, tuple(found)

    def _slips_that_give(self, blank: Blank, answer: Array) -> dict[str, str]:
        """The name and the words of each kind of slip that leads to this answer."""
        found: dict[str, str] = {}
        for slip in slips(self.working, blank.quantity, self.decimals):
            results = (blank.part_of(x) for x in tested(slip, self.decimals))
            if slip.name not in found and any(self._matches(answer, x) for x in results):
                found[slip.name] = slip.words
        return found

    def _judge_numbers(self, blank: Blank, answer: Array) -> tuple[Status, str]:
        right, target = self.sheet.answer(blank), blank.quantity
        is_right = within_a_unit(answer, right, self.decimals)
        if self.takes_key:
            is_right = is_right | (answer == as_printed(right, self.sheet.digits))
        if is_right.all():
            return "right", ""
        known, worked = self.working.step(target)
        earlier = [x for x in [*known, *worked[:-1]] if x in self.mistakes]
        mended = {x: self.sheet.numbers[x] for x in earlier}  # the right numbers in their place
        if self._is_within_rounding(blank, answer, mended):
            return "right", "It differs from the key only by rounding on the way."
        if earlier and self._is_within_rounding(blank, answer, {}):
            causes = [x for x in earlier if self._matters(blank, x)] or earlier
            names = " and ".join(self.mistakes[x] for x in causes)
            return "follows", f"It follows correctly from your {names}."
        return "wrong", ""

    def _is_within_rounding(self, blank: Blank, answer: Array, mended: dict[Quantity, Any]) -> bool:
        """Whether the step gives this answer, under any way of rounding to the decimals."""
        redo, d = partial(self.working.redo, blank.quantity), self.decimals
        for results, slopes, reads_print in product((None, d), (None, d), (False, True)):
            habits = Habits(results, slopes, None, reads_print)
            if self._matches(answer, blank.part_of(redo(habits, Change(mended)))):
                return True
        for habits in (EXACT, Habits(reads_print=True), Habits(reuses_output=False)):
            low, high = self._span(blank, habits, mended)
            if self._matches(answer, np.clip(answer, low, high)):
                return True
        return self._matches(answer, blank.part_of(redo(Habits(d, d, d), Change(mended))))

    def _span(
        self, blank: Blank, habits: Habits, mended: dict[Quantity, Any]
    ) -> tuple[Array, Array]:
        """How low and how high the step can come out, if any of its numbers may be rounded."""
        redo = partial(self.working.redo, blank.quantity, habits)
        centre = blank.part_of(redo(Change(mended)))
        low, high = centre.copy(), centre.copy()
        for change, is_either_way in islice(self._roundings(blank, mended), _MOST_ROUNDINGS):
            moved = redo(replace(change, numbers={**change.numbers, **mended}))
            shift = np.nan_to_num(blank.part_of(moved) - centre)
            # So large a shift is a jump across a kink, and what lies between is no answer.
            shift = np.where(np.abs(shift) < _LARGEST_SHIFT * 10.0**-self.decimals, shift, 0.0)
            low += -np.abs(shift) if is_either_way else np.minimum(shift, 0)
            high += np.abs(shift) if is_either_way else np.maximum(shift, 0)
        return low, high

    def _roundings(
        self, blank: Blank, mended: dict[Quantity, Any]
    ) -> Iterator[tuple[Change, bool]]:
        """Each number of the step moved as far as rounding can, and whether that is either way."""
        working, half = self.working, 10.0**-self.decimals / 2
        known, worked = working.step(blank.quantity)

        def nudged(x: Any) -> Any:
            return x + half * ~np.isclose(x, rounded(x, self.decimals), rtol=1e-12, atol=1e-15)

        # A calculator may have kept digits that were not written down. While every answer is the
        # key's, those are the key's digits too.
        for x in (x for x in known if x in working.written and x not in mended):
            written, true = working.start(x), self.sheet.numbers[x]
            moved = written + half * (written != true) if self.has_drifted else true
            yield Change({x: moved}), self.has_drifted
        for x in reversed(worked):
            if x != blank.quantity:
                yield Change({x: nudged(working.redo(x, change=Change(mended)))}), True
            for via, position, _ in working.links(x):
                if isinstance(via.op, Elementwise):
                    rule = {(id(via), position): lambda link: link.share(nudged(link.slope))}
                    yield Change(shares=rule), True

    def _matters(self, blank: Blank, mistake: Quantity) -> bool:
        """Whether putting an earlier mistake right would change this answer."""
        mended = Change({mistake: self.sheet.numbers[mistake]})
        redone = self.working.redo(blank.quantity), self.working.redo(blank.quantity, change=mended)
        return not np.array_equal(blank.part_of(redone[0]), blank.part_of(redone[1]))

    def _matches(self, answer: Array, result: Array) -> bool:
        return bool((within_a_unit(answer, result, self.decimals) & np.isfinite(result)).all())


def _one_answer(written: list[Any], shape: tuple[int, ...]) -> Array:
    first, *others = (read(answer, shape) for answer in written)
    if not all(np.array_equal(first, other) for other in others):
        raise UnreadableError("It was given two different answers.")
    return first


def _place(index: Array) -> str:
    if len(index) == 2:
        return f"row {index[0]}, column {index[1]}"
    return f"entry {', '.join(map(str, index))}"


def _size(array: Array) -> str:
    if array.ndim > 1:
        return format_shape(array.shape)
    return f"{array.size} numbers" if array.size != 1 else "one number"
