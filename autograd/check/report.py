"""What a gradient check found, and how it prints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from textwrap import fill
from typing import Any, Literal, TypeAlias

Status: TypeAlias = Literal["passed", "failed", "inconclusive"]

ROWS_SHOWN = 8


@dataclass(frozen=True, slots=True)
class Entry:
    """One derivative, ∂output/∂input[index], found in two ways.

    analytic     by backpropagation, or by your own formula
    numeric      by finite differences; nan where there is no slope to measure
    uncertainty  an estimate of how far `numeric` may be from the true derivative
    note         what was in the way, such as "kink"
    """

    input: str
    index: tuple[int, ...]
    output: str
    analytic: float
    numeric: float
    uncertainty: float
    status: Status
    note: str

    @property
    def relative_error(self) -> float:
        """|analytic − numeric|, as a share of the larger of the two."""
        gap = abs(self.analytic - self.numeric)
        return gap and gap / (max(abs(self.analytic), abs(self.numeric)) or 1.0)


class Entries(Sequence[Entry]):
    """A list that makes each Entry when it is asked for, since there may be millions."""

    def __init__(self, places: Sequence[int], make: Callable[[int], Entry]) -> None:
        self._places, self._make = places, make

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, at: Any) -> Any:
        places = self._places[at]
        return list(map(self._make, places)) if isinstance(at, slice) else self._make(places)


@dataclass(frozen=True, repr=False, eq=False)
class GradcheckReport:
    """The result of `gradcheck`. It is truthy only if the check passed, and prints in full.

    status    "passed", "failed" or "inconclusive"
    reason    why, in a sentence or two
    op        the name of the op whose rule is wrong, if there is one
    entries   every derivative that was compared, in the order of the inputs
    problems  those that did not pass, the failed ones first
    order     which derivatives these are: 1 for first, 2 for second
    """

    status: Status
    reason: str
    op: str | None = None
    entries: Sequence[Entry] = ()
    problems: Sequence[Entry] = ()
    order: int = 1

    def __bool__(self) -> bool:
        return self.status == "passed"

    def table(self, rows: int = ROWS_SHOWN) -> str:
        """The first few problems, or if there are none the first few entries, as aligned text."""
        entries = self.problems or self.entries
        shown = entries[:rows]
        if not self.problems and len(entries) > rows:  # Most of a Jacobian is zeros, and dull.
            shown = list(islice((x for x in islice(entries, 5000) if x.analytic), rows)) or shown
        no_index = "–" if self.status == "failed" else ""  # A failure always shows that column.
        columns = {
            "output": [x.output if x.output != "f" else "" for x in shown],
            "input": [x.input for x in shown],
            "index": [str(list(x.index)) if x.index else no_index for x in shown],
            "analytic": [f"{x.analytic + 0:.8g}" for x in shown],
            "numeric": [f"{x.numeric + 0:.8g}" for x in shown],
            "relative error": [f"{x.relative_error:.1e}" for x in shown],
            "": [x.note for x in shown],
        }
        aligned = []
        for title, cells in columns.items():
            if any(cells):
                pad = str.rjust if title in ("analytic", "numeric", "relative error") else str.ljust
                width = max(map(len, [title, *cells]))
                aligned.append([pad(cell, width) for cell in [title, *cells]])
        lines = ["  ".join(row).rstrip() for row in zip(*aligned, strict=True)]
        if len(entries) > len(shown):
            lines.append(f"… and {len(entries) - len(shown):,} more")
        return "\n".join(lines)

    def __repr__(self) -> str:
        summary = fill(f"gradcheck {self.status}: {self.reason}", 88, break_on_hyphens=False)
        return f"{summary}\n\n{self.table()}".rstrip()


class GradcheckError(AssertionError):
    """A gradient is wrong. `.report` holds the details."""

    def __init__(self, report: GradcheckReport) -> None:
        super().__init__(str(report))
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        report = self.report  # Its entries are made on demand from a graph, which can't be pickled.
        shown = report.problems[:ROWS_SHOWN]
        return type(self), (replace(report, entries=shown, problems=shown),)
