"""The one browser tab of this process."""

import webbrowser
from functools import cache
from typing import TYPE_CHECKING

from chalkgrad.viz.live.server import Server

if TYPE_CHECKING:
    from chalkgrad.viz.live.page import Page

_server = cache(Server)


def show_in_tab(page: "Page") -> None:
    server = _server()
    server.present(page)
    if not server.tabs and not webbrowser.open(server.invitation()):
        print(f"Open {server.address} in a browser.")
