"""Refusals, each with the user's line and the way out."""

import linecache
import re
import sys
from collections.abc import Iterable, Sequence
from traceback import walk_stack
from types import CodeType, FrameType
from typing import Any


class CompileError(RuntimeError):
    """A function does something that a replay could not repeat, so it was not compiled."""


class SetsUpState(Exception):
    """This call makes state that later calls only use, so it must run eagerly. They can record."""

    def __init__(self, variables: Sequence[Any] = ()) -> None:
        self.variables = variables  # those that it sets, with what they hold beforehand


def is_ours(module: str) -> bool:
    """Whether the module is part of the library, which the demos are not."""
    return module.partition(".")[0] == "chalkgrad" and not module.startswith("chalkgrad.demos")


def is_users(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__") or ""
    package = module.partition(".")[0]
    return not is_ours(module) and package != "numpy" and package not in sys.stdlib_module_names


def where(frames: Iterable[tuple[FrameType, int]] | None = None) -> str:
    """The first of these lines, by default those now running, that is the user's own."""
    for frame, line in walk_stack(sys._getframe()) if frames is None else frames:
        if is_users(frame):
            return _place(frame.f_code.co_filename, line)
    return ""


def refusal(deed: str, way_out: str, place: str | None = None) -> CompileError:
    place = where() if place is None else place
    return CompileError(f"cannot compile a function that {deed}.{place}\n{way_out}")


def carries_state(path: str) -> CompileError:
    return refusal(
        f"both uses and changes {path}",
        "A replay runs no Python, so it would not repeat the change. Keep the state in a tensor"
        " that needs no gradient, by storing h.detach() or updating it under no_grad(); or pass it"
        " in as an argument, and return the new value",
    )


def first_mention(word: str, functions: Iterable[CodeType]) -> str:
    """The first line of these functions that has the word in it."""
    for code in functions:
        for line in sorted({n for _, _, n in code.co_lines() if n}):
            if re.search(rf"\b{re.escape(word)}\b", linecache.getline(code.co_filename, line)):
                return _place(code.co_filename, line)
    return ""


def _place(file: str, line: int) -> str:
    source = linecache.getline(file, line).strip()
    return f"\n  {file}, line {line}" + (f"\n    {source}" if source else "")
