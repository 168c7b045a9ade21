"""Running a script one step at a time, and keeping what each step prints and draws."""

import ast
import io
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import chalkgrad as cg
from chalkgrad.demos.runner.lectures import lecture_of
from chalkgrad.demos.runner.script import Script, Step


class StepError(Exception):
    """A script's own code failed. The cause is its error, and the note is what it had printed."""


@dataclass(frozen=True)
class Outcome:
    step: Step
    printed: str
    figure: Any  # a Drawing, a list of them, a Stepper, or None

    def drawings(self) -> dict[str, "cg.Drawing"]:
        """Each picture under the name of its file. Frames are numbered from 01."""
        if isinstance(self.figure, cg.Drawing):
            return {f"{self.step.name}.svg": self.figure}
        frames = self.figure.frames() if isinstance(self.figure, cg.Stepper) else self.figure or []
        return {f"{self.step.name}-{i:02}.svg": frame for i, frame in enumerate(frames, 1)}


class Performance:
    """One run of a script. Its steps share `variables`, as a notebook's cells do."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.variables: dict[str, Any] = {"__name__": "__main__", "__file__": str(script.path)}
        if not lecture_of(script):  # As under `python lesson.py`, it can import its neighbours.
            sys.path.insert(0, str(script.path.resolve().parent))
        self._evaluate(script.setup)

    def run(self, step: Step) -> Outcome:
        with redirect_stdout(io.StringIO()) as printed:
            try:
                last = self._evaluate(step)
            except StepError as error:
                error.add_note(printed.getvalue().rstrip())
                raise
            if last is not None and not _is_figure(last):
                print(last)
        return Outcome(step, printed.getvalue().rstrip(), last if _is_figure(last) else None)

    def _evaluate(self, step: Step) -> object:
        """Run the code, and return the value of its last statement if that is an expression."""
        file = str(self.script.path)
        tree = ast.parse("\n" * (step.line - 1) + step.code, file)
        last: ast.expr = ast.Constant(None, lineno=step.line, col_offset=0)
        if tree.body and isinstance(statement := tree.body[-1], ast.Expr):
            last, tree.body = statement.value, tree.body[:-1]
        try:
            exec(compile(tree, file, "exec"), self.variables)
            return eval(compile(ast.Expression(last), file, "eval"), self.variables)
        except Exception as error:
            raise StepError(f"the step {step.name} of {file} failed") from error


def _is_figure(value: object) -> bool:
    if isinstance(value, list) and value:
        return all(isinstance(frame, cg.Drawing) for frame in value)
    return isinstance(value, cg.Drawing | cg.Stepper)
