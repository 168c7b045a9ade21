"""Reading a demo: its title, and the steps between its `# %%` lines."""

import __future__

import ast
import re
import tokenize
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise, takewhile
from pathlib import Path

_HEADING = re.compile(
    r"# ?%%\s*(?:\[markdown\]\s*)?(?:(?P<name>[a-z0-9][a-z0-9_-]*):(?:\s+|$))?(?P<title>.*)"
)
LIST_ITEM = re.compile(r"([-*•]|\d{1,2}\.) ")


@dataclass(frozen=True)
class Step:
    """`# %% name: title`, a comment that is the caption, and then code."""

    name: str  # of the figure's file
    title: str  # Here and in the caption, `$…$` is maths.
    caption: str  # a line for each paragraph or list item
    code: str
    line: int  # where the code starts, from 1

    @property
    def is_text(self) -> bool:
        """Whether the step is only words, with no code."""
        return not self.code


@dataclass(frozen=True)
class Script:
    name: str
    title: str
    path: Path
    source: str
    setup: Step  # what comes before the first heading
    steps: tuple[Step, ...]
    future_flags: int  # what its `from __future__` imports tell the compiler


def read(path: Path) -> Script:
    try:
        with tokenize.open(path) as file:
            source = file.read()
        tree = ast.parse(source, path)
        flags = compile(tree, path, "exec").co_flags & __future__.annotations.compiler_flag
    except (SyntaxError, UnicodeError) as error:
        raise ValueError(f"can't read {path} as Python: {error}") from None
    # The name goes into file names and addresses, where "#", "?" and "%" mean something.
    name = re.sub(r"[\W_]+", "-", path.stem).strip("-") or "lesson"
    lines = source.split("\n")
    # A heading inside a function or a string starts no step.
    taken = {i for node in tree.body for i in range(node.lineno - 1, node.end_lineno or 0)}
    starts = [i for i, line in enumerate(lines) if i not in taken and _HEADING.match(line)]
    if not starts:
        raise ValueError(f"{path} has no steps; start each with a line such as '# %% name: Title'")
    steps = [
        _step(lines[start:end], start + 1, f"{name}_{number}")
        for number, (start, end) in enumerate(pairwise([*starts, len(lines)]), 1)
    ]
    title = (ast.get_docstring(tree) or path.stem).partition("\n")[0].removesuffix(".")
    setup = Step("setup", title, "", "\n".join(lines[: starts[0]]), 1)
    script = Script(name, title, path, source, setup, tuple(steps), flags)
    require_distinct_steps([script])
    return script


def require_distinct_steps(scripts: Iterable[Script]) -> None:
    """A step's name is its figure's file, so two steps that share one would lose a figure."""
    homes: dict[str, Path] = {}
    for script in scripts:
        for step in script.steps:
            if step.name in homes:
                places = " and ".join(map(str, dict.fromkeys([homes[step.name], script.path])))
                raise ValueError(f"two steps are named {step.name}, in {places}; rename one")
            homes[step.name] = script.path
    for name in homes:
        if (frame := re.fullmatch(r"(.*)-\d{2,}", name)) and frame[1] in homes:
            raise ValueError(f"the step {name} is named like a frame of {frame[1]}; rename one")


def _step(lines: list[str], first: int, default_name: str) -> Step:
    heading = _HEADING.match(lines[0])
    assert heading
    comment = list(takewhile(lambda line: line.startswith("#"), lines[1:]))
    if all(line.startswith("#") or not line.strip() for line in lines):
        comment = lines[1:]
    caption = _paragraphs(line.removeprefix("#").strip() for line in comment)
    code = "\n".join(lines[1 + len(comment) :]).rstrip()
    name = heading["name"] or default_name
    return Step(name, heading["title"].strip(), caption, code, first + 1 + len(comment))


def _paragraphs(lines: Iterable[str]) -> str:
    """Lines run on, except after an empty one and before an item of a list."""
    paragraphs: list[list[str]] = [[]]
    for line in lines:
        if not line or LIST_ITEM.match(line):
            paragraphs.append([])
        paragraphs[-1] += [line] if line else []
    return "\n".join(" ".join(paragraph) for paragraph in paragraphs if paragraph)
