"""The HTML player in headless Chromium, driven by real key presses and clicks."""

import fcntl
import json
import os
import shutil
import subprocess
import time

import pytest

import chalkgrad as cg
from chalkgrad import Value

pytestmark = pytest.mark.browser

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1280,1400"),
    "--disable-features=IsolateSandboxedIframes",  # so that one connection reaches every frame
    *["--no-sandbox"] * (os.geteuid() == 0),
]
STATE = "[count.textContent, slider.value, document.querySelector('#stage title').textContent]"


class Browser:
    """One tab, spoken to in the DevTools protocol over a pair of pipes."""

    def __init__(self, profile):
        (commands, to_browser), (from_browser, answers) = os.pipe(), os.pipe()

        def connect():  # Chromium reads descriptor 3 and writes 4.
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 5) for end in (commands, answers)]
            for descriptor, end in enumerate(ends, 3):
                os.dup2(end, descriptor)

        self.process = subprocess.Popen(
            [
                shutil.which("chromium"),
                *FLAGS,
                "--remote-debugging-pipe",
                f"--user-data-dir={profile}",
            ],
            preexec_fn=connect,
            close_fds=False,
            stderr=subprocess.DEVNULL,
        )
        os.close(commands), os.close(answers)
        self._to, self._from, self._buffer = to_browser, from_browser, b""
        self._session, self.events = {}, []
        tab = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Runtime", "Network"):
            self.send(f"{domain}.enable")

    def _receive(self):
        while b"\0" not in self._buffer:
            chunk = os.read(self._from, 1 << 16)
            assert chunk, "Chromium has gone"
            self._buffer += chunk
        message, _, self._buffer = self._buffer.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def send(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self._session}
        os.write(self._to, json.dumps(message).encode() + b"\0")
        while "id" not in (answer := self._receive()):
            pass
        return answer["result"]

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path):
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self._receive()

    def run(self, script, **where):
        found = self.send("Runtime.evaluate", expression=script, returnByValue=True, **where)
        return found["result"].get("value")

    def press(self, key):
        for kind in ("keyDown", "keyUp"):
            self.send("Input.dispatchKeyEvent", type=kind, key=key)

    def click(self, selector, across=0.5):
        box = self.run(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        place = {"x": box["x"] + across * box["width"], "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def close(self):
        self._session = {}
        self.send("Browser.close")
        self.process.wait(30)
        os.close(self._to), os.close(self._from)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


def olah(label=None):
    a, b = Value(2.0, label=label), Value(1.0)
    return cg.Stepper((a + b) * (b + 1))


def state(step):
    phase = "Forward" if step <= 3 else "Backward"
    return [f"{step} / 9", str(step), f"{phase} pass, step {step} of 9"]


def test_keys_buttons_and_slider(browser, tmp_path):
    (page,) = olah("</script><img src=x>").save(tmp_path / "steps.html")
    browser.open(page)
    assert browser.run(STATE) == state(1)
    for key, step in [("ArrowLeft", 1), ("ArrowRight", 2), (" ", 3), ("End", 9), ("PageDown", 9)]:
        browser.press(key)
        assert browser.run(STATE) == state(step)
    for part, step in [("#back", 8), ("#restart", 1), ("#next", 2), ("#stage", 3), ("#slider", 5)]:
        browser.click(part)
        assert browser.run(STATE) == state(step)
    browser.press("ArrowRight")  # The slider has the focus, and must not move as well.
    assert browser.run(STATE) == state(6)
    assert browser.run("part('said').textContent").startswith("backward: ∂f/∂v₂ +=")
    assert browser.run("document.images.length") == 0
    assert not browser.heard("Runtime.exceptionThrown")
    asked = [event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")]
    assert asked == [page.as_uri()]


def test_play_runs_to_the_end_and_a_key_pauses_it(browser, tmp_path):
    browser.open(*olah().save(tmp_path / "slow.html", seconds=300))
    for key, label in [("k", "Pause"), ("k", "Play"), ("k", "Pause"), ("ArrowRight", "Play")]:
        browser.press(key)
        assert browser.run("part('play').textContent") == label
    browser.open(*olah().save(tmp_path / "quick.html", seconds=0.02))
    browser.click("#play")
    deadline = time.monotonic() + 20
    while browser.run(STATE) != state(9) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert browser.run(STATE) == state(9)
    assert browser.run("part('play').textContent") == "Play"


def test_two_players_on_a_page_do_not_interfere(browser, tmp_path):
    page = tmp_path / "notebook.html"
    page.write_text(f"<meta charset=utf-8>{olah()._repr_html_() * 2}", "utf-8")
    browser.open(page)
    frames = [
        child["frame"]["id"]
        for child in browser.send("Page.getFrameTree")["frameTree"]["childFrames"]
    ]
    made = [event["context"] for event in browser.heard("Runtime.executionContextCreated")]
    contexts = {context["auxData"]["frameId"]: context["id"] for context in made}
    browser.click("iframe")
    browser.press("ArrowRight")
    states = [browser.run(STATE, contextId=contexts[frame]) for frame in frames]
    assert sorted(states) == [state(1), state(3)]
