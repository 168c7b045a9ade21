"""Write a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path` only if the block ends without an error."""
    target = Path(path).expanduser().resolve()
    # What tempfile makes is for its owner only. A plain sibling gets the folder's permissions.
    draft = target.parent / f".draft-{os.urandom(8).hex()}"
    try:
        if target.exists():
            target.open("ab").close()  # A rename would get round a read-only file's protection.
        file = draft.open("xb")
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        reason = f"the folder {target.parent} does not exist" if missing else error.strerror
        raise type(error)(f"cannot write {path}: {reason}") from None
    try:
        with file:
            if target.exists():  # This comes first, so that a private file's draft is private too.
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
