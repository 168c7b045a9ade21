"""The files of a site, and the account of them that the command prints."""

import html
import io
import zipfile
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from string import Template

from chalkgrad.site.contents import Contents, contents_of
from chalkgrad.site.folder import require_room, write_folder
from chalkgrad.site.imports import library_files
from chalkgrad.site.runtime import VERSION, Runtime, local_runtime
from chalkgrad.viz.live.assets import asset, view_script, view_style
from chalkgrad.viz.live.messages import encode
from chalkgrad.viz.live.page import Message


def write_site(script: Path, folder: Path, pyodide: Path | None = None) -> str:
    """Write the site of a script, and give an account of what it holds."""
    # A wrong folder is found before the script runs.
    require_room(folder, ["index.html"])
    runtime = Runtime() if pyodide is None else local_runtime(pyodide)
    contents = contents_of(script.parent.resolve() / script.name)
    files = _files(script.name, contents, runtime)
    write_folder(folder, files)
    return "\n".join(_account(folder, contents, runtime, files))


def _files(script: str, contents: Contents, runtime: Runtime) -> dict[str, bytes]:
    texts = {
        "index.html": Template(asset("index.html", "chalkgrad.site")).substitute(
            title=html.escape(contents.title)
        ),
        "site.js": asset("site.js", "chalkgrad.site"),
        "shell.js": asset("shell.js"),
    }
    entries: list[Message] = []
    prepared: list[Message] = []
    for number, page in enumerate(contents.pages, 1):
        view = page["view"]
        texts[f"views/{view}.js"], texts[f"views/{view}.css"] = view_script(view), view_style(view)
        entries.append({"title": page["title"], "view": view})
        if "prepared" in page:
            entries[-1]["live"] = len(prepared)
            prepared.append(page["prepared"])
        else:
            entries[-1]["file"] = f"pages/{number}.json"
            texts[entries[-1]["file"]] = encode({"answer": page["ready_made"]})

    site: Message = {"pages": entries}
    binary = {}
    if prepared:
        texts["worker.js"] = asset("worker.js", "chalkgrad.site")
        bundle = library_files(contents.modules, contents.files) | {
            "prepared.json": encode({"pages": prepared}).encode()
        }
        bundle |= {f"script/{name}": content for name, content in contents.files.items()}
        binary = {"python.zip": _zipped(bundle), **runtime.files}
        size = runtime.size + len(binary["python.zip"])
        site["python"] = {"script": script, "runtime": runtime.address, "size": size}
    texts["site.json"] = encode(site)
    return {name: text.encode() for name, text in texts.items()} | binary


def _zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            # A bare ZipInfo has a fixed date, so the bytes are the same on every run.
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _account(
    folder: Path, contents: Contents, runtime: Runtime, files: Mapping[str, bytes]
) -> Iterator[str]:
    yield f"wrote {folder} ({_size(sum(map(len, files.values())))}), with these pages:"
    for number, page in enumerate(contents.pages, 1):
        yield f"  ?page={number}  {page['title']} ({page['view']})"
    if contents.files:
        yield "The script and its data become public. Anyone who can open the site can read:"
        yield from (f"  {name} ({_size(len(x))})" for name, x in contents.files.items())
        source = "a copy on the site" if runtime.files else runtime.address
        yield f"It also holds chalkgrad, and loads Pyodide {VERSION} and NumPy from {source}"
    else:
        yield "The pictures become public. They need no Python, so the script is not included."
    for name, places in groupby(contents.skipped, itemgetter(0)):
        lines = ", ".join(str(line) for _, line in places)
        yield f"A browser skips the lines of {name} that only draw: {lines}"
    yield f'To try it: python -m http.server --bind 127.0.0.1 --directory "{folder}"'


def _size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{max(count / 1e3, 0.1):.1f} kB"
