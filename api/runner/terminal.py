"""A demo in the terminal: the list, the steps with pauses between them, and a REPL afterwards."""

import code
import sys
from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import Any

from rich.console import Console
from rich.syntax import Syntax

import chalkgrad as cg
from chalkgrad.runner.lectures import LECTURES, NAMES, find, lecture_of
from chalkgrad.runner.performance import Outcome, Performance
from chalkgrad.runner.script import Script, Step
from chalkgrad.viz.formula.markup import plain

_WIDEST = 100


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, as if the demo had failed


def _console() -> Console:
    console = _Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDEST) if console.is_terminal else _WIDEST
    return console


def list_demos() -> None:
    console, width = _console(), max(map(len, NAMES))
    for lecture in LECTURES:
        console.print(lecture.title, style="bold")
        console.print(lecture.credit, style="dim")
        for name in lecture.demos:
            console.print(f"  {name:{width}}  {find(name).title}")
        console.print()
    console.print("Run one with: chalkgrad demo NAME [-o DIR] [-i]")


def present(script: Script, folder: Path | None) -> dict[str, Any]:
    """Run the steps, writing figures to the folder if there is one, and return the variables."""
    console = _console()
    is_watched = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    console.print(plain(script.title), style="bold")
    if lecture := lecture_of(script):
        console.print(lecture.credit, style="dim")
    performance = Performance(script)
    for number, step in enumerate(script.steps, 1):
        if is_watched and number > 1 and not _goes_on("Enter for the next step"):
            break
        _introduce(console, step, f"{number}/{len(script.steps)}")
        outcome = performance.run(step)
        if outcome.printed:
            print(outcome.printed)
        if outcome.figure is not None:
            console.print(_deliver(outcome, folder), style="dim", soft_wrap=True)
        if isinstance(outcome.figure, cg.Stepper):
            if is_watched and not _goes_on("Enter to step through it"):
                break
            outcome.figure.play()
    return performance.variables


def _introduce(console: Console, step: Step, place: str) -> None:
    console.print(f"\n{place}  {plain(step.title)}", style="bold cyan")
    if step.caption:
        console.print(plain(step.caption))
    if step.is_text:
        return
    listing = indent(step.code.strip("\n"), "    ")
    coloured = Syntax(listing, "python", theme="ansi_dark").highlight(listing)
    console.print()
    console.print(coloured, soft_wrap=True)


def _deliver(outcome: Outcome, folder: Path | None) -> str:
    if folder is None:
        return f"figure {outcome.step.name}: add -o DIR to write it"
    paths = [drawing.save(folder / name) for name, drawing in outcome.drawings().items()]
    return f"wrote {paths[0]}" + f" to {paths[-1].name}" * (len(paths) > 1)


def _goes_on(prompt: str) -> bool:
    try:
        return not input(f"\n[{prompt}, q to stop] ").strip().lower().startswith("q")
    except EOFError:
        print()
        return False


def explore(variables: dict[str, Any]) -> None:
    """A Python prompt that has the demo's variables."""
    with suppress(ImportError):  # Windows has no readline.
        import readline
        from rlcompleter import Completer

        readline.set_completer(Completer(variables).complete)
        readline.parse_and_bind("tab: complete")
    names = ", ".join(name for name in variables if not name.startswith("_"))
    code.interact(f"\nPython, with the demo's variables: {names}", local=variables, exitmsg="")
