"""Find what a script puts on its site, and make sure that a browser would make the same pages."""

import ast
import json
import linecache
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from chalkgrad.site.imports import check_imports
from chalkgrad.viz.live.page import Message

MOST_DATA_BYTES = 50_000_000


@dataclass(frozen=True)
class Contents:
    title: str
    pages: list[Message]  # Each has a title, a view, and either "prepared" or "ready_made".
    # The rest is empty if no page needs Python.
    files: dict[str, bytes] = field(default_factory=dict)  # the script, its modules and its data
    modules: list[str] = field(default_factory=list)  # all that the rehearsal imported
    skipped: list[tuple[str, int]] = field(default_factory=list)  # the lines that only draw


def contents_of(script: Path) -> Contents:
    """Run the script with every library, and then rehearse it with only what a browser has."""
    title = _title(script)
    first = _trial(script, {})
    if not first["pages"]:
        raise ValueError(
            f"{script.name} makes no page; call cg.explore or cg.playground, or .show() a picture"
        )
    live = [page for page in first["pages"] if "prepared" in page]
    if not live:
        return Contents(title, first["pages"])

    names = sorted({script.name, *first["files"]})
    reasons = {name: _reason_to_withhold(script.parent, name) for name in names}
    withheld = {name: reason for name, reason in reasons.items() if reason and name != script.name}
    files = {name: (script.parent / name).read_bytes() for name in names if name not in withheld}
    with TemporaryDirectory() as temporary:
        # It is as deep as in the browser, so that a folder made at "../" is still a temporary one.
        folder = Path(temporary, "pyodide", "site", "script").resolve()
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(files.get(name, b""))
        request = {"prepared": [page["prepared"] for page in live], "withheld": withheld}
        rehearsal = _trial(folder / script.name, request)
    _require_same_pages(script, live, rehearsal)

    # What the rehearsal did without stays private.
    files = {name: x for name, x in files.items() if name in (script.name, *rehearsal["files"])}
    check_imports(files)
    return Contents(title, first["pages"], files, rehearsal["modules"], rehearsal["skipped"])


def _title(script: Path) -> str:
    try:
        docstring = ast.get_docstring(ast.parse(script.read_bytes(), script.name))
    except OSError as error:
        raise ValueError(f"can't read {script}: {error.strerror}") from None
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"can't read {script.name} as Python: {error}") from None
    return (docstring or script.stem).partition("\n")[0].removesuffix(".")


def _trial(script: Path, request: Message) -> Message:
    is_rehearsal = bool(request)
    # The two runs hash differently, so that a page that depends on the order of a set is noticed.
    environment = {**os.environ, "MPLBACKEND": "Agg", "PYTHONHASHSEED": str(int(is_rehearsal))}
    output = subprocess.DEVNULL if is_rehearsal else None  # The script's prints appear once.
    with TemporaryDirectory() as temporary:
        file = Path(temporary, "trial.json")
        file.write_text(json.dumps(request))
        command = [sys.executable, "-P", "-m", f"{__package__}.trial", str(script), str(file)]
        ending = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        report: Message = json.loads(file.read_bytes() or "{}")
    if "skipped" not in report:
        raise ValueError(f"{script.name} ended Python early, with exit code {ending.returncode}")
    if "problem" in report:
        raise ValueError(report["problem"])
    return report


def _reason_to_withhold(folder: Path, name: str) -> str | None:
    path = (folder / name).resolve()
    if not path.is_relative_to(folder):
        return f"{name} is a link to a file outside the script's folder. To publish it, copy it in"
    if any(part.startswith(".") for part in (*Path(name).parts, *path.relative_to(folder).parts)):
        return f"{name} is hidden, so it may be private. To publish it, take the dot off its name"
    if path.stat().st_size > MOST_DATA_BYTES:
        limit = f"{MOST_DATA_BYTES // 10**6} MB"
        return f"{name} is over {limit}, which every student would download. Save a part of it"
    return None


def _require_same_pages(script: Path, expected: list[Message], rehearsal: Message) -> None:
    made = rehearsal["pages"]
    wrong = [a for a, b in zip(expected, made, strict=False) if any(a[x] != b[x] for x in b)]
    if len(made) == len(expected) and not wrong:
        return
    if len(made) == len(expected):
        problem = f"the page {wrong[0]['title']!r} would be different in a browser"
    else:
        problem = f"a browser would make {len(made)} live pages, not {len(expected)}"
    advice = "A page can't depend on the time, a set's order or an unseeded random.Random()"
    if rehearsal["skipped"]:
        skipped = "; ".join(
            f"{name}, line {n} ({linecache.getline(str(script.parent / name), n).strip()})"
            for name, n in rehearsal["skipped"][:5]
        )
        advice += (
            f", or on what needs a drawing library, which a browser skips: {skipped}. "
            "Do that in another script, save the result with np.save, and np.load it here"
        )
    raise ValueError(f"{script.name}: {problem}. {advice}")
