"""The command line: step through a formula, draw it, check it, or write out its gradient."""

import argparse
import io
import os
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Any, NoReturn

import chalkgrad as cg
from chalkgrad.autograd.parsing import Program, parse
from chalkgrad.autograd.parsing.grammar import FUNCTIONS
from chalkgrad.autograd.parsing.spelling import DEEPEST
from chalkgrad.autograd.parsing.tokens import LONGEST
from chalkgrad.demo_commands import add_commands
from chalkgrad.site_command import add_site_command
from chalkgrad.streams import SPELL

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[Any]

Arguments = argparse.Namespace

_EXAMPLES = {
    "step": [
        '"c = a + b; d = b + 1; e = c * d" a=2 b=1',
        '"(x + y)*z" x=-2 y=5 z=-4 -o steps.html',
        '"y = sigmoid(w*x + b); L = (y - 1)^2" w=2 x=-1 b=0.5 --by named --wrt w,b --lr 0.5',
    ],
    "draw": ['"sigmoid(w*x + b)" w=2 x=-1 b=0.5 -o neuron.svg'],
    "check": ['"ln(x1) + x1*x2 - sin(x2)" x1=2 x2=5'],
    "formula": ['"(w*x - y)^2" --wrt w --latex'],
    "table": ['"ln(x1) + x1*x2" x1=2 x2=5 --blanks -o worksheet.tex --key answers.tex'],
}
_SYNTAX = f"""\
formulas:
  Write + - * / ^ (or − × · ÷ ²) and brackets, with ; between named results. A product needs
  its sign: 2*x, not 2x. At most {LONGEST:,} characters, and brackets {DEEPEST} deep. Functions:
{fill(" ".join(sorted(FUNCTIONS)), 92, initial_indent="  ", subsequent_indent="  ")}"""


class _Parser(argparse.ArgumentParser):
    """Its errors take one line, and its help keeps the line breaks of examples."""

    def __init__(self, **settings: Any) -> None:
        settings.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        super().__init__(**settings)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see {self.prog} --help")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.errors != SPELL:
            stream.reconfigure(errors="backslashreplace")  # A file's name may not be valid UTF-8.
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
            # matplotlib before 3.10.7 calls pyparsing by old names, which no user can mend.
            warnings.filterwarnings("ignore", "", DeprecationWarning, "matplotlib|pyparsing")
            arguments = _read(sys.argv[1:] if argv is None else argv)
            code: int = arguments.run(arguments)
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # as after `| head`. Python would flush the dead pipe again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, ModuleNotFoundError) as error:
        _complain("error", error)
        return 2
    except KeyboardInterrupt:
        return 130


def _complain(kind: str, message: object) -> None:
    print(f"chalkgrad: {kind}: {' '.join(str(message).split())}", file=sys.stderr)


def _read(argv: Sequence[str]) -> Arguments:
    parser, words = _parser(), list(argv)
    if words and words[0] in _EXAMPLES:  # The space keeps "-x^2" from being taken for an option.
        words = [re.sub(r"^(?!-[oh]$|--[a-z-]*(=|$))(?=-)", " ", word) for word in words]
    arguments, extra = parser.parse_known_args(words or ["--help"])
    if "values" in arguments:  # Values may also come after an option.
        arguments.values += [word for word in extra if not word.startswith("-")]
        extra = [word for word in extra if word.startswith("-")]
    if extra:
        parser.error(f"unknown option {extra[0]}")
    return arguments


def _parser() -> _Parser:
    parser = _Parser(
        prog="chalkgrad",
        description="Differentiate a formula and show how, or teach from the demos.",
        epilog=_epilog([(name, examples[0]) for name, examples in _EXAMPLES.items()]),
    )
    parser.add_argument("--version", action="version", version=f"chalkgrad {cg.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _add_formula_commands(commands)
    add_commands(commands)
    add_site_command(commands)
    return parser


def _add_formula_commands(commands: "Commands") -> None:
    step = _command(commands, _step, "walk through the forward and backward passes")
    step.add_argument(
        "-o", "--output", metavar="FILE", help=".html, .pdf, .tex, .pptx, .gif, .svg or .png"
    )
    step.add_argument("--steps", help="which to write: forward, backward, update, or 4-9")
    step.add_argument("--seconds", type=float, default=2.0, help="for each step of a GIF")
    step.add_argument("--wrt", metavar="NAMES", help="go back to these inputs only, as in w,b")
    step.add_argument("--no-fold", action="store_true", help="show every node, however small")
    draw = _command(commands, _draw, "draw the graph with its values and gradients")
    formats = ".svg, .png, .pdf, .tex, .pptx, .dot or .mmd"
    draw.add_argument("-o", "--output", metavar="FILE", required=True, help=formats)
    draw.add_argument("--no-grads", action="store_true", help="show the forward pass only")
    for command in (step, draw):
        command.add_argument("--view", choices=["flow", "circuit"])
        command.add_argument("--theme", choices=["light", "dark", "print"], default="light")
        command.add_argument("--title", default="", help="a heading for pictures")

    _command(commands, _check, "compare the gradients with finite differences")
    formula = _command(commands, _formula, "print the gradients as formulas; needs no values")
    formula.add_argument("--wrt", metavar="NAMES", help="these inputs only, as in w,b")
    formula.add_argument("--latex", action="store_true", help="print LaTeX")

    table = _command(commands, _table, "print a trace table, or make a worksheet")
    table.add_argument("-o", "--output", metavar="FILE", help=".txt, .md or .tex")
    table.add_argument("--mode", choices=["reverse", "forward", "values"], default="reverse")
    table.add_argument("--wrt", metavar="NAMES", help="the input that varies in forward mode")
    table.add_argument("--blanks", action="store_true", help="leave the answers out")
    table.add_argument("--key", metavar="FILE", help="also write the answers to this file")
    for command, digits in ((step, 3), (draw, 3), (table, 4)):
        command.add_argument("--digits", type=int, default=digits, help="significant digits")
    for command in (step, table):
        steps = "named takes a step for each line of the formula, not for each op"
        command.add_argument("--by", choices=["op", "named"], default="op", help=steps)
        command.add_argument("--lr", type=float, help="a learning rate: also update the inputs")


def _epilog(examples: list[tuple[str, str]]) -> str:
    lines = [f"  chalkgrad {name} {example}" for name, example in examples]
    return "\n".join(["examples:", *lines, "", _SYNTAX])


def _command(commands: "Commands", run: Callable[[Arguments], int], summary: str) -> _Parser:
    name = run.__name__.lstrip("_")
    epilog = _epilog([(name, example) for example in _EXAMPLES[name]])
    description = f"{summary[0].upper()}{summary[1:]}."
    command: _Parser = commands.add_parser(
        name, help=summary, description=description, epilog=epilog
    )
    command.add_argument("formula", help="in quotes")
    command.add_argument("values", nargs="*", default=[], metavar="NAME=NUMBER", help="an input")
    command.set_defaults(run=run)
    return command


def _program(arguments: Arguments, default: float | None = None) -> Program:
    return parse(arguments.formula.strip(" "), arguments.values, default)


def _look(arguments: Arguments) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("digits", "theme", "title", "view")}


def _step(arguments: Arguments) -> int:
    from chalkgrad.viz.files.sequences import TooManyFrames
    from chalkgrad.viz.stepper import Stepper

    recording = _program(arguments).record()
    wrt = recording.named(arguments.wrt)
    options = {"by": arguments.by, "lr": arguments.lr, "fold": not arguments.no_fold}
    stepper = Stepper(recording.result, wrt, **options, **_look(arguments))
    if not arguments.output:
        if arguments.steps:
            raise ValueError("--steps picks the frames to write, so it needs -o FILE")
        stepper.play()
        return 0
    try:
        steps = _steps(arguments.steps, len(stepper))
        paths = stepper.save(arguments.output, steps, seconds=arguments.seconds)
    except TooManyFrames as error:
        raise ValueError(f"{error.problem}. Pick a range, as in --steps 1-50") from None
    print(f"wrote {paths[0]}" + f" to {paths[-1]}" * (len(paths) > 1))
    return 0


def _steps(text: str | None, count: int) -> Any:
    """Steps are numbered from 1 here, as they are on the slides."""
    if text in (None, "forward", "backward", "update"):
        return text
    if match := re.fullmatch(r"\s*(\d{1,9})(?:\s*(?:[-–:]|\.\.)\s*(\d{1,9}))?\s*", text or ""):
        first, last = int(match[1]), int(match[2] or match[1])
        if 1 <= first <= last <= count:
            return range(first - 1, last)
    raise ValueError(
        f"--steps takes forward, backward, update or a range within 1-{count}, not {text!r}"
    )


def _draw(arguments: Arguments) -> int:
    from chalkgrad.viz import draw

    result = _program(arguments).record().result
    if not arguments.no_grads:
        result.backward()
    drawing = draw(result, grads=not arguments.no_grads, **_look(arguments))
    print(f"wrote {drawing.save(arguments.output)}")
    return 0


def _check(arguments: Arguments) -> int:
    from chalkgrad.autograd.check import gradcheck

    program = _program(arguments)
    report = gradcheck(program, list(program.record().inputs.values()), raise_exception=False)
    print(report)
    return {"passed": 0, "failed": 1, "inconclusive": 3}[report.status]


def _formula(arguments: Arguments) -> int:
    from chalkgrad.viz.stepper import formula

    recording = _program(arguments, default=1.0).record(strict=False)
    for wrt in recording.named(arguments.wrt) or recording.inputs.values():
        equation = formula(recording.result, wrt).equation
        print(equation.latex if arguments.latex else equation.text)
    return 0


def _table(arguments: Arguments) -> int:
    from chalkgrad.viz.stepper import trace_table

    recording = _program(arguments).record()
    options = {name: getattr(arguments, name) for name in ("mode", "by", "lr", "blanks", "digits")}
    table = trace_table(recording.result, recording.named(arguments.wrt), **options)
    files = [os.path.realpath(file) for file in (arguments.output, arguments.key) if file]
    if len(set(files)) < len(files):
        raise ValueError("--key and -o name the same file")
    print(f"wrote {table.save(arguments.output)}" if arguments.output else table)
    if arguments.key:
        print(f"wrote {table.key.save(arguments.key)}")
    return 0
