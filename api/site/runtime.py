"""Where a site gets Pyodide and NumPy: from Pyodide's makers, or from a copy on the site."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

VERSION = "314.0.8"
ADDRESS = f"https://cdn.jsdelivr.net/pyodide/v{VERSION}/full/"
_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
_LOCK = "pyodide-lock.json"


@dataclass(frozen=True)
class Runtime:
    address: str = ADDRESS
    size: int = 17_000_000  # in bytes, for the progress bar; an estimate will do
    files: dict[str, bytes] = field(default_factory=dict)  # to put on the site


def local_runtime(folder: Path) -> Runtime:
    """A copy of the runtime in a folder that has Pyodide's files and NumPy's wheel."""
    if missing := [name for name in (*_FILES, _LOCK) if not (folder / name).is_file()]:
        raise ValueError(
            f"{folder} has no {missing[0]}; unpack the result of `npm pack pyodide@{VERSION}` there"
        )
    files = {name: (folder / name).read_bytes() for name in _FILES}
    if f'"{VERSION}"'.encode() not in files["pyodide.mjs"]:
        raise ValueError(f"the Pyodide in {folder} is not version {VERSION}")
    lock = json.loads((folder / _LOCK).read_bytes())
    platform = f"pyemscripten_{lock['info']['abi_version']}_wasm32"
    wheels = sorted(folder.glob(f"numpy-*-{platform}.whl"))
    if len(wheels) != 1:
        python = lock["info"]["python"].rpartition(".")[0]
        raise ValueError(
            f"{folder} must have one wheel of NumPy for Pyodide, not {len(wheels)}; get it with "
            f"`pip download numpy --no-deps --python-version {python} --platform {platform}`"
        )
    name = wheels[0].name
    files[name] = wheels[0].read_bytes()
    # With this wheel in the lock file, the browser loads a copy just as it loads the original.
    checksum = hashlib.sha256(files[name]).hexdigest()
    changes = {"file_name": name, "version": name.split("-")[1], "sha256": checksum}
    lock["packages"] = {"numpy": lock["packages"]["numpy"] | changes}
    files[_LOCK] = json.dumps(lock).encode()
    size = sum(map(len, files.values()))
    return Runtime("pyodide/", size, {f"pyodide/{name}": x for name, x in files.items()})
