"""Watch a script through Python's audit events: which files it uses, and what a browser forbids."""

import os
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

_FORBIDDEN = {
    "start a program": ("subprocess.Popen", "os.system", "os.fork", "os.exec", "os.posix_spawn"),
    "start a thread": ("_thread.start_new_thread", "_thread.start_joinable_thread"),
    "use the network": ("socket.__new__", "socket.getaddrinfo", "socket.gethostbyname"),
}
_ACTIONS = {event: action for action, events in _FORBIDDEN.items() for event in events}
_WAY_OUT = "Do that in another script, save the result with np.save, and np.load it here"


class Refusal(BaseException):
    """Why the script can't go on a site. The script's `except Exception` does not catch it."""


class Watcher:
    """Notes the files of the script's folder that are read before they are written."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.read: set[Path] = set()
        self._written: set[Path] = set()
        parts = ("", ".autograd", ".nn", ".viz")
        packages = [import_module(name) for name in ("numpy", *(f"chalkgrad{x}" for x in parts))]
        places = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib")]
        places += [os.devnull, *(package.__path__[0] for package in packages)]
        self._earlier_modules = set(sys.modules)
        # A script may sit inside one of these, and a virtual environment inside its folder.
        self._installed = [x for x in map(_real, places) if not folder.is_relative_to(x)]

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            name, _, flags = arguments
            is_replaced = bool(flags & (os.O_TRUNC | os.O_EXCL))
            self.opened(_absolute(name), is_replaced, is_read=not flags & os.O_WRONLY)
        elif event == "os.rename":
            self.opened(_absolute(arguments[1]), is_replaced=True)

    def opened(self, path: Path, is_replaced: bool = False, is_read: bool = True) -> None:
        if is_replaced:
            self._written.add(path)
        elif is_read and self.is_users(path) and path not in self._written and path.is_file():
            self.read.add(path)

    def is_users(self, path: Path) -> bool:
        real = _real(path)
        return "__pycache__" not in path.parts and not any(
            map(real.is_relative_to, self._installed)
        )

    def files(self) -> list[str]:
        """The data and the modules that were used, as paths from the script's folder."""
        # A module that comes from its cached bytecode is never opened.
        for module in [x for name, x in sys.modules.items() if name not in self._earlier_modules]:
            if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str):
                self.opened(_absolute(file))
        inside = (path for path in self.read if path.is_relative_to(self.folder))
        return sorted(path.relative_to(self.folder).as_posix() for path in inside)

    def place(self, frames: Iterable[traceback.FrameSummary]) -> str:
        """The innermost of the user's lines, as a prefix for a message."""
        for frame in reversed(list(frames)):
            path = _absolute(frame.filename)
            if path.is_relative_to(self.folder) and self.is_users(path) and frame.line:
                name = path.relative_to(self.folder).as_posix()
                return f"{name}, line {frame.lineno} ({frame.line}): "
        return ""


class StrictWatcher(Watcher):
    """Also refuses what would fail in a browser, and the `withheld` files, each for its reason."""

    def __init__(self, folder: Path, withheld: Mapping[str, str]) -> None:
        super().__init__(folder)
        self._withheld = {folder / name: reason for name, reason in withheld.items()}

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _ACTIONS:
            raise Refusal(f"a script in a browser can't {_ACTIONS[event]}. {_WAY_OUT}")
        super().__call__(event, arguments)

    def opened(self, path: Path, is_replaced: bool = False, is_read: bool = True) -> None:
        if path in self._withheld:
            raise Refusal(self._withheld[path])
        if self.is_users(path) and not path.is_relative_to(self.folder):
            raise Refusal(
                f"{path.name} is outside the script's folder, or is named by its full path. "
                "Keep it beside the script or in a folder below, and give its path from there"
            )
        super().opened(path, is_replaced, is_read)


def _absolute(name: Any) -> Path:
    return Path(os.path.abspath(os.fsdecode(name)))


def _real(name: str | Path) -> Path:
    return Path(os.path.realpath(name))
