"""Static sites in the ``browser``: a copy of Pyodide to put on them, and a plain host."""

import os
import subprocess
import sys
import tarfile
import threading
from contextlib import contextmanager
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from chalkgrad.site.runtime import VERSION
from chalkgrad.site.writing import write_site

_NUMPY = ["numpy==2.6.0", "--python-version", "3.14", "--platform", "pyemscripten_2026_0_wasm32"]


@cache
def pyodide_folder():
    """Pyodide from npm and NumPy from PyPI, which are fetched once into the user's cache."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = caches / "chalkgrad-tests" / f"pyodide-{VERSION}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as draft:
            run = partial(subprocess.run, cwd=draft, check=True, stdout=subprocess.DEVNULL)
            run(["npm", "pack", "--silent", f"pyodide@{VERSION}"])
            with tarfile.open(Path(draft, f"pyodide-{VERSION}.tgz")) as archive:
                archive.extractall(draft, filter="data")
            run([sys.executable, "-m", "pip", "download", "--no-deps", "-d", "package", *_NUMPY])
            Path(draft, "package").rename(folder)
    return folder


def site_of(script, folder):
    """Write the site of a script, with Pyodide on it, and give the site's own folder."""
    (folder / "lab.py").write_text(script, encoding="utf-8")
    write_site(folder / "lab.py", folder / "week-3", pyodide_folder())
    return folder / "week-3"


class _PlainHandler(SimpleHTTPRequestHandler):
    def guess_type(self, path):
        """Like an old host, it knows nothing of .wasm or .mjs."""
        is_new = str(path).endswith((".wasm", ".mjs"))
        return "application/octet-stream" if is_new else super().guess_type(path)

    def log_message(self, *arguments):
        pass


@contextmanager
def hosted(folder):
    """The address of a folder, which is served on loopback under a sub-path."""
    handler = partial(_PlainHandler, directory=folder.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.handle_error = lambda *_: None  # A page that fails drops its other downloads.
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{folder.name}/"
        finally:
            server.shutdown()
