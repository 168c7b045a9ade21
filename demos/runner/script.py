"""Reading a demo: its title, and the steps between its `# %%` lines."""

import ast
import re
import tokenize
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise, takewhile
from pathlib import Path

_HEADING = re.compile(r"# ?%%\s*(?:(?P<name>[a-z0-9][a-z0-9_-]*):(?:\s+|$))?(?P<title>.*)")


@dataclass(frozen=True)
class Step:
    """`# %% name: title`, a comment that is the caption, and then code."""

    name: str  # of the figure's file
    title: str
    caption: str
    code: str
    line: int  # where the code starts, from 1


@dataclass(frozen=True)
class Script:
    name: str
    title: str
    path: Path
    source: str
    setup: Step  # what comes before the first heading
    steps: tuple[Step, ...]


def read(path: Path) -> Script:
    try:
        with tokenize.open(path) as file:
            source = file.read()
        tree = ast.parse(source, path)
    except (SyntaxError, UnicodeError) as error:
        raise ValueError(f"can't read {path} as Python: {error}") from None
    name, lines = path.stem.replace("_", "-"), source.split("\n")
    # A heading inside a function or a string starts no step.
    taken = {i for node in tree.body for i in range(node.lineno - 1, node.end_lineno or 0)}
    starts = [i for i, line in enumerate(lines) if i not in taken and _HEADING.match(line)]
    if not starts:
        raise ValueError(f"{path} has no steps; start each with a line such as '# %% name: Title'")
    steps = [
        _step(lines[start:end], start + 1, f"{name}_{number}")
        for number, (start, end) in enumerate(pairwise([*starts, len(lines)]), 1)
    ]
    title = (ast.get_docstring(tree) or name).partition("\n")[0].removesuffix(".")
    setup = Step("setup", title, "", "\n".join(lines[: starts[0]]), 1)
    script = Script(name, title, path, source, setup, tuple(steps))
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
    caption = " ".join(line.removeprefix("#").strip() for line in comment)
    code = "\n".join(lines[1 + len(comment) :]).rstrip()
    name = heading["name"] or default_name
    return Step(name, heading["title"].strip(), caption, code, first + 1 + len(comment))
