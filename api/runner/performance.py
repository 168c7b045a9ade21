"""Running a script one step at a time, and keeping what each step prints and draws."""

import ast
import io
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from rich.text import Text

import chalkgrad as cg
from chalkgrad.runner.lectures import lecture_of
from chalkgrad.runner.script import Script, Step
from chalkgrad.viz.files.sequences import MOST_FRAMES, FrameSequence


class StepError(Exception):
    """A script's own code failed. The cause is its error, and the note is what it had printed."""


@dataclass(frozen=True)
class Outcome:
    step: Step
    printed: str
    figure: Any  # a Drawing, a list of them, a Stepper, an Animation, or None

    def drawings(self) -> dict[str, "cg.Drawing"]:
        """Each picture under the name of its file. Frames are numbered from 01."""
        name = self.step.name
        if isinstance(self.figure, cg.Drawing):
            return {f"{name}.svg": self.figure}
        if self.figure is not None and len(self.figure) > MOST_FRAMES:
            raise ValueError(
                f"the step {name} has {len(self.figure):,} frames, and the limit is {MOST_FRAMES}; "
                "end it with some of them, as in .frames(range(50))"
            )
        frames = [] if self.figure is None else _frames(self.figure)
        return {f"{name}-{i:02}.svg": frame for i, frame in enumerate(frames, 1)}


class Performance:
    """One run of a script. Its steps share `variables`, as a notebook's cells do."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self._file, self._folder = str(script.path.absolute()), os.getcwd()
        self.variables: dict[str, Any] = {"__name__": "__main__", "__file__": self._file}
        if not lecture_of(script):  # As under `python lesson.py`, it can import its neighbours.
            sys.path.insert(0, str(script.path.resolve().parent))
        self._evaluate(script.setup)

    def run(self, step: Step) -> Outcome:
        earlier = _pyplot_numbers()
        with redirect_stdout(io.StringIO()) as printed:
            try:
                last = self._evaluate(step)
            except StepError as error:
                error.add_note(_as_shown(printed.getvalue()))
                raise
            figure = _figure_in(last)
            opened = [_take_from_pyplot(n) for n in _pyplot_numbers() if n not in earlier]
            if figure is None and last is not None and not (opened and _holds_artist(last)):
                print(last)
        figure = _figure_in(opened) if figure is None else figure
        return Outcome(step, _as_shown(printed.getvalue()), figure)

    def _evaluate(self, step: Step) -> object:
        """Run the code, and return the value of its last statement if that is an expression."""
        file, flags = self._file, self.script.future_flags
        tree = ast.parse("\n" * (step.line - 1) + step.code, file)
        last: ast.expr = ast.Constant(None, lineno=step.line, col_offset=0)
        if tree.body and isinstance(statement := tree.body[-1], ast.Expr):
            last, tree.body = statement.value, tree.body[:-1]
        place = f"the step {step.name} of {self.script.path}"
        try:
            with self._as_its_own_program():
                exec(compile(tree, file, "exec", flags), self.variables)
                return eval(compile(ast.Expression(last), file, "eval", flags), self.variables)
        except SystemExit as stop:
            call = "sys.exit()" if stop.code is None else f"sys.exit({stop.code!r})"
            raise ValueError(f"{place} called {call}; a lesson must run to its end") from None
        except Exception as error:
            raise StepError(f"{place} failed") from error

    @contextmanager
    def _as_its_own_program(self) -> Iterator[None]:
        """The script has its own arguments and working folder, so `os.chdir` can't move ours."""
        arguments, sys.argv = sys.argv, [self._file]
        try:
            with chdir(self._folder):
                yield
                self._folder = os.getcwd()
        finally:
            sys.argv = arguments


def _as_shown(printed: str) -> str:
    """What a terminal would be left showing, without colours or overwritten progress lines."""
    lines = (Text.from_ansi(line.rstrip("\r")).plain for line in printed.split("\n"))
    return "\n".join(line.expandtabs().rstrip() for line in lines).strip("\n")


def _pyplot_numbers() -> list[int]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return pyplot.get_fignums() if pyplot else []


def _take_from_pyplot(number: int) -> Figure:
    """As in a notebook, what a step draws with pyplot is shown, and the next starts afresh."""
    from matplotlib import pyplot

    figure = pyplot.figure(number)
    pyplot.close(figure)
    return figure


def _holds_artist(value: object) -> bool:
    """Whether this is what a call such as `plt.hist` returns, which nobody wants printed."""
    parts = list(value.values()) if isinstance(value, dict) else value
    if isinstance(parts, list | tuple):
        return any(map(_holds_artist, parts))
    return isinstance(value, Artist)


def _figure_in(value: object) -> Any:
    """The value as an outcome's figure, or None if it is not one."""
    if isinstance(value, cg.Drawing | FrameSequence):
        return value
    if isinstance(value, Artist):  # A figure, or a part of one, as `ax.set_title` returns.
        return cg.animate([value.figure.figure])[0] if value.figure else None
    if not isinstance(value, list | tuple) or not value:
        return None
    if all(isinstance(part, Artist) and part.figure for part in value):  # as `ax.plot` returns
        value = list(dict.fromkeys(part.figure.figure for part in value))
        if len(value) == 1:
            return _figure_in(value[0])
    parts = [_figure_in(part) for part in value]
    if any(part is None for part in parts):
        return None
    return [frame for part in parts for frame in _frames(part)]


def _frames(figure: Any) -> list["cg.Drawing"]:
    if isinstance(figure, FrameSequence):
        return figure.frames()
    return figure if isinstance(figure, list) else [figure]
