"""Show an uncaught error with the user's own lines, and without the frames inside chalkgrad.

Only what is printed changes. The error keeps its whole traceback, for debuggers and `except`.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, TracebackType
from typing import Any

SWITCH = "CHALKGRAD_TRACEBACK"


def shorten_tracebacks() -> None:
    """Do so in scripts and the REPL, and in IPython or a notebook if one is running."""
    show = sys.excepthook

    def excepthook(kind: Any, error: BaseException, traceback: TracebackType | None) -> None:
        with _shortened(error) as note:
            show(kind, error, error.__traceback__ if note else traceback)
        if note:
            print(note, file=sys.stderr)

    sys.excepthook = excepthook
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        _shorten_in(shell.InteractiveTB)


def _shorten_in(formatter: Any) -> None:
    lines_of = formatter.structured_traceback

    def structured_traceback(kind: Any, error: Any, traceback: Any = None, **options: Any) -> Any:
        with _shortened(error) as note:
            lines = lines_of(kind, error, error.__traceback__ if note else traceback, **options)
        return [*lines, note] if note else lines

    formatter.structured_traceback = structured_traceback


@contextmanager
def _shortened(error: BaseException | None) -> Iterator[str]:
    """Leave our frames out of the error and its causes for a while, and give a note on that."""
    whole: dict[BaseException, TracebackType | None] = {}
    while error is not None and error not in whole and os.environ.get(SWITCH) != "full":
        whole[error] = error.__traceback__
        error = error.__cause__ or error.__context__
    kept = {error: list(_users_frames(traceback)) for error, traceback in whole.items()}
    hidden = sum(len(list(_frames(whole[error]))) - len(kept[error]) for error in whole)
    if not hidden or not any(kept.values()):
        yield ""
        return
    try:
        for error, frames in kept.items():
            shortened = None
            for x in reversed(frames):
                shortened = TracebackType(shortened, x.tb_frame, x.tb_lasti, x.tb_lineno)
            error.__traceback__ = shortened
        yield f"(chalkgrad's frames are hidden; traceback.print_last() or {SWITCH}=full shows them)"
    finally:
        for error, traceback in whole.items():
            error.__traceback__ = traceback


def _frames(traceback: TracebackType | None) -> Iterator[TracebackType]:
    while traceback:
        yield traceback
        traceback = traceback.tb_next


def _users_frames(traceback: TracebackType | None) -> Iterator[TracebackType]:
    """All but our frames, and those of the libraries that we called."""
    is_inside = False
    for entry in _frames(traceback):
        package = str(entry.tb_frame.f_globals.get("__name__")).partition(".")[0]
        is_inside = package == "chalkgrad" or (is_inside and _is_library(entry.tb_frame))
        if not is_inside:
            yield entry


def _is_library(frame: FrameType) -> bool:
    import sysconfig

    folders = tuple(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib"))
    return frame.f_code.co_filename.startswith((*folders, "<frozen "))
