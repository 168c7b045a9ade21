"""The local server's guards, tried against a server that the test starts."""

import http.client
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from chalkgrad.viz.live.messages import reply
from chalkgrad.viz.live.page import Page
from chalkgrad.viz.live.server import MOST_REQUEST_BYTES, Server


class Echo(Page):
    view = "picture"

    def __init__(self):
        super().__init__("Echo")
        self.events, self.busy = [], threading.Lock()

    def opening(self, settings):
        return dict(settings)

    def answer(self, event):
        assert self.busy.acquire(blocking=False), "two events at once"
        try:
            self.events.append(event)
            time.sleep(event.get("seconds", 0))
            return {"inverse": 1e308 / event.get("x", 1)}
        finally:
            self.busy.release()


@pytest.fixture
def server(capfd):
    server = Server()
    server.present(Echo())
    yield server
    server.close()
    assert capfd.readouterr() == ("", "")


def ask(server, path, body=None, **changes):
    """A request as the page's own would be, but for the changes. None leaves a header out."""
    host = f"127.0.0.1:{server.port}"
    headers = {"Host": host}
    if body is not None:
        headers |= {"Origin": f"http://{host}", "Content-Length": str(len(body))}
    headers |= {name.replace("_", "-"): value for name, value in changes.items()}
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)
    method = "GET" if body is None else "POST"
    connection.putrequest(method, path.replace("SECRET", server.secret), skip_host=True)
    for name, value in headers.items():
        if value is not None:
            connection.putheader(name, value)
    connection.endheaders(body and body.encode())
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def open_tab(server):
    tab = socket.create_connection(("127.0.0.1", server.port), timeout=20)
    tab.sendall(
        f"GET /{server.secret}/news HTTP/1.1\r\nHost: localhost:{server.port}\r\n\r\n".encode()
    )
    assert server.wait_until(lambda: bool(server.tabs), 20)
    return tab


def test_it_listens_on_loopback_at_an_address_of_its_own(server):
    other = Server()
    other.close()
    assert server.socket.getsockname()[0] == "127.0.0.1"
    assert len(server.secret) >= 32 and server.secret != other.secret


@pytest.mark.parametrize("name", ["", "tab.js", "shell.js", "views/picture.js", "nothing"])
def test_every_response_has_a_strict_policy_and_no_referrer(server, name):
    response = ask(server, f"/SECRET/{name}")
    assert response.status == (404 if name == "nothing" else 200)
    policy = response.headers["Content-Security-Policy"]
    assert "default-src 'none'; script-src 'self';" in policy and "frame-ancestors 'none'" in policy
    assert response.headers["Referrer-Policy"] == "no-referrer"
    assert "Access-Control-Allow-Origin" not in response.headers


def test_only_the_secret_address_is_answered_and_no_file_is_served(server, tmp_path):
    (tmp_path / "marks.txt").write_text("private")
    paths = ["/", "/tab.js", "/news", "/SECRETx/", "/xSECRET/", f"/{server.secret[:-1]}/", "/%ff/"]
    paths += ["/SECRET/server.py", "/SECRET/views/../page.py", "/SECRET/views/picture.css"]
    paths += [f"/SECRET/{tmp_path}/marks.txt", "/None/"]
    for path in paths:
        response = ask(server, path)
        assert response.status == 404 and server.secret not in response.text, path
    assert ask(server, "/wrong/pages/1", '{"event": {}}').status == 404
    assert server.page.events == []


@pytest.mark.parametrize(
    "change",
    [
        *({"Host": x} for x in ("other.invalid:PORT", "127.0.0.1", "127.0.0.1:1", None)),
        *({"Origin": x} for x in ("http://other.invalid", "http://127.0.0.1:1", "null")),
        {"Host": "other.invalid:PORT", "Origin": "http://other.invalid:PORT"},
    ],
    ids=str,
)
def test_another_host_or_origin_is_refused(server, change):
    change = {name: x and x.replace("PORT", str(server.port)) for name, x in change.items()}
    assert ask(server, "/SECRET/", **change).status == 403
    assert ask(server, "/SECRET/pages/1", '{"event": {}}', **change).status == 403
    assert server.page.events == []


def test_an_event_needs_an_origin_and_a_modest_length(server):
    assert ask(server, "/SECRET/pages/1", '{"event": {}}', Origin=None).status == 403
    for length, status in [
        (MOST_REQUEST_BYTES + 1, 413),
        ("9" * 5000, 413),
        (-1, 411),
        (None, 411),
    ]:
        response = ask(server, "/SECRET/pages/1", "", Content_Length=length and str(length))
        assert response.status == status
    assert server.page.events == []


def test_the_address_for_the_command_line_dies_once_a_tab_is_open(server):
    invitation = server.invitation()
    path = invitation.removeprefix(f"http://127.0.0.1:{server.port}")
    assert server.secret not in invitation
    assert ask(server, path).headers["Location"] == f"/{server.secret}/"
    assert ask(server, f"{path}news").status == 404
    with open_tab(server):
        assert ask(server, path).status == 404


def test_a_page_has_a_listener_only_while_a_tab_is_open(server):
    first = server.page
    assert first.listeners == []
    with open_tab(server):
        assert len(first.listeners) == 1
        server.present(Echo())
        assert (len(first.listeners), len(server.page.listeners)) == (0, 1)
    assert server.wait_until(lambda: not server.tabs, 20) and server.page.listeners == []


def test_a_late_event_does_not_reach_the_next_page(server):
    server.present(Echo())
    assert "no longer shown" in ask(server, "/SECRET/pages/1", '{"event": {}}').text
    assert server.page.events == []


def test_events_are_answered_one_at_a_time(server):
    def send(_):
        return json.loads(ask(server, "/SECRET/pages/1", '{"event": {"seconds": 0.02}}').text)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(send, range(6))) == [{"answer": {"inverse": 1e308}}] * 6


@pytest.mark.parametrize(
    ("request_", "error"),
    [
        ('{"event": {"x": 0}}', "ZeroDivisionError"),
        ('{"event": {"x": 0.001}}', "Out of range"),
        ('{"event": {"x": NaN}}', "NaN is not a number"),
        ('{"event": {"x": 1e999}}', "1e999 is not a number"),
        ('{"event": "print(1)"}', "a request is"),
        ('{"open": {"lr": 1}}', "a request is"),
        ("[]", "a request is"),
        ("print(1)", "JSONDecodeError"),
        ("[" * 50_000, "Error"),
    ],
    ids=lambda x: x[:24],
)
def test_whatever_goes_wrong_is_replied_as_text(request_, error):
    assert error in json.loads(reply(Echo(), request_))["error"]
