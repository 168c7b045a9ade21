"""Put a site into a folder, whole or not at all, and touch no file that is someone else's."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from chalkgrad.autograd.files import replacing

RECORD = "chalkgrad-files.json"  # the checksum of each file that was written


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the files, and remove those of an earlier site that are no longer needed."""
    ours = require_room(folder, files)
    record = {name: _checksum(files[name]) for name in sorted(files)}
    paths = {folder / name: content for name, content in files.items()}
    paths[folder / RECORD] = json.dumps({"chalkgrad site": record}, indent=1).encode()
    new_folders = sorted({x for path in paths for x in path.parents if not x.exists()})
    try:
        for new in new_folders:
            new.mkdir()
        with ExitStack() as drafts:  # No draft takes its place until all are written.
            for path, content in paths.items():
                file = drafts.enter_context(replacing(path))
                file.write(content)
                file.flush()
    except BaseException:
        _remove_if_empty(new_folders)
        raise
    stale = [folder / name for name in ours - files.keys()]
    for path in stale:
        path.unlink()
    _remove_if_empty(path.parent for path in stale)


def require_room(folder: Path, names: Iterable[str]) -> set[str]:
    """Refuse to replace what is not ours. Give the files that are, and are as we left them."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"-o takes a folder, and {folder} is a file")
    ours = {
        name
        for name, checksum in _record(folder).items()
        if _is_inside(folder, name)
        and (folder / name).is_file()
        and _checksum((folder / name).read_bytes()) == checksum
    }
    for name in names:
        if name not in ours and ((folder / name).exists() or not _is_inside(folder, name)):
            raise _in_the_way(folder / name)
    return ours


def _record(folder: Path) -> dict[str, str]:
    path = folder / RECORD
    if not path.exists() and not path.is_symlink():
        return {}
    try:
        return dict(json.loads(path.read_bytes())["chalkgrad site"])
    except (OSError, ValueError, KeyError, TypeError):
        raise _in_the_way(path) from None


def _in_the_way(path: Path) -> ValueError:
    return ValueError(
        f"{path} is not as chalkgrad site wrote it, so it is left alone; "
        "move it away, or choose another folder"
    )


def _is_inside(folder: Path, name: str) -> bool:
    """Whether the name leads straight to a place in the folder, through no link."""
    path = folder.resolve() / name
    return path.resolve() == path and path.is_relative_to(folder.resolve())


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(set(folders), reverse=True):
        with suppress(OSError):
            folder.rmdir()
