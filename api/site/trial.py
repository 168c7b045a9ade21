"""One trial run of a script. It is a program of its own, so that each run starts afresh.

    python -m chalkgrad.site.trial SCRIPT FILE

FILE holds the request as JSON, and then the report. The first run has every library, and prepares
the pages. The rehearsal, whose request has what was prepared, has only what a browser has.
"""

import json
import site
import sys
import traceback
from pathlib import Path

from chalkgrad.site.imports import no_such_library
from chalkgrad.site.running import is_live, run, run_without_drawing
from chalkgrad.site.skipping import Skipper
from chalkgrad.site.watching import Refusal, StrictWatcher, Watcher
from chalkgrad.viz.files.sequences import MOST_FRAMES
from chalkgrad.viz.live.messages import encode
from chalkgrad.viz.live.page import Message, Page


def _first_run(script: Path) -> Message:
    pages = run(script, compile(script.read_bytes(), script, "exec"))
    return {"pages": [_prepared(page) for page in pages]}


def _prepared(page: Page) -> Message:
    if not is_live(page):
        return {"title": page.title, "view": page.view, "ready_made": _ready_made(page)}
    page.prepared = json.loads(encode(page.prepare()))
    return {**_described(page), "prepared": page.prepared}


def _ready_made(page: Page) -> Message:
    """An opening that holds every frame, and starts at the first."""
    if (total := page.opening({})["total"]) > MOST_FRAMES:
        raise Refusal(
            f"{page.title!r} has {total:,} frames, and a page of a site holds {MOST_FRAMES}. "
            "Show fewer, as with by='named' for a stepper"
        )
    opening = page.keepsake()
    assert opening is not None
    return opening | {"at": opening["first"]}


def _described(page: Page) -> Message:
    return {"title": page.title, "view": page.view, "opening": page.opening({})}


def _rehearsal(script: Path, prepared: list[Message], skipper: Skipper) -> Message:
    # NumPy and chalkgrad are imported already, so they are found without the path.
    installed = {*site.getsitepackages(), site.getusersitepackages()}
    sys.path[:] = [
        x for x in sys.path if x not in installed and Path(x).is_relative_to(sys.base_prefix)
    ]
    pages = [_described(page) for page in run_without_drawing(script, prepared, skipper)]
    modules = [name for name in sys.modules if not name.startswith(f"{__package__}.")]
    return {"pages": pages, "modules": [*modules, run.__module__]}


def _problem(error: BaseException, is_rehearsal: bool) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if not is_rehearsal:
        return f"{type(error).__name__}: {error}"
    if isinstance(error, ModuleNotFoundError):
        return no_such_library(str(error.name))
    return f"this works here, but would fail in a browser with {type(error).__name__}: {error}"


def main(script: Path, file: Path) -> None:
    request, skipper = json.loads(file.read_bytes()), Skipper(script.parent)
    is_rehearsal = "prepared" in request
    folder = script.parent
    watcher = StrictWatcher(folder, request["withheld"]) if is_rehearsal else Watcher(folder)
    with file.open("w", encoding="utf-8") as output:
        sys.addaudithook(watcher)
        try:
            if is_rehearsal:
                report = _rehearsal(script, request["prepared"], skipper)
            else:
                report = _first_run(script)
            report["files"] = watcher.files()
        except (Exception, SystemExit, Refusal) as error:
            place = watcher.place(traceback.extract_tb(error.__traceback__))
            report = {"problem": place + _problem(error, is_rehearsal)}
        output.write(encode({**report, "skipped": sorted(skipper.lines)}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
