"""`.show()` from a terminal: one tab, a free prompt, and the end of a script."""

import re
import socket
import stat
from pathlib import Path

import pytest
from lecturers import LIVE, Lecturer
from live_pages import View

pytestmark = pytest.mark.thorough  # These start other Pythons, which is slow.

TITLE = "root.querySelector('svg title')?.textContent"
IMPATIENT = "from chalkgrad.viz.live import tab; tab.STARTING_SECONDS = 0.2"


@pytest.fixture
def lecturer(tmp_path):
    started = []

    def start(*arguments, **variables):
        started.append(Lecturer(tmp_path, *arguments, **variables))
        return started[-1]

    yield start
    for each in started:
        each.terminal.close(force=True)


def visit(browser, address):
    browser.open(address)
    return View(browser).wait_until_open()


def shows(view, words):
    return view.wait_for(f"{TITLE}?.includes({words!r})")


@pytest.mark.browser
def test_one_tab_follows_the_repl_and_the_repl_follows_the_tab(browser, lecturer):
    python = lecturer("", "-i")
    assert "try .show()" in python.type("cg.draw(e)")
    assert python.type("cg.plot.curves(cg.sin).show(); cg.draw(e).show()") == ""
    view = visit(browser, python.address())
    shows(view, "Computational graph of e")
    assert browser.driver.current_url != python.address()

    python.type("s.show()")
    for line, words in [
        ("", "Inputs"),
        ("s.next()", "step 1 of 9"),
        ("s.goto(-1)", "step 9 of 9"),
        ("s.back()", "step 8 of 9"),
        ("s.restart()", "Inputs"),
    ]:
        python.type(line)
        shows(view, words)
    view.press("ArrowRight", "PageDown", "ArrowLeft", " ", "n")
    view.wait_for(f"{TITLE}.includes('step 3 of') && root.querySelector('#slider').value === '3'")

    python.terminal.sendline("s.play()")
    python.terminal.expect_exact("quit")
    python.terminal.send("e")
    shows(view, "step 9 of 9")
    view.press("ArrowLeft")
    python.terminal.expect_exact("step 8 of 9")
    python.terminal.send("q")
    python.terminal.expect_exact(">>> ")
    assert python.type("s.position") == "7"
    browser.reload()
    shows(view, "step 8 of 9")
    assert len(python.addresses) == 1

    browser.open("about:blank")
    python.type("from chalkgrad.viz.live.tab import the_tab; server = the_tab().server")
    assert python.type("server.wait_until(lambda: not server.tabs, 20)") == "True"
    python.type("cg.formula(e, wrt=b).show()")
    shows(visit(browser, python.address(1)), "Formula")

    python.terminal.terminate(force=True)
    browser.wait_for("document.querySelector('.chalkgrad-notice').shadowRoot.textContent")
    assert "Python has stopped" in view.notice
    browser.open("about:blank")


@pytest.mark.browser
def test_a_stepper_outlives_its_script(browser, lecturer):
    python = lecturer("s.goto(3); s.show()")
    view = visit(browser, python.address())
    assert python.ended() == ""
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(re.search(r":(\d+)/", python.address())[1])))
    shows(view, "step 4 of 9")
    view.press("End")
    shows(view, "step 9 of 9")
    view.press("Home")
    shows(view, "Inputs")
    assert view.notice == ""


@pytest.mark.browser
def test_a_live_page_keeps_its_script_until_the_tab_closes(browser, lecturer):
    python = lecturer(LIVE)
    python.terminal.expect_exact("close its tab or press Ctrl-C")
    view = visit(browser, python.address())
    browser.reload()
    shows(view, "Computational graph")
    assert python.terminal.isalive()
    browser.open("about:blank")
    python.ended()


def test_ctrl_c_ends_the_wait_quietly(lecturer):
    python = lecturer(LIVE)
    python.terminal.expect_exact("close its tab or press Ctrl-C")
    python.terminal.sendintr()
    assert "KeyboardInterrupt" not in python.ended()


@pytest.mark.parametrize("kind", ["failing", "text", "ssh"])
def test_with_no_browser_it_says_where_to_look(lecturer, tmp_path, kind):
    (tmp_path / "w3m").symlink_to(tmp_path / "browser")
    variables = {
        "failing": {"BROWSER": "/bin/false", "PATH": str(tmp_path), "TERM": None},
        "text": {"BROWSER": None, "PATH": str(tmp_path)},
        "ssh": {"BROWSER": None, "SSH_CONNECTION": "yes"},
    }
    python = lecturer("cg.draw(e).show()", **variables[kind])
    printed = python.ended()
    assert "Look at http://127.0.0.1:" in printed and python.addresses == []
    assert ("ssh -L" in printed) == (kind == "ssh")
    file = Path(re.search(r"now in (\S+)", printed)[1])
    assert "Computational graph of e" in file.read_text("utf-8")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_browser_that_is_too_slow_gets_a_file(lecturer):
    python = lecturer(f"{IMPATIENT}\ns.show()")
    assert "is now in" in python.ended()
    assert [address[:5] for address in python.addresses] == ["http:", "file:"]


def test_with_nobody_there_a_live_page_does_not_wait_for_ever(lecturer):
    python = lecturer(f"{IMPATIENT}\nimport sys; sys.stdin = None\n{LIVE}")
    assert "No tab opened" in python.ended()


def test_a_forked_child_has_a_server_of_its_own(lecturer):
    code = """
import multiprocessing, urllib.request, warnings
from chalkgrad.viz.live.tab import the_tab
warnings.simplefilter("ignore", DeprecationWarning)
def show():
    cg.draw(e).show()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    print("status", direct.open(the_tab().server.address).status)
show()
for target in (show, print):
    child = multiprocessing.get_context("fork").Process(target=target)
    child.start()
    child.join()
show()
"""
    printed = lecturer(code, BROWSER=None, SSH_CONNECTION="yes").ended()
    first, second, third = re.findall(r"Look at (\S+)", printed)
    assert first == third != second
    assert printed.count("status 200") == 3 and printed.count("is now in") == 2
