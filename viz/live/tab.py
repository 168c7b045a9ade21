"""The one browser tab of this process: opening it, and what becomes of it when Python ends."""

import os
import sys
import tempfile
import threading
import time
import webbrowser
from contextlib import suppress
from functools import cache
from pathlib import Path

from chalkgrad.viz.files.player import player_page
from chalkgrad.viz.live.messages import Answerer, Message, one_at_a_time
from chalkgrad.viz.live.server import Server

STARTING_SECONDS = 15.0  # that a browser may take to start
_RELOADING_SECONDS = 1.5  # A tab that is back within this time was not closed.
_HANDOVER_SECONDS = 5.0
_TEXT_BROWSERS = ("www-browser", "links", "elinks", "lynx", "w3m")


class Tab:
    def __init__(self) -> None:
        self.server, self._process = Server(), os.getpid()
        self._opened_at: float | None = None  # when a browser was last asked for a tab
        # From Python 3.12 an `atexit` function can start no thread, and the server needs them.
        threading._register_atexit(self._at_exit)  # type: ignore[attr-defined]

    def show(self, page: Answerer) -> None:
        self.server.present(page)
        if not self.server.tabs and not self._seconds_to_come():
            self._opened_at = time.monotonic()
            address = self.server.invitation()
            # `webbrowser` may wait for as long as the browser runs.
            self.server.background.run(lambda: self._open(address)).wait(0.2)

    def _open(self, address: str) -> None:
        if not _open_in_browser(address) and not self.server.tabs:
            self._opened_at = None
            print(f"No browser could be opened. Look at {self.server.address}", flush=True)
            if "SSH_CONNECTION" in os.environ:
                port = self.server.port
                print(f"First forward its port: ssh -L {port}:127.0.0.1:{port} …", flush=True)

    def _seconds_to_come(self) -> float:
        """How much longer a tab that was asked for may take, or 0 if none is on its way."""
        if self._opened_at is None or self.server.ticket is None:
            return 0
        return max(self._opened_at + STARTING_SECONDS - time.monotonic(), 0)

    def _at_exit(self) -> None:
        page = self.server.page
        was_interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
        is_repl = hasattr(sys, "ps1")
        if page is None or os.getpid() != self._process or (was_interrupted and not is_repl):
            return
        was_closed = not self.server.tabs and self.server.ticket is None
        if was_closed or (is_repl and not self.server.tabs):
            return
        with suppress(KeyboardInterrupt):
            if (keepsake := page.keepsake()) is not None:
                self._hand_over(page.title, keepsake)
            elif not is_repl:
                self._serve_until_closed()

    def _hand_over(self, title: str, keepsake: Message) -> None:
        """Give the tab all that it needs to go on alone. With no tab, write it to a file."""
        self.server.leave(keepsake)
        if self.server.wait_until(lambda: self.server.ticket is None, self._seconds_to_come()):
            self.server.wait_until(lambda: not self.server.tabs, _HANDOVER_SECONDS)
            return
        # Only this user can read the file.
        with tempfile.NamedTemporaryFile(prefix="chalkgrad-", suffix=".html", delete=False) as file:
            file.write(player_page(title, keepsake).encode())
        print(f"Python is ending, so the picture is now in {file.name}", flush=True)
        if self._opened_at is not None:  # The browser is slow, and its first tab will be too late.
            self.server.background.run(lambda: _open_in_browser(Path(file.name).as_uri())).wait(1)

    def _serve_until_closed(self) -> None:
        server = self.server
        print("The page needs Python, which will end when you close its tab or press Ctrl-C.")
        sys.stdout.flush()
        # With nobody at a terminal to press Ctrl-C, a tab may never come.
        is_attended = sys.stdin is not None and not sys.stdin.closed and sys.stdin.isatty()
        seconds = None if is_attended else STARTING_SECONDS
        if not server.wait_until(lambda: server.ticket is None, seconds):
            print(f"No tab opened within {STARTING_SECONDS:.0f} seconds, so Python ends now.")
            return
        while server.wait_until(lambda: bool(server.tabs), _RELOADING_SECONDS):
            server.wait_until(lambda: not server.tabs, None)


def _open_in_browser(address: str) -> bool:
    """A text browser would take over the terminal, and could not show the page."""
    is_remote = "SSH_CONNECTION" in os.environ
    if is_remote and not any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))):
        return False
    with suppress(webbrowser.Error):
        if Path(getattr(webbrowser.get(), "name", "")).name in _TEXT_BROWSERS:
            return False
    try:
        return webbrowser.open(address)
    except (webbrowser.Error, OSError):
        return False


the_tab = cache(Tab)


def _after_fork() -> None:
    """The server's threads stay with the parent, so a child that shows gets a tab of its own."""
    one_at_a_time.release()
    if the_tab.cache_info().currsize:
        the_tab().server.disown()
        the_tab.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=one_at_a_time.acquire,
        after_in_parent=one_at_a_time.release,
        after_in_child=_after_fork,
    )
