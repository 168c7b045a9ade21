"""Write a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path` only if the block ends without an error."""
    target = Path(path).expanduser().resolve()
    try:
        if target.exists():
            target.open("ab").close()  # A rename would get round a read-only file's protection.
        folder = tempfile.TemporaryDirectory(prefix=".draft-", dir=target.parent)
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        reason = f"the folder {target.parent} does not exist" if missing else error.strerror
        raise type(error)(f"cannot write {path}: {reason}") from None
    with folder:
        draft = Path(folder.name, target.name)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
