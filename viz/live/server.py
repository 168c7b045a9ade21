"""The local server, which puts one page at a time in front of the tabs that know its address.

GET  /SECRET/, tab.js, shell.js, views/NAME.js   text that is already in memory
GET  /SECRET/news                                server-sent events: "page" and "push"
POST /SECRET/pages/NUMBER                        a request for the page; see messages.py
GET  /TICKET/                                    a redirect to /SECRET/, until a tab is open
"""

import queue
import secrets
import socket
import socketserver
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from chalkgrad.viz.live.assets import asset, view_script, view_style
from chalkgrad.viz.live.background import Background
from chalkgrad.viz.live.messages import Answerer, Message, encode, reply

News = queue.SimpleQueue[bytes | None]  # what a tab has yet to be sent. None hangs up.

MOST_REQUEST_BYTES = 100_000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data: blob:; "
        "style-src-attr 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Server(socketserver.ThreadingTCPServer):
    """It listens from the moment it is made, in threads that end with the process."""

    request_queue_size = 32

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port = self.server_address[1]
        self.secret = secrets.token_urlsafe(24)
        self.ticket: str | None = None
        self.texts = {"": asset("tab.html"), **{n: asset(n) for n in ("tab.js", "shell.js")}}
        self.page: Answerer | None = None
        self.number = 0  # of the page, so that a late event can't reach its successor
        self.tabs: list[News] = []
        self._keepsake: Message | None = None
        self.changed = threading.Condition()  # guards the page and the tabs
        self.background = Background()
        self.background.run(lambda: self.serve_forever(0.05))

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.port}/{self.secret}/"

    def invitation(self) -> str:
        """An address that works only until a tab is open.

        A browser's command line is there for every user of the machine to read, for as long as
        the browser runs, so the lasting address must stay off it.
        """
        self.ticket = secrets.token_urlsafe(24)
        return f"http://127.0.0.1:{self.port}/{self.ticket}/"

    def present(self, page: Answerer) -> None:
        """Replace what the tabs show."""
        self.texts[f"views/{page.view}.js"] = view_script(page.view)
        with self.changed:
            self._listen(False)
            self.page, self.number = page, self.number + 1
            self._listen(bool(self.tabs))
            self.tell(self._page_news())

    def tell(self, news: bytes | None) -> None:
        """Send news to every tab."""
        for tab in list(self.tabs):
            tab.put(news)

    @contextmanager
    def tab(self) -> Iterator[News]:
        """The news for a tab, for as long as it is open."""
        tab = News()
        with self.changed:
            self.ticket = None
            if self.page:
                tab.put(self._page_news())
            self.tabs.append(tab)
            self._listen(True)
            self.changed.notify_all()
        try:
            yield tab
        finally:
            with self.changed:
                self.tabs.remove(tab)
                self._listen(bool(self.tabs))
                self.changed.notify_all()

    def leave(self, keepsake: Message) -> None:
        """Give each tab an opening that needs no server. A tab hangs up once it has shown it."""
        with self.changed:
            self._keepsake, self.number = keepsake, self.number + 1
            self.tell(self._page_news())

    def wait_until(self, condition: Callable[[], bool], seconds: float | None) -> bool:
        """Wait for something to be true of the tabs, and say whether it is."""
        with self.changed:
            return self.changed.wait_for(condition, seconds)

    def disown(self) -> None:
        """In a forked child, let go of the parent's port and tabs."""
        self.socket.close()
        self._listen(False)

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        self.tell(None)

    def _listen(self, wanted: bool) -> None:
        """A page has a listener only while a tab is open, so that it draws nothing for nobody."""
        if self.page and wanted != (self._push in self.page.listeners):
            (self.page.listeners.append if wanted else self.page.listeners.remove)(self._push)

    def _push(self, message: Message) -> None:
        self.tell(_news("push", message))

    def _page_news(self) -> bytes:
        assert self.page
        title, view = self.page.title, self.page.view
        details = {"number": self.number, "title": title, "view": view, "style": view_style(view)}
        return _news("page", details | {"keepsake": self._keepsake})

    def process_request(self, request: Any, client_address: Any) -> None:
        self.background.run(lambda: self.process_request_thread(request, client_address))

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # A tab may close at any moment.
            super().handle_error(request, client_address)


def _news(kind: str, message: Message) -> bytes:
    return f"event: {kind}\ndata: {encode(message)}\n\n".encode()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or each reply would wait 40 ms
    timeout = 60

    def do_GET(self) -> None:
        if (name := self._admitted()) is None:
            return
        if name == "news":
            self._stream_news()
        elif name in self.server.texts:
            self._send(HTTPStatus.OK, self.server.texts[name], "javascript" if name else "html")
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        if (name := self._admitted()) is None:
            return
        with self.server.changed:
            page, number = self.server.page, self.server.number
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or "Transfer-Encoding" in self.headers:
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "A request must give its length.")
        elif float(length) > MOST_REQUEST_BYTES:
            limit = f"A request may have {MOST_REQUEST_BYTES:,} bytes."
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, limit)
        else:
            request = self.rfile.read(int(length)).decode(errors="replace")
            if page and name == f"pages/{number}":
                self._send(HTTPStatus.OK, reply(page, request))
            else:
                self._send(HTTPStatus.OK, encode({"error": "This page is no longer shown."}))

    def _admitted(self) -> str | None:
        """What is asked for under the secret address, or None if the request is dealt with."""
        # Another site can point a name of its own at 127.0.0.1, or send a form here.
        host, origin = self.headers.get("Host"), self.headers.get("Origin")
        is_our_host = host in [f"{name}:{self.server.port}" for name in ("127.0.0.1", "localhost")]
        is_our_origin = origin == f"http://{host}" or (origin is None and self.command == "GET")
        key, slash, name = self.path.removeprefix("/").partition("/")
        if not (is_our_host and is_our_origin):
            self._refuse(HTTPStatus.FORBIDDEN, "This server answers only its own page.")
        elif slash and _matches(key, self.server.secret):
            return name
        elif self.command == "GET" and not name and _matches(key, self.server.ticket):
            self._send(HTTPStatus.SEE_OTHER, "", Location=f"/{self.server.secret}/")
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page. Call .show() again.")
        return None

    def _stream_news(self) -> None:
        self.close_connection = True
        with self.server.tab() as tab:
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.connection.settimeout(None)
            # A thread of its own writes, so that a tab that is slow to read holds up nobody.
            self.server.background.run(lambda: self._write_news(tab))
            try:
                self.connection.recv(1)  # A tab sends nothing more, so this waits until it closes.
            finally:
                tab.put(None)

    def _write_news(self, tab: News) -> None:
        with suppress(OSError):
            for news in iter(tab.get, None):
                self.connection.sendall(news)
            self.connection.shutdown(socket.SHUT_RDWR)

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(status, reason, Connection="close")

    def _send(self, status: HTTPStatus, text: str, kind: str = "plain", **headers: str) -> None:
        body = text.encode()
        self.send_response(status)
        headers |= {"Content-Type": f"text/{kind}; charset=utf-8", "Content-Length": f"{len(body)}"}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def end_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Say nothing, since the lines would land in the lecturer's REPL."""


def _matches(given: str, secret: str | None) -> bool:
    return secret is not None and secrets.compare_digest(given.encode(), secret.encode())
