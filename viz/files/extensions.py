"""Choosing a file's format by its extension."""

from collections.abc import Collection
from pathlib import Path


def extension_of(path: Path, known: Collection[str]) -> str:
    """The path's extension in lower case, which must be one of those that are ``known``."""
    if path.suffix.lower() not in known:
        problem = f"unknown extension {path.suffix}" if path.suffix else "no extension"
        raise ValueError(f"can't save '{path}': {problem}; use {', '.join(known)}")
    return path.suffix.lower()
