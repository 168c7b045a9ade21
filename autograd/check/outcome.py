"""All of f's derivatives beside their finite differences, from which a report is made."""

import numpy as np

from chalkgrad.autograd.check import explanations
from chalkgrad.autograd.check.comparison import Moved, compare
from chalkgrad.autograd.check.differences import TOLERANCE, Verdict, step_scale
from chalkgrad.autograd.check.replay import Replay
from chalkgrad.autograd.check.report import Entries, Entry, GradcheckReport, Status
from chalkgrad.autograd.check.subject import Subject
from chalkgrad.autograd.node import Array

_WORTH_REPLAYING = 12  # input entries


class Outcome:
    """`analytic` and `slopes` have a row for each input entry and a column for each output."""

    def __init__(
        self,
        subject: Subject,
        analytic: Array,
        epsilon: float,
        order: int = 1,
        formula: Moved | None = None,
    ) -> None:
        self.subject, self.analytic, self.epsilon, self.order = subject, analytic, epsilon, order
        self.scale = np.concatenate([step_scale(x.point) for x in subject.variables])
        shortcut = None
        if not formula and subject.point.size > _WORTH_REPLAYING:
            replay = Replay(subject)
            shortcut = replay.moved if replay.is_faithful(self.scale) else None
        self.slopes = compare(
            subject.moved,
            subject.point,
            self.scale,
            subject.centre,
            analytic,
            epsilon,
            formula,
            shortcut,
        )
        self.decimals: int | None = None  # to which `analytic` was rounded by hand

    @property
    def worst(self) -> Verdict:
        return Verdict(self.slopes.verdict.max())

    @property
    def is_exact(self) -> bool:
        """Whether all agree to six digits, rather than narrowly or by both being nearly 0."""
        gap = np.abs(self.slopes.numeric - self.analytic)
        return not self.worst and bool((gap <= TOLERANCE / 10 * np.abs(self.analytic)).all())

    def inputs_with(self, verdict: Verdict) -> list[int]:
        entries: list[int] = np.flatnonzero((self.slopes.verdict == verdict).any(1)).tolist()
        return entries

    def passed(self) -> GradcheckReport:
        by_rules = int(np.count_nonzero(self.slopes.verdict))
        return self.report(
            "passed", explanations.agreement(self.analytic.size, by_rules, self.order)
        )

    def report(self, status: Status, reason: str, op: str | None = None) -> GradcheckReport:
        verdicts = self.slopes.verdict.ravel()

        def entry(place: int) -> Entry:
            at, verdict = divmod(int(place), self.analytic.shape[1]), Verdict(verdicts[place])
            output, index = self.subject.output_at(at[1])
            unclear: Status = status if verdict == Verdict.DIFFERS else "inconclusive"
            analytic, numeric = float(self.analytic[at]), float(self.slopes.numeric[at])
            is_apart = abs(analytic - numeric) > TOLERANCE * abs(analytic)
            is_flat = not verdict and is_apart and self.decimals is None
            return Entry(
                *self.subject.input_at(at[0]),
                output=f"{output}{list(index) or ''}",
                analytic=analytic,
                numeric=numeric,
                uncertainty=float(self.slopes.error[at]),
                status="passed" if verdict <= Verdict.BY_RULES else unclear,
                note="both are nearly 0" if is_flat else explanations.NOTES.get(verdict, ""),
            )

        entries = Entries(range(verdicts.size), entry)
        if status == "passed":
            return GradcheckReport(status, reason, op, entries, (), self.order)
        places = np.flatnonzero(verdicts > Verdict.BY_RULES)
        problems = Entries(places[np.argsort(-verdicts[places], kind="stable")].tolist(), entry)
        return GradcheckReport(status, reason, op, entries, problems, self.order)
